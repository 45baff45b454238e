"""Run the exported code, and compare the boxes that it keeps with `suppress`."""

import pytest

import nms_core as nms
from nms_core.data import Workspace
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

SOFT = [
    {"kernel": "gaussian", "sigma": 0.2, "score_threshold": 0.05},
    {"kernel": "linear", "score_threshold": 0.1, "class_aware": False, "max_detections": 20},
]
run_here = pytest.mark.parametrize("target", ["opencv", "onnxruntime"])


@pytest.fixture(scope="module", params=["bundled", "simulated", "awkward", "coco"])
def images(request):
    if request.param == "coco":
        return rows_of(nms.read(request.getfixturevalue("shared") / "coco/candidates.json"), 8)
    if request.param == "bundled":
        return rows_of(Workspace.bundled().candidates, 2)
    return awkward_images() if request.param == "awkward" else rows_of(raw_candidates(images=10))


@run_here
@pytest.mark.parametrize(("method", "settings"), HARD)
def test_the_same_boxes_are_kept(target, method, settings, images):
    assert_same_boxes(target, method, settings, images)


@run_here
@pytest.mark.parametrize("numbered", [True, False])
def test_classes_are_followed(target, numbered):
    assert_classes_are_followed(target, numbered)


@pytest.mark.parametrize("threshold", [0.02, 0.3, 0.7])
def test_opencv_keeps_the_same_rotated_boxes(threshold):
    settings = {"iou_threshold": threshold}
    assert_same_boxes("opencv", "greedy", settings, rotated_images(30), rotated=True)


def test_opencv_keeps_one_of_identical_rotated_boxes():
    images = [
        (corners.repeat(2, 0), scores.repeat(2), None) for corners, scores, _ in rotated_images()
    ]
    assert_same_boxes("opencv", "greedy", {"class_aware": False}, images, rotated=True)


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
