"""Box conventions: settle which one a file uses, and turn it into corners."""

import numpy as np

from nms_core.formats.common.part import Part
from nms_core.model.checks import MAX_COORDINATE, Floats
from nms_core.model.errors import InputError

BOX_FORMATS = {
    "xyxy": "left, top, right, bottom",
    "xywh": "left, top, width, height",
    "cxcywh": "centre x, centre y, width, height",
    "yxyx": "top, left, bottom, right",
}
# Fractions of an image pass 1 a little where boxes are not clipped.
_LARGEST_FRACTION = 1.5


class UnsettledBoxFormat(InputError):
    """The file does not say what its four numbers mean. `choices` are keys of BOX_FORMATS."""

    def __init__(self, name: str, choices: tuple[str, ...]) -> None:
        super().__init__(name, choices)
        self.name, self.choices = name, choices

    def __str__(self) -> str:
        readings = " or ".join(f"{choice} ({BOX_FORMATS[choice]})" for choice in self.choices)
        return (
            f"{self.name} does not say what the four numbers of a box mean."
            f" Choose with --box-format: {readings}."
        )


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


def _are_corners(boxes: Floats) -> bool:
    return bool(((boxes[:, 0] <= boxes[:, 2]) & (boxes[:, 1] <= boxes[:, 3])).all())


def _settle(part: Part, asked: str | None) -> str:
    if asked and part.box_format not in (None, asked):
        part.notices.append(
            "--box-format was not applied to files that state their own convention."
        )
    if part.box_format or asked or not len(part.boxes):
        return part.box_format or asked or "xyxy"
    corners = _are_corners(part.boxes)
    if corners and part.corners_by_custom:
        part.notices.append(
            f"Boxes in arrays were read as corners ({BOX_FORMATS['xyxy']})."
            " --box-format gives another reading."
        )
        return "xyxy"
    possible = [name for name in part.box_choices if corners or name.endswith("wh")]
    raise UnsettledBoxFormat(part.name, tuple(possible))


def _refuse_bad_numbers(part: Part, values: Floats | None, what: str) -> None:
    if values is None or not values.size:
        return
    if not -MAX_COORDINATE <= values.min() <= values.max() <= MAX_COORDINATE:
        rows = values.reshape(len(values), -1)
        row, column = np.argwhere(~(np.abs(rows) <= MAX_COORDINATE))[0]
        raise InputError(
            f"{part.where(int(row))}: the {what} holds {rows[row, column]:g},"
            f" which is not a number within ±{MAX_COORDINATE:g}."
        )


def _are_fractions(boxes: Floats) -> bool:
    """Whether the boxes are normalised. A few wild ones are usual before NMS."""
    sample = boxes[:: len(boxes) // 10_000 + 1]
    small = np.abs(sample).max(axis=1) <= _LARGEST_FRACTION
    return bool(small.mean() > 0.9 and (sample % 1).any())


def check_and_convert(part: Part, box_format: str | None) -> None:
    """Leave the part with checked corners, and with `normalised` decided."""
    _refuse_bad_numbers(part, part.boxes, "box")
    _refuse_bad_numbers(part, part.scores, "score")
    _refuse_bad_numbers(part, part.objectness, "objectness")
    written = _settle(part, box_format)
    boxes = to_corners(part.boxes, written)
    if not _are_corners(boxes):
        row = int((boxes[:, 2:] < boxes[:, :2]).any(axis=1).argmax())
        raise InputError(
            f"{part.where(row)}: the box has a negative width or height"
            f" when read as {BOX_FORMATS[written]}."
        )
    if part.normalised is None:
        part.normalised = bool(len(boxes)) and _are_fractions(boxes)
