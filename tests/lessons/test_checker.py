from urllib.parse import parse_qsl

import cv2
import numpy as np
import pytest

import nms_core as nms
from nms_core.addresses import links
from nms_core.lessons.checker import METHODS, STARTER, calling, variants


def student(
    clamp=True, extra=0, union=True, inclusive=False, rising=False, removed_count=False, ties=1
):
    """Greedy NMS in plain loops, unlike the listings, with a switch for each slip."""

    def iou(a, b):
        sides = [min(a[k + 2], b[k + 2]) - max(a[k], b[k]) + extra for k in (0, 1)]
        shared = np.prod([max(side, 0) if clamp else side for side in sides])
        areas = sum((c[2] - c[0] + extra) * (c[3] - c[1] + extra) for c in (a, b))
        return shared / (areas - shared * union)

    def function(boxes, scores, threshold):
        sign = 1 if rising else -1
        order = sorted(range(len(scores)), key=lambda row: (sign * scores[row], ties * row))
        keep = []
        for rank, row in enumerate(order):
            overlaps = [
                iou(boxes[row], boxes[b]) for b in (order[:rank] if removed_count else keep)
            ]
            if not any(x >= threshold if inclusive else x > threshold for x in overlaps):
                keep.append(row)
        return keep

    return function


def kernel_of(method):
    def function(boxes, scores, value):
        result = nms.suppress(boxes, scores, method=method, **{METHODS[method]: value})
        if METHODS[method] == "iou_threshold":
            return result.indices
        return np.bincount(result.indices, result.scores, len(scores))

    return function


@pytest.mark.parametrize("method", METHODS)
def test_our_own_kernels_pass(method):
    report = nms.check(kernel_of(method), method, seed=3)
    assert report.passed and report.right == report.scenes > 60
    assert all("0.05" in text for text in report.conventions)


def test_opencv_passes():
    def function(boxes, scores, threshold):
        rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        return cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), 0, threshold)

    assert nms.check(function).passed


@pytest.mark.parametrize(
    "switches, told",
    [
        ({}, []),
        ({"extra": 1}, ["x2 − x1 + 1"]),
        ({"inclusive": True}, ["≥"]),
        ({"ties": -1}, ["tie order"]),
        ({"extra": 1, "inclusive": True, "ties": -1}, ["+ 1", "≥", "tie order"]),
    ],
)
def test_conventions_are_reported_and_pass(switches, told):
    report = nms.check(student(**switches))
    assert report.passed and len(report.conventions) == len(told)
    assert all(words in str(report) for words in told)


@pytest.mark.parametrize("convention", [{}, {"extra": 1, "inclusive": True}])
@pytest.mark.parametrize(
    "slip, mistake, boxes",
    [
        ({"clamp": False}, "no clamp at zero", 2),
        ({"union": False}, "a wrong union", 2),
        ({"rising": True}, "rising order", 2),
        ({"removed_count": True}, "removed boxes still remove", 3),
    ],
)
def test_a_mistake_is_shrunk_and_named(slip, mistake, boxes, convention):
    function = student(**slip, **convention)
    (failure,) = nms.check(function).failures
    assert (failure.mistake, len(failure.boxes)) == (mistake, boxes)
    right = nms.suppress(failure.boxes, failure.scores, **failure.settings).indices
    assert set(function(failure.boxes, failure.scores, *failure.settings.values())) != set(right)


@pytest.mark.parametrize("method", METHODS)
def test_every_known_mistake_fails_and_gets_a_name(method):
    for mistake in variants.mistakes(method)[:: 1 if method == "greedy" else 2]:
        report = nms.check(variants.implementation(method, mistake), method)
        named = {failure.mistake for failure in report.failures if failure.kind == "wrong"}
        # Rising order and the wrong axis give the same answers in Fast NMS.
        assert named == {mistake.name} or (method, mistake.name) == ("fast", "rising order")


def test_the_link_opens_where_the_two_part():
    (failure,) = nms.check(student(removed_count=True)).failures
    assert failure.disputed.tolist() == [2]
    query = dict(parse_qsl(failure.link[1:]))
    scene = links.from_query(query).scene
    trace = nms.explain(scene.detections.boxes, scene.detections.scores, **scene.settings)
    assert 2 in trace.steps[int(query["step"]) - 1].decisions["box"]


def raises(boxes, scores, threshold):
    return [int(np.argmax(scores)), scores[1]][:1]


def changes(boxes, scores, threshold):
    keep = student()(boxes, scores, threshold)
    scores[keep] = 0
    return keep


def loops(boxes, scores, threshold):
    while len(boxes) > 1:
        pass
    return student()(boxes, scores, threshold)


@pytest.mark.parametrize(
    "function, kind, words",
    [
        (raises, "exception", "of test_checker.py"),
        (changes, "changed input", "scores.copy()"),
        (loops, "endless loop", "did not finish"),
        (lambda *_: None, "unusable answer", "returned None"),
        (lambda boxes, *_: boxes, "unusable answer", "shape (1, 4)"),
        (lambda _, scores, __: scores > 0, "unusable answer", "True and False"),
        (lambda boxes: [], "exception", "TypeError"),
    ],
)
def test_trouble_is_reported_plainly(function, kind, words, monkeypatch):
    monkeypatch.setattr(calling, "SECONDS", 0.5)
    report = nms.check(function)
    assert not report.passed and report.failures[0].kind == kind
    assert words in str(report) and "Traceback" not in str(report)


def test_the_starter_says_what_to_write():
    names = {}
    exec(STARTER, names)
    assert "write nms" in str(nms.check(names["nms"]))


def test_a_method_that_cannot_be_checked_is_refused():
    with pytest.raises(nms.InputError, match="greedy, soft, fast, matrix"):
        nms.check(student(), "wbf")
