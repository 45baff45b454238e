"""Candidates as a library sees them that gives each box only its best class."""

from dataclasses import replace

import numpy as np

from nms_core.model import Dataset, Detections
from nms_core.model.checks import Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _box_numbers(dataset: Dataset[Detections]) -> Ints:
    """Equal for the rows of one box. Sorting one hash is far quicker than sorting six columns."""
    items = dataset.items
    shapes = items.boxes if items.corners is None else items.corners.reshape(-1, 8)
    columns = [np.repeat(np.arange(len(dataset)), np.diff(dataset.offsets)), *shapes.T]
    if items.sources is not None:
        columns.append(items.sources)
    hashes = np.zeros(len(items), np.uint64)
    for column in columns:
        hashes ^= (column + 0.0).view(np.uint64)
        for _ in range(2):
            hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
    return np.unique(hashes, return_inverse=True)[1]


def best_class_only(dataset: Dataset[Detections]) -> Dataset[Detections]:
    """`dataset` itself, where no box has a second class. Of equal scores, the lower class wins."""
    items = dataset.items
    if items.scores.ndim == 2:
        return replace(dataset, items=replace(items, scores=items.best_scores))
    box = _box_numbers(dataset)
    best_score = np.full(len(items), -np.inf)
    np.maximum.at(best_score, box, items.scores)
    is_best = items.scores == best_score[box]
    best_label = np.full(len(items), np.iinfo(np.int64).max)
    np.minimum.at(best_label, box[is_best], items.labels[is_best])
    kept = np.flatnonzero(items.labels == best_label[box])
    if len(kept) == len(items):
        return dataset
    return replace(dataset, items=items.take(kept), offsets=np.searchsorted(kept, dataset.offsets))
