"""The listings' results are held against the kernels in tests/methods/test_properties.py."""

import numpy as np
import pytest

import nms_core as nms
from nms_core import samples
from nms_core.lessons import listings
from nms_core.methods import configure
from nms_core.trace import record

CHAIN = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]], [0.9, 0.8, 0.7]
every_method = pytest.mark.parametrize("method", [name for name in nms.METHODS if name != "none"])


@every_method
def test_a_listing_is_short_and_runs_as_copied(method, capsys):
    listing = listings.of(method)
    assert len(listing.lines) <= 22 and max(map(len, listing.lines)) <= 72
    assert "#:" not in listing.code and "nms_core" not in listing.code
    exec(listing.code, {})
    assert capsys.readouterr().out.strip()


@every_method
@pytest.mark.parametrize("sample", ["six", "horses", "dog"])
def test_every_step_lights_a_line(method, sample):
    trace = record(samples.load(sample).detections, configure(method))
    frames = listings.follow(trace)
    assert len(frames) == len(trace.steps)
    assert all(frame.lines for frame in frames)


@every_method
@pytest.mark.parametrize("class_aware", [True, False])
def test_the_variables_keep_step_with_the_kernel(method, class_aware):
    trace = record(samples.load("six").detections, configure(method, class_aware=class_aware))
    for step, frame in zip(trace.steps, listings.follow(trace), strict=True):
        if step.subject is not None and "i" in frame.variables:
            assert frame.variables["i"] == trace.name(step.subject)
    if "keep" in frame.variables:
        assert frame.variables["keep"] == f"[{', '.join(map(trace.name, trace.kept))}]"


def test_greedy_shows_its_variables_on_the_chain():
    frames = listings.follow(nms.explain(*CHAIN))
    assert frames[0].variables == {"order": "[A, B, C]"}
    assert frames[1].variables == {
        "order": "[C]",
        "i": "A",
        "rest": "[B, C]",
        "iou": "[0.60, 0.33]",
        "keep": "[A]",
    }
    assert frames[-1].variables["keep"] == "[A, C]"


def test_only_the_branch_that_runs_is_lit():
    lines = listings.of("soft").lines
    for kernel, uses_exp in (("gaussian", True), ("linear", False)):
        frame = listings.follow(nms.explain(*CHAIN, method="soft", kernel=kernel))[1]
        assert any("np.exp" in lines[line] for line in frame.lines) is uses_exp


def test_variables_follow_the_runs_own_measure():
    nested = np.array([[0, 0, 100, 100], [20, 20, 60, 60]])
    frames = listings.follow(nms.explain(nested, [0.9, 0.8], overlap="ios"))
    assert frames[1].variables["iou"] == "[1.00]"
