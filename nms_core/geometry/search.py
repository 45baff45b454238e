"""Who touches whom, in time that grows with the pairs that really touch.

Boxes are known by their *place* in a line-up; `rows[place]` is the row of their shape. A search
holds one group of consecutive places at a time. A small group, or a pile, is scanned whole. In any
other, a query scans only the nearby cells of the grids. `keepers` fills a search another way.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import inner, subroutine
from nms_core.geometry.bits import signed
from nms_core.geometry.grids import (
    GRID,
    SIZES,
    Grids,
    can_overlap,
    cell_at,
    cell_of,
    cells_in_reach,
    lay_out,
    make_room,
    size_of,
)
from nms_core.geometry.overlap import Corners, box_area, box_overlap, overlap_ratio
from nms_core.geometry.shapes import (
    END,
    FIRST,
    Shapes,
    corners,
    has_masks,
    shape_area,
    shared_shape_area,
)
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError

GRID_FROM = 256  # the group size at which grids start to pay
_CELL_SHAPE = 0.5, 1.25  # a row of cells is scanned as one run, so narrow cells cost little

# A group is refused after about this many comparisons, which take a few seconds.
MOST_WORK = 3_000_000_000
_WORK_PER_BOX = 2_000
WORK_PER_PAIR = 6
_TOO_MUCH_WORK = (
    "So many of these boxes overlap each other that this method would need billions of"
    " comparisons. Raise score_threshold, or set top_k, so that fewer boxes enter."
)

# Numbers for each box: see `new_search`. Only the part that is used takes up memory.
_ROOM_PER_BOX, _ROOM_TO_SPARE = 23, 64

_GROUP = np.dtype(
    [(name, "i8") for name in ("start", "count", "cells", "scale", "first_shown", "work_left")]
)


class Search(NamedTuple):
    shapes: Shapes
    rows: Ints
    ios: bool
    group: NDArray[Any]  # one _GROUP
    grids: Grids
    cells: NDArray[np.uint32]  # cell c has slots cells[c]:cells[c + 1]
    filed: Floats  # 4 × slots: one array per coordinate, so that a scan vectorises
    place_at: NDArray[np.uint32]  # by slot
    slot_of: NDArray[np.uint32]  # by place within the group
    found: Ints  # the answer to the last query: places,
    overlaps: Floats  # and how far each overlaps


def search_room(most: int, after: int = 0) -> Floats:
    """Working memory for groups of up to so many boxes, `after` so many numbers for the caller.

    One block from NumPy, which asks the system for huge pages where a block is large.
    """
    return np.empty(after + _ROOM_PER_BOX * most + _ROOM_TO_SPARE)


@subroutine
def new_search(
    shapes: Shapes, rows: Ints, starts: Ints, ios: bool, room: Floats, slots_per_box: int
) -> Search:
    """A search for the groups `starts[g]:starts[g + 1]`, with up to four slots for each box."""
    most = 0
    for group in range(len(starts) - 1):
        most = max(most, starts[group + 1] - starts[group])
    slots = slots_per_box * most
    # What is left over is for the cells: `lay_out` makes under 2.5 a box, and each may take two.
    small = room[2 * most + 4 * slots :].view(np.uint32)
    return Search(
        shapes,
        rows,
        ios,
        np.empty(1, _GROUP),
        np.empty(SIZES, GRID),
        small[most + slots :],
        room[2 * most : 2 * most + 4 * slots].reshape(4, slots),
        small[most : most + slots],
        small[:most],
        room[:most].view(np.int64),
        room[most : 2 * most],
    )


@inner
def box_at(search: Search, place: int) -> Corners:
    return corners(search.shapes.bounds, search.rows[np.uint64(place)])


@inner
def file_box(search: Search, slot: Any, box: Corners) -> None:
    filed = search.filed
    filed[0, slot], filed[1, slot], filed[2, slot], filed[3, slot] = box


@inner
def filed_box(search: Search, slot: Any) -> Corners:
    filed = search.filed
    return filed[0, slot], filed[1, slot], filed[2, slot], filed[3, slot]


@subroutine
def _file_on_grids(search: Search) -> None:
    """A counting sort by cell. `slot_of` holds each box's cell meanwhile."""
    group, cells = search.group[0], search.cells
    start, count, scale = group["start"], group["count"], group["scale"]
    for cell in range(group["cells"] + 2):
        cells[cell] = 0
    for member in range(count):  # a loop that does nothing else overlaps its random reads
        file_box(search, member, box_at(search, start + member))
    for member in range(count):
        box = filed_box(search, member)
        grid = search.grids[size_of(box, scale)]
        make_room(grid, box)
        search.slot_of[member] = cell = cell_of(grid, box)
        cells[np.uint64(cell + 2)] += 1
    total = 0
    for cell in range(group["cells"] + 2):
        total += cells[cell]
        cells[cell] = total
    for member in range(count):
        cursor = np.uint64(search.slot_of[member] + 1)
        slot = cells[cursor]
        cells[cursor] = slot + 1
        search.slot_of[member], search.place_at[slot] = slot, start + member


