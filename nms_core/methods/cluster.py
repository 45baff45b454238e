"""Cluster-NMS: repeat Fast NMS without the rows of removed boxes, which ends at greedy's result."""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Decisions, Record, Stage, Step, only, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    note_round,
    note_suppress,
    search_for,
)
from nms_core.geometry.search import box_at, find_overlaps, hide, hold_group, show, spend
from nms_core.model import wording
from nms_core.model.checks import Floats

_WORK_PER_VISIT = 60  # a long chain needs a pass for each box


@kernel
def cluster(lineup: SortedCandidates, parameters: Floats) -> KernelOutput:
    search, threshold = search_for(lineup), parameters[0]
    count = len(lineup.rows)
    removed_by, was_removed_by, overlaps = np.full(count, -1), np.full(count, -1), np.empty(count)
    for group in range(len(lineup.starts) - 1):
        start, end = lineup.starts[group], lineup.starts[group + 1]
        hold_group(search, start, end)
        passes, changed = 0, True
        while changed:
            passes, changed = passes + 1, False
            note_round(lineup, passes)
            spend(search, _WORK_PER_VISIT * (end - start))
            for column in range(start, end):
                was_removed_by[column], removed_by[column] = removed_by[column], -1
                show(search, column, box_at(search, column))
            for row in range(start, end):
                hide(search, row)
                before, now = was_removed_by[row], removed_by[row]
                changed |= (before < 0) != (now < 0)
                if before != now and before >= 0:
                    note(lineup, Kind.RESTORE.value, row, before, np.nan, 1.0, np.nan)
                if before != now and now >= 0:
                    note_suppress(lineup, row, now, overlaps[row])
                if before < 0:
                    for answer in range(find_overlaps(search, row, threshold)):
                        column = search.found[answer]
                        removed_by[column], overlaps[column] = row, search.overlaps[answer]
                        hide(search, column)
        for row in range(start, end):
            if removed_by[row] < 0:
                note_keep(lineup, row, lineup.scores[row])
    return KernelOutput(removed_by < 0, lineup.scores, lineup.boxes[:0])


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


def story(record: Record) -> Iterator[Step]:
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
    story=story,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    top_k_per_class=True,
)
