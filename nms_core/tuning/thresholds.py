"""Score thresholds taken from the ranks of the scores, so that their scale does not matter."""

import math
from collections.abc import Sequence

import numpy as np

from nms_core.data.evidence import Support
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.matching import HIT, IGNORED
from nms_core.model import Detections
from nms_core.model.checks import Floats, Ints

# Up to so many kept boxes per object, thresholds lie evenly; beyond, ever further apart.
_DENSE_UP_TO, _DENSE_STEPS = 1.5, 110
_SPARSE_STEPS = np.linspace(1.04, 3, 35)
_TABLE_FLOOR = 0.001


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits well inside this range, and of those the most central."""
    middle, leeway = low / 2 + high / 2, 0.45 * (high - low)
    if not leeway > 0:
        return low
    coarsest = -math.floor(math.log10(high - low)) - 1
    for digits in range(coarsest, coarsest + 3):
        if abs((value := round(middle, digits)) - middle) <= leeway and low < value < high:
            return value + 0.0  # never −0
    return low


def lowest_threshold(items: Detections, support: Support) -> float:
    """A round threshold that keeps every candidate worth keeping."""
    if support.score_cut is not None:
        return support.score_cut
    if not len(items):
        return 0.0
    low, high = float(items.scores.min()), float(items.scores.max())
    if items.scores.ndim == 2 and 0 <= low < _TABLE_FLOOR * high:
        # With a score for every class, 0 would keep every box under every class.
        return float(f"{_TABLE_FLOOR * high:.1g}")
    if low > 0 or low == 0 < high:
        return 0.0
    return roundest(low - (high - low or 1) / 10, low)


def _under(ranked: Floats, counts: Ints, every: Floats, lowest: float) -> list[float]:
    """For each count, a threshold that passes so many of the falling scores `ranked`.

    It lies between the middle two of `every` candidate's rising scores in that gap.
    """
    last = ranked[counts[(counts > 0) & (counts <= len(ranked))] - 1]
    rising = ranked[::-1]
    below = np.searchsorted(rising, last) - 1
    starts = np.where(below < 0, 0, np.searchsorted(every, rising[below], "right"))
    middles = every[(starts + np.searchsorted(every, last)) // 2]
    ends = np.unique(np.searchsorted(every, middles))
    found = (roundest(float(every[end - 1]), float(every[end])) for end in ends[ends > 0])
    return [lowest, *found]


def _above(items: Detections, lowest: float) -> Floats:
    return np.sort(items.scores[items.scores > lowest])


def best_f1_count(ranked: Marked, objects: int) -> int:
    """How many of these boxes, by falling score, to keep for the best F1."""
    hits, claims = np.cumsum(ranked.marks & HIT != 0), np.cumsum(ranked.marks & IGNORED == 0)
    return int(np.argmax(np.append(0, hits / (claims + objects))))


def search_thresholds(evaluator: Evaluator, reference: Marked, lowest: float) -> list[float]:
    """Rising thresholds, closest where they matter. `reference` is what greedy NMS keeps."""
    reference = reference.take(np.argsort(-reference.scores, kind="stable"))
    total, objects = len(reference.scores), int(evaluator.counted.sum())
    if not total:
        return [lowest]
    dense = max(_DENSE_UP_TO * objects, _DENSE_STEPS)
    hits, claims = np.cumsum(reference.marks & HIT != 0), np.cumsum(reference.marks & IGNORED == 0)
    # Where hits and false alarms part cleanly, the one right threshold must not fall between steps.
    edges = [best_f1_count(reference, objects), np.sum(hits == claims), np.argmax(hits) + 1]
    steps = np.linspace(1, dense, _DENSE_STEPS), dense * np.cumprod(_SPARSE_STEPS)
    counts = np.concatenate([*steps, edges]).round().astype(np.int64)
    every = _above(evaluator.candidates.items, lowest)
    return [*_under(reference.scores, counts, every, lowest), _over(every)]


def _over(every: Floats) -> float:
    """A threshold that keeps nothing, which is the cheapest where false alarms cost the most."""
    return roundest(float(every[-1]), float(every[-1] + (np.ptp(every) or 1) / 10))


def score_thresholds(items: Detections, support: Support) -> list[float]:
    """Rising thresholds for candidates that have no ground truth, closer among the best."""
    lowest = lowest_threshold(items, support)
    every = _above(items, lowest)
    counts = (np.linspace(0, 1, 100) ** 3 * len(every)).round().astype(np.int64)
    return _under(every[::-1], counts, every, lowest)


def some_thresholds(thresholds: Sequence[float], count: int) -> list[float]:
    """About so many of them, evenly by position, with the first and the last."""
    picks = np.unique(np.linspace(0, len(thresholds) - 1, count).round().astype(int))
    return [thresholds[at] for at in picks]


def tidied(threshold: float, scores: Floats, least: float) -> float:
    """The roundest threshold that passes the same of these scores, which reach down to `least`."""
    passing = scores > threshold
    if not passing.any() or (scores == threshold).any():
        return threshold
    return roundest(float(scores[~passing].max(initial=least)), float(scores[passing].min()))
