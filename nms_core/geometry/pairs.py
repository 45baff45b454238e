"""Overlap matrices: just the non-zero cells or, for a few boxes, all of them."""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import kernel
from nms_core.geometry.bits import signed
from nms_core.geometry.overlap import box_overlap
from nms_core.geometry.search import find_overlaps, hide, hold_group, new_search, search_room
from nms_core.geometry.shapes import Shapes, corners, shape_area, shared_shape_area
from nms_core.model.checks import Floats, Ints, as_floats
from nms_core.model.errors import InputError

MOST_PAIRS = 20_000_000


class Pairs(NamedTuple):
    first: Ints
    second: Ints
    overlap: Floats
    shared: Floats  # the area of the intersection


def touching_pairs(
    shapes: Shapes, rows: Ints, starts: Ints | None = None, above: float = 0.0, ios: bool = False
) -> Pairs:
    """Each pair that overlaps by more than `above`, as positions in `rows`, with first < second.

    With `starts`, only pairs within one group `starts[g]:starts[g + 1]` count.
    """
    starts = np.array([0, len(rows)]) if starts is None else starts
    rows, starts = np.array(rows, np.int64), np.array(starts, np.int64)
    room = search_room(np.diff(starts).max(initial=0))
    table = _pairs(shapes, rows, starts, float(above), ios, room)
    return Pairs(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), *table[:, 2:].T)


@kernel
def areas(shapes: Shapes) -> Floats:
    """The area of each row's box, or of its mask."""
    result = np.empty(len(shapes.bounds))
    for row in range(len(result)):
        result[row] = shape_area(shapes, row)
    return result


def iou_matrix(boxes: Floats, others: Floats) -> Floats:
    """The IoU of each of n boxes with each of m others, as n × m. For small n and m."""
    return _iou_matrix(as_floats(boxes, "boxes"), as_floats(others, "boxes"))


@kernel
def _iou_matrix(boxes: Floats, others: Floats) -> Floats:
    result = np.empty((len(boxes), len(others)))
    for row in range(len(boxes)):
        for column in range(len(others)):
            result[row, column] = box_overlap(corners(boxes, row), corners(others, column), False)
    return result


@kernel
def _pairs(
    shapes: Shapes, rows: Ints, starts: Ints, above: float, ios: bool, room: Floats
) -> Floats:
    search = new_search(shapes, rows, starts, ios, room, signed(1))
    table, total = np.empty((4 * len(rows), 4)), 0
    for group in range(len(starts) - 1):
        hold_group(search, starts[group], starts[group + 1])
        for first in range(starts[group], starts[group + 1]):
            hide(search, first)
            count = find_overlaps(search, first, above)
            if total + count > MOST_PAIRS:
                raise InputError("More than 20 million pairs of boxes overlap: too many to list.")
            if total + count > len(table):
                table = np.concatenate((table, np.empty_like(table)))
            for answer in range(count):
                second = search.found[answer]
                table[total, 0], table[total, 1] = first, second
                table[total, 2] = search.overlaps[answer]
                table[total, 3] = shared_shape_area(shapes, rows[first], rows[second])
                total += 1
    return table[:total]
