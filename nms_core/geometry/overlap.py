"""The overlap formulas, for kernels to call."""

from nms_core.compiled import inner


@inner
def shared_length(low: float, high: float, other_low: float, other_high: float) -> float:
    start = low if low > other_low else other_low
    end = high if high < other_high else other_high
    return end - start if end > start else 0.0


@inner
def overlap_ratio(shared: float, area: float, other_area: float, ios: bool) -> float:
    """Intersection over union or, with `ios`, over the smaller area. Empty shapes give 0."""
    smaller = area if area < other_area else other_area
    whole = smaller if ios else area + other_area - shared
    return shared / (whole if whole > 0 else 1.0)  # whether shapes touch cannot be predicted


Corners = tuple[float, float, float, float]


@inner
def box_area(box: Corners) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@inner
def shared_area(box: Corners, other: Corners) -> float:
    across = shared_length(box[0], box[2], other[0], other[2])
    return across * shared_length(box[1], box[3], other[1], other[3])


@inner
def box_overlap(box: Corners, other: Corners, ios: bool) -> float:
    return overlap_ratio(shared_area(box, other), box_area(box), box_area(other), ios)
