"""Fusion, merging and ProbIoU against the libraries that they come from."""

import numpy as np
import pytest
import torch
from ensemble_boxes import weighted_boxes_fusion
from sahi.postprocess.combine import GreedyNMMPostprocess
from sahi.prediction import ObjectPrediction
from ultralytics.utils.metrics import batch_probiou
from ultralytics.utils.nms import TorchNMS

import nms_core as nms


def crowd(seed, count):
    """Boxes as cxcywhr, on 1,000 × 1,000 pixels, with scores and labels."""
    rng, objects = np.random.default_rng(seed), count // 6 + 1
    boxes = rng.uniform((200, 200, 50, 40, -2), (800, 800, 120, 80, 2), (objects, 5))
    boxes = boxes[rng.integers(objects, size=count)] + rng.normal(0, (9, 9, 8, 6, 0.1), (count, 5))
    return boxes, rng.uniform(0.01, 1, count), rng.integers(2, size=count)


def upright(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2])


@pytest.mark.parametrize("count", [3, 40, 700])
@pytest.mark.parametrize("weights", [None, (2, 1, 0.5)])
@pytest.mark.parametrize("floor", [0, 0.3])
def test_fusion_equals_ensemble_boxes(count, weights, floor):
    boxes, scores, labels = crowd(count, count)
    boxes, sources = upright(boxes) / 1000, np.arange(count) % 3
    lists = [[part[sources == source] for source in range(3)] for part in (boxes, scores, labels)]
    theirs = weighted_boxes_fusion(*lists, weights=weights, skip_box_thr=floor)
    ours = nms.suppress(
        boxes, scores, labels, "wbf", sources=sources, weights=weights, score_threshold=floor
    )
    for mine, expected in zip((ours.boxes, ours.scores, ours.labels), theirs, strict=True):
        np.testing.assert_allclose(mine, expected, atol=1e-5)


@pytest.mark.parametrize("count", [3, 40, 700])
@pytest.mark.parametrize(("overlap", "threshold"), [("ios", 0.5), ("ios", 0.8), ("iou", 0.4)])
@pytest.mark.parametrize("class_aware", [True, False])
def test_merging_equals_sahi(count, overlap, threshold, class_aware):
    boxes, scores, labels = crowd(count, count)
    boxes = upright(boxes)
    found = [
        ObjectPrediction(bbox=box, score=score, category_id=label, category_name=str(label))
        for box, score, label in zip(boxes.tolist(), scores.tolist(), labels.tolist(), strict=True)
    ]
    merged = GreedyNMMPostprocess(threshold, overlap.upper(), not class_aware)(found)
    merged.sort(key=lambda one: -one.score.value)
    settings = {"overlap": overlap, "iou_threshold": threshold, "class_aware": class_aware}
    ours = nms.suppress(boxes, scores, labels, "nmm", **settings)
    np.testing.assert_allclose(ours.boxes, [one.bbox.to_xyxy() for one in merged])
    assert ours.labels.tolist() == [one.category.id for one in merged]


@pytest.mark.parametrize("threshold", [0.05, 0.45, 0.7])
def test_fast_nms_on_probiou_equals_ultralytics(threshold):
    boxes, scores, _ = crowd(0, 600)
    tensors = torch.tensor(boxes), torch.tensor(scores)
    kept = TorchNMS.fast_nms(*tensors, threshold, iou_func=batch_probiou)
    settings = {"box_format": "cxcywhr", "overlap": "probiou", "iou_threshold": threshold}
    trace = nms.explain(boxes, scores, method="fast", **settings)
    assert trace.result.indices.tolist() == kept.tolist()
    theirs = batch_probiou(tensors[0][:40], tensors[0][:40]).numpy()
    np.testing.assert_allclose(trace.matrices(0, range(40)).overlaps, theirs, atol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_tensors_with_gradients_just_work(dtype):
    boxes = torch.tensor([[0, 0, 96, 96], [8, 0, 104, 96]], dtype=dtype, requires_grad=True)
    scores = torch.tensor([0.5, 0.75], dtype=dtype, requires_grad=True) * 1
    result = nms.suppress(boxes, scores, torch.tensor([1, 1]), iou_threshold=torch.tensor(0.5))
    assert result.indices.tolist() == [1]
