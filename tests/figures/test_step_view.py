"""The numbers that a slide prints, against ones worked out independently."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nms_core as nms
from nms_core import samples, simulate
from nms_core.figures.palette import LIGHT
from nms_core.figures.slides.photo import Backdrop, draw_scene, sampled
from nms_core.figures.slides.sheet import Area, Sheet
from nms_core.figures.slides.step_view import FOCUS, StepView
from nms_core.methods import METHODS, configure
from nms_core.trace import record

CHAIN = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]], [0.9, 0.8, 0.7]
_ = np.nan


def last(trace):
    return StepView(trace, len(trace.steps) - 1)


def test_greedy_fills_the_decay_matrix_a_row_at_a_time():
    trace = nms.explain(*CHAIN)
    assert_allclose(
        StepView(trace, 0).matrices.overlaps, [[1, 0.6, 1 / 3], [0.6, 1, 0.6], [1 / 3, 0.6, 1]]
    )
    assert np.isnan(StepView(trace, 0).matrices.weights).all()
    assert_allclose(StepView(trace, 1).matrices.weights, [[_, 0, 1], [_, _, _], [_, _, _]])


def test_a_capped_sentinel_gets_no_weight_from_later_ones():
    view = last(nms.explain(*CHAIN, iou_threshold=0.9, max_detections=1))
    assert_allclose(view.matrices.weights, [[_, 1, 1], [_, _, 1], [_, _, _]])


def test_classes_on_show_never_share_a_symbol():
    view = last(nms.explain([[0, 0, 1, 1]] * 80, np.linspace(0, 1, 80), np.arange(80)))
    assert len({view.class_symbol(LIGHT, label) for label in view.shown_classes}) == FOCUS


def test_soft_nms_reorders_the_matrices():
    view = last(nms.explain(*CHAIN, method="soft", kernel="linear"))
    assert view.lines.tolist() == [0, 2, 1]
    assert_allclose(view.matrices.weights, [[_, 2 / 3, 0.4], [_, _, 0.4], [_, _, _]])


def test_matrix_nms_keeps_its_triangle_when_the_scores_reorder():
    view = last(nms.explain(*CHAIN, method="matrix", kernel="linear"))
    assert view.shown.tolist() == [0, 2, 1]
    assert_allclose(view.matrices.overlaps, [[_, 0.6, 1 / 3], [_, _, 0.6], [_, _, _]])
    assert_allclose(view.matrices.weights, [[_, 0.4, 2 / 3], [_, _, 1], [_, _, _]])


def test_the_class_mask_clears_mixed_pairs():
    view = last(nms.explain(*CHAIN, ["a", "b", "a"], method="fast"))
    assert_allclose(view.matrices.overlaps, [[_, _, 1 / 3], [_, _, _], [_, _, _]])


@pytest.mark.parametrize("method", METHODS)
def test_a_large_scene_shows_the_subject_and_its_cause(method):
    trace = record(samples.load("pedestrians").detections, configure(method))
    for index in range(0, len(trace.steps), 7):
        view = StepView(trace, index)
        assert len(view.shown) == FOCUS
        if view.subject is not None:
            assert set(view.involved[:3]) <= set(view.lines)


def test_sampled_masks_equal_decoded_ones():
    masks = simulate.crowd(3, crowding=1, noise=1).detections.masks
    height, width = masks.sizes[0]
    xs, ys = np.arange(-20, width + 20, 3) + 0.5, np.arange(-20, height + 20, 2) + 0.5
    for row in range(len(masks)):
        drawn = np.zeros((len(ys), len(xs)), bool)
        part, drawn_part = sampled(masks, row, xs / width, ys / height)
        drawn[part] = drawn_part
        np.testing.assert_array_equal(drawn, np.pad(masks.dense(row), 20)[::2, ::3])


def test_fast_nms_weighs_pairs_that_touch_too_little_as_1():
    weights = last(nms.explain(*CHAIN, method="fast")).matrices.weights
    assert_allclose(weights, [[_, 0, 1], [_, _, 0], [_, _, _]])


def test_rotated_boxes_are_drawn_by_their_corners():
    diamond = np.array([[(50, 0), (100, 50), (50, 100), (0, 50)]])
    trace, sheet = nms.explain(diamond, [0.9]), Sheet(LIGHT, 1)
    draw_scene(sheet, last(trace), Backdrop(trace, None), Area(0, 0, 580, 580))
    pixels = sheet.pixels()
    blank = pixels.getpixel((290, 290))
    assert pixels.getpixel((415, 415)) != blank  # on a side
    assert pixels.getpixel((540, 540)) == blank  # the upright box's corner


def test_a_crowded_scene_says_how_many_boxes_it_leaves_out():
    trace = nms.explain([[0, 0, 10, 10]] * 1000, np.linspace(0.9, 0.1, 1000))
    note = draw_scene(Sheet(LIGHT, 1), last(trace), Backdrop(trace, None), Area(0, 0, 500, 400))
    assert note == "959 not drawn"  # all but the one kept and 40 of the removed
