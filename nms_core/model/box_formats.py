"""The ways in which callers write a box, to and from the corners that are used throughout."""

from typing import Any

import numpy as np

from nms_core.model.checks import Floats, as_floats, name_rows
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.model.errors import InputError

_ANCHORS = {"xywh": 0.0, "cxcywh": 0.5}  # where x and y lie, as a share of the size


def as_corners(values: Any, box_format: str) -> Any:
    """n × 4 or n × 4 × 2, as `Detections` takes them."""
    if box_format == "xyxy":
        return values
    if box_format == "cxcywhr":
        return corners_of_cxcywhr(values)
    if box_format not in _ANCHORS:
        raise InputError(f"box_format must be xyxy, xywh, cxcywh or cxcywhr, not {box_format!r}.")
    boxes = as_floats(values, "boxes")
    if boxes.shape[1:] != (4,):
        if boxes.ndim and not len(boxes):
            return boxes
        raise InputError(f"{box_format} boxes must be n × 4, not of shape {boxes.shape}.")
    points, sizes, anchor = boxes[:, :2], boxes[:, 2:], _ANCHORS[box_format]
    if (negative := (sizes < 0).any(axis=1)).any():
        raise InputError(f"boxes has a negative width or height in {name_rows(negative)}.")
    return np.hstack([points - anchor * sizes, points + (1 - anchor) * sizes])


def as_given(boxes: Floats, box_format: str) -> Floats:
    """The reverse, for upright boxes."""
    if box_format not in _ANCHORS:
        return boxes
    sizes = boxes[:, 2:] - boxes[:, :2]
    return np.hstack([boxes[:, :2] + _ANCHORS[box_format] * sizes, sizes])
