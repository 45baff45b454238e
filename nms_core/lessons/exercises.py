"""Questions about a scene. Every answer is read from a real run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from nms_core.addresses.lanes import in_sentence
from nms_core.comparison import Agreement, Comparison
from nms_core.lessons.marking import Marking, mark_against_truth, matches, tally
from nms_core.methods import Settings, configure, run
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import listed, number, setting
from nms_core.trace import Fate, Trace, record

MARGIN = 0.03  # nearer than this, two numbers printed to two decimals are too close to call
_MOST_REASONS = 8


class Prediction(ABC):
    """Pick boxes, then see what the first lane really does. Steps count from 1."""

    many: bool
    prompt: str
    held_at: int  # the last step that the student sees beforehand; 0 for none
    revealed_at: int
    answer: frozenset[int]  # input rows

    def __init__(self, scene: Scene, lanes: Sequence[Settings]) -> None:
        self.scene, self.lanes = scene, lanes
        self.trace = record(scene.detections, lanes[0])

    @abstractmethod
    def mark(self, picked: Collection[int]) -> Marking: ...

    @abstractmethod
    def is_telling(self) -> bool:
        """Whether it takes the method's own rule to get the answer."""

    def is_clear(self) -> bool:
        """Whether a student who works to two decimals must reach the same answer."""
        trace, settings = self.trace, self.lanes[0]
        threshold = settings.keywords.get("iou_threshold")
        if threshold is not None and (abs(trace.pairs().overlap - threshold) < MARGIN).any():
            return False
        by_class = trace.labels[trace.ranked] * settings["class_aware"]
        for label in set(by_class.tolist()):
            if (-np.diff(trace.scores[trace.ranked[by_class == label]]) < MARGIN - 1e-9).any():
                return False
        kept = set(trace.result.indices.tolist())
        detections = self.scene.detections
        return all(set(run(detections, s).indices.tolist()) == kept for s in _nudged(settings))


def _opening(correct: bool, picked: Collection[int]) -> str:
    return "Right" if correct else "Not quite" if picked else "The answer"


def _nudged(settings: Settings) -> Iterator[Settings]:
    for name in ("iou_threshold", "score_threshold"):
        value = settings.keywords.get(name)
        if value is not None and MARGIN < value < 1 - MARGIN:
            yield from (_with(settings, name, value + change) for change in (-MARGIN, MARGIN))


def _with(settings: Settings, name: str, value: float) -> Settings:
    return configure(settings.method.name, **{**settings.values, name: value})


class NextSentinel(Prediction):
    """Given one sentinel, name the next: by preference, where it is not just the next in rank."""

    many = False

    def __init__(self, scene: Scene, lanes: Sequence[Settings]) -> None:
        super().__init__(scene, lanes)
        trace, title = self.trace, lanes[0].method.title
        turns = [
            (at, this.sentinel, following.sentinel)
            for at, (this, following) in enumerate(pairwise(trace.steps))
            if this.sentinel is not None and following.sentinel is not None
        ]
        if not turns:
            raise InputError(f"{title} has no sentinel here that follows another to ask about.")
        surprises = [turn for turn in turns if self._favourite(*turn[:2]) != turn[2]]
        self._at, self._acting, self._next = (surprises or turns)[0]
        self._surprising = bool(surprises)
        self.held_at, self.revealed_at = self._at, self._at + 2
        self.answer = frozenset({int(trace.rows[self._next])})
        self.prompt = f"It is {trace.name(self._acting)}'s turn as sentinel. Which box is next?"

    def _waiting(self, step: int) -> list[int]:
        """The entries in line once a step is done, by falling score."""
        state, label = self.trace.state(step), self.trace.steps[step].label
        in_line = state.fates == Fate.WAITING
        if label is not None:
            in_line &= self.trace.labels == label
        return sorted(np.flatnonzero(in_line).tolist(), key=lambda entry: -state.scores[entry])

    def _favourite(self, at: int, acting: int) -> int:
        """Who would be next if the acting sentinel changed nothing."""
        return next(entry for entry in self._waiting(max(at - 1, 0)) if entry != acting)

    def is_telling(self) -> bool:
        return self._surprising and len(self._waiting(self._at)) > 1

    def is_clear(self) -> bool:
        best = self.trace.state(self._at).scores[self._waiting(self._at)[:2]]
        return bool((-np.diff(best) >= MARGIN - 1e-9).all()) and super().is_clear()

    def _why_not(self, row: int) -> str:
        trace, state = self.trace, self.trace.state(self._at)
        entry = row * trace.per_row + self._next % trace.per_row
        name, score = trace.name(entry), state.scores[entry]
        if state.fates[entry] == Fate.KEPT:
            return f"{name} has had its turn by then."
        if state.fates[entry] != Fate.WAITING:
            return trace.reason(entry)
        if entry not in self._waiting(self._at):
            return f"{name} waits for the turn of its own class."
        if score == state.scores[self._next]:
            return f"{name} has the same score, and a tie goes to the earlier box."
        fell = f"has fallen from {number(trace.scores[entry])} to"
        return f"{name} {'has only' if score == trace.scores[entry] else fell} {number(score)}."

    def mark(self, picked: Collection[int]) -> Marking:
        trace, correct = self.trace, set(picked) == self.answer
        name, score = trace.name(self._next), number(trace.final.scores[self._next])
        reasons = [self._why_not(row) for row in picked if row not in self.answer]
        reasons += [trace.steps[self._at].sentence, f"That leaves {name}, {score}, as the best."]
        return Marking(correct, f"{_opening(correct, picked)}: {name} is next.", reasons)


