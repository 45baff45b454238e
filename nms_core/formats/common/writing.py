"""Data sets to files, in any format that has a writer."""

from pathlib import Path
from typing import Any

from nms_core.formats.common.outputs import PathLike, write_file, write_folder
from nms_core.formats.common.per_image import one_score_a_row
from nms_core.formats.common.source import Writer
from nms_core.formats.registry import WRITERS
from nms_core.model import Dataset
from nms_core.model.errors import InputError

_BY_SUFFIX = {".csv": "csv", ".json": "coco", ".xml": "cvat"}


def check_suffix(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _BY_SUFFIX:
        raise InputError(
            f"{path}: the name must end in .csv, in .json for COCO JSON, or in .xml for CVAT."
        )
    return suffix


def writer_for(path: PathLike, format: str | None = None) -> Writer:
    if format is not None and format not in WRITERS:
        raise InputError(f"format must be one of {', '.join(WRITERS)}, not {format!r}.")
    return WRITERS[format or _BY_SUFFIX[check_suffix(path)]]


def left_out(dataset: Dataset[Any], keeps: frozenset[str]) -> list[str]:
    """What the data set has beyond boxes, classes and scores that a writer does not keep."""
    held = vars(dataset.items)
    has = {
        "masks": held["masks"] is not None,
        "crowd": "crowd" in held and held["crowd"].any(),
        "ignored": "ignored" in held and held["ignored"].any(),
        "sources": held.get("sources") is not None,
    }
    words = {"crowd": "crowd flags", "ignored": "the flags of ignored objects"}
    return [words.get(name, name) for name in has if has[name] and name not in keeps]


def write(dataset: Dataset[Any], path: PathLike, format: str | None = None) -> None:
    """`format` is a key of WRITERS; without one, the name's suffix chooses.

    Formats with a file for each image write a new folder.
    """
    writer = writer_for(path, format)
    content = writer.write(one_score_a_row(dataset))
    (write_file if writer.suffix else write_folder)(path, content)
