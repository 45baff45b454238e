"""One cause for every miss and every false alarm."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nms_core.engine.running import entries_per_row, entry_scores
from nms_core.engine.sorted_candidates import NO_LOG
from nms_core.evaluation.evaluator import Evaluator, Part, batches_of
from nms_core.evaluation.linking import joint_shapes, link
from nms_core.evaluation.matching import Matches, Outcome, match_kept
from nms_core.evaluation.oracle_recall import reachable
from nms_core.evaluation.pool import in_parallel
from nms_core.evaluation.sweeping import changed
from nms_core.geometry import Shapes
from nms_core.methods import Settings, run_many
from nms_core.model.checks import Flags, Floats, Ints

NO_FAULT = -1
NEAR = 0.1  # with less IoU than this, a box has nothing to do with an object


class Miss(IntEnum):
    NEVER_PROPOSED = 0
    WRONG_CLASS = 1
    UNDER_THRESHOLD = 2
    SUPPRESSED = 3
    CAPPED = 4


class Alarm(IntEnum):
    DUPLICATE = 0
    BADLY_PLACED = 1
    WRONG_CLASS = 2
    BACKGROUND = 3


class Cause(NamedTuple):
    title: str
    meaning: str
    remedy: str


MISSES = {
    Miss.NEVER_PROPOSED: Cause(
        "Never proposed", "No spare candidate fits the object.", "A better detector"
    ),
    Miss.WRONG_CLASS: Cause(
        "Wrong class", "The candidates that fit it name another class.", "A better detector"
    ),
    Miss.UNDER_THRESHOLD: Cause(
        "Under the score threshold",
        "A candidate fits it, but scores too low.",
        "A lower score threshold",
    ),
    Miss.SUPPRESSED: Cause(
        "Suppressed or decayed",
        "A candidate fits it, but lost to a better-scoring box.",
        "A higher NMS IoU threshold or sigma",
    ),
    Miss.CAPPED: Cause("Capped", "A candidate fits it, but fell to a cap.", "A higher cap"),
}
ALARMS = {
    Alarm.DUPLICATE: Cause(
        "Duplicate", "A better box has found its object.", "A lower NMS IoU threshold or sigma"
    ),
    Alarm.BADLY_PLACED: Cause(
        "Badly placed",
        "It overlaps an object of its class, but by less than the matching IoU.",
        "A lower NMS IoU threshold, or a higher score threshold",
    ),
    Alarm.WRONG_CLASS: Cause(
        "Wrong class", "It fits an object of another class.", "Suppressing across classes"
    ),
    Alarm.BACKGROUND: Cause(
        "Background", "No labelled object is there.", "A higher score threshold"
    ),
}


@dataclass(frozen=True, eq=False)
class Blame:
    # By kept box, image by image in falling score:
    images: Ints
    boxes: Floats
    scores: Floats
    labels: Ints
    outcomes: Ints
    alarms: Ints  # an `Alarm`, or NO_FAULT
    # By object:
    found: Flags
    misses: Ints  # a `Miss`, or NO_FAULT
    lost: Ints  # for a miss, the entry within its image that came nearest to finding it, or -1
    reachable: Flags  # a perfect NMS would find these, at this score threshold
    proposed: Flags  # and these, with no score threshold

    def miss_totals(self) -> Ints:
        return np.bincount(self.misses[self.misses >= 0], minlength=len(Miss))

    def alarm_totals(self) -> Ints:
        return np.bincount(self.alarms[self.alarms >= 0], minlength=len(Alarm))


class _Kept(NamedTuple):
    entered: Ints  # the entries that took part
    entries: Ints
    offsets: Ints
    boxes: Floats
    scores: Floats
    labels: Ints
    shapes: Shapes
    matches: Matches


def _kept(part: Part, settings: Settings, matching_iou: float) -> _Kept:
    detections = part.detections
    alive = run_many(detections, part.offsets, settings)
    places, scores = np.flatnonzero(alive.kept[0]), alive.scores[0]
    images = np.searchsorted(alive.offsets, places, "right")
    offsets = np.searchsorted(places, alive.offsets)
    places = places[np.lexsort((alive.entries[places], -scores[places], images))]
    rows, labels = alive.rows[places], alive.labels[places]
    boxes = detections.boxes[rows] if alive.boxes is None else alive.boxes[0, places]
    masks = None if detections.masks is None else detections.masks.take(rows)
    shapes = joint_shapes(part.truth, boxes, masks)
    matches = match_kept(shapes, labels, offsets, part.objects, matching_iou)
    entries = alive.entries[places]
    return _Kept(alive.entries, entries, offsets, boxes, scores[places], labels, shapes, matches)


def _pairs(
    part: Part, shapes: Shapes, labels: Ints, offsets: Ints, least: float
) -> tuple[Ints, Ints, Floats]:
    """Boxes, objects of any class, and their overlaps, without crowd regions."""
    rows = np.arange(len(labels))
    links = link(shapes, rows, labels, offsets, part.objects, min(least, 1 - 1e-10), any_class=True)
    counted = ~part.objects.ignored[links.objects]
    boxes = np.repeat(rows, np.diff(links.starts))
    return boxes[counted], links.objects[counted], links.overlaps[counted]


def _alarms(part: Part, kept: _Kept, matching_iou: float) -> Ints:
    near = min(NEAR, matching_iou)
    boxes, objects, overlaps = _pairs(part, kept.shapes, kept.labels, kept.offsets, near)
    same, outcomes = kept.labels[boxes] == part.truth.labels[objects], kept.matches.outcomes
    causes = np.full(len(outcomes), Alarm.BACKGROUND)
    causes[boxes[same]] = Alarm.BADLY_PLACED
    causes[boxes[~same & (overlaps >= matching_iou)]] = Alarm.WRONG_CLASS
    causes[outcomes == Outcome.DUPLICATE] = Alarm.DUPLICATE
    causes[(outcomes == Outcome.HIT) | (outcomes == Outcome.IGNORED)] = NO_FAULT
    return causes


def _misses(
    part: Part, kept: _Kept, settings: Settings, matching_iou: float
) -> tuple[Ints, Ints, Flags, Flags]:
    detections, wanted, count = part.detections, part.truth.labels, len(part.truth)
    shapes = joint_shapes(part.truth, detections.boxes, detections.masks)
    rows, objects, _ = _pairs(part, shapes, detections.labels, part.offsets, matching_iou)
    per_row, admit = entries_per_row(detections, settings), settings.method.admit
    scores = entry_scores(detections, per_row)
    if admit:
        scores = admit(scores.reshape(-1, per_row), detections.objectness, NO_LOG).ravel()
    classes, best = wanted[objects], detections.labels[rows]
    if per_row > 1:
        rivals, entries = rows * per_row + best, rows * per_row + classes.clip(0, per_row - 1)
        own = (entries % per_row == classes) & (scores[entries] != 0)
    else:
        rivals, entries, own = rows, rows, best == classes
    own &= ~np.isnan(scores[entries])
    passing = own & (scores[entries] >= settings.least_score)
    taken = np.zeros(len(scores), bool)
    taken[kept.entries[kept.matches.outcomes == Outcome.HIT]] = True
    other = (best != classes) & ~taken[rivals] & ~np.isnan(scores[rivals])

    causes, lost = np.full(count, Miss.NEVER_PROPOSED), np.full(count, -1)
    for cause, pairs, candidates in (  # each overrules those before it
        (Miss.WRONG_CLASS, other, rivals),
        (Miss.UNDER_THRESHOLD, own & ~taken[entries], entries),
        (Miss.WRONG_CLASS, other & (scores[rivals] >= settings.least_score), rivals),
        (Miss.SUPPRESSED, passing & ~taken[entries], entries),
    ):
        chosen = np.flatnonzero(pairs & kept.matches.missed[objects])
        chosen = chosen[np.argsort(-scores[candidates[chosen]], kind="stable")]
        blamed, firsts = np.unique(objects[chosen], return_index=True)
        causes[blamed], lost[blamed] = cause, candidates[chosen[firsts]]
    if settings["top_k"]:
        causes[(causes == Miss.SUPPRESSED) & ~np.isin(lost, kept.entered)] = Miss.CAPPED
    if settings["max_detections"]:
        uncapped = _kept(part, changed(settings, max_detections=None), matching_iou)
        saved = kept.matches.missed & ~uncapped.matches.missed
        causes[saved], lost[saved] = Miss.CAPPED, uncapped.entries[uncapped.matches.found_by[saved]]
    causes[~kept.matches.missed] = NO_FAULT
    lost -= (lost >= 0) * np.repeat(part.offsets[:-1], np.diff(part.objects.offsets)) * per_row
    now, ever = (reachable(objects[pairs], entries[pairs], count) for pairs in (passing, own))
    return causes, lost, now, ever


def blame_images(evaluator: Evaluator, settings: Settings, images: slice) -> Blame:
    part = evaluator.part(images)
    kept = _kept(part, settings, evaluator.matching_iou)
    return Blame(
        np.repeat(np.arange(images.start, images.stop), np.diff(kept.offsets)),
        kept.boxes,
        kept.scores,
        kept.labels,
        kept.matches.outcomes,
        _alarms(part, kept, evaluator.matching_iou),
        kept.matches.found_by >= 0,
        *_misses(part, kept, settings, evaluator.matching_iou),
    )


def blame(evaluator: Evaluator, settings: Settings) -> Blame:
    slices = batches_of(evaluator.candidates)
    parts = in_parallel(
        lambda images: vars(blame_images(evaluator, settings, images)).values(), slices
    )
    return Blame(*map(np.concatenate, zip(*parts, strict=True)))
