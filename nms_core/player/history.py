"""A scene's boxes as they are, were and, after an undo, would be again."""

from collections.abc import Iterable
from typing import NamedTuple

from nms_core.model import Detections

_MOST_STEPS = 100
_MOST_BYTES = 30_000_000


class Version(NamedTuple):
    detections: Detections
    # The same rows before any was moved. A mask is cut and resampled from there, so only once.
    unmoved: Detections | None = None


class History:
    def __init__(
        self, now: Version, past: Iterable[Version] = (), future: Iterable[Version] = ()
    ) -> None:
        self.now, self.past, self.future = now, list(past), list(future)

    def push(self, edited: Version) -> None:
        boxes = edited.detections
        size = boxes.boxes.nbytes + boxes.scores.nbytes
        size += 0 if boxes.masks is None else boxes.masks.runs.nbytes
        steps = min(_MOST_STEPS, 1 + _MOST_BYTES // (size + 1))
        self.past, self.now, self.future = [*self.past, self.now][-steps:], edited, []

    def undo(self) -> None:
        if self.past:
            self.future.append(self.now)
            self.now = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.now)
            self.now = self.future.pop()
