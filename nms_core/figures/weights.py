"""Each method's weight against overlap, with the scene's own pairs marked, as a Plotly figure."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from nms_core.figures.palette import Style, palette
from nms_core.geometry import Pairs
from nms_core.model.checks import Floats, Ints
from nms_core.model.wording import number
from nms_core.trace import Trace

MOST_BOXES = 60  # the pairs among more would bury the curves
_MOST_NAMED = 8
_MANY_MARKS = 40
_RUG = -0.09


class Marks(NamedTuple):
    """Pairs of entries. A weight is NaN where the run never applied one to the pair."""

    by: Ints
    box: Ints
    overlap: Floats
    weight: Floats


def marks(trace: Trace) -> Marks:
    """The pairs among the best boxes that touch and could affect each other."""
    pairs = trace.pairs(trace.ranked[:MOST_BOXES])
    if trace.settings["class_aware"]:
        alike = trace.labels[pairs.first] == trace.labels[pairs.second]
        pairs = Pairs(*(column[alike] for column in pairs))
    cells = trace.decay(pairs).cells
    near = np.isin(cells.by, trace.ranked[:MOST_BOXES]) & np.isin(cells.box, pairs[:2])
    applied = {
        frozenset(pair): weight
        for *pair, weight in zip(*(column[near].tolist() for column in cells[1:]), strict=True)
    }
    ends = zip(pairs.first.tolist(), pairs.second.tolist(), strict=True)
    weights = np.array([applied.get(frozenset(pair), np.nan) for pair in ends])
    return Marks(pairs.first, pairs.second, pairs.overlap, weights)


def _pair_names(trace: Trace, found: Marks) -> list[str]:
    ends = zip(found.by, found.box, strict=True)
    return [escape(f"{trace.name(by)}–{trace.name(box)}", quote=False) for by, box in ends]


def _curve(trace: Trace, title: str, style: Style, width: float) -> dict[str, Any]:
    values = trace.settings.values
    edge = values.get("iou_threshold", 0.0)  # both sides of it, so that a step stands upright
    overlaps = np.unique([*np.linspace(0, 1, 101), edge, min(edge + 1e-9, 1)])
    dash = ",".join(f"{3 * length:g}px" for length in style.dash) or "solid"
    return {
        "x": overlaps,
        "y": trace.settings.method.weights(overlaps, values),
        "mode": "lines",
        "name": title,
        "legendgroup": title,
        "line": {"color": style.colour, "dash": dash, "width": width},
        "hovertemplate": "%{x:.2f} gives weight %{y:.2f}",
    }


def _applied(trace: Trace, found: Marks, title: str, style: Style, size: int) -> dict[str, Any]:
    known = ~np.isnan(found.weight)
    found = Marks(found.by[known], found.box[known], found.overlap[known], found.weight[known])
    texts = [
        f"{pair}: {trace.measure} {number(overlap)}, weight {number(weight)}"
        for pair, overlap, weight in zip(_pair_names(trace, found), *found[2:], strict=True)
    ]
    return {
        "x": found.overlap,
        "y": found.weight.clip(max=1),  # no score ever rises
        "mode": "markers",
        "name": title,
        "legendgroup": title,
        "showlegend": False,
        "marker": {
            "color": style.colour,
            "symbol": style.marker,
            "size": size if len(texts) < _MANY_MARKS else size / 2,
        },
        "hovertext": texts,
        "hoverinfo": "text+name",
    }


def _rug(trace: Trace, found: Marks, colour: str) -> dict[str, Any]:
    """A tick for every pair. Pairs at about one overlap share a label."""
    names = _pair_names(trace, found)
    labels = [""] * len(names)
    if len(names) <= _MOST_NAMED:
        leader = -1
        for at in np.argsort(found.overlap, kind="stable").tolist():
            if leader < 0 or found.overlap[at] - found.overlap[leader] > 0.08:
                leader = at
            labels[leader] += "<br>" * (leader != at) + names[at]
    return {
        "x": found.overlap,
        "y": np.full(len(names), _RUG),
        "mode": "markers+text",
        "name": "Pairs in this scene",
        "marker": {"symbol": "line-ns-open", "size": 12, "color": colour, "line": {"width": 2}},
        "text": labels,
        "textposition": "bottom center",
        "textfont": {"size": 12, "color": colour},
        "cliponaxis": False,
        "hovertext": [f"{n}: {number(o)}" for n, o in zip(names, found.overlap, strict=True)],
        "hoverinfo": "text",
    }


def weights_figure(
    traces: Sequence[Trace], titles: Sequence[str], theme: str = "light", height: int = 360
) -> go.Figure:
    """Curves give the weight from one better box alone; markers, the weights really applied."""
    colours, found = palette(theme), [marks(trace) for trace in traces]
    curves, points = [], []
    for lane, (trace, title) in enumerate(zip(traces, titles, strict=True)):
        # Earlier lanes are drawn thicker, so that equal curves all show.
        style, later = colours.series(lane), len(traces) - 1 - lane
        curves.append(_curve(trace, escape(title, quote=False), style, 2.5 + 1.2 * later))
        points.append(_applied(trace, found[lane], curves[-1]["name"], style, 8 + 3 * later))
    rug = _rug(traces[0], found[0], colours.text)
    lines = max((label.count("<br>") + 1 for label in rug["text"] if label), default=0)
    axis = {"gridcolor": colours.grid, "zeroline": False, "fixedrange": True, "automargin": True}
    measures = " or ".join(dict.fromkeys(trace.measure for trace in traces))
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 62, "r": 8, "t": 0, "b": 0},
        "font": {"size": 14, "color": colours.text, "family": "Source Sans, sans-serif"},
        "paper_bgcolor": colours.background,
        "plot_bgcolor": colours.background,
        "xaxis": {
            **axis,
            "title": {"text": f"{measures} with a better box", "standoff": 8},
            "range": [0, 1.02],
        },
        "yaxis": {
            **axis,
            "title": {"text": "Weight on the score", "standoff": 12},
            "range": [_RUG - 0.06 - 0.08 * lines, 1.07],
            "tickvals": [0, 0.25, 0.5, 0.75, 1],
        },
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    return go.Figure([go.Scatter(part) for part in (*curves, *points, rug)], layout)
