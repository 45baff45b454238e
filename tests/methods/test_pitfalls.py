"""Small inputs of the kinds that have caught out other NMS code."""

import subprocess
import sys

import numpy as np
import pytest

import nms_core as nms
from nms_core.model.masks import Masks
from nms_core.trace import Fate
from tests.methods.scenes import blobs

PAIR = [[0, 0, 100, 100], [25, 0, 125, 100]], [0.9, 0.8]
CHAIN = [*PAIR[0], [50, 0, 150, 100]], [0.9, 0.8, 0.7]
NESTED = [[0, 0, 100, 100], [20, 20, 60, 60]], [0.9, 0.8]
HALF = [[0, 0, 10, 10], [0, 0, 10, 5]], [0.9, 0.8]
NORMALISED = [[0.1, 0.1, 0.2, 0.2], [0.25, 0.1, 0.35, 0.2]], [0.9, 0.8]
VEHICLE = [[10, 10, 110, 60], [12, 10, 112, 60]], [0.9, 0.8], ["car", "truck"]
TWINS = [[0, 0, 10, 10], [0, 0, 10, 10], [50, 50, 60, 60]], [0.9, 0.8, 0.7]
PET = [[0, 0, 10, 10]], [[0.6, 0.5]]
FORK = (
    [[0, 30, 100, 130], [40, 30, 140, 130], [40, 5, 140, 105], [40, 55, 140, 155]],
    [0.9, 0.8, 0.7, 0.6],
)


class Tensor:
    """As much of a float32 PyTorch tensor as `suppress` uses."""

    dtype = "torch.float32"

    def __init__(self, values):
        self.values = np.float32(values)

    def cpu(self):
        return self

    def detach(self):
        return self

    def is_floating_point(self):
        return True

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    ("arrays", "settings", "kept"),
    [
        (PAIR, {}, [0]),
        (PAIR, {"iou_threshold": 0.7}, [0, 1]),
        (([[400, 300, 440, 380], [450, 300, 490, 380]], [0.9, 0.8]), {}, [0, 1]),
        (VEHICLE, {}, [0, 1]),
        (VEHICLE, {"class_aware": False}, [0]),
        (NESTED, {}, [0, 1]),
        (NESTED, {"overlap": "ios"}, [0]),
        (PAIR, {"method": "soft"}, [0, 1]),
        (PAIR, {"method": "soft", "score_threshold": 0.4}, [0]),
        (CHAIN, {}, [0, 2]),
        (CHAIN, {"method": "fast"}, [0]),
        ((CHAIN[0], [0.5] * 3), {}, [0, 2]),
        (FORK, {"iou_threshold": 0.2}, [0]),
        (FORK, {"iou_threshold": 0.4}, [0, 2, 3]),
        (FORK, {"iou_threshold": 0.5}, [0, 1]),
        (FORK, {"iou_threshold": 0.7}, [0, 1, 2, 3]),
        (HALF, {}, [0, 1]),
        (HALF, {"pixel_offset": 1}, [0]),
        (NORMALISED, {}, [0, 1]),
        ((np.float16([[0, 0, 300, 300], [10, 0, 310, 300]]), np.float16([0.9, 0.8])), {}, [0]),
        ((np.uint8([[0, 0, 200, 200], [10, 0, 210, 200]]), np.uint8([9, 8])), {}, [0]),
        (TWINS, {"top_k": 2}, [0]),
        (TWINS, {"max_detections": 2}, [0, 2]),
        (PET, {}, [0, 0]),
        (PET, {"class_aware": False}, [0]),
        ((PAIR[0], [-3.0, -1.0]), {}, [1]),
        (([[5, 5, 5, 5]] * 2, [0.9, 0.8]), {"iou_threshold": 0, "overlap": "ios"}, [0, 1]),
        ((TWINS[0], np.float32([0.9, 0.8, 0.3])), {"score_threshold": 0.3}, [0]),
        ((Tensor(TWINS[0]), Tensor([0.9, 0.8, 0.3])), {"score_threshold": 0.3}, [0]),
        ((TWINS[0], np.float32(TWINS[1])), {"method": "soft", "score_threshold": 0.7}, [0, 2]),
    ],
)
def test_keeps(arrays, settings, kept):
    assert nms.suppress(*arrays, **settings).indices.tolist() == kept


