"""A detector's raw output, decoded to candidates."""

from typing import NamedTuple

import numpy as np

from nms_core.formats.common import limits
from nms_core.formats.common.head_layouts import (
    HEADS,
    LARGEST_PROBABILITY,
    LARGEST_UNDECODED,
    STRIDES,
    V5_ANCHORS,
    WITH_OBJECTNESS,
    WITHOUT_DUPLICATES,
    Array,
    HeadLayout,
    are_fractions,
    check_finite,
    input_sizes,
    layout_of,
    rows_of,
)
from nms_core.formats.common.parsed import Size
from nms_core.model import Detections
from nms_core.model.checks import Floats, Ints
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.model.errors import InputError

SCORE_THRESHOLD = 0.001


class Placement(NamedTuple):
    """Where an image lies within a model's input."""

    left: int
    top: int
    width: int
    height: int
    x_scale: float
    y_scale: float

    def to_image(self, points: Floats) -> Floats:
        """For any array whose last axis alternates x and y."""
        pairs = points.shape[-1] // 2
        return (points - [self.left, self.top] * pairs) / ([self.x_scale, self.y_scale] * pairs)


class Decoded(NamedTuple):
    detections: Detections
    head: str
    input_size: Size | None  # None where neither the caller nor the array tells it
    notices: tuple[str, ...]


def _infer_input(rows: Array, head: str) -> Size | None:
    count = len(rows)
    sizes = input_sizes(count // V5_ANCHORS) if head == "yolov5" and not count % V5_ANCHORS else []
    sizes = [] if head in WITHOUT_DUPLICATES else sizes or input_sizes(count)
    extent = rows[:, :2].max(axis=0, initial=1)
    if sizes and sizes[0][0] == sizes[0][1] and extent.max() <= 1.1 * sizes[0][0]:
        return sizes[0]
    if not sizes or extent.max() < LARGEST_UNDECODED:
        return None
    # Every cell proposes a box near itself, so the centres trace the input's shape.
    return min(sizes, key=lambda size: float(np.abs(np.log(extent / size)).sum()))


def _cells(input_size: Size, count: int, picked: Ints) -> tuple[Ints, Ints]:
    """The column and line of each picked row's cell, and its stride."""
    for strides in map(np.array, STRIDES):
        across, down = input_size[0] // strides, input_size[1] // strides
        starts = np.cumsum([0, *across * down])
        if starts[-1] == count:
            grid = np.searchsorted(starts, picked, "right") - 1
            line, column = np.divmod(picked - starts[grid], across[grid])
            return np.column_stack([column, line]), strides[grid, None]
    raise InputError(f"An input of {input_size[0]} × {input_size[1]} does not give {count:,} rows.")


def _known(input_size: Size | None) -> Size:
    if input_size is None:
        raise InputError(
            "The head does not show the size of the model's input. Give it with --input-size."
        )
    return input_size


def place(head: str, input_size: Size, image_size: Size) -> Placement:
    """How a model with this head fits an image into its input."""
    ratio = min(input_size[0] / image_size[0], input_size[1] / image_size[1])
    if head.startswith("yolox"):
        width, height = (max(int(side * ratio), 1) for side in image_size)
        return Placement(0, 0, width, height, ratio, ratio)
    fitted = (max(round(side * ratio), 1) for side in image_size)
    width, height = input_size if head == "rt-detr" else fitted
    left, top = (input_size[0] - width) // 2, (input_size[1] - height) // 2
    return Placement(left, top, width, height, width / image_size[0], height / image_size[1])


def to_image(head: str, input_size: Size | None, boxes: Floats, image_size: Size) -> Floats:
    """Boxes (n × 4) or corners (n × 4 × 2), from the model's input to the image."""
    return place(head, _known(input_size), image_size).to_image(boxes)


def _passing(
    rows: Array, layout: HeadLayout, score_threshold: float, best_class: bool
) -> tuple[Ints, Array, Array]:
    """The row, class and score of each candidate."""
    first = 5 if layout.head in WITH_OBJECTNESS else 4
    scores = rows[:, first : first + (layout.classes or 1)]
    # No score of a box exceeds this, so most rows are never looked at again.
    ceiling = rows[:, 4] if first == 5 else scores.max(axis=1, initial=0)
    if not ceiling.max(initial=0) <= LARGEST_PROBABILITY:
        check_finite(rows)
        raise InputError(f"The head has a score of {ceiling.max():g}, which is no probability.")
    picked = np.flatnonzero((ceiling >= score_threshold) & (ceiling > 0))  # 0 pads a list
    if layout.classes is None:
        return picked, rows[picked, 5], ceiling[picked]
    scores = scores[picked] * ceiling[picked, None] if first == 5 else scores[picked]
    if best_class:
        labels = scores.argmax(axis=1)
        box = np.flatnonzero(scores[np.arange(len(labels)), labels] >= score_threshold)
        labels = labels[box]
    else:
        passing = scores >= score_threshold
        limits.check(int(np.count_nonzero(passing)), limits.BOXES_PER_IMAGE, "boxes", "The head")
        box, labels = np.divmod(np.flatnonzero(passing), layout.classes)
    return picked[box], labels, scores[box, labels]


def _shapes(head: str, boxes: Floats, angles: Array) -> Floats:
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    if head.endswith("-obb"):
        return corners_of_cxcywhr(np.column_stack([centres, np.abs(sizes), angles]))
    if head == "end-to-end":
        centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    # A head that regresses distances can turn a box inside out. Such a box overlaps nothing.
    halves = np.maximum(sizes, 0) / 2
    return np.hstack([centres - halves, centres + halves])


def candidates(
    rows: Array,
    layout: HeadLayout,
    input_size: Size | None,
    image_size: Size | None = None,
    score_threshold: float = SCORE_THRESHOLD,
    best_class: bool = False,
) -> tuple[Detections, Ints]:
    """One candidate for each box and class that passes, not clipped; and the row of each."""
    head = layout.head
    picked, labels, scores = _passing(rows, layout, score_threshold, best_class)
    boxes = rows[picked, :4].astype(np.float64)
    if head == "yolox":
        cells, strides = _cells(_known(input_size), len(rows), picked)
        with np.errstate(over="ignore"):
            boxes = np.hstack([boxes[:, :2] + cells, np.exp(boxes[:, 2:])]) * strides
    elif len(boxes) and are_fractions(rows):  # as RT-DETR and TensorFlow exports give them
        boxes *= _known(input_size) * 2
    shapes = _shapes(head, boxes, rows[picked, -1])
    if image_size is not None:  # moves corners as points, so that every overlap stays as it was
        shapes = to_image(head, input_size, shapes, image_size)
    objectness = rows[picked, 4] if head in WITH_OBJECTNESS else None
    return Detections(shapes, scores, labels, objectness=objectness), picked


def decode(
    array: Array,
    *,
    head: str | None = None,
    input_size: Size | None = None,
    image_size: Size | None = None,
) -> Decoded:
    """The candidates of a head that comes without its model.

    Without `image_size`, boxes are in the pixels of the model's input.
    """
    layout = layout_of(array, head)
    rows = rows_of(array, layout)
    input_size = input_size or _infer_input(rows, layout.head)
    detections, _ = candidates(rows, layout, input_size, image_size)
    size = " on an input of {} × {}".format(*input_size) if input_size else ""
    notice = (
        f"Read as a raw head of {HEADS[layout.head]}{size}, keeping scores from"
        f" {SCORE_THRESHOLD:g}. Classes count from 0. --head and --input-size give another reading."
    )
    return Decoded(detections, layout.head, input_size, (notice,))
