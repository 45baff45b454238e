"""Before and after every method: who enters in what order, and what comes out in what order."""

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates
from nms_core.engine.sorting import sort_by_falling_score, sort_by_key
from nms_core.geometry.shapes import corners
from nms_core.model.checks import Flags, Floats, Ints


@inner
def _label(entry: int, labels: Ints, per_row: int) -> int:
    """No labels at all stand for one class."""
    return entry % per_row if per_row > 1 else labels[np.uint64(entry)] if len(labels) else 0


@inner
def _all_equal(labels: Ints) -> bool:
    differences = 0
    for at in range(len(labels)):
        differences |= labels[at] ^ labels[0]
    return differences == 0


@kernel
def line_up(
    scores: Floats,
    labels: Ints,
    per_row: int,
    offsets: Ints,
    least: float,
    by_class: bool,
    top_k: int,
    top_k_per_class: int,
) -> tuple[Ints, Ints, Floats, Ints]:
    """Order the entries that score `least` or more: the first fields of `SortedCandidates`."""
    entries = np.empty(len(scores), np.int64)
    starts = np.empty(len(scores) + 1, np.int64)
    placed, groups = 0, 0
    for image in range(len(offsets) - 1):
        end = placed
        for entry in range(offsets[image] * per_row, offsets[image + 1] * per_row):
            entries[np.uint64(end)] = entry
            end += scores[np.uint64(entry)] >= least
        sort_by_falling_score(entries[placed:end], scores)
        ranked = entries[placed : placed + min(end - placed, top_k)]
        image_labels = labels[offsets[image] : offsets[image + 1]]
        if not by_class or (per_row == 1 and _all_equal(image_labels)):
            starts[groups] = placed
            groups += len(ranked) > 0
            placed += min(len(ranked), top_k_per_class)
            continue
        classes = np.empty(len(ranked), np.int64)
        for at in range(len(ranked)):
            classes[at] = _label(ranked[at], labels, per_row)
        sort_by_key(classes, ranked)
        for at in range(len(ranked)):
            if at == 0 or classes[at] != classes[at - 1]:
                starts[groups] = placed
                groups += 1
            entries[placed] = ranked[at]
            placed += placed - starts[groups - 1] < top_k_per_class
    starts[groups] = placed
    placed_scores = np.empty(placed)
    rows = np.empty(placed, np.int64) if per_row > 1 else entries[:placed]
    for place in range(placed):
        placed_scores[place] = scores[np.uint64(entries[place])]
        if per_row > 1:
            rows[place] = entries[place] // per_row
    return entries[:placed], rows, placed_scores, starts[: groups + 1]


@kernel
def final_order(kept: Flags, scores: Floats, entries: Ints) -> Ints:
    """One image's kept places by falling final score; among equals, the lower entry first."""
    places, count = np.empty(len(kept), np.int64), 0
    for place in range(len(kept)):
        places[np.uint64(count)] = place
        count += kept[place]
    places = places[:count]
    falling = True
    for at in range(1, count):
        falling &= scores[places[at - 1]] > scores[places[at]]
    if not falling:
        keys = np.empty(count, np.int64)
        for at in range(count):
            keys[at] = entries[places[at]]
        sort_by_key(keys, places)
        sort_by_falling_score(places, scores)
    return places


@kernel
def cap_images(kept: Flags, scores: Floats, entries: Ints, offsets: Ints, cap: int) -> None:
    """Clear `kept` for all but each image's best `cap`."""
    for image in range(len(offsets) - 1):
        first, end = offsets[image], offsets[image + 1]
        for place in final_order(kept[first:end], scores[first:end], entries[first:end])[cap:]:
            kept[first + place] = False


@kernel
def gather(
    lineup: SortedCandidates, verdict: KernelOutput, labels: Ints, per_row: int, places: Ints
) -> tuple[Ints, Floats, Ints, Floats]:
    """The fields of a `Result` that holds these places."""
    rows, classes = np.empty(len(places), np.int64), np.empty(len(places), np.int64)
    scores, boxes = np.empty(len(places)), np.empty((len(places), 4))
    for at in range(len(places)):
        place = places[at]
        rows[at] = row = lineup.rows[place]
        scores[at], classes[at] = (
            verdict.scores[place],
            _label(lineup.entries[place], labels, per_row),
        )
        box = corners(verdict.boxes, place) if len(verdict.boxes) else corners(lineup.boxes, row)
        boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3] = box
    return rows, scores, classes, boxes
