"""One recommendation, with its gain measured on images that did not choose it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from nms_core.data.evidence import Support
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.metrics import Metrics, metrics_of
from nms_core.methods import Settings, configure
from nms_core.model import Detections
from nms_core.model.checks import Flags
from nms_core.tuning.assurance import Standing, clustering, images_needed, standings
from nms_core.tuning.goals import Goal
from nms_core.tuning.groups import Groups
from nms_core.tuning.missing_labels import Suspects
from nms_core.tuning.parameter_grids import ParameterGrid, settings_key, variant_key
from nms_core.tuning.per_class import PerClass, per_class, separable
from nms_core.tuning.resampling import FOLDS, WHOLE, Gain, enough, folds_of, gain_between
from nms_core.tuning.search import GoalSweep, as_good, choose, goal_values, plateau_of
from nms_core.tuning.study import Study
from nms_core.tuning.thresholds import lowest_threshold, tidied

USUAL_SCORE_THRESHOLD = 0.25


class Verdict(StrEnum):
    REAL = "real"
    SMALL = "small"  # steady from image to image, but less than the metric's own noise
    NOISE = "noise"
    WORSE = "worse"  # held-out images or the test set prefer today's settings
    REACHES_FLOOR = "reaches_floor"  # which today's settings miss
    SAFER = "safer"  # both reach the floor, today's only just
    OUT_OF_REACH = "out_of_reach"  # no setting reaches the floor
    UNTESTED = "untested"  # too few independent images to hold any out


class SeparateTest(NamedTuple):
    """Today's and the recommended settings on images that played no part in the choice."""

    gain: Gain
    floor_held: bool | None  # None without a limit
    groups: Groups

    @property
    def telling(self) -> bool:
        """Whether it has enough independent images for an interval."""
        return enough(self.groups)