@inner
def begin_group(search: Search, start: int, end: int, cell_shape: tuple[float, float]) -> None:
    group = search.group[0]
    group["start"], group["count"], group["cells"], group["first_shown"] = start, end - start, 0, 0
    group["work_left"] = MOST_WORK + _WORK_PER_BOX * (end - start)
    if end - start >= GRID_FROM:
        layout = lay_out(search.grids, search.shapes.bounds, search.rows[start:end], cell_shape)
        group["scale"], group["cells"] = layout


@inner
def hold_group(search: Search, start: int, end: int) -> None:
    """Make places `start:end`, and no others, the ones that queries can find."""
    begin_group(search, start, end, _CELL_SHAPE)
    if search.group[0]["cells"]:
        _file_on_grids(search)
    else:
        for slot in range(end - start):
            search.slot_of[slot], search.place_at[slot] = slot, start + slot
    for slot in range(end - start):  # reading at random costs less than writing at random
        search.found[slot] = search.rows[np.uint64(search.place_at[slot])]
    for slot in range(end - start):
        file_box(search, slot, corners(search.shapes.bounds, search.found[slot]))


@inner
def _slot(search: Search, place: int) -> Any:
    return search.slot_of[np.uint64(place - search.group[0]["start"])]


@inner
def hide(search: Search, place: int) -> None:
    """Take a box out of the answers to later queries."""
    search.filed[2, _slot(search, place)] = -np.inf


@inner
def show(search: Search, place: int, box: Corners) -> None:
    """Put a box back, with these corners. They may differ from those that it was filed under."""
    group, slot = search.group[0], _slot(search, place)
    file_box(search, slot, box)
    group["first_shown"] = min(group["first_shown"], signed(slot))
    if group["cells"]:
        home = box_at(search, place)
        grid = search.grids[size_of(home, group["scale"])]
        make_room(grid, box)
        grid["drift"] = max(grid["drift"], max(abs(box[0] - home[0]), abs(box[1] - home[1])))


@inner
def spend(search: Search, work: int) -> None:
    group = search.group[0]
    group["work_left"] -= work
    if group["work_left"] < 0:
        raise InputError(_TOO_MUCH_WORK)


@inner
def scan(search: Search, box: Corners, above: float, first: int, end: int, count: int) -> int:
    """Add to the `count` answers so far those among slots `first:end`."""
    overlaps, ios = search.overlaps, search.ios
    base, out = np.uint64(first), np.uint64(count)
    length = np.uint64(end - first)
    for step in range(length):
        overlaps[out + step] = box_overlap(box, filed_box(search, base + step), ios)
    for step in range(length):  # no branch: which boxes pass cannot be predicted
        overlap = overlaps[out + step]
        overlaps[np.uint64(count)] = overlap
        search.found[np.uint64(count)] = search.place_at[base + step]
        count += overlap > above
    search.group[0]["work_left"] -= end - first
    return count


@inner
def _scan_grids(search: Search, box: Corners, above: float) -> int:
    cells, count = search.cells, signed(0)
    for size in range(SIZES):
        grid = search.grids[size]
        if not can_overlap(grid, box, above, search.ios):
            continue
        left, right, top, bottom = cells_in_reach(grid, box, above, search.ios)
        columns = grid["columns"]
        first = left & (columns - 1)
        end = first + right - left
        for row in range(top, bottom):
            origin = cell_at(grid, signed(0), row)
            for wrapped in range(1 + (end > columns)):
                low, high = (0, end - columns) if wrapped else (first, min(end, columns))
                slots = cells[np.uint64(origin + low)], cells[np.uint64(origin + high)]
                count = scan(search, box, above, signed(slots[0]), signed(slots[1]), count)
    return count


@inner
def measure_masks(search: Search, place: int, above: float, count: int, first_only: bool) -> int:
    """Narrow the answers to those whose masks overlap by more than `above`."""
    shapes, row = search.shapes, search.rows[place]
    passed = 0
    for answer in range(count):
        spend(search, (shapes.spans[row, END] - shapes.spans[row, FIRST]) // 2)
        other = search.rows[search.found[answer]]
        shared = shared_shape_area(shapes, row, other)
        areas = shape_area(shapes, row), shape_area(shapes, other)
        overlap = overlap_ratio(shared, areas[0], areas[1], search.ios)
        search.found[passed], search.overlaps[passed] = search.found[answer], overlap
        passed += overlap > above
        if passed and first_only:
            break
    return passed


@inner
def find_overlaps(search: Search, place: int, above: float) -> int:
    """Count the boxes, not hidden, that overlap this one by more than `above` (0 or more).

    They are left, in no order, at the start of `search.found` and `search.overlaps`.
    """
    group, box = search.group[0], box_at(search, place)
    if box_area(box) <= 0:
        return 0
    boxes_above = 0.0 if has_masks(search.shapes) else above
    if group["cells"]:
        count = _scan_grids(search, box, boxes_above)
    else:
        first, end = group["first_shown"], group["count"]
        while first < end and search.filed[2, first] == -np.inf:
            first += 1
        group["first_shown"] = first
        count = scan(search, box, boxes_above, first, end, signed(0))
    spend(search, WORK_PER_PAIR * count)
    if has_masks(search.shapes):
        count = measure_masks(search, place, above, count, False)
    return count
