"""From fractions and a model's input to the image's pixels, and from outlines to masks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nms_core.formats.common import rle
from nms_core.formats.common.parsed import Parsed, Size
from nms_core.formats.common.photos import NameIndex, Photos, image_names
from nms_core.model import ImageInfo
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

SizeFinder = Callable[[ImageInfo], Size | None]

# Stands in for a size that is not known. Stretching an image changes no overlap.
NOMINAL_SIDE = 1000


def size_finder(photos: Photos, known: list[ImageInfo], default: Size | None) -> SizeFinder:
    @cache
    def index() -> NameIndex[ImageInfo]:
        return NameIndex((i for i in known if i.width), lambda i: [*image_names(i), str(i.id)])

    if not len(photos) and (default or not any(image.width for image in known)):
        return lambda image: default

    def size_of(image: ImageInfo) -> Size | None:
        if size := photos.size(image) or default:
            return size
        twin = index().find(image)
        return (twin.width, twin.height) if twin and twin.width and twin.height else None

    return size_of


def _sized(image: ImageInfo, size_of: SizeFinder) -> ImageInfo:
    size = None if image.width else size_of(image)
    return replace(image, width=size[0], height=size[1]) if size else image


def _draw_outlines(parsed: Parsed, nominal: bool, notices: list[str]) -> None:
    if not parsed.outlines:
        return
    images = [parsed.images[at] for at in parsed.image_of_rows.tolist()]
    sizes = [(NOMINAL_SIDE,) * 2 if nominal else (i.height, i.width) for i in images]
    if any(outline is None for outline in parsed.outlines):
        notices.append("Masks were left out, because only some boxes have one.")
    elif not all(height for height, _ in sizes):
        notices.append("Masks were left out: polygons need the photos (--images) or their size.")
    else:
        outlines: list[Any] = [
            outline
            if isinstance(outline, rle.Rle)
            else [
                (np.reshape(polygon, (-1, 2)) * (size[::-1] if parsed.normalised else 1)).ravel()
                for polygon in outline
            ]
            for outline, size in zip(parsed.outlines, sizes, strict=True)
        ]
        parsed.masks = rle.to_masks(outlines, sizes, parsed.where)


def _place_head(parsed: Parsed, notices: list[str]) -> None:
    width, height = parsed.images[0].width, parsed.images[0].height
    if parsed.to_image and width and height:
        parsed.boxes = parsed.to_image(parsed.boxes, (width, height))
    else:
        notices.append(
            "The image's size is not known, so a raw head's boxes are in the pixels of"
            " the model's input. Add the photos (--images) or the size (--image-size)."
        )


def _scale(parsed: Parsed) -> None:
    pairs = parsed.boxes.shape[-1] // 2
    sizes = np.array([(i.width or 1, i.height or 1) * pairs for i in parsed.images], np.float64)
    scale = sizes[:1] if parsed.image_of is None else sizes[parsed.image_of]
    parsed.boxes *= scale[:, None] if parsed.rotated else scale


def to_pixels(files: list[Parsed], size_of: SizeFinder, notices: list[str]) -> bool:
    """Scale what can be scaled. Returns whether the boxes stay normalised."""
    for parsed in files:
        if parsed.normalised or parsed.to_image or parsed.outlines:
            parsed.images = [_sized(image, size_of) for image in parsed.images]
        if parsed.to_image:
            _place_head(parsed, notices)
    fractions = [parsed for parsed in files if parsed.normalised and len(parsed.boxes)]
    unsized = [
        parsed.images[at].id
        for parsed in fractions
        for at in ([0] if parsed.image_of is None else np.unique(parsed.image_of))
        if not parsed.images[at].width
    ]
    in_pixels = next((p for p in files if len(p.boxes) and not p.normalised), None)
    if unsized and in_pixels:
        raise InputError(
            f"{in_pixels.name} is in pixels but {fractions[0].name} is normalised, and no size is"
            f" known for {some_of(unsized)}. Add the photos, or open the files apart."
        )
    if unsized:
        notices.append(
            "Boxes stay normalised (0 to 1), because no image size is known for"
            f" {some_of(unsized)}."
        )
    for parsed in () if unsized else fractions:
        _scale(parsed)
    for parsed in files:
        _draw_outlines(parsed, bool(unsized), notices)
    return bool(unsized)
