"""A YOLO-family model's raw output, decoded to candidates."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import limits
from nms_core.formats.common.boxes import to_corners
from nms_core.formats.common.part import Size
from nms_core.model import Detections
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError

HEADS = {
    "yolov5": "YOLOv5 or YOLOv7",
    "yolov8": "YOLOv8 or later",
    "yolox": "YOLOX",
    "yolox-decoded": "YOLOX, decoded by the model",
    "end-to-end": "end-to-end (YOLOv10, YOLO26)",
}
SCORE_THRESHOLD = 0.001

_STRIDES = ((8, 16, 32), (8, 16, 32, 64))
_V5_ANCHORS = 3
# Offsets within a cell and logarithms of sizes stay below this; pixels do not.
_LARGEST_UNDECODED = 16

Array = NDArray[Any]


class Decoded(NamedTuple):
    detections: Detections
    head: str
    input_size: Size | None  # None where neither the caller nor the array tells it
    notices: tuple[str, ...]


def _inputs(rows: int) -> list[Size]:
    """Every input size whose grids have this many cells, the squarest first."""
    sizes = []
    for strides in _STRIDES:
        cells, left_over = divmod(rows, sum((strides[-1] // stride) ** 2 for stride in strides))
        for across in range(1, math.isqrt(cells) + 1) if not left_over else ():
            if cells % across == 0 and cells // across <= 4 * across:
                short, long = across * strides[-1], cells // across * strides[-1]
                sizes += [(long, short), (short, long)]
    return sorted(sizes, key=lambda size: max(size) / min(size))


def fills_square_grids(rows: int, anchors: int = 1) -> bool:
    return rows % anchors == 0 and any(
        width == height for width, height in _inputs(rows // anchors)
    )


def _probability_columns(rows: Array) -> int:
    """How many follow the box. Mask coefficients and keypoints may come after them."""
    within = (rows[:, 4:].min(axis=0, initial=0) >= 0) & (
        rows[:, 4:].max(axis=0, initial=0) <= 1.001
    )
    return len(within) if within.all() else int(within.argmin())


def _rows(array: Array) -> tuple[Array, bool]:
    """One row for each box, and whether the array had them as columns."""
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim != 2 or array.dtype.kind != "f":
        raise InputError(f"A head is 1 × n × k floats, not {array.dtype} of shape {array.shape}.")
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"The head has NaN or infinity in row {row}, column {column}.")
    # Boxes outnumber columns, unless the head has been cut down to a few of them.
    turned = array.shape[0] < array.shape[1]
    readings = [(array.T, True), (array, False)][:: 1 if turned else -1]
    readings = [(rows, turned) for rows, turned in readings if _probability_columns(rows)]
    if readings:
        return next((r for r in readings if 0 < r[0][:, 4:].max(initial=0) <= 1), readings[0])
    raise InputError(
        f"An array of shape {array.shape} has no probabilities after its four box values,"
        " so it is not the output of a YOLO model. Logits need a sigmoid first."
    )


def _has_objectness(rows: Array) -> bool:
    """With objectness, even background has a likely class, and a good box is high in both."""
    best = rows[:, 5 : 4 + _probability_columns(rows)].max(axis=1, initial=0)
    return bool(
        best.any() and (np.median(best) > 0.02 or (best * rows[:, 4]).max() > best.max() / 4)
    )


def _recognise(rows: Array, turned: bool) -> str:
    count, width = rows.shape
    if turned or width == 5:
        return "yolov8"
    if fills_square_grids(count, _V5_ANCHORS):
        return "yolov5"
    if width == 6 and not (rows[:, 5] % 1).any() and count <= 1000:
        return "end-to-end"
    is_small = np.abs(rows[:, :4]).max(initial=0) < _LARGEST_UNDECODED
    has_logarithms = rows[:, 2:4].min(initial=0) < 0 and _inputs(count)
    if has_logarithms or (is_small and fills_square_grids(count)):
        return "yolox"
    if not _has_objectness(rows):
        return "yolov8"
    return "yolox-decoded" if fills_square_grids(count) and rows[:, 4].min() < 1 else "yolov5"


def recognise(array: Array) -> str:
    """The key in HEADS of the family that writes such an array."""
    return _recognise(*_rows(array))


def _infer_input(rows: Array, head: str) -> Size | None:
    count = len(rows)
    sizes = _inputs(count // _V5_ANCHORS) if head == "yolov5" and not count % _V5_ANCHORS else []
    sizes = [] if head == "end-to-end" else sizes or _inputs(count)
    reach = rows[:, :2].max(axis=0, initial=1)
    if sizes and sizes[0][0] == sizes[0][1] and reach.max() <= 1.1 * sizes[0][0]:
        return sizes[0]
    if not sizes or reach.max() < _LARGEST_UNDECODED:
        return None
    # Every cell proposes a box near itself, so the centres trace the input's shape.
    return min(sizes, key=lambda size: float(np.abs(np.log(reach / size)).sum()))


def _cells(input_size: Size, count: int) -> Floats:
    """Each row's column, line and stride."""
    for strides in _STRIDES:
        shapes = [(input_size[1] // stride, input_size[0] // stride) for stride in strides]
        if sum(map(math.prod, shapes)) == count:
            grids = [np.indices(shape).reshape(2, -1)[::-1].T for shape in shapes]
            steps = np.repeat(strides, [len(grid) for grid in grids])
            return np.column_stack([np.concatenate(grids), steps]).astype(np.float64)
    raise InputError(f"An input of {input_size[0]} × {input_size[1]} does not give {count:,} rows.")


def _known(input_size: Size | None) -> Size:
    if input_size is None:
        raise InputError(
            "The head does not show the size of the model's input. Give it with --input-size."
        )
    return input_size


def letterbox(head: str, input_size: Size, image_size: Size) -> tuple[float, int, int]:
    """How the family fits an image into its input: the scale, and the padding left and above."""
    ratio = min(input_size[0] / image_size[0], input_size[1] / image_size[1])
    if head.startswith("yolox"):
        return ratio, 0, 0
    left, top = ((input_size[at] - round(image_size[at] * ratio)) // 2 for at in (0, 1))
    return ratio, left, top


def to_image(head: str, input_size: Size | None, boxes: Floats, image_size: Size) -> Floats:
    ratio, left, top = letterbox(head, _known(input_size), image_size)
    return (boxes - np.array([left, top, left, top])) / ratio


def decode(
    array: Array,
    *,
    head: str | None = None,
    input_size: Size | None = None,
    image_size: Size | None = None,
    score_threshold: float = SCORE_THRESHOLD,
) -> Decoded:
    """One candidate for each box and class whose score reaches the threshold, not clipped.

    Sizes are (width, height). Without `image_size`, boxes are in the pixels of the model's input.
    """
    if head is not None and head not in HEADS:
        raise InputError(f"head must be one of {', '.join(HEADS)}, not {head!r}.")
    rows, turned = _rows(array)
    head = head or _recognise(rows, turned)
    input_size = input_size or _infer_input(rows, head)
    scores = rows[:, 4 : 4 + _probability_columns(rows)]
    objectness = None
    if head != "yolov8":
        if rows.shape[1] < 6 or (head != "end-to-end" and scores.shape[1] < 2):
            raise InputError(f"A {HEADS[head]} head has more columns of scores than this array.")
        if head == "end-to-end":
            scores = scores[:, :1]
        else:
            objectness, scores = scores[:, 0], scores[:, 1:] * scores[:, :1]
    passing = scores >= score_threshold
    limits.check(int(passing.sum()), limits.BOXES_PER_IMAGE, "boxes in one image", "The head")
    picked, labels = np.nonzero(passing)

    boxes = rows[picked, :4].astype(np.float64)
    if head == "yolox":
        cells = _cells(_known(input_size), len(rows))[picked]
        with np.errstate(over="ignore"):
            boxes = np.hstack([boxes[:, :2] + cells[:, :2], np.exp(boxes[:, 2:])]) * cells[:, 2:]
    elif len(boxes) and np.abs(rows[:, :4]).max() < 2:  # TensorFlow exports give fractions
        boxes *= _known(input_size) * 2
    to_corners(boxes, "xyxy" if head == "end-to-end" else "cxcywh")
    if image_size is not None:
        boxes = to_image(head, input_size, boxes, image_size)

    detections = Detections(
        boxes,
        scores[picked, labels],
        rows[picked, 5] if head == "end-to-end" else labels,
        objectness=None if objectness is None else objectness[picked],
    )
    size = " on an input of {} × {}".format(*input_size) if input_size else ""
    notice = (
        f"Read as a raw head of {HEADS[head]}{size}, keeping scores from {score_threshold:g}."
        " Classes count from 0. --head and --input-size give another reading."
    )
    return Decoded(detections, head, input_size, (notice,))
