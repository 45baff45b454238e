"""The shapes of labelling tools (boxes, rotated boxes, polygons, masks) as one file's boxes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from nms_core.formats.common import rle
from nms_core.formats.common.parsed import Parsed, classes_of
from nms_core.model import ImageInfo
from nms_core.model.checks import Floats
from nms_core.model.corners import corners_of_upright
from nms_core.model.errors import InputError


class Drawn(NamedTuple):
    kind: Literal["box", "rotated", "outline", "mask"]
    points: Floats  # k × 2; a box's or a mask's are any that span it
    label: Any
    where: Callable[[], str]
    image: int = 0
    score: float | None = None
    ignored: bool = False
    group: Hashable | None = None  # shapes of one group and label are pieces of one object
    mask: rle.Rle | None = None


def ellipse(x: float, y: float, across: float, down: float) -> Floats:
    turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return np.column_stack([x + across * np.cos(turn), y + down * np.sin(turn)])


def rectangle(points: Any) -> Floats:
    """The four corners of the upright box around the points."""
    corners: Floats = corners_of_upright(rle.outline_box(points)[None])[0]
    return corners


def rotate(points: Floats, degrees: float, about: Any) -> Floats:
    """Clockwise on the picture."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned: Floats = (points - about) @ np.array([[cos, sin], [-sin, cos]]) + about
    return turned


def _polygon(shape: Drawn) -> Floats:
    return rectangle(shape.points) if shape.kind in ("box", "mask") else shape.points


def _objects(shapes: Sequence[Drawn]) -> list[list[Drawn]]:
    objects = defaultdict(list)
    for at, shape in enumerate(shapes):
        if shape.kind == "rotated" and len(shape.points) != 4:
            raise InputError(f"{shape.where()}: a rotated box needs four corners.")
        if len(shape.points) < (3 if shape.kind == "outline" else 2):
            raise InputError(f"{shape.where()}: too few points for this shape.")
        key = at if shape.group is None else (shape.image, shape.group, str(shape.label))
        objects[key].append(shape)
    return list(objects.values())


def _outline(pieces: list[Drawn]) -> Any:
    if any(piece.kind == "mask" for piece in pieces):
        return pieces[0].mask if len(pieces) == 1 else None
    return [_polygon(piece).ravel() for piece in pieces]


def to_parsed(images: list[ImageInfo], shapes: Sequence[Drawn]) -> Parsed:
    objects = _objects(shapes)
    firsts = [pieces[0] for pieces in objects]
    kinds = {shape.kind for shape in shapes}
    counts = [sum(len(piece.points) for piece in pieces) for pieces in objects]
    points = np.concatenate([np.empty((0, 2)), *(p.points for own in objects for p in own)])
    boxes = rle.outline_boxes(points, counts)
    parsed = Parsed(
        images,
        boxes,
        lambda row: firsts[row].where(),
        image_of=np.array([shape.image for shape in firsts], np.int64),
        classes=classes_of(shape.label for shape in firsts),
        ignored=np.array([any(piece.ignored for piece in pieces) for pieces in objects], bool),
        normalised=False,
        undecided=not shapes,
    )
    if shapes and all(shape.score is not None for shape in firsts):
        parsed.scores = np.array([shape.score for shape in firsts], np.float64)
    if kinds & {"outline", "mask"}:
        parsed.outlines = [_outline(pieces) for pieces in objects]
    elif "rotated" in kinds:
        parsed.boxes = np.array(
            [
                _polygon(pieces[0]) if len(pieces) == 1 else rectangle(box)
                for pieces, box in zip(objects, boxes, strict=True)
            ]
        )
    return parsed
