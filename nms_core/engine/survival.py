"""Which boxes are left, under one IoU threshold or under many at once.

A box has one bit for each threshold, so that a sweep measures each overlap only once. With a single
threshold, every function here does the obvious thing.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, lowest_bit, subroutine, unsigned
from nms_core.model.checks import Flags, Floats, Ints

MOST_THRESHOLDS = 62


class Survival(NamedTuple):
    thresholds: Floats  # rising
    bits: Ints  # by rank: bit t is set while the box is left under threshold t


@subroutine
def all_left(count: int, thresholds: Floats) -> Survival:
    return Survival(thresholds, np.full(count, (1 << len(thresholds)) - 1, np.int64))


@inner
def is_left(survival: Survival, rank: int) -> bool:
    return survival.bits[unsigned(rank)] != 0


@inner
def threshold_for(survival: Survival, sentinel: int) -> float:
    """The lowest threshold under which this box is left."""
    return survival.thresholds[unsigned(lowest_bit(survival.bits[unsigned(sentinel)]))]


@inner
def remove(survival: Survival, box: int, sentinel: int, overlap: float) -> None:
    """Remove a box under each threshold that the overlap exceeds and that has left the sentinel."""
    exceeded = 1
    for level in range(1, len(survival.thresholds)):
        exceeded |= int(overlap > survival.thresholds[level]) << level
    survival.bits[unsigned(box)] &= ~(survival.bits[unsigned(sentinel)] & exceeded)


@subroutine
def kept_flags(survival: Survival) -> Flags:
    """Thresholds × ranks."""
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
