"""One recommendation, with its gain measured on images that did not choose it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

from nms_core.data.evidence import Support
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.metrics import Metrics, metrics_of
from nms_core.evaluation.pool import Progress, quietly, share_of
from nms_core.methods import Settings, configure
from nms_core.model import Detections
from nms_core.model.checks import Flags
from nms_core.model.errors import InputError
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import ParameterGrid, families, score_thresholds
from nms_core.tuning.per_class import PerClass, per_class
from nms_core.tuning.resampling import FEWEST_IMAGES, FOLDS, Gain, folds_of, gain_between
from nms_core.tuning.search import Grid, as_good, plateau_of, search

USUAL_SCORE_THRESHOLD = 0.25


class Verdict(StrEnum):
    REAL = "real"
    SMALL = "small"  # steady from image to image, but less than the metric's own noise
    NOISE = "noise"
    WORSE = "worse"  # held-out images prefer today's settings
    REACHES_FLOOR = "reaches_floor"  # which today's settings miss
    OUT_OF_REACH = "out_of_reach"  # no setting reaches the floor
    UNTESTED = "untested"  # too few images to hold any out


@dataclass(frozen=True, eq=False)
class Study:
    """The search and its choice, which do not depend on the thresholds in use today."""

    evaluator: Evaluator
    goal: Goal
    support: Support
    families: list[ParameterGrid]  # all that the input supports, at every value and threshold
    grids: list[Grid]  # as searched, the nearest to today's method first
    rivals: list[Grid]  # those as good as the best; the first is recommended
    metrics: Metrics  # of the recommendation, on all images
    held_out: Marked | None  # each image's boxes, under settings that other images chose
    tried_per_class: PerClass | None

    @property
    def grid(self) -> Grid:
        return self.rivals[0]

    @property
    def settings(self) -> Settings:
        return self.grid.settings

    @property
    def per_class(self) -> PerClass | None:
        """Thresholds by class, only if held-out images show that they help enough to matter."""
        tried = self.tried_per_class
        if tried is None or not self.goal.met(tried.gain.after):
            return None
        return tried if tried.gain.real and tried.gain.estimate > self.grid.noise / 2 else None

    @property
    def tried(self) -> int:
        return sum(grid.plateau.size for grid in self.grids)

    def family_of(self, grid: Grid) -> ParameterGrid:
        """The whole of the family that a grid searched."""
        return next(family for family in self.families if family.base is grid.family.base)

    def plateau(self, metrics: Metrics) -> Flags:
        """The cells of any sweep that are within the noise of its best."""
        return plateau_of(self.goal.value(metrics), self.grid.noise)

    def ranking(self) -> list[Grid]:
        """Each method's best variant, or the recommended one, the best first."""
        ranked = sorted(self.grids, key=lambda grid: -float(self.goal.value(grid.best)))
        best = {grid.family.base.method: grid for grid in [*reversed(ranked), self.grid]}
        return [grid for grid in ranked if grid in best.values()]

    def best_where(self, allowed: Callable[[Settings], bool]) -> Grid | None:
        """The best family whose recommendation passes a test, such as that a library has it."""
        passing = [grid for grid in self.grids if allowed(grid.settings)]
        if self.grid in passing:
            return self.grid
        return as_good(passing)[0][0] if passing else None


@dataclass(frozen=True, eq=False)
class Advice(Study):
    """A study, held against today's settings."""

    today: Settings
    today_metrics: Metrics
    gain: Gain | None

    @property
    def unchanged(self) -> bool:
        ours, theirs = self.settings, self.today
        return ours.method is theirs.method and ours.keywords == theirs.keywords

    @property
    def verdict(self) -> Verdict:
        if not self.goal.met(self.metrics):
            return Verdict.OUT_OF_REACH
        if self.gain is None:
            return Verdict.UNTESTED
        if not self.goal.met(self.today_metrics):
            return Verdict.REACHES_FLOOR
        if self.unchanged:
            return Verdict.NOISE
        if self.gain.real:
            return Verdict.REAL if self.gain.estimate > self.grid.noise else Verdict.SMALL
        return Verdict.WORSE if self.gain.high < 0 else Verdict.NOISE


def usual_settings(
    items: Detections, support: Support, goal: Goal, method: str = "greedy", **given: Any
) -> Settings:
    """Today's settings, where whatever is not given is what people commonly use."""
    thresholds = score_thresholds(items, support)
    usual = USUAL_SCORE_THRESHOLD
    if goal.ranked or not thresholds[0] <= usual <= thresholds[-1]:
        usual = thresholds[0]
    return configure(method, **{"score_threshold": usual, **given})


def _held_out(grids: list[Grid], judge: Callable[[Settings], Marked], images: int) -> Marked:
    """Each fold's boxes, under the settings that the other folds choose."""
    folds, parts = folds_of(images), []
    for fold in range(FOLDS):
        grid, cell = as_good(grids, 1 + fold)[0]
        marked = judge(grid.family.settings(cell))
        parts.append(marked.take(folds[marked.images] == fold))
    return Marked.joined(parts)


def study(
    evaluator: Evaluator,
    goal: Goal,
    today: Settings,
    support: Support,
    methods: Sequence[str] | None = None,
    both_class_modes: bool = True,
    progress: Progress = quietly,
) -> Study:
    """Search `methods` (by default, all) for the settings that serve the goal best."""
    if not evaluator.counted.any():
        raise InputError("The ground truth has no objects, so there is nothing to tune against.")
    if not len(evaluator.candidates.items):
        raise InputError("The labelled images have no candidates, so there is nothing to tune.")
    judge, images = cache(evaluator.judge), len(evaluator)
    possible = families(evaluator, today, support, methods, both_class_modes)
    grids = search(evaluator, goal, possible, share_of(progress, 0, 0.85))
    rivals = [grid for grid, _ in as_good(grids)]
    metrics, held_out, by_class = metrics_of(evaluator, judge(rivals[0].settings)), None, None
    if images >= FEWEST_IMAGES:
        progress(0.85, "Testing on held-out images")
        held_out = _held_out(grids, judge, images)
        progress(0.92, "Trying thresholds by class")
        separable = [
            grid
            for grid in grids
            if grid.family.base["class_aware"] and grid.family.base.method.threshold_trims
        ]
        if separable and goal.met(metrics):
            by_class = per_class(evaluator, as_good(separable)[0][0], held_out)
    progress(1, "Done")
    return Study(evaluator, goal, support, possible, grids, rivals, metrics, held_out, by_class)


def advise(found: Study, today: Settings) -> Advice:
    evaluator, marked, held_out = found.evaluator, found.evaluator.judge(today), found.held_out
    gain = None if held_out is None else gain_between(evaluator, found.goal, marked, held_out)
    return Advice(
        **vars(found), today=today, today_metrics=metrics_of(evaluator, marked), gain=gain
    )
