"""A run that remembers every decision."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from nms_core.engine.entering import admitted_scores, entries_per_row, entry_labels, entry_scores
from nms_core.engine.log import LOG_COLUMNS, Kind
from nms_core.engine.narration import DECISION, Decisions, Record, Step, unpack
from nms_core.engine.pipeline import capped, collect, decide, sort_candidates
from nms_core.engine.sorted_candidates import SortedCandidates
from nms_core.geometry import Pairs, areas, overlap_matrix, touching_pairs
from nms_core.methods import Settings
from nms_core.model import Detections, Result
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.wording import box_name
from nms_core.trace.decay import Decay, Matrices, decay_of, matrices_of
from nms_core.trace.duplicates import Duplicates, duplicates_among
from nms_core.trace.reasons import Cause, cause_of, reason
from nms_core.trace.replay import Fate, State, replay
from nms_core.trace.steps import tell

MOST_DECISIONS = 3_000_000

_MEASURES = {"iou": "IoU", "ios": "IoS", "probiou": "ProbIoU"}
_cached_name = cache(box_name)


class Ending(NamedTuple):
    """How one entry ended."""

    fate: Fate
    step: int  # the step that settled it
    by: tuple[int, ...]  # the entries that removed it or changed its score, in order
    history: tuple[tuple[int, float], ...]  # (step, score), from the input score on


def record(detections: Detections, settings: Settings) -> "Trace":
    """`explain` for checked input."""
    if settings.per_class or settings.classes is not None:
        raise InputError(
            "Steps are told for one setting at a time, so leave per_class and classes out:"
            " explain one class's boxes with that class's settings."
        )
    capacity = min(16 * detections.scores.size, MOST_DECISIONS)
    while True:
        log = np.empty((capacity + 2, len(LOG_COLUMNS)))
        log[0] = 0
        candidates = sort_candidates(detections, settings, log=log)
        output = decide(detections, settings, candidates)
        needed = int(log[0, 0])
        if needed <= capacity:
            uncapped = collect(detections, settings, candidates, output)
            return Trace(detections, settings, uncapped, candidates, log[1 : needed + 1])
        if needed > MOST_DECISIONS:
            raise InputError(
                f"Explaining this run takes {needed:,} decisions, and the limit is"
                f" {MOST_DECISIONS:,}. Raise the score threshold, or let fewer boxes in."
            )
        capacity = needed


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
        uncapped: Result,
        candidates: SortedCandidates,
        log: Floats,
    ) -> None:
        self.detections, self.settings = detections, settings
        self.result = capped(uncapped, settings)
        self.per_row = per_row = entries_per_row(detections, settings)
        self.scores = entry_scores(detections, per_row).copy()  # as they came in
        self.rows = np.arange(len(self.scores)) // per_row
        self.labels = entry_labels(detections, per_row, np.arange(len(self.scores)))
        survivors = uncapped.indices * per_row + (uncapped.labels if per_row > 1 else 0)
        self.kept, self._capped = np.split(survivors, [len(self.result.indices)])
        self._entering = self.scores.copy()  # what they were sorted by, which weights may change
        self._entering[candidates.entries] = candidates.scores
        self.ranked = candidates.entries[np.lexsort((candidates.entries, -candidates.scores))]
        self.ranks = np.full(
            len(self.scores), -1
        )  # by entry: its position among those that took part
        self.ranks[self.ranked] = np.arange(len(self.ranked))
        # Only entries of one group can affect each other.
        self.groups = self.labels if settings["class_aware"] else np.zeros_like(self.labels)
        self.rotated = detections.corners is not None
        self.on_masks = detections.masks is not None and settings.uses_masks
        measure = _MEASURES[settings["overlap"]]
        self.measure = f"mask {measure}" if self.on_masks else measure
        self.decided_measure = self.measure + settings.method.measure_suffix
        self._shapes, self._ios = candidates.shapes, candidates.ios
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
        weigh = self.settings.method.source_weights
        recorded = Record(
            self.settings.values,
            self._logged,
            self.ranked,
            np.isnan(admitted_scores(self.detections, self.settings)),
            self.scores,
            self.labels,
            self.per_row,
            self.name,
            self.row_name,
            self.detections.class_name,
            self.measure,
            weigh(self.detections, self.settings.values) if weigh else np.ones(1),
        )
        return tell(recorded, self.settings, self.kept, self._capped, self.duplicates)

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
        scores = self.state(step).scores if order == "current" else self._entering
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

    def overlaps_with(self, entry: int, others: Ints) -> Floats:
        """One row of the overlap matrix."""
        return overlap_matrix(self._shapes, self.rows[[entry]], self.rows[others], self._ios)[0]

    def decay(self, pairs: Pairs) -> Decay:
        """The decay matrix through the whole run, right for entries whose pairs are all given."""
        return decay_of(self, pairs)

    def matrices(self, step: int, entries: Ints) -> Matrices:
        """The overlap and decay matrices among these entries, once this step is done."""
        return matrices_of(self, range(len(self.steps))[step], np.asarray(entries, np.int64))

    @cached_property
    def duplicates(self) -> Duplicates:
        return duplicates_among(self.kept, self.result.scores, self._logged)

    @cached_property
    def _by_box(self) -> tuple[Decisions, Ints]:
        decisions = self.decisions[np.argsort(self.decisions["box"], kind="stable")]
        return decisions, np.searchsorted(decisions["box"], np.arange(len(self.scores) + 1))

    def about(self, entry: int) -> Decisions:
        """The decisions about one entry, in order."""
        decisions, starts = self._by_box
        return decisions[starts[entry] : starts[entry + 1]]

    def outcome(self, entry: int) -> Ending:
        about, fate = unpack(self.about(entry)), Fate(self.final.fates[entry])
        changes = [decision for decision in about if decision.kind in (Kind.DECAY, Kind.MOVE)]
        by = [change.by for change in changes]
        if fate in (Fate.SUPPRESSED, Fate.MERGED):
            by += [d.by for d in about if d.kind in (Kind.SUPPRESS, Kind.MERGE)][-1:]
        history = [(0, float(self.scores[entry])), *((d.step, d.score) for d in changes)]
        if about[0].kind == Kind.KEEP and about[0].score != history[0][1]:  # by its sources
            history.insert(1, (about[0].step, about[0].score))
        return Ending(fate, int(self.final.settled[entry]), tuple(by), tuple(history))

    def cause(self, entry: int) -> Cause:
        return cause_of(float(self.scores[entry]), unpack(self.about(entry)), self.settings)

    def reason(self, entry: int, with_rows: bool = False) -> str:
        """Why one entry ended as it did."""

        def name(box: int) -> str:
            return f"{self.name(box)} (row {self.rows[box]})" if with_rows else self.name(box)

        return f"{name(entry)} {reason(self.cause(entry), self.settings, name, self.measure)}"

    def why(self, row: int) -> str:
        """Why an input row ended as it did: under its best class, and any other that keeps it."""
        if not isinstance(row, int | np.integer) or not 0 <= row < len(self.detections):
            raise InputError(f"There is no row {row!r} among these {len(self.detections):,} boxes.")
        best = row * self.per_row + (self.detections.labels[row] if self.per_row > 1 else 0)
        entries = dict.fromkeys([best, *self.kept[self.rows[self.kept] == row]])
        return " ".join(self.reason(entry, with_rows=True) for entry in entries)
