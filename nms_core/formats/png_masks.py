"""Ground truth as PNG instance masks: each value or colour but 0 is one object."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import limits, photos, rle
from nms_core.formats.common.files import File, siblings_name, split_name
from nms_core.formats.common.parsed import Labels, Parsed, box_array
from nms_core.formats.common.questions import Reading, UnclearReading
from nms_core.formats.common.source import Declared, Format, Source
from nms_core.model import ImageInfo
from nms_core.model.checks import Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

INSTANCES = {
    "values": "each value is one object, even where it lies in pieces",
    "regions": "each connected region is one object",
}
_MASK_ENDING = re.compile(r"[_.-](?:masks?|inst|instances?|instanceIds)$", re.IGNORECASE)
_MASK_FOLDER = re.compile(r"(?:ped|instance_?|gt_?)?masks?|instances?|segmentationobject", re.I)
_VOC_BORDER = 255  # in a palette, the band around each object
_FIRST_COUNTABLE = 24
_MOTS_IGNORED = 10_000
_MOST_OBJECTS = 10_000
_CHECKED_FILES = 8


def _is_named_as_mask(name: str) -> bool:
    folder, stem, suffix = split_name(name)
    named = _MASK_ENDING.search(stem) or any(map(_MASK_FOLDER.fullmatch, folder.split("/")[-2:]))
    return suffix == ".png" and bool(named)


def _pixels(file: File) -> NDArray[Any]:
    with photos.opened(file) as image:
        if image.mode in ("RGB", "RGBA"):
            return np.asarray(image.convert("RGB")) @ np.array([1 << 16, 1 << 8, 1], np.int32)
        pixels = np.array(image.getchannel(0) if image.mode == "LA" else image, np.int32)
        if image.mode == "P" and len(np.unique(pixels[pixels > 0])) > 1:
            pixels[pixels == _VOC_BORDER] = 0
        return pixels


def _is_in_colour(file: File) -> bool:
    with photos.opened(file) as image:
        return image.mode in ("RGB", "RGBA")


def _look_like_masks(files: list[File]) -> bool:
    """Neighbouring pixels of a photo are rarely equal, and those of a mask nearly always."""
    marked = False
    for pixels in (_pixels(file) for file in files[:: len(files) // _CHECKED_FILES + 1]):
        if 4 * np.count_nonzero(np.diff(pixels)) >= max(pixels.size, 100):
            return False
        marked |= bool(pixels.min() < pixels.max())
    return marked


def masks_among(pictures: list[File], must_be_named: bool, kind: str | None) -> list[File]:
    """Those named as masks; or else any that look it, in colour only if given as ground truth."""
    alike = defaultdict(list)
    for file in pictures:
        if split_name(file.name)[2] == ".png":
            alike[_is_named_as_mask(file.name), siblings_name(file.name)].append(file)
    named = must_be_named or any(is_named for is_named, _ in alike)
    groups = [files for (is_named, _), files in alike.items() if is_named == named]
    if not named and kind != "truth":
        groups = [files for files in groups if not _is_in_colour(files[0])]
    return [file for files in groups if _look_like_masks(files) for file in files]


def _stretches(pixels: NDArray[Any]) -> tuple[Ints, Ints, Ints]:
    """The start, end and value of each run of one value within a column, but those of 0."""
    flat = pixels.ravel("F")
    begins = np.append(True, flat[1:] != flat[:-1])
    begins[:: len(pixels)] = True
    starts = np.flatnonzero(begins)
    ends, kept = np.append(starts[1:], flat.size), flat[starts] != 0
    return starts[kept], ends[kept], flat[starts][kept].astype(np.int64)


def _regions(starts: Ints, ends: Ints, values: Ints, height: int) -> Ints:
    """Runs of one value that touch in neighbouring columns, corners included, share a number."""
    next_column = (starts // height + 1) * height
    lows = ends.searchsorted(np.maximum(starts + height - 1, next_column), "right")
    highs = starts.searchsorted(np.minimum(ends + height + 1, next_column + height))
    parents = list(range(len(starts)))

    def root(run: int) -> int:
        while parents[run] != run:
            parents[run] = run = parents[parents[run]]
        return run

    for run, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
        for other in range(low, high):
            if values[other] == values[run]:
                parents[root(other)] = root(run)
    return np.array([root(run) for run in range(len(starts))], np.int64)


def _masks(starts: Ints, ends: Ints, objects: Ints, size: tuple[int, int]) -> Masks:
    order = np.argsort(objects, kind="stable")
    runs = []
    for own in np.split(order, np.flatnonzero(np.diff(objects[order])) + 1) if len(order) else ():
        edges = np.column_stack([starts[own], ends[own]]).ravel()
        runs.append(np.diff(edges, prepend=0, append=size[0] * size[1]))
    return Masks.from_runs(runs, size)


def _parse(source: Source, by_region: bool) -> tuple[Parsed, Ints]:
    """Also gives the value of each object."""
    pixels = _pixels(source.file)
    height, width = pixels.shape
    starts, ends, values = _stretches(pixels)
    if 4 * len(starts) > max(pixels.size, 4 * _MOST_OBJECTS):
        raise InputError(f"{source.name} is a photo, not a mask with one value for each object.")
    objects = _regions(starts, ends, values, height) if by_region else values
    firsts = np.unique(objects, return_index=True)[1]
    limits.check(len(firsts), _MOST_OBJECTS, "objects in one mask", source.name)
    masks = _masks(starts, ends, objects, (height, width))
    stem = _MASK_ENDING.sub("", source.stem).replace("_gtFine", "_leftImg8bit")
    parsed = Parsed(
        [ImageInfo(stem, None, width, height)],
        box_array([rle.mask_box(masks, row) for row in range(len(masks))]),
        partial("{}, object {}".format, source.name),
        masks=masks,
        normalised=False,
        reading=INSTANCES["regions" if by_region else "values"],
        scope=source.folder,
        name=source.name,
    )
    return parsed, values[firsts]


def _values_per_class(values: Ints, stem: str) -> int | None:
    """Cityscapes and MOTS write class × 1000 + instance, and KITTI class × 256 + instance."""
    if "instanceids" in stem.lower():
        return 1000
    if not len(values) or values.min() < 256 or values.max() > _MOTS_IGNORED:
        return None
    if values.min() >= 1000 and (values % 1000).max() < 250:
        return 1000
    return 256 if not (values % 256).all() else None


def _with_classes(parsed: Parsed, values: Ints, per_class: int) -> None:
    """A class with no instance is road or sky or, from Cityscapes' class 24 on, a crowd."""
    assert parsed.masks is not None
    labels = np.where(values < per_class, values, values // per_class)
    whole_class = values < per_class if per_class == 1000 else values % per_class == 0
    kept = ~whole_class | (labels >= _FIRST_COUNTABLE)
    parsed.boxes, parsed.masks = parsed.boxes[kept], parsed.masks.take(kept)
    parsed.classes = Labels(labels[kept], {})
    parsed.ignored = values[kept] == _MOTS_IGNORED
    parsed.crowd = parsed.ignored | whole_class[kept]
    parsed.reading = f"each value as class × {per_class} + instance"


def _settle(sources: list[Source], declared: Declared) -> list[Parsed]:
    chosen = sources[0].instances
    each = [_parse(source, chosen == "regions") for source in sources]
    every = np.concatenate([values for _, values in each])
    if not chosen and (per_class := _values_per_class(every, sources[0].stem)):
        for parsed, values in each:
            _with_classes(parsed, values, per_class)
        return [parsed for parsed, _ in each]
    # One value for all may mark a class, not an object.
    binary = not chosen and max(len(values) for _, values in each) == 1
    if binary and any(len(_parse(source, by_region=True)[1]) > 1 for source in sources):
        raise UnclearReading(
            [source.name for source in sources],
            "marks several regions with one value.",
            [Reading(words, {"instances": name}) for name, words in INSTANCES.items()],
        )
    return [parsed for parsed, _ in each]


# A PNG is a photo until `load` finds that it is not, so only then is this format asked.
FORMAT = Format("PNG masks", lambda source: source.suffix == ".png", lambda s: [s], _settle)
