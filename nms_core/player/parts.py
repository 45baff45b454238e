"""A payload's pieces. Each is named by its content, so a browser is sent only what it lacks."""

import base64
import hashlib
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nms_core.model import Detections, Scene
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


def backdrop_part(scene: Scene) -> Chunk:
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
            "truth": [] if scene.truth is None else short(scene.truth.boxes),
        }
    )


def masks_part(detections: Detections) -> Chunk:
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


Part = Chunk
