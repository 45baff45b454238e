"""Read the files that detectors and labelling tools write, and write them back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nms_core.formats.coco import to_coco
    from nms_core.formats.common.boxes import BOX_FORMATS
    from nms_core.formats.common.cells import safe_cell
    from nms_core.formats.common.columns import COLUMN_ROLES
    from nms_core.formats.common.files import NamedFile, pasted
    from nms_core.formats.common.photos import Photos, find_photos
    from nms_core.formats.common.questions import Reading, TablePreview, UnclearReading
    from nms_core.formats.common.reading import Loaded, load, load_apart, read
    from nms_core.formats.common.writing import write
    from nms_core.formats.delimited import to_csv

# Imported on first use, so that opening a scene does not load every other format.
_HOMES = {
    "coco": "to_coco",
    "common.boxes": "BOX_FORMATS",
    "common.cells": "safe_cell",
    "common.columns": "COLUMN_ROLES",
    "common.files": "NamedFile pasted",
    "common.photos": "Photos find_photos",
    "common.questions": "Reading TablePreview UnclearReading",
    "common.reading": "Loaded load load_apart read",
    "common.writing": "write",
    "delimited": "to_csv",
}

__all__ = [
    "BOX_FORMATS",
    "COLUMN_ROLES",
    "Loaded",
    "NamedFile",
    "Photos",
    "Reading",
    "TablePreview",
    "UnclearReading",
    "find_photos",
    "load",
    "load_apart",
    "pasted",
    "read",
    "safe_cell",
    "to_coco",
    "to_csv",
    "write",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
