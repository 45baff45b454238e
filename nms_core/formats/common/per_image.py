"""What the writers share: a data set as plain rows, image by image."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nms_core.formats.common.files import split_name
from nms_core.formats.common.photos import is_photo
from nms_core.model import Boxes, Dataset, Detections, ImageInfo
from nms_core.model.checks import Floats
from nms_core.model.corners import corners_of_cxcywhr, cxcywhr_of
from nms_core.model.errors import InputError


def rounded(values: Floats) -> Floats:
    """Drops the noise of adding a width to a corner, as in 526.4700000000001."""
    return np.round(values, 10) + 0.0


def one_score_a_row(dataset: Dataset[Any]) -> Dataset[Any]:
    """n × C scores give a row for each score that is not 0."""
    items = dataset.items
    if not isinstance(items, Detections) or items.scores.ndim == 1:
        return dataset
    rows, labels = np.nonzero(items.scores)
    bare = replace(items, scores=np.zeros(len(items)), objectness=None).take(rows)
    flat = replace(bare, scores=items.scores[rows, labels], labels=labels)
    return replace(dataset, items=flat, offsets=rows.searchsorted(dataset.offsets))


def image_names(dataset: Dataset[Any]) -> list[int | str]:
    """File names, which mean the same in any file; ids where those are missing or repeat."""
    times = Counter(image.file_name for image in dataset.images)
    return [
        i.file_name if i.file_name and times[i.file_name] == 1 else i.id for i in dataset.images
    ]


def stem_of(name: int | str) -> str:
    _, stem, suffix = split_name(str(name))
    return stem if is_photo(str(name)) else stem + suffix


def safe_name(text: str) -> str:
    """Users' text as one file's name, which leads out of no folder and is not hidden."""
    return "".join(c if c.isalnum() or c in " ._-,+()=" else "_" for c in text).lstrip(".") or "_"


def per_image(dataset: Dataset[Any], suffix: str) -> Iterator[tuple[str, ImageInfo, Boxes]]:
    """The name of each image's file, the image and its boxes."""
    names = image_names(dataset)
    stems = [safe_name(stem_of(name)) for name in names]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [safe_name(str(name)) for name in names]
    for stem, times in Counter(stem.casefold() for stem in stems).items():
        if times > 1:
            raise InputError(f"{times} images would all be written to {stem}{suffix}.")
    for at, stem in enumerate(stems):
        yield stem + suffix, dataset.images[at], dataset[at]


def size_of(image: ImageInfo) -> tuple[int, int]:
    if not (image.width and image.height):
        raise InputError(
            f"This format needs the size of image {image.file_name or image.id}."
            " Add the photos (--images) or the size (--image-size)."
        )
    return image.width, image.height


def need_pixels(dataset: Dataset[Any]) -> None:
    for image in dataset.images if dataset.normalised else ():
        size_of(image)


def fractions_of(points: Floats, image: ImageInfo, dataset: Dataset[Any]) -> Floats:
    return points if dataset.normalised or not len(points) else points / size_of(image)


def as_rectangle(corners: Floats) -> Floats | None:
    """Centre, size and clockwise degrees; None for four corners that are no rectangle."""
    box = cxcywhr_of(corners[None])
    distances = np.linalg.norm(corners_of_cxcywhr(box)[0][:, None] - corners, axis=2)
    if distances.min(axis=0).max() > 0.01 + 1e-4 * box[0, 2:4].max():
        return None
    return rounded(np.append(box[0, :4], np.degrees(box[0, 4]) % 360))


def lines_of(*columns: Iterable[Any]) -> bytes:
    """Rows of values with spaces between them."""
    rows = zip(*columns, strict=True)
    texts = ([f"{v:.10g}" if isinstance(v, float) else str(v) for v in row] for row in rows)
    return "".join(" ".join(row) + "\n" for row in texts).encode(errors="replace")


def score_of(items: Boxes, row: int) -> float | None:
    return float(items.scores[row]) if isinstance(items, Detections) else None


def is_ignored(items: Any, row: int) -> bool:
    return not isinstance(items, Detections) and bool(items.ignored[row] or items.crowd[row])
