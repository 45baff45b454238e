"""Sweep every family, and choose: the middle of a plateau, in the simplest method that will do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.pool import Progress, share_of
from nms_core.evaluation.sweeping import measure
from nms_core.methods import Settings
from nms_core.model.checks import Flags, Floats
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import Cell, ParameterGrid, rounder
from nms_core.tuning.resampling import FEWEST_IMAGES, RESAMPLED, WHOLE, search_weights

_CONVINCING = 3.0  # standard errors by which a method must win, as many are tried
_QUICK_ROWS = 400  # per image; with more, other methods are tried at fewer values
_ROUNDING = 1e-12


def plateau_of(values: Floats, tolerance: float) -> Flags:
    return values >= values.max() - tolerance - _ROUNDING


def middle_of(values: Floats, tolerance: float) -> Cell:
    """The cell on the plateau's top third that is nearest to its centre of mass."""
    height = np.where(plateau_of(values, tolerance), values - values.max() + tolerance + 1e-9, 0)
    rows, columns = np.mgrid[: len(values), : values.shape[1]]
    distance = np.zeros(values.shape)
    for axis in rows, columns:
        extent = np.ptp(axis[height > 0]) + 1
        distance += ((axis - np.average(axis, weights=height)) / extent) ** 2
    best = np.argmin(np.where(plateau_of(values, tolerance / 3), distance, np.inf))
    return int(rows.flat[best]), int(columns.flat[best])


@dataclass(frozen=True, eq=False)
class Grid:
    """A family's metrics, as values × thresholds × the samples of `search_weights`."""

    family: ParameterGrid
    metrics: Metrics
    goal: Goal
    images: int

    def values(self, sample: int = WHOLE) -> Floats:
        return self.goal.value(self.metrics.at(..., sample))

    def resampled(self, cell: Cell) -> Floats:
        return self.goal.merit(self.metrics.at(*cell, RESAMPLED))

    def tolerance(self, values: Floats) -> float:
        """One standard error of the best cell: cells closer than that are as good."""
        row, column = np.unravel_index(values.argmax(), values.shape)
        under_floor = self.goal.held and values.max() < -1
        if under_floor or self.images < FEWEST_IMAGES:  # then only equals are
            return 0.0
        return float(self.resampled((int(row), int(column))).std())

    def middle(self, sample: int = WHOLE) -> tuple[Cell, float]:
        """The plateau's middle, and the goal's value there."""
        values = self.values(sample)
        cell = middle_of(values, self.tolerance(values))
        return cell, float(values[cell])

    @cached_property
    def cell(self) -> Cell:
        return self.middle()[0]

    @cached_property
    def noise(self) -> float:
        return self.tolerance(self.values())

    @cached_property
    def plateau(self) -> Flags:
        return plateau_of(self.values(), self.noise)

    @property
    def settings(self) -> Settings:
        return self.family.settings(self.cell)

    @property
    def best(self) -> Metrics:
        return self.metrics.at(*self.cell, WHOLE)


def as_good(grids: Sequence[Grid], sample: int = WHOLE) -> list[tuple[Grid, Cell]]:
    """The families, each at its middle, that the leader does not convincingly beat."""
    middles = [(grid, *grid.middle(sample)) for grid in grids]
    leader, lead_cell, lead = max(middles, key=lambda middle: middle[2])
    close = []
    for grid, cell, value in middles:
        error = (leader.resampled(lead_cell) - grid.resampled(cell)).std()
        # Too few images convince of nothing, short of reaching a floor that others miss.
        margin = 2 if grid.goal.held else np.inf
        if grid.images >= FEWEST_IMAGES:
            margin = _CONVINCING * error
        if lead - value <= margin + _ROUNDING:
            close.append((grid, cell))
    return close


def _for_goal(family: ParameterGrid, goal: Goal) -> ParameterGrid:
    """A threshold that only trims can only lower AP; any other must at least be low."""
    if not goal.ranked:
        return family
    return family.over(family.thresholds[: 1 if family.base.method.threshold_trims else 4])


def _as_rival(family: ParameterGrid, least: float, deep: bool) -> ParameterGrid:
    """Other methods are tried where the first found its answers; slow ones more coarsely."""
    method = family.base.method
    thresholds = [value for value in family.thresholds if value >= least] or family.thresholds[-1:]
    stride = 1 if method.many_thresholds else 3 if deep else 1 if method.threshold_trims else 2
    if not method.threshold_trims and len(thresholds) > 10:
        thresholds = rounder(thresholds, 2)
    values = (*family.values[:-1:stride], family.values[-1])
    return replace(family, values=values, thresholds=tuple(thresholds))


def search(
    evaluator: Evaluator, goal: Goal, families: Sequence[ParameterGrid], progress: Progress
) -> list[Grid]:
    scorer = Scorer(evaluator, search_weights(len(evaluator)), goal.ranked)

    def swept(family: ParameterGrid, start: float, end: float) -> Grid:
        watch = share_of(progress, start, end)
        metrics = measure(scorer, family.base, family.vary, family.thresholds, watch)
        return Grid(family, metrics, goal, len(evaluator))

    home, *others = (_for_goal(family, goal) for family in families)
    first_share = 3 / (len(others) + 3)
    grids = [swept(home, 0, first_share)]
    lowest = int(np.flatnonzero(grids[0].plateau.any(axis=0))[0])
    least = home.thresholds[lowest // 2]
    entering = int(np.count_nonzero(evaluator.candidates.items.scores >= least))
    deep = entering > max(_QUICK_ROWS * len(evaluator), 20_000)
    # Ignoring classes multiplies the pairs, so among many candidates only today's method tries it.
    rivals = [
        _as_rival(family, least, deep)
        for family in others
        if not deep
        or family.base.method is home.base.method
        or family.base["class_aware"] == home.base["class_aware"]
    ]
    shares = np.linspace(first_share, 1, len(rivals) + 1)
    return grids + [swept(rival, *shares[at : at + 2]) for at, rival in enumerate(rivals)]
