"""What was loaded, and what looks wrong with it, in plain words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from nms_core.data.classes import Classes
from nms_core.data.images import image_name
from nms_core.data.sampling import best_rows, spread
from nms_core.data.workspace import Workspace
from nms_core.geometry import iou_matrix
from nms_core.model import Dataset, ImageInfo
from nms_core.model.errors import InputError
from nms_core.model.wording import counted, listed, some_of

_SAMPLED_IMAGES = 200
_FEWEST_OBJECTS = 10


class Finding(NamedTuple):
    level: Literal["ok", "note", "warning"]
    text: str  # holds users' class and file names: escape it for display


def _contents(dataset: Dataset[Any], noun: str) -> str:
    classes = Classes.of(dataset.items)
    names = some_of([classes.name(label) for label in classes.used])
    text = f"{counted(len(dataset.items), noun)} on {counted(len(dataset), 'image')}"
    if dataset.items.masks is not None:
        text += ", with masks"
    elif dataset.items.corners is not None:
        text += ", as rotated boxes"
    if len(sources := getattr(dataset.items, "source_names", ())) > 1:
        text += f", from {counted(len(sources), 'source')}"
    return f"{text}, in {counted(len(classes.used), 'class')} ({names})" if names else text


def _photo_size(workspace: Workspace, image: ImageInfo) -> tuple[int, int] | None:
    try:
        return workspace.photos.size(image)
    except InputError:  # said when that image is shown
        return None


def _outside(workspace: Workspace, dataset: Dataset[Any], noun: str) -> Iterator[Finding]:
    """Raw boxes often cross the edge; one with most of itself outside is another matter."""
    outside = total = 0
    names = []
    for at in spread(np.flatnonzero(np.diff(dataset.offsets)), _SAMPLED_IMAGES):
        image = dataset.images[at]
        size = (1, 1) if dataset.normalised else (image.width, image.height)
        if not all(size):
            size = _photo_size(workspace, image) or size
        if all(size):
            boxes = dataset.items.boxes[slice(*dataset.offsets[at : at + 2])]
            sides = boxes[:, 2:] - boxes[:, :2]
            within = np.minimum(boxes[:, 2:], np.array(size, float)) - np.maximum(boxes[:, :2], 0)
            far = int((within < sides / 4).any(axis=1).sum())
            outside, total = outside + far, total + len(boxes)
            names += [image_name(image)] if far else []
    if outside > 0.01 * total:
        yield Finding(
            "warning",
            f"Of {counted(total, noun)} checked, {outside:,} lie far outside the image"
            f" ({some_of(names)}). The usual causes are the wrong box convention, or coordinates"
            " of a resized image.",
        )


def _candidates(workspace: Workspace) -> Iterator[Finding]:
    given = workspace.given_candidates
    if given is None or not len(given.items):
        yield Finding("warning", "There are no candidates yet: add the boxes of a detector.")
        return
    scores = given.items.best_scores
    low, high = scores.min(), scores.max()
    spread_of_scores = f"scores from {low:.3g} to {high:.3g}"
    named = replace(given, items=workspace.candidates.items)  # the ground truth may name classes
    yield Finding("ok", f"{_contents(named, 'candidate')}, with {spread_of_scores}.")
    if low == high and len(scores) > 1:
        yield Finding("warning", "Every score is the same, so only row order ranks the boxes.")
    elif low < 0:
        yield Finding("note", "Some scores are negative: methods that decay scores refuse those.")
    elif high > 1:
        yield Finding("note", "Some scores are above 1: score thresholds are on that scale too.")
    yield from (Finding("warning", note) for note in workspace.support.notes)
    if workspace.candidates.normalised:
        yield Finding("note", "Coordinates are fractions of the image. Photos would give pixels.")
    yield from _outside(workspace, workspace.candidates, "candidate")


def _coverage(workspace: Workspace) -> Iterator[Finding]:
    """Files can match by name and still describe different pixels."""
    assert workspace.aligned is not None
    candidates, truth = workspace.aligned.candidates, workspace.aligned.truth
    covered = total = 0
    both = np.flatnonzero((np.diff(candidates.offsets) > 0) & (np.diff(truth.offsets) > 0))
    for image in spread(both, _SAMPLED_IMAGES // 4):
        boxes = candidates.items.boxes[best_rows(candidates, image, 1000)]
        best = iou_matrix(truth[image].boxes, boxes).max(axis=1)
        covered, total = covered + int((best >= 0.5).sum()), total + len(best)
    if total >= _FEWEST_OBJECTS and covered < 0.2 * total:
        yield Finding(
            "warning",
            f"Of {total:,} objects checked, only {covered:,} have any candidate at a matching IoU"
            " of 0.5. Look at the preview: the sides may differ in box convention or image size.",
        )


def _truth(workspace: Workspace) -> Iterator[Finding]:
    given, aligned = workspace.given_truth, workspace.aligned
    if given is None:
        yield Finding("note", "There is no ground truth. With it, Tune can recommend settings.")
        return
    ignored = given.items.ignored
    kinds = {"crowd region": given.items.crowd & ~ignored, "ignored object": ignored}
    special = [counted(int(flags.sum()), noun) for noun, flags in kinds.items() if flags.any()]
    among = f", with {listed(special)}" if special else ""
    yield Finding("ok", f"Ground truth: {_contents(given, 'object')}{among}.")
    yield from _outside(workspace, given, "object")
    if aligned is not None and workspace.given_candidates is not None:
        images = counted(len(aligned.truth) - len(aligned.empty_images), "image")
        classes = counted(len(aligned.class_pairs), "class")
        yield Finding("ok", f"Both sides share {images}, and {classes} matched {aligned.matched}.")
        yield from (Finding("warning", note) for note in aligned.notes)
        yield from _coverage(workspace)


def _photos(workspace: Workspace) -> Iterator[Finding]:
    if workspace.saved_scene is not None:
        return
    photos, images = workspace.photos, workspace.candidates.images
    if not len(photos):
        yield Finding("note", "There are no photos, so boxes are drawn on a blank canvas.")
        return
    shown = np.flatnonzero(workspace.has_photo)
    if not len(shown):
        yield Finding(
            "warning",
            f"No photo ({some_of([file.name for file in photos.files])}) is named like any image"
            f" ({some_of([*map(image_name, images)])}), so boxes are drawn on a blank canvas.",
        )
        return
    rest = "; the rest get a blank canvas" if len(shown) < len(images) else ""
    yield Finding("ok", f"Photos for {len(shown):,} of {counted(len(images), 'image')}{rest}.")
    sized = [images[at] for at in spread(shown, _SAMPLED_IMAGES) if images[at].width]
    if resized := [
        image_name(image)
        for image in sized
        if _photo_size(workspace, image) not in (None, (image.width, image.height))
    ]:
        yield Finding(
            "warning",
            f"The size given with the boxes is not the photo's for {some_of(resized)}. Such photos"
            " are stretched to fit: check that they were not rotated or cropped.",
        )


def check_health(workspace: Workspace) -> list[Finding]:
    """Warnings first. A `workspace.problem` is not among them: it needs an answer, not a note."""
    findings = [*_candidates(workspace), *_truth(workspace), *_photos(workspace)]
    for source in workspace.candidates_source, workspace.truth_source:
        findings += [Finding("ok", reading) for reading in (source.readings if source else ())]
        findings += [Finding("note", notice) for notice in (source.notices if source else ())]
    order = ("warning", "ok", "note")
    return sorted(dict.fromkeys(findings), key=lambda finding: order.index(finding.level))
