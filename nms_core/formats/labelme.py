"""LabelMe JSON, one file an image. `imagePath` is only ever a name to match a photo by."""

import math
from functools import partial
from typing import Any

import msgspec
import numpy as np

from nms_core.formats.common import drawn, jsonfile
from nms_core.formats.common.drawn import Drawn
from nms_core.formats.common.files import NamedFile, split_name
from nms_core.formats.common.parsed import Parsed, image_info, is_yes, rows_of_class, shown
from nms_core.formats.common.per_image import is_ignored, need_pixels, per_image, rounded, score_of
from nms_core.formats.common.source import Format, Source, Writer
from nms_core.model import Boxes, Dataset
from nms_core.model.errors import InputError

_KINDS: dict[str, Any] = {
    "rectangle": "box",
    "oriented_rectangle": "rotated",
    "rotation": "rotated",  # X-AnyLabeling's
    "polygon": "outline",
    "quadrilateral": "outline",
    "circle": "outline",
    "mask": "mask",
}
_UNLABELLED = "__ignore__"  # a region in which no box of any class counts
_NO_AREA = ("point", "points", "line", "linestrip")


class _Shape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    score: float | None = None
    difficult: bool | int | None = None
    flags: dict[str, Any] | None = None


class _LabelFile(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_data: bytes | None = None
    image_width: float | None = None
    image_height: float | None = None


def _drawn(source: Source, at: int, shape: _Shape) -> Drawn | None:
    where = partial(jsonfile.place, source, "shapes", at, "points")
    kind, points = (shape.shape_type or "polygon").strip().lower(), np.array(shape.points)
    if kind in _NO_AREA:
        return None
    if kind not in _KINDS:
        raise InputError(f"{where()}: {shown(kind)} is an unknown shape_type.")
    if kind == "circle" and len(points) > 1:
        radius = math.dist(*shape.points[:2])
        points = drawn.ellipse(*shape.points[0], radius, radius)
    flags = [shape.difficult, *((shape.flags or {}).get(key) for key in ("difficult", "ignore"))]
    ignored = shape.label == _UNLABELLED or any(map(is_yes, flags))
    return Drawn(_KINDS[kind], points, shape.label, where, 0, shape.score, ignored, shape.group_id)


def _read(source: Source) -> list[Parsed]:
    document = jsonfile.decode(source, _LabelFile)
    shapes = [_drawn(source, at, shape) for at, shape in enumerate(document.shapes)]
    _, stem, suffix = split_name(document.image_path or "")
    image = image_info(
        stem or source.stem, stem + suffix, document.image_width, document.image_height
    )
    parsed = drawn.to_parsed([image], [shape for shape in shapes if shape is not None])
    parsed.scope, parsed.crowd = source.folder, rows_of_class(parsed.classes, _UNLABELLED)
    if any(shape is None for shape in shapes):
        parsed.left_out = "points or lines"
    if document.image_data:
        parsed.photos.append(NamedFile(image.file_name or f"{image.id}.jpg", document.image_data))
    return [parsed]


def _shape(items: Boxes, row: int) -> dict[str, Any]:
    points = items.coordinates[row].reshape(-1, 2)
    score = score_of(items, row)
    return {
        "label": items.class_name(items.labels[row]),
        "points": rounded(points).tolist(),
        "group_id": None,
        "shape_type": "rectangle" if items.corners is None else "oriented_rectangle",
        "flags": {"ignore": True} if is_ignored(items, row) else {},
        **({} if score is None else {"score": score}),
    }


def _write(dataset: Dataset[Any]) -> dict[str, bytes]:
    need_pixels(dataset)
    return {
        name: msgspec.json.encode(
            {
                "version": "6.0.0",
                "flags": {},
                "shapes": [_shape(items, row) for row in range(len(items))],
                "imagePath": image.file_name or name.removesuffix(".json") + ".jpg",
                "imageData": None,
                "imageHeight": image.height,
                "imageWidth": image.width,
            }
        )
        for name, image, items in per_image(dataset, ".json")
    }


FORMAT = Format("LabelMe", lambda source: "shapes" in jsonfile.keys(source), _read)
WRITER = Writer("LabelMe", None, _write, frozenset({"ignored"}))
