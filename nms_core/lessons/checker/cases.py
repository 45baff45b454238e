"""The scenes that an implementation is tried on: the traps first, then seeded random ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou
from nms_core.model.checks import Floats

RANDOM_SCENES = 60
_CLEARANCE = 1e-3  # between an IoU and the threshold, so that float32 arithmetic decides alike


class Case(NamedTuple):
    boxes: Floats
    scores: Floats
    value: float  # of the IoU threshold, or of sigma
    excuse: str = ""  # the convention that another answer shows, where one is legitimate

    def take(self, rows: Sequence[int]) -> "Case":
        return self._replace(boxes=self.boxes[list(rows)], scores=self.scores[list(rows)])


def _case(
    boxes: Sequence[Sequence[float]],
    scores: Sequence[float] = (),
    value: float = 0.5,
    excuse: str = "",
) -> Case:
    falling = [0.9, 0.8, 0.7, 0.6][: len(boxes)]
    return Case(np.array(boxes, float).reshape(-1, 4), np.array(scores or falling), value, excuse)


def _traps(method: str) -> Iterator[Case]:
    chain = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]]
    fan = [[0, 30, 100, 130], [40, 30, 140, 130], [40, 5, 140, 105], [40, 55, 140, 155]]
    yield _case(chain[:1])
    yield from (_case(chain[:2], value=value) for value in (0.5, 0.7))
    yield _case(chain[:2], [0.8, 0.9])
    yield _case([[0, 0, 40, 40], [80, 80, 120, 120]])  # apart in both directions
    yield _case([[400, 300, 440, 380], [450, 300, 490, 380]])  # overlap if read as x, y, w, h
    yield _case([[0, 0, 100, 100], [20, 20, 60, 60]])
    yield _case([[20, 20, 60, 60], [0, 0, 100, 100]])
    yield _case([[-90, -80, -10, -20], [-80, -80, 0, -20]])
    yield _case([[0, 0, 10, 10], [0, 0, 10, 5]])  # on the threshold
    yield _case([[0, 0, 9, 9], [0, 0, 9, 4]])  # on it if widths get 1 more
    yield _case([[0, 0, 100, 100], [30, 20, 30, 80]])  # no area
    yield _case(chain)
    yield _case(chain[:2], [0.5, 0.5])
    yield _case(chain, [0.5, 0.5, 0.5])
    yield _case([[0, 0, 10, 10]] * 3)
    yield from (_case(fan, value=value) for value in (0.2, 0.4, 0.5, 0.7))
    yield _case(
        np.divide(chain, 200).tolist(),
        excuse="It works in whole pixels, as OpenCV's integer rectangles do, so it is wrong for"
        " coordinates between 0 and 1.",
    )
    guarded = "It needs at least one box, as the original does, whose caller sees to that."
    yield _case([], excuse=guarded if method in ("fast", "matrix") else "")


def _random_scene(rng: np.random.Generator, count: int) -> Case:
    """Duplicates around a few objects, in whole pixels and no order, with distinct scores."""
    size = rng.choice([12, 60, 200])
    objects = rng.integers(max(1, count // 4), size=count)
    centres = rng.uniform(0, size * (1 + count**0.5 / 2), (count, 2))[objects]
    sides = size * rng.uniform(0.5, 1.5, (count, 2))[objects]
    corners = (centres + sides * rng.normal(0, 0.15, (count, 2))).round()
    sides = (sides * rng.uniform(0.7, 1.3, (count, 2))).round()
    boxes = np.hstack([corners, corners + sides])
    scores = rng.choice(np.arange(60, 1000), count, replace=False) / 1000
    value = float(rng.choice([0.3, 0.45, 0.5, 0.7]))
    near = np.zeros(count, bool)
    for wider in (boxes, boxes + np.repeat([0, 1], 2)):
        near |= np.triu(abs(box_iou(wider, wider) - value) < _CLEARANCE).any(axis=0)
    return Case(boxes[~near], scores[~near], value)


def cases(method: str, seed: int) -> list[Case]:
    rng = np.random.default_rng(seed)
    # One scene passes 64 boxes, where code that packs boxes into words changes course.
    counts = [*np.sort(rng.integers(3, 25, RANDOM_SCENES - 1)).tolist(), 90]
    return [*_traps(method), *(_random_scene(rng, count) for count in counts)]
