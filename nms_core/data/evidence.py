"""What was done to the candidates before they were saved, as far as the boxes show it."""

import math
from dataclasses import dataclass

import numpy as np

from nms_core.data.sampling import best_rows, spread
from nms_core.geometry import Shapes, shapes_of, touching_pairs
from nms_core.model import Dataset, Detections
from nms_core.model.checks import Floats, Ints

_BOX_SAMPLE, _MASK_SAMPLE = (2000, 500), (200, 100)  # images, and rows of each
_ENOUGH_OVERLAPS = 5000  # sampling stops here
_FEWEST_OVERLAPS = 20
_FEWEST_BOXES = 50
# Clipping and rounding after NMS push a few pairs back over its threshold.
_STRAYS = 0.01
# A detector's duplicates overlap by more than this; their absence is evidence in itself.
_DUPLICATE_IOU = 0.61
_RAW_TAIL = 0.71  # raw overlaps may thin out quickly above this, so an edge must be steeper
_SMALLEST_ROUNDED_SIDE = 32
_HIGHEST_EDGE, _EDGE_WIDTH = 0.905, 0.02
_USUAL_CAPS = (100, 300, 500, 1000)
# A cut this low is how candidates are usually saved, and loses nothing that matters.
HARMLESS_CUT = 0.01


@dataclass(frozen=True)
class Support:
    """The limits of what these candidates can say about NMS. None means no evidence."""

    suppressed_at: float | None = None  # higher NMS IoU thresholds cannot be judged
    class_aware: bool | None = None  # whether that suppression kept the classes apart
    score_cut: float | None = None  # lower score thresholds cannot be judged
    cap: int | None = None
    capped_images: int = 0
    without_duplicates: bool = False  # many boxes, but too few touch to show a threshold

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.suppressed_at is not None:
            how = {True: " within each class", False: " across classes", None: ""}
            notes.append(
                "These boxes look suppressed already, at an NMS IoU threshold of about"
                f" {self.suppressed_at:g}{how[self.class_aware]}: hardly any overlap by more."
                " Higher thresholds cannot be judged from them, and are never recommended."
            )
        if self.without_duplicates:
            notes.append(
                "Hardly any of these boxes overlap, so NMS has nothing to do. They were suppressed"
                " already, at a threshold that they cannot show, or the detector needs no NMS."
            )
        if self.score_cut is not None and self.score_cut > HARMLESS_CUT:
            notes.append(
                f"The scores look cut at {self.score_cut:g}. Lower score thresholds cannot be"
                " judged, and AP is lower than it would be with every candidate."
            )
        if self.cap is not None:
            notes.append(
                f"{self.capped_images:,} images have exactly {self.cap:,} boxes and none has more,"
                " so a cap has probably removed the weakest."
            )
        return notes


def _measurable(best: Detections) -> tuple[Shapes, Ints]:
    """The shapes that NMS would compare, and the rows whose overlaps can be trusted."""
    rows = np.arange(len(best))
    if best.masks is not None and (best.masks.sizes == best.masks.sizes[0]).all():
        return shapes_of(best.boxes, best.masks), rows
    if best.corners is not None:
        return shapes_of(best.boxes, corners=best.corners), rows
    large = (best.boxes[:, 2:] - best.boxes[:, :2]).min(axis=1) >= _SMALLEST_ROUNDED_SIDE
    if large.any() and not (best.boxes % 1).any():  # rounding blurs small boxes' overlaps
        rows = rows[large]
    return shapes_of(best.boxes), rows


def _nearest_overlaps(candidates: Dataset[Detections]) -> tuple[Floats, Floats]:
    """Each box's largest IoU with a better box of its class, and of another class."""
    nearest, found = [np.empty((2, 0))], 0
    most_images, most_boxes = _BOX_SAMPLE if candidates.items.masks is None else _MASK_SAMPLE
    images = spread(np.flatnonzero(np.diff(candidates.offsets) > 1), most_images)
    for image in np.random.default_rng(0).permutation(images):
        best = candidates.items.take(best_rows(candidates, image, most_boxes))
        shapes, rows = _measurable(best)
        pairs, labels = touching_pairs(shapes, rows), best.labels[rows]
        across = (labels[pairs.first] != labels[pairs.second]).astype(np.int64)
        nearest.append(np.zeros((2, len(rows))))
        np.maximum.at(nearest[-1].ravel(), across * len(rows) + pairs.second, pairs.overlap)
        found += int(np.count_nonzero(nearest[-1][0]))
        if found >= _ENOUGH_OVERLAPS:
            break
    own, other = np.sort(np.hstack(nearest))
    return own, other


