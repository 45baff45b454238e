"""The commonest input, passed in one compiled call: NumPy's checks would outlast the NMS."""

from typing import Any

import numpy as np

from nms_core.compiled import kernel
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


def plain_detections(boxes: Any, scores: Any, labels: Any) -> Detections:
    """`Detections(boxes, scores, labels)`, which also gets whatever is unusual or wrong."""
    boxes, scores = as_floats(boxes, "boxes"), as_floats(scores, "scores")
    if scores.ndim == 1 and boxes.shape == (len(scores), 4) and _is_sound(boxes, scores):
        return Detections.already_checked(boxes, scores, labels)
    return Detections(boxes, scores, labels)
