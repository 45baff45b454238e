"""Greedy merging, SAHI's GREEDYNMM: a sentinel grows to enclose the boxes that overlap it.

A tile's edge cuts an object into parts, which suppression would throw away. The loop is greedy
NMS's. A sentinel claims the boxes that overlap it as it came in, and then absorbs them, the best
first. As in SAHI, one that no longer overlaps the grown box enough is removed, but not absorbed.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.log import Kind, log_closest_call, log_keep, log_merge, log_suppress
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Decisions, Record, Stage, Step, only, unpack
from nms_core.engine.ordering import best_first
from nms_core.engine.setting import AREA_OVERLAP, iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    as_measured,
    groups,
    index_for,
    input_box,
)
from nms_core.geometry.index import bounds_of, find_overlaps, hit_at, load_group, take_out
from nms_core.geometry.upright import box_overlap, enclosing, set_box
from nms_core.model import wording
from nms_core.model.checks import Floats


@kernel
def nmm(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    threshold, scores, remaining = parameters[0], candidates.scores, index_for(candidates)
    kept, merged = np.ones(len(scores), np.bool_), np.zeros((len(scores), 4))
    for group in groups(candidates):
        for sentinel in load_group(remaining, group):  # by falling score
            if not kept[sentinel]:
                continue
            take_out(remaining, sentinel)
            log_keep(candidates, sentinel, scores[sentinel])
            grown = input_box(candidates, sentinel)
            for hit in best_first(remaining, find_overlaps(remaining, sentinel, threshold)):
                box, overlap = hit_at(remaining, hit)
                kept[box] = False
                take_out(remaining, box)
                measured = as_measured(candidates, grown)
                if box_overlap(measured, bounds_of(remaining, box), candidates.ios) > threshold:
                    grown = enclosing(grown, input_box(candidates, box))
                    log_merge(candidates, box, sentinel, overlap, scores[sentinel], grown)
                else:
                    log_suppress(candidates, box, sentinel, overlap)
            set_box(merged, sentinel, grown)
            log_closest_call(candidates, remaining, sentinel)
    return KernelOutput(kept, scores, merged)


PSEUDOCODE = (
    "sort the boxes by falling score",
    "while boxes remain:",
    "  sentinel ← the best one; keep it",
    "  remove each with overlap > threshold",
    "  grow the sentinel to enclose them",
    "return the kept boxes",
)
SORT = Stage("Sort", (0,))
SENTINEL = Stage("Sentinel", (2, 3), axis="row")
GROW = Stage("Merge", (4,))


def _claims(record: Record, sentinel: int, decisions: Decisions) -> str:
    parts, threshold = [record.sentinel_heading(sentinel)], record.values["iou_threshold"]
    merged = only(decisions, Kind.MERGE)
    if len(merged) == 1:
        name, overlap = (
            record.name(merged["box"][0]),
            wording.against(merged["overlap"][0], threshold),
        )
        parts.append(f"{name} overlaps it by {overlap}, so {name} will be merged into it.")
    elif len(merged):
        names, limit = record.names(merged["box"]), wording.setting(threshold)
        parts.append(f"{names} overlap it by more than {limit}, so they will be merged into it.")
    if len(removed := only(decisions, Kind.SUPPRESS)):
        names = record.names(removed["box"])
        parts.append(f"Once grown, it overlaps {names} too little to merge: that is only removed.")
    return " ".join(parts + record.spared(decisions))


def narrate(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    moves: dict[int, list[int]] = {}
    for at, decision in enumerate(unpack(all_moves := record.of(Kind.MOVE))):
        moves.setdefault(decision.box, []).append(at)
    for sentinel, decisions in record.sentinel_turns():
        yield Step(SENTINEL, _claims(record, sentinel, decisions), sentinel, decisions)
        if sentinel in moves:
            own, name = all_moves[moves[sentinel]], record.name(sentinel)
            sentence = f"{name} grows to enclose {record.names(own['by'])}, and keeps its score."
            yield Step(GROW, sentence, sentinel, own)


def formula(values: Values) -> str:
    measure = "IoS" if values["overlap"] == "ios" else "IoU"
    return f"merge if {measure} > {wording.setting(values['iou_threshold'])}; box = around both"


METHOD = Method(
    name="nmm",
    title="Greedy merging",
    about=About(
        idea="The best remaining box grows to enclose every box that overlaps it too much.",
        latex=r"M \leftarrow \mathrm{hull}(M, b_j) \text{ if } \mathrm{IoS}(M, b_j) > t",
        cost="As greedy.",
        use_when="Detection ran on tiles, whose edges cut objects into parts.",
        source="Akyon et al. 2022 (SAHI), where it is GREEDYNMM",
        url="https://github.com/obss/sahi",
        differences="An overlap exactly at the threshold does not count, as elsewhere; in SAHI"
        " it does. Masks are not merged.",
    ),
    own_settings=(iou_threshold(0.5),),
    other_settings=(replace(AREA_OVERLAP, default="ios"),),
    kernel=nmm,
    parameters=just_the_threshold,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    moves_boxes=True,
)
