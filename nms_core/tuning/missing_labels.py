"""False alarms so confident that they may be objects which nobody labelled."""

from dataclasses import dataclass, replace

import numpy as np

from nms_core.data import Workspace
from nms_core.evaluation.error_analysis import Alarm, analyse_errors
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.evaluation.inputs import aligned_of
from nms_core.evaluation.matching import HIT
from nms_core.methods import Settings
from nms_core.model import Dataset, Detections, GroundTruth, Masks
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.tuning.thresholds import best_f1_count

_APART = 0.3  # with less IoU than this, a box is not just a poor fit to a labelled object
_TELLING_COUNT, _TELLING_SHARE = 3, 0.06  # of the hits as confident; COCO's labels give 0.04


@dataclass(frozen=True, eq=False)
class Suspects:
    """The most confident false alarms that repeat no labelled object, the best first."""

    images: Ints
    rows: Ints  # within the image, among all of its candidates
    items: Detections
    confident: int  # those that stand apart and outscore half of the hits
    suspected: bool  # whether that is more than a detector's own mistakes explain

    def __len__(self) -> int:
        return len(self.images)


def suspects_of(evaluator: Evaluator, settings: Settings, kept: Marked) -> Suspects:
    """`kept` is what `settings`, ordinary greedy NMS, keep."""
    useful = kept.take(np.argsort(-kept.scores, kind="stable"))
    useful = useful.take(slice(best_f1_count(useful, int(evaluator.counted.sum()))))
    hits = np.sort(useful.scores[useful.marks & HIT != 0])
    if not len(hits):
        return Suspects(np.empty(0, np.int64), np.empty(0, np.int64), Detections([], []), 0, False)
    least, typical = (np.nextafter(hits[0], -np.inf), hits[len(hits) // 2])
    fewer = evaluator.above(least)
    errors = analyse_errors(
        replace(fewer, row_numbers=None), settings.changed(score_threshold=least)
    )
    strays = np.flatnonzero(np.isin(errors.alarms, [Alarm.BACKGROUND, Alarm.BADLY_PLACED]))
    strays = strays[np.argsort(-errors.scores[strays], kind="stable")]
    images = errors.images[strays]
    rows = fewer.candidates.offsets[images] + errors.rows[strays]
    items = replace(
        fewer.candidates.items.take(rows),
        scores=errors.scores[strays],
        labels=errors.labels[strays],
    )
    confident = int(np.sum((items.scores >= typical) & (errors.nearest[strays] < _APART)))
    usual = _TELLING_SHARE * np.sum(hits >= typical)
    suspected = confident >= max(_TELLING_COUNT, usual + np.sqrt(usual))
    return Suspects(images, fewer.given_rows(rows), items, confident, bool(suspected))


def _box_masks(boxes: Floats, sizes: Ints) -> Masks:
    """Filled boxes, for a mask data set whose candidates have no masks."""
    parts = []
    for (x1, y1, x2, y2), size in zip(boxes.round().clip(0).astype(int), sizes, strict=True):
        dense = np.zeros((1, *size), bool)
        dense[0, y1:y2, x1:x2] = True
        parts.append(Masks.from_dense(dense))
    return Masks.joined(parts)


def mended(
    workspace: Workspace, images: Ints, new: Detections, ignored: Flags
) -> Dataset[GroundTruth]:
    """The ground truth with some detections, each in one of `images`, as objects or ignored ones.

    The classes keep the numbers and names that the ground truth's file gave them.
    """
    aligned, given = aligned_of(workspace), workspace.given_truth
    assert given is not None
    if not len(images):
        return given
    truth, old, images = aligned.truth, aligned.truth.items, np.asarray(images)
    image_of = np.concatenate([np.repeat(np.arange(len(truth)), np.diff(truth.offsets)), images])
    corners, masks = old.corners, old.masks
    if corners is not None:
        corners = np.concatenate([corners, new.outlines])
    if masks is not None:
        sizes = [
            masks.sizes[truth.offsets[at]]
            if len(truth[at])
            else (info.height or 1, info.width or 1)
            for at in images
            for info in [truth.images[at]]
        ]
        masks = Masks.joined([masks, new.masks or _box_masks(new.boxes, np.array(sizes))])
    items = GroundTruth(
        np.concatenate([old.boxes, new.boxes]) if corners is None else None,
        [
            aligned.truth_labels.get(label, label)
            for label in [*old.labels.tolist(), *new.labels.tolist()]
        ],
        masks,
        np.concatenate([old.crowd, np.zeros(len(images), bool)]),
        given.items.class_names,
        given.items.numbered,
        corners,
        np.concatenate([old.ignored, np.asarray(ignored, bool)]),
    )
    order = np.argsort(image_of, kind="stable")
    offsets = np.searchsorted(image_of[order], np.arange(len(truth) + 1))
    return replace(truth, items=items.take(order), offsets=offsets)
