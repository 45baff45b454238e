"""Folds and resamplings of a set's groups of images, and the gain that they show."""

import math
from dataclasses import dataclass

import numpy as np

from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.pool import in_parallel
from nms_core.model.checks import Floats, Ints
from nms_core.tuning.goals import Goal
from nms_core.tuning.groups import Groups

FOLDS = 5
FEWEST_GROUPS = 8  # resampling fewer gives intervals that are far too narrow
# A search's samples: the whole set, the set without each fold, then resamplings.
WHOLE, RESAMPLED = 0, slice(1 + FOLDS, None)
_SEARCH_DRAWS, _GAIN_DRAWS = 34, 200
# The variance counts twice, as these images are a sample and so are the next. Resampling
# understates it a little, and more for AP, where it cannot add the classes that a sample lacks.
_VARIANCES = {False: 2.2, True: 2.8}
_UNSEEN_CHANGES = 1.0  # boxes that could have gone either way, though none in this set did


def enough(groups: Groups) -> bool:
    """Whether they can be resampled. A few long sequences and some strays cannot."""
    sizes = np.bincount(groups.of_image)
    as_if_equal = sizes.sum() ** 2 / (sizes**2).sum()
    return groups.count >= FEWEST_GROUPS and bool(as_if_equal >= 0.75 * FEWEST_GROUPS)


def folds_of(groups: Groups) -> Ints:
    """Each image's fold."""
    return (np.random.default_rng(0).permutation(groups.count) % FOLDS)[groups.of_image]


def _drawn(groups: Groups, draws: int, seed: int) -> Floats:
    """How often each image comes up, in each of so many sets of groups drawn with replacement."""
    count = groups.count
    picks = np.random.default_rng(seed).integers(count, size=(count, draws))
    times = np.bincount((picks * draws + np.arange(draws)).ravel(), minlength=count * draws)
    return times.reshape(count, draws).astype(float)[groups.of_image]


def search_weights(groups: Groups) -> Floats:
    choosing = folds_of(groups)[:, None] != np.arange(FOLDS)
    return np.column_stack([np.ones(len(choosing)), choosing, _drawn(groups, _SEARCH_DRAWS, 1)])


@dataclass(frozen=True)
class Gain:
    """How much better one result is than another. Positive is better.

    The interval holds, 95 times in 100, the gain on as many new images.
    """

    estimate: float
    low: float
    high: float
    before: Metrics
    after: Metrics

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def real(self) -> bool:
        return self.low > 0


def _students_t(groups: Groups) -> float:
    """Its 97.5th percentile, to within 3% from three degrees of freedom up."""
    freedom = max(groups.effective - 1, 3)
    return 1.96 + 2.4 / freedom + 3 / freedom**2


def resampled(evaluator: Evaluator, groups: Groups, goal: Goal, marked: Marked) -> Metrics:
    """On the whole set, and then on resamplings that are the same for every result."""
    weights = np.column_stack([np.ones(len(evaluator)), _drawn(groups, _GAIN_DRAWS, 2)])
    return Scorer(evaluator, weights, goal.ranked).one(marked).at(0)


def gain_from(goal: Goal, groups: Groups, before: Metrics, *afters: Metrics) -> Gain:
    """The gain of the first of `afters`, with an interval that spans those of them all.

    Each is from `resampled`, so that an image's difficulty cancels out.
    """
    old, estimates, ends = before.at(WHOLE), [], []
    for after in afters:
        differences = goal.merit(after) - goal.merit(before)
        unseen = _UNSEEN_CHANGES * max(goal.grain(old), goal.grain(after.at(WHOLE))) ** 2
        variance = _VARIANCES[goal.ranked] * (differences[1:].var() + unseen)
        half = _students_t(groups) * math.sqrt(variance)
        estimates.append(float(differences[WHOLE]))
        ends += [estimates[-1] - half, estimates[-1] + half]
    return Gain(estimates[0], min(ends), max(ends), old, afters[0].at(WHOLE))


def gain_between(
    evaluator: Evaluator, groups: Groups, goal: Goal, before: Marked, *afters: Marked
) -> Gain:
    results = in_parallel(lambda one: resampled(evaluator, groups, goal, one), [before, *afters])
    return gain_from(goal, groups, *results)
