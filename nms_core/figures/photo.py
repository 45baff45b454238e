"""Boxes on a photo, as a Plotly figure."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from nms_core.figures.palette import ON_PHOTO, Dash
from nms_core.model import Scene
from nms_core.model.checks import Floats

_MOST_TAGS = 40  # more would hide the photo
_CASING = "rgba(0, 0, 0, 0.55)"


@dataclass(frozen=True, eq=False)
class Layer:
    """Boxes that share one legend entry. Take the colour and dash from `palette.ON_PHOTO`."""

    name: str
    boxes: Floats
    colour: str
    dash: str | Dash = "solid"  # a Plotly name, or a palette's lengths
    width: float = 2
    texts: Sequence[str] | None = None  # shown on pointing at each box
    tags: Sequence[str] | None = None  # written on the first boxes


def _text(text: str) -> str:
    return escape(text, quote=False)  # Plotly does not undo &quot;


def _dash(layer: Layer) -> str:
    if isinstance(layer.dash, str):
        return layer.dash
    return ",".join(f"{length * layer.width:g}px" for length in layer.dash) or "solid"


def _outlines(layer: Layer) -> list[dict[str, Any]]:
    """Every box as one broken line, over a dark casing that shows on any photo."""
    corners = np.column_stack([np.reshape(layer.boxes, (-1, 4)), np.full(len(layer.boxes), np.nan)])
    if not len(corners):  # an empty trace would lose its legend entry
        corners = np.full((1, 5), np.nan)
    path = {
        "type": "scatter",
        "mode": "lines",
        "legendgroup": layer.name,
        "x": corners[:, [0, 2, 2, 0, 0, 4]].ravel().astype(np.float32),
        "y": corners[:, [1, 1, 3, 3, 1, 4]].ravel().astype(np.float32),
    }
    casing = {"line": {"color": _CASING, "width": layer.width + 1.5}, "showlegend": False}
    line = {
        "name": f"{_text(layer.name)} ({len(layer.boxes):,})",
        "line": {"color": layer.colour, "width": layer.width, "dash": _dash(layer)},
        "hoverinfo": "skip",
    }
    if layer.texts:
        texts = [_text(text) for text in layer.texts for _ in range(6)]
        line |= {"hovertext": texts, "hoverinfo": "text"}
    return [path | casing | {"hoverinfo": "skip"}, path | line]


def _chips(layer: Layer, scene: Scene) -> list[dict[str, Any]]:
    return [
        {
            "x": max(float(box[0]), 0),
            "y": max(float(box[1]), 0),
            "text": _text(tag),
            "xanchor": "left",
            "yanchor": "bottom" if box[1] > 0.06 * scene.height else "top",
            "showarrow": False,
            "bgcolor": layer.colour,
            "borderpad": 1,
            "font": {"color": "#000000", "size": 12},
        }
        for box, tag in zip(layer.boxes[:_MOST_TAGS], layer.tags or (), strict=False)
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
            "y": 0,
            "yanchor": "top",
            "font": {"size": 14},
        },
        "hovermode": "closest",
        "hoverdistance": 40,
        "annotations": [chip for layer in layers for chip in _chips(layer, scene)],
        **_backdrop(scene),
    }
    return go.Figure([trace for layer in layers for trace in _outlines(layer)], layout)
