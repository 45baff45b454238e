"""What a perfect NMS could find: the most objects that can each have a candidate of their own."""

import numpy as np

from nms_core.compiled import kernel
from nms_core.model.checks import Flags, Ints


def oracle_found(objects: Ints, candidates: Ints, count: int) -> Flags:
    """Which of `count` objects a largest matching covers, given the pairs that fit each other."""
    order = np.argsort(objects, kind="stable")
    starts = np.searchsorted(objects[order], np.arange(count + 1))
    return _largest_matching(starts, candidates[order], int(candidates.max(initial=0)) + 1) >= 0


@kernel
def _largest_matching(starts: Ints, fitting: Ints, candidates: int) -> Ints:
    """Each object takes a free candidate, moving others along to free one if it must."""
    count = len(starts) - 1
    choice, owner = np.full(count, -1), np.full(candidates, -1)
    wanted_by, seen_for = np.empty(candidates, np.int64), np.full(candidates, -1)
    queue = np.empty(count, np.int64)
    for newcomer in range(count):
        queue[0], asked, waiting, free = newcomer, 0, 1, -1
        while asked < waiting and free < 0:
            for candidate in fitting[starts[queue[asked]] : starts[queue[asked] + 1]]:
                if seen_for[candidate] != newcomer:
                    seen_for[candidate], wanted_by[candidate] = newcomer, queue[asked]
                    if owner[candidate] < 0:
                        free = candidate
                        break
                    queue[waiting] = owner[candidate]
                    waiting += 1
            asked += 1
        while free >= 0:
            mover = wanted_by[free]
            owner[free] = mover
            choice[mover], free = free, choice[mover]
    return choice
