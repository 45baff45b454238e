"""Weighted boxes fusion: overlapping boxes are averaged, not removed.

Going down the scores, a box joins the cluster whose fused box it overlaps most, or starts one. The
paper keeps a list of each cluster's members and averages them anew; here the averages are running
ones. A cluster goes by the rank of its first member. Scores arrive times their source's weight.
"""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.log import Kind, log_keep, log_merge
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Record, Stage, Step, unpack
from nms_core.engine.setting import AREA_OVERLAP, Setting, iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    as_measured,
    groups,
    index_for,
    input_box,
)
from nms_core.geometry.index import (
    SpatialIndex,
    find_overlaps,
    hit_at,
    load_group,
    put_back,
    take_out,
)
from nms_core.geometry.upright import Box, box_at, set_box
from nms_core.model import Detections, wording
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError


@inner
def _best_cluster(clusters: SpatialIndex, box: int, threshold: float) -> tuple[int, float]:
    """The one that the box overlaps most, and by how much; or the box itself, if none will do."""
    best, most = box, threshold
    for hit in find_overlaps(clusters, box, threshold):
        cluster, overlap = hit_at(clusters, hit)
        if overlap > most or (overlap == most and cluster < best):
            best, most = cluster, overlap
    return best, most


@inner
def _towards(box: Box, other: Box, share: float) -> Box:
    """One step of a running mean, in which identical members leave the box exactly as it is."""
    x1, y1 = box[0] + share * (other[0] - box[0]), box[1] + share * (other[1] - box[1])
    return x1, y1, box[2] + share * (other[2] - box[2]), box[3] + share * (other[3] - box[3])


@kernel
def wbf(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    threshold, sources, total_weight = parameters[0], len(parameters) - 1, parameters[1:].sum()
    count, clusters = len(candidates.scores), index_for(candidates)
    members, fused = np.zeros(count, np.int64), np.zeros((count, 4))
    totals, means, scores = np.zeros(count), np.zeros(count), np.zeros(count)
    for group in groups(candidates):
        boxes = load_group(clusters, group)
        for box in boxes:  # there are no clusters yet
            take_out(clusters, box)
        for box in boxes:  # by falling score
            cluster, overlap = _best_cluster(clusters, box, threshold)
            score = candidates.scores[box]
            members[cluster] += 1
            totals[cluster] += score
            means[cluster] += (score - means[cluster]) / members[cluster]
            # A cluster with fewer members than there are sources was missed by some.
            scores[cluster] = means[cluster] * min(members[cluster], sources) / total_weight
            share = score / totals[cluster] if totals[cluster] else 1 / members[cluster]
            moved = _towards(box_at(fused, cluster), input_box(candidates, box), share)
            set_box(fused, cluster, moved)
            put_back(clusters, cluster, as_measured(candidates, moved))
            if cluster == box:
                log_keep(candidates, box, scores[box])
            else:
                log_merge(candidates, box, cluster, overlap, scores[cluster], moved)
    return KernelOutput(members > 0, scores, fused)


def source_weights(detections: Detections, values: Values) -> Floats:
    weights, count = values["weights"], detections.source_count
    if weights is None:
        return np.ones(count)
    if detections.sources is None and len(weights) > 1 and len(detections):
        raise InputError("weights are for sources, and these boxes do not say which is theirs.")
    if len(weights) < count or (detections.source_names and len(weights) > count):
        raise InputError(f"weights needs one number for each source ({count}), not {len(weights)}.")
    return np.array(weights)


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


def _new_score(record: Record, score: float) -> str:
    weights = record.source_weights
    if len(weights) == 1:
        return f"the members' mean, {wording.number(score)}"
    return (
        f"{wording.number(score)}: the members' mean weighted score, times their number (at most"
        f" {len(weights)}), over the sources' total weight, {weights.sum():g}"
    )


def narrate(record: Record) -> Iterator[Step]:
    if np.ptp(record.source_weights):
        order = record.names(record.ranked)
        yield Step(
            SORT, f"Multiply each score by its source's weight, and sort: {order or 'none'}."
        )
    else:
        yield record.sort_step(SORT)
    threshold, sources = record.values["iou_threshold"], len(record.source_weights)
    own = record.turns(record.of(Kind.KEEP, Kind.MERGE), "box", record.ranked)
    caused = record.turns(record.of(Kind.MOVE), "by", record.ranked)
    for (box, decisions), (_, moves) in zip(own, caused, strict=True):
        opening = f"{record.name(box)}, {wording.number(record.scores[box])}, overlaps"
        if not len(moves):
            limit = wording.setting(threshold)
            sentence = f"{opening} no fused box by more than {limit}, so it starts a cluster."
            if sources > 1:
                score = wording.number(decisions["score"][0])
                sentence += f" Seen by only 1 of {sources} sources so far, it scores {score}."
            yield Step(START, sentence, box, decisions)
            continue
        (merge,), (move,) = unpack(decisions), unpack(moves)
        sentence = (
            f"{opening} the fused box of {record.name(merge.by)} by"
            f" {wording.against(merge.overlap, threshold)}, so it joins. The fused box moves"
            f" towards it, and its score becomes {_new_score(record, move.score)}."
        )
        yield Step(JOIN, sentence, box, np.concatenate([decisions, moves]))


METHOD = Method(
    name="wbf",
    title="Weighted boxes fusion",
    about=About(
        idea="Overlapping boxes are averaged into one, weighted by score, instead of removed.",
        latex=r"B = \frac{\sum_i s_i b_i}{\sum_i s_i},"
        r" \quad S = \frac{\min(T, N)}{T \sum_k w_k} \sum_i s_i",
        cost="One sort, then each box is compared with the fused boxes so far.",
        use_when="Boxes from several models or augmentations are to be combined.",
        source="Solovyev et al. 2019",
        url="https://arxiv.org/abs/1910.13302",
        differences="Boxes need not be normalised, and are not clipped. A box with no area stays,"
        " where the original skips it. Scores are its default, conf_type='avg'.",
    ),
    own_settings=(iou_threshold(0.55),),
    other_settings=(
        AREA_OVERLAP,
        Setting(
            "weights",
            "Source weights",
            "One number for each model or flip that the boxes come from: how far it is trusted.",
            tuple,
            optional=True,
            rare=True,
        ),
    ),
    kernel=wbf,
    parameters=just_the_threshold,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=lambda values: "box = Σ score × box / Σ score; score = mean × share of sources",
    weights=cut_at_threshold,
    rescales=True,
    moves_boxes=True,
    source_weights=source_weights,
)
