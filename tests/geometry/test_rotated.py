"""Rotated boxes against Shapely and OpenCV."""

import cv2
import numpy as np
import pytest
import shapely

import nms_core as nms
from nms_core import compiled
from nms_core.geometry import overlap_matrix, shapes_of
from nms_core.methods import configure, run_dataset, run_many
from nms_core.model import ImageInfo
from nms_core.model.corners import corners_of_cxcywhr, corners_of_upright, cxcywhr_of
from tests.methods import naive
from tests.methods.scenes import lattice, scene

TAKERS = [name for name, method in nms.METHODS.items() if method.takes_rotated]


def cars(seed, count):
    rng, objects = np.random.default_rng(seed), count // 8 + 1
    low, high = (0, 0, 50, 15, -4), (60 * objects**0.5, 60 * objects**0.5, 100, 40, 4)
    boxes = rng.uniform(low, high, (objects, 5))[rng.integers(objects, size=count)]
    return boxes + rng.normal(0, (5, 5, 4, 2, 0.1), (count, 5)), rng.uniform(0.1, 1, count)


def ours(corners, ios=False):
    rows, held = np.arange(len(corners)), nms.GroundTruth(corners)
    return overlap_matrix(shapes_of(held.boxes, corners=held.corners), rows, rows, ios)


def shapelys(corners, ios=False):
    polygons = shapely.polygons(corners)
    shared, areas = (
        shapely.area(shapely.intersection(polygons[:, None], polygons)),
        shapely.area(polygons),
    )
    whole = np.minimum.outer(areas, areas) if ios else np.add.outer(areas, areas) - shared
    return np.divide(shared, whole, out=np.zeros_like(shared), where=shared > 0)


@pytest.fixture(params=["compiled", "plain"])
def either_way(request):
    with compiled.mode(request.param):
        yield


@pytest.mark.parametrize("ios", [False, True])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-4, 0), (1, 1e6), (1e9, -1e12)])
def test_overlaps_equal_shapelys(scale, shift, ios):
    corners = corners_of_cxcywhr(cars(0, 60)[0]) + np.random.default_rng(0).uniform(
        -2, 2, (60, 4, 2)
    )
    moved = corners * scale + shift  # no longer rectangles, either
    np.testing.assert_allclose(ours(moved, ios), shapelys(moved, ios), atol=1e-9)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("angle", [0, 1e-12, 1e-7, 0.3, np.pi / 4, np.pi / 2, -np.pi / 2, np.pi, 7])
@pytest.mark.parametrize(
    ("other", "iou"),
    [
        ((0, 0, 40, 10, 0), 1),  # identical
        ((0, 0, 40, 10, np.pi), 1),  # the same box, past the wrap
        ((0, 0, 10, 40, np.pi / 2), 1),
        ((40, 0, 40, 10, 0), 0),  # touching at a side
        ((10, 10, 40, 10, 0), 0),
        ((40, 10, 40, 10, 0), 0),  # and at a corner
        ((20, 0, 40, 10, 0), 1 / 3),  # sharing two lines
        ((1, 1, 4, 2, 0.5), 0.02),  # nested
        ((10, 0, 20, 10, 0), 0.5),
        ((0, 0, 40, 10, np.pi / 2), 1 / 7),  # a cross
        ((0, 0, 40, 1e-4, 0), 1e-5),  # thin
        ((0, 0, 40, 0, 0.2), 0),  # no area
        ((0, 0, 0, 0, 0), 0),
    ],
)
def test_hard_pairs_at_any_angle_from_any_corner_in_either_winding(angle, other, iou):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    pair = corners_of_cxcywhr([(0, 0, 40, 10, 0), other]) @ turn + (311.7, -90.2)
    for variant in (pair[1], pair[1][::-1], np.roll(pair[1], 1, axis=0)):
        measured = ours(np.stack([pair[0], variant]))
        assert measured[0, 1] == measured[1, 0]
        assert measured[0, 1] == (iou if iou == 0 else pytest.approx(iou, rel=1e-8))
        assert measured[0, 0] == 1 and measured[0, 1] <= 1


@pytest.mark.parametrize("method", TAKERS)
def test_upright_boxes_as_corners_give_the_same_result_even_on_the_threshold(method):
    boxes, scores, labels = scene(2, 600, lattice, classes=2)
    upright = nms.suppress(boxes, scores, labels, method)
    rotated = nms.suppress(corners_of_upright(boxes), scores, labels, method)
    assert rotated.indices.tolist() == upright.indices.tolist()
    np.testing.assert_array_equal(rotated.scores, upright.scores)


