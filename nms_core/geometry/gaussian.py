"""ProbIoU (Llerena et al., arXiv 2106.06072), on which Ultralytics suppresses rotated boxes.

Each box stands for the Gaussian that has its centre and its spread. The overlap is 1 less the
Hellinger distance between the two.
"""

import math

import numpy as np

from nms_core.compiled import inner
from nms_core.geometry import rotated
from nms_core.model.checks import Floats
from nms_core.model.corners import cxcywhr_of

# These follow a rotated box's details: its centre, its covariances, and √ of their determinant.
_X, _Y, _XX, _YY, _XY, _ROOT = range(rotated.COLUMNS, rotated.COLUMNS + 6)
_EPSILON = 1e-7  # Ultralytics adds it under the root, which brings far boxes to 0
# Boxes farther apart than this many standard deviations of each are that far.
_DEVIATIONS = 2 * math.sqrt(-math.log(_EPSILON))


def describe(corners: Floats) -> tuple[Floats, Floats]:
    """The bounds, outside which a Gaussian overlaps nothing, and the details."""
    x, y, width, height, angle = cxcywhr_of(corners).T
    along, across, cos, sin = width**2 / 12, height**2 / 12, np.cos(angle), np.sin(angle)
    xx, yy = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2
    own = x, y, xx, yy, (along - across) * cos * sin, width * height / 12
    dx, dy = _DEVIATIONS * np.sqrt(xx), _DEVIATIONS * np.sqrt(yy)
    bounds = np.column_stack([x - dx, y - dy, x + dx, y + dy])
    return bounds, np.column_stack([rotated.describe(corners)[1], *own])


@inner
def probiou(details: Floats, row: int, other: int) -> float:
    if details[row, 0] == 0 or details[other, 0] == 0:
        return 0.0
    dx, dy = details[row, _X] - details[other, _X], details[row, _Y] - details[other, _Y]
    xx, yy = details[row, _XX] + details[other, _XX], details[row, _YY] + details[other, _YY]
    xy, least = (
        details[row, _XY] + details[other, _XY],
        4 * details[row, _ROOT] * details[other, _ROOT],
    )
    determinant = max(xx * yy - xy * xy, least)  # never less, but for rounding
    apart = max(xx * dy * dy + yy * dx * dx - 2 * xy * dx * dy, 0.0) / (4 * determinant)
    likeness = math.exp(-apart) * (least / determinant) ** 0.5  # Bhattacharyya's coefficient
    return max(1 - math.sqrt(1 - likeness + _EPSILON), 0.0)
