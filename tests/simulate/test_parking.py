import numpy as np
import pytest
from shapely import Polygon, box

from nms_core import InputError
from nms_core.simulate.parking import car_park


def iou(a, b):
    return a.intersection(b).area / a.union(b).area


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_do_not_touch_though_their_upright_boxes_overlap_by_half(seed):
    scene = car_park(seed=seed)
    truth = scene.truth
    assert "Simulated" in scene.credit and len(scene.detections) == 2 * len(truth)
    for row in range(len(truth) - 1):
        assert iou(*map(Polygon, truth.corners[row : row + 2])) == 0
        assert iou(box(*truth.boxes[row]), box(*truth.boxes[row + 1])) > 0.5
    for candidate in map(Polygon, scene.detections.corners):
        assert max(iou(candidate, Polygon(corners)) for corners in truth.corners) > 0.5


def test_a_seed_repeats_and_everything_is_in_the_picture():
    first, second = (car_park(40, angle=60, duplicates=2, seed=5) for _ in range(2))
    np.testing.assert_array_equal(first.detections.corners, second.detections.corners)
    corners = first.detections.corners
    assert (corners > 0).all() and (corners < (first.width, first.height)).all()
    with pytest.raises(InputError, match="20 to 90 degrees"):
        car_park(angle=0)
