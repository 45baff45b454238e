"""A backdrop for a scene without a photo: a cartoon of each object in its ground truth.

It is drawn with NumPy alone, because the static site makes new exercises in the browser.
"""

import struct
import zlib
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nms_core.model import Scene
from nms_core.model.checks import Floats
from nms_core.simulate.silhouettes import FROM_ABOVE, SILHOUETTES, Stroke

Pixels = NDArray[np.uint8]  # height × width × RGB

_LONGEST_SIDE = 900
_MOST_OBJECTS = 50
_SKY, _GRASS, _TARMAC = "#d5e4ee", "#d5dec5", "#dfe2e6"


def _rgb(colour: str) -> Pixels:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def _png(pixels: Pixels) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, _ = pixels.shape
    unfiltered = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(unfiltered.tobytes(), 4))
    return b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b"")


def _draw(pixels: Pixels, strokes: list[Stroke], corners: Floats) -> None:
    """Stretch the strokes to fill a box, whose corners go clockwise from the top left."""
    ends = np.array(
        [np.add(p, side * s.radius) for s in strokes for p in s.points for side in (-1, 1)]
    )
    low, extent = ends.min(axis=0), np.ptp(ends, axis=0)
    origin = corners[3]
    to_picture = (corners[[2, 0]] - origin) / extent[:, None]
    to_stroke, sharpness = np.linalg.inv(to_picture), np.hypot(*to_picture.T).min()
    for colour, radius, points in strokes:
        for start, end in pairwise(np.array([points[0], *points]) - low):
            placed = origin + np.array([start, end]) @ to_picture
            margin = radius * abs(to_picture).sum(axis=0) + 1
            window = np.array([placed.min(axis=0) - margin, placed.max(axis=0) + margin])
            (x1, y1), (x2, y2) = window.clip(0, pixels.shape[1::-1]).astype(int)
            centres = np.stack(np.meshgrid(np.arange(x1, x2), np.arange(y1, y2)), axis=-1) + 0.5
            offsets, run = (centres - origin) @ to_stroke - start, end - start
            along = (offsets @ run / max(run @ run, 1e-12)).clip(0, 1)
            distance = np.linalg.norm(offsets - along[..., None] * run, axis=-1)
            cover = ((radius - distance) * sharpness + 0.5).clip(0, 1)[..., None]
            patch = pixels[y1:y2, x1:x2]
            patch[:] = np.rint(patch * (1 - cover) + _rgb(colour) * cover)


def drawn(scene: Scene, seed: int = 0) -> bytes | None:
    """A PNG of the scene's ground truth, or None unless all its objects can be drawn."""
    truth = scene.truth
    if truth is None or not 0 < len(truth) <= _MOST_OBJECTS:
        return None
    scale = _LONGEST_SIDE / max(scene.width, scene.height)
    width, height = (max(round(side * scale), 1) for side in (scene.width, scene.height))
    cartoons = SILHOUETTES if truth.corners is None else FROM_ABOVE
    outlines = scale * truth.outlines
    sides = np.linalg.norm(outlines[:, 1:3] - outlines[:, :2], axis=-1)
    names = [truth.class_name(label) for label in truth.labels]
    if sides.min() <= 1 or not set(names) <= set(cartoons):
        return None
    pixels, feet = np.empty((height, width, 3), np.uint8), truth.boxes[:, 3] * scale
    if truth.corners is None:
        horizon = max(int(feet.min() * 0.7), 0)
        pixels[:horizon], pixels[horizon:] = _rgb(_SKY), _rgb(_GRASS)
    else:
        pixels[:] = _rgb(_TARMAC)
        lying = sides[:, 0] >= sides[:, 1]
        outlines[~lying] = np.roll(outlines[~lying], 1, axis=1)
    rng = np.random.default_rng(seed)
    for row in np.argsort(feet, kind="stable"):
        _draw(pixels, cartoons[names[row]](rng), outlines[row])
    return _png(pixels)


def illustrated(scene: Scene, seed: int = 0) -> Scene:
    """The scene as it is, unless it lacks a photo and one can be drawn."""
    photo = drawn(scene, seed) if scene.photo is None else None
    return scene if photo is None else replace(scene, photo=photo)
