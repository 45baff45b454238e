"""Before and after every method: who enters in what order, and what comes out in what order."""

import numpy as np

from nms_core.compiled import inner, kernel, subroutine, unsigned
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


@kernel
def rank_entries(
    scores: Floats,
    labels: Ints,
    offsets: Ints,
    per_row: int,
    least: float,
    by_class: bool,
    top_k: int,
    top_k_per_class: int,
) -> tuple[Ints, Floats, Ints]:
    """The entries that score `least` or more, by rank; their scores; and where groups start."""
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
    ranked_scores = np.empty(count)
    for rank in range(count):
        ranked_scores[rank] = scores[unsigned(entries[rank])]
    return entries[:count], ranked_scores, starts[: groups + 1]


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
    kept: Flags,
    scores: Floats,
    moved: Floats,
    entries: Ints,
    boxes: Floats,
    labels: Ints,
    per_row: int,
) -> tuple[Ints, Floats, Ints, Floats]:
    """The fields of a `Result`, from a `KernelOutput` and its input."""
    ranks = final_order(kept, scores, entries)
    rows, classes = np.empty(len(ranks), np.int64), np.empty(len(ranks), np.int64)
    final_scores, final_boxes = np.empty(len(ranks)), np.empty((len(ranks), 4))
    for at in range(len(ranks)):
        rank = ranks[at]
        rows[at] = row = entries[rank] // per_row if per_row > 1 else entries[rank]
        final_scores[at], classes[at] = scores[rank], _label(entries[rank], labels, per_row)
        set_box(final_boxes, at, box_at(moved, rank) if len(moved) else box_at(boxes, row))
    return rows, final_scores, classes, final_boxes
