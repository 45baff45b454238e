"""Whether a limit that holds on these images can be promised for others."""

import math
from enum import IntEnum

import numpy as np

from nms_core.evaluation.metrics import Metrics
from nms_core.model.checks import Floats, Ints
from nms_core.tuning.goals import Goal
from nms_core.tuning.groups import Groups
from nms_core.tuning.resampling import FEWEST_GROUPS, RESAMPLED, WHOLE

# Standard errors. Both these images and the next vary, so 9 in 10 takes 1.28 × √2; the rest
# allows for picking the luckiest of many settings.
_MARGIN = 2.3


class Standing(IntEnum):
    """How a setting stands to the goal's limits. Without limits, every setting is safe."""

    MISSED = 0
    BARELY = 1
    PROBABLY = 2  # half the safe margin
    SAFELY = 3


def _needed(groups: Groups) -> float:
    return _MARGIN * (1 + 1.5 / groups.effective)


def clustering(goal: Goal, samples: Metrics) -> list[Floats]:
    """For each limit, how many times larger its variance is than for independent boxes.

    The last axis of `samples` holds those of `search_weights`.
    """
    whole, drawn, factors = samples.at(..., WHOLE), samples.at(..., RESAMPLED), []
    for limit in goal.limits:
        alone = limit.variance(whole, whole[limit.metric])
        factors.append(np.maximum(drawn[limit.metric].var(axis=-1) / np.maximum(alone, 1e-12), 1))
    return factors


def margins(goal: Goal, metrics: Metrics, factors: list[Floats]) -> Floats:
    """By how many standard errors the tightest limit is cleared, as in Wilson's score test."""
    least = np.full(np.shape(metrics.hits), np.inf)
    for limit, factor in zip(goal.limits, factors, strict=True):
        error = np.sqrt(factor * limit.variance(metrics, limit.bound))
        least = np.minimum(least, limit.slack(metrics) / np.maximum(error, 1e-12))
    return least


def standings(goal: Goal, metrics: Metrics, factors: list[Floats], groups: Groups) -> Ints:
    needed = _needed(groups)
    return np.searchsorted([0, needed / 2, needed], margins(goal, metrics, factors), "right")


def images_needed(goal: Goal, samples: Metrics, groups: Groups) -> int | None:
    """How many images would make one of these settings safe, if its figures stayed as they are."""
    best = float(margins(goal, samples.at(..., WHOLE), clustering(goal, samples)).max())
    if best <= 0:
        return None
    images = len(groups.of_image)
    times = max((_needed(groups) / best) ** 2, FEWEST_GROUPS / groups.count, 1.5)
    step = 10 ** max(math.floor(math.log10(images * times)) - 1, 1)
    return int(math.ceil(images * times / step) * step)
