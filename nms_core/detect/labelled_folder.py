"""The photos and labels that an Ultralytics data.yaml names. Its `download` entry is never run."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from nms_core.detect.run import short_names
from nms_core.formats import NamedFile
from nms_core.formats.common import limits
from nms_core.formats.common.files import DiskFile, File, gather
from nms_core.formats.common.photos import is_photo
from nms_core.model.errors import InputError


class Split(NamedTuple):
    photos: list[File]
    labels: list[NamedFile]  # one for each photo, named alike; empty where a photo has no objects


def _entries(path: Path) -> dict[str, Any]:
    limits.check(path.stat().st_size, limits.NAMES_BYTES, "bytes", str(path))
    try:
        entries = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(entries, dict):
        raise InputError(f"{path} is not a data.yaml: it needs an entry such as val: images/val.")
    return entries


def _locate(path: Path, root: str, entry: str) -> Path:
    """A set that has been moved still lies beside its data.yaml. Roboflow writes a spare ../."""
    roots = path.parent / root, Path(root or path.parent), path.parent
    places = [folder / tail for folder in roots for tail in (entry, entry.removeprefix("../"))]
    for place in places:
        if place.exists():
            return Path(os.path.abspath(place))
    raise InputError(f"{path} names the photos {entry}, but there is no {places[0]}.")


def _photos_at(place: Path) -> list[File]:
    """A folder, or a text file with one path a line."""
    if place.is_dir():
        return [file for file in gather(place) if is_photo(file.name)]
    lines = place.read_text("utf-8-sig", "surrogateescape").splitlines()
    listed = [Path(line.strip()) for line in lines if is_photo(line.strip())]
    paths = [place.parent / one if (place.parent / one).exists() else one for one in listed]
    return gather(paths)


def _label_path(photo: str) -> Path:
    """The last folder called images is called labels. Without one, labels lie beside photos."""
    swapped = f"{os.sep}labels{os.sep}".join(photo.rsplit(f"{os.sep}images{os.sep}", 1))
    return Path(swapped).with_suffix(".txt")


def read_split(path: Path, split: str = "val") -> Split:
    entries = _entries(path)
    listed = entries.get(split) or (entries.get("validation") if split == "val" else None)
    if not listed:
        raise InputError(f"{path} names no photos under {split}. Choose another with --split.")
    root = str(entries.get("path") or "")
    files = [
        file
        for entry in (listed if isinstance(listed, list) else [listed])
        for file in _photos_at(_locate(path, root, str(entry)))
    ]
    sizes = {os.path.abspath(file.path): file.size for file in files if isinstance(file, DiskFile)}
    if not sizes:
        raise InputError(f"There are no photos where {path} says that {split} lies.")
    label_paths = list(map(_label_path, sizes))
    if not any(map(Path.is_file, label_paths)):
        raise InputError(f"No photo of {path} has a label file, such as {label_paths[0]}.")
    located = [DiskFile(Path(at).as_posix(), size, at) for at, size in sizes.items()]
    names = short_names(located)
    photos: list[File] = [
        replace(file, name=name) for file, name in zip(located, names, strict=True)
    ]
    labels = [
        NamedFile(f"{os.path.splitext(name)[0]}.txt", own.read_bytes() if own.is_file() else b"")
        for name, own in zip(names, label_paths, strict=True)
    ]
    return Split(photos, labels)
