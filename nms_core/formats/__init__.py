"""Read the files that detectors and labelling tools write; write CSV and COCO JSON."""

from nms_core.formats.common.boxes import BOX_FORMATS, UnsettledBoxFormat
from nms_core.formats.common.cells import safe_cell
from nms_core.formats.common.files import NamedFile, pasted
from nms_core.formats.common.photos import Photos, find_photos
from nms_core.formats.common.reading import Loaded, load, read
from nms_core.formats.common.writing import to_coco, to_csv, write

__all__ = [
    "BOX_FORMATS",
    "Loaded",
    "NamedFile",
    "Photos",
    "UnsettledBoxFormat",
    "find_photos",
    "load",
    "pasted",
    "read",
    "safe_cell",
    "to_coco",
    "to_csv",
    "write",
]
