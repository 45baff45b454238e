"""A detector's raw output, decoded to candidates."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import limits
from nms_core.model import Detections
from nms_core.model.checks import Floats, Ints
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.model.errors import InputError

HEADS = {
    "yolov5": "YOLOv5 or YOLOv7",
    "yolov8": "YOLOv8 or later",
    "yolov8-obb": "YOLOv8 or later, with rotated boxes",
    "yolox": "YOLOX",
    "yolox-decoded": "YOLOX, decoded by the model",
    "end-to-end": "end-to-end (YOLOv10, YOLO26, or exported with NMS)",
    "end-to-end-obb": "end-to-end, with rotated boxes",
    "rt-detr": "RT-DETR",
}
WITHOUT_DUPLICATES = ("end-to-end", "end-to-end-obb", "rt-detr")
SCORE_THRESHOLD = 0.001

_WITH_OBJECTNESS = ("yolov5", "yolox", "yolox-decoded")
_STRIDES = ((8, 16, 32), (8, 16, 32, 64))
_V5_ANCHORS = 3
# Offsets within a cell and logarithms of sizes stay below this; pixels do not.
_LARGEST_UNDECODED = 16
_LARGEST_FRACTION = 2
_LARGEST_PROBABILITY = 1.001
_MOST_QUERIES = 1_000
# Most cells are background, where a class scores far less than this. An angle does not.
_LEAST_USUAL_ANGLE = 0.05

Array = NDArray[Any]
Size = tuple[int, int]  # width, height


class HeadLayout(NamedTuple):
    """Where a head's numbers lie. Angles, mask coefficients and keypoints follow the scores."""

    head: str
    turned: bool  # each box is a column
    classes: int | None  # how many score columns; None where a row has one score and its class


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


def _matrix(array: Array) -> Array:
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim != 2 or array.dtype.kind != "f":
        raise InputError(f"A head is 1 × n × k floats, not {array.dtype} of shape {array.shape}.")
    return array


def _check_finite(matrix: Array) -> None:
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"The head has NaN or infinity in row {row}, column {column}.")


def _probability_columns(rows: Array) -> int:
    """How many follow the box."""
    rest = rows[:, 4:]
    within = (rest.min(axis=0, initial=0) >= 0) & (
        rest.max(axis=0, initial=0) <= _LARGEST_PROBABILITY
    )
    return len(within) if within.all() else int(within.argmin())


def _are_fractions(rows: Array) -> bool:
    return bool(rows[:, :4].max(initial=0) < _LARGEST_FRACTION)


def _lists_classes(rows: Array) -> bool:
    """Whether each row goes on with a score and then a class number."""
    if rows.shape[1] < 6 or not _probability_columns(rows[:, :5]):
        return False
    labels = rows[:, 5]
    is_one_class_yolov5 = (labels == 1).all() and len(rows) > _MOST_QUERIES
    return not (is_one_class_yolov5 or (labels % 1).any() or (labels < 0).any())


def _is_turned(matrix: Array) -> bool:
    # Boxes outnumber columns, unless the head has been cut down to a few of them.
    likelier = matrix.shape[0] < matrix.shape[1]
    readings = {turned: matrix.T if turned else matrix for turned in (likelier, not likelier)}
    possible = [turned for turned, rows in readings.items() if _probability_columns(rows)]
    if not possible:
        raise InputError(
            f"An array of shape {matrix.shape} has no probabilities after its four box values,"
            " so it is not the output of a YOLO model. Logits need a sigmoid first."
        )
    only_scores = (turned for turned in possible if 0 < readings[turned][:, 4:].max(initial=0) <= 1)
    return next(only_scores, possible[0])


def _has_objectness(rows: Array) -> bool:
    """With objectness, even background has a likely class, and a good box is high in both."""
    best = rows[:, 5 : 4 + _probability_columns(rows)].max(axis=1, initial=0)
    return bool(
        best.any() and (np.median(best) > 0.02 or (best * rows[:, 4]).max() > best.max() / 4)
    )


def _recognise_list(rows: Array) -> str:
    are_corners = (rows[:, :2] <= rows[:, 2:4]).all(axis=1).mean() > 0.5 if len(rows) else True
    if rows.shape[1] == 7:
        return "end-to-end-obb"
    if are_corners:
        return "end-to-end"
    if rows.shape[1] == 6 and _are_fractions(rows):
        return "rt-detr"
    raise InputError(
        "Each row of the head has a score and a class, but its first four values are not corners"
        " (x1, y1, x2, y2), as an end-to-end YOLO model's are. If it is one, say --head end-to-end."
    )


def _recognise_yolov8(rows: Array) -> str:
    """Tell a last column of angles from one more class."""
    others = rows.shape[1] - 4 - _probability_columns(rows)
    if others == 1:
        return "yolov8-obb"
    usual = np.median(rows[:, 4:], axis=0)
    if not others and len(usual) > 1 and usual[-1] > max(_LEAST_USUAL_ANGLE, 5 * usual[:-1].max()):
        raise InputError(
            "The head's last column may be an angle or one more class, and nothing says which."
            " Choose with --head: yolov8-obb (rotated boxes) or yolov8 (upright boxes)."
        )
    return "yolov8"


