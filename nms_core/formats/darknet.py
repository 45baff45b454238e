"""The JSON that Darknet's `-out` writes: frames of objects, with centres and sizes as fractions."""

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile
from nms_core.formats.common.parsed import Parsed, box_array, named_classes
from nms_core.formats.common.source import Format, Source
from nms_core.model import ImageInfo


class _RelativeBox(msgspec.Struct):
    center_x: float
    center_y: float
    width: float
    height: float


class _Detection(msgspec.Struct):
    relative_coordinates: _RelativeBox
    confidence: float
    class_id: int | None = None
    name: str | None = None


class _Frame(msgspec.Struct):
    objects: list[_Detection]
    frame_id: int = 0
    filename: str | None = None


def _read(source: Source) -> list[Parsed]:
    frames = jsonfile.decode_each(source, _Frame)
    objects = [found for _, frame in frames for found in frame.objects]
    image_of = np.repeat(np.arange(len(frames)), [len(frame.objects) for _, frame in frames])

    def where(row: int) -> str:
        first = int(np.searchsorted(image_of, image_of[row]))
        return jsonfile.place(source, *frames[image_of[row]][0], "objects", row - first)

    parsed = Parsed(
        [ImageInfo(frame.filename or frame.frame_id, frame.filename) for _, frame in frames],
        box_array([msgspec.structs.astuple(found.relative_coordinates) for found in objects]),
        where,
        "cxcywh",
        image_of,
        named_classes([found.class_id for found in objects], [found.name for found in objects]),
        np.array([found.confidence for found in objects]),
        normalised=True,
    )
    return [parsed]


def _recognises(source: Source) -> bool:
    keys = jsonfile.keys(source)
    return "objects" in keys and bool(keys & {"relative_coordinates", "frame_id"})


FORMAT = Format("Darknet JSON", _recognises, _read)
