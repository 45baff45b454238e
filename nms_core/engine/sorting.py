"""A stable sort in linear time. Comparison sorts would take longer than suppression itself."""

import numpy as np

from nms_core.compiled import float_bits, inner, signed, subroutine, unsigned
from nms_core.model.checks import Floats, Ints

_SHORT = 24  # a run this short is left to insertion
_MOST_BUCKETS = 1 << 16  # more would not fit the processor's cache,
_FIRST_ROUND_BUCKETS = 1 << 10  # so more keys than that are spread in two rounds


@inner
def falling_key(score: float) -> int:
    """An integer that falls as the score rises."""
    bits = float_bits(score)
    return ~(bits ^ ((bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF))


@subroutine
def sort_by_key(keys: Ints, items: Ints) -> None:
    """Sort both arrays in place by rising key. Equal keys keep their order."""
    if len(keys) > _SHORT:
        _spread_into_buckets(keys, items)
    for next_one in range(1, len(keys)):
        key, at = keys[next_one], unsigned(next_one)
        if keys[at - unsigned(1)] <= key:
            continue
        item = items[at]
        while at and keys[at - unsigned(1)] > key:
            keys[at], items[at] = keys[at - unsigned(1)], items[at - unsigned(1)]
            at -= unsigned(1)
        keys[at], items[at] = key, item


@subroutine
def _spread_into_buckets(all_keys: Ints, all_items: Ints) -> None:
    """Nearly sort: spread the keys over their range, and again within each crowded bucket."""
    spare = np.empty((2, len(all_keys)), np.int64)
    ends = np.empty(min(4 * len(all_keys), _MOST_BUCKETS) + 1, np.uint32)
    pending = np.empty((len(all_keys) // _SHORT + 1, 2), np.int64)
    pending[0, 0], pending[0, 1], waiting = 0, len(all_keys), 1
    while waiting:
        waiting -= 1
        start, end = pending[waiting, 0], pending[waiting, 1]
        keys, items = all_keys[start:end], all_items[start:end]
        least, most = keys[0], keys[0]
        for at in range(len(keys)):
            least, most = min(least, keys[at]), max(most, keys[at])
            spare[0, at], spare[1, at] = keys[at], items[at]
        if least == most:
            continue
        span, shift = unsigned(signed(most) - signed(least)), unsigned(0)
        allowed = (
            _FIRST_ROUND_BUCKETS if len(keys) > _MOST_BUCKETS else min(4 * len(keys), _MOST_BUCKETS)
        )
        while span >> shift >= unsigned(allowed):
            shift += unsigned(1)
        buckets = np.int64(span >> shift) + 1
        for bucket in range(buckets):
            ends[bucket] = 0
        for at in range(len(keys)):
            ends[unsigned(signed(keys[at]) - signed(least)) >> shift] += 1
        total, fullest = 0, np.uint32(0)
        for bucket in range(buckets):
            fullest = max(fullest, ends[bucket])
        for bucket in range(buckets):
            size, ends[bucket] = ends[bucket], total
            total += size
        for at in range(len(keys)):
            home = unsigned(signed(spare[0, at]) - signed(least)) >> shift
            to = ends[home]
            keys[to], items[to], ends[home] = spare[0, at], spare[1, at], to + 1
        first = start
        for bucket in range(buckets if shift and fullest > _SHORT else 0):
            if start + ends[bucket] - first > _SHORT:
                pending[waiting, 0], pending[waiting, 1] = first, start + ends[bucket]
                waiting += 1
            first = start + ends[bucket]


@subroutine
def sort_by_falling_score(items: Ints, scores: Floats) -> None:
    """Sort indices into `scores` in place. Equal scores keep their order."""
    keys = np.empty(len(items), np.int64)
    for at in range(len(items)):
        keys[at] = falling_key(scores[unsigned(items[at])])
    sort_by_key(keys, items)
