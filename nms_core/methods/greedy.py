"""Greedy NMS: the best remaining box is kept, and removes every box that overlaps it too much.

The textbook sorts the boxes, takes the best one (the sentinel), compares it with all that remain,
and repeats. This is that loop, with two savings that change no result. `remaining` is a spatial
index, so a sentinel meets only the boxes near it. `survival` can follow many thresholds at once.
"""

from collections.abc import Iterator

from nms_core.compiled import kernel
from nms_core.engine.log import Kind, log_closest_call, log_keep, log_suppress
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Decisions, Record, Stage, Step, only
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    groups,
    index_for,
    unmoved,
)
from nms_core.engine.survival import all_left, is_left, kept_flags, remove, threshold_for
from nms_core.geometry.index import find_overlaps, hit_at, load_group, take_out
from nms_core.model import wording
from nms_core.model.checks import Floats


@kernel
def greedy(candidates: SortedCandidates, thresholds: Floats) -> KernelOutput:
    scores, remaining = candidates.scores, index_for(candidates)
    survival = all_left(len(scores), thresholds)
    for group in groups(candidates):
        for sentinel in load_group(remaining, group):  # by falling score
            if not is_left(survival, sentinel):
                continue
            take_out(remaining, sentinel)
            log_keep(candidates, sentinel, scores[sentinel])
            for hit in find_overlaps(remaining, sentinel, threshold_for(survival, sentinel)):
                box, overlap = hit_at(remaining, hit)
                remove(survival, box, sentinel, overlap)
                if not is_left(survival, box):
                    take_out(remaining, box)
                    log_suppress(candidates, box, sentinel, overlap)
            log_closest_call(candidates, remaining, sentinel)
    return unmoved(candidates, kept_flags(survival), scores)


PSEUDOCODE = (
    "sort the boxes by falling score",
    "while boxes remain:",
    "  sentinel ← the best one; keep it",
    "  remove each box with IoU > threshold",
    "return the kept boxes",
)
SORT = Stage("Sort", (0,))
SENTINEL = Stage("Sentinel", (2, 3), axis="row")


def tell_sentinel(record: Record, sentinel: int, decisions: Decisions) -> str:
    removed = only(decisions, Kind.SUPPRESS)
    removals = [record.removals(removed)] if len(removed) else []
    return " ".join([record.sentinel_heading(sentinel), *removals, *record.spared(decisions)])


def narrate(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    for sentinel, decisions in record.sentinel_turns():
        yield Step(SENTINEL, tell_sentinel(record, sentinel, decisions), sentinel, decisions)


def formula(values: Values) -> str:
    return f"weight = 0 if IoU > {wording.setting(values['iou_threshold'])}, else 1"


METHOD = Method(
    name="greedy",
    title="Greedy NMS",
    core=True,
    about=About(
        idea="The best remaining box is kept and removes every box that overlaps it too much.",
        latex=r"s_j \leftarrow 0 \text{ if } \mathrm{IoU}(M, b_j) > t",
        cost="One sort, then one round per kept box. The rounds cannot run side by side.",
        use_when="By default: every framework has it, and it is hard to beat outside crowds.",
        source="The classic algorithm, as stated in Bodla et al. 2017, figure 2",
        url="https://arxiv.org/abs/1704.04503",
        differences="Widths are x2 − x1. The original adds 1: set the pixel offset to match it.",
    ),
    own_settings=(iou_threshold(0.5),),
    kernel=greedy,
    parameters=just_the_threshold,
    many_thresholds=True,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
)
