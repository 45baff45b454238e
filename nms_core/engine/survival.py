"""Which boxes are left, under one IoU threshold or under many at once.

With several, a box has one bit for each, so that a sweep measures each overlap only once.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, lowest_bit, subroutine, unsigned
from nms_core.model.checks import Flags, Floats, Ints

MOST_THRESHOLDS = 62


class Survival(NamedTuple):
    thresholds: Floats  # rising
    left: Flags  # by rank: under any threshold
    bits: Ints  # by rank: bit t is set while the box is left under threshold t; empty for just one


@subroutine
def all_left(count: int, thresholds: Floats) -> Survival:
    bits = np.full(count if len(thresholds) > 1 else 0, (1 << len(thresholds)) - 1, np.int64)
    return Survival(thresholds, np.ones(count, np.bool_), bits)


@inner
def is_left(survival: Survival, rank: int) -> bool:
    return bool(survival.left[unsigned(rank)])


@inner
def threshold_for(survival: Survival, sentinel: int) -> float:
    """The lowest threshold under which this box is left."""
    level = lowest_bit(survival.bits[unsigned(sentinel)]) if len(survival.bits) else 0
    return survival.thresholds[unsigned(level)]


@inner
def remove(survival: Survival, box: int, sentinel: int, overlap: float) -> None:
    """Remove a box under each threshold that the overlap exceeds and that has left the sentinel."""
    bits, exceeded, still_left = survival.bits, 0, False
    if len(bits):
        for level in range(len(survival.thresholds)):
            exceeded |= int(overlap > survival.thresholds[level]) << level
        bits[unsigned(box)] &= ~(bits[unsigned(sentinel)] & exceeded)
        still_left = bits[unsigned(box)] != 0
    survival.left[unsigned(box)] = still_left


@subroutine
def kept_flags(survival: Survival) -> Flags:
    """Thresholds × ranks."""
    if not len(survival.bits):
        return survival.left.reshape(len(survival.thresholds), len(survival.left))
    kept = np.empty((len(survival.thresholds), len(survival.bits)), np.bool_)
    for level in range(len(kept)):
        for rank in range(len(survival.bits)):
            kept[level, rank] = survival.bits[rank] >> level & 1
    return kept


@subroutine
def not_above(overlaps: Floats, thresholds: Floats) -> Flags:
    """Thresholds × ranks: where a box's overlap does not exceed the threshold."""
    kept = np.empty((len(thresholds), len(overlaps)), np.bool_)
    for level in range(len(kept)):
        for rank in range(len(overlaps)):
            kept[level, rank] = overlaps[rank] <= thresholds[level]
    return kept
