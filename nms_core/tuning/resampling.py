"""Folds and resamplings of a set's images, and the gain that held-out images show."""

from dataclasses import dataclass

import numpy as np

from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.metrics import Metrics, Scorer, metrics_of
from nms_core.evaluation.pool import in_parallel
from nms_core.model.checks import Floats, Ints
from nms_core.tuning.goals import Goal

FOLDS = 5
FEWEST_IMAGES = 8  # resampling fewer gives intervals that are far too narrow
# A search's samples: the whole set, the set without each fold, then resamplings.
WHOLE, RESAMPLED = 0, slice(1 + FOLDS, None)
_SEARCH_DRAWS, _DRAWS_AT_ONCE, _ROUNDS = 34, 100, 10


def folds_of(images: int) -> Ints:
    return np.random.default_rng(0).permutation(images) % FOLDS


def _drawn(images: int, draws: int, seed: int) -> Floats:
    """How often each image comes up, in each of so many sets drawn with replacement."""
    picks = np.random.default_rng(seed).integers(images, size=(images, draws))
    cells = (picks * draws + np.arange(draws)).ravel()
    return np.bincount(cells, minlength=images * draws).reshape(images, draws).astype(float)


def search_weights(images: int) -> Floats:
    choosing = folds_of(images)[:, None] != np.arange(FOLDS)
    return np.column_stack([np.ones(images), choosing, _drawn(images, _SEARCH_DRAWS, 1)])


@dataclass(frozen=True)
class Gain:
    """How much better one result is than another, with a 95% interval. Positive is better."""

    estimate: float
    low: float
    high: float
    before: Metrics
    after: Metrics

    @property
    def real(self) -> bool:
        return self.low > 0


def gain_between(evaluator: Evaluator, goal: Goal, before: Marked, after: Marked) -> Gain:
    """Both are judged on the same resamplings, so that an image's difficulty cancels out."""

    def differences(seed: int) -> Floats:
        scorer = Scorer(evaluator, _drawn(len(evaluator), _DRAWS_AT_ONCE, seed), goal.ranked)
        return (goal.merit(scorer.one(after)) - goal.merit(scorer.one(before)))[0]

    seeds = range(2, 2 + (_ROUNDS // 2 if goal.ranked else _ROUNDS))
    drawn = np.concatenate(list(in_parallel(differences, seeds)))
    old, new = metrics_of(evaluator, before), metrics_of(evaluator, after)
    estimate = float(goal.merit(new) - goal.merit(old))
    # Percentiles alone are too narrow for few images: widen them as Student's t would.
    widening = 1 + 1.8 / (len(evaluator) - 2)
    low, high = estimate + (np.percentile(drawn, [2.5, 97.5]) - estimate) * widening
    return Gain(estimate, min(float(low), estimate), max(float(high), estimate), old, new)
