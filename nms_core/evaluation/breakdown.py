"""A result taken apart: by class, by how crowded an object is, and along its scores."""

from typing import Any, NamedTuple

import numpy as np

from nms_core.evaluation.error_analysis import Errors
from nms_core.evaluation.evaluator import Evaluator, Marked, batches_of, some_images
from nms_core.evaluation.linking import shapes_in
from nms_core.evaluation.matching import Outcome, outcomes_of
from nms_core.evaluation.metrics import Scorer
from nms_core.geometry import touching_pairs
from nms_core.methods import Settings
from nms_core.model.checks import Floats, Ints

CROWDING_EDGES = (0.0, 0.1, 0.3, 0.5)
CROWDING_TITLES = ("Alone", "Up to 0.1", "0.1 to 0.3", "0.3 to 0.5", "Over 0.5")
_CURVE_POINTS = 400


def class_rows(evaluator: Evaluator, marked: Marked) -> list[dict[str, Any]]:
    """Metrics of each class that has objects or kept boxes, the commonest first."""
    classes = np.union1d(evaluator.classes, marked.labels)
    metrics = Scorer(evaluator, classes=classes).one(marked).at(0, slice(None), 0)
    rows = []
    for at in np.argsort(-metrics.objects, kind="stable"):
        label, own = int(classes[at]), metrics.at(at)
        row = {"label": label, "class": evaluator.truth.items.class_name(label)}
        row |= {"objects": int(own.objects), **own.as_dict()}
        del row["count_error"]
        rows.append(row if own.objects else row | {"recall": None, "f1": None})
    return rows


def crowding(evaluator: Evaluator, class_aware: bool) -> Ints:
    """Each object's band: by its largest IoU with another object that NMS could take it for."""
    peaks = np.zeros(len(evaluator.truth.items))
    for images in batches_of(evaluator.candidates):
        truth, offsets = some_images(evaluator.truth, images)
        first = evaluator.truth.offsets[images.start]
        rows = np.flatnonzero(evaluator.counted[first : first + len(truth)])
        shapes = shapes_in(truth)
        pairs = touching_pairs(shapes, rows, np.searchsorted(rows, offsets))
        ends = rows[pairs.first], rows[pairs.second]
        rivals = (truth.labels[ends[0]] == truth.labels[ends[1]]) | (not class_aware)
        for end in ends:
            np.maximum.at(peaks, first + end[rivals], pairs.overlap[rivals])
    return np.searchsorted(CROWDING_EDGES, peaks)


def by_crowding(evaluator: Evaluator, bands: Ints, *results: Errors) -> list[Ints]:
    """By band: the objects, then those that each result finds."""
    flags = evaluator.counted, *(result.found for result in results)
    return [np.bincount(bands[chosen], minlength=len(CROWDING_TITLES)) for chosen in flags]


class Curve(NamedTuple):
    """Precision against recall, pooled over classes, as the score threshold falls."""

    scores: Floats
    precision: Floats
    recall: Floats


def curve(evaluator: Evaluator, settings: Settings, lowest: float) -> Curve:
    """Down to the threshold `lowest`, unless the method's threshold does more than trim."""
    if settings.method.threshold_trims:
        settings = settings.changed(score_threshold=lowest)
    marked = evaluator.judge(settings)
    outcomes = outcomes_of(marked.marks)
    claimed = np.sort(-marked.scores[outcomes != Outcome.IGNORED])
    right = np.sort(-marked.scores[outcomes == Outcome.HIT])
    picks = np.linspace(0, len(right) - 1, min(len(right), _CURVE_POINTS)).astype(int)
    cuts = np.unique(np.concatenate([right[picks], claimed[-1:]]))
    hits = np.searchsorted(right, cuts, "right")
    precision = hits / np.searchsorted(claimed, cuts, "right")
    return Curve(-cuts, precision, hits / max(evaluator.counted.sum(), 1))
