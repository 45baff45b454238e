"""Put candidates and ground truth over the same images, classes and units."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nms_core.data.classes import Classes, ClassMap, Pairs, Votes, match_classes
from nms_core.data.images import ImageMap, image_name, match_images
from nms_core.data.sampling import best_rows, spread
from nms_core.data.scaling import in_pixels
from nms_core.geometry import iou_matrix
from nms_core.model import Boxes, Dataset, Detections, GroundTruth, ImageInfo, Items
from nms_core.model.checks import Ints
from nms_core.model.errors import InputError
from nms_core.model.wording import counted, some_of

_ABSENT = -1
_VOTING_IMAGES, _VOTING_BOXES = 24, 100


@dataclass(frozen=True, eq=False)
class Aligned:
    """Image i and class k mean the same on both sides. The classes are numbered as the
    candidates' were, and the images are the ground truth's, in the order that COCO scores them."""

    candidates: Dataset[Detections]
    truth: Dataset[GroundTruth]
    all_candidates: Dataset[Detections]  # `candidates`, then the images with no ground truth
    truth_labels: Mapping[int, int]  # class -> its number in the ground-truth file
    class_pairs: Mapping[int, int]  # those of `truth_labels` that the candidates have
    matched: str  # how the classes were matched, in words
    notes: list[str]  # what matched nothing
    unlabelled_images: list[str]
    empty_images: list[str]  # in the ground truth, but not in the candidates' file


def _relabelled(items: Boxes, **fields: Any) -> Any:
    """A copy with other names or labels, without checking millions of boxes once more."""
    changed = copy(items)
    vars(changed).update(fields)
    return changed


def arranged(
    dataset: Dataset[Items], positions: Sequence[int], images: Sequence[ImageInfo]
) -> Dataset[Items]:
    """The data set's images at `positions`. Rows are copied only if their order changes."""
    picked = np.array(positions, dtype=np.int64)
    counts = np.append(np.diff(dataset.offsets), 0)[picked]
    offsets = np.concatenate([[0], counts.cumsum()])
    shifts = dataset.offsets[picked] - offsets[:-1]
    items = dataset.items
    if shifts[counts > 0].any():
        items = items.take(np.repeat(shifts, counts) + np.arange(offsets[-1]))
    elif offsets[-1] < len(items):
        items = items.take(slice(offsets[-1]))
    return replace(dataset, images=tuple(images), offsets=offsets, items=items)


def _unsized(dataset: Dataset[Items]) -> list[str]:
    counts = np.diff(dataset.offsets).tolist()
    return [
        image_name(image)
        for image, count in zip(dataset.images, counts, strict=True)
        if count and not (image.width and image.height)
    ]


def _in_pixels(dataset: Dataset[Items]) -> Dataset[Items]:
    if not dataset.normalised or _unsized(dataset):
        return dataset
    sizes = np.array([(image.width or 1, image.height or 1) for image in dataset.images], float)
    items = in_pixels(dataset.items, np.repeat(sizes.reshape(-1, 2), np.diff(dataset.offsets), 0))
    return replace(dataset, items=items, normalised=False)


def _same_units(
    candidates: Dataset[Detections], truth: Dataset[GroundTruth]
) -> tuple[Dataset[Detections], Dataset[GroundTruth]]:
    scaled = _in_pixels(candidates), _in_pixels(truth)
    if scaled[0].normalised == scaled[1].normalised:
        return scaled
    if candidates.normalised and truth.normalised:
        return candidates, truth
    fractions: Dataset[Any] = candidates if scaled[0].normalised else truth
    sides = ["candidates", "ground truth"][:: 1 if scaled[0].normalised else -1]
    raise InputError(
        f"The boxes of the {sides[0]} are fractions of the image and those of the {sides[1]} are"
        f" pixels, but no size is known for {some_of(_unsized(fractions))}. Add the photos."
    )


def _merged(theirs: ImageInfo, ours: ImageInfo) -> ImageInfo:
    if theirs.file_name and theirs.width and not ours.group:
        return theirs
    sized, name = theirs if theirs.width else ours, theirs.file_name or ours.file_name
    return ImageInfo(theirs.id, name, sized.width, sized.height, theirs.group or ours.group)


def _regions_for_every_class(truth: Dataset[GroundTruth], ours: Classes) -> Dataset[GroundTruth]:
    """A class that holds only ignored regions, such as KITTI's DontCare, stands for every class."""
    items = truth.items
    regions = items.crowd & items.ignored
    classless = regions & ~np.isin(items.labels, [*np.unique(items.labels[~regions]), *ours.used])
    if not classless.any() or not ours.used:
        return truth
    times = np.where(classless, len(ours.used), 1)
    repeated = items.take(np.repeat(np.arange(len(items)), times))
    repeated.labels[np.repeat(classless, times)] = np.tile(ours.used, classless.sum())
    return replace(truth, items=repeated, offsets=np.append(0, times.cumsum())[truth.offsets])


