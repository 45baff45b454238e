"""The decision log. A kernel says what it decides, at no cost unless the run is recorded."""

from enum import IntEnum

import numpy as np

from nms_core.compiled import inner, signed, subroutine
from nms_core.engine.sorted_candidates import SortedCandidates
from nms_core.geometry.index import SpatialIndex, find_overlaps, hit_at
from nms_core.geometry.upright import Box
from nms_core.model.checks import Floats


class Kind(IntEnum):
    """What was decided about `box`. `by` is the other box concerned, or -1."""

    KEEP = 0  # at `score`
    SUPPRESS = 1  # by `by`, at `overlap`
    SPARE = 2  # `by` overlaps it by `overlap`, which is not enough
    DECAY = 3  # `by`, at `overlap`, multiplied its score by `weight`, which left `score`
    DROP = 4  # its score has decayed under the score threshold
    PEAK = 5  # its column's maximum is `overlap`, in row `by`; its own row's blank cells: `weight`
    RESTORE = 6  # `by` no longer suppresses it
    MERGE = 7  # it joins the cluster of `by`, whose box it overlaps by `overlap`
    MOVE = 8  # it now has corners `x1` to `y2` and `score`, because of `by`
    SWAP = 9  # its row changes places with that of `by`
    NO_OBJECTNESS = 10
    TOO_LOW = 11  # under the score threshold from the start
    CAP = 12


# Row 0 of a log counts the decisions, also those that did not fit, and holds the current round.
LOG_COLUMNS = ("kind", "round", "box", "by", "overlap", "weight", "score", "x1", "y1", "x2", "y2")
NO_LOG = np.empty((0, len(LOG_COLUMNS)))


@inner
def recording(candidates: SortedCandidates) -> bool:
    return len(candidates.log) > 0


@inner
def log_entries(log: Floats, kind: int, box: int, by: int) -> int:
    """Start a decision, and give its row in the log. The last row takes all that overflows."""
    log[0, 0] += 1
    at = min(int(log[0, 0]), len(log) - 1)
    log[at, 0], log[at, 1], log[at, 2], log[at, 3] = kind, log[0, 1], box, by
    for column in range(4, log.shape[1]):
        log[at, column] = np.nan
    return at


@inner
def _log(
    candidates: SortedCandidates, kind: int, box: int, by: int, numbers: tuple[float, float, float]
) -> None:
    if recording(candidates):
        log, entries = candidates.log, candidates.entries
        at = log_entries(log, kind, entries[box], entries[by] if by >= 0 else -1)
        log[at, 4], log[at, 5], log[at, 6] = numbers


@inner
def log_keep(candidates: SortedCandidates, box: int, score: float) -> None:
    _log(candidates, Kind.KEEP.value, box, box, (np.nan, np.nan, score))


@inner
def log_suppress(candidates: SortedCandidates, box: int, by: int, overlap: float) -> None:
    _log(candidates, Kind.SUPPRESS.value, box, by, (overlap, 0.0, np.nan))


@inner
def log_spare(candidates: SortedCandidates, box: int, by: int, overlap: float) -> None:
    _log(candidates, Kind.SPARE.value, box, by, (overlap, 1.0, np.nan))


@inner
def log_decay(
    candidates: SortedCandidates, box: int, by: int, overlap: float, weight: float, score: float
) -> None:
    _log(candidates, Kind.DECAY.value, box, by, (overlap, weight, score))


@inner
def log_drop(candidates: SortedCandidates, box: int, by: int, overlap: float) -> None:
    _log(candidates, Kind.DROP.value, box, by, (overlap, np.nan, np.nan))


@inner
def log_peak(candidates: SortedCandidates, box: int, by: int, overlap: float, blank: float) -> None:
    _log(candidates, Kind.PEAK.value, box, by, (overlap, blank, np.nan))


@inner
def log_restore(candidates: SortedCandidates, box: int, by: int) -> None:
    _log(candidates, Kind.RESTORE.value, box, by, (np.nan, 1.0, np.nan))


@inner
def log_merge(
    candidates: SortedCandidates, box: int, into: int, overlap: float, score: float, merged: Box
) -> None:
    """`box` joins `into`, which then has this score and these corners."""
    _log(candidates, Kind.MERGE.value, box, into, (overlap, 0.0, np.nan))
    if recording(candidates):
        log, entries = candidates.log, candidates.entries
        at = log_entries(log, Kind.MOVE.value, entries[into], entries[box])
        log[at, 6] = score
        log[at, 7], log[at, 8], log[at, 9], log[at, 10] = merged


@inner
def log_round(candidates: SortedCandidates, number: int) -> None:
    """Later decisions belong to this round, for methods that make several passes."""
    if recording(candidates):
        candidates.log[0, 1] = number


@subroutine
def _log_closest(candidates: SortedCandidates, remaining: SpatialIndex, sentinel: int) -> None:
    closest, most = signed(-1), 0.0
    for hit in find_overlaps(remaining, sentinel, 0.0):
        box, overlap = hit_at(remaining, hit)
        if overlap > most or (overlap == most and box < closest):
            closest, most = box, overlap
    if closest >= 0:
        log_spare(candidates, closest, sentinel, most)


@inner
def log_closest_call(candidates: SortedCandidates, remaining: SpatialIndex, sentinel: int) -> None:
    """Of the boxes that a sentinel has spared, the one that it overlaps most."""
    if recording(candidates):
        _log_closest(candidates, remaining, sentinel)
