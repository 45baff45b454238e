"""Try an implementation on every case, then shrink and name what fails."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from nms_core.lessons.checker import variants
from nms_core.lessons.checker.calling import Kind, Trouble, answer
from nms_core.lessons.checker.cases import Case, cases
from nms_core.lessons.checker.report import Failure, Report
from nms_core.lessons.checker.variants import Variant
from nms_core.model.errors import InputError

METHODS = {"greedy": "iou_threshold", "soft": "sigma", "fast": "iou_threshold", "matrix": "sigma"}

_TOLERANCE = 1.1e-3  # passes float32, and Soft-NMS with or without its usual score threshold
_MOST_SHRUNK = 8
_TIE_ORDER = "Its tie order differs: among equal scores, ours takes the lower row first."
_OUTPUT_ORDER = "It returns the rows in an order other than best first."

Answer = np.ndarray | Trouble
Convention = tuple[Variant, ...]


class _Examiner:
    def __init__(self, function: Callable[..., Any], method: str) -> None:
        self.function, self.method = function, method
        self.gives_scores = METHODS[method] == "sigma"

    def ask(self, case: Case, patience: float = 1) -> Answer:
        return answer(self.function, case, self.gives_scores, patience)

    def expected(self, case: Case, edits: Convention, order: Sequence[int] = ()) -> np.ndarray:
        """The listing's answer, with ties broken in this order of rows."""
        rows = np.array(order or range(len(case.scores)), int)
        with np.errstate(all="ignore"):
            listing = variants.implementation(self.method, *edits)
            found = np.asarray(listing(case.boxes[rows], case.scores[rows], case.value))
        return found[np.argsort(rows)] if self.gives_scores else rows[found.astype(int)]

    def disputed(self, given: np.ndarray, expected: np.ndarray) -> np.ndarray:
        if self.gives_scores:
            return np.flatnonzero(~np.isclose(given, expected, rtol=0, atol=_TOLERANCE))
        return np.setxor1d(given, expected)

    def agrees(self, case: Case, given: Answer, edits: Convention, any_ties: bool = True) -> bool:
        if isinstance(given, Trouble):
            return False
        count = len(case.scores)
        tied = any_ties and len(set(case.scores)) < count  # only in traps of up to three boxes
        orders = permutations(range(count)) if tied else [()]
        return any(not len(self.disputed(given, self.expected(case, edits, by))) for by in orders)

    def shrink(self, case: Case, kind: Kind, conventions: Sequence[Convention]) -> Case:
        """Drop boxes while the fault stays, then look among those left for a still smaller set."""

        def fails(rows: Sequence[int]) -> bool:
            part = case.take(rows)
            given = self.ask(part, 0.1 if kind == "endless loop" else 1)
            if _kind(given) != kind:
                return False
            return not any(self.agrees(part, given, each) for each in conventions)

        rows, before = list(range(len(case.scores))), None
        while rows != before:
            before = rows
            for dropped in before[::-1]:
                fewer = [row for row in rows if row != dropped]
                rows = fewer if fewer and fails(fewer) else rows
        smaller = (part for size in range(1, len(rows)) for part in combinations(rows, size))
        return case.take(next(filter(fails, smaller), rows) if len(rows) <= 8 else rows)

    def likely_mistake(self, answers: list[tuple[Case, Answer]], wrong: int) -> Variant | None:
        """The known mistake that gives the function's own answers, on nearly every scene."""
        usable = [(case, given) for case, given in answers if _kind(given) == "wrong"]
        best, allowed = None, wrong // 5
        for convention in variants.conventions(self.method):
            for mistake in variants.mistakes(self.method):
                misses = 0
                for case, given in usable:
                    misses += not self.agrees(case, given, (mistake, *convention))
                    if misses > allowed:
                        break
                else:
                    best, allowed = mistake, misses - 1
        return best

    def failure(
        self, case: Case, given: Answer, ours: Convention, known: Variant | None
    ) -> Failure:
        scene = self.method, case.boxes, case.scores, {METHODS[self.method]: case.value}
        if isinstance(given, Trouble):
            return Failure(*scene, given.kind, given.message, np.empty(0, int))
        expected = self.expected(case, ours)
        theirs, right = given.round(3).tolist(), expected.round(3).tolist()
        verb = "gave the scores" if self.gives_scores else "kept the rows"
        message = f"It {verb} {theirs}, but the right answer is {right}."
        named = (known.name, known.explanation) if known else (None, "")
        return Failure(*scene, "wrong", message, self.disputed(given, expected), *named)


