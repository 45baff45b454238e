"""A library that settings can be exported to, and what it can reproduce."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nms_core.engine.settings import Class
from nms_core.methods import Settings, configure
from nms_core.model import Dataset, Detections
from nms_core.model.errors import InputError
from nms_core.tuning.frameworks.common.best_class import best_class_only
from nms_core.tuning.frameworks.common.plan import ByClass, Output, Plan, Shape

NO_CAP = 30_000  # for a config that needs a number: as many as Ultralytics lets in

_OVERLAPS = {"iou": "exact IoU", "ios": "intersection over the smaller area", "probiou": "ProbIoU"}
# What a target may lack, as it reads after "has no".
_FEATURES: dict[str, tuple[str, Callable[[Plan], Any]]] = {
    "pixel_offset": ("pixel offset", lambda plan: plan.value("pixel_offset")),
    "top_k": ("such cap on the boxes that enter", lambda plan: plan.value("top_k")),
    "max_detections": ("cap on the boxes kept", lambda plan: plan.value("max_detections")),
    "agnostic": ("such NMS across classes", lambda plan: not plan.value("class_aware")),
    "class_nms": ("NMS setting for each class", lambda plan: plan.varies(plan.parameter)),
    "class_scores": ("score threshold for each class", lambda plan: plan.varies("score_threshold")),
    "class_names": (
        "classes by name",
        lambda plan: (plan.per_class or plan.classes) and not plan.output.numbered,
    ),
    "early_classes": (
        "way to leave classes out before NMS across classes, or before a cap",
        lambda plan: (
            plan.classes
            and (
                not plan.value("class_aware") or plan.value("max_detections") or plan.value("top_k")
            )
        ),
    ),
    "margins": (
        "score threshold outside 0 to 1",
        lambda plan: not all(0 <= plan.strict_threshold(at) <= 1 for at in (None, *plan.per_class)),
    ),
    "uncompensated": (
        "way to turn compensation off",
        lambda plan: plan.value("compensate") is False,
    ),
}


class Snippet(NamedTuple):
    code: str
    language: str
    file_name: str
    notes: list[str]  # what the reader must know to get the same boxes


class Ability(NamedTuple):
    """One kind of NMS that a library has."""

    rule: str  # as `Plan.rule`
    shape: Shape = "boxes"
    overlaps: tuple[str, ...] = ("iou",)
    lacks: tuple[str, ...] = ()  # keys of _FEATURES


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    write: Callable[[Plan], Snippet]
    abilities: tuple[Ability, ...]
    tested: bool = True  # the project's tests run its snippets; the rest follow its source
    one_class_a_box: bool = False
    clips: bool = False  # it cuts upright boxes to the image after NMS

    def candidates(self, dataset: Dataset[Detections]) -> Dataset[Detections]:
        """The candidates that enter this library's NMS: `dataset` itself, if all of them do."""
        return best_class_only(dataset) if self.one_class_a_box else dataset

    def suits(self, items: Detections) -> bool:
        """Whether it has any NMS for such candidates."""
        upright = items.corners is None
        return any((one.shape != "rotated boxes") == upright for one in self.abilities)

    def refusal(self, plan: Plan) -> str | None:
        """Why this library cannot follow the plan, or None if it can."""
        on_shape = [ability for ability in self.abilities if ability.shape == plan.shape]
        able = [one for one in on_shape if one.rule == plan.rule] if plan.suppresses else on_shape
        if not able or (not plan.suppresses and able[0].rule not in ("greedy", "fast")):
            kernel = plan.value("kernel")
            curve = f" with {kernel} decay" if kernel else ""
            return f"{self.title} has no {plan.settings.method.title}{curve} on {plan.shape}."
        if plan.suppresses and plan.value("overlap") not in able[0].overlaps:
            return f"{self.title} has no {_OVERLAPS[plan.value('overlap')]} on {plan.shape}."
        if plan.has_other_class_settings:
            return f"{self.title} has no such setting for each class."
        for words, wanted in map(_FEATURES.__getitem__, able[0].lacks):
            if wanted(plan):
                return f"{self.title} has no {words}."
        return None

    def can_run(self, settings: Settings, items: Detections) -> bool:
        return self.refusal(Plan(settings, Output.of(items))) is None

    def obstacle(
        self,
        method: str,
        settings: Mapping[str, Any],
        per_class: ByClass | None = None,
        class_names: Mapping[int, str] | None = None,
        **keywords: Any,
    ) -> str | None:
        """Why `export` would refuse the same arguments, or None if it would not."""
        return self.refusal(_plan(method, settings, per_class, class_names, **keywords))

    def export(
        self,
        method: str,
        settings: Mapping[str, Any],
        per_class: ByClass | None = None,
        class_names: Mapping[int, str] | None = None,
        **keywords: Any,
    ) -> Snippet:
        """`settings` are keywords for `suppress`; `per_class` changes them for some classes.

        `classes` lists the only ones that are wanted. `masks` and `rotated` say that the detector
        gives those, and `numbered=False` that it gives classes by name.
        """
        plan = _plan(method, settings, per_class, class_names, **keywords)
        if refusal := self.refusal(plan):
            raise InputError(refusal)
        return self.write(plan)


def _plan(
    method: str,
    settings: Mapping[str, Any],
    per_class: ByClass | None,
    class_names: Mapping[int, str] | None,
    classes: Sequence[Class] | None = None,
    **output: Any,
) -> Plan:
    return Plan.of(
        configure(method, **settings), Output(class_names or {}, **output), per_class, classes
    )
