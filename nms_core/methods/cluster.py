"""Cluster-NMS: repeat Fast NMS without the rows of removed boxes, which ends at greedy's result.

The paper multiplies the IoU matrix by the last pass's 0/1 vector and thresholds the columns again.
Here a pass goes down the rows that the last pass kept, and each marks the later boxes over the
threshold.
"""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.log import Kind, log_keep, log_restore, log_round, log_suppress
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Decisions, Record, Stage, Step, only, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    groups,
    index_for,
    unmoved,
)
from nms_core.geometry.index import (
    bounds_of,
    find_overlaps,
    hit_at,
    load_group,
    put_back,
    spend,
    take_out,
)
from nms_core.model import wording
from nms_core.model.checks import Floats

_NOBODY = -1
_WORK_PER_VISIT = 60  # a long chain needs a pass for each box


@kernel
def cluster(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    threshold, scores, later = parameters[0], candidates.scores, index_for(candidates)
    removed_by, was_removed_by = np.full(len(scores), _NOBODY), np.full(len(scores), _NOBODY)
    overlaps = np.empty(len(scores))
    for group in groups(candidates):
        boxes, passes, changed = load_group(later, group), 0, True
        while changed:
            passes, changed = passes + 1, False
            log_round(candidates, passes)
            spend(later, _WORK_PER_VISIT * len(boxes))
            for box in boxes:
                was_removed_by[box], removed_by[box] = removed_by[box], _NOBODY
                put_back(later, box, bounds_of(later, box))
            for row in boxes:  # by falling score, so the rows above have settled this one
                take_out(later, row)
                before, now = was_removed_by[row], removed_by[row]
                changed |= (before == _NOBODY) != (now == _NOBODY)
                if before != now and before != _NOBODY:
                    log_restore(candidates, row, before)
                if before != now and now != _NOBODY:
                    log_suppress(candidates, row, now, overlaps[row])
                if before == _NOBODY:
                    for hit in find_overlaps(later, row, threshold):
                        column, overlap = hit_at(later, hit)
                        removed_by[column], overlaps[column] = row, overlap
                        take_out(later, column)
        for box in boxes:
            if removed_by[box] == _NOBODY:
                log_keep(candidates, box, scores[box])
    return unmoved(candidates, removed_by == _NOBODY, scores)


PSEUDOCODE = (
    "sort by score; X ← upper triangle of IoU",
    "repeat:",
    "  ignore the rows of removed boxes",
    "  remove just the columns over threshold",
    "until a pass changes nothing",
    "return the kept boxes",
)
SORT = Stage("Sort", (0,))
TRIANGLE = Stage("Upper triangle", (0,), region="class")
FIRST_PASS = Stage("Pass", (3,), region="class")
PASS = Stage("Pass", (2, 3), region="class")
LAST_PASS = Stage("Last pass", (4,), region="class")


def _changes(record: Record, decisions: Decisions) -> str:
    """Which boxes come back or go in a pass, leaving out those that only change suppressor."""
    restored, removed = only(decisions, Kind.RESTORE), only(decisions, Kind.SUPPRESS)
    back = restored[~np.isin(restored["box"], removed["box"])]
    gone = removed[~np.isin(removed["box"], restored["box"])]
    parts = []
    for first in unpack(back[:1]):
        verb = wording.agree(len(back), "comes", "come")
        reason = f"the row of {record.name(first.by)} no longer counts"
        parts.append(f"{record.names(back['box'])} {verb} back: {reason}.")
    for first in unpack(gone[:1]):
        verb = wording.agree(len(gone), "is", "are")
        overlap = wording.against(first.overlap, record.values["iou_threshold"])
        reason = f"{record.name(first.by)} overlaps {record.name(first.box)} by {overlap}"
        parts.append(f"{record.names(gone['box'])} {verb} removed: {reason}.")
    return " ".join(parts)


def narrate(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    yield record.triangle_step(TRIANGLE)
    last = int(record.decisions["round"].max(initial=1))
    changes = record.of(Kind.RESTORE, Kind.SUPPRESS)
    for number in range(1, last + 1):
        decisions = changes[changes["round"] == number]
        if number == last:
            sentence = f"Pass {number} changes no box's fate, so stop. This is greedy's result."
            yield Step(LAST_PASS, sentence, None, np.concatenate([decisions, record.of(Kind.KEEP)]))
        elif number == 1:
            sentence = f"Pass 1 is Fast NMS: every row counts. {_changes(record, decisions)}"
            yield Step(FIRST_PASS, sentence, None, decisions)
        else:
            sentence = f"Pass {number} ignores removed boxes' rows. {_changes(record, decisions)}"
            yield Step(PASS, sentence, None, decisions)


def formula(values: Values) -> str:
    threshold = wording.setting(values["iou_threshold"])
    return f"keep j if max over kept i < j of IoU[i, j] ≤ {threshold}"


METHOD = Method(
    name="cluster",
    title="Cluster-NMS",
    about=About(
        idea="Repeat Fast NMS, ignoring the rows of removed boxes, until nothing changes.",
        latex=r"b_j^{(k+1)} = \big[\max_{i<j} b_i^{(k)} \mathrm{IoU}_{ij} \le t\big]",
        cost="One Fast NMS per pass; a few passes, unless boxes form a long chain.",
        use_when="You want exactly greedy's result from matrix operations on a GPU.",
        source="Zheng et al. 2020",
        url="https://arxiv.org/abs/2005.03572",
    ),
    own_settings=(iou_threshold(0.5),),
    kernel=cluster,
    parameters=just_the_threshold,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    top_k_per_class=True,
)
