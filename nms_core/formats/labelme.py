"""LabelMe JSON, one file an image. `imagePath` is only ever a name to match a photo by."""

import math

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile, rle
from nms_core.formats.common.files import NamedFile, split_name
from nms_core.formats.common.part import Part, box_array, classes_of, image_info
from nms_core.formats.common.source import Format, Source
from nms_core.model.errors import InputError

# The fewest points of each shape that encloses an area. A mask's points are its box.
_POINTS = {"rectangle": 2, "mask": 2, "circle": 2, "polygon": 3, "rotation": 3}


class _Shape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    score: float | None = None


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_data: bytes | None = None
    image_width: float | None = None
    image_height: float | None = None


def _outline(shape: _Shape) -> list[float]:
    if shape.shape_type == "circle":
        (x, y), radius = shape.points[0], math.dist(*shape.points[:2])
        turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        points = np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn)])
    elif shape.shape_type in ("rectangle", "mask"):
        x1, y1, x2, y2 = rle.outline_box(shape.points)
        points = np.array([x1, y1, x2, y1, x2, y2, x1, y2])
    else:
        points = np.array(shape.points)
    return list(map(float, points.ravel()))


def _read(source: Source) -> list[Part]:
    document = jsonfile.decode(source, _Document)
    for shape in document.shapes:
        shape.shape_type = (shape.shape_type or "polygon").strip().lower()
    kept = [at for at, shape in enumerate(document.shapes) if shape.shape_type in _POINTS]
    shapes = [document.shapes[at] for at in kept]

    def where(row: int) -> str:
        return jsonfile.place(source, "shapes", kept[row], "points")

    for row, shape in enumerate(shapes):
        if len(shape.points) < _POINTS[str(shape.shape_type)]:
            raise InputError(f"{where(row)}: too few points for a {shape.shape_type}.")
    outlines = [_outline(shape) for shape in shapes]
    _, stem, suffix = split_name(document.image_path or "")
    image = image_info(
        stem or source.stem, stem + suffix, document.image_width, document.image_height
    )
    part = Part(
        [image],
        box_array([rle.outline_box(outline) for outline in outlines]),
        where,
        classes=classes_of(shape.label for shape in shapes),
        normalised=False,
        undecided=not shapes,
        scope=split_name(source.name)[0],
    )
    if shapes and all(shape.score is not None for shape in shapes):
        part.scores = np.array([shape.score for shape in shapes])
    kinds = {shape.shape_type for shape in shapes}
    if image.width and kinds - {"rectangle"} and "mask" not in kinds:
        sizes = [(image.height, image.width)] * len(shapes)
        part.masks = rle.to_masks([[outline] for outline in outlines], sizes, where)
    if len(shapes) < len(document.shapes):
        part.notices.append("LabelMe shapes with no area, such as points and lines, were left out.")
    if document.image_data:
        part.photos.append(NamedFile(image.file_name or f"{image.id}.jpg", document.image_data))
    return [part]


FORMAT = Format("LabelMe", lambda source: "shapes" in jsonfile.keys(source), _read)
