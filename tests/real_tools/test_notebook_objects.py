"""The libraries' own objects, read as the libraries themselves understand them."""

import numpy as np
import pytest
import supervision
import torch
import torchvision
from torchvision import tv_tensors
from ultralytics import YOLO
from ultralytics.utils.ops import scale_masks

import nms_core as nms


def predictions(untrained, photos, name, **arguments):
    model = YOLO(untrained(name))
    return model.predict(photos, conf=0.01, imgsz=128, max_det=20, **arguments)


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-obb"])
def test_results_and_supervision_agree_with_their_own_arrays(untrained, photos, name):
    results = predictions(untrained, photos, name)
    for items in (results, map(supervision.Detections.from_ultralytics, results)):
        for result, found in zip(results, nms.read(items), strict=True):
            own = result.boxes if result.obb is None else result.obb
            assert len(found) == len(own) > 0
            np.testing.assert_allclose(found.boxes, own.xyxy, atol=1e-3)
            np.testing.assert_allclose(found.scores, own.conf, atol=1e-6)
            assert [*map(found.class_name, found.labels)] == [result.names[int(c)] for c in own.cls]
            assert (found.corners is None) == (result.obb is None)
    streamed = nms.read(predictions(untrained, photos, name, stream=True))
    assert [image.file_name for image in streamed.images] == ["a.png", "b.png", "c.png"]


def test_masks_come_back_at_the_photos_size(untrained, photos):
    results = predictions(untrained, photos, "yolo11n-seg")
    for result, found in zip(results, nms.read(results), strict=True):
        data = result.masks.data[None].float()
        own = scale_masks(data, result.orig_shape, mode="nearest-exact")[0].numpy() > 0.5
        ours = np.array([found.masks.dense(row) for row in range(len(found))])
        assert (own & ours).sum() / (own | ours).sum() > 0.99


def test_torchvision_output_with_gradients_and_declared_boxes():
    torch.manual_seed(0)
    model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
    outputs = model.eval()([torch.rand(3, 100, 120)])
    assert outputs[0]["scores"].requires_grad
    np.testing.assert_allclose(nms.read(outputs)[0].boxes, outputs[0]["boxes"].detach())

    boxes = tv_tensors.BoundingBoxes([[10, 20, 30, 40]], format="XYWH", canvas_size=(100, 120))
    truth = nms.read([{"boxes": boxes, "labels": torch.tensor([1]), "image_id": torch.tensor([7])}])
    assert truth.items.boxes.tolist() == [[10, 20, 40, 60]]
    assert (truth.images[0].id, truth.images[0].width) == (7, 120)


def test_torchvisions_nms_passes_the_check():
    def function(boxes, scores, threshold):
        return torchvision.ops.nms(
            torch.tensor(boxes).float(), torch.tensor(scores).float(), threshold
        )

    assert nms.check(function).passed
