"""Boxes or masks in the form that kernels compare: masks as one bit per pixel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import inner, kernel
from nms_core.geometry.bits import count_bits, signed
from nms_core.geometry.overlap import Corners, box_area, shared_area
from nms_core.model.checks import Floats, Ints
from nms_core.model.masks import Masks, Runs

Words = NDArray[np.uint64]

# Columns of `Shapes.spans`. Word w of a flattened mask is `bits[BASE + w]`, for FIRST <= w < END.
BASE, FIRST, END, AREA = range(4)

_NO_BITS = np.empty(0, np.uint64)
_NO_SPANS = np.empty((0, 4), np.int64)


class Shapes(NamedTuple):
    bounds: Floats  # the boxes or, with masks, the tightest box around each mask
    bits: Words
    spans: Ints  # empty without masks


def shapes_of(boxes: Floats, masks: Masks | None = None, pixel_offset: int = 0) -> Shapes:
    if masks is not None:
        return Shapes(*_pack(masks.runs, masks.starts, masks.sizes))
    if pixel_offset:
        boxes = boxes + np.array([0, 0, pixel_offset, pixel_offset])
    return Shapes(boxes, _NO_BITS, _NO_SPANS)


@kernel
def _pack(runs: Runs, starts: Ints, sizes: Ints) -> tuple[Floats, Words, Ints]:
    bounds = np.zeros((len(sizes), 4))
    spans = np.zeros((len(sizes), 4), np.int64)
    words = 0
    for row in range(len(sizes)):
        height = sizes[row, 0]
        position, first, last, top, bottom = 0, -1, 0, height, 0
        for run in range(starts[row], starts[row + 1]):
            length = signed(runs[run])
            if (run - starts[row]) % 2 and length:
                first, last = position if first < 0 else first, position + length - 1
                y = position % height
                top = min(top, y if y + length <= height else 0)
                bottom = min(max(bottom, y + length), height)
                spans[row, AREA] += length
            position += length
        if first >= 0:
            bounds[row, 0], bounds[row, 1] = first // height, top
            bounds[row, 2], bounds[row, 3] = last // height + 1, bottom
            spans[row, BASE] = words - first // 64
            spans[row, FIRST], spans[row, END] = first // 64, last // 64 + 1
            words += last // 64 + 1 - first // 64
    bits = np.zeros(words, np.uint64)
    for row in range(len(sizes)):
        position = 64 * spans[row, BASE]
        for run in range(starts[row], starts[row + 1]):
            if (run - starts[row]) % 2:
                _set_bits(bits, position, position + runs[run])
            position += runs[run]
    return bounds, bits, spans


@inner
def _set_bits(bits: Words, start: int, end: int) -> None:
    while start < end:
        length = min(end - start, 64 - start % 64)
        bits[start // 64] |= (~np.uint64(0) >> np.uint64(64 - length)) << np.uint64(start % 64)
        start += length


@inner
def has_masks(shapes: Shapes) -> bool:
    return len(shapes.spans) > 0


@inner
def corners(boxes: Floats, row: int) -> Corners:
    at = np.uint64(row)  # unsigned, to skip the test for a negative index
    return boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3]


@inner
def shape_area(shapes: Shapes, row: int) -> float:
    if has_masks(shapes):
        return float(shapes.spans[row, AREA])
    return box_area(corners(shapes.bounds, row))


@inner
def shared_shape_area(shapes: Shapes, row: int, other: int) -> float:
    if not has_masks(shapes):
        return shared_area(corners(shapes.bounds, row), corners(shapes.bounds, other))
    spans = shapes.spans
    first = max(spans[row, FIRST], spans[other, FIRST])
    mine, theirs = (
        shapes.bits[spans[row, BASE] + first :],
        shapes.bits[spans[other, BASE] + first :],
    )
    shared = 0
    for word in range(min(spans[row, END], spans[other, END]) - first):
        shared += signed(count_bits(mine[word] & theirs[word]))
    return float(shared)
