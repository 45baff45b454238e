"""A method and its settings, in the terms that other libraries share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from nms_core.engine.settings import Class
from nms_core.methods import Settings
from nms_core.model import Detections
from nms_core.model.errors import InputError

ByClass = Mapping[Any, Mapping[str, Any]]  # by a class's number or name
Shape = Literal["boxes", "rotated boxes", "masks"]

# Each of these keeps exactly what greedy NMS keeps, at some threshold.
_AS_GREEDY = ("greedy", "cluster", "darknet", "none")


def just_under(value: float) -> float:
    """A threshold that turns a library's > into ≥, even in single precision."""
    return float(f"{value - abs(value) * 1e-6:.9g}")


@dataclass(frozen=True)
class Output:
    """What a detector gives, as far as it matters to an export."""

    class_names: Mapping[int, str] = field(default_factory=dict)
    numbered: bool = True  # otherwise the exported code knows classes by name
    masks: bool = False
    rotated: bool = False
    source_names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, items: Detections) -> "Output":
        shapes = items.masks is not None, items.corners is not None
        sources = {at: items.source_names.get(at, str(at)) for at in range(items.source_count)}
        return cls(items.class_names, items.numbered, *shapes, sources)

    def key(self, given: Class) -> Class:
        """What the exported code calls a class."""
        if not isinstance(given, str):
            return int(given) if self.numbered else self.class_names.get(given, str(given))
        numbers = [label for label, name in self.class_names.items() if name == given]
        if self.numbered and not numbers and not given.isdecimal():
            raise InputError(f"No class is called {given!r}. Give class_names, or its number.")
        return (numbers[0] if numbers else int(given)) if self.numbered else given


@dataclass(frozen=True)
class Plan:
    settings: Settings
    output: Output

    @classmethod
    def of(
        cls,
        settings: Settings,
        output: Output,
        per_class: ByClass | None = None,
        classes: Sequence[Class] | None = None,
    ) -> "Plan":
        if per_class:
            settings = settings.changed(per_class={**settings.per_class, **per_class})
        return cls(settings if classes is None else settings.changed(classes=classes), output)

    @cached_property
    def classes(self) -> list[Class] | None:
        """The only ones that are wanted."""
        given = self.settings.classes
        return None if given is None else sorted(set(map(self.output.key, given)))

    @cached_property
    def per_class(self) -> dict[Class, Settings]:
        each = {self.output.key(given): own for given, own in self.settings.of_class.items()}
        return {key: each[key] for key in sorted(each) if key in (self.classes or each)}

    def by_name(self) -> "Plan":
        """With classes known by name, if each that it mentions has a name of its own.

        A file's numbers, such as COCO's ids, need not be those of the model that wrote it.
        """
        names = self.output.class_names
        counts = Counter(names.values())
        mentioned = [
            key for key in (*(self.classes or ()), *self.per_class) if isinstance(key, int)
        ]
        if all(key in names and counts[names[key]] == 1 for key in mentioned):
            return replace(self, output=replace(self.output, numbered=False))
        return self

    @property
    def numbering_notes(self) -> list[str]:
        if not (self.output.numbered and (self.classes or self.per_class)):
            return []
        return [
            "Classes are numbered as in the candidates' file. If the detector numbers them"
            " otherwise, as most do whose file has COCO's ids, change the numbers here."
        ]

    @property
    def has_other_class_settings(self) -> bool:
        """Whether classes differ in more than the two thresholds that exports list."""
        listed = (self.parameter, "score_threshold")
        return any(self.varies(one.name) for one in self.settings.active if one.name not in listed)

    @property
    def rule(self) -> str:
        """Gives "greedy" for what amounts to it, Soft-NMS's kernel, or else the method's name."""
        name = self.settings.method.name
        rule = self.settings["kernel"] if name == "soft" else name
        return "greedy" if rule in (*_AS_GREEDY, "hard") else rule

    @property
    def suppresses(self) -> bool:
        """Without NMS, any rule does at a threshold of 1, on any shape."""
        return self.settings.method.name != "none"

    @property
    def shape(self) -> Shape:
        """What overlaps are measured on."""
        if self.output.masks and self.settings.uses_masks and self.suppresses:
            return "masks"
        return "rotated boxes" if self.output.rotated else "boxes"

    @property
    def parameter(self) -> str:
        """The name of the setting that says how hard the rule bites."""
        return "sigma" if self.rule in ("gaussian", "matrix") else "iou_threshold"

    @property
    def keeps_equal_scores(self) -> bool:
        """Whether a score that equals the score threshold stays."""
        return self.settings.method.rescales

    def value(self, name: str, key: Class | None = None) -> Any:
        settings = self.settings if key is None else self.per_class[key]
        value = settings.values.get(name)
        if name == "iou_threshold" and value is None:
            return 1.0  # no overlap exceeds it
        if name == "score_threshold" and value is None and settings.method.name == "darknet":
            return 0.0  # it takes a score of 0 as no detection
        return value

    def varies(self, name: str) -> bool:
        return any(self.value(name, key) != self.value(name) for key in self.per_class)

    def strict_threshold(self, key: Class | None = None) -> float:
        """The score threshold for a library that keeps probabilities above it."""
        value = self.value("score_threshold", key) or 0.0
        return just_under(value) if self.keeps_equal_scores else value

    @property
    def lowest_threshold(self) -> float:
        return min(self.strict_threshold(key) for key in (None, *self.per_class))

    def comment(self, *keys: Class) -> str:
        """The names of numbered classes, to end a line of Python. repr keeps any name inert."""
        names = [self.output.class_names.get(key) for key in keys if isinstance(key, int)]
        return f"  # {', '.join(map(repr, names))}" if names and all(names) else ""

    def entry(self, key: Class, value: object) -> str:
        """One class's line in a Python dictionary."""
        return f"    {key!r}: {value},{self.comment(key)}"

    def class_list(self, name: str) -> list[str]:
        """A line of Python that lists the wanted classes, if only some are."""
        if self.classes is None:
            return []
        return [f"{name} = {self.classes!r}{self.comment(*self.classes)}"]
