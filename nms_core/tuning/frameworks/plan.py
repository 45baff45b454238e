"""A method and its settings, in the terms that other libraries share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nms_core.methods import Settings, configure
from nms_core.model.errors import InputError

PerClass = Mapping[int, Mapping[str, Any]]

# Each of these keeps exactly what greedy NMS keeps, at some threshold.
_AS_GREEDY = ("greedy", "cluster", "darknet", "none")
_PER_CLASS_SETTINGS = ("iou_threshold", "sigma", "score_threshold")


def just_under(value: float) -> float:
    """A threshold that turns a library's > into ≥, even in single precision."""
    return float(f"{value - abs(value) * 1e-6:.9g}")


@dataclass(frozen=True)
class Plan:
    settings: Settings
    per_class: Mapping[int, Settings]
    class_names: Mapping[int, str]
    numbered: bool

    @classmethod
    def of(
        cls,
        method: str,
        keywords: Mapping[str, Any],
        per_class: PerClass | None = None,
        class_names: Mapping[int, str] | None = None,
        numbered: bool = True,
    ) -> "Plan":
        settings, each = configure(method, **keywords), {}
        for label, changes in sorted((per_class or {}).items()):
            own = each[int(label)] = configure(method, **{**keywords, **changes})
            for name, value in own.values.items():
                if value != settings[name] and name not in _PER_CLASS_SETTINGS:
                    raise InputError(f"{name} cannot differ from class to class.")
        if each and not settings["class_aware"]:
            raise InputError("Settings for each class need class_aware=True.")
        return cls(settings, each, class_names or {}, numbered)

    @property
    def rule(self) -> str:
        """Gives "greedy" for what amounts to it, Soft-NMS's kernel, or else the method's name."""
        name = self.settings.method.name
        rule = self.settings["kernel"] if name == "soft" else name
        return "greedy" if rule in (*_AS_GREEDY, "hard") else rule

    @property
    def parameter(self) -> str:
        """The name of the setting that says how hard the rule bites."""
        return "sigma" if self.rule in ("gaussian", "matrix") else "iou_threshold"

    @property
    def keeps_equal_scores(self) -> bool:
        """Whether a score that equals the score threshold stays."""
        return self.settings.method.rescales

    def value(self, name: str, label: int | None = None) -> Any:
        settings = self.settings if label is None else self.per_class[label]
        value = settings.values.get(name)
        if name == "iou_threshold" and value is None:
            return 1.0  # no overlap exceeds it
        if name == "score_threshold" and value is None and settings.method.name == "darknet":
            return 0.0  # it takes a score of 0 as no detection
        return value

    def varies(self, name: str) -> bool:
        return any(self.value(name, label) != self.value(name) for label in self.per_class)

    def strict_threshold(self, label: int | None = None) -> float:
        """The score threshold for a library that keeps probabilities above it."""
        value = self.value("score_threshold", label) or 0.0
        return just_under(value) if self.keeps_equal_scores else value

    def entry(self, label: int, value: object) -> str:
        """One class's line in a Python dictionary. repr keeps any name inert."""
        name = self.class_names.get(label)
        if not self.numbered:
            return f"    {name or str(label)!r}: {value},"
        return f"    {label}: {value}," + (f"  # {name!r}" if name else "")
