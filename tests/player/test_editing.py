import numpy as np
import pytest

from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.player import editing
from nms_core.ui.explore.table import with_changes

SIZE = (40, 30)
WEDGE = np.tri(10, dtype=bool)


def canvas(shape, x=0, y=0):
    dense = np.zeros(SIZE[::-1], bool)
    dense[y : y + shape.shape[0], x : x + shape.shape[1]] = shape
    return dense


def wedges():
    masks = [canvas(WEDGE), canvas(WEDGE, 20, 10)]
    return Detections([[0, 0, 10, 10], [20, 10, 30, 20]], [0.9, 0.8], masks=masks)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ([5, 7, 15, 17], canvas(WEDGE, 5, 7)),
        ([0, 0, 20, 30], canvas(WEDGE.repeat(3, 0).repeat(2, 1))),
        ([-4, 0, 6, 10], canvas(WEDGE[:, 4:])),
        ([90, 90, 100, 100], canvas(WEDGE[:0])),
    ],
)
def test_a_mask_moves_and_stretches_with_its_box(box, expected):
    masks = editing.moved(wedges(), 0, box, SIZE).masks
    assert np.array_equal(masks.dense(0), expected)
    assert np.array_equal(masks.dense(1), canvas(WEDGE, 20, 10))


def test_a_copy_has_the_same_mask_and_a_new_box_is_filled():
    edited = editing.duplicated(wedges(), 1, [22, 12, 32, 22], SIZE)
    edited = editing.added(edited, [1, 2, 4, 6], SIZE)
    assert np.array_equal(edited.masks.dense(2), canvas(WEDGE, 22, 12))
    assert np.array_equal(edited.masks.dense(3), canvas(np.ones((4, 3)), 1, 2))


def test_boxes_drawn_on_a_blank_canvas_fall_in_score():
    detections = Detections([], [])
    for _ in range(3):
        detections = editing.added(detections, [0, 0, 5, 5], SIZE)
    assert detections.scores.tolist() == [0.9, 0.8, 0.7]


def test_a_class_is_found_by_name_or_made():
    detections = Detections([[0, 0, 1, 1]] * 3, [0.9, 0.8, 0.7], ["cat", "dog", "cat"])
    edited = editing.reclassed(editing.reclassed(detections, 0, 0, "dog"), 2, 0, "<b>fox</b>")
    assert [edited.class_name(label) for label in edited.labels] == ["dog", "dog", "<b>fox</b>"]
    assert detections.labels.tolist() == [0, 1, 0]


def test_scores_by_class_are_edited_in_their_own_column():
    detections = Detections([[0, 0, 1, 1]], [[0.6, 0.5]], class_names={0: "cat", 1: "dog"})
    edited = editing.rescored(detections, 0, 1, 0.2)
    edited = editing.added(editing.reclassed(edited, 0, 0, "fox"), [0, 0, 2, 2], SIZE, label=2)
    assert edited.scores.tolist() == [[0, 0.2, 0.6], [0, 0, 0.8]]


def test_the_table_edits_adds_and_deletes_rows():
    changes = {
        "edited_rows": {1: {"x2": 35, "score": 0.25, "class": "car", "objectness": 0, "y1": None}},
        "added_rows": [{"x1": 1, "y1": 2, "x2": 3, "y2": 4}],
        "deleted_rows": [0],
    }
    edited = with_changes(wedges(), changes, SIZE)
    assert edited.boxes.tolist() == [[20, 10, 35, 20], [1, 2, 3, 4]]
    assert (edited.scores[0], edited.objectness.tolist()) == (0.25, [0, 1])
    assert edited.class_name(edited.labels[0]) == "car"


def test_the_table_refuses_a_box_that_is_inside_out():
    changes = {"edited_rows": {1: {"x2": 3}}, "added_rows": [], "deleted_rows": []}
    with pytest.raises(InputError, match="row 1"):
        with_changes(wedges(), changes, SIZE)
