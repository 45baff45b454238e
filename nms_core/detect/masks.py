"""Masks from a segmentation head: a weighted sum of prototypes, cut to the box."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common.head_layouts import Array
from nms_core.formats.common.heads import Placement
from nms_core.formats.common.parsed import Size
from nms_core.model.checks import Flags, Floats, Ints

Weights = NDArray[np.float32]


class Patch(NamedTuple):
    """The part of a mask that lies within its box."""

    left: int
    top: int
    columns: Flags  # width × height: column by column, as run lengths go

    def runs(self, image_size: Size) -> Ints:
        """COCO's run lengths over the whole image."""
        width, height = self.columns.shape
        framed = np.zeros((width, height + 2), bool)
        framed[:, 1:-1] = self.columns
        column, line = np.divmod(np.flatnonzero(framed[:, 1:] != framed[:, :-1]), height + 1)
        edges = (self.left + column) * image_size[1] + self.top + line
        if height == image_size[1]:  # a run can then go on in the next column
            edges, counts = np.unique(edges, return_counts=True)
            edges = edges[counts == 1]
        pixels = math.prod(image_size)
        bounds = np.concatenate([[0], edges[edges < pixels], [pixels]])
        return bounds[1:] - bounds[:-1]


def _bilinear(source: int, target: int) -> Weights:
    """The target × source matrix that resizes a line of pixels."""
    position = np.clip((np.arange(target) + 0.5) * source / target - 0.5, 0, source - 1)
    return np.maximum(1 - np.abs(position[:, None] - np.arange(source)), 0).astype(np.float32)


class _Axis:
    """Prototype cells to image pixels along one axis: enlarge, cut the padding off, resize."""

    def __init__(self, cells: int, enlarged: int, content: slice, pixels: int) -> None:
        inside = _bilinear(cells, enlarged)[content]
        self.weights = _bilinear(len(inside), pixels) @ inside
        self._first = (self.weights > 0).argmax(axis=1)
        self._end = cells - (self.weights[:, ::-1] > 0).argmax(axis=1)

    def cells_under(self, start: int, stop: int) -> slice:
        return slice(self._first[start], self._end[stop - 1])


def _axes(cells: Size, input_size: Size, placement: Placement, image_size: Size) -> list[_Axis]:
    starts, lengths = placement[:2], placement[2:4]
    # Ultralytics enlarges just enough for the padding to end between two cells.
    step = math.gcd(input_size[0] // cells[0] or 1, *starts, *lengths)
    return [
        _Axis(count, side // step, slice(start // step, (start + length) // step), pixels)
        for count, side, start, length, pixels in zip(
            cells, input_size, starts, lengths, image_size, strict=True
        )
    ]


def patches(
    prototypes: Array,
    coefficients: Array,
    boxes: Floats,
    input_size: Size,
    placement: Placement,
    image_size: Size,
) -> Iterator[Patch]:
    """The mask of each box, in the image's pixels. `prototypes` is k × height × width."""
    cells = np.ascontiguousarray(prototypes.T)
    across, down = _axes(cells.shape[:2], input_size, placement, image_size)
    bounds = np.clip(np.ceil(boxes), 0, image_size * 2).astype(int).tolist()
    is_new = np.diff(np.hstack([boxes, coefficients]), axis=0, prepend=np.nan).any(axis=1)
    patch = nothing = Patch(0, 0, np.zeros((0, 0), bool))
    for (left, top, right, bottom), weights, new in zip(
        bounds, coefficients, np.ravel(is_new), strict=True
    ):
        if left >= right or top >= bottom:
            patch = nothing
        elif new:  # otherwise it is the last box under another class
            columns, lines = across.cells_under(left, right), down.cells_under(top, bottom)
            logits = across.weights[left:right, columns] @ (cells[columns, lines] @ weights)
            patch = Patch(left, top, logits @ down.weights[top:bottom, lines].T > 0)
        yield patch
