"""Thresholds of their own for the classes that clearly want them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nms_core.evaluation.evaluator import Marked, Runs
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.sweeping import least_scores
from nms_core.methods import Settings
from nms_core.model.checks import Floats, Ints
from nms_core.tuning.assurance import standings
from nms_core.tuning.parameter_grids import Cell
from nms_core.tuning.resampling import FOLDS, RESAMPLED, WHOLE, Gain, folds_of, gain_between
from nms_core.tuning.search import GoalSweep, middle_of, plateau_of
from nms_core.tuning.study import Study
from nms_core.tuning.thresholds import tidied

Overrides = Mapping[int, Mapping[str, Any]]  # by label: the settings that differ
Cells = tuple[Cell, dict[int, Cell]]  # of all other classes, and by label

FEWEST_OBJECTS = 20
_MOST_CLASSES = 100  # the commonest
_AP_SPREAD = 0.15  # roughly how far one object sways its class's AP, times the objects


@dataclass(frozen=True, eq=False)
class PerClass:
    settings: Settings  # for all other classes
    overrides: Overrides
    gain: Gain  # over one setting for all, on held-out images


def separable(settings: Settings) -> bool:
    """Whether one class's result is independent of the others', and thresholds only trim it."""
    coupled = not settings["class_aware"] or settings["top_k"] or settings["max_detections"]
    return settings.method.threshold_trims and not coupled


def _own_cells(sweep: GoalSweep, by_class: Metrics, classes: Ints, sample: int, skip: int) -> Cells:
    """Each class in turn moves to the middle of its own plateau, if the common cell is off it.

    `by_class` lacks the sweep's first `skip` thresholds.
    """
    goal, choice, cells = sweep.goal, sweep.choice(sample), {}
    common = choice.cell[0], max(choice.cell[1] - skip, 0)
    total = sweep.metrics.at(common[0], common[1] + skip, sample)
    factors = [factor[choice.cell] for factor in sweep.factors]
    for number, label in enumerate(classes.tolist()):
        own = by_class.at(slice(None), slice(None), number, sample)
        objects = own.objects[common]
        if objects < FEWEST_OBJECTS:
            continue
        pooled = Metrics.joined([total, own.at(*common), own], lambda m: m[0] - m[1] + m[2])
        values, tolerance = goal.merit(pooled), 0.25 * np.sqrt(objects) * goal.grain(total)
        if goal.ranked:
            values, tolerance = goal.merit(own), _AP_SPREAD / np.sqrt(objects)
        safe = standings(goal, pooled, factors, sweep.groups) >= choice.standing
        values = np.where(safe, values, -np.inf)
        if safe.any() and not plateau_of(values, tolerance)[common]:
            cells[label] = middle_of(values, tolerance)
            total = pooled.at(*cells[label])
    return common, cells


def _held_out(runs: Runs, folds: Ints, each_fold: list[Cells], leasts: Floats) -> Marked:
    boxes = runs[0]
    folds, wanted = folds[boxes.images], np.empty((2, len(boxes.images)), np.int16)
    for fold, (common, cells) in enumerate(each_fold):
        inside = np.flatnonzero(folds == fold)
        wanted[:, inside], labels = np.array(common)[:, None], boxes.labels[inside]
        for label, cell in cells.items():
            wanted[:, inside[labels == label]] = np.array(cell)[:, None]
    parts, least = [], leasts[wanted[1]]
    for run in np.unique(wanted[0]):
        marked = runs[run]
        parts.append(
            marked.take((wanted[0] == run) & (marked.marks != 0) & (marked.scores >= least))
        )
    return Marked.joined(parts)


def per_class(study: Study, sweep: GoalSweep, rival: Marked) -> PerClass | None:
    """Choose by class within a sweep, and hold that against `rival`, a held-out result.

    None where no class wants to be set apart.
    """
    evaluator, grid, goal, floor = study.evaluator, sweep.grid, sweep.goal, study.common_threshold
    labels, counts = np.unique(evaluator.truth.items.labels[evaluator.counted], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
    classes = np.sort(labels[commonest][counts[commonest] >= FEWEST_OBJECTS])
    # The count error is a matter of whole images, to which no class has a share of its own.
    if goal.name == "count_error" or len(labels) < 2 or not len(classes):
        return None
    skip = 0 if goal.ranked else grid.thresholds.index(floor)
    if sweep.cell[1] < skip:
        return None
    grid, runs = replace(grid, thresholds=grid.thresholds[skip:]), study.runs(grid)
    leasts = least_scores(grid.base, [max(value, floor) for value in grid.thresholds])
    weights = study.weights[:, : RESAMPLED.start]
    by_class = Scorer(evaluator, weights, goal.ranked, classes).runs(runs, leasts)
    common, cells = _own_cells(sweep, by_class, classes, WHOLE, skip)
    if not cells:
        return None
    each_fold = [_own_cells(sweep, by_class, classes, 1 + fold, skip) for fold in range(FOLDS)]
    held_out = _held_out(runs, folds_of(study.groups), each_fold, leasts)
    gain = gain_between(evaluator, study.groups, goal, rival.take(rival.scores > floor), held_out)

    def settings_at(cell: Cell, labels: list[int], others: bool = False) -> Settings:
        marked, settings = runs[cell[0]], grid.settings(cell)
        scores = marked.scores[(marked.marks != 0) & np.isin(marked.labels, labels, invert=others)]
        threshold = settings["score_threshold"]
        if threshold > floor:
            threshold = tidied(threshold, scores, floor)
        return settings.changed(score_threshold=threshold)

    settings = settings_at(common, list(cells), others=True)
    overrides = {
        label: {
            name: value
            for name, value in settings_at(cell, [label]).keywords.items()
            if value != settings[name]
        }
        for label, cell in cells.items()
    }
    return PerClass(settings, {label: own for label, own in overrides.items() if own}, gain)
