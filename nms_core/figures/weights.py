"""Each method's weight against overlap, with the scene's own pairs marked, as HTML and SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from nms_core.figures.chart import Point, chart, dots, line, on_page
from nms_core.figures.palette import Style, palette
from nms_core.geometry import Pairs
from nms_core.model.checks import Floats, Ints
from nms_core.model.wording import number
from nms_core.trace import Trace

MOST_BOXES = 60  # the pairs among more would bury the curves
_MOST_NAMED = 8
_MANY_MARKS = 40
_TICK = 0.04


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


def curve(trace: Trace) -> list[Point]:
    """The weight that one better box puts on a score, against their overlap."""
    values = trace.settings.values
    edge = values.get("iou_threshold", 0.0)  # both sides of it, so that a step stands upright
    overlaps = np.unique([*np.linspace(0, 1, 101), edge, min(edge + 1e-9, 1)])
    weights = trace.settings.method.weights(overlaps, values)
    return list(zip(overlaps.tolist(), weights.tolist(), strict=True))


def _stroke(style: Style, width: float) -> str:
    dash = " ".join(f"{2.5 * length:g}" for length in style.dash) or "none"
    return f'stroke="{style.colour}" stroke-width="{width:g}" stroke-dasharray="{dash}"'


def _applied(trace: Trace, found: Marks, title: str, style: Style) -> str:
    known = np.flatnonzero(~np.isnan(found.weight))
    shapes = []
    for by, box, overlap, weight in zip(*(field[known].tolist() for field in found), strict=True):
        x, y = on_page((overlap, weight))
        measured = f"{trace.measure} {number(overlap)}, weight {number(weight)}"
        told = escape(f"{title}, {trace.name(by)}–{trace.name(box)}: {measured}")
        shapes.append(f'<text x="{x:.1f}" y="{y:.1f}">{style.symbol}<title>{told}</title></text>')
    size = 13 if len(known) < _MANY_MARKS else 8
    return f'<g class="marks" fill="{style.colour}" font-size="{size}">{"".join(shapes)}</g>'


def _pairs_on_the_axis(trace: Trace, found: Marks) -> str:
    overlaps = found.overlap.tolist()
    if len(overlaps) > _MOST_NAMED:
        return "".join(
            line([(x, 0), (x, _TICK)], "tick") for x in np.unique(found.overlap.round(3))
        )
    ends = zip(overlaps, found.by, found.box, strict=True)
    return dots(((x, 0), f"{trace.name(by)}–{trace.name(box)}") for x, by, box in ends)


def weights_figure(traces: Sequence[Trace], titles: Sequence[str], theme: str = "light") -> str:
    """Curves give the weight from one better box alone; marks, the weights really applied."""
    found = [marks(trace) for trace in traces]
    keys, curves, points = [], [], []
    for lane, (trace, title) in enumerate(zip(traces, titles, strict=True)):
        # Earlier lanes are drawn thicker, so that equal curves all show.
        style = palette(theme).series(lane)
        stroke = _stroke(style, 2 + 1.2 * (len(traces) - 1 - lane))
        curves.append(f"<g {stroke}>{line(curve(trace))}</g>")
        points.append(_applied(trace, found[lane], title, style))
        sample = f'<svg viewBox="0 -5 34 10" aria-hidden="true"><path d="M0 0h34" {stroke}/></svg>'
        symbol = f'<b aria-hidden="true" style="color: {style.colour}">{style.symbol}</b>'
        keys.append(f"<li>{sample}{symbol}{escape(title)}</li>")
    caption = (
        "A curve is the weight that one better box puts on a score. A mark is a weight that the"
        " method worked out in this run; it leaves the curve where more than the overlap counts."
        " Pairs in this scene stand along the bottom."
    )
    if len(traces[0].ranked) > MOST_BOXES:
        caption += f" Only those among the best {MOST_BOXES} boxes are marked."
    measures = " or ".join(dict.fromkeys(trace.measure for trace in traces))
    shapes = *curves, _pairs_on_the_axis(traces[0], found[0]), *points
    drawn = chart(f"{measures} with a better box", "Weight", caption, *shapes)
    return f'<figure data-testid="nms-weights"><ul>{"".join(keys)}</ul>{drawn}</figure>'
