"""Run a student's code and check it. Only the site's worker calls this, in their own browser."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import msgspec

from nms_core.addresses import links
from nms_core.lessons.checker import Report, check
from nms_core.lessons.checker.calling import described
from nms_core.methods import configure
from nms_core.model.errors import InputError
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session

FUNCTION = "nms"
_MOST_PRINTED = 4_000  # characters


class Submission(msgspec.Struct):
    code: str
    method: str


class _Printed(io.StringIO):
    """Keeps only the start, because a `print` in a loop runs for every scene."""

    def write(self, text: str) -> int:
        super().write(text[: max(_MOST_PRINTED - self.tell(), 0)])
        return len(text)


def _report(submission: Submission) -> Report:
    names: dict[str, Any] = {"__name__": "your_code"}
    try:
        exec(compile(submission.code, "your code", "exec"), names)
    except (Exception, SystemExit) as error:
        raise InputError(f"Your code cannot be loaded. {described(error)}.") from None
    if not callable(names.get(FUNCTION)):
        raise InputError(f"Your code needs a function called {FUNCTION}.")
    return check(names[FUNCTION], submission.method)


def checked(sent: str) -> str:
    """The report and, for the smallest failure, a player at the step where the two part."""
    submission, printed = msgspec.json.decode(sent, type=Submission), _Printed()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            report = _report(submission)
    except InputError as error:
        return msgspec.json.encode({"text": str(error), "printed": printed.getvalue()}).decode()
    reply = {"passed": report.passed, "text": str(report), "printed": printed.getvalue()}
    if report.failures and len(report.failures[0].boxes):
        failure = report.failures[0]
        session = Session(failure.scene)
        session.offer(failure.scene, [configure(failure.method, **failure.settings)])
        options = PlayerOptions("lanes", ("scene", "iou", "scores"), step=failure.step)
        reply |= {
            "player": msgspec.Raw(session.payload(options)),
            "link": links.to_query(failure.scene, failure.step),
        }
    return msgspec.json.encode(reply).decode()
