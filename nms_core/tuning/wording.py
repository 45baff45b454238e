"""Advice in sentences, the same for the page, the command line, notebooks and the report."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nms_core.evaluation.error_analysis import Errors
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import Metrics
from nms_core.evaluation.scope import Scope
from nms_core.methods import Settings
from nms_core.model.wording import counted, listed, some_of
from nms_core.tuning.goals import Goal, Limit
from nms_core.tuning.parameter_grids import variant_title
from nms_core.tuning.per_class import PerClass
from nms_core.tuning.recommendation import Recommendation, Verdict
from nms_core.tuning.resampling import FEWEST_GROUPS, Gain
from nms_core.tuning.search import GoalSweep
from nms_core.tuning.thresholds import roundest

if TYPE_CHECKING:
    from nms_core.tuning.models import ModelComparison

_HEADLINES = {
    Verdict.REAL: "The gain is real",
    Verdict.SMALL: "The gain is steady, but too small to matter",
    Verdict.NOISE: "The difference is noise",
    Verdict.WORSE: "Today's settings do better",
    Verdict.REACHES_FLOOR: "This {meets}; today's settings miss it",
    Verdict.SAFER: "This {meets} with more to spare than today's settings",
    Verdict.OUT_OF_REACH: "No setting {meets}",
    Verdict.UNTESTED: "Too few images to tell",
}
_CONCLUSIONS = {
    Verdict.SMALL: " Another set of images would move the figure itself by more than that.",
    Verdict.NOISE: " These images give no reason to change.",
    Verdict.WORSE: " Keep today's settings.",
}
_PER_IMAGE = ("count_error", "cost", "false_alarms_per_image")
_SHAPE_NOUNS = {"boxes": "box", "rotated boxes": "rotated box", "masks": "mask"}


def figure(name: str, value: Any, signed: bool = False) -> str:
    """One metric's value, or its change."""
    if value is None or np.isnan(value):
        return "–"
    sign, digits = "+" if signed else "", 2 if name in _PER_IMAGE else 3
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


def spelled(value: float) -> str:
    """A setting in full, since scores near 1 may need every digit."""
    return f"{value:.2f}" if round(value, 2) == value else np.format_float_positional(value)


def lower_first(label: str) -> str:
    return label if not label[1:2].islower() else label[0].lower() + label[1:]


def main_values(settings: Settings) -> dict[str, str]:
    """The settings that tuning chooses, by label."""
    names = [settings.swept.name] if settings.swept else []
    return {
        settings.method.settings[name].label: "none" if value is None else spelled(value)
        for name in [*names, "score_threshold"]
        for value in [settings[name]]
    }


def describe(settings: Settings) -> str:
    values = [f"{lower_first(label)} {value}" for label, value in main_values(settings).items()]
    return f"{variant_title(settings)}: {', '.join(values)}"


def change_of(goal: Goal, gain: Gain) -> tuple[str, str]:
    """The change in the goal's metric, and its interval."""
    sign = -1 if goal.lower_is_better else 1
    low, high = (figure(goal.name, end, True) for end in sorted(sign * np.array(gain.interval)))
    return figure(goal.name, sign * gain.estimate, True), f"{low} to {high}"


def _limit_noun(goal: Goal) -> str:
    if len(goal.limits) > 1:
        return "pair of limits"
    return "floor" if goal.max_false_alarms is None else "limit on false alarms"


def _limited(goal: Goal, metrics: Metrics) -> str:
    """Such as "a precision of 0.912"."""

    def one(limit: Limit) -> str:
        value, digits = float(metrics[limit.metric]), 3 if limit.is_floor else 2
        while digits < 9 and value != limit.bound == round(value, digits):
            digits += 1
        if limit.is_floor:
            return f"a {limit.metric} of {value:.{digits}f}"
        return f"{value:.{digits}f} false alarms per image"

    return listed([one(limit) for limit in goal.limits])


