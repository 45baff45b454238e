"""Edits of a scene's boxes, and their undoing. A mask moves and stretches with its box."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from nms_core.model import Detections
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

Size = tuple[float, float]  # of the scene
_UNDO_STEPS = 100
_UNDO_BYTES = 30_000_000


def _with_mask(masks: Masks, row: int, mask: Masks) -> Masks:
    """With this mask at `row`, which may be one past the end."""
    joined = Masks(
        np.concatenate([masks.runs, mask.runs]),
        np.append(masks.starts, len(masks.runs) + len(mask.runs)),
        np.concatenate([masks.sizes, mask.sizes]),
    )
    rows = np.arange(max(len(masks), row + 1))
    rows[row] = len(masks)
    return joined.take(rows)


def _fitted_mask(detections: Detections, row: int | None, box: Floats, size: Size) -> Masks:
    """The row's mask, taken from its box to this one. With no row, the box itself."""
    masks = detections.masks
    assert masks is not None
    height, width = masks.sizes[row or 0].tolist() if len(masks) else np.ceil(size[::-1])
    scale = np.tile((width / size[0], height / size[1]), 2)
    dense, to = np.zeros((1, int(height), int(width)), bool), box * scale
    x1, y1, x2, y2 = np.clip(to.round(), 0, (width, height) * 2).astype(int).tolist()
    if x2 > x1 and y2 > y1 and row is None:
        dense[0, y1:y2, x1:x2] = True
    elif x2 > x1 and y2 > y1 and row is not None:
        source = detections.boxes[row] * scale
        stretch = np.tile((source[2:] - source[:2]) / (to[2:] - to[:2]), 2)
        extent = np.tile(source[:2], 2) + ((x1, y1, x2, y2) - np.tile(to[:2], 2)) * stretch
        image = Image.fromarray(masks.dense(row))
        fitted = image.transform((x2 - x1, y2 - y1), Image.Transform.EXTENT, tuple(extent))
        dense[0, y1:y2, x1:x2] = np.asarray(fitted)
    return Masks.from_dense(dense)


def _changed(array: Any, at: Any, value: Any) -> Any:
    array = array.copy()
    array[at] = value
    return array


def moved(detections: Detections, row: int, box: Any, size: Size) -> Detections:
    edited = replace(detections, boxes=_changed(detections.boxes, row, box))
    if detections.masks is None:
        return edited
    mask = _fitted_mask(detections, row, edited.boxes[row], size)
    return replace(edited, masks=_with_mask(detections.masks, row, mask))


def added(detections: Detections, box: Any, size: Size, label: int | None = None) -> Detections:
    """With a new last row. On a blank canvas the scores go 0.9, 0.8, 0.7 and so on."""
    count, masks, objectness = len(detections), detections.masks, detections.objectness
    classes, members = np.unique(detections.labels, return_counts=True)
    if label is None or label not in classes:
        label = int(classes[members.argmax()]) if count else 0
    score: Any = max(9 - count, 5) / 10
    if detections.scores.ndim == 2:
        score = _changed(np.zeros(max(detections.scores.shape[1], 1)), label, score)
    edited = replace(
        detections,
        boxes=np.vstack([detections.boxes, box]),
        scores=np.concatenate([detections.scores, [score]]) if count else np.array([score]),
        labels=np.append(detections.labels, label),
        objectness=None if objectness is None else np.append(objectness, 1),
        masks=None,
    )
    if masks is None:
        return edited
    mask = _fitted_mask(detections, None, edited.boxes[count], size)
    return replace(edited, masks=_with_mask(masks, count, mask))


def duplicated(detections: Detections, row: int, box: Any, size: Size) -> Detections:
    count = len(detections)
    return moved(detections.take(np.append(np.arange(count), row)), count, box, size)


def deleted(detections: Detections, row: int) -> Detections:
    return detections.take(np.arange(len(detections)) != row)


def rescored(detections: Detections, row: int, label: int, score: float) -> Detections:
    at = (row, label) if detections.scores.ndim == 2 else row
    return replace(detections, scores=_changed(detections.scores, at, score))


def with_objectness(detections: Detections, row: int, value: float) -> Detections:
    before = np.ones(len(detections)) if detections.objectness is None else detections.objectness
    return replace(detections, objectness=_changed(before, row, value))


def reclassed(detections: Detections, row: int, label: int, name: str) -> Detections:
    """Under the class of this name, which may be new. n × C scores change places."""
    name, scores = name.strip(), detections.scores
    if not name:
        raise InputError("A class needs a name.")
    in_use = range(scores.shape[1]) if scores.ndim == 2 else np.unique(detections.labels).tolist()
    known = {detections.class_name(n): n for n in (*detections.class_names, *in_use)}
    if name not in known:
        known[name] = max(known.values(), default=-1) + 1
        detections = replace(detections, class_names={**detections.class_names, known[name]: name})
    other = known[name]
    if scores.ndim == 1:
        return replace(detections, labels=_changed(detections.labels, row, other))
    scores = np.pad(scores, ((0, 0), (0, max(other + 1 - scores.shape[1], 0))))
    scores[row, [label, other]] = scores[row, [other, label]]
    return replace(detections, scores=scores)


class History:
    """The boxes as they are, were and, after an undo, would be again."""

    def __init__(self, detections: Detections) -> None:
        self.now = detections
        self.past: list[Detections] = []
        self.future: list[Detections] = []

    def push(self, edited: Detections) -> None:
        size = edited.boxes.nbytes + edited.scores.nbytes
        size += 0 if edited.masks is None else edited.masks.runs.nbytes
        room = min(_UNDO_STEPS, 1 + _UNDO_BYTES // (size + 1))
        self.past, self.now, self.future = [*self.past, self.now][-room:], edited, []

    def undo(self) -> None:
        if self.past:
            self.future.append(self.now)
            self.now = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.now)
            self.now = self.future.pop()
