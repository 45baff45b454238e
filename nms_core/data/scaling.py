"""Boxes that were read as fractions, in the pixels of images whose size is known at last."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from nms_core.model import Boxes, Masks
from nms_core.model.checks import Floats, Ints

Items = TypeVar("Items", bound=Boxes)


def _stretched(runs: Ints, old: Ints, new: Ints) -> Ints:
    """One mask's runs on another grid. Each new column is the old one under its middle."""
    (old_height, old_width), (height, width) = old, new
    edges = runs.cumsum()
    starts, ends = edges[:-1:2], edges[1::2]
    tops = ((np.arange(width) + 0.5) * old_width / width).astype(np.int64) * old_height
    first = ends.searchsorted(tops, "right")
    counts = np.maximum(starts.searchsorted(tops + old_height) - first, 0)
    columns = np.repeat(np.arange(width), counts)
    picked = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
    spans = np.column_stack([starts[picked], ends[picked]]) - tops[columns, None]
    spans = np.rint(spans.clip(0, old_height) * height / old_height).astype(np.int64)
    return np.diff((spans + height * columns[:, None]).ravel(), prepend=0, append=height * width)


def in_pixels(items: Items, sizes: Floats) -> Items:
    """`sizes` has the width and height of each row's image."""
    masks = items.masks
    if masks is not None:
        grids = np.rint(sizes[:, ::-1]).astype(np.int64)
        rows = zip(range(len(masks)), masks.sizes, grids, strict=True)
        runs = [_stretched(masks.runs_of(row).astype(np.int64), *both) for row, *both in rows]
        masks = Masks.from_runs(runs, grids)
    shapes = (
        items.boxes * np.tile(sizes, 2) if items.corners is None else items.corners * sizes[:, None]
    )
    return replace(items, boxes=shapes, corners=None, masks=masks)
