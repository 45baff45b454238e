"""Which detector wrote a raw head, and where its numbers lie."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common.parsed import Size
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

WITH_OBJECTNESS = ("yolov5", "yolox", "yolox-decoded")
STRIDES = ((8, 16, 32), (8, 16, 32, 64))
V5_ANCHORS = 3
# Offsets within a cell and logarithms of sizes stay below this; pixels do not.
LARGEST_UNDECODED = 16
_LARGEST_FRACTION = 2
LARGEST_PROBABILITY = 1.001
_MOST_QUERIES = 1_000
# Most cells are background, where a class scores far less than this. An angle does not.
_LEAST_USUAL_ANGLE = 0.05

Array = NDArray[Any]


class HeadLayout(NamedTuple):
    """Where a head's numbers lie. Angles, mask coefficients and keypoints follow the scores."""

    head: str
    turned: bool  # each box is a column
    classes: int | None  # how many score columns; None where a row has one score and its class


def input_sizes(rows: int) -> list[Size]:
    """Every input size whose grids have this many cells, the squarest first."""
    sizes = []
    for strides in STRIDES:
        cells, left_over = divmod(rows, sum((strides[-1] // stride) ** 2 for stride in strides))
        for across in range(1, math.isqrt(cells) + 1) if not left_over else ():
            if cells % across == 0 and cells // across <= 4 * across:
                short, long = across * strides[-1], cells // across * strides[-1]
                sizes += [(long, short), (short, long)]
    return sorted(sizes, key=lambda size: max(size) / min(size))


def fills_square_grids(rows: int, anchors: int = 1) -> bool:
    return rows % anchors == 0 and any(
        width == height for width, height in input_sizes(rows // anchors)
    )


def _matrix(array: Array) -> Array:
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim != 2 or array.dtype.kind != "f":
        raise InputError(f"A head is 1 × n × k floats, not {array.dtype} of shape {array.shape}.")
    return array


def check_finite(matrix: Array) -> None:
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"The head has NaN or infinity in row {row}, column {column}.")


def _probability_columns(rows: Array) -> int:
    """How many follow the box."""
    rest = rows[:, 4:]
    within = (rest.min(axis=0, initial=0) >= 0) & (
        rest.max(axis=0, initial=0) <= LARGEST_PROBABILITY
    )
    return len(within) if within.all() else int(within.argmin())


def are_fractions(rows: Array) -> bool:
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
    if rows.shape[1] == 6 and are_fractions(rows):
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
    if fills_square_grids(count, V5_ANCHORS):
        return "yolov5"
    is_small = np.abs(rows[:, :4]).max(initial=0) < LARGEST_UNDECODED
    has_logarithms = rows[:, 2:4].min(initial=0) < 0 and input_sizes(count)
    if has_logarithms or (is_small and fills_square_grids(count)):
        return "yolox"
    if count <= _MOST_QUERIES and are_fractions(rows):
        return "rt-detr"
    if not _has_objectness(rows):
        return _recognise_yolov8(rows)
    return "yolox-decoded" if fills_square_grids(count) and rows[:, 4].min() < 1 else "yolov5"


def layout_of(array: Array, head: str | None = None, classes: int | None = None) -> HeadLayout:
    """`head` and `classes` are what is declared. The rest is recognised from the numbers."""
    if head is not None and head not in HEADS:
        raise InputError(f"head must be one of {', '.join(HEADS)}, not {head!r}.")
    matrix = _matrix(array)
    check_finite(matrix)
    if head in (None, *WITHOUT_DUPLICATES) and _lists_classes(matrix):
        if head or not fills_square_grids(len(matrix), V5_ANCHORS):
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
    available -= head in WITH_OBJECTNESS
    if available < (classes or 1):
        raise InputError(
            f"A head of {HEADS[head]} would have more columns of scores than this array of shape"
            f" {array.shape}."
        )
    return HeadLayout(head, turned, classes or available)


def rows_of(array: Array, layout: HeadLayout) -> Array:
    """One row for each box."""
    return _matrix(array).T if layout.turned else _matrix(array)
