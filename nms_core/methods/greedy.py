"""Greedy NMS: the best remaining box removes all that overlap it."""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Decisions, Record, Stage, Step, only, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    note_suppress,
    recording,
    search_for,
)
from nms_core.geometry.keepers import (
    SLOTS_PER_BOX,
    find_keepers,
    keep,
    new_keepers,
    next_in_doubt,
    start_group,
)
from nms_core.geometry.search import Search
from nms_core.model import wording
from nms_core.model.checks import Floats, Ints


@inner
def _note_turn(
    lineup: SortedCandidates,
    search: Search,
    count: int,
    box: int,
    threshold: float,
    spared: Ints,
    closest: Floats,
) -> None:
    """The best sentinel over the threshold removes the box, and all better ones have spared it."""
    remover, removed_at = box, np.nan
    for answer in range(count):
        if search.overlaps[answer] > threshold and search.found[answer] < remover:
            remover, removed_at = search.found[answer], search.overlaps[answer]
    if remover == box:
        note_keep(lineup, box, lineup.scores[box])
    else:
        note_suppress(lineup, box, remover, removed_at)
    for answer in range(count):
        sentinel, overlap = search.found[answer], search.overlaps[answer]
        if sentinel < remover and overlap > closest[sentinel]:
            closest[sentinel], spared[sentinel] = overlap, box


@kernel
def greedy(lineup: SortedCandidates, thresholds: Floats) -> KernelOutput:
    """Each box in turn meets the sentinels kept before it, which decides as their rounds would.

    A box has one bit per threshold, so that a sweep measures each overlap once.
    """
    search = search_for(lineup, SLOTS_PER_BOX)
    remains = np.zeros(len(lineup.rows), np.int64)
    noted = len(remains) if recording(lineup) else 0
    spared, closest = np.empty(noted, np.int64), np.zeros(noted)  # each sentinel's closest call
    keepers = new_keepers(
        search, 0.0 if noted else thresholds[0], len(thresholds) == 1 and not noted
    )
    for group in range(len(lineup.starts) - 1):
        start_group(keepers, lineup.starts[group], lineup.starts[group + 1])
        while True:
            box = next_in_doubt(keepers)
            if box < 0:
                break
            standing, count = (1 << len(thresholds)) - 1, find_keepers(keepers, box)
            for answer in range(count):
                exceeded = 0
                for bit in range(len(thresholds)):
                    exceeded |= (search.overlaps[answer] > thresholds[bit]) << bit
                standing &= ~(remains[np.uint64(search.found[answer])] & exceeded)
            if standing:
                remains[np.uint64(box)] = standing
                keep(keepers, box)
            if noted:
                _note_turn(lineup, search, count, box, thresholds[0], spared, closest)
    for sentinel in range(noted):
        if closest[sentinel]:
            box, overlap = spared[sentinel], closest[sentinel]
            note(lineup, Kind.SPARE.value, box, sentinel, overlap, 1.0, np.nan)
    kept = np.empty((len(thresholds), len(remains)), np.bool_)
    for bit in range(len(thresholds)):
        for place in range(len(remains)):
            kept[bit, place] = remains[place] >> bit & 1
    return KernelOutput(kept, lineup.scores, lineup.boxes[:0])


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
    parts = [f"Sentinel {record.name(sentinel)}, {wording.number(record.scores[sentinel])}."]
    if len(removed := only(decisions, Kind.SUPPRESS)):
        parts.append(record.removals(removed))
    for spared in unpack(only(decisions, Kind.SPARE)):
        overlap = wording.against(spared.overlap, record.values["iou_threshold"])
        parts.append(f"{record.name(spared.box)} overlaps it by only {overlap} and stays.")
    if len(parts) == 1:
        parts.append(f"No remaining box{' of its class' * record.mixes_classes} touches it.")
    return " ".join(parts)


def story(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    for sentinel, decisions in record.sentinel_turns():
        yield Step(SENTINEL, tell_sentinel(record, sentinel, decisions), sentinel, decisions)


def formula(values: Values) -> str:
    return f"weight = 0 if IoU > {wording.setting(values['iou_threshold'])}, else 1"


METHOD = Method(
    name="greedy",
    title="Greedy NMS",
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
    story=story,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
)
