"""The candidates and the ground truth of one image, or of many in a row."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nms_core.model.checks import (
    Flags,
    Floats,
    Ints,
    as_floats,
    checked_boxes,
    checked_flags,
    checked_labels,
    checked_numbers,
    name_rows,
)
from nms_core.model.corners import checked_corners, corners_of_upright, upright_bounds
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks


def _boxes_and_corners(boxes: Any, corners: Any) -> tuple[Floats, Floats | None]:
    if corners is None:
        boxes = as_floats(boxes, "boxes")
        if boxes.shape[1:] != (4, 2):
            return checked_boxes(boxes), None
        boxes, corners = None, boxes
    corners = checked_corners(corners)
    bounds = upright_bounds(corners)
    if boxes is not None and not (np.shape(boxes) == bounds.shape and np.allclose(boxes, bounds)):
        raise InputError("boxes are not the upright bounds of corners. Give None for one of them.")
    return bounds, corners


@dataclass(frozen=True, eq=False, init=False)
class Boxes:
    """What candidates and ground truth share. Constructors take lists, arrays or tensors.

    Rotated boxes are given as n × 4 × 2, either in place of `boxes` or as `corners`.
    """

    boxes: Floats  # n × 4: x1, y1, x2, y2; of rotated boxes, their upright bounds
    labels: Ints
    masks: Masks | None
    class_names: Mapping[int, str]  # may lack some labels, or all
    numbered: bool  # False where classes came as text, so that their integers mean nothing
    corners: Floats | None  # n × 4 × 2, only for rotated boxes

    def _hold(
        self,
        boxes: Any,
        labels: Any,
        masks: Any,
        names: Mapping[int, str] | None,
        numbered: bool,
        corners: Any,
    ) -> int:
        boxes, corners = _boxes_and_corners(boxes, corners)
        count = len(boxes)
        labels, texts = checked_labels(labels, count)
        if texts is not None:
            names, numbered = texts, False
        if masks is not None:
            masks = masks if isinstance(masks, Masks) else Masks.from_dense(masks)
            if len(masks) != count:
                raise InputError(f"masks needs one mask per box ({count:,}), not {len(masks):,}.")
        vars(self).update(boxes=boxes, labels=labels, masks=masks, class_names=names or {})
        vars(self).update(numbered=numbered, corners=corners)
        return count

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def coordinates(self) -> Floats:
        """As they were given: n × 4 if upright, n × 4 × 2 if rotated."""
        return self.boxes if self.corners is None else self.corners

    @property
    def outlines(self) -> Floats:
        """Each box's corners in order, upright or not: n × 4 × 2."""
        return corners_of_upright(self.boxes) if self.corners is None else self.corners

    def class_name(self, label: int) -> str:
        return self.class_names.get(int(label), str(label))

    def take(self, rows: Any) -> Self:
        """The rows picked by a slice, an index array or a boolean array."""
        taken = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                vars(taken)[name] = np.ascontiguousarray(value[rows])
            elif isinstance(value, Masks):
                vars(taken)[name] = value.take(rows)
        return taken


@dataclass(frozen=True, eq=False, init=False)
class Detections(Boxes):
    """Scored boxes. With n × C scores the column is the class, and `labels` is each row's best.

    One column with labels beside it is one score a box.
    """

    scores: Floats
    objectness: Floats | None
    sources: Ints | None  # the model, flip or tile that gave each box, counted from 0
    source_names: Mapping[int, str]  # also of sources that gave no box; may be empty
    source_count: int = field(init=False)  # 1 without sources; `take` leaves it as it is

    def __init__(
        self,
        boxes: Any,
        scores: Any,
        labels: Any = None,
        masks: Any = None,
        objectness: Any = None,
        class_names: Mapping[int, str] | None = None,
        numbered: bool = True,
        corners: Any = None,
        sources: Any = None,
        source_names: Mapping[int, str] | None = None,
    ) -> None:
        count = self._hold(boxes, labels, masks, class_names, numbered, corners)
        held = vars(self)
        scores = checked_numbers(scores, count, "scores", most_axes=2)
        if scores.shape[1:] == (1,) and labels is not None:
            scores = scores.ravel()
        if scores.ndim == 2 and count:
            if not scores.shape[1]:
                raise InputError("scores has no columns: it needs one for each class.")
            held["labels"] = scores.argmax(axis=1)
        if objectness is not None:
            objectness = checked_numbers(objectness, count, "objectness")
        if sources is not None:
            sources, texts = checked_labels(sources, count, "sources")
            if texts:  # numbered as they first appear, which is the order of their weights
                order = np.argsort(np.unique(sources, return_index=True)[1])
                source_names = dict(enumerate(texts[code] for code in order))
                sources = np.argsort(order)[sources].astype(np.int64)
            if sources.min(initial=0) < 0:
                raise InputError(f"sources count from 0, unlike {name_rows(sources < 0)}.")
        held.update(scores=scores, objectness=objectness)
        held.update(sources=sources, source_names=source_names or {})
        last = 0 if sources is None else max([int(sources.max(initial=0)), *self.source_names])
        held["source_count"] = last + 1

    @classmethod
    def already_checked(
        cls, boxes: Floats, scores: Floats, labels: Any, corners: Floats | None = None
    ) -> Self:
        """For boxes with one score each, all as the constructor would leave them."""
        made, (labels, texts) = object.__new__(cls), checked_labels(labels, len(boxes))
        held = vars(made)
        held.update(_BARE, boxes=boxes, scores=scores, labels=labels, corners=corners)
        held["class_names"], held["numbered"] = texts or {}, texts is None
        return made

    @property
    def best_scores(self) -> Floats:
        """One score per row: that of its class in `labels`."""
        return self.scores if self.scores.ndim == 1 else self.scores.max(axis=1, initial=-np.inf)


_BARE = vars(Detections([], []))


@dataclass(frozen=True, eq=False, init=False)
class GroundTruth(Boxes):
    """The objects that are really there."""

    crowd: Flags  # COCO's crowd regions: any number of boxes may lie inside one, and none counts
    ignored: Flags  # single objects that are neither a miss nor the cause of a false alarm

    def __init__(
        self,
        boxes: Any,
        labels: Any = None,
        masks: Any = None,
        crowd: Any = None,
        class_names: Mapping[int, str] | None = None,
        numbered: bool = True,
        corners: Any = None,
        ignored: Any = None,
    ) -> None:
        count = self._hold(boxes, labels, masks, class_names, numbered, corners)
        vars(self).update(
            crowd=checked_flags(crowd, count, "crowd"),
            ignored=checked_flags(ignored, count, "ignored"),
        )
