"""The one interface to every kind of shape: bounds, area, intersection and overlap.

No other module asks which kind it has. A new kind is a file that gives each shape its upright
bounds and a row of details, of which the first is the area, and a branch in the functions here.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner
from nms_core.geometry import gaussian, mask, rotated
from nms_core.geometry.gaussian import probiou
from nms_core.geometry.mask import cost as mask_cost
from nms_core.geometry.mask import shared_area as shared_mask_area
from nms_core.geometry.rotated import COST as ROTATED_COST
from nms_core.geometry.rotated import shared_area as shared_rotated_area
from nms_core.geometry.upright import (
    box_area,
    box_at,
    enclosing,
    overlap_ratio,
    shared_box_area,
)
from nms_core.model.checks import Floats
from nms_core.model.corners import corners_of_upright
from nms_core.model.masks import Masks

UPRIGHT, ROTATED, GAUSSIAN, MASK = range(4)

_NO_DETAILS = np.empty((0, 0))
_NO_WORDS = np.empty(0, np.uint64)


class Shapes(NamedTuple):
    """All of one kind, by row."""

    kind: int
    bounds: Floats  # shapes whose bounds do not meet do not overlap
    details: Floats = _NO_DETAILS
    words: mask.Words = _NO_WORDS

    @property
    def workload(self) -> int:
        """See `compiled.kernels`."""
        return self.bounds.size * (1 if self.kind == UPRIGHT else 2)


def shapes_of(
    boxes: Floats,
    masks: Masks | None = None,
    pixel_offset: int = 0,
    corners: Floats | None = None,
    as_gaussians: bool = False,
) -> Shapes:
    """The masks if there are any, else the rotated boxes if there are any, else the boxes."""
    if masks is not None:
        return Shapes(MASK, *mask.describe(masks.runs, masks.starts, masks.sizes))
    if pixel_offset:
        boxes = boxes + np.array([0, 0, pixel_offset, pixel_offset])
    if as_gaussians:
        corners = corners_of_upright(boxes) if corners is None else corners
        return Shapes(GAUSSIAN, *gaussian.describe(np.ascontiguousarray(corners)))
    if corners is not None:
        return Shapes(ROTATED, *rotated.describe(np.ascontiguousarray(corners)))
    return Shapes(UPRIGHT, boxes)


def areas(shapes: Shapes) -> Floats:
    if shapes.kind != UPRIGHT:
        return shapes.details[:, 0].copy()
    x1, y1, x2, y2 = shapes.bounds.T
    return (x2 - x1) * (y2 - y1)


@inner
def fills_its_bounds(shapes: Shapes) -> bool:
    """Whether measuring the bounds is measuring the shapes."""
    return shapes.kind == UPRIGHT


@inner
def comparison_cost(shapes: Shapes, row: int) -> int:
    """Of a shape that does not fill its bounds, in comparisons of upright boxes."""
    return mask_cost(shapes.details, row) if shapes.kind == MASK else ROTATED_COST


@inner
def shape_area(shapes: Shapes, row: int) -> float:
    if shapes.kind == UPRIGHT:
        return box_area(box_at(shapes.bounds, row))
    return shapes.details[row, 0]


@inner
def least_bounds_overlap(shapes: Shapes, row: int, above: float, ios: bool) -> float:
    """The IoS that other bounds must have with this shape's, if the shapes are to exceed `above`.

    An IoU is at most the area that the bounds share over this shape's own.
    """
    if ios or shapes.kind == GAUSSIAN:
        return 0.0
    return 0.999999 * above * shape_area(shapes, row) / box_area(box_at(shapes.bounds, row))


@inner
def shared_shape_area(shapes: Shapes, row: int, other: int) -> float:
    box, other_box = box_at(shapes.bounds, row), box_at(shapes.bounds, other)
    shared = shared_box_area(box, other_box)
    if shapes.kind == UPRIGHT or shared == 0:
        return shared
    if shapes.kind == MASK:
        return shared_mask_area(shapes.details, shapes.words, row, other)
    return shared_rotated_area(shapes.details, row, other, box_area(enclosing(box, other_box)))


@inner
def shape_overlap(shapes: Shapes, row: int, other: int, ios: bool, above: float) -> float:
    """Their IoU, IoS or ProbIoU. Where the bounds show that it cannot exceed `above`, it is 0."""
    if shapes.kind == GAUSSIAN:
        return probiou(shapes.details, row, other)
    area, other_area = shape_area(shapes, row), shape_area(shapes, other)
    in_bounds = shared_box_area(box_at(shapes.bounds, row), box_at(shapes.bounds, other))
    if overlap_ratio(min(in_bounds, area, other_area), area, other_area, ios) <= above:
        return 0.0
    return overlap_ratio(shared_shape_area(shapes, row, other), area, other_area, ios)
