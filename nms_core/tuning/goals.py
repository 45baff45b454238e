"""What a user can ask to make best."""

from dataclasses import dataclass, replace

import numpy as np

from nms_core.evaluation.metrics import RANKED, TITLES, Metrics
from nms_core.methods import Setting
from nms_core.model.checks import Flags, Floats
from nms_core.model.errors import InputError

FLOOR = Setting("floor", "Floor", "The least that is acceptable.", float, bounds=(0, 1))
_MARGIN = 2.0  # binomial standard errors, which understate how boxes in one image go together


@dataclass(frozen=True)
class Goal:
    name: str  # the metric
    title: str
    help: str
    lower_is_better: bool = False
    held: str | None = None  # a second metric, which must reach `floor`
    floor: float = 0.0

    @property
    def metric_title(self) -> str:
        return TITLES[self.name]

    @property
    def ranked(self) -> bool:
        return self.name in RANKED

    @property
    def text(self) -> str:
        title = self.metric_title if self.name in ("f1", "ap") else self.metric_title.lower()
        return f"{title} at a {self.held} of {self.floor:g} or more" if self.held else title

    def of(self, metrics: Metrics) -> Floats:
        return getattr(metrics, self.name)

    def merit(self, metrics: Metrics) -> Floats:
        """The metric, signed so that higher is better."""
        return np.nan_to_num(self.of(metrics)) * (-1 if self.lower_is_better else 1)

    def met(self, metrics: Metrics) -> Flags:
        if self.held is None:
            return np.ones(np.shape(metrics.hits), bool)
        return getattr(metrics, self.held) >= self.floor

    def safely_met(self, metrics: Metrics) -> Flags:
        """Whether the floor is cleared by enough that other images should reach it too."""
        if self.held is None:
            return self.met(metrics)
        share = getattr(metrics, self.held)
        cases = metrics.objects if self.held == "recall" else metrics.hits + metrics.false_alarms
        return share - _MARGIN * np.sqrt(share * (1 - share) / np.maximum(cases, 1)) >= self.floor

    def value(self, metrics: Metrics) -> Floats:
        """The merit; less 1 if the floor is barely reached; under −3 if it is missed."""
        if self.held is None:
            return self.merit(metrics)
        reaching = self.merit(metrics) - ~self.safely_met(metrics)
        return np.where(self.met(metrics), reaching, getattr(metrics, self.held) - 4)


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
    )
}


def goal_named(name: str, floor: float | None = None) -> Goal:
    if name not in GOALS:
        raise InputError(f"There is no goal {name!r}. Choose from {', '.join(GOALS)}.")
    goal = GOALS[name]
    if floor is None:
        return goal
    if goal.held is None:
        raise InputError(f"The goal {name} has no floor. Only recall and precision have one.")
    return replace(goal, floor=FLOOR.checked(floor))