class KeptBoxes(Prediction):
    """Name the boxes that are kept. A second lane is the method to contrast the answer with."""

    many, held_at, revealed_at = True, 0, -1

    def __init__(self, scene: Scene, lanes: Sequence[Settings]) -> None:
        super().__init__(scene, lanes)
        self.answer = frozenset(self.trace.result.indices.tolist())
        self.prompt = f"Which boxes does {lanes[0].method.title} keep?"

    @cached_property
    def _contrast(self) -> Comparison:
        others = (record(self.scene.detections, lane) for lane in self.lanes[1:])
        return Comparison([self.trace, *others])

    def is_telling(self) -> bool:
        if len(self.lanes) > 1:
            return len(self.answer) > 1 and self._contrast.count(Agreement.FATES_DIFFER) > 0
        just_the_best = np.argsort(-self.scene.detections.best_scores)[: len(self.answer)]
        return len(self.answer) > 1 and self.answer != set(just_the_best.tolist())

    def _why(self, entry: int) -> str:
        """The trace's reason or, for a box kept whole, why its closest rival did not remove it."""
        trace = self.trace
        outcome = trace.outcome(entry)
        if outcome.fate != Fate.KEPT or outcome.by:
            return trace.reason(entry)
        pairs = trace.pairs()
        rivals = pairs.second == entry
        if trace.per_row > 1:
            rivals &= trace.labels[pairs.first] == trace.labels[entry]
        if not rivals.any():
            return f"{trace.name(entry)} is kept: no better box touches it."
        rival = int(pairs.first[rivals][pairs.overlap[rivals].argmax()])
        escape = Comparison([trace]).escape(0, entry, rival)
        return (
            f"{trace.name(entry)} is kept. Its closest better box is {trace.name(rival)}{escape}."
        )

    def _about(self, row: int) -> str:
        entries = np.flatnonzero(self.trace.rows == row)
        scored = entries[self.trace.scores[entries] != 0].tolist() or entries[:1].tolist()
        return " ".join(map(self._why, scored))

    def mark(self, picked: Collection[int]) -> Marking:
        wrong = sorted(self.answer ^ set(picked))
        shown = wrong or [row for row in range(len(self.scene.detections)) if row not in picked]
        reasons = [self._about(row) for row in shown[:_MOST_REASONS]]
        differing = self._contrast.count(Agreement.FATES_DIFFER)
        reasons += [row.reason for row in self._contrast.rows(0, min(differing, 2))]
        per_row = self.trace.per_row
        kept = listed([self.trace.row_name(row * per_row) for row in sorted(self.answer)])
        opening = _opening(not wrong, picked)
        return Marking(not wrong, f"{opening}: it keeps {kept or 'nothing'}.", reasons)


class Challenge:
    """Find a value of one setting that keeps every object once, and nothing else."""

    def __init__(self, scene: Scene, lanes: Sequence[Settings], name: str) -> None:
        self.scene, self.lanes, self.setting = scene, lanes, lanes[0].method.settings[name]
        label = in_sentence(self.setting.label)
        self.prompt = f"Set the {label} so that every object is kept, with no duplicate."

    @cached_property
    def solutions(self) -> list[tuple[float, float]]:
        """The stretches of the slider that work, found by trying it in hundredths."""
        assert self.setting.slider is not None
        least, most, step = self.setting.slider
        step = max(step, 0.01)
        values = np.arange(least, most + step / 2, step).round(6).tolist()
        stretches = (list(stretch) for works, stretch in groupby(values, self._works) if works)
        return [(stretch[0], stretch[-1]) for stretch in stretches]

    def _works(self, value: float) -> bool:
        settings = _with(self.lanes[0], self.setting.name, value)
        return tally(matches(self.scene, settings, run(self.scene.detections, settings))).perfect

    def is_telling(self) -> bool:
        """The slider starts wrong, and neither of its ends is an answer."""
        assert self.setting.slider is not None
        start, ends = self.lanes[0][self.setting.name], self.setting.slider[:2]
        return not any(self._works(value) for value in (start, *ends))

    def is_clear(self) -> bool:
        return min((high - low for low, high in self.solutions), default=0) >= 2 * MARGIN

    def solution(self) -> str:
        ranges = [f"from {setting(low)} to {setting(high)}" for low, high in self.solutions]
        return f"Any value {' or '.join(ranges)} works."

    def mark(self, trace: Trace) -> Marking:
        marking = mark_against_truth(self.scene, trace)
        return marking._replace(reasons=[self.solution()]) if marking.correct else marking