@pytest.mark.parametrize(
    ("arrays", "method", "kernel", "by_row"),
    [
        (PAIR, "soft", "linear", [0.9, 0.32]),
        (PAIR, "soft", "gaussian", [0.9, 0.3894]),
        (CHAIN, "matrix", "linear", [0.9, 0.32, 0.4667]),
        (CHAIN, "matrix", "gaussian", [0.9, 0.3894, 0.5605]),
        (([[0, 0, 10, 10]] * 3, CHAIN[1]), "matrix", "linear", [0.9, 0, 0]),
    ],
)
def test_decays(arrays, method, kernel, by_row):
    result = nms.suppress(*arrays, method=method, kernel=kernel, score_threshold=0)
    assert result.scores[np.argsort(result.indices)] == pytest.approx(by_row, abs=5e-5)


@pytest.mark.parametrize(
    ("arrays", "settings", "message"),
    [
        (([[0, 0, 1, 1], [0, np.nan, 1, 1]], [1, 1]), {}, "NaN or infinity in row 1"),
        ((PAIR[0], [np.inf, 1]), {}, "scores has NaN or infinity in row 0"),
        (([[400, 300, 40, 80]], [1]), {}, "row 0.*width, height"),
        (([[0, 0, 1e200, 1e200]], [1]), {}, "beyond"),
        (([[0, 0, 1]], [1]), {}, "n × 4"),
        (([[0, 0, 1, 1], [0, 0]], [1, 1]), {}, "boxes cannot be read"),
        (([["a", 0, 1, 1]], [1]), {}, "real numbers"),
        ((PAIR[0], [1]), {}, "one row per box"),
        ((*PAIR, [0.9, 0.8]), {}, "swapped"),
        ((*PAIR, ["cat", None]), {}, "no value in row 1"),
        ((*PET, [0]), {}, "leave labels out"),
        (NORMALISED, {"pixel_offset": 1}, "normalised"),
        ((PAIR[0], [0.5, -1]), {"method": "soft"}, "negative in row 1.*sigmoid"),
        ((PAIR[0], [0.5, -1]), {"method": "matrix"}, "negative in row 1"),
        (PAIR, {"method": "matrix", "iou_threshold": 0.5}, "no setting 'iou_threshold'"),
        (PAIR, {"sigma": 0.5}, "no setting 'sigma'"),
        (PAIR, {"method": "best"}, "no method 'best'"),
        (PAIR, {"iou_threshold": 50}, "from 0 to 1"),
        (PAIR, {"iou_threshold": float("nan")}, "from 0 to 1"),
        (PAIR, {"iou_threshold": [0.3, 0.5]}, "from 0 to 1"),
        (PAIR, {"iou_threshold": None}, "from 0 to 1"),
        (PAIR, {"top_k": 2.5}, "whole number"),
        (PAIR, {"max_detections": -1}, "None for no limit"),
        (PAIR, {"class_aware": "no"}, "True or False"),
        (PAIR, {"method": "soft", "sigma": 0}, "sigma must be"),
        (PAIR, {"masks": np.full((2, 4, 4), 0.3)}, "Threshold probabilities"),
        (PAIR, {"masks": np.ones((3, 4, 4))}, "one mask per box"),
        (PAIR, {"masks": np.ones((2, 4, 4)), "method": "wbf"}, "boxes only"),
    ],
)
def test_refuses(arrays, settings, message):
    with pytest.raises(nms.InputError, match=message):
        nms.suppress(*arrays, **settings)


@pytest.mark.parametrize("method", nms.METHODS)
@pytest.mark.parametrize("scores", [[], np.empty((0, 3))])
def test_empty_in_empty_out(method, scores):
    trace = nms.explain([], scores, method=method)
    assert [array.shape for array in trace.result] == [(0,), (0,), (0,), (0, 4)]
    assert "0 of 0" in trace.steps[-1].sentence