def usual_settings(
    items: Detections, support: Support, goal: Goal, method: str = "greedy", **given: Any
) -> Settings:
    """Today's settings, where whatever is not given is what people commonly use."""
    lowest, usual = lowest_threshold(items, support), USUAL_SCORE_THRESHOLD
    if goal.ranked or not lowest <= usual < items.scores.max(initial=usual - 1):
        usual = lowest
    defaults: dict[str, Any] = {"score_threshold": usual}
    if items.masks is not None:
        defaults["suppress_on"] = "boxes"  # as YOLO-seg and Mask R-CNN do
    return configure(method, **defaults | given)


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """The choice among sweeps and today's settings, and the evidence for it."""

    study: Study
    goal: Goal
    today: Settings
    grids: list[ParameterGrid]  # all that the input supports, at every value and threshold
    sweeps: list[GoalSweep]  # as searched, the most convenient first
    today_competes: bool = True  # False where the search is for another method or library
    test_study: Study | None = None
    _samples: dict[Any, Metrics] = field(default_factory=dict)

    @property
    def evaluator(self) -> Evaluator:
        return self.study.evaluator

    @property
    def groups(self) -> Groups:
        return self.study.groups

    @property
    def support(self) -> Support:
        return self.study.support

    @property
    def suspects(self) -> Suspects:
        return self.study.suspects

    @property
    def testable(self) -> bool:
        return enough(self.groups)

    def metrics_of(self, settings: Settings) -> Metrics:
        return metrics_of(self.evaluator, self.study.judge(settings))

    def _sampled(self, settings: Settings) -> Metrics:
        """On the samples of the search."""
        key = settings_key(settings)
        if key not in self._samples:
            scorer = self.study.scorers[self.goal.ranked]
            self._samples[key] = scorer.one(self.study.judge(settings)).at(0)
        return self._samples[key]

    def _worth(self, settings: Settings, sample: int = WHOLE) -> tuple[Standing, float]:
        """Orders settings: safely within the limits, within them, or not; and then by merit."""
        goal, samples = self.goal, self._sampled(settings)
        metrics = samples.at(sample)
        standing = Standing(int(standings(goal, metrics, clustering(goal, samples), self.groups)))
        if standing is Standing.MISSED:
            return standing, float(goal.slack(metrics))
        safe = standing is Standing.SAFELY
        return standing if safe else Standing.BARELY, float(goal.merit(metrics))

    @cached_property
    def _supported_today(self) -> Settings:
        """Today's settings, held to what the candidates can show."""
        today, most, lowest = self.today, self.support.suppressed_at, self.study.lowest
        if most is not None and today.keywords.get("iou_threshold", 0) > most:
            today = today.changed(iou_threshold=most)
        if self.support.score_cut is not None and (today["score_threshold"] or 0) < lowest:
            today = today.changed(score_threshold=lowest)
        return today

    def _chosen(self, sample: int) -> Settings:
        """Today's settings are a candidate too, and win a tie."""
        found, today = choose(self.sweeps, sample).settings, self._supported_today
        ours, theirs = self._worth(found, sample), self._worth(today, sample)
        if self.today_competes:
            return today if theirs >= ours else found
        return today if ours[0] is Standing.MISSED and theirs[0] > Standing.MISSED else found

    @cached_property
    def rivals(self) -> list[GoalSweep]:
        """The sweeps that are as good as the best. The first is chosen."""
        return [choice.sweep for choice in as_good(self.sweeps)]

    @property
    def sweep(self) -> GoalSweep:
        return self.rivals[0]

    @cached_property
    def recommended(self) -> Settings:
        chosen, (_, column) = self._chosen(WHOLE), self.sweep.cell
        if chosen is self._supported_today or not (column and chosen.method.threshold_trims):
            return chosen
        least = self.sweep.grid.thresholds[max(column - 20, 0)]
        scores = self.study.judge(chosen.changed(score_threshold=least)).scores
        return chosen.changed(score_threshold=tidied(chosen["score_threshold"], scores, least))

    @cached_property
    def metrics(self) -> Metrics:
        """Of the recommendation, on all images."""
        return self.metrics_of(self.recommended)

    @cached_property
    def today_metrics(self) -> Metrics:
        return self.metrics_of(self.today)

    @property
    def unchanged(self) -> bool:
        return settings_key(self.recommended) == settings_key(self.today)

    def _held_out(self, chooser: Callable[[int], Settings]) -> Marked:
        """Each fold's boxes, under the settings that the other folds choose."""
        folds, parts = folds_of(self.groups), []
        for fold in range(FOLDS):
            marked = self.study.judge(chooser(1 + fold))
            parts.append(marked.take(folds[marked.images] == fold))
        return Marked.joined(parts)

    @cached_property
    def held_out(self) -> Marked:
        return self._held_out(self._chosen)

    @cached_property
    def held_out_metrics(self) -> Metrics:
        return metrics_of(self.evaluator, self.held_out)

    @cached_property
    def gain(self) -> Gain | None:
        """Held out. Its interval also spans that of the recommended settings themselves."""
        if not self.testable:
            return None
        if self.unchanged:
            return Gain(0.0, 0.0, 0.0, self.today_metrics, self.today_metrics)
        today, own = self.study.judge(self.today), self.study.judge(self.recommended)
        return gain_between(self.evaluator, self.groups, self.goal, today, self.held_out, own)

    @cached_property
    def test(self) -> SeparateTest | None:
        if (study := self.test_study) is None:
            return None
        sides = study.judge(self.today), study.judge(self.recommended)
        gain = gain_between(study.evaluator, study.groups, self.goal, *sides)
        old, new = (metrics_of(study.evaluator, side) for side in sides)
        gain = Gain(gain.estimate, *((0.0, 0.0) if self.unchanged else gain.interval), old, new)
        held = bool(self.goal.met(new)) if self.goal.limits else None
        return SeparateTest(gain, held, study.groups)

    @cached_property
    def floor_assured(self) -> bool | None:
        """Whether the goal's limits are promised for new images. None where it has none."""
        if not self.goal.limits:
            return None
        if self.gain is None or (self.test and not self.test.floor_held):
            return False
        safe = self._worth(self.recommended)[0] is Standing.SAFELY
        return safe and bool(self.goal.met(self.gain.after))

    @cached_property
    def images_needed(self) -> int | None:
        """About how many images would let the limits be promised; None if no number would."""
        if self.floor_assured is not False:
            return None
        return images_needed(self.goal, self.sweep.metrics, self.groups)

    @cached_property
    def verdict(self) -> Verdict:
        goal, gain, test = self.goal, self.gain, self.test
        if not goal.met(self.metrics):
            return Verdict.OUT_OF_REACH
        if gain is None:
            return Verdict.UNTESTED
        if not goal.met(self.today_metrics):
            return Verdict.REACHES_FLOOR
        if not gain.real and self._worth(self.recommended)[0] > self._worth(self.today)[0]:
            return Verdict.SAFER
        if gain.high < 0 or (test and test.telling and test.gain.high < 0):
            return Verdict.WORSE
        if gain.real:
            return Verdict.REAL if gain.estimate > self.sweep.noise else Verdict.SMALL
        return Verdict.NOISE

    @property
    def keep_today(self) -> bool:
        return self.verdict in (Verdict.NOISE, Verdict.WORSE)

    @cached_property
    def mask_gain(self) -> Gain | None:
        """What suppressing on masks gains over suppressing on boxes, each at its best."""
        on_masks = [one for one in self.sweeps if one.grid.base.uses_masks]
        on_boxes = [one for one in self.sweeps if one.grid.base["suppress_on"] == "boxes"]
        if not (on_boxes and on_masks and self.testable):
            return None

        def best_of(sweeps: Sequence[GoalSweep]) -> Marked:
            return self._held_out(lambda sample: choose(sweeps, sample).settings)

        sides = best_of(on_boxes), best_of(on_masks)
        return gain_between(self.evaluator, self.groups, self.goal, *sides)

    @cached_property
    def tried_per_class(self) -> PerClass | None:
        sweeps = [sweep for sweep in self.sweeps if separable(sweep.grid.base)]
        if not (sweeps and self.testable and self.goal.met(self.metrics)):
            return None
        return per_class(self.study, choose(sweeps).sweep, self.held_out)

    @property
    def per_class(self) -> PerClass | None:
        """Thresholds by class, only if held-out images show that they help enough to matter."""
        tried = self.tried_per_class
        if tried is None or not (tried.overrides and self.goal.met(tried.gain.after)):
            return None
        return tried if tried.gain.real and tried.gain.estimate > self.sweep.noise / 2 else None

    def deployed(self, per_class: bool = False) -> Settings:
        """For only the judged classes; if asked, with the thresholds by class on offer."""
        settings, key = self.recommended, self.evaluator.class_key
        if per_class and (offer := self.per_class):
            own = {key(label): values for label, values in offer.overrides.items()}
            settings = offer.settings.changed(per_class=own)
        return self.evaluator.in_scope(settings)

    @property
    def tried(self) -> int:
        return sum(sweep.plateau.size for sweep in self.sweeps)

    def grid_of(self, sweep: GoalSweep) -> ParameterGrid:
        """The whole of the grid that a sweep searched."""
        key = variant_key(sweep.grid.base)
        return next(grid for grid in self.grids if variant_key(grid.base) == key)

    def grid_with_recommendation(self) -> ParameterGrid:
        """The recommended variant's whole grid, with the recommended settings among its cells."""
        best, key = self.recommended, variant_key(self.recommended)
        grid = next((one for one in self.grids if variant_key(one.base) == key), None)
        grid = grid or replace(self.grid_of(self.sweep), base=best, values=())
        values = {*grid.values, best[best.swept.name]} if best.swept else {0.0}
        thresholds = {*grid.thresholds, best["score_threshold"]} - {None}
        return ParameterGrid(self.deployed(), tuple(sorted(values)), tuple(sorted(thresholds)))

    def plateau(self, metrics: Metrics) -> Flags:
        """The cells of any sweep that are within the noise of its best."""
        factors = [factor[self.sweep.cell] for factor in self.sweep.factors]
        return plateau_of(
            goal_values(self.goal, metrics, factors, self.groups)[1], self.sweep.noise
        )

    def ranking(self) -> list[GoalSweep]:
        """Each method's best variant, or the recommended one, the best first."""

        def worth(sweep: GoalSweep) -> tuple[bool, float]:
            return sweep.choice().standing > Standing.MISSED, sweep.choice().value

        ranked = sorted(self.sweeps, key=worth, reverse=True)
        best = {sweep.grid.base.method: sweep for sweep in [*reversed(ranked), self.sweep]}
        return [sweep for sweep in ranked if sweep in best.values()]
