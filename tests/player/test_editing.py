import numpy as np
import pytest
from shapely import Polygon, affinity, box

from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.player import box_table, editing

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
    ("sides", "expected"),
    [
        ([5, 7, 15, 17], canvas(WEDGE, 5, 7)),
        ([0, 0, 20, 30], canvas(WEDGE.repeat(3, 0).repeat(2, 1))),
        ([-4, 0, 6, 10], canvas(WEDGE[:, 4:])),
        ([90, 90, 100, 100], canvas(WEDGE[:0])),
    ],
)
def test_a_mask_moves_and_stretches_with_its_box(sides, expected):
    masks = editing.moved(wedges(), 0, sides, SIZE).masks
    assert np.array_equal(masks.dense(0), expected)
    assert np.array_equal(masks.dense(1), canvas(WEDGE, 20, 10))


def test_a_copy_has_the_same_mask_and_a_new_box_is_filled():
    edited = editing.moved(editing.copied(wedges(), 1), 2, [22, 12, 32, 22], SIZE)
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


def same_shape(corners, expected):
    return Polygon(corners).symmetric_difference(expected).area < 1e-9


def test_turning_one_box_makes_the_scene_rotated():
    upright = Detections([[0, 0, 20, 10], [5, 5, 9, 9]], [0.9, 0.8], sources=["left", "right"])
    turned = editing.added(editing.moved(upright, 0, [0, 0, 20, 10], SIZE, 0.5), [1, 2, 3, 4], SIZE)
    expected = [affinity.rotate(box(0, 0, 20, 10), 0.5, use_radians=True), box(5, 5, 9, 9)]
    assert all(map(same_shape, turned.corners, [*expected, box(1, 2, 3, 4)]))
    assert turned.sources.tolist() == [0, 1, 0]
    resized = editing.moved(turned, 0, [0, 0, 30, 10], SIZE)
    assert same_shape(resized.corners[0], affinity.rotate(box(0, 0, 30, 10), 0.5, use_radians=True))
    with pytest.raises(InputError, match="mask cannot be turned"):
        editing.moved(wedges(), 0, [0, 0, 10, 10], SIZE, 0.5)


@pytest.mark.parametrize("winding", [1, -1])
def test_a_shape_that_is_no_rectangle_keeps_its_form(winding):
    corners = [[0, 1], [10, 0], [12, 7], [2, 5]][::winding]
    detections = Detections([corners], [0.9])
    [sides], [angle] = editing.frames(detections)
    moved = editing.moved(detections, 0, sides + np.array([3, 4, 3, 4]), SIZE, angle + 1)
    expected = affinity.rotate(Polygon(corners), 1, (6, 3.25), use_radians=True)
    assert same_shape(moved.corners[0], affinity.translate(expected, 3, 4))


def typed(detections, row, **cells):
    for column, text in cells.items():
        detections = box_table.with_cell(detections, row, column, text, SIZE)
    return detections


def test_the_table_sets_each_kind_of_cell():
    edited = typed(wedges(), 1, x2="35", score=".25", objectness="0", **{"class": "car"})
    assert box_table.page(edited, 0)["cells"][1] == ("20", "10", "35", "20", "0.25", "car", "0")


def test_the_table_of_a_rotated_scene_has_centres_sizes_and_degrees():
    rotated = Detections([[[0, 0], [20, 0], [20, 10], [0, 10]]], [0.9], sources=["flip"])
    edited = typed(rotated, 0, width="4", **{"angle°": "90"})
    assert same_shape(edited.corners[0], box(5, 3, 15, 7))
    assert box_table.page(edited, 0)["cells"] == [
        ("10", "5", "4", "10", "90", "0.9", "0", "flip", "1")
    ]


@pytest.mark.parametrize(
    ("cell", "words"),
    [({"x2": "3"}, "is under x1"), ({"y1": ""}, "be a number"), ({"score": "nan"}, "finite")],
)
def test_the_table_refuses_a_bad_cell(cell, words):
    with pytest.raises(InputError, match=words):
        typed(wedges(), 1, **cell)


def test_the_table_has_pages():
    many = Detections([[0, 0, 1, 1]] * 120, np.ones(120))
    last = box_table.page(many, 9)
    assert (last["page"], last["pages"], last["first"], len(last["cells"])) == (2, 3, 100, 20)
    assert box_table.page(Detections([], []), 0)["cells"] == []
