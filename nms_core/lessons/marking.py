"""One run against its scene's ground truth, in counts and in words."""

from typing import NamedTuple

import numpy as np

from nms_core.evaluation import MATCHING_IOU, Matches, Outcome, match_image
from nms_core.geometry import iou_matrix
from nms_core.methods import Settings
from nms_core.model import Result, Scene
from nms_core.model.wording import agree, listed, number
from nms_core.trace import Fate, Trace

_MOST_FAULTS = 4
# By the palette's name for each count of a Tally.
PLURALS = {
    "hit": "hits",
    "duplicate": "duplicates",
    "false_alarm": "false alarms",
    "miss": "misses",
}


class Marking(NamedTuple):
    """What a student is told."""

    correct: bool
    headline: str
    reasons: list[str]


class Tally(NamedTuple):
    hits: int
    duplicates: int
    false_alarms: int
    misses: int

    @property
    def perfect(self) -> bool:
        return not any(self[1:])


def matches(
    scene: Scene, settings: Settings, result: Result, matching_iou: float = MATCHING_IOU.default
) -> Matches:
    assert scene.truth is not None
    masks = scene.detections.masks if settings.uses_masks else None
    return match_image(result, scene.truth, matching_iou, masks, scene.detections.corners)


def tally(found: Matches) -> Tally:
    kinds = Outcome.HIT, Outcome.DUPLICATE, Outcome.FALSE_ALARM
    hits, duplicates, false_alarms = (int(found.total(kind)) for kind in kinds)
    return Tally(hits, duplicates, false_alarms, int(found.missed.sum()))


def _faults(scene: Scene, trace: Trace, found: Matches) -> list[str]:
    assert scene.truth is not None
    faults = []
    for thing in np.flatnonzero(found.missed):
        fits = iou_matrix(scene.detections.boxes[trace.rows], scene.truth.boxes[[thing]])[:, 0]
        fits[(trace.labels != scene.truth.labels[thing]) | (trace.final.fates == Fate.KEPT)] = 0
        lost = fits.max(initial=0) >= MATCHING_IOU.default
        cause = trace.reason(int(fits.argmax())) if lost else "no candidate is left for it."
        faults.append(f"An object is missed: {cause}")
    for entry, outcome, thing, score in zip(
        trace.kept, found.outcomes, found.objects, trace.result.scores, strict=True
    ):
        kept = f"{trace.name(entry)} is kept at {number(score)}"
        if outcome == Outcome.DUPLICATE:
            first = trace.kept[found.found_by[thing]]
            overlap = number(trace.pairs(np.array([first, entry])).overlap.sum())
            faults.append(
                f"{kept}, but it is a duplicate of {trace.name(first)} ({trace.measure} {overlap})."
            )
        elif outcome == Outcome.FALSE_ALARM:
            faults.append(f"{kept}, but it fits no object.")
    return faults[:_MOST_FAULTS]


def mark_against_truth(scene: Scene, trace: Trace) -> Marking:
    """Right when every object is found and nothing else is kept."""
    found = matches(scene, trace.settings, trace.result)
    counts = tally(found)
    if counts.perfect:
        return Marking(True, "Solved: every object is found exactly once.", [])
    wrong = [
        f"{count:,} {agree(count, key.replace('_', ' '), plural)}"
        for (key, plural), count in zip(PLURALS.items(), counts, strict=True)
        if count and key != "hit"
    ]
    return Marking(False, f"Not yet: {listed(wrong)}.", _faults(scene, trace, found))
