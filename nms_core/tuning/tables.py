"""What tuning hands over: sweeps as CSV, advice as JSON, and the boxes that are kept."""

import csv
import io
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nms_core.data import Workspace
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.pool import Progress, quietly
from nms_core.evaluation.sweeping import measure
from nms_core.model import Dataset, Detections
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import ParameterGrid
from nms_core.tuning.resampling import Gain

if TYPE_CHECKING:
    from nms_core.tuning.advice import Advice


def full_sweep(evaluator: Evaluator, grid: ParameterGrid, progress: Progress = quietly) -> Metrics:
    """Every metric of a grid, as values × thresholds."""
    metrics = measure(Scorer(evaluator), grid.base, grid.vary, grid.thresholds, progress)
    return metrics.at(..., 0)


def sweep_csv(grid: ParameterGrid, metrics: Metrics) -> bytes:
    """A row for each setting: the method, its keywords for `suppress`, and the metrics."""
    rows = [
        {"method": grid.base.method.name, **grid.settings((row, column)).keywords}
        | metrics.at(row, column).as_dict()
        for row, column in np.ndindex(metrics.hits.shape)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _figures(goal: Goal, metrics: Metrics) -> dict[str, Any]:
    cost = {"cost_per_image": float(goal.of(metrics))} if goal.name == "cost" else {}
    per_image = {"false_alarms_per_image": float(metrics.false_alarms_per_image)}
    return metrics.as_dict() | per_image | cost


def gain_document(goal: Goal, gain: Gain | None) -> dict[str, Any] | None:
    if gain is None:
        return None
    figures = _figures(goal, gain.after)
    return {"estimate": gain.estimate, "interval": list(gain.interval), "metrics": figures}


def as_document(advice: "Advice") -> dict[str, Any]:
    """What `nms-explorer tune --json` prints."""
    goal, offer, evaluator, test = advice.goal, advice.per_class, advice.evaluator, advice.test
    name = evaluator.truth.items.class_name
    return {
        "method": advice.method,
        "settings": advice.settings,
        "metrics": _figures(goal, advice.metrics),
        "goal": {
            "name": goal.name,
            "floor": goal.floor if goal.held else None,
            "miss_cost": goal.miss_cost if goal.name == "cost" else None,
            "max_false_alarms": goal.max_false_alarms,
        },
        "matching_iou": evaluator.matching_iou,
        "matched_on": evaluator.judged_on,
        "images": len(evaluator),
        "groups": advice.groups.count,
        "today": {
            "method": advice.today.method.name,
            "settings": advice.today.keywords,
            "metrics": _figures(goal, advice.today_metrics),
        },
        "verdict": advice.verdict.value,
        "gain": gain_document(goal, advice.gain),
        "noise": advice.sweep.noise,
        "floor_assured": advice.floor_assured,
        "images_needed": advice.images_needed,
        "missing_labels_suspected": advice.suspects.suspected,
        "mask_gain": gain_document(goal, advice.mask_gain),
        "test": test
        and {
            "images": len(test.groups.of_image),
            "metrics": _figures(goal, test.gain.after),
            "today": _figures(goal, test.gain.before),
            "gain": test.gain.estimate,
            "interval": list(test.gain.interval) if test.telling else None,
            "floor_held": test.floor_held,
        },
        "per_class": offer
        and {
            "method": offer.settings.method.name,
            "settings": offer.settings.keywords,
            "classes": [
                {"label": label, "name": name(label), "settings": own}
                for label, own in offer.overrides.items()
            ],
            "gain": gain_document(goal, offer.gain),
        },
        "notes": advice.notes,
    }


def with_truth_numbers(kept: Dataset[Detections], workspace: Workspace) -> Dataset[Detections]:
    """With the ground-truth file's class numbers, so that COCO's tools can score it as it is."""
    aligned, truth = workspace.aligned, workspace.given_truth
    if aligned is None or truth is None or not truth.items.numbered:
        return kept
    numbers = dict(aligned.truth_labels)
    labels, back = np.unique(kept.items.labels, return_inverse=True)
    taken = set(numbers.values())
    for label in set(labels.tolist()) - numbers.keys():
        numbers[label] = max(taken) + 1 if label in taken else label
        taken.add(numbers[label])
    renumbered = np.array([numbers[label] for label in labels.tolist()], np.int64)[back]
    names = {numbers[old]: name for old, name in kept.items.class_names.items() if old in numbers}
    items = replace(kept.items, labels=renumbered, class_names=names, numbered=True)
    return replace(kept, items=items)
