"""The data that every other part passes around: arrays side by side, checked on construction."""

from nms_core.model.boxes import Boxes, Detections, GroundTruth
from nms_core.model.dataset import Dataset, ImageInfo, Items
from nms_core.model.masks import Masks
from nms_core.model.result import Result
from nms_core.model.scene import Scene

__all__ = [
    "Boxes",
    "Dataset",
    "Detections",
    "GroundTruth",
    "ImageInfo",
    "Items",
    "Masks",
    "Result",
    "Scene",
]
