"""Call someone's function once, and say plainly what went wrong if it gave no usable answer."""

import io
import sys
import sysconfig
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple

import numpy as np

from nms_core.lessons.checker.cases import Case
from nms_core.model.checks import as_array
from nms_core.model.errors import InputError

Kind = Literal["wrong", "exception", "changed input", "endless loop", "unusable answer"]
SECONDS = 3.0

_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<frozen")
_LINES_BEFORE_THE_CLOCK = 100  # so that a first call may import or compile at leisure


class Trouble(NamedTuple):
    kind: Kind
    message: str


class _OutOfTime(BaseException):
    """Not an Exception, which the function might catch."""


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """A trace function can stop a loop in any thread, and in a browser. A signal cannot."""
    lines, deadline = 0, np.inf

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        nonlocal lines, deadline
        if event == "call" and frame.f_code.co_filename.startswith(_LIBRARIES):
            return None
        lines += 1
        if lines == _LINES_BEFORE_THE_CLOCK:
            deadline = time.monotonic() + seconds
        if time.monotonic() > deadline:
            raise _OutOfTime
        return on_line

    outer = sys.gettrace()
    sys.settrace(on_line)
    try:
        return call()
    finally:
        sys.settrace(outer)


def described(error: BaseException) -> str:
    """ "IndexError: …, at line 7 of my_nms.py": the last place that is the author's own."""
    ours = (*_LIBRARIES, str(Path(__file__).parents[2]))
    places = traceback.extract_tb(error.__traceback__)
    own = [place for place in places if not place.filename.startswith(ours)]
    where = f", at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
    return f"{type(error).__name__}: {str(error).strip()[:300].rstrip('.')}".rstrip(": ") + where


def _as_answer(returned: Any, count: int, gives_scores: bool) -> np.ndarray | str:
    """Rows or scores, or what is wrong with them."""
    wanted = f"one score for each of the {count} boxes" if gives_scores else "the rows to keep"
    try:
        values = as_array(list(returned) if isinstance(returned, set) else returned, "answer")
        numbers = values.astype(float)
    except (InputError, TypeError, ValueError):
        values = numbers = np.zeros(())
    if numbers.ndim == 2 and numbers.shape[1] == 1:  # as older OpenCV does
        numbers = numbers[:, 0]
    if not numbers.size and (not gives_scores or not count):
        return np.empty(0, int)
    if numbers.ndim != 1 or (gives_scores and len(numbers) != count):
        got = f"an array of shape {numbers.shape}" if numbers.ndim else f"{returned!r:.60}"
        return f"It returned {got}, not {wanted}."
    if gives_scores:
        return numbers
    if values.dtype == bool:
        return f"It returned True and False, not {wanted}: np.flatnonzero turns one into the other."
    if not np.isin(numbers, np.arange(count)).all():
        return f"It returned {numbers.tolist()!r:.80}, but the rows run from 0 to {count - 1}."
    if len(set(numbers)) < len(numbers):
        return f"It returned a row twice: {numbers.astype(int).tolist()!r:.80}."
    return numbers.astype(int)


def answer(
    function: Callable[..., Any], case: Case, gives_scores: bool, patience: float = 1
) -> np.ndarray | Trouble:
    boxes, scores = case.boxes.copy(), case.scores.copy()
    seconds = SECONDS * patience * (1 + len(boxes) ** 2 / 1_000)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            returned = _within(seconds, lambda: function(boxes, scores, case.value))
    except _OutOfTime:
        return Trouble(
            "endless loop",
            "It did not finish, so it seems to be an endless loop. Each round must take its"
            " sentinel out of the boxes that remain, even one that has no area.",
        )
    except (Exception, SystemExit) as error:
        return Trouble("exception", f"It raised {described(error)}.")
    for name, given, original in (("boxes", boxes, case.boxes), ("scores", scores, case.scores)):
        if not np.array_equal(given, original):
            return Trouble(
                "changed input", f"It changed its input, {name}. Work on {name}.copy() instead."
            )
    usable = _as_answer(returned, len(boxes), gives_scores)
    return Trouble("unusable answer", usable) if isinstance(usable, str) else usable