def _kind(given: Answer) -> Kind:
    return given.kind if isinstance(given, Trouble) else "wrong"


def _answers(examiner: _Examiner, scenes: list[Case]) -> Iterator[tuple[Case, Answer]]:
    for case in scenes:
        yield case, (given := examiner.ask(case))
        if _kind(given) == "endless loop":
            return  # each would cost seconds


def _failures(
    examiner: _Examiner, answers: list[tuple[Case, Answer]], ours: Convention
) -> tuple[int, tuple[Failure, ...]]:
    """How many scenes fail, and the smallest failure of each kind."""
    failed = [pair for pair in answers if not (pair[0].excuse or examiner.agrees(*pair, ours))]
    conventions = variants.conventions(examiner.method)
    # A scene that no convention explains shows the fault best.
    plain = [pair for pair in failed if not any(examiner.agrees(*pair, by) for by in conventions)]
    shown, excuses = (plain, conventions) if plain else (failed, [ours])
    failures = []
    for kind in dict.fromkeys(_kind(given) for _, given in shown):
        own = [pair for pair in shown if _kind(pair[1]) == kind]
        own = own[: _MOST_SHRUNK if kind == "wrong" else 1]
        case = min((examiner.shrink(case, kind, excuses) for case, _ in own), key=_size)
        given = own[0][1] if kind == "endless loop" else examiner.ask(case)
        if examiner.agrees(case, given, ours):  # it does not answer the same way twice
            case, given = own[0]
        known = examiner.likely_mistake(answers, len(failed)) if kind == "wrong" else None
        failures.append(examiner.failure(case, given, ours, known))
    return len(failed), tuple(sorted(failures, key=lambda failure: len(failure.scores)))


def _size(case: Case) -> int:
    return len(case.scores)


def check(function: Callable[..., Any], method: str = "greedy", seed: int = 0) -> Report:
    """Run an implementation of NMS on the traps and on seeded random scenes.

    Args:
        function: for `greedy` and `fast`, `function(boxes, scores, iou_threshold)` gives the kept
            rows. For `soft` and `matrix`, `function(boxes, scores, sigma)` gives n scores.
        method: `greedy`, `soft`, `fast` or `matrix`.
        seed: of the random scenes.
    """
    if method not in METHODS:
        raise InputError(f"{method!r} cannot be checked. These can: {', '.join(METHODS)}.")
    if not callable(function):
        raise InputError(f"check needs a function, not {function!r:.60}.")
    examiner, scenes = _Examiner(function, method), cases(method, seed)
    answers = list(_answers(examiner, scenes))
    ours = max(
        variants.conventions(method),
        key=lambda convention: sum(examiner.agrees(*pair, convention) for pair in answers),
    )
    wrong, failures = _failures(examiner, answers, ours)
    notes = [variant.explanation for variant in ours]
    for case, given in answers:
        if isinstance(given, Trouble) or not examiner.agrees(case, given, ours):
            notes.append(case.excuse)
        elif not examiner.agrees(case, given, ours, any_ties=False):
            notes.append(_TIE_ORDER)
        elif not examiner.gives_scores and (np.diff(case.scores[given]) > 0).any():
            notes.append(_OUTPUT_ORDER)
    # Beside a fault, what looks like a convention may be the fault again.
    conventions = () if failures else tuple(dict.fromkeys(filter(None, notes)))
    return Report(method, len(scenes), len(answers) - wrong, failures, conventions)
