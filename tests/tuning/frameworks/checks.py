"""Checks that every exported function must pass, whichever environment has its library."""

import numpy as np

import nms_core as nms
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.tuning.frameworks import TARGETS
from tests.data.helpers import raw_candidates

HARD = [
    ("greedy", {}),
    ("greedy", {"iou_threshold": 0.3, "score_threshold": 0.25, "max_detections": 7}),
    ("greedy", {"iou_threshold": 0.7, "class_aware": False, "top_k": 40}),
    ("greedy", {"iou_threshold": 0.1, "pixel_offset": 1, "top_k": 50}),
    ("cluster", {"iou_threshold": 0.6, "top_k": 10}),
    ("darknet", {}),
    ("soft", {"kernel": "hard", "score_threshold": 0.5}),
    ("none", {"score_threshold": 0.5}),
]
NASTY = '"""\nraise SystemExit # \\'
NAMES = {0: NASTY, 1: "é", 2: "=1+1"}
PER_CLASS = {0: {"iou_threshold": 0.2}, 2: {"iou_threshold": 0.8, "score_threshold": 0.6}}


def rows_of(dataset, step=1):
    images = [dataset[image] for image in range(0, len(dataset), step)]
    return [(image.boxes, image.scores, image.labels) for image in images]


def awkward_images():
    """Whole pixels, tied scores, boxes without area, and overlaps exactly on a threshold."""
    random = np.random.default_rng(0)
    images = [(np.empty((0, 4)), np.empty(0), np.empty(0, int))]
    for _ in range(30):
        corners = random.integers(-8, 4, (60, 2))
        boxes = np.hstack([corners, corners + random.integers(0, 9, (60, 2))])
        images.append((boxes, random.integers(0, 5, 60) / 4, random.integers(0, 2, 60)))
    return images


def rotated_images(count=10):
    """Piles of near copies at every angle, with small boxes inside large ones."""
    random = np.random.default_rng(0)
    for _ in range(count):
        objects = random.uniform([-20, -20, 10, 5, -4], [60, 60, 60, 30, 4], (6, 5))
        boxes = np.repeat(objects, 8, axis=0) + random.normal(0, [2, 2, 1, 0.5, 0.1], (48, 5))
        boxes[::8, 2:4] /= 4
        yield corners_of_cxcywhr(boxes), random.random(48), random.integers(0, 2, 48)


def exported(target, *arguments, function="nms", **keywords):
    module = {}
    exec(TARGETS[target].export(*arguments, **keywords).code, module)
    return module[function]


def assert_same_boxes(target, method, settings, images, **keywords):
    function = exported(target, method, settings, **keywords)
    for image in images:
        expected = nms.suppress(*image, method, **settings)
        rows, scores = function(*image)
        assert rows.tolist() == expected.indices.tolist()
        assert scores.tolist() == expected.scores.tolist()


def _class_by_class(image):
    boxes, scores, labels = image
    kept = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        result = nms.suppress(boxes[rows], scores[rows], **PER_CLASS.get(label, {}))
        kept += rows[result.indices].tolist()
    return sorted(kept, key=lambda row: -scores[row])


def assert_classes_are_followed(target, numbered):
    """Each has its own thresholds, those not chosen suppress nothing, and names stay text."""
    each = exported(target, "greedy", {}, PER_CLASS, NAMES, numbered=numbered)
    across = {"class_aware": False, "iou_threshold": 0.1, "top_k": 30}
    some = exported(target, "greedy", across, None, NAMES, numbered=numbered, classes=[0, "=1+1"])
    for boxes, scores, labels in rows_of(raw_candidates(images=5)):
        given = labels if numbered else [NAMES[label] for label in labels]
        assert each(boxes, scores, given)[0].tolist() == _class_by_class((boxes, scores, labels))
        rows = np.flatnonzero(labels != 1)
        expected = rows[nms.suppress(boxes[rows], scores[rows], **across).indices]
        assert some(boxes, scores, given)[0].tolist() == expected.tolist()
