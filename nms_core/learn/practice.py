"""An exercise as a student meets it: what the player shows, and the question beside it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import msgspec

from nms_core.lessons.exercises import Challenge, Prediction
from nms_core.lessons.fresh import exercise
from nms_core.lessons.lesson import LessonPart
from nms_core.lessons.marking import Marking
from nms_core.model.wording import box_name, listed
from nms_core.player.payload import PlayerOptions
from nms_core.trace import Trace

Result = Literal["right", "wrong", "answer shown"]

# A class works through the same exercises in the same order, so each is made once for all.
shared_exercise = lru_cache(maxsize=128)(exercise)


class Question(msgspec.Struct):
    prompt: str
    rule: str = ""
    status: str = ""
    action: str = ""  # the button that reveals the answer, until there is nothing to reveal
    ready: bool = False  # there is an answer to check
    marking: Marking | None = None
    result: Result | None = None  # what goes into the marks


def player_options(
    asked: Prediction | Challenge, part: LessonPart, revealed: bool
) -> PlayerOptions:
    if isinstance(asked, Challenge):
        return PlayerOptions("lanes", part.panels, sliders=part.sliders, step=-1, hints=revealed)
    if revealed:
        return PlayerOptions("lanes", part.panels, step=asked.revealed_at)
    return PlayerOptions(
        "predict",
        ("scene", "iou", "scores"),
        step=-1,
        until=asked.held_at,
        many=asked.many,
        prompt="Click each box that survives." if asked.many else "Click the next sentinel.",
    )


def prediction(asked: Prediction, picks: Sequence[int], revealed: bool) -> Question:
    lane = asked.lanes[0]
    picked = sorted({row for row in picks if 0 <= row < len(asked.scene.detections)})
    question = Question(asked.prompt, f"The rule: {lane.method.formula(lane.values)}")
    if picked:
        question.status = f"Picked: {listed([box_name(row) for row in picked])}."
    if revealed:
        question.marking = marking = asked.mark(picked)
        question.result = "right" if marking.correct else "wrong" if picked else "answer shown"
    elif picked:
        question.action, question.ready = "Check my answer", True
    else:
        question.action, question.status = "Show the answer", "Nothing is picked yet."
    return question


def challenge(asked: Challenge, trace: Trace | None, settled: bool, revealed: bool) -> Question:
    """A slider that only passes over the answer has not found it, so it must be `settled`."""
    question = Question(asked.prompt, marking=None if trace is None else asked.mark(trace))
    solved = question.marking is not None and question.marking.correct
    if revealed:
        question.status, question.result = "" if solved else asked.solution(), "answer shown"
    elif not solved:
        question.action = "Show the answer"
    elif settled:
        question.result = "right"
    return question
