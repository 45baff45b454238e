"""The overlap matrix, the decay matrix and the box × class table."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from nms_core.figures.slides.lettering import shortened, text_width
from nms_core.figures.slides.sheet import CENTRE, RIGHT, Area, Sheet
from nms_core.figures.slides.step_view import FOCUS, MOST_SHOWN, StepView, fate_style
from nms_core.model import wording
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.trace import Fate

_LARGEST_CELL, _GAP = 84, 5
_MOST_CLASSES = 5


@cache
def shades(stops: tuple[str, ...], count: int = 21) -> list[str]:
    """Evenly spaced colours along a scale."""
    scale = LinearSegmentedColormap.from_list("", stops)
    return [to_hex(scale(level)) for level in np.linspace(0, 1, count)]


def _cells(area: Area, shape: tuple[int, ...]) -> Floats:
    """Rows × columns × corners."""
    xs = np.linspace(area.left, area.right, shape[1] + 1)
    ys = np.linspace(area.top, area.bottom, shape[0] + 1)[:, None]
    return np.stack(np.broadcast_arrays(xs[:-1], ys[:-1], xs[1:], ys[1:]), axis=-1)


def _draw_cells(
    sheet: Sheet, area: Area, values: Floats, strength: Floats, scale: str, printed: Flags
) -> Floats:
    """Shade by `strength`, from 0 to 1. Cells whose value is NaN stay empty."""
    colours, cells, known = sheet.colours, _cells(area, values.shape), ~np.isnan(values)
    strength = np.nan_to_num(strength).clip(0, 1)
    ramp = shades(colours.scales[scale])
    fills = [ramp[round(level * (len(ramp) - 1))] for level in strength[known].tolist()]
    sheet.boxes(cells[known] + (0.5, 0.5, -0.5, -0.5), fills)
    sheet.boxes(area, edge=colours.grid)
    width, height = cells[0, 0, 2:] - cells[0, 0, :2]
    size, printed = min(22, 0.5 * width, 0.62 * height), printed & known
    for (x, y, *_), value, level in zip(
        cells[printed].tolist(), values[printed].tolist(), strength[printed].tolist(), strict=True
    ):
        ink = colours.background if level > 0.62 else colours.text if level else colours.muted
        middle = x + width / 2, y + height / 2
        sheet.label(*middle, wording.cell(value), size, ink, CENTRE, max_width=0.9 * width)
    return cells


def _draw_column_names(
    sheet: Sheet, names: Sequence[str], inks: Sequence[str], area: Area, size: float
) -> None:
    pitch = area.width / len(names)
    upright = max(text_width(name, True) for name in names) * size * 0.9 < pitch
    for at, (name, ink) in enumerate(zip(names, inks, strict=True)):
        x = area.left + (at + 0.5) * pitch
        if upright:
            sheet.label(x, area.top - 0.8 * size, name, size, ink, CENTRE, True, 0.85 * pitch)
        else:
            sheet.label(x, area.top - 3, name, size, ink, bold=True, upright=False)


def _draw_frame(sheet: Sheet, view: StepView, panel: Area) -> tuple[Area, float]:
    """Name the rows and columns, and give the matrix's area and the size of a cell."""
    lines, strips = view.lines.tolist(), view.method.has_column_maxima
    left, top = panel.left + 29, panel.top + 28
    beside = view.method.factors is not None
    cell = min(
        _LARGEST_CELL,
        (panel.right - left - _GAP * beside) / (len(lines) + beside),
        (panel.bottom - top - 22 * strips) / (len(lines) + strips),
    )
    area = Area(left, top, left + cell * len(lines), top + cell * len(lines))
    names = [view.short_name(sheet.colours, entry) for entry in lines]
    inks = [view.style(sheet.colours, entry).colour for entry in lines]
    size = min(16, 0.68 * cell, 25 / max(text_width(name, True) for name in names))
    _draw_column_names(sheet, names, inks, area, size)
    for at, (entry, name, ink) in enumerate(zip(lines, names, inks, strict=True)):
        y = top + (at + 0.5) * cell
        width = sheet.label(left - 4, y, name, size, ink, RIGHT, True)
        if view.state.fates[entry] > Fate.KEPT:
            sheet.boxes((left - 5.5 - width, y - 0.5, left - 2.5, y + 0.5), ink)
    return area, cell


def _draw_marks(sheet: Sheet, view: StepView, cells: Floats, filled: Flags) -> None:
    """Outline the subject's row or column, and the cells behind this step's decisions."""
    _, places = view.places(view.causes["by"], view.causes["box"])
    sheet.boxes(cells[places][filled[places]], edge=sheet.colours.text, width=1.4)
    for at in np.flatnonzero(view.lines == view.subject):
        line = cells[at] if view.step.stage.axis == "row" else cells[:, at]
        colour = sheet.colours.fates["sentinel"].colour
        sheet.boxes((*line[0, :2], *line[-1, 2:]), edge=colour, width=2.4)


