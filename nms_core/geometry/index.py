"""The spatial index: who touches whom, in time that grows with the pairs that really touch.

It knows shapes by *rank*, their position in `rows`, and holds one group of consecutive ranks at a
time. Each has a *slot*, where its bounds lie ready to be compared. In a small group or a pile, a
query scans all slots. In any other, slots go by grid cell, and a query scans only the nearby cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import inner, prefetch, signed, subroutine, unsigned
from nms_core.geometry.grids import (
    GRID,
    MOST_CELLS_PER_BOX,
    SIZES,
    Grids,
    can_overlap,
    cell_at,
    cell_of,
    cells_near,
    lay_out,
    size_of,
    widen_for,
)
from nms_core.geometry.shapes import (
    Shapes,
    comparison_cost,
    fills_its_bounds,
    least_bounds_overlap,
    shape_overlap,
)
from nms_core.geometry.upright import Box, box_area, box_at, box_overlap, centre
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError

GRID_FROM = 256  # the group size at which grids start to pay
_CACHED = 20_000  # so many slots stay in the processor's cache; beyond, memory is the limit
_LOOK_AHEAD = 48  # ranks
_FEW_SLOTS = 32  # not worth closing ranks for

# A group is refused after about this many comparisons, which take a few seconds.
MOST_WORK = 3_000_000_000
_WORK_PER_BOX = 2_000
_WORK_PER_HIT = 6
_TOO_MUCH_WORK = (
    "So many of these boxes overlap each other that this method would need billions of"
    " comparisons. Raise score_threshold, or set top_k, so that fewer boxes enter."
)

# Of the group that is held. Without grids, `cells` is 0 and queries scan the first `scanned` slots,
# of which about `emptied` hold a box that has been taken out. For `fetched`, see `_fetch_ahead`.
_STATE = np.dtype(
    [
        (name, "i8")
        for name in ("start", "cells", "scale", "scanned", "emptied", "fetched", "work_left")
    ]
)
Counts = NDArray[np.uint32]


class SpatialIndex(NamedTuple):
    shapes: Shapes
    rows: Ints  # by rank
    starts: Ints  # group g has ranks starts[g]:starts[g + 1]
    ios: bool
    bounds_ios: bool  # how bounds are compared: see `least_bounds_overlap`
    state: NDArray[Any]  # one _STATE
    grids: Grids
    cell_starts: Counts  # cell c has slots cell_starts[c]:cell_starts[c + 1]
    bounds: Floats  # four for each slot; flat, so that a scan vectorises
    rank_at: Counts  # by slot
    slot_of: Counts  # by rank, less the group's first
    is_in: Flags  # by rank
    hit_ranks: Ints  # the answer to the last query
    hit_overlaps: Floats


@subroutine
def new_index(shapes: Shapes, rows: Ints, starts: Ints, ios: bool) -> SpatialIndex:
    most = 0
    for group in range(len(starts) - 1):
        most = max(most, starts[group + 1] - starts[group])
    # One block, which the allocator keeps from call to call where it would give up several.
    scratch = np.empty((9 + MOST_CELLS_PER_BOX) * most + 64)
    bounds = scratch[: 4 * most]
    hit_ranks = scratch[4 * most : 5 * most].view(np.int64)
    hit_overlaps = scratch[5 * most : 6 * most]
    counts = scratch[6 * most :].view(np.uint32)
    rank_at, slot_of, cell_starts = counts[:most], counts[most : 2 * most], counts[2 * most :]
    state, grids, is_in = np.empty(1, _STATE), np.empty(SIZES, GRID), np.empty(len(rows), np.bool_)
    return SpatialIndex(
        shapes, rows, starts, ios, ios or not fills_its_bounds(shapes), state, grids,
        cell_starts, bounds, rank_at, slot_of, is_in, hit_ranks, hit_overlaps,
    )  # fmt: skip


@inner
def bounds_of(index: SpatialIndex, rank: int) -> Box:
    return box_at(index.shapes.bounds, index.rows[unsigned(rank)])


@inner
def _four_of(slot: int) -> tuple[int, int, int, int]:
    first = 4 * signed(slot)
    return unsigned(first), unsigned(first + 1), unsigned(first + 2), unsigned(first + 3)


@inner
def _box_in(index: SpatialIndex, slot: int) -> Box:
    bounds, (x1, y1, x2, y2) = index.bounds, _four_of(slot)
    return bounds[x1], bounds[y1], bounds[x2], bounds[y2]


@inner
def _store(index: SpatialIndex, slot: int, box: Box) -> None:
    bounds, (x1, y1, x2, y2) = index.bounds, _four_of(slot)
    bounds[x1], bounds[y1], bounds[x2], bounds[y2] = box


@inner
def _assign(index: SpatialIndex, slot: int, rank: int) -> None:
    index.rank_at[slot], index.slot_of[unsigned(rank - index.state[0]["start"])] = rank, slot


@inner
def _slot(index: SpatialIndex, rank: int) -> int:
    return unsigned(index.slot_of[unsigned(rank - index.state[0]["start"])])


@subroutine
def _sort_into_cells(index: SpatialIndex, start: int, count: int) -> None:
    """A counting sort. `slot_of` holds each box's cell meanwhile."""
    state, cell_starts, rows = index.state[0], index.cell_starts, index.rows[start : start + count]
    scale, cells, first_row, last_row = state["scale"], state["cells"], rows[0], rows[0]
    for at in range(count):
        first_row, last_row = min(first_row, rows[at]), max(last_row, rows[at])
    # Where the group has every row in a stretch, read them as they lie in memory.
    in_a_stretch = last_row - first_row == count - 1
    cell_as_read = index.rank_at
    for at in range(count):
        box = box_at(index.shapes.bounds, first_row + at if in_a_stretch else rows[at])
        grid = index.grids[size_of(box, scale)]
        widen_for(grid, box)
        cell_as_read[at] = cell_of(grid, box)
    for cell in range(cells + 2):
        cell_starts[cell] = 0
    for at in range(count):
        read_at = rows[at] - first_row if in_a_stretch else at
        index.slot_of[at] = cell = cell_as_read[unsigned(read_at)]
        cell_starts[unsigned(cell + 2)] += 1
    total = 0
    for cell in range(cells + 2):
        total += cell_starts[cell]
        cell_starts[cell] = total
    for at in range(count):
        cursor = unsigned(index.slot_of[at] + 1)
        slot = cell_starts[cursor]
        cell_starts[cursor] = slot + 1
        index.slot_of[at], index.rank_at[slot] = slot, start + at
    for slot in range(count):  # loops that do nothing else overlap their random reads
        index.hit_ranks[slot] = index.rows[index.rank_at[slot]]
    for slot in range(count):
        _store(index, slot, box_at(index.shapes.bounds, index.hit_ranks[slot]))


