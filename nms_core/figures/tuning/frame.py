"""What all the tuning charts share."""

from typing import Any

import plotly.graph_objects as go

from nms_core.figures.palette import Style, palette

Trace = dict[str, Any]
CONFIG = {"displayModeBar": False, "responsive": True}
# Which of the palette's series stands for which setting.
ROLES = {"Recommended": 0, "Today": 1, "Picked": 3}


def line_of(style: Style, width: float = 2.5) -> dict[str, Any]:
    dash = ",".join(f"{3 * length:g}px" for length in style.dash) or "solid"
    return {"color": style.colour, "width": width, "dash": dash}


def look(theme: str) -> Trace:
    """The part of a layout that follows the theme."""
    colours = palette(theme)
    return {
        "font": {"family": '"Source Sans", sans-serif', "size": 14, "color": colours.text},
        "paper_bgcolor": colours.background,
        "plot_bgcolor": colours.background,
    }


def chart(
    traces: list[Trace], theme: str, height: int, x: Trace, y: Trace, **more: Any
) -> go.Figure:
    """`x` and `y` are Plotly axes, whose titles may be plain text."""
    colours = palette(theme)

    def axis(own: Trace) -> Trace:
        shared = {"gridcolor": colours.grid, "zeroline": False, "fixedrange": True}
        title = {"text": own.get("title", ""), "standoff": 8, "font": {"size": 14}}
        return {**shared, "automargin": True, **own, "title": title}

    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 4, "r": 12, "t": 4, "b": 4},
        **look(theme),
        "xaxis": axis(x),
        "yaxis": axis(y),
        "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
        "hovermode": "closest",
    }
    return go.Figure(traces, layout | more)
