"""Edits of a scene's boxes. A mask moves and stretches with its box.

A box is placed by its *frame*: x1, y1, x2, y2 before it is turned about its centre, and the angle
of that turn, in radians clockwise on the screen.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nms_core.model import Detections
from nms_core.model.checks import Floats, checked_boxes
from nms_core.model.corners import corners_of_upright, cxcywhr_of
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

Size = tuple[float, float]  # of the scene


def frames(detections: Detections) -> tuple[Floats, Floats]:
    """Each box before it is turned (n × 4), and its angle."""
    if detections.corners is None:
        return detections.boxes, np.zeros(len(detections))
    centres, sizes, angles = np.split(cxcywhr_of(detections.corners), [2, 4], axis=1)
    return np.hstack([centres - sizes / 2, centres + sizes / 2]), angles[:, 0]


def _turned(points: Floats, angle: float) -> Floats:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


def _placed(corners: Floats, box: Floats, angle: float) -> Floats:
    """A shape, which need not be a rectangle, carried from its own frame to this one."""
    [[x, y, width, height, own_angle]] = cxcywhr_of(corners[None])
    if width * height > 0:
        unit = _turned(corners - (x, y), -own_angle) / (width, height)
    else:
        unit = corners_of_upright(np.array([[-0.5, -0.5, 0.5, 0.5]]))[0]
    return _turned(unit * (box[2:] - box[:2]), angle) + (box[:2] + box[2:]) / 2


def _changed(array: Any, at: Any, value: Any) -> Any:
    array = array.copy()
    array[at] = value
    return array


def _with_mask(masks: Masks, row: int, mask: Masks) -> Masks:
    """With this mask at `row`, which may be one past the end."""
    rows = np.arange(max(len(masks), row + 1))
    return Masks.joined([masks, mask]).take(_changed(rows, row, len(masks)))


def _fitted_mask(mask: Any, source: Floats, box: Floats, size: Size) -> Masks:
    """A dense mask, taken from the box `source` to `box`. Each pixel copies its nearest."""
    picked, inside = [], []
    for axis, pixels in enumerate(mask.shape[::-1]):
        scale = pixels / size[axis]
        (old_start, old_end), (start, end) = source[axis::2] * scale, box[axis::2] * scale
        share = (np.arange(pixels) + 0.5 - start) / (end - start or np.inf)
        nearest = np.floor(old_start + share * (old_end - old_start))
        inside.append((share > 0) & (share <= 1) & (nearest >= 0) & (nearest < pixels))
        picked.append(nearest.clip(0, pixels - 1).astype(int)[inside[-1]])
    fitted = np.zeros(mask.shape, bool)
    fitted[np.ix_(*inside[::-1])] = mask[np.ix_(*picked[::-1])]
    return Masks.from_dense(fitted[None])


def moved(
    detections: Detections,
    row: int,
    box: Any,
    size: Size,
    angle: float | None = None,
    unmoved: Detections | None = None,
) -> Detections:
    """In a new frame; with no `angle`, at the one it had. Its mask is taken from `unmoved`."""
    boxes, angles = frames(detections)
    boxes = checked_boxes(_changed(boxes, row, box))
    if detections.corners is not None or angle:
        if detections.corners is None and detections.masks is not None:
            raise InputError("A box with a mask cannot be turned.")
        corners = detections.corners
        corners = corners_of_upright(detections.boxes) if corners is None else corners
        placed = _placed(corners[row], boxes[row], angles[row] if angle is None else angle)
        edited = replace(detections, boxes=None, corners=_changed(corners, row, placed))  # type: ignore[arg-type]
    else:
        edited = replace(detections, boxes=boxes)
    source = detections if unmoved is None else unmoved
    if detections.masks is None or source.masks is None:
        return edited
    mask = _fitted_mask(source.masks.dense(row), source.boxes[row], edited.boxes[row], size)
    return replace(edited, masks=_with_mask(detections.masks, row, mask))


def added(detections: Detections, box: Any, size: Size, label: int | None = None) -> Detections:
    """With a new, upright, last row. On a blank canvas the scores go 0.9, 0.8, 0.7 and so on."""
    count, masks = len(detections), detections.masks
    classes, members = np.unique(detections.labels, return_counts=True)
    if label is None or label not in classes:
        label = int(classes[members.argmax()]) if count else 0
    score: Any = max(9 - count, 5) / 10
    if detections.scores.ndim == 2:
        score = _changed(np.zeros(max(detections.scores.shape[1], 1)), label, score)
    boxes = np.vstack([detections.boxes, box])
    new_row = {"corners": corners_of_upright(boxes[-1:])[0], "objectness": 1, "sources": 0}
    optional: dict[str, Any] = {
        name: np.concatenate([column, [value]])
        for name, value in new_row.items()
        if (column := getattr(detections, name)) is not None
    }
    if masks is not None:
        shape = masks.sizes[0] if len(masks) else np.ceil(size[::-1]).astype(int)
        filled = _fitted_mask(np.ones(shape, bool), np.array([0, 0, *size]), boxes[-1], size)
        masks = _with_mask(masks, count, filled)
    return replace(
        detections,
        boxes=boxes,
        scores=np.concatenate([detections.scores, [score]]) if count else np.array([score]),
        labels=np.append(detections.labels, label),
        masks=masks,
        **optional,
    )


def copied(detections: Detections, row: int) -> Detections:
    """With this row again, as the last."""
    return detections.take(np.append(np.arange(len(detections)), row))


def deleted(detections: Detections, row: int) -> Detections:
    return detections.take(np.delete(np.arange(len(detections)), row))


def rescored(detections: Detections, row: int, label: int, score: float) -> Detections:
    at = (row, label) if detections.scores.ndim == 2 else row
    return replace(detections, scores=_changed(detections.scores, at, score))


def with_objectness(detections: Detections, row: int, value: float) -> Detections:
    before = np.ones(len(detections)) if detections.objectness is None else detections.objectness
    return replace(detections, objectness=_changed(before, row, value))


def with_source(detections: Detections, row: int, name: str) -> Detections:
    """From the source of this name, which the scene must already have."""
    assert detections.sources is not None
    known = {source_name(detections, n): n for n in range(detections.sources.max() + 1)}
    known |= {text: n for n, text in dict(detections.source_names).items()}
    if name not in known:
        raise InputError(f"The sources are {', '.join(known)}.")
    return replace(detections, sources=_changed(detections.sources, row, known[name]))


def source_name(detections: Detections, source: int) -> str:
    return detections.source_names.get(source, str(source))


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