def choice_title(advice: Recommendation) -> str:
    if advice.unchanged and advice.verdict is not Verdict.OUT_OF_REACH:
        return "Keep today's settings"
    return {
        Verdict.NOISE: "Best on these images, though not clearly better than today's",
        Verdict.WORSE: "Best on these images only",
        Verdict.OUT_OF_REACH: "The nearest setting",
    }.get(advice.verdict, "What to set")


def headline(advice: Recommendation) -> str:
    goal, verdict = advice.goal, advice.verdict
    if advice.unchanged and verdict is Verdict.NOISE:
        return "Nothing better was found" if advice.floor_assured is False else "Nothing to change"
    if verdict is Verdict.UNTESTED and advice.groups.count < len(advice.evaluator):
        return "Too few different scenes to tell"
    verb = "reaches" if goal.max_false_alarms is None else "keeps"
    meets = f"{verb} the {_limit_noun(goal)}"
    if verdict in (Verdict.REACHES_FLOOR, Verdict.SAFER) and not advice.floor_assured:
        meets += " on these images"
    return _HEADLINES[verdict].format(meets=meets)


def gain_sentence(advice: Recommendation) -> str:
    goal, gain, verdict, groups = advice.goal, advice.gain, advice.verdict, advice.groups
    if verdict is Verdict.OUT_OF_REACH:
        ease = "Lower the floor" if goal.max_false_alarms is None else "Ease the limits"
        return f"The nearest has {_limited(goal, advice.metrics)}. {ease}, or improve the detector."
    if gain is None:
        images = counted(len(advice.evaluator), "image")
        if groups.count < len(advice.evaluator):
            images += f" in {counted(groups.count, 'group')}"
        return (
            f"With {images}, too few can be held out to test the choice, so the figures flatter"
            f" it. Label at least {FEWEST_GROUPS} images that are unlike each other."
        )
    if advice.unchanged:
        return "Today's settings are as good as the middle of the best plateau."
    change, interval = change_of(goal, gain)
    return (
        f"On images that did not choose the settings, {lower_first(goal.metric_title)} changes by"
        f" {change} (95% interval for as many new images: {interval})."
    ) + _CONCLUSIONS.get(verdict, "")


def floor_sentence(advice: Recommendation) -> str:
    goal, noun = advice.goal, _limit_noun(advice.goal)
    if advice.floor_assured is None or advice.verdict is Verdict.OUT_OF_REACH:
        return ""
    here = f"These images give {_limited(goal, advice.metrics)}"
    if advice.floor_assured:
        return f"{here}: enough to spare that the {noun} holds on 9 in 10 new sets like them."
    if advice.test and not advice.test.floor_held:
        return f"{here}, but the {noun} cannot be promised for other images."
    remedy = "No number of images could promise it, as there is nothing to spare."
    if advice.images_needed:
        remedy = f"That would take about {advice.images_needed:,} labelled images like these."
    return f"{here}, but the {noun} cannot be promised for new images. {remedy}"


def test_sentence(advice: Recommendation) -> str:
    if (test := advice.test) is None:
        return ""
    goal, gain, images = advice.goal, test.gain, counted(len(test.groups.of_image), "image")
    old, new = (figure(goal.name, goal.of(side)) for side in (gain.before, gain.after))
    sentence = f"On the test set's {images}, {lower_first(goal.metric_title)} "
    if advice.unchanged:
        sentence += f"is {new}."
    elif test.telling:
        change, interval = change_of(goal, gain)
        sentence += f"goes from {old} to {new} ({change}; 95% interval {interval})."
    else:
        sentence += f"goes from {old} to {new}; they are too few for an interval."
    if test.floor_held is None:
        return sentence
    outcome = "holds" if test.floor_held else "is missed"
    return f"{sentence} The {_limit_noun(goal)} {outcome} there, with {_limited(goal, gain.after)}."


def cost_sentence(advice: Recommendation) -> str:
    old, new, parts = advice.today_metrics, advice.metrics, []
    for noun, name in ("miss", "misses"), ("false alarm", "false_alarms"):
        change = int(new[name] - old[name])
        number, nouns = counted(abs(change), noun).split(" ", 1)
        amount = f"{number} {'fewer' if change < 0 else 'more'}" if change else "as many"
        parts.append(f"{amount} {nouns}")
    return ", ".join(parts).capitalize()


