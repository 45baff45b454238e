import math
import re
from decimal import ROUND_HALF_UP, Decimal

import pytest

from nms_core import samples
from nms_core.methods import configure
from nms_core.model.wording import product
from nms_core.trace import record

NUMBER = r"(\d[\d.]*(?:e-\d+)?(?<!\.))"


@pytest.mark.parametrize(
    ("factors", "texts"),
    [
        ((0.8, 0.4), ["0.80", "0.40", "0.32"]),
        ((0.7, 0.4231), ["0.70", "0.423", "0.30"]),
        ((0.5, 0.25), ["0.50", "0.25", "0.125"]),
        ((0.9, 0.0), ["0.90", "0.00", "0.00"]),
    ],
)
def test_a_product_has_no_more_digits_than_it_needs(factors, texts):
    assert product(factors, math.prod(factors), None) == texts


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize("method", ["soft", "matrix"])
@pytest.mark.parametrize("sample", ["six", "horses"])
def test_every_printed_product_is_true(sample, method, kernel):
    detections = samples.load(sample).detections
    trace = record(detections, configure(method, kernel=kernel))
    told = " ".join(step.sentence for step in trace.steps)
    products = re.findall(f"{NUMBER} × {NUMBER} = {NUMBER}", told)
    for why in map(trace.why, range(len(detections))):
        if (ends := re.search(f"from {NUMBER} to {NUMBER}", why)) and "more)" not in why:
            products.append((ends[1], *re.findall(f"× {NUMBER}", why), ends[2]))
    assert products
    for *factors, total in (map(Decimal, each) for each in products):
        assert math.prod(factors).quantize(total, ROUND_HALF_UP) == total, factors