def _between(ordered: Floats, low: float, high: float) -> Floats:
    return ordered[slice(*ordered.searchsorted([low, high], "right"))]


def _edge(overlaps: Floats) -> float | None:
    """Where the overlaps stop dead, as a threshold makes them; raw ones thin out gradually."""
    best, steepest = None, 0.0
    for step in range(10, int(_HIGHEST_EDGE * 100) + 1):
        edge = step / 100
        near = _between(overlaps, edge - _EDGE_WIDTH, edge + 1e-9)
        wide = _between(overlaps, edge - 5 * _EDGE_WIDTH, edge + 1e-9)
        beyond = len(overlaps) - overlaps.searchsorted(edge + 1e-9, "right")
        just_beyond = len(_between(overlaps, edge + 1e-9, edge + _EDGE_WIDTH))
        # A sliding window repeats a few exact overlaps, whose largest is no threshold.
        varied = len(np.unique(near.round(3))) >= 8
        steepness = len(near) / (just_beyond + 1)
        if (
            varied
            and 8 * len(near) >= len(wide)
            and beyond <= 10 * _STRAYS * len(overlaps)
            and steepness > max(steepest, 4 if edge < _RAW_TAIL else 12)
        ):
            best, steepest = edge, steepness
    return best


def _suppression(own: Floats, other: Floats) -> tuple[float | None, bool | None]:
    own, other = own[own > 0], other[other > 0]
    if len(own) < _FEWEST_OVERLAPS:
        return None, None
    threshold = _edge(own)
    if threshold is None:
        largest = own[-1 - int(_STRAYS * len(own))]
        if largest > _DUPLICATE_IOU or len(own) < 2 * _FEWEST_OVERLAPS:
            return None, None
        threshold = math.ceil(largest * 20 - 0.1) / 20 or 0.05
    elif abs(threshold - (usual := round(threshold * 20) / 20)) < 0.015:
        threshold = usual
    if len(other) < _FEWEST_OVERLAPS:
        return threshold, None
    beyond = np.mean(other > threshold + _EDGE_WIDTH)
    if beyond > 5 * _STRAYS:
        return threshold, True
    # Classes that never come near each other would look the same either way.
    come_near = len(_between(other, threshold - 0.1, threshold)) >= _FEWEST_OVERLAPS
    return threshold, False if come_near and beyond <= _STRAYS else None


def _score_cut(items: Detections) -> float | None:
    """The round number under the lowest score, if scores crowd right down to it."""
    if items.scores.ndim == 2 or len(items) < _FEWEST_BOXES:
        return None
    lowest, tenth = np.partition(items.scores, (0, 9))[[0, 9]].tolist()
    # Without a cut, dozens more would be expected between 0 and the lowest.
    if lowest <= 3 * (tenth - lowest) or lowest == items.scores.max():
        return None
    for digits in range(-math.floor(math.log10(lowest)), 16):
        cut = math.floor(lowest * 10**digits * (1 + 1e-6)) / 10**digits
        if lowest - cut <= (tenth - lowest) / 2 + 1e-6 * lowest:
            return cut
    return lowest


def _cap(counts: Ints) -> tuple[int | None, int]:
    """The largest count, if far more images have it than have the counts just under it."""
    values, times = np.unique(counts[counts > 0], return_counts=True)
    if not len(values):
        return None, 0
    most, at_most, rivals = int(values[-1]), int(times[-1]), times[-5:-1].max(initial=0)
    if most in _USUAL_CAPS:
        capped = at_most >= max(2, 2 * rivals)
    else:  # one count everywhere is more likely the size of the model's output
        capped = most >= 10 and rivals > 0 and at_most >= 5 + 2 * rivals
    return (most, at_most) if capped else (None, 0)


def support(candidates: Dataset[Detections]) -> Support:
    """Look for earlier suppression, a score cut and a cap."""
    own, other = _nearest_overlaps(candidates)
    suppressed_at, class_aware = _suppression(own, other)
    bare = suppressed_at is None and len(own) >= _FEWEST_BOXES and own[-1] <= _DUPLICATE_IOU
    cap, capped_images = _cap(np.diff(candidates.offsets))
    score_cut = _score_cut(candidates.items)
    return Support(suppressed_at, class_aware, score_cut, cap, capped_images, bool(bare))
