"""Rankings, curves and bars. Results are named by their role: see `frame.ROLES`."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import plotly.graph_objects as go

from nms_core.evaluation.breakdown import CROWDING_TITLES, Curve
from nms_core.evaluation.metrics import Metrics
from nms_core.figures.palette import palette
from nms_core.figures.tuning.frame import ROLES, Trace, chart, line_of
from nms_core.model.checks import Floats, Ints
from nms_core.tuning.recommendation import Recommendation
from nms_core.tuning.unlabelled import OVERLAP_EDGES
from nms_core.tuning.wording import describe, figure


def ranking_chart(advice: Recommendation, theme: str = "light", height: int = 360) -> go.Figure:
    """Each method at the middle of its plateau, with one standard error either side."""
    colours, goal, ranking = palette(theme), advice.goal, advice.ranking()
    kinds = {
        "Chosen": (colours.series(0).colour, "star", 17),
        "As good": (colours.text, "circle", 10),
        "Worse": (colours.muted, "x-thin-open", 10),
        "Misses the limit": (colours.muted, "triangle-down-open", 10),
    }
    points: dict[str, list[tuple[float, str, float, str]]] = {kind: [] for kind in kinds}
    for sweep in ranking:
        kind = "As good" if sweep in advice.rivals else "Worse"
        kind = "Chosen" if sweep is advice.sweep else kind
        kind = kind if goal.met(sweep.best) else "Misses the limit"
        error = float(sweep.choice().resampled.std())
        points[kind].append(
            (float(goal.of(sweep.best)), sweep.grid.title, error, describe(sweep.settings))
        )
    traces: list[Trace] = []
    for kind, (colour, symbol, size) in kinds.items():
        if points[kind]:
            x, y, errors, texts = zip(*points[kind], strict=True)
            marker = {"color": colour, "symbol": symbol, "size": size}
            bars = {"array": errors, "color": colour, "thickness": 1.5, "width": 0}
            traces.append(
                {"x": x, "y": y, "name": kind, "mode": "markers", "marker": marker}
                | {"error_x": bars, "hovertext": texts, "hoverinfo": "text"}
            )
    titles = [sweep.grid.title for sweep in ranking]
    numbers = [
        {"x": 1, "xref": "paper", "xanchor": "left", "y": title, "showarrow": False}
        | {"text": figure(goal.name, float(goal.of(sweep.best)))}
        for title, sweep in zip(titles, ranking, strict=True)
    ]
    x_axis = {"title": f"{goal.metric_title}, ± one standard error"}
    y_axis = {"categoryorder": "array", "categoryarray": titles[::-1], "ticksuffix": " "}
    margin = {"l": 4, "r": 52, "t": 4, "b": 4}
    return chart(
        traces, theme, height, x_axis, y_axis, annotations=numbers, margin=margin, showlegend=True
    )


def precision_recall_chart(
    curves: Mapping[str, Curve],
    points: Mapping[str, Metrics],
    theme: str = "light",
    height: int = 360,
) -> go.Figure:
    """`points` mark where score thresholds cut. Curves without one wait in the legend."""
    traces: list[Trace] = []
    spare = [number for number in range(9) if number not in ROLES.values()]
    for at, (name, curve) in enumerate(curves.items()):
        style = palette(theme).series(ROLES.get(name, spare[at % len(spare)]))
        shared = {"name": escape(name, quote=False), "legendgroup": name}
        traces.append(
            shared
            | {"x": curve.recall, "y": curve.precision, "customdata": curve.scores}
            | {"mode": "lines", "line": line_of(style, 3 if name in points else 1.5)}
            | {"visible": name in points or "legendonly"}
            | {"hovertemplate": "From score %{customdata:.3f}: precision %{y:.3f}, recall %{x:.3f}"}
        )
        if name in points:
            marker = {"color": style.colour, "symbol": style.marker, "size": 13}
            traces.append(
                shared
                | {"x": [float(points[name].recall)], "y": [float(points[name].precision)]}
                | {"mode": "markers", "marker": marker, "showlegend": False, "cliponaxis": False}
                | {"hovertemplate": "Precision %{y:.3f}, recall %{x:.3f}"}
            )
    x, y = {"title": "Recall", "range": [0, 1.02]}, {"title": "Precision", "range": [0, 1.04]}
    return chart(traces, theme, height, x, y, legend={"x": 1.01, "y": 1, "tracegroupgap": 0})


def _bar(role: str, theme: str) -> Trace:
    pattern = {"shape": "/" if role == "Today" else "", "solidity": 0.75, "size": 6}
    marker = {"color": palette(theme).series(ROLES[role]).colour, "pattern": pattern}
    return {"type": "bar", "name": role, "marker": marker, "textposition": "outside"}


def causes_chart(
    titles: Sequence[str], totals: Mapping[str, Ints], theme: str = "light", height: int = 240
) -> go.Figure:
    traces = [
        _bar(role, theme)
        | {"x": counts, "y": list(titles), "orientation": "h", "texttemplate": "%{x:,}"}
        | {"hoverinfo": "skip", "constraintext": "none", "textfont": {"size": 13}}
        for role, counts in totals.items()
    ]
    most = max(int(counts.max()) for counts in totals.values())
    x = {"visible": False, "range": [0, 1.15 * max(most, 1)]}
    y = {"autorange": "reversed", "ticksuffix": "  ", "showgrid": False}
    return chart(traces, theme, height, x, y, showlegend=True, bargap=0.25)


def crowding_chart(objects: Ints, found: Mapping[str, Ints], theme: str = "light") -> go.Figure:
    bands = np.flatnonzero(objects)
    titles = [f"{CROWDING_TITLES[band]}<br>({objects[band]:,})" for band in bands]
    traces = [
        _bar(role, theme)
        | {"x": titles, "y": hits[bands] / objects[bands], "texttemplate": "%{y:.2f}"}
        | {"customdata": hits[bands], "hovertemplate": "%{customdata:,} found"}
        for role, hits in found.items()
    ]
    x = {"title": "Largest IoU with a neighbour (and how many objects)", "showgrid": False}
    return chart(traces, theme, 320, x, {"title": "Recall", "range": [0, 1.1]}, showlegend=True)


def kept_chart(
    label: str,
    lines: Mapping[str, tuple[Sequence[float], Floats, float | None]],
    theme: str = "light",
    height: int = 300,
) -> go.Figure:
    """Each line is a setting's values, the boxes kept at each, and the value that is in use."""
    traces: list[Trace] = []
    for name, (values, kept, chosen) in reversed([*lines.items()]):  # dashes on top of solid
        style = palette(theme).series(int(name.endswith("A")))
        shared = {"name": name, "hovertemplate": "%{x}: %{y:,.1f} boxes per image"}
        traces.append(shared | {"x": values, "y": kept, "mode": "lines", "line": line_of(style)})
        if chosen is not None and values[0] <= chosen <= values[-1]:
            marker = {"color": style.colour, "symbol": style.marker, "size": 12}
            point = {"x": [chosen], "y": [np.interp(chosen, values, kept)], "mode": "markers"}
            traces.append(shared | point | {"marker": marker, "showlegend": False})
    # Near a threshold of 0 the count may soar, which would flatten the rest.
    usual = max(float(np.quantile(kept, 0.9)) for _, kept, _ in lines.values())
    most = max(float(kept.max()) for _, kept, _ in lines.values())
    scale = {"range": [0, 1.05 * min(most, 2 * usual or most) or 1]}
    y = {"title": "Boxes kept per image", **scale}
    return chart(traces, theme, height, {"title": label}, y, showlegend=True).update_layout(
        legend_traceorder="reversed"
    )


def overlaps_chart(
    counts: Ints, thresholds: Mapping[str, float], theme: str = "light", height: int = 300
) -> go.Figure:
    colours, middles = palette(theme), (OVERLAP_EDGES[1:] + OVERLAP_EDGES[:-1]) / 2
    traces: list[Trace] = [
        {"type": "bar", "x": middles, "y": counts, "marker": {"color": colours.muted}}
        | {"showlegend": False, "hovertemplate": "%{y:,} pairs near %{x:.2f}<extra></extra>"}
    ]
    for name, threshold in thresholds.items():
        line = line_of(colours.series(int(name.endswith("A"))))
        upright = {"x": [threshold] * 2, "y": [0, max(counts.max(), 1)], "mode": "lines"}
        traces.append(upright | {"line": line, "name": name, "hoverinfo": "skip"})
    x = {"title": "Overlap between two candidates", "range": [0, 1]}
    return chart(traces, theme, height, x, {"title": "Pairs"}, bargap=0.1, showlegend=True)
