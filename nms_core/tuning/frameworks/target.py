"""A library that settings can be exported to, and what it can reproduce."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nms_core.model.errors import InputError
from nms_core.tuning.frameworks.plan import PerClass, Plan

# What a target may lack, as it reads after "has no".
_FEATURES: dict[str, tuple[str, Callable[[Plan], Any]]] = {
    "ios": ("intersection over the smaller area", lambda plan: plan.value("overlap") == "ios"),
    "pixel_offset": ("pixel offset", lambda plan: plan.value("pixel_offset")),
    "top_k": ("such cap on the boxes that enter", lambda plan: plan.value("top_k")),
    "max_detections": ("cap on the boxes kept", lambda plan: plan.value("max_detections")),
    "agnostic": ("such NMS across classes", lambda plan: not plan.value("class_aware")),
    "class_nms": ("NMS setting for each class", lambda plan: plan.varies(plan.parameter)),
    "class_scores": ("score threshold for each class", lambda plan: plan.varies("score_threshold")),
    "class_names": ("classes by name", lambda plan: plan.per_class and not plan.numbered),
    "margins": (
        "score threshold outside 0 to 1",
        lambda plan: not all(0 <= plan.strict_threshold(at) <= 1 for at in (None, *plan.per_class)),
    ),
}


class Snippet(NamedTuple):
    code: str
    language: str
    file_name: str
    notes: list[str]  # what the reader must know to get the same boxes


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    tested: bool  # the project's tests run its snippets; the rest follow the library's source
    write: Callable[[Plan], Snippet]
    rules: Mapping[str, tuple[str, ...]]  # each `Plan.rule` that it has, and what that lacks
    mask_rules: Mapping[str, tuple[str, ...]] | None = None

    def _obstacle(self, plan: Plan, masks: bool) -> str | None:
        rules = (self.mask_rules or {}) if masks else self.rules
        if plan.rule not in rules:
            kernel = plan.value("kernel")
            curve = f" with {kernel} decay" if kernel else ""
            shapes = " on masks" if masks else " on boxes" if self.mask_rules else ""
            return f"{self.title} has no {plan.settings.method.title}{curve}{shapes}."
        for feature in ("ios", *rules[plan.rule]):
            words, wanted = _FEATURES[feature]
            if wanted(plan):
                return f"{self.title} has no {words}."
        return None

    def obstacle(
        self,
        method: str,
        settings: Mapping[str, Any],
        per_class: PerClass | None = None,
        *,
        numbered: bool = True,
        masks: bool = False,
    ) -> str | None:
        """Why this library cannot reproduce these settings, or None if it can.

        `masks` says that overlaps were measured on masks; `numbered`, that classes have numbers.
        """
        return self._obstacle(Plan.of(method, settings, per_class, None, numbered), masks)

    def export(
        self,
        method: str,
        settings: Mapping[str, Any],
        per_class: PerClass | None = None,
        class_names: Mapping[int, str] | None = None,
        *,
        numbered: bool = True,
        masks: bool = False,
    ) -> Snippet:
        """`settings` are keywords for `suppress`; `per_class` changes them for some classes."""
        plan = Plan.of(method, settings, per_class, class_names, numbered)
        if obstacle := self._obstacle(plan, masks):
            raise InputError(obstacle)
        return self.write(plan)