def test_labels_come_back_as_they_were_given():
    assert nms.suppress(*VEHICLE).labels.tolist() == ["car", "truck"]
    assert nms.explain(*VEHICLE).result.labels.tolist() == ["car", "truck"]
    assert nms.suppress(*PAIR, [-5, 2**60]).labels.tolist() == [-5, 2**60]


def test_takes_read_only_and_strided_arrays():
    table = np.column_stack(CHAIN)
    table.flags.writeable = False
    assert nms.suppress(table[:, :4], table[:, 4]).indices.tolist() == [0, 2]


def test_each_fate_and_its_reason():
    boxes = [*CHAIN[0], *([200 * k, 0, 200 * k + 9, 9] for k in (1, 2, 3))]
    settings = {"score_threshold": 0.1, "top_k": 3, "max_detections": 1}
    scores, objectness = [0.9, 0.8, 0.7, 0.6, 0.05, 0.95], [1, 1, 1, 1, 1, 0]
    trace = nms.explain(boxes, scores, method="darknet", objectness=objectness, **settings)
    expected = [
        (Fate.KEPT, "is kept"),
        (Fate.SUPPRESSED, "suppressed by A (row 0): their IoU is 0.60 > 0.45"),
        (Fate.CAPPED, "max_detections"),
        (Fate.CAPPED, "top_k"),
        (Fate.TOO_LOW, "0.05 < 0.10"),
        (Fate.NO_OBJECTNESS, "objectness is 0"),
    ]
    for row, (fate, words) in enumerate(expected):
        assert trace.outcome(row).fate == fate
        assert words in trace.why(row)
    soft = nms.explain(*PAIR, method="soft", score_threshold=0.4)
    assert soft.outcome(1) == (Fate.DECAYED, 1, (0,), ((0, 0.8), (1, pytest.approx(0.3894, 1e-4))))


def test_a_step_is_told_with_its_numbers():
    sentence = "Sentinel A, 0.90. B overlaps it by 0.60 > 0.50, so B is removed."
    assert nms.explain(*PAIR).steps[1].sentence == sentence
    close = nms.explain([[0, 0, 1000, 1000], [0, 0, 1000, 501]], [0.9, 0.8])
    assert "0.501 > 0.50" in close.steps[1].sentence


def test_a_trace_outlives_its_input_arrays():
    boxes, scores = map(np.array, CHAIN)
    trace = nms.explain(boxes, scores)
    scores[:] = 0
    assert "0.90" in trace.why(0)


def test_the_decay_matrix_of_matrix_nms_has_the_column_minima():
    trace = nms.explain(*CHAIN, method="matrix", kernel="linear")
    cells = trace.decay(trace.pairs()).cells
    found = {(by, box): weight for _, by, box, weight in zip(*cells, strict=True)}
    assert found == pytest.approx({(0, 1): 0.4, (0, 2): 2 / 3, (1, 2): 1.0})


def test_masks_survive_run_length_encoding():
    dense = np.concatenate([blobs(0, 20), np.ones((1, 37, 45), bool)])
    masks = Masks.from_dense(dense * np.uint8(255)).take(slice(None, None, -1))
    np.testing.assert_array_equal([masks.dense(row) for row in range(21)], dense[::-1])


def test_unreasonable_work_is_refused_and_reasonable_work_is_not():
    boxes = np.array([0, 0, 100, 100]) + np.random.default_rng(0).uniform(0, 9, (100_000, 4))
    scores = np.linspace(0.1, 1, len(boxes))
    with pytest.raises(nms.InputError, match="top_k"):
        nms.suppress(boxes, scores, method="matrix")
    assert nms.suppress(boxes, scores, method="matrix", top_k=10_000).indices[0] == 99_999
    assert nms.suppress(boxes, scores, method="fast").indices.tolist() == [99_999]


def test_the_library_imports_no_interface():
    code = "import sys, nms_core as n; n.suppress, n.read, n.sweep; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"streamlit", b"plotly", b"matplotlib"} & set(loaded.split())