def judging_sentence(evaluator: Evaluator) -> str:
    images = counted(len(evaluator), "image")
    objects = counted(int(evaluator.counted.sum()), "object")
    return (
        f"On {images} with {objects}. A {_SHAPE_NOUNS[evaluator.judged_on]} is a hit (a true"
        f" positive) from matching IoU {evaluator.matching_iou:g}."
    )


def search_sentence(advice: Recommendation) -> str:
    among = f"among {advice.tried:,} settings of {counted(len(advice.ranking()), 'method')}"
    if advice.verdict is Verdict.OUT_OF_REACH:
        return f"The nearest to the {_limit_noun(advice.goal)}, {among}."
    if advice.unchanged:
        return f"Nothing clearly better {among}."
    if advice.floor_assured:
        return f"The best that safely keeps the {_limit_noun(advice.goal)}, {among}."
    return f"The middle of the best plateau, {among}."


def ceiling_sentence(evaluator: Evaluator, result: Errors) -> str:
    now, perfect, most = (
        figure("recall", flags.sum() / evaluator.counted.sum())
        for flags in (result.found, result.oracle_found, result.proposed)
    )
    return (
        f"Recall is {now}. A perfect NMS would reach {perfect} at this score threshold, and {most}"
        " with none. Beyond that, only a better detector helps."
    )


def _stretch(good: Any, at: int) -> tuple[int, int]:
    gaps = np.flatnonzero(~good)
    return gaps[gaps < at].max(initial=-1) + 1, gaps[gaps > at].min(initial=len(good)) - 1


def plateau_ranges(sweep: GoalSweep, settings: Settings | None = None) -> dict[str, str]:
    """By label, how far each setting can move from the middle while the other stays.

    Empty if `settings` are given and are not that middle.
    """
    grid, (row, column), middle = sweep.grid, sweep.cell, sweep.settings
    settings, ranges = settings or middle, {}
    low, high = _stretch(sweep.plateau[row], column)
    threshold, swept = settings["score_threshold"], middle.swept
    if variant_title(settings) != grid.title or threshold is None:
        return {}
    if swept:
        if settings[swept.name] != middle[swept.name]:
            return {}
        first, last = _stretch(sweep.plateau[:, column], row)
        if first < last:
            ranges[swept.label] = f"{spelled(grid.values[first])} to {spelled(grid.values[last])}"
    start, end = grid.thresholds[low], grid.thresholds[high]
    if start <= threshold <= end and start < end:  # round both ends inwards
        start = roundest(start, start + (threshold - start) / 3) if low else start
        end = roundest(end - (end - threshold) / 3, end)
        ranges["Score threshold"] = f"{spelled(start)} to {spelled(end)}"
    return ranges


def plateau_sentence(advice: Recommendation) -> str:
    spans = plateau_ranges(advice.sweep, advice.recommended)
    if not spans:
        return ""
    noise = figure(advice.goal.name, advice.sweep.noise)
    within = f", within the noise of ±{noise}" if advice.sweep.noise else ""
    ranges = " or ".join(f"{lower_first(name)} {span}" for name, span in spans.items())
    return f"As good{within}: {ranges}."


def per_class_sentence(advice: Recommendation, tried: PerClass) -> str:
    change, interval = change_of(advice.goal, tried.gain)
    conclusion = "That is a real gain" if advice.per_class else "That is too little to count"
    if not advice.goal.met(tried.gain.after):
        conclusion = f"But there they miss the {_limit_noun(advice.goal)}"
    return (
        f"Settings of their own for {counted(len(tried.overrides), 'class')} change held-out"
        f" {lower_first(advice.goal.metric_title)} by a further {change} (95% interval"
        f" {interval}). {conclusion}."
    )


def override_texts(advice: Recommendation, offer: PerClass) -> dict[str, str]:
    """By class name, what differs."""
    known, name = offer.settings.method.settings, advice.evaluator.truth.items.class_name
    return {
        name(label): listed(
            [f"{lower_first(known[k].label)} {spelled(own[k])}" for k in sorted(own)]
        )
        for label, own in offer.overrides.items()
    }


