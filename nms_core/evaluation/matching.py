"""Which detection finds which object, by COCO's rules, at all matching IoUs at once.

A detection's *mark* has a bit for each level: COCO's ten, then the user's own matching IoU.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import kernel
from nms_core.engine.ordering import final_order
from nms_core.engine.sorting import sort_by_key
from nms_core.evaluation.linking import (
    EVERY_AREA,
    Links,
    Objects,
    Outlines,
    joint_shapes,
    link,
    objects_of,
    outside,
    refuse_unequal_masks,
)
from nms_core.geometry.shapes import (
    Shapes,
)
from nms_core.methods import Setting
from nms_core.model import GroundTruth, Result
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.corners import upright_bounds
from nms_core.model.masks import Masks

Marks = NDArray[np.int32]

COCO_LEVELS = np.linspace(0.5, 0.95, 10)
OWN_LEVEL, LEVELS = 10, 11
EVERY_LEVEL = (1 << LEVELS) - 1  # the hits; shifted by LEVELS, where the detection is ignored
HIT, IGNORED = 1 << OWN_LEVEL, 1 << OWN_LEVEL + LEVELS
DUPLICATE = 1 << 2 * LEVELS
KEPT = DUPLICATE << 1
SCORED = KEPT << 1  # kept, and within the evaluator's cap

MATCHING_IOU = Setting(
    "matching_iou",
    "Matching IoU",
    "How well a kept box must fit an object to count as a hit. It judges the result, and has"
    " nothing to do with the NMS IoU threshold.",
    float,
    0.5,
    bounds=(0.01, 1),
)


def levels_for(matching_iou: float) -> Floats:
    return np.append(COCO_LEVELS, min(matching_iou, 1 - 1e-10))


@kernel
def match(
    marks: Marks,
    scores: Floats,
    entries: Ints,
    links: Links,
    objects: Objects,
    levels: Floats,
    found: Ints,
) -> None:
    """Mark the kept boxes of each run (a row of `marks`), the best first.

    `scores` has a row for each run, or none if the boxes of a class already stand in order.
    `found` gets each box's object, from the last run.
    """
    levels_met = np.zeros(len(links.objects), np.int64)
    for at in range(len(levels_met)):
        for level in range(LEVELS):
            levels_met[at] |= (links.overlaps[at] >= levels[level]) << level
    linked = np.flatnonzero(links.starts[1:] > links.starts[:-1])
    for run in range(len(marks)):
        mark, turns = marks[run], linked
        if len(scores):
            turns = linked[final_order(mark[linked] != 0, scores[run][linked], entries[linked])]
        taken = np.zeros(len(objects.labels), np.int64)
        for box in turns:
            unmatched = EVERY_LEVEL if mark[box] else 0
            for at in range(links.starts[box], links.starts[box + 1]):
                target = links.objects[at]
                won = levels_met[at] & unmatched & ~taken[target]
                mark[box] |= won << LEVELS if objects.ignored[target] else won
                taken[target] |= 0 if objects.reusable[target] else won
                unmatched &= ~won
                if won & HIT:
                    found[box] = target
            if unmatched & HIT and levels_met[links.starts[box]] & HIT:
                mark[box] |= DUPLICATE
                found[box] = links.objects[links.starts[box]]


@kernel
def cap(
    marks: Marks, scores: Floats, entries: Ints, labels: Ints, offsets: Ints, most: int
) -> None:
    """COCO scores only the best `most` of each class in each image. `scores` as for `match`."""
    for image in range(len(offsets) - 1):
        if offsets[image + 1] - offsets[image] <= most:
            continue
        order = np.arange(offsets[image], offsets[image + 1])
        classes, start = labels[offsets[image] : offsets[image + 1]].copy(), 0
        if (classes[1:] < classes[:-1]).any():
            sort_by_key(classes, order)
        for end in range(1, len(order) + 1):
            if end < len(order) and classes[end] == classes[start]:
                continue
            for run in range(len(marks) if end - start > most else 0):
                mark, ranks, seen = marks[run], order[start:end], 0
                if len(scores):
                    kept = mark[ranks] != 0
                    ranks = ranks[final_order(kept, scores[run][ranks], entries[ranks])]
                for rank in ranks:
                    seen += mark[np.uint64(rank)] != 0
                    mark[np.uint64(rank)] &= ~SCORED if seen > most else -1
            start = end


class Outcome(IntEnum):
    """What a kept detection turns out to be."""

    HIT = 0
    DUPLICATE = 1  # a false alarm on an object that a better box has found
    FALSE_ALARM = 2  # any other
    IGNORED = 3  # it lies in a crowd region, or on an object that is to be ignored

    @property
    def key(self) -> str:
        """Its name in the palette."""
        return self.name.lower()


def outcomes_of(marks: Marks) -> Ints:
    tests = [marks & HIT != 0, marks & IGNORED != 0, marks & DUPLICATE != 0]
    return np.select(tests, [Outcome.HIT, Outcome.IGNORED, Outcome.DUPLICATE], Outcome.FALSE_ALARM)


class Matches(NamedTuple):
    """One image's kept detections against its ground truth."""

    outcomes: Ints  # by detection: an `Outcome`
    objects: Ints  # by detection: the object that it hits or repeats, its crowd region, or -1
    found_by: Ints  # by object: the detection that hits it, or -1
    missed: Flags  # by object; never one that is ignored

    def total(self, outcome: Outcome) -> int:
        return int(np.count_nonzero(self.outcomes == outcome))


def match_kept(
    shapes: Shapes, labels: Ints, offsets: Ints, objects: Objects, matching_iou: float
) -> Matches:
    """Judge kept boxes, image by image in falling score. `shapes` is from `joint_shapes`."""
    levels, rows = levels_for(matching_iou), np.arange(len(labels))
    links = link(shapes, rows, labels, offsets, objects, levels[OWN_LEVEL])
    marks, found = np.full((1, len(rows)), KEPT, np.int32), np.full(len(rows), -1)
    match(marks, np.empty((0, 0)), rows, links, objects, levels, found)
    outcomes, found_by = outcomes_of(marks[0]), np.full(len(objects.labels), -1)
    hits = np.flatnonzero(outcomes == Outcome.HIT)
    found_by[found[hits]] = hits
    return Matches(outcomes, found, found_by, (found_by < 0) & ~objects.ignored)


def match_image(
    result: Result,
    truth: GroundTruth,
    matching_iou: float = 0.5,
    masks: Masks | None = None,
    corners: Floats | None = None,
) -> Matches:
    """Judge one image. The candidates' `masks` or `corners` count if the objects have such."""
    found = Outlines.of(Outlines(result.boxes, masks, corners), result.indices, result.boxes)
    if result.boxes.ndim == 3:  # from `suppress`, which gives rotated boxes back as it got them
        found = found._replace(boxes=upright_bounds(result.boxes), corners=result.boxes)
    if found.masks is not None and truth.masks is not None:
        refuse_unequal_masks(found.masks.sizes, truth.masks.sizes, "this image")
    shapes = joint_shapes(truth, found)
    labels = np.array(result.labels, np.int64)
    objects = objects_of(
        truth, np.array([0, len(truth)]), outside(shapes, EVERY_AREA)[: len(truth)]
    )
    offsets = np.array([0, len(labels)])
    return match_kept(shapes, labels, offsets, objects, MATCHING_IOU.checked(matching_iou))