def _votes(candidates: Dataset[Detections], truth: Dataset[GroundTruth]) -> Votes:
    """On a few images, pair each object's class with that of the best candidate that covers it."""
    votes: Votes = Counter()
    both = np.flatnonzero((np.diff(candidates.offsets) > 0) & (np.diff(truth.offsets) > 0))
    for image in spread(both, _VOTING_IMAGES):
        rows = best_rows(candidates, image, _VOTING_BOXES)
        objects = np.arange(*truth.offsets[image : image + 2])
        objects = objects[~truth.items.ignored[objects]]
        covers = iou_matrix(truth.items.boxes[objects], candidates.items.boxes[rows]) > 0.5
        found = covers.any(axis=1)
        ours = candidates.items.labels[rows[covers.argmax(axis=1)]][found]
        votes.update(zip(ours.tolist(), truth.items.labels[objects][found].tolist(), strict=True))
    return votes


def _numbering(pairs: Pairs, ours: Classes, theirs: Classes) -> dict[int, int]:
    """Each ground-truth class's new number: its partner's, or else one that no candidate has."""
    numbers = {their: our for our, their in pairs.items()}
    taken, spare = set(ours.known), max([0, *ours.known, *theirs.known]) + 1
    if any(our != their for our, their in pairs.items()):
        taken.update(theirs.known)  # these numbers mean something else to the detector
    for label in theirs.known:
        if label not in numbers:
            numbers[label] = spare if label in taken else label
            spare += label in taken
    return numbers


def _class_notes(pairs: Pairs, ours: Classes, theirs: Classes, counted_labels: Ints) -> list[str]:
    notes = []
    if strays := [ours.name(label) for label in ours.used if label not in pairs]:
        notes.append(
            f"The ground truth lacks {counted(len(strays), 'class')} of the candidates"
            f" ({some_of(strays)}): tuning leaves such boxes out of the judging."
        )
    proposed = {pairs.get(label) for label in ours.used}
    if unseen := [theirs.name(label) for label in counted_labels.tolist() if label not in proposed]:
        notes.append(
            f"The candidates lack {counted(len(unseen), 'class')} of the ground truth"
            f" ({some_of(unseen)}): such objects count as misses."
        )
    return notes


def _image_notes(unlabelled: list[str], empty: list[str]) -> list[str]:
    notes = []
    if unlabelled:
        notes.append(
            f"The ground truth lacks {counted(len(unlabelled), 'image')} of the candidates"
            f" ({some_of(unlabelled)}): such images are not scored."
        )
    if empty:
        notes.append(
            f"The candidates lack {counted(len(empty), 'image')} of the ground truth"
            f" ({some_of(empty)}): all objects there count as misses."
        )
    return notes


def align(
    candidates: Dataset[Detections],
    truth: Dataset[GroundTruth],
    class_map: ClassMap | None = None,
    image_map: ImageMap | None = None,
) -> Aligned:
    """Match images by file name, stem or id, and classes by name or else by number.

    What matches nothing is listed in `notes`. Raises `ClassMismatch` where the boxes show that
    equal numbers are different classes; `class_map` then settles it.
    """
    if not isinstance(candidates.items, Detections):
        raise InputError(
            f"{candidates.source or 'The first set'} has no scores, so it cannot be the candidates."
        )
    if not isinstance(truth.items, GroundTruth):
        raise InputError(
            f"{truth.source or 'The second data set'} has scores, so it is not ground truth."
        )

    image_pairs = match_images(candidates, truth, image_map)
    partner = {their: our for our, their in image_pairs.items()}
    ids = [image.id for image in truth.images]
    order = sorted(range(len(ids)), key=lambda at: (isinstance(ids[at], str), ids[at]))
    positions = [partner.get(at, _ABSENT) for at in order]
    images = [
        _merged(truth.images[at], candidates.images[partner[at]])
        if at in partner
        else truth.images[at]
        for at in order
    ]
    extra = [at for at in range(len(candidates)) if at not in image_pairs]
    extra_images = [candidates.images[at] for at in extra]
    everything = arranged(candidates, positions + extra, images + extra_images)
    candidates, truth = _same_units(
        arranged(everything, range(len(images)), images), arranged(truth, order, images)
    )
    if not extra:
        everything = candidates
    elif not candidates.normalised:
        everything = _in_pixels(everything)

    ours, theirs = Classes.of(everything.items), Classes.of(truth.items)
    pairs, matched = match_classes(ours, theirs, class_map, lambda: _votes(candidates, truth))
    numbers = _numbering(pairs, ours, theirs)
    names = {
        new: theirs.name(old)
        for old, new in numbers.items()
        if old in theirs.names or (new not in pairs and new != old)
    } | dict(ours.names)
    known = np.array(theirs.known, np.int64)
    labels = np.array([numbers[label] for label in theirs.known], np.int64)
    labels = labels[known.searchsorted(truth.items.labels)]

    def named(dataset: Dataset[Items], **fields: Any) -> Dataset[Items]:
        items = _relabelled(dataset.items, class_names=names, numbered=ours.numbered, **fields)
        return replace(dataset, items=items)

    countable = np.unique(truth.items.labels[~truth.items.ignored])
    unlabelled = [image_name(image) for image in extra_images]
    empty = [
        image_name(image) for image, at in zip(images, positions, strict=True) if at == _ABSENT
    ]
    return Aligned(
        candidates=named(candidates),
        truth=_regions_for_every_class(named(truth, labels=labels), ours),
        all_candidates=named(everything),
        truth_labels={new: old for old, new in numbers.items()},
        class_pairs=pairs,
        matched=matched,
        notes=_image_notes(unlabelled, empty) + _class_notes(pairs, ours, theirs, countable),
        unlabelled_images=unlabelled,
        empty_images=empty,
    )