@inner
def load_group(index: SpatialIndex, group: int) -> range:
    """Make this group's boxes, and no others, the ones that queries find. Gives their ranks."""
    start, end, state = index.starts[group], index.starts[group + 1], index.state[0]
    state["start"], state["cells"], state["scanned"], state["emptied"] = start, 0, end - start, 0
    state["fetched"] = start
    for rank in range(start, end):
        index.is_in[unsigned(rank)] = True
    state["work_left"] = MOST_WORK + _WORK_PER_BOX * (end - start)
    if end - start >= GRID_FROM:
        layout = lay_out(index.grids, index.shapes.bounds, index.rows[start:end])
        state["scale"], state["cells"] = layout
    if state["cells"]:
        _sort_into_cells(index, start, end - start)
    else:
        for slot in range(end - start):
            _store(index, slot, bounds_of(index, start + slot))
            index.slot_of[slot], index.rank_at[slot] = slot, start + slot
    return range(start, end)


@inner
def take_out(index: SpatialIndex, rank: int) -> None:
    """Leave a box out of the answers to later queries."""
    index.is_in[unsigned(rank)] = False
    index.state[0]["emptied"] += 1


@inner
def _close_ranks(index: SpatialIndex) -> None:
    """Without grids: give up the slots of the boxes that have been taken out."""
    state, to = index.state[0], unsigned(0)
    for slot in range(unsigned(state["scanned"])):
        rank = index.rank_at[slot]
        _store(index, to, _box_in(index, slot))
        _assign(index, to, signed(rank))
        to += unsigned(index.is_in[rank])
    state["scanned"], state["emptied"] = to, 0


@inner
def put_back(index: SpatialIndex, rank: int, box: Box) -> None:
    """Let queries find a box again, with these bounds. An upright box may have moved."""
    state, slot = index.state[0], _slot(index, rank)
    if state["cells"]:
        home = bounds_of(index, rank)
        grid = index.grids[size_of(home, state["scale"])]
        widen_for(grid, box)
        (x, y), (home_x, home_y) = centre(box), centre(home)
        grid["drift"] = max(grid["drift"], abs(x - home_x), abs(y - home_y))
    elif signed(slot) >= state["scanned"] or index.rank_at[slot] != rank:
        _assign(index, unsigned(state["scanned"]), rank)
        state["scanned"] += 1
    _store(index, _slot(index, rank), box)
    index.is_in[unsigned(rank)] = True


