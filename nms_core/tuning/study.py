"""The sweeps of one labelled set. They serve every goal, so each is made once and remembered."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nms_core.data.evidence import Support
from nms_core.evaluation.evaluator import Evaluator, Marked, Runs
from nms_core.evaluation.metrics import RANKED, Metrics, Scorer
from nms_core.evaluation.pool import Progress
from nms_core.evaluation.sweeping import measure
from nms_core.methods import Settings, configure
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of
from nms_core.tuning.groups import GroupBy, groups_of
from nms_core.tuning.missing_labels import Suspects, suspects_of
from nms_core.tuning.parameter_grids import Cell, ParameterGrid, settings_key, variant_key
from nms_core.tuning.resampling import search_weights
from nms_core.tuning.thresholds import lowest_threshold, search_thresholds

_SMALL_SET = 20_000  # upright boxes; up to here every variant is swept in full
_COMMON_DEPTH = 2.0  # boxes kept per object, at the threshold from which all variants are swept
_MOST_RESULTS = 10
_COARSE_THRESHOLDS = 5  # where each needs runs of its own


class Swept(NamedTuple):
    """Metrics by value, then by threshold, then by the samples of `search_weights`."""

    grid: ParameterGrid
    counts: Metrics  # at every threshold, without COCO's metrics
    ranked: Metrics  # with them: at the grid's lowest threshold, and last at the common one


class Study:
    def __init__(self, evaluator: Evaluator, support: Support, group_by: GroupBy = None) -> None:
        _refuse_empty(evaluator)
        self.evaluator, self.support = evaluator, support
        self.lowest = lowest_threshold(evaluator.candidates.items, support)
        self._ordinary = configure(score_threshold=self.lowest, suppress_on="boxes")
        self._reference = evaluator.judge(self._ordinary)
        self.groups = groups_of(evaluator, self._reference, group_by)
        self.thresholds = search_thresholds(evaluator, self._reference, self.lowest)
        self.weights = search_weights(self.groups)
        self.scorers = {ranked: Scorer(evaluator, self.weights, ranked) for ranked in (False, True)}
        self._swept: dict[Hashable, Swept] = {}
        self._runs: dict[Hashable, Runs] = {}
        self._judged: dict[Hashable, Marked] = {}

    @cached_property
    def small(self) -> bool:
        items = self.evaluator.candidates.items
        most = _SMALL_SET if items.masks is None and items.corners is None else _SMALL_SET // 10
        return int(np.count_nonzero(items.scores > self.lowest)) <= most

    @cached_property
    def common_threshold(self) -> float:
        """Most candidates score under any useful threshold, and only one sweep need see them."""
        if self.small:
            return self.lowest
        kept = np.sort(self._reference.scores)
        counts = len(kept) - np.searchsorted(kept, self.thresholds)
        deep = np.flatnonzero(counts >= _COMMON_DEPTH * self.evaluator.counted.sum())
        return self.thresholds[deep.max(initial=0)]

    @cached_property
    def _upper(self) -> Evaluator:
        """Only the candidates from the common threshold up."""
        return self.evaluator.above(self.common_threshold)

    @cached_property
    def suspects(self) -> Suspects:
        return suspects_of(self.evaluator, self._ordinary, self._reference)

    def judge(self, settings: Settings) -> Marked:
        key = settings_key(settings)
        deep = settings.per_class or settings.least_score < self.common_threshold
        marked = self._judged.get(key) or (self.evaluator if deep else self._upper).judge(settings)
        self._judged = dict([*self._judged.items()][-_MOST_RESULTS:]) | {key: marked}
        return marked

    def _shallow(self, grid: ParameterGrid, coarse: bool) -> ParameterGrid:
        """From the common threshold up and, if coarse, at every third value."""
        thresholds = [value for value in self.thresholds if value >= self.common_threshold]
        if not coarse or self.small:
            return grid.over(thresholds)
        values = grid.values[2::3] or grid.values
        return replace(grid, values=values).over(thresholds, _COARSE_THRESHOLDS)

    def plan(self, grids: Sequence[ParameterGrid], today: Settings) -> list[ParameterGrid]:
        """The first grid in full, and then its rivals, which on a large set are tried coarsely."""
        first, *others = grids
        # Ignoring classes multiplies the pairs, so on a large set not every method tries it.
        return [first] + [
            self._shallow(grid, coarse=True)
            for grid in others
            if self.small
            or (
                grid.base.method is first.base.method
                and grid.base["overlap"] == first.base["overlap"]
            )
            or grid.base["class_aware"] == first.base["class_aware"]
            or variant_key(grid.base) == variant_key(today)
        ]

    def refined(self, whole: ParameterGrid, coarse: ParameterGrid, cell: Cell) -> ParameterGrid:
        """A rival's grid, filled in around the cell with which it won."""
        grid = self._shallow(whole, coarse=False)
        if self.small or whole.base.method.many_thresholds:
            return grid
        at = whole.values.index(coarse.values[cell[0]])
        near = whole.values[max(at - 2, 0) : at + 3]
        if whole.base.method.threshold_trims:
            return replace(grid, values=tuple(sorted({*coarse.values, *near})))
        low, *_, high = coarse.thresholds[max(cell[1] - 1, 0) : cell[1] + 2] * 2
        between = [value for value in self.thresholds if low <= value <= high]
        return replace(whole, values=near).over(between, 2 * _COARSE_THRESHOLDS + 1)

    def has_swept(self, grid: ParameterGrid) -> bool:
        return grid.key in self._swept

    def sweep(self, grid: ParameterGrid, progress: Progress) -> Swept:
        if (key := grid.key) not in self._swept:
            ap_at = sorted({grid.thresholds[0], max(grid.thresholds[0], self.common_threshold)})
            grid = replace(grid, thresholds=tuple(sorted({*grid.thresholds, *ap_at})))
            deep = grid.thresholds[0] < self.common_threshold
            scorer = Scorer(self.evaluator if deep else self._upper, self.weights)
            metrics = measure(scorer, grid.base, grid.vary, grid.thresholds, progress, ap_at)
            absent = dict.fromkeys(RANKED, np.broadcast_to(np.nan, metrics.hits.shape))
            ranked = metrics.at(slice(None), [grid.thresholds.index(value) for value in ap_at])
            self._swept[key] = Swept(grid, replace(metrics, **absent), ranked)
        return self._swept[key]

    def runs(self, grid: ParameterGrid) -> Runs:
        """The grid's runs at the common threshold, for thresholds by class."""
        key = variant_key(grid.base), grid.values
        if (runs := self._runs.get(key)) is None:
            base = grid.base.changed(score_threshold=self.common_threshold)
            runs = self._upper.run(base, grid.vary)
            self._runs = {key: runs}
        return runs


def _refuse_empty(evaluator: Evaluator) -> None:
    if not evaluator.counted.any():
        raise InputError("The ground truth has no objects, so there is nothing to tune against.")
    if len(evaluator.candidates.items):
        return
    if left_out := evaluator.scope.left_out:
        raise InputError(
            f"The candidates have only classes that are not judged ({some_of(left_out)}), so there"
            " is nothing to tune. If the two sides name classes differently, give a class map."
        )
    raise InputError("The labelled images have no candidates, so there is nothing to tune.")
