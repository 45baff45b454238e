"""The terms in which a method tells its recorded decisions as steps."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.engine.log import LOG_COLUMNS, Kind
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.wording import against, agree, beside, counted, listed, number, setting

# One row per decision: see `Kind`. Boxes are entries; a number that does not apply is NaN.
DECISION = np.dtype(
    [(name, "i8") for name in ("step", *LOG_COLUMNS[:4])] + [(n, "f8") for n in LOG_COLUMNS[4:]]
)
Decisions = NDArray[Any]
NO_DECISIONS: Decisions = np.empty(0, DECISION)
NAMED = 3  # a sentence names this many boxes and counts the rest


class Decision(NamedTuple):
    """The leading fields of one row of `Decisions`, as Python values."""

    step: int
    kind: int
    round: int
    box: int
    by: int
    overlap: float
    weight: float
    score: float


def unpack(decisions: Decisions) -> list[Decision]:
    return [Decision._make(row[:8]) for row in decisions.tolist()]


@dataclass(frozen=True)
class Stage:
    """A kind of step: where the algorithm stands, and so what its data look like."""

    title: str
    lines: tuple[int, ...]  # of the pseudocode, from 0
    # The boxes stand as they came (after any swaps), by input score, by current score, or by
    # class and then input score.
    order: Literal["input", "score", "current", "class"] = "score"
    # The overlap matrix in play: all, its upper triangle, or that without mixed-class pairs.
    region: Literal["all", "upper", "class"] = "all"
    axis: Literal["row", "column"] | None = None  # which line of the matrices the subject is
    peaks_by_row: bool = False  # the column maxima also stand beside the rows
    fills_decay: bool = False  # the whole decay matrix is worked out in this step


class Step(NamedTuple):
    stage: Stage
    sentence: str
    subject: int | None = None  # the entry whose turn it is
    decisions: Decisions = NO_DECISIONS
    label: int | None = None  # the class whose turn it is, where classes take turns

    @property
    def sentinel(self) -> int | None:
        return self.subject if self.stage.axis == "row" else None


@dataclass(frozen=True)
class Record:
    """A recorded run, as a method's `narrate` reads it."""

    values: Mapping[str, Any]
    decisions: Decisions
    ranked: Ints  # the entries that took part, by falling input score
    sat_out: Flags  # by entry: the method itself turned it away for its score
    scores: Floats  # by entry
    labels: Ints  # by entry
    per_row: int  # entries
    name: Callable[[int], str]  # of an entry
    row_name: Callable[[int], str]  # of an entry's row, whatever the class
    class_name: Callable[[int], str]
    measure: str  # such as "IoU", "mask IoS" or "ProbIoU"
    source_weights: Floats  # one for each source

    def of(self, *kinds: Kind) -> Decisions:
        wanted = np.zeros(len(Kind), bool)
        wanted[list(kinds)] = True
        return self.decisions[wanted[self.decisions["kind"]]]

    def count(self, entries: int) -> str:
        return counted(entries, "box" if self.per_row == 1 else "box–class pair")

    def names(self, entries: Any) -> str:
        return listed([self.name(entry) for entry in _named(entries)], len(entries))

    def ranking(self, entries: Ints) -> str:
        best = [f"{self.name(entry)} {number(self.scores[entry])}" for entry in _named(entries)]
        return listed(best, len(entries))

    def sort_step(self, stage: Stage) -> Step:
        if not len(self.ranked):
            return Step(stage, "No boxes take part.")
        count = self.count(len(self.ranked))
        return Step(stage, f"Sort the {count} by score: {self.ranking(self.ranked)}.")

    def matrix_step(self, stage: Stage) -> Step:
        size = f"{len(self.ranked):,}"
        return Step(
            stage,
            f"Measure the {self.measure} of every pair at once. The {size} × {size} matrix is"
            " symmetric, and each box overlaps itself by 1.",
        )

    def triangle_step(self, stage: Stage) -> Step:
        cleared = "the diagonal and the lower triangle"
        if stage.region == "class" and self.mixes_classes:
            cleared = "the diagonal and the lower triangle, and pairs of different classes"
        return Step(
            stage,
            f"Clear {cleared}. Each column now holds a box's overlaps with better boxes only.",
        )

    @cached_property
    def mixes_classes(self) -> bool:
        """Whether keeping classes apart makes any difference here."""
        return bool(self.values["class_aware"]) and len(np.unique(self.labels[self.ranked])) > 1

    def turns(
        self, decisions: Decisions, field: str, order: Ints
    ) -> Iterator[tuple[int, Decisions]]:
        """For each entry in `order`, the decisions with it in `field`: by kind, then overlap."""
        boxes, overlaps = decisions["box"], np.nan_to_num(decisions["overlap"])
        keys = boxes, -self.scores[boxes], -overlaps, decisions["kind"], decisions[field]
        decisions = decisions[np.lexsort(keys)]
        firsts = np.searchsorted(decisions[field], order).tolist()
        ends = np.searchsorted(decisions[field], order, "right").tolist()
        for entry, first, end in zip(order.tolist(), firsts, ends, strict=True):
            yield entry, decisions[first:end]

    def sentinel_turns(self) -> Iterator[tuple[int, Decisions]]:
        """Classes are decided one after another, but told together, by falling sentinel score."""
        keeps = self.of(Kind.KEEP)
        order = keeps["box"][np.lexsort((keeps["box"], -keeps["score"]))]
        kinds = Kind.KEEP, Kind.SUPPRESS, Kind.SPARE, Kind.DECAY, Kind.DROP, Kind.MERGE
        return self.turns(self.of(*kinds), "by", order)

    def removals(self, removed: Decisions) -> str:
        """ "B overlaps it by 0.60 > 0.50, so B is removed.", for one box or several."""
        shown = unpack(removed if len(removed) == NAMED + 1 else removed[:NAMED])
        threshold = self.values["iou_threshold"]
        if len(removed) == 1:
            name = self.name(shown[0].box)
            overlap = against(shown[0].overlap, threshold)
            return f"{name} overlaps it by {overlap}, so {name} is removed."
        limit = setting(threshold)
        texts = [f"{self.name(d.box)} ({beside(d.overlap, threshold)})" for d in shown]
        every = "both" if len(removed) == 2 else f"all {len(removed):,}"
        return (
            f"{listed(texts, len(removed))} overlap it by more than {limit},"
            f" so {every} are removed."
        )

    def sentinel_heading(self, sentinel: int) -> str:
        return f"Sentinel {self.name(sentinel)}, {number(self.scores[sentinel])}."

    def spared(self, decisions: Decisions) -> list[str]:
        """A sentence on a sentinel's closest call or, if it touched no box at all, on that."""
        if len(decisions) == 1:
            if self.mixes_classes:
                return ["No remaining box of its class touches it."]
            return ["No remaining box touches it."]
        limit = self.values["iou_threshold"]
        return [
            f"{self.name(call.box)} overlaps it by only {against(call.overlap, limit)} and stays."
            for call in unpack(only(decisions, Kind.SPARE))
        ]

    def drops(self, dropped: Decisions) -> str:
        verb = agree(len(dropped), "falls", "fall")
        fate = agree(len(dropped), "is dropped", "are dropped")
        return f"{self.names(dropped['box'])} {verb} under the score threshold and {fate}."


def only(decisions: Decisions, kind: Kind) -> Decisions:
    return decisions[decisions["kind"] == kind.value]


def _named(entries: Any) -> Any:
    """All of a few, or the first of many."""
    return entries if len(entries) <= 2 * NAMED else entries[: NAMED + 1]
