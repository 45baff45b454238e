"""Advice in sentences, the same for the page, the command line and the report."""

from typing import Any

import numpy as np

from nms_core.evaluation.error_analysis import Blame
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import TITLES
from nms_core.methods import Settings
from nms_core.model.wording import counted, listed
from nms_core.model.wording import setting as spelled
from nms_core.tuning.advice import Advice, Study, Verdict
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import variant_title
from nms_core.tuning.per_class import PerClass
from nms_core.tuning.resampling import FEWEST_IMAGES, Gain
from nms_core.tuning.search import Grid

_HEADLINES = {
    Verdict.REAL: "The gain is real",
    Verdict.SMALL: "The gain is steady, but too small to matter",
    Verdict.NOISE: "The difference is noise",
    Verdict.WORSE: "Today's settings do better",
    Verdict.REACHES_FLOOR: "This reaches the floor; today's settings miss it",
    Verdict.OUT_OF_REACH: "No setting reaches the floor",
    Verdict.UNTESTED: "Too few images to tell",
}
_ADVICE = {
    Verdict.SMALL: " Another set of images would move the figure itself by more than that.",
    Verdict.NOISE: " These images give no reason to change.",
    Verdict.WORSE: " Keep today's settings.",
}


def figure(name: str, value: Any, signed: bool = False) -> str:
    """One metric's value, or its change."""
    if value is None or np.isnan(value):
        return "–"
    return f"{value:{'+' * signed}z.{2 if name == 'count_error' else 3}f}".replace("-", "−")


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
    low, high = (
        figure(goal.name, end, True) for end in sorted([sign * gain.low, sign * gain.high])
    )
    return figure(goal.name, sign * gain.estimate, True), f"{low} to {high}"


def headline(advice: Advice) -> str:
    if advice.unchanged and advice.verdict is Verdict.NOISE:
        return "Nothing to change"
    return _HEADLINES[advice.verdict]


def gain_sentence(advice: Advice) -> str:
    goal, gain, verdict = advice.goal, advice.gain, advice.verdict
    held = goal.held or goal.name
    if verdict is Verdict.OUT_OF_REACH:
        nearest = figure(held, getattr(advice.metrics, held))
        return f"The nearest has a {held} of {nearest}. Lower the floor, or improve the detector."
    if gain is None:
        return (
            f"With {counted(len(advice.evaluator), 'image')}, none can be held out to test"
            f" the choice, so the figures flatter it. Label at least {FEWEST_IMAGES}."
        )
    if advice.unchanged:
        return "Today's settings are already the middle of the best plateau."
    change, interval = change_of(goal, gain)
    sentence = (
        f"On images that did not choose the settings, {lower_first(goal.metric_title)} changes by"
        f" {change} (95% interval {interval})."
    )
    if goal.held:
        before, after = (figure(held, getattr(side, held)) for side in (gain.before, gain.after))
        sentence += f" {TITLES[held]} there goes from {before} to {after}"
        sentence += "." if goal.met(gain.after) else ", which falls short: raise the floor."
    return sentence + _ADVICE.get(verdict, "")


def cost_sentence(advice: Advice) -> str:
    old, new, parts = advice.today_metrics, advice.metrics, []
    for noun, name in ("miss", "misses"), ("false alarm", "false_alarms"):
        change = int(getattr(new, name) - getattr(old, name))
        number, nouns = counted(abs(change), noun).split(" ", 1)
        amount = f"{number} {'fewer' if change < 0 else 'more'}" if change else "as many"
        parts.append(f"{amount} {nouns}")
    return ", ".join(parts).capitalize()


def judging_sentence(evaluator: Evaluator) -> str:
    images, objects = (
        counted(len(evaluator), "image"),
        counted(int(evaluator.counted.sum()), "object"),
    )
    shape = "mask" if evaluator.on_masks else "box"
    return (
        f"On {images} with {objects}. A {shape} hits from matching IoU {evaluator.matching_iou:g}."
    )


