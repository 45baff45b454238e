"""Why one box ended as it did, in a sentence."""

from collections.abc import Callable

from nms_core.engine.narration import NAMED, Decision
from nms_core.engine.sorted_candidates import Kind
from nms_core.methods import Settings
from nms_core.model.wording import against, listed, number, setting
from nms_core.trace.replay import FATE_AFTER


def _change(score: float, about: list[Decision], name: Callable[[int], str], measure: str) -> str:
    """What other boxes did to this one's score, or nothing."""
    decays = sorted((d for d in about if d.kind == Kind.DECAY), key=lambda d: d.weight)
    if decays:
        causes = [
            f"× {number(d.weight)} from {name(d.by)} at {measure} {number(d.overlap)}"
            for d in decays[:NAMED]
        ]
        final = number(min(d.score for d in decays))
        return f"its score decays from {number(score)} to {final} ({listed(causes, len(decays))})"
    if moves := [d for d in about if d.kind == Kind.MOVE]:
        members = listed([name(d.by) for d in moves[:NAMED]], len(moves))
        return f"it was fused with {members}, for a mean score of {number(moves[-1].score)}"
    return ""


def reason(
    score: float,
    about: list[Decision],
    settings: Settings,
    name: Callable[[int], str],
    measure: str,
) -> str:
    """The words that follow a box's name, from its input score and the decisions about it."""
    last = [decision for decision in about if decision.kind in FATE_AFTER][-1]
    change, floor = _change(score, about, name, measure), settings["score_threshold"]
    if last.kind in (Kind.SUPPRESS, Kind.MERGE):
        verb = "suppressed by" if last.kind == Kind.SUPPRESS else "merged into the fused box of"
        threshold = settings.keywords.get("iou_threshold")
        amount = number(last.overlap) if threshold is None else against(last.overlap, threshold)
        full_measure = measure + settings.method.measure_suffix
        return f"is {verb} {name(last.by)}: their {full_measure} is {amount}."
    if last.kind == Kind.DROP:
        return f"is dropped: {change}, under the score threshold of {setting(floor)}."
    if last.kind == Kind.NO_OBJECTNESS:
        return "takes no part: its objectness is 0."
    if last.kind == Kind.TOO_LOW:
        if score >= settings.least_score:
            return "takes no part: its probability is 0."
        return f"does not pass the score threshold from the start: {against(score, floor)}."
    if last.kind == Kind.CAP:
        if len(about) == 1:
            return f"is capped: only the best {settings['top_k']:,} enter (top_k)."
        return f"is capped: only the best {settings['max_detections']:,} come out (max_detections)."
    if change:
        return f"is kept: {change}."
    return f"is kept with its score of {number(score)}: no better box removed or decayed it."
