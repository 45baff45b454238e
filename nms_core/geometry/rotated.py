"""Rotated boxes, or any convex quadrilaterals: their exact area and intersection.

Polygon clipping must decide on which side of an edge a corner lies, and goes wrong where edges
coincide, as those of duplicates do. Here the intersection is an integral with no such decision.
A vertical line cuts each shape in a stretch from its lower edge to its upper edge. For stretches
a…b and c…d, the shared length is (|a − d| + |b − c| − |a − c| − |b − d|) / 2. So the area is a
signed sum, over pairs of edges, of the area between the two.
"""

import numpy as np

from nms_core.compiled import inner, kernel, unsigned
from nms_core.geometry.upright import set_box
from nms_core.model.checks import Floats

Four = tuple[float, float, float, float]

# A row of details: the area, then five numbers for each edge.
_LEFT, _RIGHT, _LEFT_Y, _SLOPE, _SIDE = range(1, 21, 4)  # side: 1 or −1, for upper and lower
COLUMNS = 21
COST = 60  # of one intersection, in comparisons of upright boxes
_STEEPEST = 1e100  # a steeper edge has no area under it, and would overflow
_ROUNDING = 1e-13  # of an area, as a share of the square around the shapes


@inner
def corner_coordinates(corners: Floats, row: int) -> tuple[Four, Four]:
    """The four x and the four y of one shape."""
    at = unsigned(row)
    xs = corners[at, 0, 0], corners[at, 1, 0], corners[at, 2, 0], corners[at, 3, 0]
    return xs, (corners[at, 0, 1], corners[at, 1, 1], corners[at, 2, 1], corners[at, 3, 1])


@kernel
def describe(corners: Floats) -> tuple[Floats, Floats]:
    """The bounds and the details of n × 4 × 2 corners."""
    bounds, details = np.empty((len(corners), 4)), np.empty((len(corners), COLUMNS))
    for row in range(len(corners)):
        xs, ys = corner_coordinates(corners, row)
        box = min(xs), min(ys), max(xs), max(ys)
        set_box(bounds, row, box)
        # From the diagonals. Its sign is the winding.
        area = ((xs[2] - xs[0]) * (ys[3] - ys[1]) - (ys[2] - ys[0]) * (xs[3] - xs[1])) / 2
        flat = abs(area) <= _ROUNDING * (box[2] - box[0]) * (box[3] - box[1])
        details[row, 0] = 0.0 if flat else abs(area)
        for edge in range(4):
            x, y, next_x, next_y = xs[edge], ys[edge], xs[(edge + 1) & 3], ys[(edge + 1) & 3]
            rightwards, run, rise = next_x > x, next_x - x, next_y - y
            details[row, _LEFT + edge], details[row, _RIGHT + edge] = min(x, next_x), max(x, next_x)
            details[row, _LEFT_Y + edge] = y if rightwards else next_y
            details[row, _SLOPE + edge] = rise / run if _STEEPEST * abs(run) > abs(rise) else 0.0
            details[row, _SIDE + edge] = 1.0 if rightwards == (area > 0) else -1.0
    return bounds, details


@inner
def _area_between(details: Floats, row: int, edge: int, other: int, other_edge: int) -> float:
    """Between two edges, over the stretch of x that both span; times the second one's side."""
    left, other_left = details[row, _LEFT + edge], details[other, _LEFT + other_edge]
    right, other_right = details[row, _RIGHT + edge], details[other, _RIGHT + other_edge]
    start = left if left > other_left else other_left
    width = max((right if right < other_right else other_right) - start, 0.0)
    slope, other_slope = details[row, _SLOPE + edge], details[other, _SLOPE + other_edge]
    gap = details[row, _LEFT_Y + edge] - details[other, _LEFT_Y + other_edge]
    first_gap = gap + slope * (start - left) - other_slope * (start - other_left)
    last_gap = first_gap + (slope - other_slope) * width
    both, crossing = abs(first_gap) + abs(last_gap), first_gap * last_gap
    # A trapezium or, where the edges cross, two triangles.
    mean_gap = both / 2 + (crossing if crossing < 0 else 0.0) / (both + 1e-300)
    return details[other, _SIDE + other_edge] * width * mean_gap


@inner
def shared_area(details: Floats, row: int, other: int, extent: float) -> float:
    """`extent` is the area of the upright box around both, which rounding errors go with."""
    first, second = unsigned(min(row, other)), unsigned(max(row, other))  # so that it is symmetric
    total = 0.0
    for edge in range(4):
        a = _area_between(details, first, edge, second, 0)
        b = _area_between(details, first, edge, second, 1)
        c = _area_between(details, first, edge, second, 2)
        d = _area_between(details, first, edge, second, 3)
        total -= details[first, _SIDE + edge] * (a + b + c + d) / 2
    smaller, noise = min(details[first, 0], details[second, 0]), _ROUNDING * extent
    if total <= noise:  # they only touch
        return 0.0
    return smaller if total >= smaller - noise else total
