"""Ultralytics' `Results.to_json()`: one image's list, a list of those, or its web API's reply."""

import re

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile
from nms_core.formats.common.part import Part, box_array, image_info, named_classes
from nms_core.formats.common.rle import outline_box
from nms_core.formats.common.source import Format, Source


class _Box(msgspec.Struct):
    x1: float
    y1: float
    x2: float
    y2: float
    x3: float | None = None  # a rotated box has four corners
    y3: float | None = None
    x4: float | None = None
    y4: float | None = None


class _Result(msgspec.Struct):
    box: _Box
    confidence: float
    class_id: int | None = msgspec.field(name="class", default=None)
    name: str | None = None


class _Image(msgspec.Struct):
    results: list[_Result]
    shape: tuple[float | None, float | None] = (None, None)  # height, width


class _Reply(msgspec.Struct):
    images: list[_Image]


def _part(source: Source, id: str, path: jsonfile.Path, image: _Image) -> Part:
    results = image.results
    corners = [msgspec.structs.astuple(result.box) for result in results]
    part = Part(
        [image_info(id, None, *reversed(image.shape))],
        box_array([box[:4] if None in box else outline_box(box) for box in corners]),
        lambda row: jsonfile.place(source, *path, row, "box"),
        classes=named_classes([r.class_id for r in results], [r.name for r in results]),
        scores=np.array([result.confidence for result in results]),
    )
    if any(None not in box for box in corners):
        part.notices.append("Rotated boxes were replaced by the upright boxes around them.")
    return part


def _read(source: Source) -> list[Part]:
    if not jsonfile.is_list(source):
        images = enumerate(jsonfile.decode(source, _Reply).images)
        return [_part(source, source.image_id(n), ("images", n, "results"), i) for n, i in images]
    if re.match(r"\s*\[\s*\[", source.opening_text):
        lists = enumerate(jsonfile.decode(source, list[list[_Result]]))
        return [_part(source, source.image_id(n), (n,), _Image(results)) for n, results in lists]
    return [_part(source, source.stem, (), _Image(jsonfile.decode(source, list[_Result])))]


def _recognises(source: Source) -> bool:
    return jsonfile.keys(source) >= {"box", "x1", "confidence"}


FORMAT = Format("Ultralytics JSON", _recognises, _read)
