"""One metric over a method's own parameter × the score threshold."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from nms_core.evaluation.metrics import TITLES, Metrics
from nms_core.figures.palette import ON_PHOTO, palette
from nms_core.figures.tuning.frame import ROLES, Trace, chart
from nms_core.methods import Settings
from nms_core.model.checks import Flags
from nms_core.model.wording import setting as spelled
from nms_core.tuning.parameter_grids import Cell, ParameterGrid, variant_title
from nms_core.tuning.thresholds import some_thresholds

_MARKERS = {
    "Today": ("circle", 12, "#ffffff"),  # its usual amber would be lost on the map's yellow
    "Recommended": ("star", 19, ON_PHOTO.series(ROLES["Recommended"]).colour),
    "Picked": ("diamond", 14, ON_PHOTO.series(ROLES["Picked"]).colour),
}


def cell_of(point: Mapping[str, float]) -> Cell:
    """The cell under a clicked point."""
    return round(point["y"]), round(point["x"])


def _outline(good: Flags) -> list[Trace]:
    padded, points = np.pad(good, 1), []
    for row, column in np.argwhere(padded[1:] != padded[:-1]):
        points += [(column - 1.5, row - 0.5), (column - 0.5, row - 0.5), (np.nan, np.nan)]
    for row, column in np.argwhere(padded[:, 1:] != padded[:, :-1]):
        points += [(column - 0.5, row - 1.5), (column - 0.5, row - 0.5), (np.nan, np.nan)]
    x, y = np.reshape(points, (-1, 2)).T
    line = {"x": x, "y": y, "mode": "lines", "hoverinfo": "skip"}
    return [
        line | {"line": {"color": "#ffffff", "width": 4}, "showlegend": False},
        line | {"line": {"color": "#c4500e", "width": 2}, "name": "As good as its best"},
    ]


def _marker(family: ParameterGrid, role: str, settings: Settings) -> Trace:
    value = settings[family.vary[0]] if family.vary else 0
    threshold, (symbol, size, colour) = settings["score_threshold"], _MARKERS[role]
    columns, rows = (range(len(axis)) for axis in (family.thresholds, family.values))
    return {
        "x": [0 if threshold is None else np.interp(threshold, family.thresholds, columns)],
        "y": [np.interp(value, family.values, rows)],
        "mode": "markers",
        "name": role,
        "hoverinfo": "skip",
        "cliponaxis": False,
        "unselected": {"marker": {"opacity": 1}},
        "marker": {
            "symbol": symbol,
            "size": size,
            "color": colour,
            "line": {"color": "#000000", "width": 1.5},
        },
    }


def heat_map(
    family: ParameterGrid,
    metrics: Metrics,
    name: str,
    plateau: Flags,
    marked: Mapping[str, Settings],
    theme: str = "light",
    height: int = 360,
    clickable: bool = True,
) -> go.Figure:
    """`metrics` and `plateau` are values × thresholds. `marked` holds settings by role."""
    values, scale = getattr(metrics, name), palette(theme).scales["metric"]
    lower_is_better = name == "count_error"
    # The worst cells share one colour, which leaves more for where the choice is made.
    least, most = np.quantile(values, [0, 0.7] if lower_is_better else [0.15, 1])
    across = family.base.swept.label if family.base.swept else ""
    rows, columns = np.indices(values.shape).reshape(2, -1)
    facts = [np.take(family.values, rows), np.take(family.thresholds, columns), values.ravel()]
    facts += [metrics.misses.ravel(), metrics.false_alarms.ravel()]
    colours = {
        "type": "heatmap",
        "z": values,
        "zmin": least,
        "zmax": most,
        "colorscale": scale[::-1] if lower_is_better else scale,
        "colorbar": {"title": {"text": TITLES[name]}, "thickness": 12, "outlinewidth": 0},
        "hoverinfo": "skip",
    }
    targets = {  # a heat map's cells cannot be selected, so unseen points lie over them
        "x": columns,
        "y": rows,
        "mode": "markers",
        "marker": {"color": "rgba(0,0,0,0)", "size": 1},
        "showlegend": False,
        "customdata": np.column_stack(facts).astype(np.float32),
        "hoverlabel": {"bgcolor": palette(theme).surface},
        "hovertemplate": f"<b>{TITLES[name]} %{{customdata[2]:.3f}}</b><br>"
        + f"{across} %{{customdata[0]:.3~f}}<br>" * bool(across)
        + "Score threshold %{customdata[1]:.4~g}<br>"
        "Misses %{customdata[3]:,}, false alarms %{customdata[4]:,}<extra></extra>",
    }
    here = {role: one for role, one in marked.items() if variant_title(one) == family.title}
    traces = [colours, targets, *_outline(plateau)]
    traces += [_marker(family, role, one) for role, one in here.items()]
    ticks = some_thresholds(family.thresholds, 7)
    if len(ticks) > 2 and 25 * family.thresholds.index(ticks[1]) < len(family.thresholds):
        del ticks[0]  # its label would run into the next
    x: Trace = {
        "title": "Score threshold (click a cell to see it on the photo)"
        if clickable
        else "Score threshold",
        "tickvals": [family.thresholds.index(tick) for tick in ticks],
        "ticktext": [f"{tick:g}" for tick in ticks],
        "tickangle": 0,
    }
    shown = range(len(family.values) > 13, len(family.values) if across else 0, 2)
    y: Trace = {"title": across, "tickvals": list(shown)}
    y["ticktext"] = [spelled(family.values[row]) for row in shown]
    for axis, size in (x, values.shape[1]), (y, values.shape[0]):
        axis |= {"range": [-0.5, size - 0.5], "showgrid": False, "ticks": "outside"}
    return chart(traces, theme, height, x, y, hoverdistance=400, showlegend=True)
