"""Roboflow's predictions: one response or a list of them. `x` and `y` are the centre."""

import re

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile
from nms_core.formats.common.parsed import Parsed, box_array, image_info, named_classes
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


def _parsed(source: Source, path: jsonfile.Path, response: _Response) -> Parsed:
    found, size = response.predictions, response.image or _Size()
    photo = found[0].image_path if found else None
    image = image_info(photo or source.image_id(*path), photo, size.width, size.height)
    parsed = Parsed(
        [image],
        box_array([(each.x, each.y, each.width, each.height) for each in found]),
        lambda row: jsonfile.place(source, *path, "predictions", row),
        "cxcywh",
        classes=named_classes([each.class_id for each in found], [each.name for each in found]),
        scores=np.array([each.confidence for each in found]),
        normalised=False,
    )
    if any(each.points for each in found):
        parsed.outlines = [
            [[(p.x, p.y) for p in each.points]] if each.points else None for each in found
        ]
    return parsed


def _read(source: Source) -> list[Parsed]:
    responses = jsonfile.decode_each(source, _Response)
    return [_parsed(source, path, response) for path, response in responses]


def _recognises(source: Source) -> bool:
    keys = jsonfile.keys(source)
    is_empty = re.search(r'"predictions"\s*:\s*\[\s*\]', source.opening_text)
    return "predictions" in keys and (keys >= {"x", "y", "confidence"} or bool(is_empty))


FORMAT = Format("Roboflow JSON", _recognises, _read)
