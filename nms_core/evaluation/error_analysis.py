"""One cause for every miss and every false alarm."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nms_core.engine.entering import admitted_scores, entries_per_row
from nms_core.evaluation.evaluator import Evaluator, ImageBatch, batches_of
from nms_core.evaluation.linking import Outlines, joint_shapes, link
from nms_core.evaluation.matching import Matches, Outcome, match_kept
from nms_core.evaluation.oracle_recall import oracle_found
from nms_core.evaluation.pool import in_parallel
from nms_core.geometry import Shapes
from nms_core.methods import Settings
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


class Diagnosis(NamedTuple):
    title: str
    meaning: str
    remedy: str


MISSES = {
    Miss.NEVER_PROPOSED: Diagnosis(
        "Never proposed", "No spare candidate fits the object.", "A better detector"
    ),
    Miss.WRONG_CLASS: Diagnosis(
        "Wrong class", "The candidates that fit it name another class.", "A better detector"
    ),
    Miss.UNDER_THRESHOLD: Diagnosis(
        "Under the score threshold",
        "A candidate fits it, but scores too low.",
        "A lower score threshold",
    ),
    Miss.SUPPRESSED: Diagnosis(
        "Suppressed or decayed",
        "A candidate fits it, but lost to a better-scoring box.",
        "A higher NMS IoU threshold or sigma",
    ),
    Miss.CAPPED: Diagnosis("Capped", "A candidate fits it, but fell to a cap.", "A higher cap"),
}
ALARMS = {
    Alarm.DUPLICATE: Diagnosis(
        "Duplicate", "A better box has found its object.", "A lower NMS IoU threshold or sigma"
    ),
    Alarm.BADLY_PLACED: Diagnosis(
        "Badly placed",
        "It overlaps an object of its class, but by less than the matching IoU.",
        "A lower NMS IoU threshold, or a higher score threshold",
    ),
    Alarm.WRONG_CLASS: Diagnosis(
        "Wrong class", "It fits an object of another class.", "Suppressing across classes"
    ),
    Alarm.BACKGROUND: Diagnosis(
        "Background", "No labelled object is there.", "A higher score threshold"
    ),
}


@dataclass(frozen=True, eq=False)
class Errors:
    # By kept box, image by image in falling score:
    images: Ints
    rows: Ints  # within its image
    boxes: Floats
    scores: Floats
    labels: Ints
    outcomes: Ints
    alarms: Ints  # an `Alarm`, or NO_FAULT
    nearest: Floats  # its largest IoU with any object, or 0 if that is under NEAR
    # By object:
    found: Flags
    misses: Ints  # a `Miss`, or NO_FAULT
    lost: Ints  # for a miss, the entry within its image that came nearest to finding it, or -1
    oracle_found: Flags  # a perfect NMS would find these, at this score threshold
    proposed: Flags  # and these, with no score threshold

    def miss_totals(self) -> Ints:
        return np.bincount(self.misses[self.misses >= 0], minlength=len(Miss))

    def alarm_totals(self) -> Ints:
        return np.bincount(self.alarms[self.alarms >= 0], minlength=len(Alarm))


class _Kept(NamedTuple):
    entered: Ints  # the entries that took batch
    entries: Ints
    rows: Ints
    offsets: Ints
    boxes: Floats
    scores: Floats
    labels: Ints
    shapes: Shapes
    matches: Matches


def _kept(evaluator: Evaluator, batch: ImageBatch, settings: Settings) -> _Kept:
    detections = batch.judged
    alive = evaluator.suppress(batch, settings)
    ranks, scores = np.flatnonzero(alive.kept[0]), alive.scores[0]
    images = np.searchsorted(alive.offsets, ranks, "right")
    offsets = np.searchsorted(ranks, alive.offsets)
    ranks = ranks[np.lexsort((alive.entries[ranks], -scores[ranks], images))]
    rows, labels = alive.rows[ranks], alive.labels[ranks]
    boxes = detections.boxes[rows] if alive.boxes is None else alive.boxes[0, ranks]
    shapes = joint_shapes(batch.truth, Outlines.of(detections, rows, boxes))
    matches = match_kept(shapes, labels, offsets, batch.objects, evaluator.matching_iou)
    entries = alive.entries[ranks]
    return _Kept(
        alive.entries, entries, rows, offsets, boxes, scores[ranks], labels, shapes, matches
    )


def _pairs(
    batch: ImageBatch, shapes: Shapes, labels: Ints, offsets: Ints, least: float
) -> tuple[Ints, Ints, Floats]:
    """Boxes, objects of any class, and their overlaps, without those that are ignored."""
    rows = np.arange(len(labels))
    links = link(
        shapes, rows, labels, offsets, batch.objects, min(least, 1 - 1e-10), any_class=True
    )
    counted = ~batch.objects.ignored[links.objects]
    boxes = np.repeat(rows, np.diff(links.starts))
    return boxes[counted], links.objects[counted], links.overlaps[counted]


def _alarms(batch: ImageBatch, kept: _Kept, matching_iou: float) -> tuple[Ints, Floats]:
    near = min(NEAR, matching_iou)
    boxes, objects, overlaps = _pairs(batch, kept.shapes, kept.labels, kept.offsets, near)
    same, outcomes = kept.labels[boxes] == batch.truth.labels[objects], kept.matches.outcomes
    causes = np.full(len(outcomes), Alarm.BACKGROUND)
    causes[boxes[same]] = Alarm.BADLY_PLACED
    causes[boxes[~same & (overlaps >= matching_iou)]] = Alarm.WRONG_CLASS
    causes[outcomes == Outcome.DUPLICATE] = Alarm.DUPLICATE
    causes[(outcomes == Outcome.HIT) | (outcomes == Outcome.IGNORED)] = NO_FAULT
    nearest = np.zeros(len(outcomes))
    np.maximum.at(nearest, boxes, overlaps)
    return causes, nearest


def _misses(
    evaluator: Evaluator, batch: ImageBatch, kept: _Kept, settings: Settings
) -> tuple[Ints, Ints, Flags, Flags]:
    detections, wanted, count = batch.detections, batch.truth.labels, len(batch.truth)
    shapes = joint_shapes(batch.truth, batch.judged)
    rows, objects, _ = _pairs(
        batch, shapes, detections.labels, batch.offsets, evaluator.matching_iou
    )
    per_row, scores = entries_per_row(detections, settings), admitted_scores(detections, settings)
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
        missed, firsts = np.unique(objects[chosen], return_index=True)
        causes[missed], lost[missed] = cause, candidates[chosen[firsts]]
    if settings["top_k"]:
        causes[(causes == Miss.SUPPRESSED) & ~np.isin(lost, kept.entered)] = Miss.CAPPED
    if settings["max_detections"]:
        uncapped = _kept(evaluator, batch, settings.changed(max_detections=None))
        cut = np.setdiff1d(uncapped.entries, kept.entries)
        causes[(causes == Miss.SUPPRESSED) & np.isin(lost, cut)] = Miss.CAPPED
        saved = kept.matches.missed & ~uncapped.matches.missed
        causes[saved], lost[saved] = Miss.CAPPED, uncapped.entries[uncapped.matches.found_by[saved]]
    causes[~kept.matches.missed] = NO_FAULT
    named = lost[lost >= 0]
    lost[lost >= 0] = (
        evaluator.given_rows(batch.first_row + named // per_row) * per_row + named % per_row
    )
    now, ever = (oracle_found(objects[pairs], entries[pairs], count) for pairs in (passing, own))
    return causes, lost, now, ever


def analyse_images(evaluator: Evaluator, settings: Settings, images: slice) -> Errors:
    batch = evaluator.batch(images)
    kept = _kept(evaluator, batch, settings)
    alarms, nearest = _alarms(batch, kept, evaluator.matching_iou)
    return Errors(
        np.repeat(np.arange(images.start, images.stop), np.diff(kept.offsets)),
        evaluator.given_rows(kept.rows + batch.first_row),
        kept.boxes,
        kept.scores,
        kept.labels,
        kept.matches.outcomes,
        alarms,
        nearest,
        kept.matches.found_by >= 0,
        *_misses(evaluator, batch, kept, settings),
    )


def analyse_errors(evaluator: Evaluator, settings: Settings) -> Errors:
    slices = batches_of(evaluator.candidates)
    parts = in_parallel(
        lambda images: vars(analyse_images(evaluator, settings, images)).values(), slices
    )
    return Errors(*map(np.concatenate, zip(*parts, strict=True)))