def _recognise_grid(rows: Array, turned: bool) -> str:
    count, width = rows.shape
    if turned or width == 5:
        return _recognise_yolov8(rows)
    if fills_square_grids(count, _V5_ANCHORS):
        return "yolov5"
    is_small = np.abs(rows[:, :4]).max(initial=0) < _LARGEST_UNDECODED
    has_logarithms = rows[:, 2:4].min(initial=0) < 0 and _inputs(count)
    if has_logarithms or (is_small and fills_square_grids(count)):
        return "yolox"
    if count <= _MOST_QUERIES and _are_fractions(rows):
        return "rt-detr"
    if not _has_objectness(rows):
        return _recognise_yolov8(rows)
    return "yolox-decoded" if fills_square_grids(count) and rows[:, 4].min() < 1 else "yolov5"


def layout_of(array: Array, head: str | None = None, classes: int | None = None) -> HeadLayout:
    """`head` and `classes` are what is declared. The rest is recognised from the numbers."""
    if head is not None and head not in HEADS:
        raise InputError(f"head must be one of {', '.join(HEADS)}, not {head!r}.")
    matrix = _matrix(array)
    _check_finite(matrix)
    if head in (None, *WITHOUT_DUPLICATES) and _lists_classes(matrix):
        if head or not fills_square_grids(len(matrix), _V5_ANCHORS):
            head = head or _recognise_list(matrix)
            if head == "end-to-end-obb" and matrix.shape[1] != 7:
                raise InputError(f"A head that is {HEADS[head]} has 7 columns, unlike this array.")
            return HeadLayout(head, False, None)
    elif head in ("end-to-end", "end-to-end-obb"):
        raise InputError(
            "An end-to-end head has a score and a class after each box, unlike this array of"
            f" shape {array.shape}."
        )
    turned = _is_turned(matrix)
    rows = matrix.T if turned else matrix
    head = head or _recognise_grid(rows, turned)
    available = _probability_columns(rows[:, :-1] if head == "yolov8-obb" else rows)
    available -= head in _WITH_OBJECTNESS
    if available < (classes or 1):
        raise InputError(
            f"A head of {HEADS[head]} would have more columns of scores than this array of shape"
            f" {array.shape}."
        )
    return HeadLayout(head, turned, classes or available)


def recognise(array: Array) -> str:
    """The key in HEADS of the family that writes such an array."""
    return layout_of(array).head


def rows_of(array: Array, layout: HeadLayout) -> Array:
    """One row for each box."""
    return _matrix(array).T if layout.turned else _matrix(array)


def _infer_input(rows: Array, head: str) -> Size | None:
    count = len(rows)
    sizes = _inputs(count // _V5_ANCHORS) if head == "yolov5" and not count % _V5_ANCHORS else []
    sizes = [] if head in WITHOUT_DUPLICATES else sizes or _inputs(count)
    extent = rows[:, :2].max(axis=0, initial=1)
    if sizes and sizes[0][0] == sizes[0][1] and extent.max() <= 1.1 * sizes[0][0]:
        return sizes[0]
    if not sizes or extent.max() < _LARGEST_UNDECODED:
        return None
    # Every cell proposes a box near itself, so the centres trace the input's shape.
    return min(sizes, key=lambda size: float(np.abs(np.log(extent / size)).sum()))


def _cells(input_size: Size, count: int, picked: Ints) -> tuple[Ints, Ints]:
    """The column and line of each picked row's cell, and its stride."""
    for strides in map(np.array, _STRIDES):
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
    """How the family fits an image into its input."""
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
    first = 5 if layout.head in _WITH_OBJECTNESS else 4
    scores = rows[:, first : first + (layout.classes or 1)]
    # No score of a box exceeds this, so most rows are never looked at again.
    ceiling = rows[:, 4] if first == 5 else scores.max(axis=1, initial=0)
    if not ceiling.max(initial=0) <= _LARGEST_PROBABILITY:
        _check_finite(rows)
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
    elif len(boxes) and _are_fractions(rows):  # as RT-DETR and TensorFlow exports give them
        boxes *= _known(input_size) * 2
    shapes = _shapes(head, boxes, rows[picked, -1])
    if image_size is not None:  # moves corners as points, so that every overlap stays as it was
        shapes = to_image(head, input_size, shapes, image_size)
    objectness = rows[picked, 4] if head in _WITH_OBJECTNESS else None
    return Detections(shapes, scores, labels, objectness=objectness), picked


def decode(
    array: Array,
    *,
    head: str | None = None,
    input_size: Size | None = None,
    image_size: Size | None = None,
    score_threshold: float = SCORE_THRESHOLD,
) -> Decoded:
    """The candidates of a head that comes without its model.

    Without `image_size`, boxes are in the pixels of the model's input.
    """
    layout = layout_of(array, head)
    rows = rows_of(array, layout)
    input_size = input_size or _infer_input(rows, layout.head)
    detections, _ = candidates(rows, layout, input_size, image_size, score_threshold)
    size = " on an input of {} × {}".format(*input_size) if input_size else ""
    notice = (
        f"Read as a raw head of {HEADS[layout.head]}{size}, keeping scores from"
        f" {score_threshold:g}. Classes count from 0. --head and --input-size give another reading."
    )
    return Decoded(detections, layout.head, input_size, (notice,))
