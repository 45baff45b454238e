"""Put the parts that files gave together into one data set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import limits
from nms_core.formats.common.part import Classes, Coder, Part, Size, classes_from_codes
from nms_core.model import Boxes, Dataset, Detections, GroundTruth, ImageInfo
from nms_core.model.checks import Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks
from nms_core.model.wording import some_of

SizeFinder = Callable[[ImageInfo], Size | None]


def _joined(arrays: Sequence[Any]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _image_of(part: Part) -> Ints:
    return np.zeros(len(part.boxes), np.int64) if part.image_of is None else part.image_of


def _qualify_namesakes(parts: list[Part]) -> None:
    """Frame 1 of two sequences, or train/1.txt and val/1.txt, are different images."""
    scopes = defaultdict(set)
    for part in parts:
        for image in part.images if part.scope else ():
            scopes[image.id].add(part.scope)
    if any(len(shared) > 1 for shared in scopes.values()):
        for part in parts:
            if part.scope:
                part.images = [replace(i, id=f"{part.scope}/{i.id}") for i in part.images]


def _to_pixels(parts: list[Part], size_of: SizeFinder, notices: list[str]) -> bool:
    """Scale what can be scaled. Returns whether the boxes stay normalised."""
    for part in parts:
        if part.normalised or part.to_image:
            part.images = [_sized(image, size_of) for image in part.images]
        if part.to_image:
            width, height = part.images[0].width, part.images[0].height
            if width and height:
                part.boxes = part.to_image(part.boxes, (width, height))
            else:
                notices.append(
                    "The image's size is not known, so a raw head's boxes are in the pixels of"
                    " the model's input. Add the photos (--images) or the size (--image-size)."
                )
    fractions = [part for part in parts if part.normalised and len(part.boxes)]
    unsized = [
        part.images[at].id
        for part in fractions
        for at in ([0] if part.image_of is None else np.unique(part.image_of))
        if not part.images[at].width
    ]
    if not unsized:
        for part in fractions:
            sizes = np.array([(i.width or 1, i.height or 1) * 2 for i in part.images], np.float64)
            part.boxes *= sizes[0] if part.image_of is None else sizes[part.image_of]
        return False
    in_pixels = next((part for part in parts if len(part.boxes) and not part.normalised), None)
    if in_pixels:
        raise InputError(
            f"{in_pixels.name} is in pixels but {fractions[0].name} is normalised, and no size is"
            f" known for {some_of(unsized)}. Add the photos, or open the files apart."
        )
    notices.append(
        f"Boxes stay normalised (0 to 1), because no image size is known for {some_of(unsized)}."
    )
    return True


def _sized(image: ImageInfo, size_of: SizeFinder) -> ImageInfo:
    size = None if image.width else size_of(image)
    return replace(image, width=size[0], height=size[1]) if size else image


def _images(parts: list[Part], notices: list[str]) -> tuple[list[ImageInfo], Ints]:
    coder = Coder()
    images: dict[int, ImageInfo] = {}
    image_of, files = [], Counter[int]()
    for part in parts:
        codes = coder(str(image.id) for image in part.images)
        for code, image in zip(codes.tolist(), part.images, strict=True):
            if code not in images or (image.width and not images[code].width):
                images[code] = image
        files.update(set(codes.tolist()) if len(part.boxes) else ())
        image_of.append(codes[_image_of(part)])
    repeated = [images[code].id for code, count in files.items() if count > 1]
    if repeated:
        notices.append(f"Boxes from several files were put together for {some_of(repeated)}.")
    return list(images.values()), _joined(image_of)


def _classes(parts: list[Part], notices: list[str]) -> Classes:
    each = [part.classes or Classes(np.zeros(len(part.boxes), np.int64), {}) for part in parts]
    names: dict[int, str] = {}
    agree = all(classes.numbered for classes in each)
    for given in {id(classes.names): classes.names for classes in each}.values():
        agree &= all(names.setdefault(label, name) == name for label, name in given.items())
    if len(each) == 1:
        merged = each[0]
    elif agree:
        merged = Classes(_joined([classes.labels for classes in each]), names)
    else:
        coder, codes = Coder(), []
        for classes in each:
            distinct, group = np.unique(classes.labels, return_inverse=True)
            codes.append(coder(classes.names.get(at, at) for at in distinct.tolist())[group])
        merged = classes_from_codes(_joined(codes), coder.values)

    respelled = sorted({phrase for classes in (*each, merged) for phrase in classes.respelled})
    if respelled:
        notices.append(f"Spellings of one class were joined: {some_of(respelled)}.")
    return merged


def _shared(parts: list[Part], column: str, notices: list[str]) -> list[Any] | None:
    """A column that is kept only if every file has it."""
    present = [getattr(part, column) for part in parts if getattr(part, column) is not None]
    if 0 < len(present) < len(parts):
        notices.append(f"Only some of the files have {column}, so none is used.")
    return present if len(present) == len(parts) else None


def _joined_masks(each: list[Masks]) -> Masks:
    lengths = _joined([np.diff(masks.starts) for masks in each])
    starts = np.concatenate([[0], lengths.cumsum()])
    return Masks(_joined([m.runs for m in each]), starts, _joined([m.sizes for m in each]))


def _items(parts: list[Part], scored: bool, notices: list[str]) -> Boxes:
    boxes = _joined([part.boxes for part in parts])
    labels, names, numbered, _ = _classes(parts, notices)
    each_masks = _shared(parts, "masks", notices)
    masks = _joined_masks(each_masks) if each_masks else None
    if not scored:
        crowd = [np.zeros(len(p.boxes), bool) if p.crowd is None else p.crowd for p in parts]
        return GroundTruth(boxes, labels, masks, _joined(crowd), names, numbered)
    scores = [np.ones(len(p.boxes)) if p.scores is None else p.scores for p in parts]
    for part, own in zip(parts, scores, strict=True):
        if own.shape[1:] != scores[0].shape[1:]:
            raise InputError(
                f"{part.name} and {parts[0].name} have unlike numbers of scores a box."
            )
    objectness = _shared(parts, "objectness", notices)
    return Detections(
        boxes, _joined(scores), labels, masks, objectness and _joined(objectness), names, numbered
    )


def merge(
    parts: list[Part], scored: bool, size_of: SizeFinder, source: str, notices: list[str]
) -> Dataset[Any]:
    """Images come in the order of their first mention, and each one's boxes in file order."""
    _qualify_namesakes(parts)
    normalised = _to_pixels(parts, size_of, notices)
    images, image_of = _images(parts, notices)
    counts = np.bincount(image_of, minlength=len(images))
    if not len(image_of):
        notices.append(f"{source} holds no boxes.")
    else:
        busiest = f"{source}, image {images[counts.argmax()].id}"
        limits.check(counts.max(), limits.BOXES_PER_IMAGE, "boxes in one image", busiest)
    items = _items([part for part in parts if len(part.boxes)] or parts[:1], scored, notices)
    if (image_of[1:] < image_of[:-1]).any():
        items = items.take(np.argsort(image_of, kind="stable"))
    offsets = np.concatenate([[0], counts.cumsum()])
    return Dataset(tuple(images), offsets, items, normalised, source)
