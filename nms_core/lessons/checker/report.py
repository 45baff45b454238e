"""What a check found, as data and as text."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

import numpy as np

from nms_core.addresses import links
from nms_core.lessons.checker.calling import Kind
from nms_core.methods import METHODS, configure
from nms_core.model import Detections, Scene
from nms_core.model.checks import Floats, Ints
from nms_core.model.wording import box_name, counted
from nms_core.trace import Trace, record


@dataclass(frozen=True, eq=False)
class Failure:
    """The fewest boxes that show one fault."""

    method: str
    boxes: Floats
    scores: Floats
    settings: dict[str, float]
    kind: Kind
    message: str
    disputed: Ints  # the rows on which the function and the method part
    mistake: str | None = None  # the likely one, where it is known
    remedy: str = ""

    @cached_property
    def scene(self) -> Scene:
        """The boxes, moved clear of the picture's edges."""
        low = self.boxes[:, :2].min(axis=0, initial=0)
        extent = self.boxes[:, 2:].max(axis=0, initial=1) - low
        margin = np.ceil(extent.max() / 10)
        found = Detections(self.boxes + np.tile(margin - low, 2), self.scores)
        width, height = (extent + 2 * margin).tolist()
        title = "Where the check failed"
        return Scene(found, width, height, title=title, method=self.method, settings=self.settings)

    @cached_property
    def trace(self) -> Trace:
        return record(self.scene.detections, configure(self.method, **self.settings))

    @cached_property
    def step(self) -> int:
        """The first step, counted from 1, that decides something about a disputed box."""
        decisions = self.trace.decisions
        about = decisions[np.isin(decisions["box"], self.disputed)]
        return int(about["step"].min()) + 1 if len(about) else 1

    @property
    def link(self) -> str:
        """The query that opens that step, in the app or on the course's site."""
        return "?" + urlencode(links.to_query(self.scene, self.step))

    def __str__(self) -> str:
        ((name, value),) = self.settings.items()
        lines = [f"With {name} {value:g} and {counted(len(self.boxes), 'box')}:"]
        for row, (box, score) in enumerate(zip(self.boxes, self.scores, strict=True)):
            corners = ", ".join(f"{corner:g}" for corner in box)
            lines.append(f"  row {row} ({box_name(row)}): [{corners}], score {score:g}")
        lines.append(self.message)
        if self.mistake:
            lines.append(f"Likely mistake: {self.mistake}. {self.remedy}")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class Report:
    method: str
    scenes: int
    right: int  # of the scenes
    failures: tuple[Failure, ...]  # the smallest first
    conventions: tuple[str, ...]  # where it differs from ours, legitimately

    @property
    def passed(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        outcome = "Passed" if self.passed else "Failed"
        title = METHODS[self.method].title
        parts = [f"{outcome}: {title} is right on {self.right} of {self.scenes} scenes."]
        parts += map(str, self.failures)
        parts += (f"A convention, not a fault. {text}" for text in self.conventions)
        return "\n\n".join(parts)

    __repr__ = __str__
