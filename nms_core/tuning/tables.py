"""What tuning hands over: sweeps as CSV, advice as JSON, and the boxes that are kept."""

import csv
import io
from dataclasses import replace
from typing import Any

import numpy as np

from nms_core.data import Workspace
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.pool import Progress, quietly
from nms_core.evaluation.sweeping import measure
from nms_core.model import Dataset, Detections
from nms_core.tuning import wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.parameter_grids import ParameterGrid
from nms_core.tuning.resampling import Gain


def full_sweep(
    evaluator: Evaluator, family: ParameterGrid, progress: Progress = quietly
) -> Metrics:
    """Every metric of a family, as values × thresholds."""
    metrics = measure(Scorer(evaluator), family.base, family.vary, family.thresholds, progress)
    return metrics.at(..., 0)


def sweep_csv(family: ParameterGrid, metrics: Metrics) -> bytes:
    """A row for each setting: the method, its keywords for `suppress`, and the metrics."""
    rows = [
        {"method": family.base.method.name, **family.settings((row, column)).keywords}
        | metrics.at(row, column).as_dict()
        for row, column in np.ndindex(metrics.hits.shape)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _gain(gain: Gain | None) -> dict[str, Any] | None:
    if gain is None:
        return None
    interval = [gain.low, gain.high]
    return {"estimate": gain.estimate, "interval": interval, "metrics": gain.after.as_dict()}


def as_document(advice: Advice) -> dict[str, Any]:
    """What `nms-explorer tune --json` prints."""
    goal, offer, evaluator = advice.goal, advice.per_class, advice.evaluator
    name = evaluator.truth.items.class_name
    return {
        "method": advice.settings.method.name,
        "settings": advice.settings.keywords,
        "metrics": advice.metrics.as_dict(),
        "goal": {"name": goal.name, "floor": goal.floor if goal.held else None},
        "matching_iou": evaluator.matching_iou,
        "matched_on": "masks" if evaluator.on_masks else "boxes",
        "images": len(evaluator),
        "today": {
            "method": advice.today.method.name,
            "settings": advice.today.keywords,
            "metrics": advice.today_metrics.as_dict(),
        },
        "verdict": advice.verdict.value,
        "gain": _gain(advice.gain),
        "noise": advice.grid.noise,
        "per_class": offer
        and {
            "method": offer.settings.method.name,
            "settings": offer.settings.keywords,
            "classes": [
                {"label": label, "name": name(label), "settings": own}
                for label, own in offer.overrides.items()
            ],
            "gain": _gain(offer.gain),
        },
        "notes": wording.notes(advice),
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
