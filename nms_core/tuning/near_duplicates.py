"""Frames that show the same scene, found from their boxes alone, since photos may be absent.

Several objects in the same places settle it. Where an image has only one, or where the
whole set shares a layout, the detector must also have given much the same boxes and scores.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.entering import entries_per_row
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.geometry.upright import box_at, box_overlap
from nms_core.methods import configure
from nms_core.model.checks import Floats, Ints

_SAME_BOX = 0.5  # IoU
# A box has not moved if its edges shift by less than these shares of the images and of itself.
_UNMOVED, _SMALL_SHIFT = 0.025, 0.7
_LEAST_WEIGHT = 0.6
_UNLIKE = 0.26  # the share of an image's landmarks that may differ
_COINCIDENCE = 0.12  # objects in the same places tell nothing if different images share more
_TELLING_OBJECTS = 3
_PROBES = 12  # landmarks that are looked for in the other image
_RECENT_GROUPS = 500  # an image is held against so many, which keeps the time linear


class Landmarks(NamedTuple):
    boxes: Floats
    labels: Ints
    weights: Floats
    offsets: Ints


@inner
def _unlike(
    marks: Landmarks, image: int, other: int, unmoved: float, lone: bool, most: float
) -> float:
    """The share of the image's first landmarks that the other lacks, counted until past `most`."""
    boxes, labels, weights, offsets = marks
    first, end = offsets[image], min(offsets[image + 1], offsets[image] + _PROBES)
    total, share = 0.0, 0.0
    for row in range(first, end):
        total += max(weights[row], _LEAST_WEIGHT)
    for row in range(first, end):
        lost = max(weights[row], _LEAST_WEIGHT)
        size = max(boxes[row, 2] - boxes[row, 0], boxes[row, 3] - boxes[row, 1])
        for twin in range(offsets[other], offsets[other + 1]):
            if labels[twin] != labels[row]:
                continue
            shift = 0.0
            for side in range(4):
                shift = max(shift, abs(boxes[row, side] - boxes[twin, side]))
            overlap = box_overlap(box_at(boxes, row), box_at(boxes, twin), False)
            if shift <= min(unmoved, _SMALL_SHIFT * size) or (overlap >= _SAME_BOX and not lone):
                lost = min(lost, abs(weights[row] - weights[twin]))
        share += lost / total
        if share > most:
            break
    return share


@inner
def _same_layout(objects: Landmarks, image: int, other: int, unmoved: float) -> bool:
    ours = objects.offsets[image + 1] - objects.offsets[image]
    theirs = objects.offsets[other + 1] - objects.offsets[other]
    if abs(ours - theirs) > _UNLIKE * max(ours, theirs):
        return False
    return _unlike(objects, image, other, unmoved, ours < _TELLING_OBJECTS, _UNLIKE) <= _UNLIKE


@kernel
def _leaders(objects: Landmarks, found: Landmarks, pairs: Ints, unmoved: float) -> Ints:
    """Each image joins the frame before it or the first image of a group, never just any member.

    Chance likenesses therefore cannot chain a whole set together.
    """
    different, shared = 0, 0.0
    for pair in range(len(pairs)):
        if not _same_layout(objects, pairs[pair, 0], pairs[pair, 1], unmoved):
            different += 1
            shared += 1 - _unlike(objects, pairs[pair, 0], pairs[pair, 1], unmoved, False, 1.0)
    layout_tells = shared < _COINCIDENCE * different
    count = len(objects.offsets) - 1
    leaders, firsts, groups = np.arange(count), np.zeros(count, np.int64), 1
    for image in range(1, count):
        telling = objects.offsets[image + 1] - objects.offsets[image] > 1
        seen = found.offsets[image + 1] > found.offsets[image]
        for back in range(min(groups, _RECENT_GROUPS) + 1):
            other = firsts[groups - back] if back else image - 1
            if _same_layout(objects, image, other, unmoved) and (
                (telling and layout_tells)
                or (seen and _unlike(found, image, other, unmoved, False, _UNLIKE) <= _UNLIKE)
            ):
                leaders[image] = leaders[other]
                break
        if leaders[image] == image:
            firsts[groups] = image
            groups += 1
    return leaders


def _best_kept(evaluator: Evaluator, kept: Marked) -> Landmarks:
    """Each image's best boxes, as many as its objects, weighted by the ranks of their scores."""
    items, images = evaluator.candidates.items, np.arange(len(evaluator) + 1)
    kept = kept.take(np.lexsort((-kept.scores, kept.images)))
    ranks = np.arange(len(kept.images)) - np.searchsorted(kept.images, images)[kept.images]
    kept = kept.take(ranks < np.maximum(evaluator.objects_per_image, 1)[kept.images])
    weights = np.searchsorted(np.sort(kept.scores), kept.scores, "right") / max(len(kept.scores), 1)
    boxes = items.boxes[kept.entries // entries_per_row(items, configure())]
    return Landmarks(boxes, kept.labels, weights, np.searchsorted(kept.images, images))


def near_duplicates(evaluator: Evaluator, reference: Marked) -> Ints:
    """For each image, the first of its group. `reference` is what ordinary greedy NMS keeps."""
    truth, count = evaluator.truth.items, len(evaluator)
    objects = Landmarks(truth.boxes, truth.labels, np.ones(len(truth)), evaluator.truth.offsets)
    busy = np.flatnonzero(np.diff(objects.offsets) > 1)
    pairs = busy[
        np.random.default_rng(0).integers(len(busy) or 1, size=(min(len(busy), 1) * 200, 2))
    ]
    pairs = np.ascontiguousarray(pairs[pairs[:, 0] != pairs[:, 1]])
    extent = float(np.ptp(truth.boxes)) if len(truth) and count > 1 else 0.0
    return _leaders(objects, _best_kept(evaluator, reference), pairs, _UNMOVED * extent)
