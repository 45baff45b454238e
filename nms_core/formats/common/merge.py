"""Put what several files gave together into one data set."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import limits
from nms_core.formats.common.naming import joined_images, keep_namesakes_apart
from nms_core.formats.common.parsed import Coder, Labels, Parsed, classes_from_codes
from nms_core.formats.common.units import SizeFinder, to_pixels
from nms_core.model import Boxes, Dataset, Detections, GroundTruth
from nms_core.model.corners import corners_of_upright
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks
from nms_core.model.wording import some_of


def _joined(arrays: Sequence[Any]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _joined_classes(each: list[Labels]) -> Labels:
    """By number where the files agree on their numbers, and otherwise by name."""
    if len(each) == 1:
        return each[0]
    names: dict[int, str] = {}
    agree = all(classes.numbered for classes in each)
    for given in {id(classes.names): classes.names for classes in each}.values():
        agree &= all(names.setdefault(label, name) == name for label, name in given.items())
    if agree:
        return Labels(_joined([classes.labels for classes in each]), names)
    coder, codes = Coder(), []
    for classes in each:
        distinct, group = np.unique(classes.labels, return_inverse=True)
        codes.append(coder(classes.names.get(at, at) for at in distinct.tolist())[group])
    return classes_from_codes(_joined(codes), coder.values)


def _classes(files: list[Parsed], notices: list[str]) -> Labels:
    each = [p.classes or Labels(np.zeros(len(p.boxes), np.int64), {}) for p in files]
    merged = _joined_classes(each)
    respelled = sorted({phrase for classes in (*each, merged) for phrase in classes.respelled})
    if respelled:
        notices.append(f"Spellings of one class were joined: {some_of(respelled)}.")
    return merged


def _shared(files: list[Parsed], column: str, notices: list[str]) -> list[Any] | None:
    """A column that is kept only if every file has it."""
    present = [getattr(p, column) for p in files if getattr(p, column) is not None]
    if 0 < len(present) < len(files):
        notices.append(f"Only some of the files have {column}, so none is used.")
    return present if len(present) == len(files) else None


def _flags(files: list[Parsed], column: str) -> NDArray[Any]:
    each = ((getattr(parsed, column), len(parsed.boxes)) for parsed in files)
    return _joined([np.zeros(count, bool) if flags is None else flags for flags, count in each])


def _scores(files: list[Parsed]) -> NDArray[Any]:
    scores = [np.ones(len(p.boxes)) if p.scores is None else p.scores for p in files]
    for parsed, own in zip(files, scores, strict=True):
        if own.shape[1:] != scores[0].shape[1:]:
            raise InputError(
                f"{parsed.name} and {files[0].name} have unlike numbers of scores a box."
            )
    return _joined(scores)


def _own_sources(files: list[Parsed], notices: list[str]) -> dict[str, Any]:
    """Those that a column or a key names, counted from 0 in the order of their names."""
    each = _shared(files, "sources", notices)
    if not each:
        return {}
    labels, names, _, _ = _joined_classes(each)
    distinct = np.union1d(np.unique(labels), np.array(list(names), np.int64))
    titles = {at: names.get(label, str(label)) for at, label in enumerate(distinct.tolist())}
    return {"sources": distinct.searchsorted(labels), "source_names": titles}


def _file_sources(files: list[Parsed]) -> dict[str, Any]:
    coder = Coder()
    codes = coder(parsed.origin for parsed in files)
    sources = np.repeat(codes, [len(parsed.boxes) for parsed in files])
    return {"sources": sources, "source_names": dict(enumerate(coder.values))}


def _items(everything: list[Parsed], scored: bool, by_file: bool, notices: list[str]) -> Boxes:
    files = [parsed for parsed in everything if len(parsed.boxes)] or everything[:1]
    rotated = any(parsed.rotated for parsed in files)
    boxes = _joined(
        [corners_of_upright(p.boxes) if rotated and not p.rotated else p.boxes for p in files]
    )
    labels, names, numbered, _ = _classes(files, notices)
    each_masks = _shared(files, "masks", notices)
    masks = Masks.joined(each_masks) if each_masks else None
    if not scored:
        crowd, ignored = _flags(files, "crowd"), _flags(files, "ignored")
        return GroundTruth(boxes, labels, masks, crowd, names, numbered, ignored=ignored)
    objectness = _shared(files, "objectness", notices)
    sources = _file_sources(everything) if by_file else _own_sources(files, notices)
    scores, objectness = _scores(files), objectness and _joined(objectness)  # type: ignore[assignment]
    return Detections(boxes, scores, labels, masks, objectness, names, numbered, **sources)


def merge(
    files: list[Parsed],
    scored: bool,
    size_of: SizeFinder,
    title: str,
    as_sources: bool,
    notices: list[str],
) -> Dataset[Any]:
    """Images come in the order of their first mention, and each one's boxes in file order.

    as_sources: files of different `origin` describe the same images, whatever their folders.
    """
    origins: dict[str, list[Parsed]] = {}
    for parsed in files:
        origins.setdefault(parsed.origin, []).append(parsed)
    kept_apart = [
        keep_namesakes_apart(own) for own in (origins.values() if as_sources else [files])
    ]
    if scored and any(kept_apart) and not as_sources:
        notices.append(
            "Images of one name in different files or folders were taken for different images."
            " If they are the same ones, as several models saw them, add --sources."
        )
    normalised = to_pixels(files, size_of, notices)
    images, places = joined_images(files)
    image_of = _joined([own[p.image_of_rows] for p, own in zip(files, places, strict=True)])

    mentions = Counter(
        at for p, own in zip(files, places, strict=True) if len(p.boxes) for at in set(own.tolist())
    )
    if repeated := [images[at].id for at, count in mentions.items() if count > 1]:
        notices.append(f"Boxes from several files were put together for {some_of(repeated)}.")
    counts = np.bincount(image_of, minlength=len(images))
    if not len(image_of):
        notices.append(f"{title} holds no boxes.")
    else:
        busiest = f"{title}, image {images[counts.argmax()].id}"
        limits.check(counts.max(), limits.BOXES_PER_IMAGE, "boxes in one image", busiest)
    items = _items(files, scored, len(origins) > 1 and (as_sources or bool(repeated)), notices)
    if (image_of[1:] < image_of[:-1]).any():
        items = items.take(np.argsort(image_of, kind="stable"))
    offsets = np.concatenate([[0], counts.cumsum()])
    return Dataset(tuple(images), offsets, items, normalised, title)
