"""Code or config that reproduces a method and its settings in another library."""

from nms_core.methods import Settings
from nms_core.model import Detections
from nms_core.tuning.frameworks.common.target import Snippet, Target
from nms_core.tuning.frameworks.darknet import DARKNET
from nms_core.tuning.frameworks.ensemble_boxes import ENSEMBLE_BOXES
from nms_core.tuning.frameworks.onnx_runtime import ONNX_RUNTIME
from nms_core.tuning.frameworks.opencv import OPENCV
from nms_core.tuning.frameworks.openmmlab import MMDETECTION, MMROTATE
from nms_core.tuning.frameworks.sahi import SAHI
from nms_core.tuning.frameworks.supervision import SUPERVISION
from nms_core.tuning.frameworks.tensorflow import TENSORFLOW
from nms_core.tuning.frameworks.torchvision import TORCHVISION
from nms_core.tuning.frameworks.ultralytics import ULTRALYTICS

TARGETS: dict[str, Target] = {
    target.name: target
    for target in (
        TORCHVISION,
        ULTRALYTICS,
        OPENCV,
        ONNX_RUNTIME,
        TENSORFLOW,
        SUPERVISION,
        SAHI,
        ENSEMBLE_BOXES,
        MMDETECTION,
        MMROTATE,
        DARKNET,
    )
}


def deployable(settings: Settings, items: Detections) -> bool:
    """Whether any library can run these settings on such candidates."""
    return any(target.can_run(settings, items) for target in TARGETS.values())


__all__ = ["TARGETS", "Snippet", "Target", "deployable"]
