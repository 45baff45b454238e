"""Kernels that turn one run's marks into counts and COCO's AP, for every score threshold.

`weights` is images × samples: how often each image counts in each sample of the set. One pass
so answers for the whole set, for each fold of it and for each resampling.
"""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, kernel, subroutine
from nms_core.engine.sorting import sort_by_falling_score, sort_by_key
from nms_core.evaluation.matching import (
    COCO_LEVELS,
    HIT,
    IGNORED,
    KEPT,
    LEVELS,
    OWN_LEVEL,
    SCORED,
    Marks,
)
from nms_core.model.checks import Floats, Ints

HITS, FALSE_ALARMS, IN_CROWDS, OVER_CAP, COUNT_ERROR = range(5)  # what `tally` counts
AP, AP50, AP75, AR = range(4)

_COCO_BITS = ((1 << OWN_LEVEL) - 1) * (1 + (1 << LEVELS))
_LEVEL_COUNT, _LEVEL_75 = len(COCO_LEVELS), 5
_TINY = float(np.spacing(1))


class Run(NamedTuple):
    marks: Marks  # by rank
    scores: Floats  # by rank
    images: Ints  # by rank
    weights: Floats
    leasts: Floats  # the lowest score that passes each threshold, rising


@inner
def _add(totals: Floats, weights: Floats, times: float) -> None:
    for sample in range(len(totals)):
        totals[sample] += times * weights[sample]


@kernel
def count_objects(slots: Ints, images: Ints, weights: Floats, totals: Floats) -> None:
    """Add each object to its slot of `totals` (slots × samples)."""
    for at in range(len(slots)):
        _add(totals[slots[at]], weights[images[at]], 1.0)


@kernel
def tally(run: Run, starts: Ints, slots: Ints, objects: Ints, totals: Floats) -> None:
    """Add to `totals` (thresholds × slots × counts × samples) what each threshold adds to the next.

    Stretch s, `starts[s]:starts[s + 1]`, lies in one image and counts towards `slots[s]`.
    The count error is relative to keeping nothing, if a stretch is a whole image.
    """
    marks, scores, images, weights, leasts = run
    own = np.zeros((len(leasts) + 1, 4), np.int64)
    for stretch in range(len(starts) - 1):
        start, end = starts[stretch], starts[stretch + 1]
        mark_of, score_of = marks[start:end], scores[start:end]
        passed, kept, hits, ignored, scored = 0, 0, 0, 0, 0
        low, high = np.inf, -np.inf
        for at in range(len(mark_of) + 1):
            if at == len(mark_of) or not low <= score_of[at] < high:
                own[passed, HITS] += hits
                own[passed, FALSE_ALARMS] += kept - hits - ignored
                own[passed, IN_CROWDS] += ignored
                own[passed, OVER_CAP] += kept - scored
                if at == len(mark_of):
                    break
                kept, hits, ignored, scored = 0, 0, 0, 0
                passed = np.searchsorted(leasts, score_of[at], "right")
                low = leasts[passed - 1] if passed else -np.inf
                high = leasts[passed] if passed < len(leasts) else np.inf
            mark = mark_of[at]
            kept += mark & KEPT != 0
            hits += mark & HIT != 0
            ignored += mark & IGNORED != 0
            scored += mark & SCORED != 0
        image = images[starts[stretch]]
        surplus = -objects[image]
        for passed in range(len(leasts), 0, -1):
            claimed = own[passed, HITS] + own[passed, FALSE_ALARMS]
            if claimed or own[passed, IN_CROWDS]:
                into = totals[passed - 1, slots[stretch]]
                _add(into[COUNT_ERROR], weights[image], abs(surplus + claimed) - abs(surplus))
                surplus += claimed
                for count in range(4):
                    if own[passed, count]:
                        _add(into[count], weights[image], own[passed, count])
                    own[passed, count] = 0


@kernel
def by_class(labels: Ints, entries: Ints, classes: Ints) -> tuple[Ints, Ints, Ints]:
    """The ranks by label and then entry, and where each of `classes` starts and ends there."""
    order = np.arange(len(labels))
    sort_by_key(entries.copy(), order)
    keys = labels[order]
    sort_by_key(keys, order)
    return order, np.searchsorted(keys, classes), np.searchsorted(keys, classes, "right")


