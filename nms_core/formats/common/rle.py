"""COCO's ways of writing a mask (polygons, run lengths, packed run lengths), to and from Masks."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import msgspec
import numpy as np

from nms_core.formats.common import limits
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks


class Rle(msgspec.Struct):
    size: tuple[int, int]  # height, width
    counts: str | list[int]


# Some tools write a single polygon without the list around it.
Segmentation: TypeAlias = Rle | list[list[float] | float]


def _unpack(packed: bytes) -> Ints:
    """Each character holds five bits and a flag for "more"; each run is relative to two before."""
    codes = np.frombuffer(packed, np.uint8).astype(np.int64) - 48
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise InputError("the mask's packed counts are damaged")
    ends = np.flatnonzero(codes < 32)
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1
    shifts = 5 * (np.arange(len(codes)) - np.repeat(starts, lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts)
    runs -= ((codes[ends] >> 4) & 1) << (5 * lengths)
    for alternate in (runs[1::2], runs[2::2]):
        np.cumsum(alternate, out=alternate)
    return runs


def _fill(outlines: list[Any], height: int, width: int) -> Ints:
    from pycocotools import mask as coco

    if not any(isinstance(outline, list) for outline in outlines):
        outlines = [outlines]
    if not all(isinstance(outline, list) and len(outline) % 2 == 0 for outline in outlines):
        raise InputError("a polygon must be a list of x, y pairs")
    polygons = [outline for outline in outlines if len(outline) >= 6]
    if not polygons:
        return np.array([height * width])
    # pycocotools visits every pixel of the outline, in 32-bit integers.
    points = np.concatenate(polygons).reshape(-1, 2)
    length = np.abs(np.diff(points, axis=0, prepend=0)).max(axis=1).sum()
    if not length <= limits.OUTLINE_PIXELS:
        raise InputError(
            f"the polygon is not finite, or is longer than {limits.OUTLINE_PIXELS:,} pixels"
        )
    return _unpack(coco.merge(coco.frPyObjects(polygons, height, width))["counts"])


def _runs(shape: Segmentation, height: int, width: int) -> Ints:
    if min(height, width) < 1 or height * width > limits.PIXELS:
        raise InputError(f"a mask must have from 1 to {limits.PIXELS:,} pixels")
    if not isinstance(shape, Rle):
        return _fill(shape, height, width)
    if isinstance(shape.counts, str):
        runs = _unpack(shape.counts.encode())
    else:
        runs = np.array([min(max(run, -1), limits.PIXELS + 1) for run in shape.counts], np.int64)
    if runs.sum() != height * width or runs.min() < 0 or runs.max() > height * width:
        raise InputError("the mask's runs do not add up to its size")
    return runs


def to_masks(
    shapes: Sequence[Segmentation], sizes: Sequence[Any], where: Callable[[int], str]
) -> Masks:
    """`sizes` has the (height, width) of each shape's image, which polygons need."""
    sizes = [s.size if isinstance(s, Rle) else size for s, size in zip(shapes, sizes, strict=True)]
    runs, total = [], 0
    for row, (shape, size) in enumerate(zip(shapes, sizes, strict=True)):
        try:
            runs.append(_runs(shape, *size).astype(np.uint32))
            total += len(runs[-1])
            if total > limits.MASK_RUNS:
                raise InputError(f"the masks have more than {limits.MASK_RUNS:,} runs of pixels")
        except InputError as error:
            raise InputError(f"{where(row)}: {error}.") from None
    starts = np.cumsum([0, *map(len, runs)], dtype=np.int64)
    flat = np.concatenate([np.empty(0, np.uint32), *runs])
    return Masks(flat, starts, np.array(sizes, np.int64).reshape(-1, 2))


def mask_box(masks: Masks, row: int) -> tuple[float, float, float, float]:
    """The corners around a mask's pixels; all 0 for an empty mask."""
    runs, height = masks.runs_of(row).astype(np.int64), masks.sizes[row, 0]
    lengths = runs[1::2]
    ends = runs.cumsum()[1::2][lengths > 0]
    if not len(ends):
        return 0, 0, 0, 0
    left, top = np.divmod(ends - lengths[lengths > 0], height)
    right, bottom = np.divmod(ends - 1, height)
    if (left != right).any():  # a run that goes on in the next column touches both edges
        return left[0], 0, right[-1] + 1, height
    return left[0], top.min(), right[-1] + 1, bottom.max() + 1


def outline_box(points: Any) -> Floats:
    """The corners around x, y pairs."""
    pairs = np.reshape(points, (-1, 2))
    return np.concatenate([pairs.min(axis=0), pairs.max(axis=0)])


def packed(masks: Masks) -> list[dict[str, Any]]:
    """Each mask as COCO's compressed RLE."""
    from pycocotools import mask as coco

    documents = []
    for row, size in enumerate(masks.sizes.tolist()):
        plain: Any = {"size": size, "counts": masks.runs_of(row).tolist()}
        encoded: Any = coco.frPyObjects(plain, *size)
        documents.append({"size": size, "counts": encoded["counts"].decode()})
    return documents
