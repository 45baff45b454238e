"""The overlap matrix and the decay matrix of a run: which cells hold what, from which step on."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nms_core.engine.log import Kind
from nms_core.geometry import Pairs
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.trace.replay import FATE_BY_KIND

if TYPE_CHECKING:
    from nms_core.trace.trace import Trace

NEVER = 2**30


class Cells(NamedTuple):
    """Values written into the decay matrix, by rising step: `by` is the row, `box` the column."""

    step: Ints
    by: Ints
    box: Ints
    weight: Floats  # NaN where a row offers no factor


class Decay(NamedTuple):
    """The decay matrix of a whole run. The many cells of boxes that do not touch follow a rule.

    Cell (i, j) holds the last of `cells` that names it. Failing that, it holds `blanks[i]` from
    step `max(row_steps[i], column_steps[j])` on, provided that `groups[i] == groups[j]` and
    `opens[i] < closes[j]`. All but `cells` go by entry.
    """

    cells: Cells
    opens: Ints
    closes: Ints
    groups: Ints
    row_steps: Ints
    column_steps: Ints
    blanks: Floats


class Matrices(NamedTuple):
    """Both matrices for some entries, once a step is done."""

    overlaps: Floats  # NaN in cells that the method has cleared
    weights: Floats  # NaN in cells that are not written, or whose row offers no factor
    written: Flags


def _turns(trace: "Trace", axis: str) -> Ints:
    """The step in which each entry has its turn as a row, or as a column."""
    turns = np.full(len(trace.scores), NEVER)
    for number, step in enumerate(trace.steps):
        if step.stage.axis == axis and step.subject is not None:
            turns[step.subject] = number
    return turns


def _logged_cells(trace: "Trace") -> Cells:
    decisions = trace.decisions
    written = decisions[~np.isnan(decisions["weight"]) & (decisions["kind"] != Kind.PEAK)]
    return Cells(*(written[field] for field in Cells._fields))


def _by_sentinels(trace: "Trace") -> Decay:
    """A sentinel fills its row, for the boxes that are still waiting."""
    turns, count = _turns(trace, "row"), len(trace.scores)
    fateful = trace.decisions[FATE_BY_KIND[trace.decisions["kind"]] >= 0]
    waits_until = np.full(count, NEVER)
    np.minimum.at(waits_until, fateful["box"], fateful["step"])
    at_once = np.zeros(count, np.int64)
    return Decay(
        _logged_cells(trace), turns, waits_until, trace.groups, turns, at_once, np.ones(count)
    )


def _by_columns(trace: "Trace", pairs: Pairs, turns: Ints) -> Decay:
    """Each box is held against the better ones: the upper triangle, by input score."""
    method, values, ranks = trace.settings.method, trace.settings.values, trace.ranks
    opens, groups, at_once = np.where(ranks < 0, NEVER, ranks), trace.groups, np.zeros_like(turns)
    first_is_better = ranks[pairs.first] < ranks[pairs.second]
    by = np.where(first_is_better, pairs.first, pairs.second)
    box = np.where(first_is_better, pairs.second, pairs.first)
    in_play = (ranks[by] >= 0) & (groups[by] == groups[box])
    by, box, overlaps = by[in_play], box[in_play], pairs.overlap[in_play]
    if method.factors:
        # Its class mask zeroes overlaps, and a zero still has a factor: hence just one group.
        fill = next(at for at, step in enumerate(trace.steps) if step.stage.fills_decay)
        weights = method.factors(overlaps, trace.final.peaks[by], values)
        cells = Cells(np.full(len(by), fill), by, box, weights)
        return Decay(cells, opens, ranks, at_once, at_once + fill, at_once, trace.final.blanks)
    if method.has_column_maxima:
        weights = method.weights(overlaps, values)
        listed = np.flatnonzero(weights != 1)
        listed = listed[np.argsort(turns[box[listed]], kind="stable")]
        cells = Cells(turns[box[listed]], by[listed], box[listed], weights[listed])
    else:  # a box that has joined a cluster has no row of its own
        cells, decisions = _logged_cells(trace), trace.decisions
        opens[decisions["box"][decisions["kind"] == Kind.MERGE]] = NEVER
    return Decay(cells, opens, ranks, groups, at_once, turns, np.ones(len(ranks)))


def decay_of(trace: "Trace", pairs: Pairs) -> Decay:
    turns = _turns(trace, "column")
    return _by_columns(trace, pairs, turns) if (turns < NEVER).any() else _by_sentinels(trace)


def matrices_of(trace: "Trace", step: int, entries: Ints) -> Matrices:
    pairs, region = trace.pairs(entries), trace.steps[step].stage.region
    rows, columns = entries[:, None], entries[None, :]
    line = np.full(len(trace.scores), -1)
    line[entries] = np.arange(len(entries))

    overlaps = np.diag((trace.areas[entries] > 0).astype(float))
    first, second = line[pairs.first], line[pairs.second]
    overlaps[first, second] = overlaps[second, first] = pairs.overlap
    if region != "all":
        overlaps[(trace.ranks[rows] < 0) | (trace.ranks[rows] >= trace.ranks[columns])] = np.nan
    if region == "class":
        overlaps[trace.groups[rows] != trace.groups[columns]] = np.nan

    cells, opens, closes, groups, row_steps, column_steps, blanks = decay_of(trace, pairs)
    written = (groups[rows] == groups[columns]) & (opens[rows] < closes[columns])
    written &= np.maximum(row_steps[rows], column_steps[columns]) <= step
    weights = np.where(written, blanks[rows], np.nan)
    shown = (cells.step <= step) & (line[cells.by] >= 0) & (line[cells.box] >= 0)
    listed = line[cells.by[shown]], line[cells.box[shown]]
    weights[listed], written[listed] = cells.weight[shown], True
    return Matrices(overlaps, weights, written)
