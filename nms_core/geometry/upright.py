"""Upright boxes, which are also the bounds of every other shape."""

from nms_core.compiled import inner, unsigned
from nms_core.model.checks import Floats

Box = tuple[float, float, float, float]  # x1, y1, x2, y2


@inner
def box_at(boxes: Floats, row: int) -> Box:
    at = unsigned(row)
    return boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3]


@inner
def set_box(boxes: Floats, row: int, box: Box) -> None:
    at = unsigned(row)
    boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3] = box


@inner
def box_area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@inner
def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


@inner
def _shared_length(low: float, high: float, other_low: float, other_high: float) -> float:
    start = low if low > other_low else other_low
    end = high if high < other_high else other_high
    return end - start if end > start else 0.0


@inner
def shared_box_area(box: Box, other: Box) -> float:
    across = _shared_length(box[0], box[2], other[0], other[2])
    return across * _shared_length(box[1], box[3], other[1], other[3])


@inner
def enclosing(box: Box, other: Box) -> Box:
    """The smallest box around both."""
    left, top = min(box[0], other[0]), min(box[1], other[1])
    return left, top, max(box[2], other[2]), max(box[3], other[3])


@inner
def overlap_ratio(shared: float, area: float, other_area: float, ios: bool) -> float:
    """Intersection over union or, with `ios`, over the smaller area. Empty shapes give 0."""
    smaller = area if area < other_area else other_area
    whole = smaller if ios else area + other_area - shared
    return shared / (whole if whole > 0 else 1.0)  # whether shapes touch cannot be predicted


@inner
def box_overlap(box: Box, other: Box, ios: bool) -> float:
    return overlap_ratio(shared_box_area(box, other), box_area(box), box_area(other), ios)
