"""Roboflow's predictions: one response or a list of them. `x` and `y` are the centre."""

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile, rle
from nms_core.formats.common.part import Part, box_array, image_info, named_classes
from nms_core.formats.common.source import Format, Source


class _Point(msgspec.Struct):
    x: float
    y: float


class _Prediction(_Point):
    width: float
    height: float
    confidence: float
    name: str | None = msgspec.field(name="class", default=None)
    class_id: int | None = None
    image_path: str | None = None
    points: list[_Point] | None = None


class _Size(msgspec.Struct):
    width: float | None = None
    height: float | None = None


class _Response(msgspec.Struct):
    predictions: list[_Prediction]
    image: _Size | None = None


def _part(source: Source, path: jsonfile.Path, response: _Response) -> Part:
    found, size = response.predictions, response.image or _Size()
    photo = found[0].image_path if found else None
    image = image_info(photo or source.image_id(*path), photo, size.width, size.height)
    part = Part(
        [image],
        box_array([(each.x, each.y, each.width, each.height) for each in found]),
        lambda row: jsonfile.place(source, *path, "predictions", row),
        "cxcywh",
        classes=named_classes([each.class_id for each in found], [each.name for each in found]),
        scores=np.array([each.confidence for each in found]),
        normalised=False,
    )
    if image.width and found and all(each.points for each in found):
        outlines: list[rle.Segmentation] = [
            [value for point in each.points or () for value in (point.x, point.y)] for each in found
        ]
        part.masks = rle.to_masks(outlines, [(image.height, image.width)] * len(found), part.where)
    return part


def _read(source: Source) -> list[Part]:
    responses = jsonfile.decode_each(source, _Response)
    return [_part(source, path, response) for path, response in responses]


FORMAT = Format("Roboflow JSON", lambda source: "predictions" in jsonfile.keys(source), _read)
