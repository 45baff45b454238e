"""Where a box is filed, and where its neighbours can be.

Boxes are split by size, so that a huge one does not widen every query. Each size has a grid, on
which a box is filed by its centre. A grid wraps around, so that empty space between boxes costs
nothing. Grids are laid out from a sample: a poor one costs time but changes no answer.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import float_bits, inner, subroutine, unsigned
from nms_core.geometry.upright import Box, box_at, centre
from nms_core.model.checks import Floats, Ints

# Each size holds boxes a quarter as long as the one before. The second is for the longest boxes in
# the sample, and takes those up to twice as long too, so that strays seldom need another grid.
SIZES = 7
MOST_CELLS_PER_BOX = 3
_SAMPLE = 48
# As multiples of the largest box on the grid. A row of cells is scanned in one go, so narrow cells
# cost little.
_CELL_WIDTH, _CELL_HEIGHT = 0.25, 1.0
_DOUBLING = 1 << 52  # of a float, in its bits

GRID = np.dtype(
    [(name, "i8") for name in ("columns", "rows", "first_cell", "sampled")]
    + [(name, "f8") for name in ("per_x", "per_y")]  # cells per unit of length
    # Its widest and tallest box (0 while it has none), and the farthest one has moved since.
    + [(name, "f8") for name in ("width", "height", "drift")]
)
Grids = NDArray[Any]


@inner
def size_of(box: Box, scale: int) -> Any:
    """The grid for a box. The bits of a float count its doublings, which saves a logarithm."""
    width, height = box[2] - box[0], box[3] - box[1]
    halvings = (scale - float_bits(width if width > height else height)) >> 52
    return unsigned(min(max((halvings + 1) >> 1, int(halvings >= 0)), SIZES - 1))


@inner
def cell_along(coordinate: float, per_unit: float) -> int:
    """Before wrapping. It never falls as the coordinate rises, which is all that queries need."""
    position = coordinate * per_unit + 2.0**46
    return int(min(max(position, 0.0), 2.0**47))


@inner
def cell_at(grid: Any, column: int, row: int) -> int:
    columns = grid["columns"]
    return grid["first_cell"] + (row & (grid["rows"] - 1)) * columns + (column & (columns - 1))


@inner
def cell_of(grid: Any, box: Box) -> int:
    x, y = centre(box)
    return cell_at(grid, cell_along(x, grid["per_x"]), cell_along(y, grid["per_y"]))


@inner
def widen_for(grid: Any, box: Box) -> None:
    if box[2] - box[0] > grid["width"]:
        grid["width"] = box[2] - box[0]
    if box[3] - box[1] > grid["height"]:
        grid["height"] = box[3] - box[1]


@inner
def _near_along(
    low: float, high: float, longest: float, least_iou: float, drift: float, per_unit: float
) -> tuple[int, int]:
    """Along one axis, the cells where a box's centre can be if it exceeds that IoU with low:high.

    An IoU is at most the shared length over the longer length. The margins cover rounding.
    """
    length, middle = high - low, (low + high) / 2
    # The other box can be farthest off if it is as long as this one, or as long as it can be.
    longer = length / 2 + (0.5 - least_iou) * min(longest, length / least_iou)
    radius = (max((1 - least_iou) * length, longer) + drift) * 1.000001 + abs(middle) * 1e-15
    return cell_along(middle - radius, per_unit), cell_along(middle + radius, per_unit)


@inner
def _least_iou(above: float, ios: bool) -> float:
    return 0.0 if ios else above * 0.999999  # the margin covers rounding


@inner
def can_overlap(grid: Any, box: Box, above: float, ios: bool) -> bool:
    """Whether any of the grid's boxes is large enough to overlap this one by more than `above`."""
    least = _least_iou(above, ios)
    return grid["width"] > least * (box[2] - box[0]) and grid["height"] > least * (box[3] - box[1])


@inner
def cells_near(grid: Any, box: Box, above: float, ios: bool) -> tuple[int, int, int, int]:
    """Where such a box can be filed: columns left:right of rows top:bottom, before wrapping."""
    least, drift = _least_iou(above, ios), grid["drift"]
    left, right = _near_along(box[0], box[2], grid["width"], least, drift, grid["per_x"])
    top, bottom = _near_along(box[1], box[3], grid["height"], least, drift, grid["per_y"])
    return left, min(right + 1, left + grid["columns"]), top, min(bottom + 1, top + grid["rows"])


@subroutine
def lay_out(grids: Grids, bounds: Floats, rows: Ints) -> tuple[int, int]:
    """For these rows: the scale for `size_of`, and the number of cells.

    That is 0 for a pile, where none would help. No decision here can be swayed by a few giants.
    """
    sample = range(0, len(rows), len(rows) // _SAMPLE + 1)
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    longest, doublings, sized = 1e-100, 0, 0
    for at in sample:
        x1, y1, x2, y2 = box_at(bounds, rows[at])
        left, top, right, bottom = min(left, x1), min(top, y1), max(right, x1), max(bottom, y1)
        length = max(x2 - x1, y2 - y1)
        longest = max(longest, length)
        doublings, sized = doublings + float_bits(length) // _DOUBLING, sized + (length > 0)
    spread, covering = max(right - left, bottom - top), 0
    for at in sample:
        x1, y1, x2, y2 = box_at(bounds, rows[at])
        covering += min(x2 - x1, y2 - y1) > spread
    if 2 * covering > len(sample):
        return 0, 0
    # One size is left for giants that the sample missed, and one for boxes below the typical.
    typical = 2.0 ** float(doublings // max(sized, 1) - 1023)
    side = min(4 * longest, 1e-100 + typical * 4.0 ** (SIZES - 1))
    scale = float_bits(side / 2)
    for grid in grids:
        grid["sampled"], grid["width"], grid["height"], grid["drift"] = 0, 0.0, 0.0, 0.0
    for at in sample:
        box = box_at(bounds, rows[at])
        grid = grids[size_of(box, scale)]
        grid["sampled"] += 1
        widen_for(grid, box)
    cells = 0
    for grid in grids:
        grid["per_x"] = 1 / (_CELL_WIDTH * (grid["width"] if grid["width"] else side))
        grid["per_y"] = 1 / (_CELL_HEIGHT * (grid["height"] if grid["height"] else side))
        across, down = (right - left) * grid["per_x"], (bottom - top) * grid["per_y"]
        expected = max(grid["sampled"] * sample.step, sample.step // 2)
        columns, rows_of_cells = 1, 1
        while columns * rows_of_cells <= expected and (columns <= across or rows_of_cells <= down):
            if columns <= across and (columns <= 2 * rows_of_cells or rows_of_cells > down):
                columns *= 2
            else:
                rows_of_cells *= 2
        grid["columns"], grid["rows"], grid["first_cell"] = columns, rows_of_cells, cells
        cells, side = cells + columns * rows_of_cells, side / 4
    return scale, cells