def _draw_strip(
    sheet: Sheet, area: Area, cell: float, values: Floats, scale: str, name: str
) -> None:
    strip = Area(area.left, area.bottom + _GAP, area.right, area.bottom + _GAP + cell)
    strength = 1 - values if scale == "decay" else values
    _draw_cells(sheet, strip, values[None], strength[None], scale, np.ones((1, len(values)), bool))
    sheet.label(area.left, strip.bottom + 10, f"↑ {name}", 11.5, sheet.colours.muted)


def draw_overlaps(sheet: Sheet, view: StepView, panel: Area) -> None:
    area, cell = _draw_frame(sheet, view, panel)
    values, peaks = view.matrices.overlaps, view.state.peaks[view.lines]
    # The diagonal and pairs of different classes decide nothing, so they are not shaded.
    counts = view.rivals & ~np.eye(len(values), dtype=bool)
    printed = (values > 0) | (len(values) <= 8)
    cells = _draw_cells(sheet, area, values, values * counts, "overlap", printed)
    _draw_marks(sheet, view, cells, ~np.isnan(values))
    name = view.method.peak_name
    if view.step.stage.peaks_by_row:
        beside = Area(area.right + _GAP, area.top, area.right + _GAP + cell, area.bottom)
        _draw_cells(sheet, beside, peaks[:, None], peaks[:, None], "overlap", peaks[:, None] >= 0)
        name += ", repeated beside each row"
    if view.method.has_column_maxima:
        _draw_strip(sheet, area, cell, peaks, "overlap", name)


def draw_weights(sheet: Sheet, view: StepView, panel: Area) -> None:
    area, cell = _draw_frame(sheet, view, panel)
    values = view.matrices.weights
    cells = _draw_cells(sheet, area, values, 1 - values, "decay", np.ones(values.shape, bool))
    _draw_marks(sheet, view, cells, ~np.isnan(values))
    if np.isnan(values).all():
        middle = area.left + area.width / 2, area.top + area.height / 2
        sheet.label(
            *middle, "No weights so far", 13, sheet.colours.muted, CENTRE, max_width=area.width
        )
    if view.method.factors is not None:
        before, now = view.trace.scores[view.lines], view.state.scores[view.lines]
        minima = np.divide(now, before, out=np.ones_like(now), where=before > 0)
        minima[view.turns("column") < 0] = np.nan
        _draw_strip(sheet, area, cell, minima, "decay", "column minimum, the factor on the score")


def _table_rows(view: StepView) -> Ints:
    """Input rows in their current order: all of them, or those in focus."""
    trace, order = view.trace, view.order
    if len(trace.detections) > MOST_SHOWN:
        order = view.shown
    elif view.step.label is not None:
        order = np.concatenate([order[trace.labels[order] == view.step.label], order])
    rows = list(dict.fromkeys(trace.rows[order].tolist()))
    return np.array(rows if len(rows) <= MOST_SHOWN else rows[:FOCUS], np.int64)


def draw_class_table(sheet: Sheet, view: StepView, panel: Area) -> str:
    """Each box's probability in each class, and its objectness. Says what it leaves out."""
    trace, colours, rows = view.trace, sheet.colours, _table_rows(view)
    present = trace.labels[view.shown].tolist()
    labels = sorted(list(dict.fromkeys(present + view.classes))[:_MOST_CLASSES])
    entries = rows * trace.per_row + np.array(labels)[:, None] * (trace.per_row > 1)
    own = trace.labels[entries] == np.array(labels)[:, None]
    zeroed = own & (view.state.fates[entries] == Fate.SUPPRESSED)
    objectness = trace.detections.objectness
    values = np.vstack(
        [
            view.state.scores[entries] * (own & ~zeroed),
            np.ones(len(rows)) if objectness is None else objectness[rows],
        ]
    )
    left, top = panel.left + (heading := 0.14 * panel.width + 10), panel.top + 20
    right = min(panel.right, left + 44 * len(rows))
    area = Area(left, top, right, min(panel.bottom, top + 28 * len(values)))
    strength, printed = values.copy(), values != 0
    strength[-1], printed[-1] = 0, True
    printed[:-1] |= zeroed
    cells = _draw_cells(sheet, area, values, strength, "overlap", printed)
    names = [trace.row_name(row * trace.per_row) for row in rows]
    _draw_column_names(sheet, names, [colours.text] * len(rows), area, 11)
    titles = [trace.detections.class_name(label) for label in labels]
    for line, title, label in zip(cells, [*titles, "objectness"], [*labels, -1], strict=True):
        bold, y = label == view.step.label, line[0, 1::2].mean()
        sheet.label(
            left - 5, y, shortened(title, 9, heading - 5, bold), 12, None, RIGHT, bold, heading - 5
        )
    inset = (1, 1, -1, -1)
    for fate in (Fate.SUPPRESSED, Fate.KEPT):
        style, marked = fate_style(colours, fate), own & (view.state.fates[entries] == fate)
        colour = colours.text if fate == Fate.KEPT else style.colour
        sheet.boxes(cells[:-1][marked] + inset, edge=colour, width=1.3, dash=style.dash)
    subject = cells[:-1][own & (entries == view.step.sentinel)]
    sheet.boxes(subject, edge=colours.fates["sentinel"].colour, width=2.6)
    hidden = len(view.classes) > len(labels)
    return f"{len(labels)} of {len(view.classes):,} classes" if hidden else "suppressed: set to 0"
