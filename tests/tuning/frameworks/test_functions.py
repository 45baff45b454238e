"""Run the exported code, and compare the boxes that it keeps with `suppress`."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import nms_core as nms
from nms_core.data import Workspace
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
SOFT = [
    {"kernel": "gaussian", "sigma": 0.2, "score_threshold": 0.05},
    {"kernel": "linear", "score_threshold": 0.1, "class_aware": False, "max_detections": 20},
]
NASTY = '"""\nraise SystemExit # \\'
run_here = pytest.mark.parametrize("target", ["opencv", "onnxruntime"])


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


@pytest.fixture(scope="module", params=["bundled", "simulated", "awkward", "coco"])
def images(request):
    if request.param == "coco":
        return rows_of(nms.read(request.getfixturevalue("shared") / "coco/candidates.json"), 8)
    if request.param == "bundled":
        return rows_of(Workspace.bundled().candidates, 2)
    return awkward_images() if request.param == "awkward" else rows_of(raw_candidates(images=10))


def exported(target, *arguments, **keywords):
    module = {}
    exec(TARGETS[target].export(*arguments, **keywords).code, module)
    return module["nms"]


@run_here
@pytest.mark.parametrize(("method", "settings"), HARD)
def test_the_same_boxes_are_kept(target, method, settings, images):
    function = exported(target, method, settings)
    for image in images:
        expected = nms.suppress(*image, method, **settings)
        rows, scores = function(*image)
        assert rows.tolist() == expected.indices.tolist()
        assert scores.tolist() == expected.scores.tolist()


@pytest.mark.parametrize("settings", SOFT)
def test_opencv_decays_whole_pixel_boxes_alike(settings):
    function = exported("opencv", "soft", settings)
    for boxes, scores, labels in rows_of(raw_candidates(images=10)):
        expected = nms.suppress(boxes.round(), scores, labels, "soft", **settings)
        rows, final = function(boxes.round(), scores, labels)
        assert rows.tolist() == expected.indices.tolist()
        assert final == pytest.approx(expected.scores, abs=1e-5)


@pytest.mark.parametrize("settings", SOFT)
def test_opencv_decays_real_boxes_nearly_alike(settings, shared):
    function = exported("opencv", "soft", settings)
    kept = differing = 0
    for image in rows_of(nms.read(shared / "coco/candidates.json"), 2):
        expected = set(nms.suppress(*image, "soft", **settings).indices.tolist())
        kept += len(expected)
        differing += len(expected ^ set(function(*image)[0].tolist()))
    assert differing < 0.005 * kept


def class_by_class(image, per_class):
    boxes, scores, labels = image
    kept = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        kept += rows[
            nms.suppress(boxes[rows], scores[rows], **per_class.get(label, {})).indices
        ].tolist()
    return sorted(kept, key=lambda row: -scores[row])


PER_CLASS = {0: {"iou_threshold": 0.2}, 2: {"iou_threshold": 0.8, "score_threshold": 0.6}}
NAMES = {0: NASTY, 1: "é", 2: "=1+1"}


@run_here
@pytest.mark.parametrize("numbered", [True, False])
def test_each_class_has_its_own_thresholds_and_its_name_stays_text(target, numbered):
    function = exported(target, "greedy", {}, PER_CLASS, NAMES, numbered=numbered)
    for image in rows_of(raw_candidates(images=5)):
        labels = image[2] if numbered else [NAMES[label] for label in image[2]]
        assert function(*image[:2], labels)[0].tolist() == class_by_class(image, PER_CLASS)


RUN_WITH_TORCH = """
import pickle, sys, torch
for code, images in pickle.load(sys.stdin.buffer):
    module = {}
    exec(code, module)
    for boxes, scores, labels in images:
        print(module["nms"](boxes, torch.tensor(scores, dtype=torch.float64), labels)[0].tolist())
"""


def test_torchvision_keeps_the_same_boxes(images):
    python = os.environ.get("TORCH_PYTHON")
    if python is None:
        pytest.importorskip("torchvision", reason="set TORCH_PYTHON to a Python with torchvision")
    export, jobs, expected = TARGETS["torchvision"].export, [], []
    as_lists = [[array.tolist() for array in image] for image in images]
    for method, settings in HARD:
        jobs.append((export(method, settings).code, as_lists))
        expected += [nms.suppress(*image, method, **settings).indices.tolist() for image in images]
    (image,) = rows_of(raw_candidates(images=1))
    named = [image[0].tolist(), image[1].tolist(), [NAMES[label] for label in image[2]]]
    jobs.append((export("greedy", {}, PER_CLASS, NAMES, numbered=False).code, [named]))
    expected.append(class_by_class(image, PER_CLASS))
    command = [python or sys.executable, "-c", RUN_WITH_TORCH]
    printed = subprocess.run(command, input=pickle.dumps(jobs), stdout=subprocess.PIPE, check=True)
    assert printed.stdout.decode().splitlines() == [*map(str, expected)]
