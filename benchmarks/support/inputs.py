"""Simulated inputs for the kernel benchmarks, and real ones where they are at hand."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import nms_core as nms
from nms_core.samples import LABELLED_SET

COCO = Path(__file__).parents[3] / "shared" / "coco"
LABELLED_SETS = {"bundled set": LABELLED_SET.truth.parent}
if COCO.exists():
    LABELLED_SETS["226,245 candidates"] = COCO


class Input(NamedTuple):
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray | None = None
    masks: np.ndarray | None = None
    sources: np.ndarray | None = None


def _around(rng: np.random.Generator, centres: np.ndarray, sizes: np.ndarray, count: int) -> Input:
    """Jittered copies of some objects, with scores that do not tie, even as float32."""
    chosen = rng.integers(len(centres), size=count)
    centres = centres[chosen] + rng.normal(0, 0.1, (count, 2)) * sizes[chosen]
    halves = sizes[chosen] * rng.lognormal(0, 0.1, (count, 2)) / 2
    boxes = np.hstack([centres - halves, centres + halves]).astype(np.float32)
    return Input(boxes, ((rng.permutation(count) + 1) / (count + 1)).astype(np.float32))


def clusters(rng: np.random.Generator, count: int) -> Input:
    """About 20 boxes per object, about 55 pixels across, on a canvas that grows with them."""
    objects = max(count // 20, 1)
    centres = 100 + rng.uniform(0, 110 * objects**0.5, (objects, 2))
    return _around(rng, centres, rng.uniform(30, 80, (objects, 2)), count)


def pile(rng: np.random.Generator, count: int) -> Input:
    return _around(rng, np.array([[300.0, 300.0]]), np.array([[200.0, 200.0]]), count)


def mixed_sizes(rng: np.random.Generator, count: int) -> Input:
    """Objects of about 8 pixels and, one in fifty, of up to half the canvas."""
    objects = count // 20
    canvas, sizes = 40 * objects**0.5, rng.uniform(4, 12, (objects, 2))
    sizes[::50] = rng.uniform(0.1, 0.5, sizes[::50].shape) * canvas
    return _around(rng, canvas + rng.uniform(0, canvas, (objects, 2)), sizes, count)


def anchors(rng: np.random.Generator, count: int) -> Input:
    """A detector's output with no score threshold: boxes of all sizes, all over 640 × 640."""
    strides = rng.choice([8, 16, 32], (count, 1), p=np.array([16, 4, 1]) / 21)
    sizes = strides * rng.lognormal(1, 0.4, (count, 2))
    return _around(rng, rng.uniform(0, 640, (count, 2)), sizes, count)


def whole_pixels(rng: np.random.Generator, count: int) -> Input:
    """OpenCV's Soft-NMS takes integer boxes only."""
    scene = clusters(rng, count)
    return scene._replace(boxes=scene.boxes.round())


def as_float64(rng: np.random.Generator, count: int) -> Input:
    return Input(*(array.astype(np.float64) for array in clusters(rng, count)[:2]))


def rotated(rng: np.random.Generator, count: int) -> Input:
    """As cxcywhr: about 20 boxes for each object, which is long, narrow and turned any way."""
    objects = max(count // 20, 1)
    centres = 100 + rng.uniform(0, 110 * objects**0.5, (objects, 2))
    shapes = rng.uniform((50, 20, -np.pi / 2), (100, 40, np.pi / 2), (objects, 3))
    boxes = np.hstack([centres, shapes])[rng.integers(objects, size=count)]
    boxes += rng.normal(0, (3, 3, 4, 2, 0.06), (count, 5))
    return clusters(rng, count)._replace(boxes=boxes.astype(np.float32))


def three_models(rng: np.random.Generator, count: int) -> Input:
    """Normalised boxes of 3 classes, about one from each model for each object."""
    objects = count // 3
    centres, sizes = rng.uniform(0.1, 0.9, (objects, 2)), rng.uniform(0.02, 0.06, (objects, 2))
    scene = _around(rng, centres, sizes, count)
    labels = (scene.boxes[:, 0] * 20).astype(int) % 3
    return Input(
        scene.boxes, rng.random(count, np.float32), labels, None, rng.integers(3, size=count)
    )


def ellipses(rng: np.random.Generator, count: int) -> Input:
    """Masks of 200 × 304, the size of SOLOv2's mask features."""
    objects = count // 20
    centres = rng.uniform(30, (274, 170), (objects, 2))
    scene = _around(rng, centres, rng.uniform(30, 80, (objects, 2)), count)
    x1, y1, x2, y2 = scene.boxes.T[:, :, None, None]
    y, x = np.ogrid[:200, :304]
    inside = ((2 * x - x1 - x2) / (x2 - x1)) ** 2 < 1 - ((2 * y - y1 - y2) / (y2 - y1)) ** 2
    return scene._replace(masks=inside)


def real_candidates() -> list[Input]:
    """A real detector's boxes before NMS, one input per image; none if the set is absent."""
    if not COCO.exists():
        return []
    images = nms.read(COCO / "candidates.json")
    inputs = []
    for image in (images[index] for index in range(len(images))):
        _, untied = np.unique(image.scores.astype(np.float32), return_index=True)
        image = image.take(np.sort(untied))  # the peers leave the order of ties open
        inputs.append(Input(image.boxes.astype("f4"), image.scores.astype("f4"), image.labels))
    return inputs
