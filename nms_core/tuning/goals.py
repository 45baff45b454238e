"""What a user can ask to make best, and the limits that it must keep."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nms_core.evaluation.metrics import RANKED, TITLES, Metrics
from nms_core.methods import Setting
from nms_core.model.checks import Flags, Floats
from nms_core.model.errors import InputError

FLOOR = Setting("floor", "Floor", "The least that is acceptable.", float, bounds=(0, 1))
MISS_COST = Setting(
    "miss_cost",
    "Cost of a miss",
    "How many false alarms one miss is worth.",
    float,
    1.0,
    bounds=(1e-6, 1e6),
)
MAX_FALSE_ALARMS = Setting(
    "max_false_alarms",
    "Most false alarms per image",
    "The mean number of false alarms (false positives) per image that is acceptable.",
    float,
    optional=True,
    bounds=(0, math.inf),
)


class Limit(NamedTuple):
    """A floor under precision or recall, or a ceiling on false alarms per image."""

    metric: str
    bound: float

    @property
    def is_floor(self) -> bool:
        return self.metric != "false_alarms_per_image"

    def slack(self, metrics: Metrics) -> Floats:
        """How far the figure lies on the right side of the bound."""
        return (metrics[self.metric] - self.bound) * (1 if self.is_floor else -1)

    def variance(self, metrics: Metrics, level: Floats | float) -> Floats:
        """Of the figure, if its true value were `level` and the boxes were independent."""
        if not self.is_floor:
            return level / np.maximum(metrics.images, 1)
        cases = metrics.objects if self.metric == "recall" else metrics.hits + metrics.false_alarms
        return level * (1 - level) / np.maximum(cases, 1)


@dataclass(frozen=True)
class Goal:
    name: str  # the metric
    title: str
    help: str
    lower_is_better: bool = False
    held: str | None = None  # a second metric, which must reach `floor`
    floor: float = 0.0
    miss_cost: float = MISS_COST.default
    max_false_alarms: float | None = None

    @property
    def metric_title(self) -> str:
        return "Cost per image" if self.name == "cost" else TITLES[self.name]

    @property
    def ranked(self) -> bool:
        return self.name in RANKED

    @property
    def limits(self) -> list[Limit]:
        limits = [Limit(self.held, self.floor)] if self.held and self.floor else []
        if self.max_false_alarms is not None:
            limits.append(Limit("false_alarms_per_image", self.max_false_alarms))
        return limits

    @property
    def text(self) -> str:
        text = self.metric_title if self.name in ("f1", "ap") else self.metric_title.lower()
        if self.name == "cost":
            text += f", where a miss costs {self.miss_cost:g} and a false alarm 1"
        if self.held and self.floor:
            text += f" at a {self.held} of {self.floor:g} or more"
        if self.max_false_alarms is not None:
            text += f", with false alarms per image at {self.max_false_alarms:g} or fewer"
        return text

    def of(self, metrics: Metrics) -> Floats:
        if self.name != "cost":
            return metrics[self.name]
        cost = self.miss_cost * metrics.misses + metrics.false_alarms
        return cost / np.maximum(metrics.images, 1)

    def merit(self, metrics: Metrics) -> Floats:
        """The metric, signed so that higher is better."""
        return np.nan_to_num(self.of(metrics)) * (-1 if self.lower_is_better else 1)

    def grain(self, metrics: Metrics) -> float:
        """About how far one object or box moves the metric."""
        if self.lower_is_better:
            return max(self.miss_cost, 1) / float(metrics.images)
        cases = metrics.hits + metrics.false_alarms if self.name == "precision" else metrics.objects
        return 1 / max(float(cases), 1)

    def slack(self, metrics: Metrics) -> Floats:
        """That of the tightest limit."""
        slacks = [limit.slack(metrics) for limit in self.limits]
        return np.min(slacks, axis=0) if slacks else np.full(np.shape(metrics.hits), np.inf)

    def met(self, metrics: Metrics) -> Flags:
        return self.slack(metrics) >= 0


GOALS = {
    goal.name: goal
    for goal in (
        Goal("f1", "F1", "Balances misses against false alarms. The usual choice for deployment."),
        Goal(
            "ap", "AP", "COCO's average precision, for benchmarks. It rewards keeping weak boxes."
        ),
        Goal(
            "recall",
            "Recall at a precision floor",
            "Find as many objects as possible, while this share of the boxes stays right.",
            held="precision",
            floor=0.9,
        ),
        Goal(
            "precision",
            "Precision at a recall floor",
            "Raise as few false alarms as possible, while finding this share of the objects.",
            held="recall",
            floor=0.5,
        ),
        Goal(
            "count_error",
            "Count error",
            "Keep the number of boxes in each image close to the number of objects.",
            lower_is_better=True,
        ),
        Goal(
            "cost",
            "Least cost",
            "A false alarm costs 1, and you say what a miss costs.",
            lower_is_better=True,
        ),
    )
}


def goal_named(
    name: str,
    floor: float | None = None,
    miss_cost: float | None = None,
    max_false_alarms: float | None = None,
) -> Goal:
    """A limit on false alarms takes the place of the goal `recall`'s usual precision floor."""
    goal = GOALS.get(str(name).lower().replace("-", "_"))
    if goal is None:
        raise InputError(f"There is no goal {name!r}. Choose from {', '.join(GOALS)}.")
    if floor is not None and goal.held is None:
        raise InputError(f"The goal {name} has no floor. Only recall and precision have one.")
    if miss_cost is not None and goal.name != "cost":
        raise InputError(f"The goal {name} has no miss cost. Only the goal cost has one.")
    if floor is None:
        floor = 0.0 if goal.name == "recall" and max_false_alarms is not None else goal.floor
    return replace(
        goal,
        floor=FLOOR.checked(floor),
        miss_cost=MISS_COST.checked(goal.miss_cost if miss_cost is None else miss_cost),
        max_false_alarms=MAX_FALSE_ALARMS.checked(max_false_alarms),
    )
