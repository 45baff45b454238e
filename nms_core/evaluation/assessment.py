"""`evaluate`: the metrics of one fixed setting, and requirements that they must meet."""

import operator
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from nms_core.data.classes import ClassMap
from nms_core.evaluation.breakdown import class_rows
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.inputs import evaluator_of, is_path, workspace_of
from nms_core.evaluation.linking import EVERY_AREA
from nms_core.evaluation.metrics import COUNTS, TITLES, Metrics, metrics_of
from nms_core.methods import Settings, configure
from nms_core.model.errors import InputError
from nms_core.model.settings_file import read_settings
from nms_core.model.wording import some_of

Figures = dict[str, Any]

SIZES = {"small": (0.0, 32.0**2), "medium": (32.0**2, 96.0**2), "large": (96.0**2, EVERY_AREA[1])}
_METRICS = (*TITLES, *COUNTS, "false_alarms_per_image")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_REQUIREMENT = re.compile(r"\s*(?:(.+)\.)?(\w+)\s*([<>]=?)\s*(\d*\.?\d+(?:e-?\d+)?)\s*", re.I)


class Requirement(NamedTuple):
    """Such as "f1>=0.8", or "person.recall>=0.9" for one class or object size."""

    text: str
    subset: str | None
    metric: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        parts = _REQUIREMENT.fullmatch(text.replace("≥", ">=").replace("≤", "<="))
        if not parts:
            raise InputError(
                f'{text!r} is not a requirement such as "f1>=0.8" or "person.recall>=0.9".'
                " In a shell, put it in quotes."
            )
        subset, metric, comparison, bound = parts.groups()
        if metric.lower() not in _METRICS:
            raise InputError(f"There is no metric {metric!r}. Choose from {', '.join(_METRICS)}.")
        return cls(text.strip(), subset, metric.lower(), comparison, float(bound))


class Check(NamedTuple):
    requirement: str
    value: float | None  # None where there is no object to measure it on, which fails
    passed: bool


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Metrics):
    """Every metric of a sweep as a number, with breakdowns that are computed on first use."""

    used: Settings
    evaluator: Evaluator
    marked: Marked

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {self[name]:.3f}" for name in TITLES)
        return f"<Assessment of {self.method}: {figures}>"

    @property
    def method(self) -> str:
        return self.used.method.name

    @property
    def settings(self) -> dict[str, Any]:
        return self.used.keywords

    @cached_property
    def by_class(self) -> dict[str, Figures]:
        rows = class_rows(self.evaluator, self.marked)
        return {row.pop("class"): self._per_image(row) for row in rows}

    @cached_property
    def by_size(self) -> dict[str, Figures]:
        """COCO's small, medium and large. Empty where coordinates are not pixels."""
        if self.evaluator.truth.normalised:
            return {}
        rows = {}
        for size, area_range in SIZES.items():
            evaluator = replace(self.evaluator, area_range=area_range)
            metrics = metrics_of(evaluator, evaluator.judge(self.used))
            row = {"objects": int(metrics.objects), **metrics.as_dict()}
            del row["kept"], row["count_error"]
            rows[size] = self._per_image(
                row if metrics.objects else row | {"recall": None, "f1": None}
            )
        return rows

    def _per_image(self, row: Figures) -> Figures:
        return row | {"false_alarms_per_image": row["false_alarms"] / len(self.evaluator)}

    def figures(self, subset: str | None = None) -> Figures:
        """Of the whole set, of a class, or of an object size."""
        if subset is None:
            return self._per_image(self.as_dict())
        if subset in self.by_class:
            return self.by_class[subset]
        if subset in self.by_size:
            return self.by_size[subset]
        known = some_of([*self.by_size, *self.by_class], 8)
        raise InputError(f"{subset!r} is neither an object size nor a class here: {known}.")

    def check(self, requirement: str) -> Check:
        text, subset, metric, comparison, bound = Requirement.parse(requirement)
        figures = self.figures(subset)
        if metric not in figures:
            raise InputError(f"{metric} is not measured for {subset} alone.")
        value = figures[metric]
        return Check(text, value, value is not None and _COMPARISONS[comparison](value, bound))


def evaluate(
    candidates: Any,
    truth: Any = None,
    method: str | None = None,
    *,
    settings: Any = None,
    matching_iou: float = 0.5,
    ap_cap: int | None = 100,
    judge_on: str | None = None,
    class_map: ClassMap | None = None,
    images: Any = None,
    only_shared_images: bool = False,
    **keywords: Any,
) -> Assessment:
    """Run one setting on a data set, and judge it against the ground truth.

    Args:
        candidates, truth: as for `sweep`.
        method: a key of `nms_core.METHODS`; by default greedy.
        settings: the path of a settings file from `tune`, or a dictionary of keywords.
        matching_iou, ap_cap, judge_on, class_map: as for `sweep`.
        images: the photos, where a file needs their sizes.
        only_shared_images: leave out labelled images that the candidates lack.
        **keywords: as for `suppress`. They override `settings`. `classes` also limits the judging.

    Returns:
        `f1`, `ap` and every other metric of a sweep, as numbers; `by_class`; `by_size`; and
        `check("f1>=0.8")`.
    """
    given = (read_settings(settings) if is_path(settings) else dict(settings or {})) | keywords
    saved_method, classes = given.pop("method", "greedy"), given.pop("classes", None)
    used = configure(method or saved_method, **given)
    workspace = workspace_of(candidates, truth, images, class_map, only_shared_images)
    evaluator = evaluator_of(workspace, matching_iou, ap_cap, judge_on, classes)
    marked = evaluator.judge(used)
    figures = vars(metrics_of(evaluator, marked))
    return Assessment(**figures, used=used, evaluator=evaluator, marked=marked)
