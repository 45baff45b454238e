"""What candidates can say about settings without any ground truth."""

from collections.abc import Sequence

import numpy as np

from nms_core.engine.pipeline import sort_candidates
from nms_core.evaluation.evaluator import Vary, batches_of, some_images
from nms_core.evaluation.pool import in_parallel
from nms_core.evaluation.sweeping import least_scores
from nms_core.geometry import touching_pairs
from nms_core.methods import Settings, run_many
from nms_core.model import Dataset, Detections
from nms_core.model.checks import Floats, Ints

OVERLAP_EDGES = np.linspace(0, 1, 51)
HISTOGRAM_BOXES = 300  # of each image, the best: pairs grow with the square


def kept_against_parameter(
    candidates: Dataset[Detections], settings: Settings, vary: Vary
) -> Floats:
    """The mean number of boxes kept per image, for each value."""

    def count(images: slice) -> Ints:
        return run_many(*some_images(candidates, images), settings, vary).kept.sum(axis=1)

    return np.sum(list(in_parallel(count, batches_of(candidates))), axis=0) / len(candidates)


def kept_against_score(
    candidates: Dataset[Detections], settings: Settings, thresholds: Sequence[float]
) -> Floats:
    """The same for each of these rising score thresholds."""
    floors = (settings.changed(score_threshold=threshold) for threshold in thresholds)
    if not settings.method.threshold_trims:
        return np.concatenate([kept_against_parameter(candidates, one, None) for one in floors])
    lowest, leasts = next(floors), least_scores(settings, thresholds)

    def count(images: slice) -> Ints:
        alive = run_many(*some_images(candidates, images), lowest)
        scores = np.sort(alive.scores[alive.kept])
        return len(scores) - np.searchsorted(scores, leasts)

    return np.sum(list(in_parallel(count, batches_of(candidates))), axis=0) / len(candidates)


def overlap_histogram(candidates: Dataset[Detections], settings: Settings) -> Ints:
    """How many pairs that NMS would compare fall between each two `OVERLAP_EDGES`."""
    most = min(settings["top_k"] or HISTOGRAM_BOXES, HISTOGRAM_BOXES)
    best_only = settings.changed(top_k=most)

    def count(images: slice) -> Ints:
        detections, offsets = some_images(candidates, images)
        ranked = sort_candidates(detections, best_only, offsets)
        pairs = touching_pairs(ranked.shapes, ranked.rows, ranked.starts, ios=ranked.ios)
        return np.histogram(pairs.overlap, len(OVERLAP_EDGES) - 1, (0, 1))[0]

    return np.sum(list(in_parallel(count, batches_of(candidates))), axis=0)


def changes_per_image(candidates: Dataset[Detections], first: Settings, second: Settings) -> Ints:
    """How many boxes only one of the two settings keeps."""

    def count(images: slice) -> Ints:
        detections, offsets = some_images(candidates, images)
        columns = detections.scores.shape[1] if detections.scores.ndim == 2 else 1
        sides = []
        for settings in first, second:
            alive = run_many(detections, offsets, settings)
            sides.append((alive.rows * columns + alive.labels % columns)[alive.kept[0]])
        differing = np.setxor1d(sides[0], sides[1], assume_unique=True) // columns
        return np.diff(np.searchsorted(differing, offsets))

    return np.concatenate(list(in_parallel(count, batches_of(candidates))))
