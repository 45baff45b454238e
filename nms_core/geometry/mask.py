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
    """Those from `start` to just before `end`, of which there is at least one."""
    first, last, ones = unsigned(start >> 6), unsigned((end - 1) >> 6), unsigned(-1)
    from_start = unsigned(ones << unsigned(start & 63))
    for word in range(first, last):
        words[word] |= from_start
        from_start = ones
    words[last] |= from_start & (ones >> unsigned(-end & 63))


@single_pass
def describe(runs: Runs, starts: Ints, sizes: Ints) -> tuple[Floats, Floats, Words]:
    """The tightest box around each mask, the details, and the bits."""
    bounds, details = np.zeros((len(sizes), 4)), np.zeros((len(sizes), 4))
    word_count = 0
    for row in range(len(sizes)):
        height = signed(sizes[row, 0])
        position, first, last, top, bottom = 0, -1, 0, height, 0
        for run in range(starts[row] + 1, starts[row + 1], 2):  # those of 1s
            start, length = position + signed(runs[run - 1]), signed(runs[run])
            position = start + length
            if length:
                first, last = start if first < 0 else first, position - 1
                y = signed(unsigned(start) % unsigned(height))
                top = min(top, y if y + length <= height else 0)
                bottom = min(max(bottom, y + length), height)
                details[row, _AREA] += length
        if first >= 0:
            bounds[row, 0], bounds[row, 1] = first // height, top
            bounds[row, 2], bounds[row, 3] = last // height + 1, bottom
            details[row, _BASE] = word_count - first // 64
            details[row, _FIRST], details[row, _END] = first // 64, last // 64 + 1
            word_count += last // 64 + 1 - first // 64
    words = np.zeros(word_count, np.uint64)
    for row in range(len(sizes)):
        position = 64 * signed(details[row, _BASE])
        for run in range(starts[row] + 1, starts[row + 1], 2):  # those of 1s
            start = position + signed(runs[run - 1])
            position = start + signed(runs[run])
            if position > start:
                _set_bits(words, start, position)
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