@inner
def spend(index: SpatialIndex, work: int) -> None:
    """Count work, in comparisons of upright boxes, and refuse a group that needs too much."""
    state = index.state[0]
    state["work_left"] -= work
    if state["work_left"] < 0:
        raise InputError(_TOO_MUCH_WORK)


@inner
def _scan(index: SpatialIndex, box: Box, above: float, first: int, end: int, hits: int) -> int:
    """Add to the hits so far those among slots `first:end`."""
    overlaps, ios = index.hit_overlaps, index.bounds_ios
    base, out, length = unsigned(first), unsigned(hits), unsigned(end - first)
    for step in range(length):
        overlaps[out + step] = box_overlap(box, _box_in(index, base + step), ios)
    for step in range(length):  # no branch: which boxes pass cannot be predicted
        overlap, rank = overlaps[out + step], index.rank_at[base + step]
        overlaps[unsigned(hits)], index.hit_ranks[unsigned(hits)] = overlap, rank
        hits += (overlap > above) & index.is_in[rank]
    index.state[0]["work_left"] -= end - first
    return hits


@inner
def _fetch_ahead(index: SpatialIndex, rank: int) -> None:
    """Most methods go on to the next ranks that are still in. Have their neighbours on the way."""
    state = index.state[0]
    end = min(rank + _LOOK_AHEAD, state["start"] + state["scanned"])
    for later in range(max(state["fetched"], rank + 1), end):
        if index.is_in[unsigned(later)]:
            slot = signed(_slot(index, later))
            prefetch(index.shapes.bounds, 4 * index.rows[unsigned(later)] + 2)
            prefetch(index.rank_at, slot - 8)
            prefetch(index.rank_at, slot + 8)
            for line in range(-4, 5):  # of the cache, with two slots each
                prefetch(index.bounds, 4 * slot + 8 * line)
    state["fetched"] = end


@inner
def _scan_grids(index: SpatialIndex, box: Box, above: float) -> int:
    cell_starts, hits = index.cell_starts, signed(0)
    for size in range(SIZES):
        grid = index.grids[size]
        if not can_overlap(grid, box, above, index.bounds_ios):
            continue
        left, right, top, bottom = cells_near(grid, box, above, index.bounds_ios)
        columns = grid["columns"]
        first = left & (columns - 1)
        end = first + right - left
        for row in range(top, bottom):  # the cells of a row have consecutive slots
            origin = cell_at(grid, signed(0), row)
            for wrapped in range(2 if end > columns else 1):
                low, high = (0, end - columns) if wrapped else (first, min(end, columns))
                slots = cell_starts[unsigned(origin + low)], cell_starts[unsigned(origin + high)]
                hits = _scan(index, box, above, signed(slots[0]), signed(slots[1]), hits)
    return hits


@inner
def _measure_shapes(index: SpatialIndex, rank: int, above: float, hits: int) -> int:
    """Narrow the hits, whose bounds touch, to those whose shapes overlap by more than `above`."""
    row, passed = index.rows[rank], 0
    for hit in range(hits):
        other = index.hit_ranks[hit]
        overlap = shape_overlap(index.shapes, row, index.rows[other], index.ios, above)
        index.hit_ranks[passed], index.hit_overlaps[passed] = other, overlap
        passed += overlap > above
    return passed


@inner
def find_overlaps(index: SpatialIndex, rank: int, above: float) -> range:
    """The boxes in the index that overlap this one by more than `above` (0 or more), in no order.

    Read each with `hit_at`, before the next query.
    """
    state, box, exact = index.state[0], bounds_of(index, rank), fills_its_bounds(index.shapes)
    if box_area(box) <= 0:
        return range(signed(0))
    bounds_above = above
    if not exact:
        bounds_above = least_bounds_overlap(index.shapes, index.rows[rank], above, index.ios)
    if state["cells"]:
        if state["scanned"] > _CACHED:
            _fetch_ahead(index, rank)
        hits = _scan_grids(index, box, bounds_above)
    else:
        if 3 * state["emptied"] > state["scanned"] + _FEW_SLOTS:
            _close_ranks(index)
        hits = _scan(index, box, bounds_above, signed(0), state["scanned"], signed(0))
    spend(index, _WORK_PER_HIT * hits)
    if not exact:
        spend(index, comparison_cost(index.shapes, index.rows[rank]) * hits)
        hits = _measure_shapes(index, rank, above, hits)
    return range(hits)


@inner
def hit_at(index: SpatialIndex, hit: int) -> tuple[int, float]:
    """The rank and the overlap of one answer to the last query."""
    return index.hit_ranks[unsigned(hit)], index.hit_overlaps[unsigned(hit)]
