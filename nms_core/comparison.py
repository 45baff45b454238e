"""Several runs on one scene: where they disagree about a box, and why."""

from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from nms_core.addresses.lanes import lane_like, titles
from nms_core.engine.narration import NAMED
from nms_core.methods import METHODS, Settings, run
from nms_core.model import Scene
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.wording import against, agree, beside, counted, listed, number, setting
from nms_core.trace import Fate, Kind, Trace, unpack

_SAME_SCORE = 1e-9
_FIRST_RIVAL = "fast"  # it differs from the usual method in one way only
_DONE = {Fate.SUPPRESSED: "removed", Fate.DECAYED: "dropped", Fate.MERGED: "merged away"}


class Agreement(IntEnum):
    """How far the runs agree about one box. The table goes in this order."""

    FATES_DIFFER = 0  # some keep it and some do not
    SCORES_DIFFER = 1  # all keep it
    SAME = 2


class Cell(NamedTuple):
    fate: Fate | None  # None: this run gives the box another class
    score: float | None  # None unless it is kept


class Row(NamedTuple):
    entry: int
    name: str
    class_name: str
    score: float  # as it came in
    agreement: Agreement
    cells: tuple[Cell, ...]
    reason: str


class Comparison:
    """The box × run table. Its entries are those of the run that has the most: see `Trace`."""

    def __init__(self, traces: Sequence[Trace], names: Sequence[str] | None = None) -> None:
        self.traces, self.titles = traces, names or titles([trace.settings for trace in traces])
        self._widest = widest = max(traces, key=lambda trace: trace.per_row)
        entries = np.arange(len(widest.scores))
        own = [self.own(trace, entries) for trace in traces]
        lanes = list(zip(traces, own, strict=True))
        self._enters = np.array([trace.labels[at] == widest.labels for trace, at in lanes])
        self._fates = np.array([trace.final.fates[at] for trace, at in lanes])
        self._scores = np.array([trace.final.scores[at] for trace, at in lanes])
        self._kept = kept = self._enters & (self._fates == Fate.KEPT)
        self._agreement = np.select(
            [
                kept.any(axis=0) & ~kept.all(axis=0),
                kept.all(axis=0) & (np.ptp(self._scores, axis=0) > _SAME_SCORE),
            ],
            [Agreement.FATES_DIFFER, Agreement.SCORES_DIFFER],
            Agreement.SAME,
        )
        # Most of a table of class scores is zeros that nobody keeps.
        entries = entries[(widest.per_row == 1) | (widest.scores != 0) | kept.any(axis=0)]
        self.order: Ints = entries[np.lexsort((-widest.scores[entries], self._agreement[entries]))]

    def __len__(self) -> int:
        return len(self.order)

    def count(self, agreement: Agreement) -> int:
        return len(self.entries(agreement))

    def entries(self, agreement: Agreement) -> Ints:
        """Those about which the runs agree so far, by falling score."""
        return self.order[self._agreement[self.order] == agreement]

    @property
    def best_scores(self) -> Floats:
        """By entry: the highest score at which any run keeps it, or NaN."""
        return np.asarray(np.fmax.reduce(np.where(self._kept, self._scores, np.nan)))

    @property
    def summary(self) -> str:
        fates, scores = map(self.count, (Agreement.FATES_DIFFER, Agreement.SCORES_DIFFER))
        if fates:
            total = counted(len(self), "box" if self._widest.per_row == 1 else "box–class pair")
            disagreement = f"They disagree on whether to keep {fates:,} of {total}"
            return (
                f"{disagreement}, and on the score of {scores:,} more" if scores else disagreement
            )
        if scores:
            differ = agree(scores, "score differs", "scores differ")
            return f"They keep the same boxes, but {scores:,} {differ}"
        return "They agree on every box"

    def culprits(self, entry: int) -> list[int]:
        """The box that did this one most harm in each run, where one did."""
        found = (self._loss(lane, entry)[2] for lane in range(len(self.traces)))
        return [culprit for culprit in dict.fromkeys(found) if culprit is not None]

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        """Disagreements first, then by falling score. Reasons are worked out on demand."""
        return [self.row(entry) for entry in self.order[start:stop].tolist()]

    def row(self, entry: int) -> Row:
        widest = self._widest
        cells = tuple(
            Cell(
                Fate(self._fates[lane, entry]) if self._enters[lane, entry] else None,
                float(self._scores[lane, entry]) if self._kept[lane, entry] else None,
            )
            for lane in range(len(self.traces))
        )
        agreement = Agreement(self._agreement[entry])
        return Row(
            entry,
            widest.name(entry),
            widest.detections.class_name(widest.labels[entry]),
            float(widest.scores[entry]),
            agreement,
            cells,
            self._shared(entry) if agreement == Agreement.SAME else self._contrast(entry),
        )

    def own(self, trace: Trace, entry: Ints | int) -> Ints:
        """The table's entries as a run numbers them."""
        return np.asarray(entry) // (self._widest.per_row // trace.per_row)

    def common(self, trace: Trace, entry: Ints | int) -> Any:
        """A run's entries as the table numbers them."""
        per_row = self._widest.per_row
        return entry if trace.per_row == per_row else entry * per_row + trace.labels[entry]

    def _names(self, trace: Trace, entries: Sequence[int]) -> str:
        names = [self._widest.name(self.common(trace, entry)) for entry in entries[:NAMED]]
        return listed(names, len(entries))

    def _sentences(self, clauses: dict[int, tuple[str, str]]) -> str:
        """One sentence for each different (verb, rest), whose subject is the runs that share it."""
        subjects: dict[tuple[str, str], list[str]] = {}
        for lane, clause in clauses.items():
            subjects.setdefault(clause, []).append(self.titles[lane])
        everyone = "Both" if len(self.traces) == 2 else "All"
        return " ".join(
            f"{everyone if len(who) == len(self.traces) > 1 else listed(who)}"
            f" {agree(len(who), verb + 's', verb)} {rest}."
            for (verb, rest), who in subjects.items()
        )

    def _shared(self, entry: int) -> str:
        lanes = range(len(self.traces))
        if self._kept[0, entry]:
            clause = "keep", f"{self._widest.name(entry)} at {number(self._scores[0, entry])}"
            return self._sentences(dict.fromkeys(lanes, clause))
        return self._sentences({lane: self._loss(lane, entry)[:2] for lane in lanes})

    def _contrast(self, entry: int) -> str:
        """What each harsher run did to the box, and why the kindest run did not."""
        kept = self._kept[:, entry]
        scores = np.where(kept, self._scores[:, entry], -np.inf)
        kindest = int(scores.argmax())
        harsher = scores < scores[kindest] - _SAME_SCORE if kept.all() else ~kept
        clauses: dict[int, tuple[str, str]] = {}
        told: dict[str, tuple[str, str]] = {}  # each escape, and the first loss that it answered
        for lane in np.flatnonzero(harsher).tolist():
            verb, rest, culprit = self._loss(lane, entry)
            if culprit is None:
                escape = self._admission(kindest, lane, entry)
            else:
                escape = self.escape(kindest, entry, culprit)
            is_news = told.setdefault(escape, (verb, rest)) == (verb, rest)
            clauses[lane] = verb, (rest + escape if is_news else rest)
        return self._sentences(clauses)

    def _loss(self, lane: int, entry: int) -> tuple[str, str, int | None]:
        """How a run lost a box or lowered its score: a verb, the rest, and the box that did it."""
        trace, name = self.traces[lane], self._widest.name(entry)
        own, settings = int(self.own(trace, entry)), trace.settings
        if not self._enters[lane, entry]:
            best = trace.detections.class_name(trace.labels[own])
            return "enter", f"{trace.row_name(own)} once, under its best class, {best}", None
        cause, floor = trace.cause(own), settings["score_threshold"]
        culprit = self.common(trace, cause.by[0]) if cause.by else None
        if cause.overlap is not None:
            verb, link = (
                ("merge", "into") if cause.fate == Fate.MERGED else ("remove", "because of")
            )
            amount = f"{trace.decided_measure} {_against_threshold(cause.overlap, settings)}"
            return verb, f"{name} {link} {self._names(trace, cause.by)} ({amount})", culprit
        if cause.fate == Fate.NO_OBJECTNESS:
            return "set", f"{name} aside: its objectness is 0", None
        if cause.fate == Fate.TOO_LOW and cause.limit:
            return (
                "leave",
                f"{name} out at the score threshold ({against(cause.score, floor)})",
                None,
            )
        if cause.fate == Fate.TOO_LOW:
            return "skip", f"{name}: its probability is 0", None
        if cause.fate == Fate.CAPPED and cause.limit:
            way = "in" if cause.limit == "top_k" else "out"
            return "cap", f"{name}: the limit on boxes {way} is {settings[cause.limit]:,}", None
        final = beside(cause.final, floor)
        if cause.decays:
            rest = f"{name} from {number(cause.score)} to {final}"
            if cause.fate == Fate.DECAYED:
                rest += f", under the score threshold of {setting(floor)},"
            return "decay", f"{rest} because of {self._names(trace, cause.by)}", culprit
        if cause.fused:
            return (
                "fuse",
                f"{name} with {self._names(trace, cause.fused)}, for a score of {final}",
                None,
            )
        if cause.final != cause.score:
            return "rescore", f"{name} from {number(cause.score)} to {final}", None
        return "keep", f"{name} at {final}", None

    def _admission(self, lane: int, harsher: int, entry: int) -> str:
        """Why a run keeps a box that another lost through no single box's doing."""
        title, settings = self.titles[lane], self.traces[lane].settings
        fate = self._fates[harsher, entry]
        if not self._enters[harsher, entry]:
            return f"; {title} lets it enter under every class"
        if fate == Fate.NO_OBJECTNESS:
            return f"; {title} does not read objectness"
        if fate == Fate.TOO_LOW:
            floor = settings["score_threshold"]
            if floor is None:
                return f"; {title} has no score threshold"
            return f"; it passes that of {title}, {setting(floor)}"
        return f"; {title} keeps it at {number(self._scores[lane, entry])}"

    def escape(self, lane: int, entry: int, culprit: int) -> str:
        """Why the culprit did not remove a box that this run keeps: words to follow its name."""
        trace, title, name = self.traces[lane], self.titles[lane], self._widest.name
        box, by = self.own(trace, np.array([entry, culprit])).tolist()
        settings, final = trace.settings, trace.final
        if final.fates[by] != Fate.KEPT and trace.ranks[by] < 0:
            return f", which takes no part in {title}"
        if settings["class_aware"] and trace.labels[box] != trace.labels[by]:
            classes = listed([trace.detections.class_name(trace.labels[e]) for e in (box, by)])
            return f"; {title} keeps their classes, {classes}, apart"
        lowered = f"; {title} only decays it to {number(final.scores[box])}"
        for decision in unpack(trace.about(box)):
            if decision.by == by and decision.kind == Kind.DECAY:
                return lowered
            if decision.by == by and decision.kind == Kind.SPARE:
                return _too_little(title, trace.decided_measure, decision.overlap, settings)
        pair = trace.pairs(np.array([by, box]))
        overlap = float(pair.overlap.sum())
        if settings.method.weights(np.array([overlap]), settings.values)[0] == 1:
            if settings.swept is None:
                return f"; {title} compares no boxes"
            return _too_little(title, trace.measure, overlap, settings)
        if _goes_first(trace, box, by):
            return f"; in {title}, {name(entry)} has its turn before {name(culprit)}"
        if settings.method.factors:
            if trace.decay(pair).cells.weight[0] < 1:
                return lowered
            return (
                f"; in {title}, the {settings.method.peak_name} of {name(culprit)},"
                f" {number(final.peaks[by])}, cancels that"
            )
        if final.fates[by] in _DONE:
            return f", which {title} had already {_DONE[Fate(final.fates[by])]}"
        if (trace.about(by)["kind"] == Kind.MOVE).any():
            return f"; in {title}, the fused box of {name(culprit)} had moved away by then"
        return f"; {title} keeps it at {number(final.scores[box])}"


