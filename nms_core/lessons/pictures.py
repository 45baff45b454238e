"""A backdrop for a scene without a photo: a cartoon of each object in its ground truth."""

from dataclasses import replace

import numpy as np

from nms_core.model import Scene
from nms_core.simulate import paint
from nms_core.simulate.silhouettes import SILHOUETTES, sprite

_LONGEST_SIDE = 900
_MOST_OBJECTS = 50


def illustrated(scene: Scene, seed: int = 0) -> Scene:
    """The scene as it is, unless it lacks a photo and all its objects can be drawn."""
    truth = scene.truth
    if scene.photo is not None or truth is None or not 0 < len(truth) <= _MOST_OBJECTS:
        return scene
    scale = _LONGEST_SIDE / max(scene.width, scene.height)
    size = round(scene.width * scale), round(scene.height * scale)
    frames = np.rint(truth.boxes * scale).astype(np.int64)
    extents = (frames[:, 2:] - frames[:, :2]).tolist()
    names = [truth.class_name(label) for label in truth.labels]
    inside = frames.min() >= 0 and (frames[:, 2:] <= size).all() and np.min(extents) > 1
    if not inside or not set(names) <= set(SILHOUETTES):
        return scene
    rng = np.random.default_rng(seed)
    sprites = [
        sprite(name, max(height, 64), rng).resize((width, height))
        for name, (width, height) in zip(names, extents, strict=True)
    ]
    return replace(scene, photo=paint(sprites, frames, size)[0])
