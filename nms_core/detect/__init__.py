"""Run a detector over photos and video, and keep its boxes from before NMS."""

from nms_core.detect.hub import GENERAL, HubModel
from nms_core.detect.memory import Memory
from nms_core.detect.model import Model
from nms_core.detect.opening import BUILT_IN, ModelSource, open_model
from nms_core.detect.run import (
    Detected,
    DetectionRun,
    DetectOptions,
    Progress,
    detect,
    find_media,
)
from nms_core.detect.video import VIDEO_SUFFIXES, is_video

__all__ = [
    "BUILT_IN",
    "GENERAL",
    "VIDEO_SUFFIXES",
    "DetectOptions",
    "Detected",
    "DetectionRun",
    "HubModel",
    "Memory",
    "Model",
    "ModelSource",
    "Progress",
    "detect",
    "find_media",
    "is_video",
    "open_model",
]
