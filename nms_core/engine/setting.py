"""Settings as data: checks, widgets, flags and reference tables are all made from these."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from nms_core.model.errors import InputError


@dataclass(frozen=True)
class Setting:
    name: str  # the keyword
    label: str
    help: str
    kind: type  # float, int, bool, str, or tuple (of positive numbers)
    default: Any = None
    optional: bool = False  # None is allowed, and means "off"
    choices: tuple[Any, ...] = ()
    bounds: tuple[float, float] = (-math.inf, math.inf)  # inclusive
    slider: tuple[float, float, float] | None = None  # least, most, step
    ends: tuple[str, str] | None = None  # what the slider's two ends do
    grid: tuple[float, ...] = ()  # what a sweep tries
    only_with: tuple[str, tuple[Any, ...]] | None = None  # no effect unless that setting is so
    rare: bool = False  # it goes unsaid while it has its default

    def checked(self, value: Any) -> Any:
        """The value as a plain Python object, or an InputError that says what is allowed."""
        value = value.item() if getattr(value, "ndim", None) == 0 else value
        if value is None and self.optional:
            return None
        if self.kind is tuple:
            return self._numbers(value)
        if isinstance(value, str | Real) and value in self.choices:
            return self.choices[self.choices.index(value)]
        is_number = isinstance(value, Real) and not isinstance(value, bool) and not self.choices
        least, most = max(self.bounds[0], -1e300), min(self.bounds[1], 1e300)
        if is_number and least <= value <= most and self.kind(value) == value:
            return self.kind(value)
        raise InputError(f"{self.name} must be {self.allowed}, not {value!r}.")

    def _numbers(self, value: Any) -> tuple[float, ...]:
        """From a sequence, or from text such as "2, 1"."""
        parts = value.strip("()[] ,").split(",") if isinstance(value, str) else value
        with suppress(TypeError, ValueError):
            numbers = tuple(map(float, [parts] if isinstance(parts, Real) else parts))
            if numbers and all(0 < number < 1e9 for number in numbers):
                return numbers
        raise InputError(f"{self.name} must be {self.allowed}, not {value!r}.")

    @property
    def allowed(self) -> str:
        if self.kind is tuple:
            return "positive numbers, such as 2,1"
        if self.choices:
            return " or ".join(map(repr, self.choices))
        least, most = self.bounds
        text = "a whole number" if self.kind is int else "a number"
        if most < math.inf:
            text += f" from {least:g} to {most:g}"
        elif least > -math.inf:
            text += f" of {least:g} or more"
        return f"{text} (or None for no limit)" if self.optional else text


def iou_threshold(default: float, **changes: Any) -> Setting:
    setting = Setting(
        "iou_threshold",
        "NMS IoU threshold",
        "Two boxes count as overlapping when their IoU is above this. Higher keeps more boxes.",
        float,
        default,
        bounds=(0, 1),
        slider=(0, 1, 0.01),
        ends=("keeps fewer", "keeps more"),
        grid=tuple(step / 20 for step in range(1, 20)),
    )
    return replace(setting, **changes)


def score_threshold(default: float | None) -> Setting:
    return Setting(
        "score_threshold",
        "Score threshold",
        "Boxes whose score ends under this are left out. Higher keeps fewer boxes.",
        float,
        default,
        optional=True,
        slider=(0, 1, 0.001),
        ends=("keeps more", "keeps fewer"),
    )


def decay_kernel(*choices: str) -> Setting:
    return Setting(
        "kernel",
        "Decay curve",
        "The curve that turns an overlap into a weight for the score.",
        str,
        "gaussian",
        choices=choices,
    )


SIGMA = Setting(
    "sigma",
    "Sigma",
    "The width of the gaussian: weight = exp(−IoU² / sigma). Higher decays scores less.",
    float,
    0.5,
    bounds=(1e-12, math.inf),
    slider=(0.01, 2, 0.01),
    ends=("decays more", "decays less"),
    grid=(0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0),
    only_with=("kernel", ("gaussian",)),
)

OVERLAP = Setting(
    "overlap",
    "Overlap measure",
    "iou divides the intersection by the union; ios by the smaller area, for nested boxes."
    " probiou compares the boxes as Gaussians, as Ultralytics does with rotated ones.",
    str,
    "iou",
    choices=("iou", "ios", "probiou"),
)
# For methods that work with the boxes' sides, which a Gaussian has not.
AREA_OVERLAP = replace(OVERLAP, help=OVERLAP.help.partition(" probiou")[0], choices=("iou", "ios"))

# Every method has these, after its own and its score threshold.
SHARED = (
    Setting(
        "class_aware",
        "Keep classes apart",
        "On: only boxes of one class affect each other. Off: any two boxes can.",
        bool,
        True,
        choices=(True, False),
    ),
    Setting(
        "top_k",
        "Most boxes in",
        "Only this many of the best boxes enter. The rest are capped.",
        int,
        optional=True,
        bounds=(1, math.inf),
    ),
    Setting(
        "max_detections",
        "Most boxes out",
        "The final list is cut to this length. The rest are capped.",
        int,
        optional=True,
        bounds=(1, math.inf),
    ),
    OVERLAP,
    Setting(
        "pixel_offset",
        "Pixel offset",
        "1 takes a box's width as x2 − x1 + 1, as the original greedy and Soft-NMS code does.",
        int,
        0,
        choices=(0, 1),
    ),
    Setting(
        "suppress_on",
        "Suppress on",
        "Where boxes have masks: measure overlaps on the masks, or on the boxes while the masks"
        " ride along, as YOLO-seg and Mask R-CNN do.",
        str,
        "masks",
        choices=("masks", "boxes"),
        rare=True,
    ),
)
