"""A run that remembers every decision."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from nms_core.engine.narration import DECISION, Decisions, Record, Step, unpack
from nms_core.engine.running import (
    entries_per_row,
    entry_labels,
    entry_scores,
    finish,
    make_lineup,
)
from nms_core.engine.sorted_candidates import LOG_COLUMNS, NO_LOG, Kind, SortedCandidates
from nms_core.geometry.pairs import Pairs, areas, touching_pairs
from nms_core.methods import Settings
from nms_core.model import Detections, Result
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.wording import box_name
from nms_core.trace.reasons import reason
from nms_core.trace.replay import Fate, State, replay
from nms_core.trace.steps import tell

MOST_DECISIONS = 3_000_000

_cached_name = cache(box_name)


class Outcome(NamedTuple):
    """How one entry ended."""

    fate: Fate
    step: int  # the step that settled it
    by: tuple[int, ...]  # the entries that removed it or changed its score, in order
    history: tuple[tuple[int, float], ...]  # (step, score), from the input score on


class Cells(NamedTuple):
    """Values written into the decay matrix, in order: `by` is the row and `box` the column."""

    step: Ints
    by: Ints
    box: Ints
    weight: Floats  # NaN where a row offers no factor


def record(detections: Detections, settings: Settings) -> "Trace":
    """`explain` for checked input."""
    room = min(16 * detections.scores.size, MOST_DECISIONS)
    while True:
        log = np.empty((room + 2, len(LOG_COLUMNS)))
        log[0] = 0
        lineup = make_lineup(detections, settings, log=log)
        result, capped = finish(detections, settings, lineup)
        needed = int(log[0, 0])
        if needed <= room:
            return Trace(detections, settings, result, lineup, log[1 : needed + 1], capped)
        if needed > MOST_DECISIONS:
            raise InputError(
                f"Explaining this run takes {needed:,} decisions, and the limit is"
                f" {MOST_DECISIONS:,}. Raise the score threshold, or let fewer boxes in."
            )
        room = needed


class Trace:
    """A run with its steps and reasons.

    Steps and decisions speak of *entries*. With one score per box, an entry is an input row. With
    n × C scores and classes kept apart, entry e is row `rows[e]` under class `labels[e]`.
    """

    as_html: "Callable[[Trace], str] | None" = None  # for notebooks; `explain` supplies the player

    def __init__(
        self,
        detections: Detections,
        settings: Settings,
        result: Result,
        lineup: SortedCandidates,
        log: Floats,
        capped: Ints,
    ) -> None:
        self.detections, self.settings, self.result = detections, settings, result
        self.per_row = per_row = entries_per_row(detections, settings)
        self.scores = entry_scores(detections, per_row).copy()  # as they came in
        self.rows = np.arange(len(self.scores)) // per_row
        self.labels = entry_labels(detections, per_row, np.arange(len(self.scores)))
        self.kept = result.indices * per_row + (result.labels if per_row > 1 else 0)
        self.ranked = lineup.entries[np.lexsort((lineup.entries, -lineup.scores))]  # took part
        self.on_masks = len(lineup.shapes.spans) > 0
        self.measure = "mask " * self.on_masks + ("IoS" if lineup.ios else "IoU")
        self._shapes, self._ios, self._capped = lineup.shapes, lineup.ios, lineup.entries[capped]
        self._logged = np.zeros(len(log), DECISION)
        for column, field in enumerate(LOG_COLUMNS):
            self._logged[field] = log[:, column]

    def _repr_html_(self) -> str | None:
        return self.as_html(self) if self.as_html else None

    def __repr__(self) -> str:
        counts = f"{len(self.kept):,} of {len(self.scores):,} kept"
        return f"<Trace of {self.settings.method.title}: {counts}>"

    def row_name(self, entry: int) -> str:
        return _cached_name(int(entry) // self.per_row)

    def name(self, entry: int) -> str:
        """ "B" or, where a row enters under several classes, "B·cat"."""
        if self.per_row == 1:
            return _cached_name(int(entry))
        return f"{self.row_name(entry)}·{self.detections.class_name(self.labels[entry])}"

    @cached_property
    def _told(self) -> tuple[tuple[Step, ...], Decisions]:
        admit, scores = self.settings.method.admit, self.scores
        admitted = admit(scores.reshape(-1, self.per_row), None, NO_LOG) if admit else scores
        story = Record(
            self.settings.values,
            self._logged,
            self.ranked,
            np.isnan(admitted).ravel(),
            scores,
            self.labels,
            self.per_row,
            self.name,
            self.row_name,
            self.detections.class_name,
            self.measure,
        )
        return tell(story, self.settings, self.kept, self._capped)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._told[0]

    @property
    def decisions(self) -> Decisions:
        """Every step's decisions, in order, as a structured array: see `Kind`."""
        return self._told[1]

    def state(self, step: int) -> State:
        """How things stand once this step is done. Steps count from 0; -1 is the last."""
        end = np.searchsorted(self.decisions["step"], range(len(self.steps))[step], "right")
        return replay(self.decisions[:end], self.scores, self.detections.boxes[self.rows])

    @cached_property
    def final(self) -> State:
        return self.state(-1)

    def order(self, step: int) -> Ints:
        """All entries, in the order in which they stand once this step is done."""
        step = range(len(self.steps))[step]
        order = self.steps[step].stage.order
        if order == "input":
            positions = np.arange(len(self.detections))
            swaps = self.decisions[self.decisions["kind"] == Kind.SWAP]
            for swap in unpack(swaps[swaps["step"] <= step]):
                pair = self.rows[[swap.box, swap.by]]
                positions[pair] = positions[pair[::-1]]
            return np.argsort(positions[self.rows], kind="stable")
        scores = self.state(step).scores if order == "current" else self.scores
        by_class = order == "class" and self.settings["class_aware"]
        return np.lexsort((-scores, self.labels * by_class))

    @cached_property
    def areas(self) -> Floats:
        """Each entry's area, as the overlap measure sees it."""
        return areas(self._shapes)[self.rows]

    def pairs(self, entries: Ints | None = None, above: float = 0.0) -> Pairs:
        """The overlap matrix's cells over `above`, whatever the classes, each pair once.

        Among `entries` (by default those that took part); `first` is the earlier one there.
        """
        entries = self.ranked if entries is None else np.asarray(entries, np.int64)
        pairs = touching_pairs(self._shapes, self.rows[entries], above=above, ios=self._ios)
        return pairs._replace(first=entries[pairs.first], second=entries[pairs.second])

    def cells(self, pairs: Pairs) -> Cells:
        """The decay matrix: each logged weight or, where the method fills it at once, these pairs'.

        Other cells of a row that has had its turn hold `State.blanks`.
        """
        factors, decisions = self.settings.method.factors, self.decisions
        if factors is None:
            written = decisions[~np.isnan(decisions["weight"]) & (decisions["kind"] != Kind.PEAK)]
            return Cells(*(written[field] for field in Cells._fields))
        ranks = np.full(len(self.scores), -1)
        ranks[self.ranked] = np.arange(len(self.ranked))
        first, second = pairs.first, pairs.second
        in_play = (ranks[first] >= 0) & (ranks[second] >= 0)
        if self.settings["class_aware"]:
            in_play &= self.labels[first] == self.labels[second]
        by = np.where(ranks[first] < ranks[second], first, second)[in_play]
        weights = factors(pairs.overlap[in_play], self.final.peaks[by], self.settings.values)
        step = next(at for at, step in enumerate(self.steps) if step.stage.fills_decay)
        return Cells(np.full(len(by), step), by, (first + second)[in_play] - by, weights)

    @cached_property
    def _by_box(self) -> tuple[Decisions, Ints]:
        decisions = self.decisions[np.argsort(self.decisions["box"], kind="stable")]
        return decisions, np.searchsorted(decisions["box"], np.arange(len(self.scores) + 1))

    def about(self, entry: int) -> Decisions:
        """The decisions about one entry, in order."""
        decisions, starts = self._by_box
        return decisions[starts[entry] : starts[entry + 1]]

    def outcome(self, entry: int) -> Outcome:
        about, fate = unpack(self.about(entry)), Fate(self.final.fates[entry])
        changes = [decision for decision in about if decision.kind in (Kind.DECAY, Kind.MOVE)]
        by = [change.by for change in changes]
        if fate in (Fate.SUPPRESSED, Fate.MERGED):
            by += [d.by for d in about if d.kind in (Kind.SUPPRESS, Kind.MERGE)][-1:]
        history = [(0, float(self.scores[entry])), *((d.step, d.score) for d in changes)]
        return Outcome(fate, int(self.final.settled[entry]), tuple(by), tuple(history))

    def reason(self, entry: int, with_rows: bool = False) -> str:
        """Why one entry ended as it did."""

        def name(box: int) -> str:
            return self.name(box) + f" (row {self.rows[box]})" * with_rows

        about, score = unpack(self.about(entry)), float(self.scores[entry])
        return f"{name(entry)} {reason(score, about, self.settings, name, self.measure)}"

    def why(self, row: int) -> str:
        """Why an input row ended as it did: under its best class, and any other that keeps it."""
        if not isinstance(row, int | np.integer) or not 0 <= row < len(self.detections):
            raise InputError(f"There is no row {row!r} among these {len(self.detections):,} boxes.")
        best = row * self.per_row + (self.detections.labels[row] if self.per_row > 1 else 0)
        entries = dict.fromkeys([best, *self.kept[self.rows[self.kept] == row]])
        return " ".join(self.reason(entry, with_rows=True) for entry in entries)
