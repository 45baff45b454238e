"""Seeded inputs that stress the neighbour search, and settings to run them with."""

import numpy as np
from hypothesis import strategies as st

import nms_core as nms


def _boxes(centres, sizes):
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def clusters(rng, count):
    objects = rng.uniform(-100, 100 * (count / 10) ** 0.5, (count // 10 + 1, 2))
    centres = objects[rng.integers(len(objects), size=count)] + rng.normal(0, 6, (count, 2))
    return _boxes(centres, rng.uniform(40, 70, (count, 2)))


def pile(rng, count):
    return _boxes(rng.normal(0, 10, (count, 2)), rng.uniform(80, 120, (count, 2)))


def every_size(rng, count):
    sizes = np.exp(rng.uniform(-3, 8, (count, 1)) + rng.normal(0, 0.3, (count, 2)))
    return _boxes(rng.normal(0, 1, (count, 2)) * sizes + 50, sizes)


def slivers(rng, count):
    sizes = np.exp(rng.uniform(0, 6, (count, 2))) * (rng.random((count, 2)) > 0.05)
    return _boxes(rng.uniform(0, 900, (count, 2)), sizes)


def far_apart(rng, count):
    return clusters(rng, count) + rng.choice([0, 0, -1e7, 1e13], (count, 1))


def lattice(rng, count):
    """Whole numbers, so that boxes coincide, touch edge to edge and sit on thresholds."""
    low = rng.integers(0, 3 + int(count**0.5), (count, 2))
    return np.hstack([low, low + rng.integers(0, 5, (count, 2))]) * 4.0


LAYOUTS = (clusters, pile, every_size, slivers, far_apart, lattice)


def scene(seed, count, layout=clusters, classes=3):
    rng = np.random.default_rng(seed)
    return layout(rng, count), rng.uniform(0.01, 1, count), rng.integers(classes, size=count)


def blobs(seed, count):
    rng = np.random.default_rng(seed)
    y, x = np.ogrid[:37, :45]
    centre_y, centre_x, radius = rng.uniform(0, (37, 45, 22), (count, 3)).T[..., None, None]
    inside = np.hypot(y - centre_y, x - centre_x) < radius - 2
    return inside & (rng.random(inside.shape) < 0.95)


scenes = st.builds(scene, st.integers(0, 2**32), st.integers(0, 40), st.sampled_from(LAYOUTS))

_VALUES = {
    "iou_threshold": [0.0, 0.11, 0.3, 0.5, 0.73, 1.0],
    "sigma": [0.1, 0.5, 2.0],
    "beta": [0.6, 1.0],
    "score_threshold": [None, 0.0, 0.05, 0.4],
    "overlap": ["iou", "ios"],
    "weights": [None],
    "top_k": [None, None, 1, 7],
    "max_detections": [None, None, 1, 5],
}


def settings_for(method):
    return st.fixed_dictionaries(
        {
            name: st.sampled_from(_VALUES.get(name) or setting.choices)
            for name, setting in nms.METHODS[method].settings.items()
        }
    )
