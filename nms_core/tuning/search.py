"""Choose from sweeps: the middle of a plateau, in the most convenient method that will do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nms_core.evaluation.metrics import Metrics
from nms_core.methods import Settings
from nms_core.model.checks import Flags, Floats
from nms_core.tuning.assurance import Standing, clustering, standings
from nms_core.tuning.goals import Goal
from nms_core.tuning.groups import Groups
from nms_core.tuning.parameter_grids import Cell, ParameterGrid
from nms_core.tuning.resampling import RESAMPLED, WHOLE, enough
from nms_core.tuning.study import Study, Swept

_CONVINCING = 3.0  # standard errors by which a method must win, as many are tried
_WORTH_A_CHANGE = 0.01  # and the share of the metric: on a huge set any trifle convinces
_ROUNDING = 1e-12


def plateau_of(values: Floats, tolerance: float) -> Flags:
    return values >= values.max() - tolerance - _ROUNDING


def middle_of(values: Floats, tolerance: float) -> Cell:
    """The cell on the plateau's top third that is nearest to its centre of mass."""
    rows, columns = np.nonzero(plateau_of(values, tolerance))
    heights = values[rows, columns]
    weights = heights - heights.max() + tolerance + 1e-9
    distance = np.zeros(len(rows))
    for axis in rows, columns:
        distance += ((axis - axis @ weights / weights.sum()) / (np.ptp(axis) + 1)) ** 2
    best = np.argmin(np.where(plateau_of(heights, tolerance / 3), distance, np.inf))
    return int(rows[best]), int(columns[best])


def goal_values(
    goal: Goal, metrics: Metrics, factors: list[Floats], groups: Groups
) -> tuple[Standing, Floats]:
    """The best standing that any cell has, and the merit of those cells; −∞ for the others.

    Where all miss a limit, the nearest is the best.
    """
    if not goal.limits:
        return Standing.SAFELY, goal.merit(metrics)
    each = standings(goal, metrics, factors, groups)
    best = Standing(each.max())
    if best is Standing.MISSED:
        return best, goal.slack(metrics)
    return best, np.where(each == best, goal.merit(metrics), -np.inf)


class Choice(NamedTuple):
    sweep: "GoalSweep"
    cell: Cell
    standing: Standing
    value: float  # comparable with other sweeps' at the same standing
    noise: float  # one standard error of the best cell: cells closer than that are as good

    @property
    def settings(self) -> Settings:
        return self.sweep.grid.settings(self.cell)

    @property
    def resampled(self) -> Floats:
        return self.sweep.goal.merit(self.sweep.common.at(*self.cell, RESAMPLED))


@dataclass(frozen=True, eq=False)
class GoalSweep:
    """A grid's metrics, as values × thresholds × the samples of `search_weights`, under a goal."""

    grid: ParameterGrid
    metrics: Metrics
    common: Metrics  # the same; but AP at the threshold at which all sweeps have it
    goal: Goal
    groups: Groups
    forgone: float = 0.0  # the AP that others gain from weak boxes, which this one must do without
    _choices: dict[int, Choice] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, swept: Swept, goal: Goal, study: Study, first: "GoalSweep | None") -> "GoalSweep":
        grid = swept.grid
        if not goal.ranked:
            return cls(grid, swept.counts, swept.counts, goal, study.groups)
        # A threshold that only trims can only lower AP.
        lowest = study.lowest if grid.base.method.threshold_trims else grid.thresholds[0]
        own, common = (swept.ranked.at(slice(None), [column]) for column in (0, -1))
        forgone = 0.0
        if first and lowest > study.lowest:
            forgone = float(first.metrics.ap[..., WHOLE].max() - first.common.ap[..., WHOLE].max())
        return cls(replace(grid, thresholds=(lowest,)), own, common, goal, study.groups, forgone)

    @cached_property
    def factors(self) -> list[Floats]:
        return clustering(self.goal, self.metrics) if self.goal.limits else []

    def values(self, sample: int = WHOLE) -> tuple[Standing, Floats]:
        return goal_values(self.goal, self.metrics.at(..., sample), self.factors, self.groups)

    def choice(self, sample: int = WHOLE) -> Choice:
        if sample not in self._choices:
            standing, values = self.values(sample)
            noise = 0.0
            if standing is not Standing.MISSED and enough(self.groups):
                top = np.unravel_index(values.argmax(), values.shape)
                noise = float(self.goal.merit(self.metrics.at(*top, RESAMPLED)).std())
            cell = middle_of(values, noise)
            value = values[cell]
            if self.goal.ranked:
                value = self.goal.merit(self.common.at(*cell, sample)) - self.forgone
            self._choices[sample] = Choice(self, cell, standing, float(value), noise)
        return self._choices[sample]

    @property
    def cell(self) -> Cell:
        return self.choice().cell

    @property
    def noise(self) -> float:
        return self.choice().noise

    @property
    def settings(self) -> Settings:
        return self.choice().settings

    @cached_property
    def plateau(self) -> Flags:
        return plateau_of(self.values()[1], self.noise)

    @property
    def best(self) -> Metrics:
        return self.common.at(*self.cell, WHOLE)


def as_good(sweeps: Sequence[GoalSweep], sample: int = WHOLE) -> list[Choice]:
    """The sweeps, each at its middle, that the leader does not convincingly beat."""
    choices = [sweep.choice(sample) for sweep in sweeps]
    # Among many methods one clears a limit by luck, so a better standing must be much better.
    top = max(choice.standing for choice in choices)
    first = choices[0].standing
    wanted = first if first >= max(top - 1, Standing.BARELY) else top
    choices = [choice for choice in choices if choice.standing == wanted]
    leader = max(choices, key=lambda choice: choice.value)
    if wanted is Standing.MISSED:
        return [leader]
    if not enough(sweeps[0].groups):  # too few to convince of anything
        return choices
    lead, trifle = leader.resampled, _WORTH_A_CHANGE * abs(leader.value) + _ROUNDING
    return [
        choice
        for choice in choices
        if leader.value - choice.value <= max(_CONVINCING * (lead - choice.resampled).std(), trifle)
    ]


def choose(sweeps: Sequence[GoalSweep], sample: int = WHOLE) -> Choice:
    """Of those that are as good, the first: `sweeps` come by convenience."""
    return as_good(sweeps, sample)[0]
