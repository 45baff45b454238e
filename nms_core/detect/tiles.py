"""The windows through which a model sees a photo: all of it, its tiles, and their mirror images."""

from typing import NamedTuple

import numpy as np

from nms_core.detect.masks import Patch
from nms_core.detect.model import Pixels
from nms_core.formats.common import limits
from nms_core.formats.common.parsed import Size
from nms_core.model.checks import Floats

MOST_TILES = 10_000


class Window(NamedTuple):
    name: str  # the source of its candidates
    left: int
    top: int
    width: int
    height: int
    flipped: bool = False

    def cut(self, pixels: Pixels) -> Pixels:
        part = pixels[self.top : self.top + self.height, self.left : self.left + self.width]
        return np.ascontiguousarray(part[:, ::-1] if self.flipped else part)

    def shapes_in_photo(self, shapes: Floats) -> Floats:
        """For boxes (n × 4) or corners (n × 4 × 2) that were found in the window."""
        points = shapes.reshape(len(shapes), 2 * (shapes.ndim - 1), 2)
        if self.flipped:
            points = points * (-1, 1) + (self.width, 0)
            if shapes.ndim == 2:
                points[..., 0] = points[:, ::-1, 0]
        return (points + self[1:3]).reshape(shapes.shape)

    def patch_in_photo(self, patch: Patch) -> Patch:
        left, columns = patch.left, patch.columns
        if self.flipped:
            left, columns = self.width - left - len(columns), columns[::-1]
        return Patch(self.left + left, self.top + patch.top, columns)


def _starts(side: int, tile: int, overlap: float) -> list[int]:
    """As SAHI slices: even steps, with the last tile moved back to end at the edge."""
    last = max(side - tile, 0)
    return [*range(0, last, tile - int(overlap * tile)), last]


def windows(size: Size, tile: Size | None, overlap: float, flip: bool) -> list[Window]:
    """The whole photo comes first: it finds the objects that are larger than a tile."""
    found = [Window("whole", 0, 0, *size)]
    if tile is not None and (tile[0] < size[0] or tile[1] < size[1]):
        lefts, tops = (_starts(size[axis], tile[axis], overlap) for axis in (0, 1))
        limits.check(len(lefts) * len(tops), MOST_TILES, "tiles", "The photo")
        width, height = map(min, size, tile)
        found += [
            Window(f"tile {line}-{column}", left, top, width, height)
            for line, top in enumerate(tops, 1)
            for column, left in enumerate(lefts, 1)
        ]
    if flip:
        found += [one._replace(name=f"{one.name} flipped", flipped=True) for one in found]
    return found
