"""Darknet's do_nms_sort: set aside boxes without objectness, then greedy NMS class by class.

The original keeps a table of boxes × classes and writes zeros into it. Here each non-zero cell of
that table enters as a box of its own, in its class's group, and greedy's kernel does the rest.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.log import Kind, log_entries
from nms_core.engine.method import About, Method, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Record, Stage, Step, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.methods.greedy import formula, greedy, tell_sentinel
from nms_core.model import wording
from nms_core.model.checks import Floats


@kernel
def _log_swaps(objectness: Floats, per_row: int, log: Floats) -> None:
    """Ties go to the lower row wherever it stands, so the swaps matter only to those who watch."""
    order, position, last = np.arange(len(objectness)), 0, len(objectness) - 1
    while position <= last:
        row = order[position]
        if objectness[row] != 0:
            position += 1
            continue
        log_entries(log, Kind.SWAP.value, row * per_row, order[last] * per_row)
        for column in range(per_row):
            log_entries(log, Kind.NO_OBJECTNESS.value, row * per_row + column, -1)
        order[position], order[last] = order[last], row
        last -= 1


def admit(probabilities: Floats, objectness: Floats | None, log: Floats) -> Floats:
    takes_part = probabilities != 0
    if objectness is not None:
        takes_part &= objectness[:, None] != 0
        if len(log):
            _log_swaps(objectness, probabilities.shape[1], log)
    return np.where(takes_part, probabilities, np.nan)


PSEUDOCODE = (
    "swap boxes with objectness 0 to the end",
    "for each class:",
    "  sort by this class's probability",
    "  each box above 0 is a sentinel in turn:",
    "    zero later boxes with IoU > threshold",
    "return the probabilities left above 0",
)
SWAP = Stage("Objectness", (0,), order="input")
SORT = Stage("Sort a class", (1, 2), order="class")
SENTINEL = Stage("Sentinel", (3, 4), order="class", axis="row")


def _swap_steps(record: Record) -> Iterator[Step]:
    notes = record.of(Kind.SWAP, Kind.NO_OBJECTNESS)
    if not len(notes):
        yield Step(SWAP, "No box has objectness 0, so none is set aside. Objectness does no more.")
        return
    yield Step(SWAP, "First, go down the list and look for boxes with objectness 0.")
    for decisions in np.split(notes, np.flatnonzero(notes["kind"] == Kind.SWAP)[1:]):
        (swap,) = unpack(decisions[:1])
        name, other = record.row_name(swap.box), record.row_name(swap.by)
        move = "is already last" if name == other else f"swaps places with {other}, the last"
        sentence = f"{name} has objectness 0. It {move} of the boxes in play, and takes no part."
        yield Step(SWAP, sentence, swap.box, decisions)


def narrate(record: Record) -> Iterator[Step]:
    yield from _swap_steps(record)
    by_class = record.values["class_aware"]
    record = replace(record, name=record.row_name)  # each step is about one class

    def class_of(turn: tuple[int, object]) -> int:
        return int(record.labels[turn[0]]) if by_class else 0

    for number, turns in groupby(sorted(record.sentinel_turns(), key=class_of), class_of):
        label = number if by_class else None
        members = record.ranked[(record.labels[record.ranked] == number) | (not by_class)]
        heading = f"Class {record.class_name(number)}" if by_class else "All classes as one"
        yield Step(
            SORT,
            f"{heading}: sort by probability and skip the zeros, which leaves"
            f" {wording.boxes(len(members))}: {record.ranking(members)}.",
            label=label,
        )
        for sentinel, decisions in turns:
            sentence = tell_sentinel(record, sentinel, decisions)
            yield Step(SENTINEL, sentence, sentinel, decisions, label)


METHOD = Method(
    name="darknet",
    title="Darknet NMS",
    core=True,
    about=About(
        idea="Greedy NMS on each class's probabilities in turn, so a box can survive in one class"
        " and not in another.",
        latex=r"p_{jc} \leftarrow 0 \text{ if } \mathrm{IoU}(M_c, b_j) > t",
        cost="One sort and one greedy pass for every class.",
        use_when="You deploy with Darknet, or one box may carry several labels.",
        source="do_nms_sort in Darknet (YOLO), by Joseph Redmon",
        url="https://github.com/pjreddie/darknet/blob/master/src/box.c",
        differences="Boxes with objectness 0 are left out, where the original leaves their old"
        " probabilities in place. Equal probabilities go by row, where its sort leaves that open.",
    ),
    own_settings=(iou_threshold(0.45),),
    kernel=greedy,
    parameters=just_the_threshold,
    many_thresholds=True,
    admit=admit,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    shows_class_table=True,
)
