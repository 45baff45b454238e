"""The line-up that every kernel receives, and the log in which it notes its decisions.

An *entry* is a row under one class: with n scores, entry i is row i; with n × C scores and
classes kept apart, it is row i // C under class i % C. The entries that take part stand in
groups that cannot affect each other (an image, or one class in it), each by falling score.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, subroutine
from nms_core.geometry.bits import signed
from nms_core.geometry.overlap import Corners
from nms_core.geometry.search import Search, new_search
from nms_core.geometry.shapes import Shapes
from nms_core.model.checks import Flags, Floats, Ints


class SortedCandidates(NamedTuple):
    entries: Ints  # by place
    rows: Ints  # by place
    scores: Floats  # by place
    starts: Ints  # group g has places starts[g]:starts[g + 1]
    boxes: Floats  # by row
    shapes: Shapes  # by row
    pixel_offset: int  # `shapes` already includes it
    ios: bool
    room: Floats  # for the search
    log: Floats  # empty, unless the run is being recorded


class KernelOutput(NamedTuple):
    """What a method decides, by place."""

    kept: Flags  # thresholds × places, from a method that takes several at once
    scores: Floats
    boxes: Floats  # empty unless the method moves boxes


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


# Row 0 of a log counts the notes, also those for which there was no room.
LOG_COLUMNS = ("kind", "round", "box", "by", "overlap", "weight", "score", "x1", "y1", "x2", "y2")
NO_LOG = np.empty((0, len(LOG_COLUMNS)))


@inner
def recording(lineup: SortedCandidates) -> bool:
    return len(lineup.log) > 0


@inner
def note_entries(log: Floats, kind: int, box: int, by: int) -> int:
    """Start a note, and give its row in the log. The last row takes all that overflows."""
    log[0, 0] += 1
    at = min(int(log[0, 0]), len(log) - 1)
    log[at, 0], log[at, 1], log[at, 2], log[at, 3] = kind, log[0, 1], box, by
    for column in range(4, log.shape[1]):
        log[at, column] = np.nan
    return at


@inner
def note(
    lineup: SortedCandidates,
    kind: int,
    place: int,
    by: int,
    overlap: float,
    weight: float,
    score: float,
) -> None:
    if recording(lineup):
        log, entries = lineup.log, lineup.entries
        at = note_entries(log, kind, entries[place], entries[by] if by >= 0 else -1)
        log[at, 4], log[at, 5], log[at, 6] = overlap, weight, score


@inner
def note_keep(lineup: SortedCandidates, place: int, score: float) -> None:
    note(lineup, Kind.KEEP.value, place, place, np.nan, np.nan, score)


@inner
def note_suppress(lineup: SortedCandidates, place: int, by: int, overlap: float) -> None:
    note(lineup, Kind.SUPPRESS.value, place, by, overlap, 0.0, np.nan)


@inner
def note_move(lineup: SortedCandidates, place: int, by: int, score: float, box: Corners) -> None:
    if recording(lineup):
        log = lineup.log
        at = note_entries(log, Kind.MOVE.value, lineup.entries[place], lineup.entries[by])
        log[at, 6] = score
        log[at, 7], log[at, 8], log[at, 9], log[at, 10] = box


@inner
def note_round(lineup: SortedCandidates, number: int) -> None:
    """Later notes belong to this round, for methods that make several passes."""
    if recording(lineup):
        lineup.log[0, 1] = number


@subroutine
def search_for(lineup: SortedCandidates, slots_per_box: int = 1) -> Search:
    shapes, slots = lineup.shapes, signed(slots_per_box)
    return new_search(shapes, lineup.rows, lineup.starts, lineup.ios, lineup.room, slots)
