import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco

from nms_core.model.errors import InputError
from nms_core.simulate import MAX_BOXES, PARAMETERS, crowd


def encoded(masks):
    return [
        coco.frPyObjects({"counts": masks.runs_of(row).tolist(), "size": size}, *size)
        for row, size in enumerate(masks.sizes.tolist())
    ]


def mask_ious(first, second):
    return coco.iou(encoded(first.masks), encoded(second.masks), [0] * len(second))


def box_ious(items):
    sized = np.hstack([items.boxes[:, :2], items.boxes[:, 2:] - items.boxes[:, :2]])
    return np.triu(coco.iou(sized, sized, [0] * len(items)), 1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    objects=st.integers(1, 60),
    crowding=st.sampled_from([0, 0.5, 0.9, 1]),
    duplicates=st.integers(0, 4),
    noise=st.sampled_from([0, 0.3, 1]),
    classes=st.integers(1, 4),
    seed=st.integers(0, 2**32 - 1),
)
def test_every_crowd_is_consistent(objects, crowding, duplicates, noise, classes, seed):
    scene = crowd(objects, crowding, duplicates, noise, classes, seed)
    assert (len(scene.truth), len(scene.detections)) == (objects, objects * (1 + duplicates))
    assert len(set(scene.truth.labels)) == min(objects, classes)
    assert Image.open(io.BytesIO(scene.photo)).size == (scene.width, scene.height)
    scores = scene.detections.scores
    assert (np.diff(scores) <= 0).all() and 0 < scores.min() <= scores.max() < 1
    for items in (scene.truth, scene.detections):
        masks = encoded(items.masks)
        x, y, width, height = coco.toBbox(masks).T
        np.testing.assert_array_equal(items.boxes.T, [x, y, x + width, y + height])
        assert (coco.area(masks) > 0).all() and (coco.area(masks) < width * height).all()
    # A pixel shows one object only.
    np.testing.assert_array_equal(mask_ious(scene.truth, scene.truth), np.eye(objects))


def test_a_seed_fixes_the_scene():
    first, again, other = crowd(seed=5), crowd(seed=5), crowd(seed=6)
    assert first.photo == again.photo != other.photo
    np.testing.assert_array_equal(first.detections.boxes, again.detections.boxes)
    np.testing.assert_array_equal(first.detections.scores, again.detections.scores)
    assert crowd(seed=5, noise=1, duplicates=9).photo == first.photo
    assert first.credit.startswith("Simulated") and "seed 5" in first.credit


def test_noise_moves_candidates_off_their_objects():
    scenes = [crowd(30, noise=noise) for noise in (0, 0.3, 1)]
    fits = [mask_ious(scene.detections, scene.truth).max(axis=1).mean() for scene in scenes]
    assert 1 == fits[0] > fits[1] > fits[2]


def test_crowding_makes_objects_overlap():
    overlaps = [box_ious(crowd(30, crowding).truth) for crowding in (0, 0.5, 1)]
    assert 0 == overlaps[0].sum() < overlaps[1].sum() < overlaps[2].sum()
    assert overlaps[2].max() > 0.5


def test_the_limit_on_candidates_from_both_sides():
    assert len(crowd(250, duplicates=19).detections) == MAX_BOXES
    with pytest.raises(InputError, match="5,020 candidates, and the limit is 5,000"):
        crowd(251, duplicates=19)


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda parameter: parameter.name)
def test_each_range_from_both_sides(parameter):
    for value in (parameter.low, parameter.high):
        assert len(crowd(**{parameter.name: value}).detections)
    for value in (parameter.low - parameter.step, parameter.high + parameter.step, np.nan, "3"):
        with pytest.raises(InputError, match=f"^{parameter.name} must be"):
            crowd(**{parameter.name: value})
