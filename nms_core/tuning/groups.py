"""Images that are not independent of each other, and so are held out and resampled together."""

import csv
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from nms_core.data.images import image_name
from nms_core.evaluation.evaluator import Evaluator, Marked
from nms_core.model import ImageInfo
from nms_core.model.checks import Ints
from nms_core.model.errors import InputError
from nms_core.tuning.near_duplicates import near_duplicates

GROUPINGS = {
    "auto": "Sequences that the files name, and near-duplicate frames",
    "none": "Every image is independent",
    "folder": "Images in one folder",
    "prefix": "Names that differ only in their last number",
}
GroupBy = str | Path | Mapping[Any, Hashable] | None


@dataclass(frozen=True, eq=False)
class Groups:
    of_image: Ints  # numbered from 0
    count: int
    effective: float  # so many groups of equal size would tell as much (Kish)
    named: bool  # by the user or the files, and not only by likeness

    @classmethod
    def of(cls, keys: Sequence[Hashable], objects: Ints, named: bool = False) -> "Groups":
        numbers: dict[Hashable, int] = {}
        of_image = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
        sizes = np.bincount(of_image, objects + 1)
        return cls(of_image, len(numbers), float(sizes.sum() ** 2 / (sizes**2).sum()), named)


def _table(path: Path) -> dict[str, str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        dialect = csv.Sniffer().sniff("\n".join(lines[:20]), ",;\t")
    except (OSError, UnicodeError, csv.Error):
        raise InputError(f"{path} cannot be read as a table of images and their groups.") from None
    return {row[0].strip(): row[1].strip() for row in csv.reader(lines, dialect) if len(row) > 1}


def _listed_key(image: ImageInfo, listed: Mapping[Any, Hashable]) -> Hashable:
    name = PurePosixPath(image_name(image))
    for key in str(name), image.id, str(image.id), name.name, name.stem:
        if key in listed:
            return listed[key]
    raise InputError(f"group_by gives no group for the image {name}.")


def _matched_key(name: str, pattern: str) -> Hashable:
    try:
        found = re.search(pattern, name)
    except re.error as error:
        raise InputError(f"group_by is not a regular expression: {error}.") from None
    if not found:
        raise InputError(
            f"group_by {pattern!r} is not found in the image name {name!r}. Give"
            f" {', '.join(GROUPINGS)}, a CSV file of images and groups, or a regular expression."
        )
    return found.groups() or found.group()


def _named_keys(images: Sequence[ImageInfo], group_by: GroupBy) -> list[Hashable]:
    if isinstance(group_by, Path) or str(group_by).lower().endswith((".csv", ".tsv")):
        group_by = _table(Path(str(group_by)))
    if isinstance(group_by, Mapping):
        return [_listed_key(image, group_by) for image in images]
    if not isinstance(group_by, str):
        raise InputError("group_by must be a text, a path, or a dictionary from image to group.")
    names = [image_name(image).replace("\\", "/") for image in images]
    if group_by == "folder":
        return [PurePosixPath(name).parent for name in names]
    if group_by == "prefix":
        return [re.sub(r"\d+(?=\D*$)", "", str(PurePosixPath(n).with_suffix(""))) for n in names]
    return [_matched_key(name, group_by) for name in names]


def groups_of(evaluator: Evaluator, reference: Marked, group_by: GroupBy = None) -> Groups:
    """`reference` is what ordinary greedy NMS keeps."""
    images, objects = evaluator.truth.images, evaluator.objects_per_image
    if group_by == "none":
        return Groups.of(range(len(images)), objects)
    if group_by not in (None, "auto"):
        return Groups.of(_named_keys(images, group_by), objects, named=True)
    declared = [image.group for image in images]
    if all(declared):
        return Groups.of(declared, objects, named=True)
    leaders = near_duplicates(evaluator, reference).tolist()
    keys = [
        own or declared[leader] or leader for own, leader in zip(declared, leaders, strict=True)
    ]
    return Groups.of(keys, objects, named=any(declared))
