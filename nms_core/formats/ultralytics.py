"""Ultralytics' `Results.to_json()`: one image's list, a list of those, or its web API's reply."""

import re
from typing import Any

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile
from nms_core.formats.common.columns import CORNER_NAMES
from nms_core.formats.common.parsed import Parsed, box_array, image_info, named_classes
from nms_core.formats.common.per_image import per_image, rounded, score_of
from nms_core.formats.common.source import Format, Source, Writer
from nms_core.model import Boxes, Dataset
from nms_core.model.errors import InputError


class _Corners(msgspec.Struct):
    x1: float
    y1: float
    x2: float
    y2: float
    x3: float | None = None  # a rotated box has four corners
    y3: float | None = None
    x4: float | None = None
    y4: float | None = None


class _Points(msgspec.Struct):
    x: list[float]
    y: list[float]


class _Result(msgspec.Struct):
    box: _Corners
    confidence: float
    class_id: int | None = msgspec.field(name="class", default=None)
    name: str | None = None
    segments: _Points | None = None


class _ImageResults(msgspec.Struct):
    results: list[_Result]
    shape: tuple[float | None, float | None] = (None, None)  # height, width


class _Reply(msgspec.Struct):
    images: list[_ImageResults]


def _parse(source: Source, id: str, path: jsonfile.Path, image: _ImageResults) -> Parsed:
    def where(row: int) -> str:
        return jsonfile.place(source, *path, row, "box")

    results = image.results
    boxes = [msgspec.structs.astuple(result.box) for result in results]
    counts = [8 - box.count(None) for box in boxes]
    for row, count in enumerate(counts):
        if count not in (4, 8) or count != counts[0]:
            raise InputError(f"{where(row)}: every box needs two corners, or every box four.")
    parsed = Parsed(
        [image_info(id, None, *reversed(image.shape))],
        np.reshape(boxes, (-1, 4, 2)) if 8 in counts else box_array([box[:4] for box in boxes]),
        where,
        classes=named_classes([r.class_id for r in results], [r.name for r in results]),
        scores=np.array([result.confidence for result in results]),
    )
    if any(result.segments for result in results):
        parsed.outlines = [
            r.segments and [[*zip(r.segments.x, r.segments.y, strict=False)]] for r in results
        ]
    return parsed


def _read(source: Source) -> list[Parsed]:
    if not jsonfile.is_list(source):
        images = enumerate(jsonfile.decode(source, _Reply).images)
        return [_parse(source, source.image_id(n), ("images", n, "results"), i) for n, i in images]
    if re.match(r"\s*\[\s*\[", source.opening_text):
        lists = enumerate(jsonfile.decode(source, list[list[_Result]]))
        return [
            _parse(source, source.image_id(n), (n,), _ImageResults(results)) for n, results in lists
        ]
    return [_parse(source, source.stem, (), _ImageResults(jsonfile.decode(source, list[_Result])))]


def _recognises(source: Source) -> bool:
    """With keys of the user's own, such as the image's name, it is a table of records."""
    keys = jsonfile.keys(source)
    own = {"name", "class", "confidence", "box", "track_id", "segments", "keypoints", "visible"}
    is_table = jsonfile.is_list(source) and keys - own - {*CORNER_NAMES, "x", "y"}
    return keys >= {"box", "x1", "confidence"} and not is_table


def _result(items: Boxes, row: int) -> dict[str, Any]:
    values = items.coordinates[row].ravel()
    score = score_of(items, row)
    return {
        "name": items.class_name(items.labels[row]),
        "class": int(items.labels[row]),
        **({} if score is None else {"confidence": score}),
        "box": dict(zip(CORNER_NAMES, rounded(values).tolist(), strict=False)),
    }


def _write(dataset: Dataset[Any]) -> dict[str, bytes]:
    return {
        name: msgspec.json.encode([_result(items, row) for row in range(len(items))])
        for name, _, items in per_image(dataset, ".json")
    }


FORMAT = Format("Ultralytics JSON", _recognises, _read)
WRITER = Writer("Ultralytics JSON", None, _write)
