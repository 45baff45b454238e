"""Exported code, run by the library that it is for, keeps the boxes that we keep."""

import numpy as np
import pytest
from mmengine import Config

import nms_core as nms
from nms_core.detect import detect, find_media, open_model
from nms_core.methods import configure, run_dataset
from nms_core.tuning.frameworks import TARGETS
from tests.data.helpers import raw_candidates
from tests.tuning.frameworks.checks import (
    HARD,
    assert_classes_are_followed,
    assert_same_boxes,
    awkward_images,
    exported,
    rotated_images,
    rows_of,
)

functions = pytest.mark.parametrize("target", ["torchvision", "supervision", "sahi"])
IMAGES = [*awkward_images()[:12], *rows_of(raw_candidates(images=4))]


@functions
@pytest.mark.parametrize(("method", "settings"), HARD)
def test_the_same_boxes_are_kept(target, method, settings):
    assert_same_boxes(target, method, settings, IMAGES)


@functions
@pytest.mark.parametrize("numbered", [True, False])
def test_classes_are_followed(target, numbered):
    assert_classes_are_followed(target, numbered)


@pytest.mark.parametrize("target", ["supervision", "sahi"])
@pytest.mark.parametrize("threshold", [0.25, 0.5, 0.9])
def test_intersection_over_the_smaller_area(target, threshold):
    assert_same_boxes(target, "greedy", {"overlap": "ios", "iou_threshold": threshold}, IMAGES)


@pytest.mark.parametrize("overlap", ["iou", "ios"])
def test_supervision_suppresses_on_masks(overlap):
    random, settings = np.random.default_rng(0), {"overlap": overlap, "iou_threshold": 0.4}
    lines, columns = np.indices((90, 700))
    x, y, radius = random.uniform([0, 0, 10], [200, 90, 40], (40, 3)).T[..., None, None]
    masks = np.hypot(columns - x, lines - y) < radius
    boxes = np.hstack([x - radius, y - radius, x + radius, y + radius])[..., 0]
    scores, labels = random.random(40), random.integers(0, 2, 40)
    rows, _ = exported("supervision", "greedy", settings, masks=True)(masks, scores, labels)
    expected = nms.suppress(boxes, scores, labels, masks=masks, **settings).indices
    assert rows.tolist() == expected.tolist()


def predicted(snippet, model, photos):
    code = snippet.code.replace("your_model.pt", str(model)).replace("your_images", str(photos))
    module = {}
    exec(code, module)
    return [result.boxes if result.obb is None else result.obb for result in module["results"]]


def assert_promise_is_kept(path, photos, method, settings, classes=None, **keywords):
    """From every class of every box, as `detect` saves them, to the results of the snippet."""
    target = TARGETS["ultralytics"]
    found = detect(open_model(path, allow_pt=True), find_media(photos)).candidates
    seen, names = target.candidates(found), found.items.class_names
    assert len(seen.items) < len(found.items)
    snippet = target.export(method, settings, None, names, classes=classes, **keywords)
    kept = run_dataset(seen, configure(method, **settings))
    for ours, theirs in zip(kept, predicted(snippet, path, photos), strict=True):
        ours = ours.take(np.isin(ours.labels, classes or list(names)))
        if ours.masks is not None:  # it drops boxes whose masks are empty
            ours = ours.take([ours.masks.dense(row).any() for row in range(len(ours))])
        assert len(ours) > 1
        assert ours.scores.max() < 0.9999
        assert sorted(ours.scores) == pytest.approx(sorted(theirs.conf.tolist()), abs=1e-4)
        assert sorted(ours.labels) == sorted(theirs.cls.tolist())


@pytest.mark.parametrize(
    "settings",
    [
        {"iou_threshold": 0.45, "score_threshold": 0.05},
        {"iou_threshold": 0.8, "score_threshold": 0.02, "class_aware": False, "max_detections": 9},
    ],
)
def test_ultralytics_keeps_what_we_keep(settings, untrained, photos):
    for path in untrained("yolo11n"), untrained("yolo11n-pose"):
        assert_promise_is_kept(path, photos, "greedy", settings)


