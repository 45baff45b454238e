"""COCO's ways of writing a mask (polygons, run lengths, packed run lengths), to and from Masks."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import msgspec
import numpy as np

from nms_core.formats.common import limits
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_BATCH_MASKS = 32


class Rle(msgspec.Struct):
    size: tuple[int, int]  # height, width
    counts: str | list[int]


# Some tools write a single polygon without the list around it.
Segmentation: TypeAlias = Rle | list[list[float] | float]


def _unpack(each: list[bytes]) -> list[Ints]:
    """Each character holds five bits and a flag for "more"; each run is relative to two before."""
    codes = np.frombuffer(b"".join(each), np.uint8).astype(np.int64) - 48
    lasts = np.cumsum([*map(len, each)]) - 1
    if not all(each) or codes.min() < 0 or codes.max() > 63 or (codes[lasts] & 32).any():
        raise InputError("the mask's packed counts are damaged")
    ends = np.flatnonzero(codes < 32)
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1
    shifts = 5 * (np.arange(len(codes)) - np.repeat(starts, lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts)
    runs -= ((codes[ends] >> 4) & 1) << (5 * lengths)
    edges = [0, *ends.searchsorted(lasts, "right").tolist()]
    masks = [runs[start:end] for start, end in pairwise(edges)]
    for own in masks:
        for alternate in (own[1::2], own[2::2]):
            alternate.cumsum(out=alternate)
    return masks


def _fill(outlines: list[Any], height: int, width: int) -> bytes | Ints:
    from pycocotools import mask as coco

    if not any(isinstance(outline, list | np.ndarray) for outline in outlines):
        outlines = [outlines]
    if not all(isinstance(each, list | np.ndarray) and len(each) % 2 == 0 for each in outlines):
        raise InputError("a polygon must be a list of x, y pairs")
    polygons = [outline for outline in outlines if len(outline) >= 6]
    if not polygons:
        return np.array([height * width])
    # pycocotools visits every pixel of the outline, in 32-bit integers.
    values = np.concatenate([[0.0, 0.0], *polygons])
    steps = np.abs(values[2:] - values[:-2])
    if not np.maximum(steps[::2], steps[1::2]).sum() <= limits.OUTLINE_PIXELS:
        raise InputError(
            f"the polygon is not finite, or is longer than {limits.OUTLINE_PIXELS:,} pixels"
        )
    filled = coco.frPyObjects(polygons, height, width)
    counts: bytes = (filled[0] if len(filled) == 1 else coco.merge(filled))["counts"]
    return counts


def _counts(shape: Segmentation, height: int, width: int) -> bytes | Ints:
    if min(height, width) < 1 or height * width > limits.PIXELS:
        raise InputError(f"a mask must have from 1 to {limits.PIXELS:,} pixels")
    if not isinstance(shape, Rle):
        return _fill(shape, height, width)
    if isinstance(shape.counts, str):
        return shape.counts.encode()
    return np.array([min(max(run, -1), limits.PIXELS + 1) for run in shape.counts] or [0], np.int64)


def _to_masks(shapes: Sequence[Segmentation], sizes: Sequence[Any]) -> Masks:
    counts = [_counts(shape, *size) for shape, size in zip(shapes, sizes, strict=True)]
    texts = [own for own in counts if isinstance(own, bytes)]
    unpacked = iter(_unpack(texts) if texts else ())
    each = [next(unpacked) if isinstance(own, bytes) else own for own in counts]
    runs, starts = np.concatenate(each), np.cumsum([0, *map(len, each)], dtype=np.int64)
    grids = np.array(sizes, np.int64)
    totals = np.add.reduceat(runs, starts[:-1].astype(np.intp))
    if runs.min() < 0 or runs.max() > limits.PIXELS or (totals != grids.prod(axis=1)).any():
        raise InputError("the mask's runs do not add up to its size")
    return Masks(runs.astype(np.uint32), starts, grids)


def to_masks(
    shapes: Sequence[Segmentation], sizes: Sequence[Any], where: Callable[[int], str]
) -> Masks:
    """`sizes` has the (height, width) of each shape's image, which polygons need."""
    sizes = [s.size if isinstance(s, Rle) else size for s, size in zip(shapes, sizes, strict=True)]

    def batch(start: int, end: int) -> Masks:
        try:
            return _to_masks(shapes[start:end], sizes[start:end])
        except InputError as error:
            for row in range(start, end) if end - start > 1 else ():
                batch(row, row + 1)  # names the one at fault
            raise InputError(f"{where(start)}: {error}.") from None

    batches, total = [], 0
    for start in range(0, len(shapes), _BATCH_MASKS):
        batches.append(batch(start, min(start + _BATCH_MASKS, len(shapes))))
        total += len(batches[-1].runs)
        if total > limits.MASK_RUNS:
            cause = f"the masks have more than {limits.MASK_RUNS:,} runs of pixels"
            raise InputError(f"{where(start)}: {cause}.")
    return Masks.joined(batches) if batches else Masks.from_runs([], (0, 0))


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


def outline_boxes(points: Floats, counts: Any) -> Floats:
    """The same for many outlines, whose x, y pairs follow one another."""
    if not len(counts):
        return np.empty((0, 4))
    starts = np.cumsum(counts) - counts
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def packed(masks: Masks) -> list[dict[str, Any]]:
    """Each mask as COCO's compressed RLE."""
    from pycocotools import mask as coco

    documents = []
    for row, size in enumerate(masks.sizes.tolist()):
        plain: Any = {"size": size, "counts": masks.runs_of(row).tolist()}
        encoded: Any = coco.frPyObjects(plain, *size)
        documents.append({"size": size, "counts": encoded["counts"].decode()})
    return documents
