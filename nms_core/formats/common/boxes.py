"""Box conventions: settle which one a file uses, and turn it into corners."""

from collections.abc import Callable, Iterable

import numpy as np

from nms_core.formats.common.parsed import Parsed
from nms_core.formats.common.questions import Reading, UnclearReading
from nms_core.model.checks import MAX_COORDINATE, Floats
from nms_core.model.corners import corners_of_cxcywhr, not_convex
from nms_core.model.errors import InputError

BOX_FORMATS = {
    "xyxy": "left, top, right, bottom",
    "xywh": "left, top, width, height",
    "cxcywh": "centre x, centre y, width, height",
    "yxyx": "top, left, bottom, right",
}
# Fractions of an image pass 1 a little where boxes are not clipped.
_LARGEST_FRACTION = 1.5


def to_corners(boxes: Floats, box_format: str) -> Floats:
    """Convert in place."""
    if box_format == "yxyx":
        boxes[:] = boxes[:, [1, 0, 3, 2]]
    elif box_format != "xyxy":
        for start, size in ((boxes[:, 0], boxes[:, 2]), (boxes[:, 1], boxes[:, 3])):
            if box_format == "cxcywh":
                start -= size / 2
            size += start
    return boxes


def are_corners(boxes: Floats) -> bool:
    return bool(((boxes[:, 0] <= boxes[:, 2]) & (boxes[:, 1] <= boxes[:, 3])).all())


def possible_formats(boxes: Floats, choices: Iterable[str]) -> list[str]:
    """The conventions under which no box has a negative size."""
    corners = are_corners(boxes)
    return [name for name in choices if corners or name.endswith("wh")]


def settle_format(files: list[Parsed], asked: str | None) -> None:
    """Give one convention to the files of a folder that leave theirs open, or ask for it."""
    filled = [parsed for parsed in files if len(parsed.boxes)]
    possible = list(BOX_FORMATS)
    for parsed in () if asked else filled:
        _refuse_bad_numbers(parsed, parsed.boxes, "box")
        possible = possible_formats(parsed.boxes, (n for n in possible if n in parsed.box_choices))
    by_custom = "xyxy" in possible and all(parsed.corners_by_custom for parsed in filled)
    if not (asked or by_custom):
        raise UnclearReading(
            [parsed.name for parsed in filled],
            "does not say what the four numbers of a box mean.",
            [Reading(BOX_FORMATS[name], {"box_format": name}) for name in possible],
            filled[0].table,
        )
    for parsed in files:
        parsed.box_format = asked or "xyxy"
        words = f"each box as {BOX_FORMATS[parsed.box_format]}"
        parsed.reading = "; ".join(filter(None, [parsed.reading, words]))
        if not asked and len(parsed.boxes):
            parsed.notices.append(
                f"Boxes in arrays were read as corners ({BOX_FORMATS['xyxy']})."
                " --box-format gives another reading."
            )


def _refuse_bad_numbers(parsed: Parsed, values: Floats | None, what: str) -> None:
    if values is None or not values.size:
        return
    if not -MAX_COORDINATE <= values.min() <= values.max() <= MAX_COORDINATE:
        rows = values.reshape(len(values), -1)
        row, column = np.argwhere(~(np.abs(rows) <= MAX_COORDINATE))[0]
        raise InputError(
            f"{parsed.where(int(row))}: the {what} holds {rows[row, column]:g},"
            f" which is not a number within ±{MAX_COORDINATE:g}."
        )


def _are_fractions(boxes: Floats) -> bool:
    """Whether the boxes are normalised. A few wild ones are usual before NMS."""
    sample = boxes[:: len(boxes) // 10_000 + 1]
    places = sample.mean(axis=1) if boxes.ndim == 3 else sample  # corners are never clipped
    small = np.abs(places).max(axis=1) <= _LARGEST_FRACTION
    return bool(small.mean() > 0.9 and (sample % 1).any())


def refuse_bent_corners(corners: Floats, where: Callable[[int], str]) -> None:
    if len(corners) and (bent := not_convex(corners)).any():
        raise InputError(
            f"{where(int(bent.argmax()))}: the corners are crossed or concave. A rotated box needs"
            " its four corners in order around a convex shape."
        )


def check_and_convert(parsed: Parsed) -> None:
    """Leave the file's boxes as checked corners, and with `normalised` decided."""
    _refuse_bad_numbers(parsed, parsed.boxes, "box")
    _refuse_bad_numbers(parsed, parsed.scores, "score")
    _refuse_bad_numbers(parsed, parsed.objectness, "objectness")
    boxes, written = parsed.boxes, parsed.box_format or "xyxy"
    if parsed.rotated:
        refuse_bent_corners(boxes, parsed.where)
    elif not are_corners(to_corners(boxes, written)):
        row = int((boxes[:, 2:] < boxes[:, :2]).any(axis=1).argmax())
        raise InputError(
            f"{parsed.where(row)}: the box has a negative width or height"
            f" when read as {BOX_FORMATS[written]}."
        )
    if parsed.normalised is None:
        parsed.normalised = bool(len(boxes)) and _are_fractions(boxes)


def turned(boxes: Floats, radians: Floats, where: Callable[[int], str]) -> Floats:
    """The corners of boxes given as centre and size, each turned clockwise about its centre."""
    values = np.column_stack([boxes, radians])
    bad = ~(np.abs(values) <= MAX_COORDINATE).all(axis=1) | (boxes[:, 2:] < 0).any(axis=1)
    if bad.any():
        raise InputError(f"{where(int(bad.argmax()))}: the box's size is negative or out of range.")
    return corners_of_cxcywhr(values)