def missing_labels_sentence(advice: Recommendation) -> str:
    suspects = advice.suspects
    if not suspects.suspected:
        return ""
    return (
        f"Objects may be missing from the labels: {suspects.confident:,} false alarms (false"
        " positives) lie apart from every labelled object, yet score higher than half of the hits."
        " If they are real, this advice sets the score threshold too high. Look at them first."
    )


def groups_sentence(advice: Recommendation) -> str:
    groups, images = advice.groups, len(advice.evaluator)
    if groups.count == images:
        return ""
    kind = "belong to" if groups.named else "include near-duplicate frames, and form"
    return (
        f"The {images:,} images {kind} {counted(groups.count, 'group')}. Each group is held out"
        " and resampled as one."
    )


def scope_sentence(scope: Scope) -> str:
    if scope.labels is None:
        return ""
    judged = some_of([scope.known[label] for label in scope.labels])
    if scope.chosen:
        return f"Only {judged} {'is' if len(scope.labels) == 1 else 'are'} judged and kept."
    return (
        f"The ground truth has no labels for {counted(len(scope.left_out), 'class')} of the"
        f" candidates ({some_of(scope.left_out)}). Judging and exports leave those out."
    )


def masks_sentence(advice: Recommendation) -> str:
    if (gain := advice.mask_gain) is None:
        return ""
    change, interval = change_of(advice.goal, gain)
    worth = advice.recommended.uses_masks
    conclusion = "Mask NMS is not worth its cost here."
    if gain.real and worth:
        conclusion = "Mask NMS is worth it."
    elif worth:
        conclusion = "Suppressing on boxes may do as well."
    return (
        f"Suppressing on masks instead of boxes, each at its best, changes held-out"
        f" {lower_first(advice.goal.metric_title)} by {change} (95% interval {interval})."
        f" {conclusion}"
    )


def models_sentence(comparison: "ModelComparison", other: str) -> str:
    best, lead = comparison.best, comparison.leads[other]
    goal = comparison.advice[best].goal
    if lead is None:
        return f"{best} leads {other} here, but the images are too few to tell."
    if not goal.met(comparison.advice[other].metrics) and goal.met(comparison.advice[best].metrics):
        return (
            f"{best} is better than {other}, which misses the {_limit_noun(goal)} at any setting."
        )
    change, interval = change_of(goal, lead)
    finding = (
        f"{best} is better than {other}"
        if lead.real
        else f"{best} and {other} cannot be told apart"
    )
    return (
        f"{finding}: with each at its own best settings, held-out {lower_first(goal.metric_title)}"
        f" differs by {change} (paired 95% interval {interval})."
    )


def cap_note(over_cap: float, cap: int | None) -> str:
    return (
        f"AP leaves out {counted(int(over_cap), 'kept box')}: as COCO does, it looks only"
        f" at the best {cap} of each class in each image. That cap can be lifted."
    )


def shapes_note(evaluator: Evaluator) -> str:
    ours, theirs = (
        side.items.corners is not None for side in (evaluator.candidates, evaluator.truth)
    )
    if ours == theirs or evaluator.on_masks:
        return ""
    side = "candidates are" if ours else "ground truth is"
    return f"Only the {side} rotated, so boxes are matched by their upright bounds."


def notes(advice: Recommendation) -> list[str]:
    """What else a reader should know before acting."""
    found = [scope_sentence(advice.evaluator.scope), groups_sentence(advice)]
    found += [masks_sentence(advice), shapes_note(advice.evaluator), *advice.support.notes]
    if over_cap := max(advice.metrics.over_cap, advice.today_metrics.over_cap):
        found.append(cap_note(float(over_cap), advice.evaluator.ap_cap))
    lowest = advice.recommended["score_threshold"] or 0
    if advice.goal.ranked and (advice.today["score_threshold"] or 0) > lowest:
        found.append(
            "AP never falls when weak boxes are added, so some of this gain comes from the lower"
            " score threshold alone. For boxes that people will look at, tune for F1."
        )
    return list(filter(None, found))