def search_sentence(found: Study) -> str:
    methods = counted(len(found.ranking()), "method")
    choice = "The middle of the best plateau"
    if found.goal.held and found.goal.safely_met(found.metrics):
        choice = "The best safely over the floor"
    return f"{choice}, among {found.tried:,} settings of {methods}."


def ceiling_sentence(evaluator: Evaluator, result: Blame) -> str:
    now, perfect, most = (
        figure("recall", flags.sum() / evaluator.counted.sum())
        for flags in (result.found, result.reachable, result.proposed)
    )
    return (
        f"Recall is {now}. A perfect NMS would reach {perfect} at this score threshold, and {most}"
        " with none. Beyond that, only a better detector helps."
    )


def plateau_ranges(grid: Grid) -> dict[str, str]:
    """By label, how far each setting can move from the middle while the other stays."""
    family, (row, column) = grid.family, grid.cell
    lines = [(family.values, grid.plateau[:, column], row)] if family.vary else []
    lines.append((family.thresholds, grid.plateau[row], column))
    ranges = {}
    for label, (values, good, at) in zip(main_values(grid.settings), lines, strict=True):
        gaps = np.flatnonzero(~good)
        low, high = gaps[gaps < at].max(initial=-1) + 1, gaps[gaps > at].min(initial=len(good)) - 1
        if low < high:
            ranges[label] = f"{spelled(values[low])} to {spelled(values[high])}"
    return ranges


def plateau_sentence(advice: Advice) -> str:
    ranges = [f"{lower_first(name)} {span}" for name, span in plateau_ranges(advice.grid).items()]
    if not ranges:
        return "No neighbouring setting is as good."
    noise = figure(advice.goal.name, advice.grid.noise)
    within = f", within the noise of ±{noise}" if advice.grid.noise else ""
    return f"As good{within}: {' or '.join(ranges)}."


def per_class_sentence(advice: Advice, tried: PerClass) -> str:
    change, interval = change_of(advice.goal, tried.gain)
    classes = counted(len(tried.overrides), "class")
    verdict = "That is a real gain" if advice.per_class else "That is too little to count"
    if tried.gain.real and not advice.per_class:
        verdict = "But there they miss the floor"
    return (
        f"Settings of their own for {classes} change held-out {advice.goal.text} by a further"
        f" {change} (95% interval {interval}). {verdict}."
    )


def override_texts(advice: Advice, offer: PerClass) -> dict[str, str]:
    """By class name, what differs."""
    known, name = offer.settings.method.settings, advice.evaluator.truth.items.class_name
    return {
        name(label): listed(
            [f"{lower_first(known[k].label)} {spelled(own[k])}" for k in sorted(own)]
        )
        for label, own in offer.overrides.items()
    }


def cap_note(over_cap: float, cap: int | None) -> str:
    return (
        f"AP leaves out {counted(int(over_cap), 'kept box')}: as COCO does, it looks only"
        f" at the best {cap} of each class in each image. That cap can be lifted."
    )


def notes(advice: Advice) -> list[str]:
    """What else a reader should know before acting."""
    found = list(advice.support.notes)
    if over_cap := max(advice.metrics.over_cap, advice.today_metrics.over_cap):
        found.append(cap_note(float(over_cap), advice.evaluator.ap_cap))
    sides = {"Today's": advice.today_metrics, "The recommended": advice.metrics}
    found += [
        f"{name} settings only just reach the floor, so other images may well fall short of it."
        for name, metrics in sides.items()
        if advice.goal.met(metrics) and not advice.goal.safely_met(metrics)
    ]
    lowest = advice.settings["score_threshold"]
    if advice.goal.ranked and (advice.today["score_threshold"] or 0) > lowest:
        found.append(
            "AP never falls when weak boxes are added, so some of this gain comes from the lower"
            " score threshold alone. For boxes that people will look at, tune for F1."
        )
    return found
