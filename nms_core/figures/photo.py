"""Boxes, rotated boxes and masks on a photo, as a Plotly figure."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
from contourpy import contour_generator

from nms_core.figures.palette import ON_PHOTO, Style
from nms_core.model import Boxes, Scene
from nms_core.model.checks import Flags, Floats

_MOST_TAGS = 40  # more would hide the photo
_CASING = "rgba(0, 0, 0, 0.55)"
_TINT = 0.35  # opacity


@dataclass(frozen=True, eq=False)
class Layer:
    """Shapes that share one legend entry. Take the style from `palette.ON_PHOTO`."""

    name: str
    shapes: Boxes  # drawn as their masks, else as rotated boxes, else upright
    style: Style
    width: float = 2
    texts: Sequence[str] | None = None  # shown on pointing at each shape
    tags: Sequence[str] | None = None  # written on the first shapes
    tinted: bool = False


def _text(text: str) -> str:
    return escape(text, quote=False)  # Plotly does not undo &quot;


def _mask_rings(mask: Flags, scene: Scene) -> list[Floats]:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return []
    window = np.pad(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    rings: Any = contour_generator(z=window.astype(float), line_type="Separate").lines(0.5)
    origin = np.array([columns[0], rows[0]]) - 0.5
    scale = scene.width / mask.shape[1], scene.height / mask.shape[0]
    return [(ring + origin) * scale for ring in rings]


def outlines_of(shapes: Boxes, scene: Scene) -> list[list[Floats]]:
    """Each shape's closed lines, as points of the scene. A mask may have several, or none."""
    if shapes.masks is not None:
        return [_mask_rings(shapes.masks.dense(row), scene) for row in range(len(shapes))]
    return [[ring] for ring in shapes.outlines[:, [0, 1, 2, 3, 0]]]


def _traces(layer: Layer, scene: Scene) -> list[dict[str, Any]]:
    """Every shape as one broken line, over a dark casing that shows on any photo."""
    gap, outlines = np.full((1, 2), np.nan), outlines_of(layer.shapes, scene)
    pieces = [piece for rings in outlines for ring in rings for piece in (ring, gap)]
    x, y = np.concatenate(pieces or [gap]).T.astype(np.float32)  # empty, it would lose its legend
    path = {"type": "scatter", "mode": "lines", "legendgroup": layer.name, "x": x, "y": y}
    casing = {"line": {"color": _CASING, "width": layer.width + 1.5}, "showlegend": False}
    dash = ",".join(f"{length * layer.width:g}px" for length in layer.style.dash) or "solid"
    line = {
        "name": f"{_text(layer.name)} ({len(layer.shapes):,})",
        "line": {"color": layer.style.colour, "width": layer.width, "dash": dash},
        "hoverinfo": "skip",
    }
    if layer.tinted:
        tint = f"rgba{(*bytes.fromhex(layer.style.colour[1:]), _TINT)}"
        line |= {"fill": "toself", "fillcolor": tint, "hoveron": "points"}
    if layer.texts:
        points = [sum(len(ring) + 1 for ring in rings) for rings in outlines]
        texts = np.repeat([*map(_text, layer.texts)], points).tolist()
        line |= {"hovertext": texts, "hoverinfo": "text"}
    return [path | casing | {"hoverinfo": "skip"}, path | line]


def _chips(layer: Layer, scene: Scene) -> list[dict[str, Any]]:
    places = layer.shapes.boxes[:_MOST_TAGS, :2]
    if layer.shapes.corners is not None:  # on the topmost corner, as the bounds' is off the shape
        corners = layer.shapes.corners[:_MOST_TAGS]
        places = corners[np.arange(len(corners)), corners[..., 1].argmin(axis=1)]
    return [
        {
            "x": max(x, 0),
            "y": max(y, 0),
            "text": _text(tag),
            "xanchor": "left",
            "yanchor": "bottom" if y > 0.06 * scene.height else "top",
            "showarrow": False,
            "bgcolor": layer.style.colour,
            "borderpad": 1,
            "font": {"color": layer.style.ink, "size": 13},
        }
        for (x, y), tag in zip(places.tolist(), layer.tags or (), strict=False)
        if tag
    ]


def _backdrop(scene: Scene) -> dict[str, Any]:
    place = {"xref": "x", "yref": "y", "layer": "below"}
    if scene.photo is None:
        extent = {"x0": 0, "y0": 0, "x1": scene.width, "y1": scene.height}
        look = {"fillcolor": ON_PHOTO.surface, "line": {"color": ON_PHOTO.grid, "width": 1}}
        return {"shapes": [{"type": "rect", **place, **extent, **look}]}
    kind = "png" if scene.photo.startswith(b"\x89PNG") else "jpeg"
    source = f"data:image/{kind};base64,{b64encode(scene.photo).decode()}"
    extent = {"x": 0, "y": 0, "sizex": scene.width, "sizey": scene.height}
    return {"images": [{"source": source, "sizing": "stretch", **place, **extent}]}


def photo_figure(scene: Scene, layers: Sequence[Layer], height: int | None = 420) -> go.Figure:
    """The scene's photo or blank canvas with `layers` over it, the last on top."""
    axis = {"visible": False, "constrain": "domain"}
    rim = max(scene.width, scene.height) / 200  # so that a box on the edge shows whole
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "xaxis": {**axis, "range": [-rim, scene.width + rim]},
        "yaxis": {**axis, "range": [scene.height + rim, -rim], "scaleanchor": "x"},
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            # Hung from the photo, it would stay on it when a wider window saves it a line.
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "font": {"size": 14},
        },
        "hovermode": "closest",
        "hoverdistance": 40,
        "annotations": [chip for layer in layers for chip in _chips(layer, scene)],
        **_backdrop(scene),
    }
    return go.Figure([trace for layer in layers for trace in _traces(layer, scene)], layout)
