"""A payload's pieces. Each is named by its content, so a browser is sent only what it lacks."""

import base64
import hashlib
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nms_core.model import Boxes, Detections, Scene, wording
from nms_core.model.checks import Floats

MOST_MASK_RUNS = 400_000


class Chunk(NamedTuple):
    name: str
    json: bytes


def chunk(content: Any) -> Chunk:
    """NaN becomes null."""
    json = msgspec.json.encode(content)
    return Chunk(hashlib.sha256(json).hexdigest()[:16], json)


def short(values: Floats, digits: int = 7) -> list[Any]:
    """Numbers cut to so many significant digits, which halves their JSON."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10.0 ** np.clip(digits - 1 - np.floor(np.log10(np.abs(values))), 0, 22)
    return (np.round(values * scale) / scale).tolist()


def amounts(values: Floats) -> list[Any]:
    """Areas as they are printed: whole, or under 100 to three digits."""
    return short(np.where(values < 100, short(values, 3), np.round(values)), 15)


@lru_cache(maxsize=16_384)
def _texts(value: float) -> tuple[str | None, str | None]:
    return (None, None) if math.isnan(value) else (wording.number(value), wording.cell(value))


def _changes(rising: list[float], low: int, high: int) -> Iterator[int]:
    """Where the text changes, found by halving: thousands of numbers share a hundred texts."""
    if _texts(rising[low]) == _texts(rising[high]):
        return
    if high - low == 1:
        yield high
        return
    yield from _changes(rising, low, (low + high) // 2)
    yield from _changes(rising, (low + high) // 2, high)


def printed(values: Floats) -> dict[str, Any]:
    """Numbers as text, in full and for a cell: each is an index into the distinct texts."""
    distinct = np.unique(values)
    rising = distinct.tolist()
    starts = [0, *_changes(rising, 0, len(rising) - 1)] if rising else []
    index = np.searchsorted(distinct[starts], values, "right") - 1
    return {"index": index.tolist(), "texts": [_texts(rising[start]) for start in starts]}


def outlines(boxes: Boxes) -> Floats:
    """x and y in turn: of two corners of an upright box, or of all four of a rotated one."""
    return boxes.boxes if boxes.corners is None else boxes.corners.reshape(-1, 8)


def backdrop_chunk(scene: Scene) -> Chunk:
    photo = None
    if scene.photo is not None:
        kind = "png" if scene.photo.startswith(b"\x89PNG") else "jpeg"
        photo = f"data:image/{kind};base64,{base64.b64encode(scene.photo).decode()}"
    return chunk(
        {
            "width": float(scene.width),
            "height": float(scene.height),
            "photo": photo,
            "credit": scene.credit,
            "truth": [] if scene.truth is None else short(outlines(scene.truth)),
        }
    )


def masks_chunk(detections: Detections) -> Chunk:
    """The masks of as many of the best boxes as the budget allows. The rest are drawn as boxes."""
    masks = detections.masks
    if masks is None:
        return chunk({})
    rows = np.argsort(-detections.best_scores, kind="stable")
    rows = rows[np.diff(masks.starts)[rows].cumsum() <= MOST_MASK_RUNS]
    return chunk(
        {
            row: {"size": masks.sizes[row].tolist(), "runs": masks.runs_of(row).tolist()}
            for row in rows.tolist()
        }
    )
