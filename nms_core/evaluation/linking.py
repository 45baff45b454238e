"""Which objects each box overlaps, measured once for all runs and matching IoUs."""

from typing import NamedTuple

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.sorting import sort_by_falling_score
from nms_core.geometry import areas
from nms_core.geometry.shapes import (
    Shapes,
    shape_area,
    shapes_of,
    shared_shape_area,
)
from nms_core.geometry.upright import overlap_ratio
from nms_core.model import Boxes, GroundTruth
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

AreaRange = tuple[float, float]  # both ends included
EVERY_AREA = (0.0, 1e5**2)  # COCO's area range "all"
_FEW_OBJECTS = 16


class Objects(NamedTuple):
    """The ground truth of some images. Object i is row i of the shapes that go with it."""

    labels: Ints
    offsets: Ints
    crowd: Flags
    ignored: Flags  # neither found nor missed: crowds, flagged objects and those of other sizes
    reusable: Flags  # any number of boxes may match it: crowds and, as in VOC, flagged objects


class Links(NamedTuple):
    """Each box's overlapping objects, those that count first, then by falling overlap."""

    starts: Ints  # box b has links starts[b]:starts[b + 1]
    objects: Ints
    overlaps: Floats


class Outlines(NamedTuple):
    """Some boxes, with their masks or corners where they have any."""

    boxes: Floats
    masks: Masks | None
    corners: Floats | None

    @classmethod
    def of(cls, items: "Boxes | Outlines", rows: Ints, boxes: Floats) -> "Outlines":
        """Some rows, with the boxes that a method gave them. Masks ride along."""
        masks = None if items.masks is None else items.masks.take(rows)
        return cls(boxes, masks, None if items.corners is None else items.corners[rows])


def outside(shapes: Shapes, area_range: AreaRange) -> Flags:
    sizes = areas(shapes)
    return (sizes < area_range[0]) | (sizes > area_range[1])


def objects_of(truth: GroundTruth, offsets: Ints, other_size: Flags) -> Objects:
    reusable = truth.crowd | truth.ignored
    return Objects(truth.labels, offsets, truth.crowd, reusable | other_size, reusable)


def shapes_in(items: Boxes) -> Shapes:
    return shapes_of(items.boxes, items.masks, corners=items.corners)


def joint_shapes(truth: GroundTruth, found: Boxes | Outlines) -> Shapes:
    """The objects, then the boxes, in the finest shape that both sides have."""
    boxes, masks, corners = np.concatenate([truth.boxes, found.boxes]), None, None
    if truth.masks is not None and found.masks is not None:
        masks = Masks.joined([truth.masks, found.masks])
    if truth.corners is not None and found.corners is not None:
        corners = np.concatenate([truth.corners, found.corners])
    return shapes_of(boxes, masks, corners=corners)


def refuse_unequal_masks(ours: Ints, theirs: Ints, image: str) -> None:
    """Given the mask sizes of one image's two sides."""
    if len(ours) and len(theirs) and len(np.unique(np.concatenate([ours, theirs]), axis=0)) > 1:
        raise InputError(
            f"The masks of {image} cannot be matched: the candidates' are {ours[0, 1]} ×"
            f" {ours[0, 0]} pixels and the ground truth's {theirs[-1, 1]} × {theirs[-1, 0]}."
        )


@inner
def _fit(shapes: Shapes, row: int, target: int, crowd: bool) -> float:
    """IoU or, with a crowd region, the share of the box that lies inside it."""
    shared = shared_shape_area(shapes, row, target)
    area = shape_area(shapes, row)
    return overlap_ratio(shared, area, area if crowd else shape_area(shapes, target), crowd)


@inner
def _insert(links: Links, first: int, at: int, target: int, fit: float, ignored: Flags) -> None:
    """Of objects that fit equally well, COCO takes the last."""
    while at > first:
        rival = links.objects[at - 1]
        if ignored[rival] == ignored[target]:
            if (links.overlaps[at - 1], rival) > (fit, target):
                break
        elif ignored[target]:
            break
        links.objects[at], links.overlaps[at] = rival, links.overlaps[at - 1]
        at -= 1
    links.objects[at], links.overlaps[at] = target, fit


@kernel
def _fill(
    links: Links,
    shapes: Shapes,
    rows: Ints,
    labels: Ints,
    offsets: Ints,
    objects: Objects,
    least: float,
    any_class: bool,
) -> int:
    """Gives the number of links, which may be more than the arrays hold."""
    bounds, base = shapes.bounds, len(objects.labels)
    by_left, nearby, lefts = np.arange(base), np.empty(base, np.int64), np.empty(base)
    negated = -bounds[:base, 0]
    total, count, widest = 0, 0, 0.0
    for image in range(len(offsets) - 1):
        present = by_left[objects.offsets[image] : objects.offsets[image + 1]]
        sort_by_falling_score(present, negated)
        gathered = -1  # the box for whose class `nearby` holds the objects
        for box in range(offsets[image], offsets[image + 1]):
            links.starts[box] = total
            if rows[box] < 0:
                continue
            if gathered < 0 or (labels[box] != labels[gathered] and not any_class):
                gathered, count, widest = box, 0, 0.0
                for target in present:
                    if any_class or objects.labels[target] == labels[box]:
                        nearby[count], lefts[count] = target, bounds[target, 0]
                        widest = max(widest, bounds[target, 2] - bounds[target, 0])
                        count += 1
            row, first, end = base + rows[box], 0, count
            if count > _FEW_OBJECTS:  # only those in a strip around the box can touch it
                first = np.searchsorted(lefts[:count], bounds[row, 0] - widest)
                end = np.searchsorted(lefts[:count], bounds[row, 2])
            for at in range(first, end):
                target = nearby[at]
                fit = _fit(shapes, row, target, objects.crowd[target])
                if fit >= least:
                    if total < len(links.objects):
                        _insert(links, links.starts[box], total, target, fit, objects.ignored)
                    total += 1
    links.starts[len(rows)] = total
    return total


def link(
    shapes: Shapes,
    rows: Ints,
    labels: Ints,
    offsets: Ints,
    objects: Objects,
    least: float,
    any_class: bool = False,
) -> Links:
    """Link boxes to their image's objects. Image i has `rows[offsets[i]:offsets[i + 1]]`.

    A row of -1 gets no links.
    """
    capacity = 2 * len(rows)
    while True:
        links = Links(
            np.empty(len(rows) + 1, np.int64), np.empty(capacity, np.int64), np.empty(capacity)
        )
        total = _fill(links, shapes, rows, labels, offsets, objects, least, any_class)
        if total <= capacity:
            return Links(links.starts, links.objects[:total], links.overlaps[:total])
        capacity = total