def _kept_by(scene: Scene, lane: Settings) -> set[tuple[int, int]]:
    result = run(scene.detections, lane)
    return set(zip(result.indices.tolist(), result.labels.tolist(), strict=True))


def another_lane(scene: Scene, lanes: Sequence[Settings]) -> Settings:
    """A method that is not shown yet: if there is one, one that disagrees with the first lane."""
    shown = {lane.method.name for lane in lanes}
    others = [
        lane_like(scene, m) for m in dict.fromkeys([_FIRST_RIVAL, *METHODS]) if m not in shown
    ]
    for other in others:
        with suppress(InputError):
            if _kept_by(scene, other) != _kept_by(scene, lanes[0]):
                return other
    return others[0]


def _against_threshold(overlap: float, settings: Settings) -> str:
    threshold = settings.keywords.get("iou_threshold")
    return number(overlap) if threshold is None else against(overlap, threshold)


def _too_little(title: str, measure: str, overlap: float, settings: Settings) -> str:
    return f"; for {title} their {measure} is too low ({_against_threshold(overlap, settings)})"


def _goes_first(trace: Trace, box: int, other: int) -> bool:
    """Whether a kept box was settled while the other could not yet act on it."""
    settled = trace.final.settled
    turn = next((at for at in unpack(trace.about(box)) if at.kind == Kind.KEEP), None)
    if turn is not None and trace.steps[turn.step].sentinel == box:
        return bool(settled[other] >= turn.step)
    return (-trace.scores[box], box) < (-trace.scores[other], other)
