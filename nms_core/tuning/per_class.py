"""Thresholds of their own for the classes that clearly want them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.linking import joined_masks
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.sweeping import changed, least_scores
from nms_core.methods import Settings, run_dataset
from nms_core.model import Dataset, Detections
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import Cell
from nms_core.tuning.resampling import (
    FOLDS,
    RESAMPLED,
    WHOLE,
    Gain,
    folds_of,
    gain_between,
    search_weights,
)
from nms_core.tuning.search import Grid, middle_of, plateau_of

Overrides = Mapping[int, Mapping[str, Any]]  # by label: the settings that differ

FEWEST_OBJECTS = 20
_MOST_CLASSES = 100  # the commonest
_AP_SPREAD = 0.15  # roughly how far one object sways its class's AP, times the objects


@dataclass(frozen=True, eq=False)
class PerClass:
    settings: Settings  # for all other classes
    overrides: Overrides
    gain: Gain  # over one setting for all, on held-out images


def _own_cells(goal: Goal, total: Metrics, by_class: Metrics, common: Cell) -> dict[int, Cell]:
    """Each class in turn moves to the middle of its own plateau, if the common cell is off it."""
    cells = {}
    for number in range(by_class.hits.shape[2]):
        own = by_class.at(slice(None), slice(None), number)
        objects = own.objects[common]
        if objects < FEWEST_OBJECTS:
            continue
        pooled = Metrics.joined([total, own.at(*common), own], lambda m: m[0] - m[1] + m[2])
        if goal.ranked:
            values, tolerance = goal.value(own), _AP_SPREAD / np.sqrt(objects)
        else:
            values, tolerance = goal.value(pooled), 0.25 * np.sqrt(objects) / total.objects
        if not plateau_of(values, float(tolerance))[common]:
            cells[number] = middle_of(values, float(tolerance))
            total = pooled.at(*cells[number])
    return cells


def per_class(evaluator: Evaluator, grid: Grid, rival: Marked) -> PerClass | None:
    """Choose by class within `grid`, and hold that against `rival`, a held-out result.

    None where classes cannot be set apart, or none wants to be.
    """
    family, goal, base = grid.family, grid.goal, grid.family.base
    labels, counts = np.unique(evaluator.truth.items.labels[evaluator.counted], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
    classes = np.sort(labels[commonest][counts[commonest] >= FEWEST_OBJECTS])
    coupled = not base["class_aware"] or base["top_k"] or base["max_detections"]
    # The count error is a matter of whole images, to which no class has a share of its own.
    if coupled or goal.lower_is_better or not base.method.threshold_trims:
        return None
    if len(labels) < 2 or not len(classes):
        return None
    leasts = least_scores(base, family.thresholds)
    runs = evaluator.above(leasts[0]).run(family.settings((0, 0)), family.vary)
    weights = search_weights(len(evaluator))[:, : RESAMPLED.start]
    by_class = Scorer(evaluator, weights, goal.ranked, classes).runs(runs, leasts)

    def choose(sample: int) -> tuple[Cell, dict[int, Cell]]:
        common = grid.middle(sample)[0]
        own = _own_cells(goal, grid.metrics.at(*common, sample), by_class.at(..., sample), common)
        return common, {int(classes[number]): cell for number, cell in own.items()}

    common, cells = choose(WHOLE)
    if not cells:
        return None
    places = runs[0]
    folds, wanted = (
        folds_of(len(evaluator))[places.images],
        np.empty((2, len(places.images)), np.int16),
    )
    for fold in range(FOLDS):
        usual, own = choose(1 + fold)
        inside = np.flatnonzero(folds == fold)
        wanted[:, inside], labels = np.array(usual)[:, None], places.labels[inside]
        for label, cell in own.items():
            wanted[:, inside[labels == label]] = np.array(cell)[:, None]
    parts, least = [], leasts[wanted[1]]
    for run in np.unique(wanted[0]):
        marked = runs[run]
        parts.append(
            marked.take((wanted[0] == run) & (marked.marks != 0) & (marked.scores >= least))
        )
    settings = family.settings(common)
    overrides = {
        label: dict(family.settings(cell).keywords.items() - settings.keywords.items())
        for label, cell in cells.items()
    }
    return PerClass(settings, overrides, gain_between(evaluator, goal, rival, Marked.joined(parts)))


def run_per_class(
    candidates: Dataset[Detections], settings: Settings, overrides: Overrides
) -> Dataset[Detections]:
    """`run_dataset`, where some classes have settings of their own."""
    parts, images = [], []
    for label in [None, *overrides]:
        own = {} if label is None else overrides[label]
        kept = run_dataset(candidates, changed(settings, **own))
        labels = kept.items.labels
        rows = ~np.isin(labels, list(overrides)) if label is None else labels == label
        parts.append(kept.items.take(rows))
        images.append(np.repeat(np.arange(len(kept)), np.diff(kept.offsets))[rows])
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("boxes", "scores", "labels")
    }
    masks = [part.masks for part in parts if part.masks is not None]
    items = replace(parts[0], masks=joined_masks(masks) if masks else None, **columns)
    image_of = np.concatenate(images)
    order = np.lexsort((-items.scores, image_of))
    offsets = np.searchsorted(image_of[order], np.arange(len(candidates) + 1))
    return replace(candidates, items=items.take(order), offsets=offsets)
