"""What a method consists of."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nms_core.engine.narration import Record, Step
from nms_core.engine.setting import SHARED, Setting, score_threshold
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates
from nms_core.model import Detections
from nms_core.model.checks import Floats

Values = Mapping[str, Any]


@dataclass(frozen=True)
class About:
    """A method's row in the reference table."""

    idea: str  # in one line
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
    own_settings: tuple[Setting, ...]  # those that a user tunes
    kernel: Callable[[SortedCandidates, Floats], KernelOutput]
    parameters: Callable[[Values], Sequence[float]]  # the kernel's second argument
    narrate: Callable[[Record], Iterator[Step]]
    pseudocode: tuple[str, ...]
    formula: Callable[[Values], str]  # plain text, with the settings filled in
    # The factor on a box's score against its overlap with one better box, all else being equal.
    weights: Callable[[Floats, Values], Floats]

    other_settings: tuple[Setting, ...] = ()  # rarer ones, and its own versions of shared ones
    default_score_threshold: float | None = None
    core: bool = False  # one of the five that are offered first
    rescales: bool = False  # it computes new scores: none may be negative; one on the floor stays
    moves_boxes: bool = False  # it makes new upright boxes, so it takes no other shape
    penalises_distance: bool = False  # it decides on less than the plain overlap
    has_column_maxima: bool = False  # it takes them from the overlap matrix
    top_k_per_class: bool = False
    shows_class_table: bool = False
    many_thresholds: bool = False  # its parameters may be several rising IoU thresholds
    measure_suffix: str = ""  # a caption: how its measure differs from the plain overlap
    peak_name: str = ""  # a caption: what its column maxima are called

    # Given scores (rows × entries per row), objectness and a log: NaN for those that sit out.
    admit: Callable[[Floats, Floats | None, Floats], Floats] | None = None
    # Each source's weight. Scores enter times that, and the weights follow the kernel's parameters.
    source_weights: Callable[[Detections, Values], Floats] | None = None
    # Decay matrix cells from overlaps and their rows' peaks, where only some are logged.
    factors: Callable[[Floats, Floats, Values], Floats] | None = None

    @cached_property
    def settings(self) -> dict[str, Setting]:
        floor = score_threshold(self.default_score_threshold)
        every = (*self.own_settings, floor, *SHARED, *self.other_settings)
        return {setting.name: setting for setting in every}

    @property
    def uses_masks(self) -> bool:
        return not self.moves_boxes

    @property
    def takes_rotated(self) -> bool:
        return not self.moves_boxes

    @property
    def threshold_trims(self) -> bool:
        """Whether raising the score threshold only trims the result."""
        return not self.moves_boxes


def cut_at_threshold(overlaps: Floats, values: Values) -> Floats:
    """The weights of every method that either removes a box or leaves it alone."""
    return np.where(overlaps > values["iou_threshold"], 0.0, 1.0)


def just_the_threshold(values: Values) -> list[float]:
    return [values["iou_threshold"]]
