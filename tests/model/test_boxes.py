import numpy as np
import pytest

import nms_core as nms
from nms_core.model import Masks, wording

PAIR = [[0, 0, 10, 10], [1, 0, 11, 10]]
DIAMOND = [[5, 0], [10, 5], [5, 10], [0, 5]]


def test_one_column_of_scores_keeps_the_labels():
    result = nms.suppress(PAIR, [[0.9], [0.8]], ["cat", "dog"])
    assert result.labels.tolist() == ["cat", "dog"]


def test_rotated_boxes_are_held_with_their_bounds():
    truth = nms.GroundTruth([DIAMOND] * 2, ignored=[0, 1]).take([1])
    assert truth.boxes.tolist() == [[0, 0, 10, 10]] and truth.corners.tolist() == [DIAMOND]
    assert truth.ignored.tolist() == [True] and truth.crowd.tolist() == [False]
    with pytest.raises(nms.InputError, match="not the upright bounds"):
        nms.GroundTruth([[0, 0, 20, 20]], corners=[DIAMOND])


def test_sources_are_numbered_as_they_appear_and_still_count_once_rows_are_taken():
    detections = nms.Detections(PAIR, [0.9, 0.8], sources=["yolo", "detr"])
    assert detections.source_names == {0: "yolo", 1: "detr"}
    assert detections.take([0]).source_count == 2


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 1, 9), (5, 9, 1), (7, 13, 17), (3, 1100, 1000)])
def test_masks_survive_run_lengths(shape):
    dense = np.random.default_rng(0).random(shape) < np.linspace(1, 0, shape[0])[:, None, None] ** 9
    masks = Masks.from_dense(dense)
    assert all((masks.dense(row) == dense[row]).all() for row in range(len(dense)))
    assert all(masks.runs_of(row)[1:].all() for row in range(len(dense)))


def test_a_number_beside_a_limit_looks_on_its_true_side():
    assert wording.beside(0.3899, 0.39) == "0.3899"
    assert wording.against(0.5 + 1e-15, 0.5) == "0.500000000000001 > 0.50"
    assert wording.against(0.6, 0.5) == "0.60 > 0.50"


def test_cells_are_short_and_never_out_of_order():
    values = np.concatenate([np.linspace(0, 1.2, 5000), np.geomspace(1.2, 999, 500)])
    texts = [wording.cell(value) for value in values.tolist()]
    assert max(map(len, texts)) <= 4 and (np.diff(np.array(texts, float)) >= 0).all()
