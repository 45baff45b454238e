"""A method together with a checked value for each of its settings."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from types import MappingProxyType
from typing import Any

import numpy as np

from nms_core.engine.method import Method, Values
from nms_core.engine.setting import Setting
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError

Class = int | str  # a label, or a class's name
_NO_CAP = 2**62


@dataclass(frozen=True, eq=False)
class Settings:
    """Made by `configure`."""

    method: Method
    values: Values
    per_class: Mapping[Class, Values] = field(default_factory=dict)  # what differs for a class
    classes: tuple[Class, ...] | None = None  # only these take part

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def changed(self, **changes: Any) -> "Settings":
        by_class = {"per_class": self.per_class, "classes": self.classes}
        return checked_settings(self.method, {**self.values, **by_class, **changes})

    @property
    def active(self) -> list[Setting]:
        """The settings that have an effect, given the others."""
        return [
            setting
            for setting in self.method.settings.values()
            if not setting.only_with or self[setting.only_with[0]] in setting.only_with[1]
            if setting.kind is not tuple or self[setting.name]
        ]

    @property
    def keywords(self) -> dict[str, Any]:
        """The active settings, as keywords for `suppress`."""
        said = [one for one in self.active if not one.rare or self[one.name] != one.default]
        keywords = {setting.name: self[setting.name] for setting in said}
        if self.per_class:
            keywords["per_class"] = {key: dict(own) for key, own in self.per_class.items()}
        if self.classes is not None:
            keywords["classes"] = list(self.classes)
        return keywords

    @property
    def swept(self) -> Setting | None:
        """The method's own parameter, which a sweep varies."""
        return next((setting for setting in self.active if setting.grid), None)

    @cached_property
    def uses_masks(self) -> bool:
        """Whether overlaps are measured on masks, where there are any."""
        return self.method.uses_masks and self["suppress_on"] == "masks"

    @cached_property
    def of_class(self) -> dict[Class, "Settings"]:
        """The whole settings of each class that has some of its own."""
        owners = self.per_class.items()
        return {key: Settings(self.method, {**self.values, **own}) for key, own in owners}

    @cached_property
    def least_score(self) -> float:
        """The lowest score that passes the score threshold."""
        floor: float | None = self["score_threshold"]
        if floor is None:
            return -math.inf
        return floor if self.method.rescales else math.nextafter(floor, math.inf)

    @cached_property
    def parameters(self) -> Floats:
        return np.array(self.method.parameters(self.values), float)

    @cached_property
    def entry_rules(self) -> tuple[bool, int, int]:
        """Whether classes are kept apart, and the caps on boxes in, by image and by class."""
        by_class, top_k = self["class_aware"], min(self["top_k"] or _NO_CAP, _NO_CAP)
        if by_class and self.method.top_k_per_class:
            return by_class, _NO_CAP, top_k
        return by_class, top_k, _NO_CAP

    @cached_property
    def most_out(self) -> int:
        return min(self["max_detections"] or _NO_CAP, _NO_CAP)


def _checked_class(key: Any) -> Class:
    if isinstance(key, Integral):
        return int(key)
    if isinstance(key, str):
        return str(key)
    raise InputError(f"A class is a whole number or a name, not {key!r}.")


def _checked_classes(classes: Any) -> tuple[Class, ...] | None:
    if classes is None:
        return None
    several = isinstance(classes, Iterable) and not isinstance(classes, str)
    return tuple(map(_checked_class, classes if several else [classes]))


def _checked_per_class(method: Method, per_class: Any) -> dict[Class, Values]:
    if not isinstance(per_class, Mapping) or not all(
        isinstance(own, Mapping) for own in per_class.values()
    ):
        raise InputError('per_class maps classes to settings, as in {0: {"iou_threshold": 0.6}}.')
    allowed = [*(setting.name for setting in method.own_settings), "score_threshold"]
    for name in (name for own in per_class.values() for name in own if name not in allowed):
        raise InputError(f"A class can have its own {' or '.join(allowed)}, but not {name!r}.")
    return {
        _checked_class(key): {name: method.settings[name].checked(own[name]) for name in own}
        for key, own in per_class.items()
    }


def checked_settings(method: Method, keywords: Mapping[str, Any]) -> Settings:
    for keyword in sorted(keywords.keys() - method.settings.keys() - {"per_class", "classes"}):
        known = ", ".join(method.settings)
        raise InputError(f"The method {method.name} has no setting {keyword!r}. It has {known}.")
    for name in (name for name in method.settings if isinstance(keywords.get(name), Mapping)):
        raise InputError(f'For a {name} by class, give per_class={{0: {{"{name}": 0.6}}, …}}.')
    values = {
        name: setting.checked(keywords.get(name, setting.default))
        for name, setting in method.settings.items()
    }
    per_class = _checked_per_class(method, keywords.get("per_class") or {})
    if per_class and not values["class_aware"]:
        raise InputError("Settings by class need the classes kept apart: leave class_aware on.")
    classes = _checked_classes(keywords.get("classes"))
    return Settings(method, MappingProxyType(values), per_class, classes)
