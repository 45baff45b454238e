"""`run` as a single compiled call, with one more for the checks where the input is plain arrays.

Each crossing between Python and a kernel costs as much as suppressing fifty boxes.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import kernel, specialised
from nms_core.engine.method import Settings
from nms_core.engine.ordering import final_order, gather, line_up
from nms_core.engine.running import (
    entering_scores,
    entries_per_row,
    refuse_unsuitable,
    run,
    with_given_labels,
)
from nms_core.engine.sorted_candidates import NO_LOG, KernelOutput, SortedCandidates
from nms_core.geometry.bits import signed
from nms_core.geometry.search import search_room
from nms_core.geometry.shapes import Shapes
from nms_core.model import Detections, Result
from nms_core.model.checks import MAX_COORDINATE, Floats, Ints, as_floats, checked_labels

method_kernel: Callable[
    [SortedCandidates, Floats], KernelOutput
]  # bound for each method by `specialised`

_PLAIN = np.dtype(np.float32), np.dtype(np.float64)
_ONE_CLASS = np.empty(0, np.int64)


@kernel
def all_finite(values: Floats) -> bool:
    finite = True
    for at in range(len(values)):
        finite &= abs(values[at]) <= 1.7e308
    return finite


@kernel
def all_proper(boxes: Floats) -> bool:
    flat = boxes.ravel()
    proper = True
    for row in range(len(boxes)):
        x1, y1, x2, y2 = flat[4 * row], flat[4 * row + 1], flat[4 * row + 2], flat[4 * row + 3]
        proper &= (x1 >= -MAX_COORDINATE) & (x1 <= x2) & (x2 <= MAX_COORDINATE)
        proper &= (y1 >= -MAX_COORDINATE) & (y1 <= y2) & (y2 <= MAX_COORDINATE)
    return proper


@kernel
def _take_in(
    boxes: NDArray[Any], scores: NDArray[Any], block: Floats, lowest: float, floor: float
) -> bool:
    """Copy boxes and scores to the start of the block, and say whether they need no more care."""
    count, corners, plain = len(scores), boxes.ravel(), True
    if boxes.shape != (count, 4):
        return False
    wide_boxes, wide_scores = block[: 4 * count], block[4 * count : 5 * count]
    for at in range(4 * count):
        wide_boxes[at] = corners[at]
    rounded = scores.dtype.type(floor)
    for at in range(count):
        wide_scores[at] = score = scores[at]
        plain &= (score >= lowest) & ((score != rounded) | (score == floor))
    return plain and all_proper(wide_boxes.reshape(count, 4)) and all_finite(wide_scores)


def _steps(
    block: Floats,
    scores: Floats,
    labels: Ints,
    per_row: int,
    parameters: Floats,
    ios: bool,
    most_out: int,
    least: float,
    by_class: bool,
    top_k: int,
    top_k_per_class: int,
) -> tuple[Ints, Floats, Ints, Floats]:
    count = len(scores) // per_row
    boxes, room = block[: 4 * count].reshape(count, 4), block[5 * count :]
    zero = signed(0)  # a literal would be a type of its own
    offsets = np.array((zero, count))
    entries, rows, scores, starts = line_up(
        scores, labels, per_row, offsets, least, by_class, top_k, top_k_per_class
    )
    no_masks = Shapes(boxes, offsets[:0].view(np.uint64), offsets[:0].reshape(0, 4))
    lineup = SortedCandidates(
        entries, rows, scores, starts, boxes, no_masks, zero, ios, room, boxes[:0]
    )
    kept, scores, moved = method_kernel(lineup, parameters)  # noqa: F821
    verdict = KernelOutput(kept.ravel(), scores, moved)
    places = final_order(verdict.kept, scores, entries)
    return gather(lineup, verdict, labels, per_row, places[:most_out])


@cache
def _steps_of(method_kernel: Callable[..., Any]) -> Callable[..., Any]:
    return specialised(_steps, method_kernel=method_kernel)


@lru_cache(maxsize=512)
def _plan(settings: Settings) -> tuple[Callable[..., Any], float, float, tuple[Any, ...]] | None:
    method, floor = settings.method, settings["score_threshold"]
    if settings["pixel_offset"]:
        return None
    rules = (
        settings.parameters,
        settings["overlap"] == "ios",
        settings.most_out,
        *settings.entry_rules,
    )
    return _steps_of(method.kernel), 0.0 if method.rescales else -np.inf, floor or 0.0, rules


def run_checked(detections: Detections, settings: Settings) -> Result:
    plan, count = _plan(settings), len(detections)
    if not plan or detections.masks is not None:
        return run(detections, settings)
    refuse_unsuitable(detections, settings, np.array((0, count)))
    (steps, _, _, rules), per_row = plan, entries_per_row(detections, settings)
    block = search_room(count, after=5 * count)
    block[: 4 * count] = detections.boxes.ravel()
    scores = entering_scores(detections, settings, per_row, NO_LOG)
    return Result._make(steps(block, scores, detections.labels, per_row, *rules))


def run_if_plain(
    boxes: NDArray[Any], scores: NDArray[Any], labels: Any, settings: Settings
) -> Result | None:
    """None where the input is unusual or wrong: `Detections` and `run_checked` deal with that."""
    plan = None if settings.method.admit else _plan(settings)
    if not plan or boxes.ndim != 2 or scores.ndim != 1 or scores.dtype not in _PLAIN:
        return None
    if boxes.dtype is not scores.dtype or not boxes.flags.carray:
        boxes = as_floats(boxes, "boxes")
    (steps, lowest, floor, rules), count = plan, len(scores)
    # With all large arrays in one block, the allocator keeps the memory from call to call.
    block = search_room(count, after=5 * count)
    if not _take_in(boxes, scores if scores.flags.carray else scores.copy(), block, lowest, floor):
        return None
    scores = block[4 * count : 5 * count]
    if labels is None:
        return Result._make(steps(block, scores, _ONE_CLASS, 1, *rules))
    labels, names = checked_labels(labels, count)
    return with_given_labels(Result._make(steps(block, scores, labels, 1, *rules)), names)
