"""The commonest input, passed in one compiled call: NumPy's checks would outlast the NMS."""

from typing import Any

import numpy as np

from nms_core.compiled import kernel
from nms_core.geometry.rotated import corner_coordinates
from nms_core.geometry.upright import set_box
from nms_core.model import Detections
from nms_core.model.checks import MAX_COORDINATE, Floats, as_floats

_LARGEST = float(np.finfo(np.float64).max)


@kernel
def _is_sound(boxes: Floats, scores: Floats) -> bool:
    flat, sound = boxes.ravel(), True
    for row in range(len(scores)):
        x1, y1, x2, y2 = flat[4 * row], flat[4 * row + 1], flat[4 * row + 2], flat[4 * row + 3]
        sound &= (x1 >= -MAX_COORDINATE) & (x1 <= x2) & (x2 <= MAX_COORDINATE)
        sound &= (y1 >= -MAX_COORDINATE) & (y1 <= y2) & (y2 <= MAX_COORDINATE)
        sound &= abs(scores[row]) <= _LARGEST
    return sound


@kernel
def _are_convex(corners: Floats, bounds: Floats) -> bool:
    """Whether every outline turns one way at each corner. Fills in the upright bounds."""
    convex = True
    for row in range(len(corners)):
        xs, ys = corner_coordinates(corners, row)
        set_box(bounds, row, (min(xs), min(ys), max(xs), max(ys)))
        winding = 0
        for at in range(4):
            before, after = (at + 3) & 3, (at + 1) & 3
            turn = (xs[at] - xs[before]) * (ys[after] - ys[at])
            turn -= (ys[at] - ys[before]) * (xs[after] - xs[at])
            winding += int(turn > 0) - int(turn < 0)
        convex &= abs(winding) == 4
    return convex


def plain_detections(boxes: Any, scores: Any, labels: Any) -> Detections:
    """`Detections(boxes, scores, labels)`, which also gets whatever is unusual or wrong."""
    boxes, scores = as_floats(boxes, "boxes"), as_floats(scores, "scores")
    if scores.ndim == 1 and boxes.shape == (len(scores), 4) and _is_sound(boxes, scores):
        return Detections.already_checked(boxes, scores, labels)
    if scores.ndim == 1 and boxes.shape == (len(scores), 4, 2):
        bounds = np.empty((len(scores), 4))
        if _are_convex(boxes, bounds) and _is_sound(bounds, scores):
            return Detections.already_checked(bounds, scores, labels, corners=boxes)
    return Detections(boxes, scores, labels)
