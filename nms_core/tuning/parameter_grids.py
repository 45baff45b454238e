"""The settings that are worth trying on some candidates, and that those can support."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from nms_core.data.evidence import Support
from nms_core.engine.setting import SHARED
from nms_core.evaluation.evaluator import Evaluator, Vary
from nms_core.evaluation.sweeping import changed
from nms_core.methods import METHODS, Method, Settings, configure
from nms_core.model import Detections
from nms_core.model.errors import InputError

Cell = tuple[int, int]  # a value of the method's own parameter, and a score threshold


def variant_title(settings: Settings) -> str:
    """Such as "Soft-NMS, linear, across classes"."""
    choices = [str(settings[own.name]) for own in settings.method.own_settings if own.choices]
    across = [] if settings["class_aware"] else ["across classes"]
    return ", ".join([settings.method.title, *choices, *across])


@dataclass(frozen=True, eq=False)
class ParameterGrid:
    """One variant of a method, over its own parameter × the score threshold."""

    base: Settings
    values: tuple[float, ...]  # one placeholder if it has no parameter
    thresholds: tuple[float, ...]

    @property
    def title(self) -> str:
        return variant_title(self.base)

    @property
    def vary(self) -> Vary:
        return (self.base.swept.name, self.values) if self.base.swept else None

    def settings(self, cell: Cell) -> Settings:
        own = {self.base.swept.name: self.values[cell[0]]} if self.base.swept else {}
        return changed(self.base, score_threshold=self.thresholds[cell[1]], **own)

    def over(self, thresholds: Sequence[float]) -> "ParameterGrid":
        """With these thresholds; or, if each needs runs of its own, with some twenty of them."""
        if not self.base.method.threshold_trims and len(thresholds) > 20:
            thresholds = rounder(thresholds, 5)
        return replace(self, thresholds=tuple(thresholds))


def rounder(thresholds: Sequence[float], times: int) -> list[float]:
    """The lowest threshold, and those on steps so many times as long."""
    step = times * float(np.median(np.diff(thresholds))) if len(thresholds) > 1 else 1
    on_step = [value for value in thresholds[1:] if abs(math.remainder(value / step, 1)) < 1e-6]
    return [thresholds[0], *on_step]


def score_thresholds(items: Detections, support: Support) -> list[float]:
    """Up to about a hundred round thresholds, from one that keeps every candidate."""
    if not len(items):
        return [0.0]
    low, high = float(items.scores.min()), float(items.scores.max())
    rough = ((high - low) or abs(high) or 1) / 100
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * (1 - 1e-9))
    numbers = range(math.ceil(low / step) - 1, math.ceil(high / step))
    thresholds = [float(f"{number * step:.12g}") for number in numbers]
    if low == 0 < high:
        del thresholds[0]
    if thresholds[0] == 0:  # most of a detector's candidates lie under the first step
        fine = [float(f"{step * part:.12g}") for part in (0.1, 0.2, 0.5)]
        # With a score for every class, a threshold of 0 would keep every box under every class.
        lowest = [0.0] if items.scores.ndim == 1 else []
        thresholds[:1] = lowest + [value for value in fine if value > low]
    if support.score_cut is None:
        return thresholds
    return [support.score_cut, *(value for value in thresholds if value > support.score_cut)]


def _variants(method: Method, today: Settings, class_modes: list[bool]) -> Iterator[Settings]:
    """Settings that no sweep varies stay as they are today."""
    held = today.values if method is today.method else {s.name: today[s.name] for s in SHARED}
    choosing = [own for own in method.own_settings if own.choices]
    for aware, *picks in product(class_modes, *(own.choices for own in choosing)):
        picked = {own.name: pick for own, pick in zip(choosing, picks, strict=True)}
        yield configure(method.name, **{**held, **picked, "class_aware": aware})


def _obstacle(
    base: Settings, evaluator: Evaluator, support: Support, named: bool, negative: bool
) -> str:
    method = base.method
    if evaluator.candidates.items.masks is not None and not method.uses_masks:
        return f"{method.title} works on boxes only, but these candidates have masks."
    if method.rescales and negative:
        return f"{method.title} needs scores that are probabilities, but some are negative."
    only_removes = not (method.rescales or method.measure_suffix)
    if support.suppressed_at is not None and not (
        "iou_threshold" in base.keywords and (named or only_removes)
    ):
        return (
            f"{method.title} cannot be judged on these boxes, because they look suppressed already."
            " Save the candidates before NMS."
        )
    return ""


def families(
    evaluator: Evaluator,
    today: Settings,
    support: Support,
    methods: Sequence[str] | None = None,
    both_class_modes: bool = True,
) -> list[ParameterGrid]:
    """What can be tried, starting with what is nearest to today's settings."""
    items = evaluator.candidates.items
    several = items.scores.ndim == 2 or bool((items.labels != items.labels[:1]).any())
    modes = [today["class_aware"], not today["class_aware"]][: 1 + (several and both_class_modes)]
    modes = [False] if support.class_aware is False else modes
    thresholds, negative = score_thresholds(items, support), items.scores.min(initial=0) < 0
    found, obstacle = [], "Choose at least one method."
    for name in METHODS if methods is None else methods:
        for base in _variants(configure(name).method, today, modes):
            if why := _obstacle(base, evaluator, support, len(methods or ()) == 1, negative):
                obstacle = why
                continue
            values = base.swept.grid if base.swept else (0.0,)
            if (most := support.suppressed_at) is not None:
                values = (*(value for value in values if value < most), most)
            found.append(ParameterGrid(base, values, ()).over(thresholds))
    if not found:
        raise InputError(obstacle)
    return sorted(
        found,
        key=lambda one: (one.base.method is not today.method, one.title != variant_title(today)),
    )