@pytest.mark.parametrize("method", TAKERS)
@pytest.mark.parametrize("count", [30, 300])
def test_every_method_equals_its_listing_on_shapelys_overlaps(method, count):
    boxes, scores = cars(count, count)
    corners, labels = corners_of_cxcywhr(boxes), np.zeros(count, int)
    bounds, values = nms.GroundTruth(corners).boxes, configure(method).values
    rows, final = naive.suppress(bounds, scores, labels, method, None, values, shapelys(corners))
    trace = nms.explain(boxes, scores, method=method, box_format="cxcywhr")
    for result, given in (
        (trace.result, boxes),
        (nms.suppress(corners, scores, None, method), corners),
    ):
        assert result.indices.tolist() == rows
        np.testing.assert_allclose(result.scores, final, rtol=1e-9)
        np.testing.assert_array_equal(result.boxes, given[rows])
    assert trace.why(0).endswith(".")


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.7])
def test_greedy_equals_opencv(threshold):
    boxes, scores = cars(1, 700)
    boxes[:, 2:4] = 80, 25  # none nested: OpenCV takes that for an overlap of 1
    theirs = [((x, y), (w, h), np.degrees(angle)) for x, y, w, h, angle in boxes.tolist()]
    kept = cv2.dnn.NMSBoxesRotated(theirs, scores.tolist(), 0, threshold)
    result = nms.suppress(boxes, scores, box_format="cxcywhr", iou_threshold=threshold)
    assert result.indices.tolist() == list(kept)


def test_sets_and_sweeps_use_and_keep_the_corners():
    boxes, scores = cars(5, 80)
    items = nms.Detections(corners_of_cxcywhr(boxes), scores)
    kept = run_dataset(nms.Dataset((ImageInfo(0), ImageInfo(1)), [0, 50, 80], items), configure())
    many = run_many(items, [0, 50, 80], configure(), ("iou_threshold", [0.2, 0.5]))
    np.testing.assert_array_equal(
        kept[1].corners, nms.suppress(items.corners[50:], scores[50:]).boxes
    )
    np.testing.assert_array_equal(kept.items.corners, items.corners[many.rows[many.kept[1]]])


def test_cxcywhr_survives_the_trip_through_corners():
    corners = corners_of_cxcywhr([*cars(4, 20)[0], (5, 5, 0, 3, 1), (5, 5, 3, 0, 1)])
    np.testing.assert_allclose(corners_of_cxcywhr(cxcywhr_of(corners)), corners, atol=1e-9)


def test_probiou_of_equal_boxes_follows_from_their_distance():
    """Equal Gaussians, d apart along an axis of variance v, are exp(−d² / 8v) alike."""
    for apart in (0, 5, 30, 45, 200):
        boxes = [(0, 0, 40, 10, 0.6), (apart * np.cos(0.6), apart * np.sin(0.6), 40, 10, 0.6)]
        trace = nms.explain(boxes, [0.9, 0.8], box_format="cxcywhr", overlap="probiou")
        expected = max(1 - np.sqrt(1 - np.exp(-(apart**2) / (8 * 40**2 / 12)) + 1e-7), 0)
        assert trace.pairs().overlap.sum() == pytest.approx(expected, abs=1e-9)
        assert trace.measure == "ProbIoU"


SQUARE = [[0, 0], [9, 0], [9, 9], [0, 9]]


@pytest.mark.parametrize(
    ("boxes", "keywords", "words"),
    [
        ([SQUARE, [[0, 0], [9, 9], [9, 0], [0, 9]]], {}, "row 1 are crossed or concave"),
        ([[[0, 0], [9, 0], [2, 2], [0, 9]], SQUARE], {}, "row 0 are crossed or concave"),
        ([SQUARE, [[0, 0], [9, np.nan], [9, 9], [0, 9]]], {}, "NaN or infinity in row 1"),
        ([[5, 5, 4, 2, 0]] * 2, {}, 'n × 5 with box_format="cxcywhr"'),
        (
            [[5, 5, -4, 2, 0]] * 2,
            {"box_format": "cxcywhr"},
            "negative width or height in rows 0, 1",
        ),
        ([SQUARE] * 2, {"box_format": "cxcywhr"}, "must be n × 5"),
        ([SQUARE] * 2, {"box_format": "obb"}, "box_format must be"),
        ([SQUARE] * 2, {"method": "wbf"}, "cannot take rotated"),
        ([SQUARE] * 2, {"method": "nmm"}, "cannot take rotated"),
        ([SQUARE] * 2, {"pixel_offset": 1}, "no meaning for rotated"),
    ],
)
def test_bad_input_is_named(boxes, keywords, words):
    with pytest.raises(nms.InputError, match=words):
        nms.suppress(boxes, [0.9, 0.8], **keywords)


def test_flat_boxes_in_float32_are_not_taken_for_crossed_ones():
    boxes, scores = cars(6, 200)
    corners = corners_of_cxcywhr(boxes * (9, 9, 1, 0, 1)).astype(np.float32)
    assert len(nms.suppress(corners, scores).indices) == 200
