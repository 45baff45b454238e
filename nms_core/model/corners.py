"""Rotated boxes as four corners each, n × 4 × 2: their checks, and their other forms.

Angles are in radians and turn the x axis towards the y axis, which is clockwise on a picture.
"""

from typing import Any

import numpy as np

from nms_core.model.checks import Flags, Floats, as_floats, name_rows, refuse_out_of_range
from nms_core.model.errors import InputError

_ROUNDING = 2.5e-7  # of a coordinate that was computed as float32
# What each of x, y, w·cos, w·sin, h·cos and h·sin adds to the x and y of the four corners.
_SHARES = np.array(
    [
        (1, 0, 1, 0, 1, 0, 1, 0),
        (0, 1, 0, 1, 0, 1, 0, 1),
        (-0.5, 0, 0.5, 0, 0.5, 0, -0.5, 0),
        (0, -0.5, 0, 0.5, 0, 0.5, 0, -0.5),
        (0, -0.5, 0, -0.5, 0, 0.5, 0, 0.5),
        (0.5, 0, 0.5, 0, -0.5, 0, -0.5, 0),
    ]
)


def not_convex(corners: Floats) -> Flags:
    """The rows whose outline turns both left and right: crossed or concave ones."""
    sides = corners[:, [1, 2, 3, 0]] - corners
    following = sides[:, [1, 2, 3, 0]]
    turns = sides[..., 0] * following[..., 1] - sides[..., 1] * following[..., 0]
    if (turns[:, 1:] * turns[:, :-1] > 0).all():
        return np.zeros(len(corners), bool)
    # The corners of a box with no area lie on one line, but for rounding.
    slack = _ROUNDING * np.abs(corners).max(axis=(1, 2)) * np.abs(sides).sum(axis=(1, 2))
    return (turns.min(axis=1) < -slack) & (turns.max(axis=1) > slack)


def checked_corners(values: Any) -> Floats:
    """Any convex quadrilaterals, from any corner and in either winding. They stay as given."""
    corners = as_floats(values, "corners")
    if corners.shape[1:] != (4, 2):
        if corners.ndim and not len(corners):
            return np.empty((0, 4, 2))
        raise InputError(f"Rotated boxes must be n × 4 × 2 corners, not of shape {corners.shape}.")
    refuse_out_of_range(corners, "boxes")
    if (bent := not_convex(corners)).any():
        raise InputError(
            f"The corners in {name_rows(bent)} are crossed or concave. A rotated box needs its"
            " four corners in order around a convex shape, clockwise or anticlockwise."
        )
    return corners


def upright_bounds(corners: Floats) -> Floats:
    """The smallest upright box around each: n × 4."""
    a, b, c, d = corners.transpose(1, 0, 2)
    least = np.minimum(np.minimum(a, b), np.minimum(c, d))
    return np.hstack([least, np.maximum(np.maximum(a, b), np.maximum(c, d))])


def corners_of_upright(boxes: Floats) -> Floats:
    """Upright boxes as corners, clockwise on a picture from the top left."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def corners_of_cxcywhr(values: Any) -> Floats:
    """From n × 5: centre x, centre y, width, height and angle."""
    boxes = as_floats(values, "boxes")
    if boxes.shape[1:] != (5,):
        if boxes.ndim and not len(boxes):
            return np.empty((0, 4, 2))
        raise InputError(f"cxcywhr boxes must be n × 5, not of shape {boxes.shape}.")
    refuse_out_of_range(boxes, "boxes")
    x, y, width, height, angle = boxes.T
    if (negative := np.minimum(width, height) < 0).any():
        raise InputError(f"boxes has a negative width or height in {name_rows(negative)}.")
    tangent = np.tan(angle / 2)  # it gives both, in a fraction of their time
    cos, sin = np.array([1 - tangent**2, 2 * tangent]) / (1 + tangent**2)
    parts = np.array([x, y, width * cos, width * sin, height * cos, height * sin])
    return (parts.T @ _SHARES).reshape(-1, 4, 2)


def cxcywhr_of(corners: Floats) -> Floats:
    """The reverse of `corners_of_cxcywhr`. A shape that is no rectangle keeps its area."""
    a, b, c, d = corners.transpose(1, 0, 2)
    along, across = (b - a + c - d) / 2, (d - a + c - b) / 2
    flat = ~along.any(axis=1)  # no width: the other side gives the angle
    angle = np.where(flat, np.arctan2(-across[:, 0], across[:, 1]), np.arctan2(*along.T[::-1]))
    height = np.abs(across[:, 1] * np.cos(angle) - across[:, 0] * np.sin(angle))
    return np.column_stack([(a + b + c + d) / 4, np.hypot(*along.T), height, angle])