@pytest.mark.parametrize("numbered", [True, False])
def test_ultralytics_keeps_only_the_chosen_classes(numbered, untrained, photos):
    settings, path = {"iou_threshold": 0.6, "score_threshold": 0.05}, untrained("yolo11n")
    assert_promise_is_kept(path, photos, "greedy", settings, [0, 2], numbered=numbered)


@pytest.mark.parametrize(("target", "kind"), [("mmdetection", "nms"), ("mmrotate", "nms_rotated")])
def test_a_test_cfg_replaces_the_base_config_s_nms(target, kind, tmp_path):
    base = "model = dict(test_cfg=dict(nms_pre=1000, nms=dict(type='soft_nms', min_score=0.05)))"
    (tmp_path / "your_config.py").write_text(base, "utf-8")
    snippet = TARGETS[target].export(
        "greedy", {"iou_threshold": 0.6}, classes=[0], rotated=kind != "nms"
    )
    (tmp_path / "tuned.py").write_text(snippet.code, "utf-8")
    config = Config.fromfile(tmp_path / "tuned.py")
    assert config.model.test_cfg.nms == {"type": kind, "iou_threshold": 0.6, "split_thr": 0}
    assert (config.model.test_cfg.nms_pre, config.kept_classes) == (1000, [0])


@pytest.mark.parametrize("overlap", ["iou", "ios"])
def test_supervision_suppresses_rotated_boxes(overlap):
    settings = {"overlap": overlap, "iou_threshold": 0.4}
    assert_same_boxes("supervision", "greedy", settings, rotated_images(), rotated=True)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"overlap": "iou", "iou_threshold": 0.25},
        {"class_aware": False, "score_threshold": 0.3, "max_detections": 5},
    ],
)
def test_sahi_merges_alike(settings):
    function = exported("sahi", "nmm", settings)
    for image in IMAGES:
        expected = nms.suppress(*image, "nmm", **settings)
        rows, scores, boxes = function(*image)
        assert rows.tolist() == expected.indices.tolist()
        assert scores.tolist() == expected.scores.tolist()
        assert boxes == pytest.approx(expected.boxes, abs=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"weights": (2, 1, 0.5), "score_threshold": 0.2},
        {"iou_threshold": 0.3, "max_detections": 4},
    ],
)
def test_ensemble_boxes_fuses_alike(settings):
    names, random = {0: "a", 1: "b", 2: "c"}, np.random.default_rng(0)
    fuse = exported("ensemble-boxes", "wbf", settings, function="fuse", source_names=names)
    for boxes, scores, labels in rows_of(raw_candidates(images=5)):
        boxes, sources = boxes - 50, random.integers(0, 3, len(boxes))
        scores = scores * random.uniform(0.99, 1, len(scores))  # it takes ties in no fixed order
        expected = nms.suppress(boxes, scores, labels, "wbf", sources=sources, **settings)
        fused, final, classes = fuse(boxes, scores, labels, sources)
        assert classes.tolist() == expected.labels.tolist()
        assert final == pytest.approx(expected.scores, abs=1e-6)
        assert fused == pytest.approx(expected.boxes, abs=1e-2)


@pytest.mark.parametrize("name", ["yolo11n-obb", "yolo26n-obb"])
@pytest.mark.parametrize("threshold", [0.3, 0.7])
def test_ultralytics_keeps_the_same_rotated_boxes(name, threshold, untrained, photos):
    settings = {"overlap": "probiou", "iou_threshold": threshold, "score_threshold": 0.05}
    assert_promise_is_kept(untrained(name), photos, "fast", settings, rotated=True)


def test_ultralytics_suppresses_a_segmentation_model_on_its_boxes(untrained, photos):
    settings = {"suppress_on": "boxes", "iou_threshold": 0.5, "score_threshold": 0.05}
    assert_promise_is_kept(untrained("yolo11n-seg"), photos, "greedy", settings, masks=True)


def test_ultralytics_applies_a_score_threshold_for_each_class(untrained, photos):
    settings = {
        "score_threshold": 0.1,
        "per_class": {1: {"score_threshold": 0.05}},
        "max_detections": 12,
    }
    assert_promise_is_kept(untrained("yolo11n"), photos, "greedy", settings)
