"""How things stand after some of a run's decisions."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nms_core.engine.log import Kind
from nms_core.engine.narration import Decisions
from nms_core.model.checks import Floats, Ints


class Fate(IntEnum):
    WAITING = 0  # only before the last step
    KEPT = 1
    SUPPRESSED = 2
    DECAYED = 3
    TOO_LOW = 4
    CAPPED = 5
    NO_OBJECTNESS = 6
    MERGED = 7

    @property
    def text(self) -> str:
        special = {
            Fate.DECAYED: "decayed under the score threshold",
            Fate.TOO_LOW: "under the score threshold from the start",
        }
        return special.get(self, self.name.lower().replace("_", " "))


# The decisions that change a box's fate. Any decision with a score sets the box's score.
FATE_AFTER = {
    Kind.KEEP: Fate.KEPT,
    Kind.SUPPRESS: Fate.SUPPRESSED,
    Kind.DROP: Fate.DECAYED,
    Kind.RESTORE: Fate.WAITING,
    Kind.MERGE: Fate.MERGED,
    Kind.NO_OBJECTNESS: Fate.NO_OBJECTNESS,
    Kind.TOO_LOW: Fate.TOO_LOW,
    Kind.CAP: Fate.CAPPED,
}
# The same by kind, as an array: -1 where the fate stays.
FATE_BY_KIND = np.array([FATE_AFTER.get(kind, -1) for kind in Kind])


class State(NamedTuple):
    """By entry. A removed box still has the last score that it had."""

    fates: Ints
    settled: Ints  # the step that gave each box that fate
    scores: Floats
    boxes: Floats
    peaks: Floats  # column maxima; NaN until known
    blanks: Floats  # the decay matrix's value along each row, where boxes do not touch


def _last_for_each_box(decisions: Decisions) -> Decisions:
    _, from_end = np.unique(decisions["box"][::-1], return_index=True)
    return decisions[len(decisions) - 1 - from_end]


def replay(decisions: Decisions, scores: Floats, boxes: Floats) -> State:
    """Apply decisions, in order, to entries that start with these scores and boxes."""
    count = len(scores)
    fates, settled = np.zeros((2, count), np.int64)
    state = State(
        fates, settled, scores.copy(), boxes.copy(), np.full(count, np.nan), np.ones(count)
    )
    last = _last_for_each_box(decisions[FATE_BY_KIND[decisions["kind"]] >= 0])
    fates[last["box"]], settled[last["box"]] = FATE_BY_KIND[last["kind"]], last["step"]
    last = _last_for_each_box(decisions[~np.isnan(decisions["score"])])
    state.scores[last["box"]] = last["score"]
    last = _last_for_each_box(decisions[decisions["kind"] == Kind.MOVE])
    state.boxes[last["box"]] = np.column_stack([last[side] for side in ("x1", "y1", "x2", "y2")])
    last = decisions[decisions["kind"] == Kind.PEAK]
    state.peaks[last["box"]], state.blanks[last["box"]] = last["overlap"], last["weight"]
    return state
