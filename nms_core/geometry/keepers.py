"""A search that starts empty and holds only the boxes kept so far, which are few and stay in cache.

Boxes come by in order, and each asks which keepers overlap it. Where one such keeper settles the
matter, a *screen* spares most of them the question.

On grids, cell c holds its keepers in slots `cells[2c]:cells[2c + 1]`. Without grids, the keepers
have the first slots, and the boxes that are still waiting have those from `next` to `end`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import inner, subroutine
from nms_core.geometry.bits import lowest_bit, signed
from nms_core.geometry.grids import (
    can_overlap,
    cell_at,
    cell_of,
    cells_in_reach,
    make_room,
    size_of,
)
from nms_core.geometry.overlap import Corners, box_area, box_overlap
from nms_core.geometry.search import (
    WORK_PER_PAIR,
    Search,
    begin_group,
    box_at,
    file_box,
    filed_box,
    measure_masks,
    scan,
    spend,
)
from nms_core.geometry.shapes import corners, has_masks
from nms_core.model.checks import Floats

SLOTS_PER_BOX = 4  # a full cell moves to twice the slots, and leaves the old ones unused
_BATCH = 256
_SCREENED_BY = 6  # keepers, at most

_STATE = np.dtype(
    [("above", "f8")]
    + [(name, "i8") for name in ("one_settles", "screens", "next", "end", "free_slot")]
    + [("sizes", "i8")]  # one bit for each grid that has a keeper
    + [(name, "i8") for name in ("first", "turn", "turns")]  # of the batch
)


class Keepers(NamedTuple):
    search: Search
    state: NDArray[Any]  # one _STATE
    # On grids, consecutive places are screened as a batch. A *member* counts from the first.
    boxes: Floats  # by member
    overlaps: Floats
    # By member: itself, if it is in doubt. Then, for those being screened: member, slot, last slot.
    lists: NDArray[np.uint32]


@subroutine
def new_keepers(search: Search, above: float, one_settles: bool) -> Keepers:
    """Only overlaps over `above` count. With `one_settles`, boxes that have one may be skipped."""
    floats, state = np.empty(5 * _BATCH), np.empty(1, _STATE)
    state[0]["above"], state[0]["one_settles"] = above, one_settles
    state[0]["screens"] = one_settles and not has_masks(search.shapes)
    boxes, lists = floats[_BATCH:].reshape(_BATCH, 4), np.empty((_BATCH, 4), np.uint32)
    return Keepers(search, state, boxes, floats[:_BATCH], lists)


@inner
def start_group(keepers: Keepers, start: int, end: int) -> None:
    """Forget all keepers. The next will come from places `start:end`."""
    search, state = keepers.search, keepers.state[0]
    side = 1.0 if search.ios else min(max(2 - 2 * state["above"], 0.25), 1.0)
    begin_group(search, start, end, (side, side))  # a high threshold has a short reach
    cells, state["free_slot"] = search.group[0]["cells"], 0
    if cells:
        state["next"], state["end"] = start, end
        state["sizes"], state["turn"], state["turns"] = 0, 0, 0
        for at in range(2 * cells):
            search.cells[at] = 0
        for grid in search.grids:
            grid["width"], grid["height"] = 0.0, 0.0
    else:
        state["next"], state["end"] = 0, end - start
        for slot in range(end - start):
            file_box(search, slot, box_at(search, start + slot))
            search.place_at[slot] = start + slot


@inner
def _slots_of(search: Search, cell: int) -> tuple[Any, Any]:
    return search.cells[np.uint64(2 * cell)], search.cells[np.uint64(2 * cell + 1)]


@inner
def _move(search: Search, slot: Any, to: Any) -> None:
    file_box(search, to, filed_box(search, slot))
    search.place_at[to] = search.place_at[slot]


@inner
def _slot_on_grids(keepers: Keepers, box: Corners) -> Any:
    search, state = keepers.search, keepers.state[0]
    size = size_of(box, search.group[0]["scale"])
    make_room(search.grids[size], box)
    state["sizes"] |= 1 << signed(size)
    cell = cell_of(search.grids[size], box)
    first, end = _slots_of(search, cell)
    start, count = signed(first), signed(end) - signed(first)
    if count != 1 and not count & (count - 1):  # it has room for 0, 2, 4, 8…
        start = state["free_slot"]
        state["free_slot"] += max(2 * count, 2)
        for at in range(count):
            _move(search, np.uint64(first + at), np.uint64(start + at))
    search.cells[2 * cell], search.cells[2 * cell + 1] = start, start + count + 1
    return np.uint64(start + count)


@inner
def _screen_the_waiting(keepers: Keepers, keeper: Corners) -> None:
    """Hide the boxes that this keeper settles, and close ranks once most are hidden."""
    search, state = keepers.search, keepers.state[0]
    first, end, above = np.uint64(state["next"]), np.uint64(state["end"]), state["above"]
    spend(search, signed(end - first))
    shown = 0
    for slot in range(first, end):
        box = filed_box(search, slot)
        right = -np.inf if box_overlap(keeper, box, search.ios) > above else box[2]
        search.filed[2, slot] = right
        shown += right > -np.inf
    if 2 * shown < signed(end - first):
        to = first
        for slot in range(first, end):
            _move(search, slot, to)
            to += np.uint64(search.filed[2, slot] > -np.inf)
        state["end"] = to


@inner
def keep(keepers: Keepers, place: int) -> None:
    """Make the place that came last a keeper."""
    search, state = keepers.search, keepers.state[0]
    box = box_at(search, place)
    if search.group[0]["cells"]:
        slot = _slot_on_grids(keepers, box)
    else:
        slot = np.uint64(state["free_slot"])
        state["free_slot"] += 1
        if state["screens"]:
            _screen_the_waiting(keepers, box)
    file_box(search, slot, box)
    search.place_at[slot] = place


@inner
def _screen_batch(keepers: Keepers, first: int, count: int) -> int:
    """List and count the members that the first keepers in their own cell leave in doubt.

    Each loop does one thing and has no branch, so that its reads from memory overlap.
    """
    search, state, boxes, overlaps, lists = keepers
    above, scale = state[0]["above"], search.group[0]["scale"]
    for member in range(count):
        lists[member, 0] = member
    if not state[0]["screens"]:
        return count
    for member in range(count):
        box = box_at(search, first + member)
        boxes[member, 0], boxes[member, 1], boxes[member, 2], boxes[member, 3] = box
    for member in range(count):
        box = corners(boxes, member)
        lists[member, 2], lists[member, 3] = _slots_of(
            search, cell_of(search.grids[size_of(box, scale)], box)
        )
    waiting = np.uint64(0)
    for member in range(count):
        slot, end = lists[member, 2], lists[member, 3]
        lists[waiting, 1], lists[waiting, 2], lists[waiting, 3] = member, slot, end
        waiting += np.uint64(slot < end)
    for _ in range(_SCREENED_BY):
        for at in range(waiting):
            box, keeper = corners(boxes, lists[at, 1]), filed_box(search, lists[at, 2])
            overlaps[at] = box_overlap(box, keeper, search.ios)
        met, waiting = waiting, np.uint64(0)
        for at in range(met):
            who, slot, end = lists[at, 1], lists[at, 2] + 1, lists[at, 3]
            settled = overlaps[at] > above
            lists[who, 0] = who + _BATCH * settled
            lists[waiting, 1], lists[waiting, 2], lists[waiting, 3] = who, slot, end
            waiting += np.uint64((slot < end) & (not settled))
    left = 0
    for member in range(count):
        lists[np.uint64(left), 0] = who = lists[member, 0]
        left += who < _BATCH
    return left


@inner
def next_in_doubt(keepers: Keepers) -> int:
    """The group's next place that the screen lets through, or -1."""
    search, state = keepers.search, keepers.state[0]
    group, at, end = search.group[0], state["next"], state["end"]
    if not group["cells"]:
        while at < end and search.filed[2, np.uint64(at)] == -np.inf:
            at += 1
        state["next"] = at + 1
        return signed(search.place_at[at]) if at < end else -1
    while state["turn"] == state["turns"]:
        if at == end:
            return -1
        # A batch is screened by earlier keepers only, so the first batches are short.
        count = min(end - at, _BATCH, 32 + (at - group["start"]) // 2)
        state["first"], state["turn"], state["turns"] = at, 0, _screen_batch(keepers, at, count)
        state["next"] = at = at + count
    state["turn"] += 1
    return state["first"] + keepers.lists[np.uint64(state["turn"] - 1), 0]


@inner
def _scan_cells(keepers: Keepers, box: Corners, above: float) -> int:
    search, state = keepers.search, keepers.state[0]
    sizes, count, listed = state["sizes"], signed(0), search.slot_of
    while sizes:
        grid = search.grids[lowest_bit(sizes)]
        sizes &= sizes - 1
        if not can_overlap(grid, box, above, search.ios):
            continue
        left, right, top, bottom = cells_in_reach(grid, box, above, search.ios)
        column, row, cells, occupied = left, top, (right - left) * (bottom - top), 0
        spend(search, cells)
        for _ in range(cells):  # one loop, not two, and no branch: neither could be predicted
            listed[np.uint64(occupied)] = cell = cell_at(grid, column, row)
            first, end = _slots_of(search, cell)
            occupied += first < end
            wraps = column + 1 == right
            column, row = column + 1 - wraps * (right - left), row + wraps
        for at in range(occupied):
            first, end = _slots_of(search, signed(listed[at]))
            count = scan(search, box, above, signed(first), signed(end), count)
            if count and state["screens"]:
                return count
    return count


@inner
def find_keepers(keepers: Keepers, place: int) -> int:
    """As `find_overlaps`, among the keepers. With `one_settles`, it may stop at the first."""
    search, state = keepers.search, keepers.state[0]
    box, above = box_at(search, place), state["above"]
    if box_area(box) <= 0:
        return 0
    boxes_above = 0.0 if has_masks(search.shapes) else above
    if search.group[0]["cells"]:
        count = _scan_cells(keepers, box, boxes_above)
    elif state["screens"]:  # without grids, the screen has tried every keeper
        count = 0
    else:
        count = scan(search, box, boxes_above, signed(0), state["free_slot"], signed(0))
    spend(search, WORK_PER_PAIR * count)
    if has_masks(search.shapes):
        count = measure_masks(search, place, above, count, state["one_settles"] != 0)
    return count
