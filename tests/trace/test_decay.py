"""The matrices, the causes and the ending that a trace gives."""

import re

import numpy as np
import pytest

import nms_core as nms
from nms_core.geometry import iou_matrix
from nms_core.trace import Fate
from tests.methods.scenes import pile, scene

CHAIN = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]], [0.9, 0.8, 0.7]
_ = np.nan


@pytest.mark.parametrize(
    ("method", "weights"),
    [
        ("greedy", [[_, 0, 1], [_, _, _], [_, _, _]]),
        ("fast", [[_, 0, 1], [_, _, 0], [_, _, _]]),
        ("nmm", [[_, 0, 1], [_, _, _], [_, _, _]]),
        ("wbf", [[_, 0, 1], [_, _, _], [_, _, _]]),
        ("none", np.full((3, 3), _)),
        ("matrix", [[_, np.exp(-0.72), np.exp(-2 / 9)], [_, _, 1], [_, _, _]]),
    ],
)
def test_the_decay_matrix_of_the_chain(method, weights):
    trace = nms.explain(*CHAIN, method=method)
    np.testing.assert_allclose(trace.matrices(-1, [0, 1, 2]).weights, weights)
    assert not trace.matrices(0, [0, 1, 2]).written.any()


def test_fast_nms_fills_a_column_at_a_time_in_the_upper_triangle():
    trace = nms.explain(*CHAIN, method="fast")
    step = next(at for at, step in enumerate(trace.steps) if step.subject == 1)
    overlaps, weights, _written = trace.matrices(step, [0, 1, 2])
    np.testing.assert_allclose(overlaps, [[_, 0.6, 1 / 3], [_, _, 0.6], [_, _, _]])
    np.testing.assert_array_equal(weights, [[_, 0, _], [_, _, _], [_, _, _]])


@pytest.mark.parametrize("method", ["greedy", "darknet", "diou", "fast", "soft", "matrix"])
@pytest.mark.parametrize("seed", range(4))
def test_each_column_of_the_decay_matrix_gives_its_box_s_final_score(method, seed):
    boxes, scores, labels = scene(seed, 30, classes=2)
    trace = nms.explain(boxes, scores, labels, method, score_threshold=None)
    weights = np.nan_to_num(trace.matrices(-1, np.arange(30)).weights, nan=1)
    factors = weights.min(axis=0) if method == "matrix" else weights.prod(axis=0)
    final = np.zeros(30)
    final[trace.result.indices] = trace.result.scores
    np.testing.assert_allclose(scores * factors, final)


def test_without_compensation_matrix_nms_decays_by_the_largest_overlap():
    boxes, scores, _labels = scene(1, 30)
    trace = nms.explain(boxes, scores, method="matrix", compensate=False, score_threshold=0)
    largest = (iou_matrix(boxes, boxes) * (scores[:, None] > scores)).max(axis=0)
    np.testing.assert_allclose(trace.final.scores, scores * np.exp(-(largest**2) / 0.5))
    assert any("Compensation is off" in step.sentence for step in trace.steps)


def test_causes():
    cause = nms.explain(*CHAIN).cause(1)
    assert (cause.fate, cause.by, cause.overlap) == (Fate.SUPPRESSED, (0,), 0.6)
    assert nms.explain(*CHAIN, top_k=2).cause(2).limit == "top_k"
    assert nms.explain(*CHAIN, max_detections=1).cause(2).limit == "max_detections"
    cause = nms.explain(*CHAIN, method="soft", score_threshold=0.5).cause(1)
    assert (cause.fate, cause.by, cause.limit) == (Fate.DECAYED, (0,), "score_threshold")


@pytest.mark.parametrize("method", ["soft", "matrix"])
def test_a_score_just_under_the_threshold_is_never_printed_as_equal_to_it(method):
    trace = nms.explain(*CHAIN, method=method, score_threshold=0.39)  # B falls to 0.3894
    assert "to 0.389 " in trace.why(1)
    assert not any(re.search(r"= 0\.39\b", step.sentence) for step in trace.steps)


@pytest.mark.parametrize("method", ["soft", "matrix"])
def test_the_ending_names_a_cut_that_drops_the_duplicates(method):
    boxes, scores, _labels = scene(0, 6, pile)
    trace = nms.explain(boxes, scores, method=method)
    entries, cut, _best, others = trace.duplicates
    assert len(entries) and f"A score threshold of {cut:.2f}" in trace.steps[-1].sentence
    left = nms.suppress(boxes, scores, method=method, score_threshold=cut).indices
    assert not set(left) & set(entries) and len(left) == len(trace.kept) - len(entries) - others
    assert nms.explain(boxes, scores).duplicates.cut is None
