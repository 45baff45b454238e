"""The maximum of each column of a matrix that is never built, from its non-zero cells."""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, signed, subroutine, unsigned
from nms_core.engine.log import recording
from nms_core.engine.sorted_candidates import SortedCandidates
from nms_core.model.checks import Floats, Ints


class ColumnMaxima(NamedTuple):
    values: Floats  # by rank
    rows: Ints  # where each was found; kept only while the run is recorded
    overlaps: Floats  # likewise: the overlap in that cell


@subroutine
def column_maxima(candidates: SortedCandidates, least: float) -> ColumnMaxima:
    count = len(candidates.rows)
    recorded = count if recording(candidates) else 0
    return ColumnMaxima(np.full(count, least), np.full(recorded, -1, np.int64), np.zeros(recorded))


@inner
def offer(maxima: ColumnMaxima, row: int, column: int, value: float, overlap: float) -> None:
    """One cell. Of equal ones the first counts, and NaN never does."""
    at = unsigned(column)
    before = maxima.values[at]
    if len(maxima.rows) and value > before:
        maxima.rows[at], maxima.overlaps[at] = row, overlap
    maxima.values[at] = value if value > before else before


@inner
def origin(maxima: ColumnMaxima, column: int) -> tuple[int, float]:
    """For the log: the row that holds a column's maximum, or -1, and the overlap there."""
    return (maxima.rows[column], maxima.overlaps[column]) if len(maxima.rows) else (signed(-1), 0.0)
