"""What a method consists of, and a method together with values for its settings."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nms_core.engine.narration import Record, Step
from nms_core.engine.setting import SHARED, Setting, score_threshold
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates
from nms_core.model.checks import Floats

Values = Mapping[str, Any]
_NO_CAP = 2**62


@dataclass(frozen=True)
class About:
    """A method's row in the reference table."""

    idea: str
    latex: str
    cost: str
    use_when: str
    source: str
    url: str
    differences: str = ""  # where we depart from the original code on purpose


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    title: str
    about: About
    own_settings: tuple[Setting, ...]
    kernel: Callable[[SortedCandidates, Floats], KernelOutput]
    parameters: Callable[[Values], Sequence[float]]  # what the kernel gets after the line-up
    story: Callable[[Record], Iterator[Step]]
    pseudocode: tuple[str, ...]
    formula: Callable[[Values], str]  # plain text, with the settings filled in
    # The factor on a box's score against its overlap with one better box, all else being equal.
    weights: Callable[[Floats, Values], Floats]
    default_score_threshold: float | None = None
    rescales: bool = False  # it computes new scores: none may be negative; one on the floor stays
    threshold_trims: bool = True  # raising the score threshold only trims the result
    measure_suffix: str = ""  # how the overlap in its decisions differs from the plain one
    top_k_per_class: bool = False
    uses_masks: bool = True
    shows_class_table: bool = False
    peak_name: str = ""  # what the column maxima of the overlap matrix are called, if it has them
    many_thresholds: bool = False  # its parameters may be up to 62 rising IoU thresholds
    # Given scores (rows × entries per row), objectness and a log: NaN for those that sit out.
    admit: Callable[[Floats, Floats | None, Floats], Floats] | None = None
    # Decay matrix cells from overlaps and their rows' peaks, where only some are logged.
    factors: Callable[[Floats, Floats, Values], Floats] | None = None

    @cached_property
    def settings(self) -> dict[str, Setting]:
        every = (*self.own_settings, score_threshold(self.default_score_threshold), *SHARED)
        return {setting.name: setting for setting in every}


@dataclass(frozen=True, eq=False)
class Settings:
    """A method with a checked value for each of its settings. Made by `configure`."""

    method: Method
    values: Values

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def active(self) -> list[Setting]:
        """The settings that have an effect, given the others."""
        return [
            setting
            for setting in self.method.settings.values()
            if not setting.only_with or self[setting.only_with[0]] in setting.only_with[1]
        ]

    @property
    def keywords(self) -> dict[str, Any]:
        """The active settings, as keywords for `suppress`."""
        return {setting.name: self[setting.name] for setting in self.active}

    @property
    def swept(self) -> Setting | None:
        """The method's own parameter, which a sweep varies."""
        return next((setting for setting in self.active if setting.grid), None)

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
    def entry_rules(self) -> tuple[float, bool, int, int]:
        """The lowest score, whether classes are kept apart, and the caps per image and class."""
        by_class, top_k = self["class_aware"], min(self["top_k"] or _NO_CAP, _NO_CAP)
        if by_class and self.method.top_k_per_class:
            return self.least_score, by_class, _NO_CAP, top_k
        return self.least_score, by_class, top_k, _NO_CAP

    @cached_property
    def most_out(self) -> int:
        return min(self["max_detections"] or _NO_CAP, _NO_CAP)


def cut_at_threshold(overlaps: Floats, values: Values) -> Floats:
    """The weights of every method that either removes a box or leaves it alone."""
    return np.where(overlaps > values["iou_threshold"], 0.0, 1.0)


def just_the_threshold(values: Values) -> list[float]:
    return [values["iou_threshold"]]
