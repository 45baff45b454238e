"""Outputs that each method's published implementation gave. Each file names its source."""

import json
from pathlib import Path

import numpy as np
import pytest

import nms_core as nms
from nms_core import compiled

FILES = [json.loads(path.read_bytes()) for path in Path(__file__).parent.glob("conformance/*.json")]
CASES = [
    pytest.param(file["method"], case, id=f"{file['method']}-{case['name']}")
    for file in FILES
    for case in file["cases"]
]


def dense(mask):
    counts = mask["counts"]
    return np.repeat(np.arange(len(counts)) % 2, counts).reshape(mask["size"], order="F")


def test_every_method_but_none_has_vectors():
    assert {file["method"] for file in FILES} == set(nms.METHODS) - {"none"}


@pytest.fixture(params=["compiled", "plain"])
def either_way(request):
    with compiled.mode(request.param):
        yield


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(("method", "case"), CASES)
def test_matches_the_original(method, case):
    arguments = case["boxes"], case["scores"], case.get("labels"), method
    masks = [dense(mask) for mask in case["masks"]] if "masks" in case else None
    keywords = {"masks": masks, "objectness": case.get("objectness"), **case["params"]}
    trace, expected = nms.explain(*arguments, **keywords), case["expected"]
    for result in (nms.suppress(*arguments, **keywords), trace.result):
        assert result.labels.tolist() == expected["labels"]
        np.testing.assert_allclose(result.scores, expected["scores"], rtol=0, atol=2e-6)
        if "indices" in expected:
            assert result.indices.tolist() == expected["indices"]
        else:
            np.testing.assert_allclose(result.boxes, expected["boxes"], rtol=0, atol=1e-3)
    assert (trace.final.fates == nms.Fate.KEPT).sum() == len(expected["scores"])
    assert all(trace.why(row).endswith(".") for row in range(len(case["boxes"])))
