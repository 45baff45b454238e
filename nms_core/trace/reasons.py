"""Why one box ended as it did: as facts, and in a sentence."""

from collections.abc import Callable
from typing import NamedTuple

from nms_core.engine.log import Kind
from nms_core.engine.narration import NAMED, Decision
from nms_core.methods import Settings
from nms_core.model.wording import against, beside, listed, number, product, setting
from nms_core.trace.replay import FATE_AFTER, Fate


class Cause(NamedTuple):
    """What became of one entry, and through whom."""

    fate: Fate
    score: float  # as it came in
    final: float  # the last score that it had
    by: tuple[int, ...]  # the entry that removed or absorbed it; else those that decayed it
    overlap: float | None  # with the entry that removed or absorbed it
    decays: tuple[Decision, ...]  # the harshest first
    fused: tuple[int, ...]  # the entries that were merged into it
    limit: str | None  # the setting that cut it: "top_k", "max_detections" or "score_threshold"


def cause_of(score: float, about: list[Decision], settings: Settings) -> Cause:
    """From an entry's input score and the decisions about it."""
    last = [decision for decision in about if decision.kind in FATE_AFTER][-1]
    fate = FATE_AFTER[Kind(last.kind)]
    decays = tuple(sorted((d for d in about if d.kind == Kind.DECAY), key=lambda d: d.weight))
    fused = tuple(d.by for d in about if d.kind == Kind.MOVE)
    final = [score, *(d.score for d in about if d.score == d.score)][-1]  # NaN is no score
    if fate in (Fate.SUPPRESSED, Fate.MERGED):
        return Cause(fate, score, final, (last.by,), last.overlap, decays, fused, None)
    limit = None
    if fate == Fate.CAPPED:
        limit = "top_k" if len(about) == 1 else "max_detections"
    elif fate == Fate.DECAYED or (fate == Fate.TOO_LOW and score < settings.least_score):
        limit = "score_threshold"
    return Cause(fate, score, final, tuple(d.by for d in decays), None, decays, fused, limit)


def _change(cause: Cause, settings: Settings, name: Callable[[int], str], measure: str) -> str:
    """What other boxes did to this one's score, or nothing."""
    final = beside(cause.final, settings["score_threshold"])
    if cause.decays:
        numbers = [cause.score, *(d.weight for d in cause.decays)]
        first, *weights, final = product(numbers, cause.final, settings["score_threshold"])
        factors = [
            f"× {weight} from {name(d.by)} at {measure} {number(d.overlap)}"
            for d, weight in zip(cause.decays[:NAMED], weights, strict=False)
        ]
        return f"its score decays from {first} to {final} ({listed(factors, len(cause.decays))})"
    if cause.fused:
        members = listed([name(member) for member in cause.fused[:NAMED]], len(cause.fused))
        if not settings.method.rescales:
            return f"it grew to enclose {members}"
        return f"it was fused with {members}, for a mean score of {final}"
    if cause.final != cause.score:
        return f"only one source saw it, so its score goes from {number(cause.score)} to {final}"
    return ""


def reason(cause: Cause, settings: Settings, name: Callable[[int], str], measure: str) -> str:
    """The words that follow a box's name."""
    change, floor = _change(cause, settings, name, measure), settings["score_threshold"]
    if cause.overlap is not None:
        verb = "suppressed by" if cause.fate == Fate.SUPPRESSED else "merged into the fused box of"
        threshold = settings.keywords.get("iou_threshold")
        amount = number(cause.overlap) if threshold is None else against(cause.overlap, threshold)
        full_measure = measure + settings.method.measure_suffix
        return f"is {verb} {name(cause.by[0])}: their {full_measure} is {amount}."
    if cause.fate == Fate.DECAYED:
        return f"is dropped: {change}, under the score threshold of {setting(floor)}."
    if cause.fate == Fate.NO_OBJECTNESS:
        return "takes no part: its objectness is 0."
    if cause.limit == "score_threshold":
        return f"does not pass the score threshold from the start: {against(cause.score, floor)}."
    if cause.fate == Fate.TOO_LOW:
        return "takes no part: its probability is 0."
    if cause.limit:
        way = "enter" if cause.limit == "top_k" else "come out"
        return f"is capped: only the best {settings[cause.limit]:,} {way} ({cause.limit})."
    if change:
        return f"is kept: {change}."
    return f"is kept with its score of {number(cause.score)}: no better box removed or decayed it."
