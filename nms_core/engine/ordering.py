"""Before and after every method: who enters in what order, and what comes out in what order."""

import numpy as np

from nms_core.compiled import inner, kernel, subroutine, unsigned
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates, Unsorted
from nms_core.engine.sorting import sort_by_falling_score, sort_by_key
from nms_core.geometry.index import SpatialIndex
from nms_core.geometry.upright import box_at, set_box
from nms_core.model.checks import Flags, Floats, Ints


@inner
def _label(entry: int, labels: Ints, per_row: int) -> int:
    return entry % per_row if per_row > 1 else labels[unsigned(entry)]


@inner
def _all_equal(labels: Ints) -> bool:
    differences = 0
    for at in range(len(labels)):
        differences |= labels[at] ^ labels[0]
    return differences == 0


@subroutine
def _rank_entries(given: Unsorted) -> tuple[Ints, Ints]:
    """The entries that enter, by rank, and where their groups start."""
    scores, labels, offsets, per_row = given.scores, given.labels, given.offsets, given.per_row
    least, by_class = given.least_score, given.by_class
    top_k, top_k_per_class = given.top_k, given.top_k_per_class
    entries = np.empty(len(scores), np.int64)
    starts = np.empty(len(scores) + 1, np.int64)
    count, groups = 0, 0
    for image in range(len(offsets) - 1):
        end = count
        for entry in range(offsets[image] * per_row, offsets[image + 1] * per_row):
            entries[unsigned(end)] = entry
            end += scores[unsigned(entry)] >= least
        sort_by_falling_score(entries[count:end], scores)
        best = entries[count : count + min(end - count, top_k)]
        image_labels = labels[offsets[image] : offsets[image + 1]]
        if not by_class or (per_row == 1 and _all_equal(image_labels)):
            starts[groups] = count
            groups += len(best) > 0
            count += min(len(best), top_k_per_class)
            continue
        classes = np.empty(len(best), np.int64)
        for at in range(len(best)):
            classes[at] = _label(best[at], labels, per_row)
        sort_by_key(classes, best)
        for at in range(len(best)):
            if at == 0 or classes[at] != classes[at - 1]:
                starts[groups] = count
                groups += 1
            entries[count] = best[at]
            count += count - starts[groups - 1] < top_k_per_class
    starts[groups] = count
    return entries[:count], starts[: groups + 1]


@kernel
def sort(given: Unsorted) -> SortedCandidates:
    entries, starts = _rank_entries(given)
    scores, all_scores = np.empty(len(entries)), given.scores
    rows = np.empty(len(entries), np.int64) if given.per_row > 1 else entries
    for rank in range(len(entries)):
        scores[rank] = all_scores[unsigned(entries[rank])]
    for rank in range(len(entries) if given.per_row > 1 else 0):
        rows[rank] = entries[rank] // given.per_row
    boxes, shapes, offset, ios = given.boxes, given.shapes, given.pixel_offset, given.ios
    return SortedCandidates(entries, rows, scores, starts, boxes, shapes, offset, ios, given.log)


@subroutine
def best_first(index: SpatialIndex, hits: range) -> range:
    """Put the answers to a query in the order of their ranks."""
    count = len(hits)
    sort_by_key(index.hit_ranks[:count], index.hit_overlaps[:count].view(np.int64))
    return hits


@kernel
def final_order(kept: Flags, scores: Floats, entries: Ints) -> Ints:
    """One image's kept ranks by falling final score; among equals, the lower entry first."""
    ranks, count = np.empty(len(kept), np.int64), 0
    for rank in range(len(kept)):
        ranks[unsigned(count)] = rank
        count += kept[rank]
    ranks = ranks[:count]
    falling = True
    for at in range(1, count):
        falling &= scores[ranks[at - 1]] > scores[ranks[at]]
    if not falling:
        keys = np.empty(count, np.int64)
        for at in range(count):
            keys[at] = entries[ranks[at]]
        sort_by_key(keys, ranks)
        sort_by_falling_score(ranks, scores)
    return ranks


@kernel
def cap_images(kept: Flags, scores: Floats, entries: Ints, ends: Ints, most: int) -> None:
    """Clear `kept` for all but each image's best. Image i has ranks `ends[i]:ends[i + 1]`."""
    for image in range(len(ends) - 1):
        first, end = ends[image], ends[image + 1]
        for rank in final_order(kept[first:end], scores[first:end], entries[first:end])[most:]:
            kept[first + rank] = False


@kernel
def gather(
    candidates: SortedCandidates, output: KernelOutput, labels: Ints, per_row: int
) -> tuple[Ints, Floats, Ints, Floats]:
    """The fields of a `Result`: all that is kept, by falling final score."""
    entries, rows_by_rank, boxes = candidates.entries, candidates.rows, candidates.boxes
    kept, scores, moved = output
    ranks = final_order(kept, scores, entries)
    rows, classes = np.empty(len(ranks), np.int64), np.empty(len(ranks), np.int64)
    final_scores, final_boxes = np.empty(len(ranks)), np.empty((len(ranks), 4))
    for at in range(len(ranks)):
        rank = ranks[at]
        rows[at] = row = rows_by_rank[rank]
        final_scores[at], classes[at] = scores[rank], _label(entries[rank], labels, per_row)
        set_box(final_boxes, at, box_at(moved, rank) if len(moved) else box_at(boxes, row))
    return rows, final_scores, classes, final_boxes