@kernel
def by_score(order: Ints, starts: Ints, ends: Ints, scores: Floats) -> None:
    """Sort each class's part of `order` in place, as COCO ranks it."""
    for number in range(len(starts)):
        sort_by_falling_score(order[starts[number] : ends[number]], scores)


@subroutine
def _notable(ranked: Ints, marks: Marks, images: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The boxes that match at some level, and the weight of the other boxes above each."""
    positions, count = np.empty(len(ranked) + 1, np.int64), 0
    own = np.empty(len(ranked), np.int32)
    for at in range(len(ranked)):
        own[at] = mark = marks[np.uint64(ranked[at])]
        positions[np.uint64(count)] = at
        count += (mark & _COCO_BITS != 0) & (mark & SCORED != 0)
    above, total = np.empty((count, weights.shape[1])), np.zeros(weights.shape[1])
    start, whole_set = 0, weights.shape[1] == 1 and (weights == 1).all()
    for number in range(count):
        if whole_set:
            total[0] += _scored(own[start : positions[number]])
        else:
            for at in range(start, positions[number]):
                if own[at] & SCORED:
                    _add(total, weights[images[ranked[at]]], 1.0)
        for sample in range(len(total)):
            above[number, sample] = total[sample]
        start = positions[number] + 1
    return ranked[positions[:count]], above


@inner
def _scored(marks: Marks) -> int:
    count = 0
    for at in range(len(marks)):
        count += marks[at] & SCORED != 0
    return count


@inner
def _points_reached(recall: float) -> float:
    """How many of COCO's 101 recall points, rounded as NumPy spaces them, are at or under this."""
    nearest = np.floor(recall * 100 + 0.5)
    return nearest + (nearest * 0.01 <= recall)


@subroutine
def average_precision(ranked: Ints, run: Run, objects: Floats, result: Floats) -> None:
    """Add one class's AP, AP50, AP75 and AR to `result` (thresholds × those × samples)."""
    marks, scores, images, weights, leasts = run
    ranks, plain = _notable(ranked, marks, images, weights)
    samples = weights.shape[1]
    shape = len(ranks) + 1, samples
    precision, points, found = np.empty(shape), np.zeros(shape), np.zeros(shape)
    hit_scores, wrong = np.empty(len(ranks)), np.empty(samples)
    best, area, to_find = np.empty(samples), np.empty(samples), np.maximum(objects, 1.0)
    for level in range(_LEVEL_COUNT):
        hits, wrong[:] = 0, 0.0
        for at in range(len(ranks)):
            mark, weight = marks[ranks[at]] >> level, weights[images[ranks[at]]]
            if mark & 1:
                hit_scores[hits] = scores[ranks[at]]
                hits += 1
                for sample in range(samples):
                    found[hits, sample] = found[hits - 1, sample] + weight[sample]
                for sample in range(samples):
                    right = found[hits, sample]
                    claimed = right + wrong[sample] + plain[at, sample]
                    precision[hits, sample] = right / (claimed + _TINY)
                for sample in range(samples):
                    points[hits, sample] = _points_reached(found[hits, sample] / to_find[sample])
            elif not mark >> LEVELS & 1:
                _add(wrong, weight, 1.0)
        summed = -1
        for threshold in range(len(leasts)):
            while hits and hit_scores[hits - 1] < leasts[threshold]:
                hits -= 1
            if hits != summed:
                summed, best[:], area[:] = hits, 0.0, 0.0
                for hit in range(hits, 0, -1):
                    for sample in range(samples):
                        best[sample] = max(best[sample], precision[hit, sample])
                        gained = points[hit, sample] - points[hit - 1, sample]
                        area[sample] += best[sample] * gained
            _add(result[threshold, AP], area, 1 / (101 * _LEVEL_COUNT))
            _add(result[threshold, AP50], area, (level == 0) / 101)
            _add(result[threshold, AP75], area, (level == _LEVEL_75) / 101)
            for sample in range(samples):
                result[threshold, AR, sample] += (
                    found[hits, sample] / to_find[sample] / _LEVEL_COUNT
                )


@kernel
def each_average_precision(
    order: Ints, starts: Ints, ends: Ints, run: Run, objects: Floats, result: Floats
) -> None:
    """`average_precision` of each class, into its own part of `result` or all into the only one."""
    for number in range(len(starts)):
        ranked, into = order[starts[number] : ends[number]], result[number % len(result)]
        average_precision(ranked, run, objects[number], into)
