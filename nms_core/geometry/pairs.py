"""Overlap matrices: just the non-zero cells or, for a few shapes, all of them."""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import kernel
from nms_core.geometry.index import find_overlaps, hit_at, load_group, new_index, take_out
from nms_core.geometry.shapes import Shapes, shape_overlap, shapes_of, shared_shape_area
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
    starts = np.array([0, len(rows)] if starts is None else starts, np.int64)
    table = _pairs(shapes, np.array(rows, np.int64), starts, float(above), ios)
    return Pairs(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), *table[:, 2:].T)


@kernel
def _pairs(shapes: Shapes, rows: Ints, starts: Ints, above: float, ios: bool) -> Floats:
    later = new_index(shapes, rows, starts, ios)
    table, total = np.empty((4 * len(rows), 4)), 0
    for group in range(len(starts) - 1):
        for first in load_group(later, group):
            take_out(later, first)
            hits = find_overlaps(later, first, above)
            if total + len(hits) > MOST_PAIRS:
                raise InputError("More than 20 million pairs of boxes overlap: too many to list.")
            if total + len(hits) > len(table):
                table = np.concatenate((table, np.empty_like(table)))
            for hit in hits:
                second, table[total, 2] = hit_at(later, hit)
                table[total, 0], table[total, 1] = first, second
                table[total, 3] = shared_shape_area(shapes, rows[first], rows[second])
                total += 1
    return table[:total]


def overlap_matrix(shapes: Shapes, rows: Ints, others: Ints, ios: bool = False) -> Floats:
    """The overlap of each of n rows with each of m others, as n × m. For small n or m."""
    overlaps = np.empty((len(rows), len(others)))
    _fill_matrix(overlaps, shapes, np.array(rows, np.int64), np.array(others, np.int64), ios)
    return overlaps


@kernel
def _fill_matrix(overlaps: Floats, shapes: Shapes, rows: Ints, others: Ints, ios: bool) -> None:
    for row in range(len(rows)):
        for column in range(len(others)):
            overlaps[row, column] = shape_overlap(shapes, rows[row], others[column], ios, 0.0)


def iou_matrix(boxes: Floats, others: Floats, ios: bool = False) -> Floats:
    """The same for two lists of upright boxes."""
    both = np.concatenate([as_floats(part, "boxes").reshape(-1, 4) for part in (boxes, others)])
    rows = np.arange(len(both))
    return overlap_matrix(shapes_of(both), rows[: len(boxes)], rows[len(boxes) :], ios)
