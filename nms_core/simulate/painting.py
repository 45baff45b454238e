"""The picture of a simulated crowd."""

import io

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from nms_core.model.checks import Ints
from nms_core.simulate.silhouettes import SILHOUETTES

_OVERSAMPLING = 3


def sprite(name: str, person_height: float, rng: Generator) -> Image.Image:
    """One object in a random pose and colour, on a transparent ground that just holds it."""
    strokes = SILHOUETTES[name](rng)
    scale = person_height * _OVERSAMPLING
    axes = np.array([rng.choice([-scale, scale]), -scale])
    lines = [(np.array(stroke.points) * axes, stroke.radius * scale) for stroke in strokes]
    low = np.min([points.min(axis=0) - radius for points, radius in lines], axis=0)
    high = np.max([points.max(axis=0) + radius for points, radius in lines], axis=0)
    width, height = np.ceil(high - low).astype(int).tolist()
    picture = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(picture)
    for stroke, (points, radius) in zip(strokes, lines, strict=True):
        joints = [(x, y) for x, y in (points - low).tolist()]
        pen.line(joints, stroke.colour, round(2 * radius))
        for joint in joints:
            pen.circle(joint, radius, stroke.colour)
    return picture.reduce(_OVERSAMPLING)


def paint(
    sprites: list[Image.Image], frames: Ints, size: tuple[int, int]
) -> tuple[bytes, NDArray[np.int16], Ints]:
    """The picture, which object shows at each [x, y] (-1 for none), and each one's whole area."""
    width, height = size
    horizon = int(frames[:, 3].min() * 0.7)
    picture = Image.new("RGB", size)
    fade = Image.linear_gradient("L").resize((1, 256))
    for top, bottom, *colours in (
        (0, horizon, "#c5dbec", "#f1f3ee"),
        (horizon, height, "#dde5cf", "#c8d4b6"),
    ):
        column = ImageOps.colorize(fade, colours[0], colours[1]).resize((1, bottom - top))
        picture.paste(column.resize((width, bottom - top), Image.Resampling.NEAREST), (0, top))
    pen = ImageDraw.Draw(picture)
    for x1, y1, x2, y2 in frames.tolist():
        pen.ellipse((x1, y2 - (y2 - y1) * 0.04, x2, y2 + (y2 - y1) * 0.02), "#b8c4a8")

    owners = np.full(size, -1, np.int16)
    areas = np.empty(len(sprites), np.int64)
    for row in np.argsort(frames[:, 3], kind="stable"):
        x1, y1, x2, y2 = frames[row].tolist()
        picture.paste(sprites[row], (x1, y1), sprites[row])
        inside = np.asarray(sprites[row].getchannel("A")).T > 127
        owners[x1:x2, y1:y2][inside] = row
        areas[row] = inside.sum()
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=88)
    return file.getvalue(), owners, areas
