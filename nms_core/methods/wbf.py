"""Weighted boxes fusion: overlapping boxes are averaged, not removed."""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.method import About, Method, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Record, Stage, Step, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    note_move,
    search_for,
)
from nms_core.geometry.search import box_at, find_overlaps, hide, hold_group, show
from nms_core.geometry.shapes import corners
from nms_core.model import wording
from nms_core.model.checks import Floats


@inner
def _pull(fused: Floats, cluster: int, boxes: Floats, row: int, share: float) -> None:
    """A running weighted mean, in which identical members leave the box exactly as it is."""
    for side in range(4):
        fused[cluster, side] += share * (boxes[row, side] - fused[cluster, side])


@kernel
def wbf(lineup: SortedCandidates, parameters: Floats) -> KernelOutput:
    """A cluster lives at the place of its first member, and only clusters can be found."""
    search, threshold = search_for(lineup), parameters[0]
    scores, members = lineup.scores.copy(), np.zeros(len(lineup.rows), np.int64)
    totals, fused = lineup.scores.copy(), np.empty((len(lineup.rows), 4))
    for group in range(len(lineup.starts) - 1):
        start, end = lineup.starts[group], lineup.starts[group + 1]
        hold_group(search, start, end)
        for box in range(start, end):
            hide(search, box)
            for side in range(4):
                fused[box, side] = lineup.boxes[lineup.rows[box], side]
        for box in range(start, end):
            cluster, best = box, threshold
            for answer in range(find_overlaps(search, box, threshold)):
                found, overlap = search.found[answer], search.overlaps[answer]
                if overlap > best or (overlap == best and found < cluster):
                    cluster, best = found, overlap
            members[cluster] += 1
            if cluster == box:
                note_keep(lineup, box, scores[box])
                show(search, box, box_at(search, box))
                continue
            totals[cluster] += scores[box]
            share = scores[box] / totals[cluster] if totals[cluster] else 1 / members[cluster]
            _pull(fused, cluster, lineup.boxes, lineup.rows[box], share)
            scores[cluster] += (scores[box] - scores[cluster]) / members[cluster]
            x1, y1, x2, y2 = corners(fused, cluster)
            offset = lineup.pixel_offset
            show(search, cluster, (x1, y1, max(x1, x2) + offset, max(y1, y2) + offset))
            note(lineup, Kind.MERGE.value, box, cluster, best, 0.0, np.nan)
            note_move(lineup, cluster, box, scores[cluster], (x1, y1, x2, y2))
    return KernelOutput(members > 0, scores, fused)


PSEUDOCODE = (
    "sort the boxes by falling score",
    "for each box:",
    "  if a fused box has IoU > threshold:",
    "    join the best; average box and score",
    "  else start a new cluster",
    "return the fused boxes",
)
SORT = Stage("Sort", (0,))
JOIN = Stage("Join a cluster", (2, 3), axis="column")
START = Stage("New cluster", (2, 4), axis="column")


def story(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    threshold = record.values["iou_threshold"]
    own = record.turns(record.of(Kind.KEEP, Kind.MERGE), "box", record.ranked)
    caused = record.turns(record.of(Kind.MOVE), "by", record.ranked)
    for (box, decisions), (_, moves) in zip(own, caused, strict=True):
        opening = f"{record.name(box)}, {wording.number(record.scores[box])}, overlaps"
        if not len(moves):
            limit = wording.setting(threshold)
            sentence = f"{opening} no fused box by more than {limit}, so it starts a cluster."
            yield Step(START, sentence, box, decisions)
            continue
        (merge,), (move,) = unpack(decisions), unpack(moves)
        sentence = (
            f"{opening} the fused box of {record.name(merge.by)} by"
            f" {wording.against(merge.overlap, threshold)}, so it joins. The fused box moves"
            f" towards it, and its score becomes the members' mean, {wording.number(move.score)}."
        )
        yield Step(JOIN, sentence, box, np.concatenate([decisions, moves]))


METHOD = Method(
    name="wbf",
    title="Weighted boxes fusion",
    about=About(
        idea="Overlapping boxes are averaged into one, weighted by score, instead of removed.",
        latex=r"B = \frac{\sum_i s_i b_i}{\sum_i s_i}, \quad S = \frac{1}{T} \sum_i s_i",
        cost="One sort, then each box is compared with the fused boxes so far.",
        use_when="Boxes from several models or augmentations are to be combined.",
        source="Solovyev et al. 2019",
        url="https://arxiv.org/abs/1910.13302",
        differences="For one detector: there are no model weights. Boxes need not be normalised,"
        " and are not clipped.",
    ),
    own_settings=(iou_threshold(0.55),),
    kernel=wbf,
    parameters=just_the_threshold,
    story=story,
    pseudocode=PSEUDOCODE,
    formula=lambda values: "box = Σ score × box / Σ score; score = the members' mean",
    weights=cut_at_threshold,
    rescales=True,
    threshold_trims=False,
    uses_masks=False,
)
