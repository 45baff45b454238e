"""One metric over a method's own parameter × the score threshold."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from nms_core.evaluation.metrics import Metrics
from nms_core.figures.palette import ON_PHOTO, palette
from nms_core.figures.tuning.frame import ROLES, Trace, chart
from nms_core.methods import Settings
from nms_core.model.checks import Flags
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import Cell, ParameterGrid, variant_title
from nms_core.tuning.thresholds import roundest
from nms_core.tuning.wording import spelled

_TICKS = 6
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


def _marker(grid: ParameterGrid, role: str, settings: Settings) -> Trace:
    value = settings[grid.vary[0]] if grid.vary else 0
    threshold, (symbol, size, colour) = settings["score_threshold"], _MARKERS[role]
    columns, rows = (range(len(axis)) for axis in (grid.thresholds, grid.values))
    return {
        "x": [0 if threshold is None else np.interp(threshold, grid.thresholds, columns)],
        "y": [np.interp(value, grid.values, rows)],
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


def _round_ticks(thresholds: Sequence[float]) -> list[float]:
    """Round values at about equal distances, since the columns follow the scores' ranks."""
    columns = np.arange(len(thresholds))
    middles = np.linspace(0.06, 0.94, min(_TICKS, len(thresholds))) * columns[-1]
    ends = (
        np.interp(middles + side * 0.035 * columns[-1], columns, thresholds) for side in (-1, 1)
    )
    return sorted({roundest(low, high) for low, high in zip(*ends, strict=True)})


def heat_map(
    grid: ParameterGrid,
    metrics: Metrics,
    shown: Goal,
    plateau: Flags,
    marked: Mapping[str, Settings],
    theme: str = "light",
    height: int = 360,
    clickable: bool = True,
) -> go.Figure:
    """`metrics` and `plateau` are values × thresholds. `marked` holds settings by role.

    The colour is the metric of the goal `shown`.
    """
    values, scale = shown.of(metrics), palette(theme).scales["metric"]
    title, lower_is_better = shown.metric_title, shown.lower_is_better
    # The worst cells share one colour, which leaves more for where the choice is made.
    least, most = np.quantile(values, [0, 0.7] if lower_is_better else [0.15, 1])
    across = grid.base.swept.label if grid.base.swept else ""
    rows, columns = np.indices(values.shape).reshape(2, -1)
    facts = [np.take(grid.values, rows), np.take(grid.thresholds, columns), values.ravel()]
    facts += [metrics.misses.ravel(), metrics.false_alarms.ravel()]
    colours = {
        "type": "heatmap",
        "z": values,
        "zmin": least,
        "zmax": most,
        "colorscale": scale[::-1] if lower_is_better else scale,
        "colorbar": {
            "title": {"text": title.partition(" per ")[0]},
            "thickness": 12,
            "outlinewidth": 0,
        },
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
        "hovertemplate": f"<b>{title} %{{customdata[2]:.3f}}</b><br>"
        + (f"{across} %{{customdata[0]:.3~f}}<br>" if across else "")
        + "Score threshold %{customdata[1]:.6~g}<br>"
        "Misses %{customdata[3]:,}, false alarms %{customdata[4]:,}<extra></extra>",
    }
    here = {role: one for role, one in marked.items() if variant_title(one) == grid.title}
    traces = [colours, targets, *_outline(plateau)]
    traces += [_marker(grid, role, one) for role, one in here.items()]
    ticks = _round_ticks(grid.thresholds)
    x: Trace = {
        "title": "Score threshold (click a cell)" if clickable else "Score threshold",
        "tickvals": np.interp(ticks, grid.thresholds, range(len(grid.thresholds))),
        "ticktext": [np.format_float_positional(tick, trim="-") for tick in ticks],
        "tickangle": 0,
    }
    ticked = range(len(grid.values) > 13, len(grid.values) if across else 0, 2)
    y: Trace = {"title": across, "tickvals": list(ticked)}
    y["ticktext"] = [spelled(grid.values[row]) for row in ticked]
    for axis, size in (x, values.shape[1]), (y, values.shape[0]):
        axis |= {"range": [-0.5, size - 0.5], "showgrid": False, "ticks": "outside"}
    return chart(traces, theme, height, x, y, hoverdistance=400, showlegend=True)
