"""Rotated boxes, segmentation, tiles and ensembles."""

import numpy as np
import pytest

import nms_core as nms
from nms_core.model import ImageInfo
from nms_core.tuning import study, wording
from nms_core.tuning.frameworks import deployable
from tests.tuning.helpers import of_scenes, parked, random_set


def assert_reproduces(advice, sides):
    again = nms.evaluate(*sides, advice.method, **advice.settings)
    assert again.as_dict() == advice.metrics.as_dict()


def test_rotated_boxes_that_are_already_right_gain_nothing():
    sides = parked(12)
    advice = nms.tune(*sides, group_by="none")
    assert advice.today_metrics.f1 > 0.97
    assert advice.verdict == "noise"
    assert "Fast NMS, on ProbIoU" in [sweep.grid.title for sweep in advice.sweeps]
    theirs = advice.again(export="ultralytics")
    assert (theirs.method, theirs.settings["overlap"]) == ("fast", "probiou")
    assert_reproduces(theirs, sides)


def crossed_sticks(random):
    """Two objects with one box, each found twice: only their masks tell them apart."""
    y, x = np.mgrid[:48, :48]
    left = random.integers(0, 16)
    inside = (x >= left) & (x < left + 32) & (y < 32)
    masks = np.array([inside & (abs(x - left - y) < 3), inside & (abs(x - left + y - 31) < 3)])
    boxes = [[left, 0, left + 32, 32]] * 2
    found = nms.Detections(boxes * 2, random.uniform(0.5, 1, 4), masks=np.tile(masks, (2, 1, 1)))
    return found, nms.GroundTruth(boxes, masks=masks)


def test_mask_nms_is_advised_only_where_it_is_worth_it():
    random = np.random.default_rng(0)
    sides = of_scenes([crossed_sticks(random) for _ in range(20)])
    advice = nms.tune(*sides, group_by="none")
    assert advice.today["suppress_on"] == "boxes"
    assert (advice.recommended.uses_masks, advice.metrics.f1, advice.verdict) == (True, 1, "real")
    assert "Mask NMS is worth it" in wording.masks_sentence(advice)
    assert_reproduces(advice, sides)
    plain = nms.tune(*random_set(10, images=20, masks=True))
    assert plain.settings["suppress_on"] == "boxes"
    assert "not worth" in wording.masks_sentence(plain)


def cut_by_a_seam(random, whole_too):
    """Each object is seen in two parts and, perhaps, whole."""
    x = 100 * np.arange(4) + random.uniform(0, 30, 4)
    y = random.uniform(0, 400, 4)
    spans = [(0, 60), (0, 2.5), (57.5, 60)] if whole_too else [(0, 28), (5, 29), (12, 36)]
    boxes = [np.column_stack([x + low, y, x + high, y + 40]) for low, high in spans]
    scores = np.repeat([0.3, 0.0, 0.0], 4) + np.tile(random.uniform(0.2, 0.7, 4), 3)
    scores[4:] += random.uniform(0, 0.29, 8)
    objects = np.column_stack([x, y, x + 60, y + 40])
    return nms.Detections(np.vstack(boxes), scores), nms.GroundTruth(objects)


def test_parts_inside_a_whole_need_ios():
    random = np.random.default_rng(1)
    sides = of_scenes([cut_by_a_seam(random, whole_too=True) for _ in range(40)])
    advice = nms.tune(*sides)
    assert (advice.method, advice.settings["overlap"], advice.metrics.f1) == ("greedy", "ios", 1)
    assert deployable(advice.recommended, sides[0].items)
    assert_reproduces(advice, sides)


def test_parts_without_a_whole_need_merging():
    random = np.random.default_rng(2)
    sides = of_scenes([cut_by_a_seam(random, whole_too=False) for _ in range(40)])
    advice = nms.tune(*sides)
    assert (advice.method, advice.metrics.f1) == ("nmm", 1)
    assert_reproduces(advice, sides)


def test_models_that_err_apart_are_fused():
    random, scenes = np.random.default_rng(3), []
    for _ in range(60):
        corner = np.column_stack([100 * np.arange(4), random.uniform(0, 400, 4)])
        objects = np.hstack([corner, corner + 50])
        boxes = np.tile(objects, (3, 1)) + random.normal(0, 3, (12, 4))
        found = nms.Detections(boxes, random.uniform(0.5, 1, 12), sources=np.arange(12) // 4)
        scenes.append((found, nms.GroundTruth(objects)))
    sides = of_scenes(scenes)
    advice = nms.tune(*sides, goal="ap")
    assert (advice.method, advice.verdict) == ("wbf", "real")
    assert_reproduces(advice, sides)


def test_a_library_that_clips_is_judged_on_clipped_boxes():
    images = (ImageInfo(0, "a.jpg", 100, 100),)
    candidates = nms.Dataset(images, [0, 1], nms.Detections([[50, 50, 200, 200]], [0.9]))
    advice = nms.tune(
        candidates, nms.Dataset(images, [0, 1], nms.GroundTruth([[50, 50, 100, 100]]))
    )
    theirs = advice.again(export="ultralytics")
    assert (advice.metrics.hits, theirs.metrics.hits) == (0, 1)
    assert theirs.kept(candidates).items.boxes.tolist() == [[50, 50, 100, 100]]


def test_a_rival_that_wins_on_a_coarse_grid_is_swept_finely(monkeypatch):
    random = np.random.default_rng(2)
    sides = of_scenes([cut_by_a_seam(random, whole_too=False) for _ in range(40)])
    monkeypatch.setattr(study, "_SMALL_SET", 0)
    advice = nms.tune(*sides)
    assert (advice.method, advice.metrics.f1) == ("nmm", 1)
    assert np.diff(advice.sweep.grid.values) == pytest.approx(0.05)
