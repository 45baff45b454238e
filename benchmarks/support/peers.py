"""Other implementations. Each takes an input and gives a call that is ready to be timed.

Converting to the form that a peer likes best is done first, and is not counted against it.
"""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

import cv2
import lsnms
import numpy as np
import onnxruntime
import powerboxes
from onnx import TensorProto, helper

from benchmarks.support.inputs import Input

Ready = Callable[[], Any]
HAS_TORCH = find_spec("torchvision") is not None
if HAS_TORCH:
    import torch
    import torchvision


def _apart(scene: Input) -> np.ndarray:
    """The usual trick for peers without classes: move each class to a place of its own."""
    if scene.labels is None:
        return scene.boxes
    boxes = scene.boxes - scene.boxes.min()
    return boxes + (scene.labels[:, None] * (boxes.max() + 1)).astype(boxes.dtype)


def _sizes(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


@cache
def _session() -> onnxruntime.InferenceSession:
    kinds = {"boxes": "FLOAT", "scores": "FLOAT", "most": "INT64", "threshold": "FLOAT"}
    graph = helper.make_graph(
        [helper.make_node("NonMaxSuppression", list(kinds), ["kept"])],
        "nms",
        [helper.make_tensor_value_info(n, getattr(TensorProto, k), None) for n, k in kinds.items()],
        [helper.make_tensor_value_info("kept", TensorProto.INT64, None)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString())


def _onnx_runtime(scene: Input, threshold: float) -> Ready:
    session = _session()
    feed = {
        "boxes": _apart(scene)[None].astype("f4"),
        "scores": scene.scores[None, None].astype("f4"),
        "most": np.array([len(scene.boxes)]),
        "threshold": np.array([threshold], "f4"),
    }
    return lambda: session.run(None, feed)[0][:, 2]


def _powerboxes(function: Callable[..., Any]) -> Callable[[Input, float], Ready]:
    def prepare(scene: Input, threshold: float) -> Ready:
        boxes, scores = _apart(scene), scene.scores.astype("f8")
        return lambda: function(boxes, scores, threshold, 0.0)

    return prepare


def _lsnms(scene: Input, threshold: float) -> Ready:
    boxes, scores = _apart(scene).astype("f8"), scene.scores.astype("f8")
    boxes -= min(boxes.min(), 0)
    return lambda: lsnms.nms(boxes, scores, threshold)


def _opencv(scene: Input, threshold: float) -> Ready:
    boxes = _sizes(_apart(scene).astype("f8"))
    return lambda: cv2.dnn.NMSBoxes(boxes, scene.scores, 0.0, threshold)


def _torchvision(scene: Input, threshold: float) -> Ready:
    boxes, scores = torch.from_numpy(_apart(scene)), torch.from_numpy(scene.scores)
    return lambda: torchvision.ops.nms(boxes, scores, threshold)


TREES = {"powerboxes (R-tree)": _powerboxes(powerboxes.rtree_nms), "lsnms": _lsnms}
GREEDY = {
    **TREES,
    "ONNX Runtime": _onnx_runtime,
    "powerboxes": _powerboxes(powerboxes.nms),
    "OpenCV": _opencv,
    **({"torchvision": _torchvision} if HAS_TORCH else {}),
}


def _powerboxes_rotated(function: Callable[..., Any]) -> Callable[[Input], Ready]:
    def prepare(scene: Input) -> Ready:
        boxes, scores = _in_degrees(scene), scene.scores.astype("f8")
        return lambda: function(boxes, scores, 0.5, 0.0)

    return prepare


def _in_degrees(scene: Input) -> np.ndarray:
    return scene.boxes * (1, 1, 1, 1, 180 / np.pi)


def _opencv_rotated(scene: Input) -> Ready:
    boxes = [((x, y), (w, h), angle) for x, y, w, h, angle in _in_degrees(scene).tolist()]
    return lambda: cv2.dnn.NMSBoxesRotated(boxes, scene.scores, 0.0, 0.5)


def _ultralytics_rotated(scene: Input) -> Ready:
    from ultralytics.utils.metrics import batch_probiou
    from ultralytics.utils.nms import TorchNMS

    boxes, scores = torch.from_numpy(scene.boxes), torch.from_numpy(scene.scores)
    return lambda: TorchNMS.fast_nms(boxes, scores, 0.5, iou_func=batch_probiou)


def _ensemble_boxes(scene: Input) -> Ready:
    from ensemble_boxes import weighted_boxes_fusion

    lists = [[part[scene.sources == source] for source in range(3)] for part in scene[:3]]
    return lambda: weighted_boxes_fusion(*lists, weights=SOURCE_WEIGHTS)[0]


def _sahi(scene: Input) -> Ready:
    from sahi.postprocess.combine import GreedyNMMPostprocess
    from sahi.prediction import ObjectPrediction

    merge = GreedyNMMPostprocess(match_threshold=0.5, match_metric="IOS", class_agnostic=False)
    found = [
        ObjectPrediction(bbox=box, score=score, category_id=0, category_name="object")
        for box, score in zip(scene.boxes.tolist(), scene.scores.tolist(), strict=True)
    ]
    return lambda: [merged.bbox.to_xyxy() for merged in merge(list(found))]


def _if_installed(module: str, name: str, peer: Callable[[Input], Ready]) -> dict[str, Any]:
    return {name: peer} if find_spec(module) else {}


SOURCE_WEIGHTS = (2.0, 1.1, 0.7)
ROTATED = {
    "powerboxes": _powerboxes_rotated(powerboxes.rotated_nms),
    "powerboxes (R-tree)": _powerboxes_rotated(powerboxes.rtree_rotated_nms),
    "OpenCV": _opencv_rotated,
}
PROBIOU = _if_installed("ultralytics", "Ultralytics", _ultralytics_rotated)
FUSION = _if_installed("ensemble_boxes", "ensemble-boxes", _ensemble_boxes)  # these give boxes
MERGING = _if_installed("sahi", "SAHI", _sahi)


def opencv_soft(scene: Input) -> Ready:
    boxes = _sizes(scene.boxes).astype("i4")
    return lambda: cv2.dnn.softNMSBoxes(boxes, scene.scores, 0.001, 0.3, 0, 0.5)[1]


def _dense(scene: Input, method: str, library: Any) -> Ready:
    """Fast or Matrix NMS as the papers' matrix operations, in NumPy or PyTorch."""
    boxes, scores = library.asarray(scene.boxes), library.asarray(scene.scores)
    masks = None if scene.masks is None else library.asarray(scene.masks)

    def overlaps(order: Any) -> Any:
        if masks is not None:
            flat = library.asarray(masks[order].reshape(len(order), -1), dtype=library.float32)
            shared, areas = flat @ flat.T, flat.sum(1)
        else:
            x1, y1, x2, y2 = (boxes[order, side] for side in range(4))
            across = library.minimum(x2[:, None], x2) - library.maximum(x1[:, None], x1)
            down = library.minimum(y2[:, None], y2) - library.maximum(y1[:, None], y1)
            shared, areas = across.clip(0) * down.clip(0), (x2 - x1) * (y2 - y1)
        return library.triu(shared / (areas[:, None] + areas - shared), 1)

    def call() -> Any:
        order = library.argsort(-scores)
        iou = overlaps(order)
        peaks = library.amax(iou, 0)
        if method == "fast":
            return order[peaks <= 0.5]
        decay = library.exp(-library.amax(iou**2 - peaks[:, None] ** 2, 0) / 0.5)
        return order[scores[order] * decay >= 0.05]

    return call


def dense(method: str) -> dict[str, Callable[[Input], Ready]]:
    libraries = {"NumPy": np, **({"PyTorch": torch} if HAS_TORCH else {})}
    return {
        f"dense {name}": lambda scene, library=library: _dense(scene, method, library)
        for name, library in libraries.items()
    }
