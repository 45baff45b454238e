"""Masks as one bit for each pixel, so that an intersection counts 64 pixels at a time."""

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import common_bits, inner, signed, single_pass, unsigned
from nms_core.model.checks import Floats, Ints
from nms_core.model.masks import Runs

Words = NDArray[np.uint64]

# A row of details. Word w of the flattened mask is `words[BASE + w]`, for FIRST <= w < END.
_AREA, _BASE, _FIRST, _END = range(4)


@inner
def _set_bits(words: Words, start: int, end: int) -> None:
    while start < end:
        length = min(end - start, 64 - start % 64)
        ones = unsigned(-1) >> unsigned(64 - length)
        words[start // 64] |= ones << unsigned(start % 64)
        start += length


@single_pass
def describe(runs: Runs, starts: Ints, sizes: Ints) -> tuple[Floats, Floats, Words]:
    """The tightest box around each mask, the details, and the bits."""
    bounds, details = np.zeros((len(sizes), 4)), np.zeros((len(sizes), 4))
    word_count = 0
    for row in range(len(sizes)):
        height = signed(sizes[row, 0])
        position, first, last, top, bottom = 0, -1, 0, height, 0
        for run in range(starts[row], starts[row + 1]):
            length = signed(runs[run])
            if (run - starts[row]) % 2 and length:
                first, last = position if first < 0 else first, position + length - 1
                y = position % height
                top = min(top, y if y + length <= height else 0)
                bottom = min(max(bottom, y + length), height)
                details[row, _AREA] += length
            position += length
        if first >= 0:
            bounds[row, 0], bounds[row, 1] = first // height, top
            bounds[row, 2], bounds[row, 3] = last // height + 1, bottom
            details[row, _BASE] = word_count - first // 64
            details[row, _FIRST], details[row, _END] = first // 64, last // 64 + 1
            word_count += last // 64 + 1 - first // 64
    words = np.zeros(word_count, np.uint64)
    for row in range(len(sizes)):
        position = 64 * signed(details[row, _BASE])
        for run in range(starts[row], starts[row + 1]):
            if (run - starts[row]) % 2:
                _set_bits(words, position, position + signed(runs[run]))
            position += signed(runs[run])
    return bounds, details, words


@inner
def cost(details: Floats, row: int) -> int:
    """Of one intersection, in comparisons of upright boxes."""
    return signed(details[row, _END] - details[row, _FIRST]) // 2


@inner
def shared_area(details: Floats, words: Words, row: int, other: int) -> float:
    first = max(details[row, _FIRST], details[other, _FIRST])
    length = signed(min(details[row, _END], details[other, _END]) - first)
    mine, theirs = signed(details[row, _BASE] + first), signed(details[other, _BASE] + first)
    return float(common_bits(words, mine, theirs, max(length, 0)))
