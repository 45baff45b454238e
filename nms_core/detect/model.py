"""What every detector offers, whatever runs it."""

import os
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nms_core.detect.masks import Patch
from nms_core.model import Detections
from nms_core.model.errors import InputError

Pixels = NDArray[np.uint8]  # height × width × RGB


class Found(NamedTuple):
    """Candidates in the pixels that the model was shown, not clipped."""

    detections: Detections
    patches: Iterator[Patch] | None = None  # each row's mask, made only when it is asked for


class Model(Protocol):
    title: str
    description: str  # a sentence on how the model is read
    class_names: Mapping[int, str]
    rotated: bool
    removes_duplicates: bool  # it needs no NMS, or has run its own
    fingerprint: str  # changes whenever the model's results might

    def find(self, pixels: Pixels, score_threshold: float, best_class: bool) -> Found: ...


def library(module: str) -> Any:
    """One of the libraries that only detection needs."""
    # OpenCV would print its own words on a damaged file, before ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            "Detection needs the extra nms-explorer[onnx]."
            " To add it: pip install onnx onnxruntime opencv-contrib-python-headless"
        ) from None
