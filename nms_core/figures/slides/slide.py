"""The slide's layout, with its heading, scores, pseudocode and legend."""

from typing import Any, NamedTuple

import numpy as np

from nms_core.figures.palette import Palette
from nms_core.figures.slides import grids
from nms_core.figures.slides.lettering import shortened, text_width, wrapped
from nms_core.figures.slides.photo import Backdrop, draw_scene
from nms_core.figures.slides.sheet import CENTRE, RIGHT, Area, Sheet
from nms_core.figures.slides.step_view import MOST_SHOWN, StepView, fate_style, turn_style
from nms_core.methods import Settings
from nms_core.model import Scene, wording
from nms_core.model.checks import Floats
from nms_core.trace import Fate, Trace

_LEFT, _RIGHT = 24, 1256
_SCENE = Area(_LEFT, 134, 530, 490)
_OVERLAPS = Area(546, 134, 896, 506)
_WEIGHTS = Area(906, 134, _RIGHT, 506)
_CODE = Area(_LEFT, 532, 530, 668)
_SCORES = Area(546, 532, _RIGHT, 668)
_LEGEND_Y, _CREDIT_Y = 684, 706


class _Layout(NamedTuple):
    overlaps: Area = _OVERLAPS
    weights: Area = _WEIGHTS
    scores: Area = _SCORES
    table: Area | None = None
    most_shown: int = MOST_SHOWN


_NARROW_TABLE = _Layout(scores=_SCORES._replace(left=966), table=_SCORES._replace(right=950))
_WIDE_TABLE = _Layout(
    _OVERLAPS._replace(bottom=352),
    _WEIGHTS._replace(bottom=352),
    _SCORES._replace(top=556),
    Area(_SCORES.left, 378, _RIGHT, 528),
    most_shown=9,
)


def _layout(trace: Trace) -> _Layout:
    """Where classes take turns and each is small, the table gets the space that matrices spare."""
    if not trace.settings.method.shows_class_table:
        return _Layout()
    _, sizes = np.unique(trace.labels[trace.ranked], return_counts=True)
    small = trace.settings["class_aware"] and sizes.max(initial=0) <= _WIDE_TABLE.most_shown
    return _WIDE_TABLE if small else _NARROW_TABLE


class Slides:
    """Draws any step of one trace."""

    def __init__(self, trace: Trace, scene: Scene | None, colours: Palette, scale: float) -> None:
        self.trace, self.scene, self.colours, self.scale = trace, scene, colours, scale
        self._backdrop, self._layout = Backdrop(trace, scene), _layout(trace)

    def title(self, index: int) -> str:
        steps, method = self.trace.steps, self.trace.settings.method
        return f"{method.title}, step {index + 1} of {len(steps)}. {steps[index].sentence}"

    def draw(self, index: int, remark: str = "") -> Sheet:
        """One step, counted from 0. A remark stands beside the step's number."""
        sheet, layout = Sheet(self.colours, self.scale), self._layout
        view = StepView(self.trace, index, layout.most_shown)
        _draw_heading(sheet, view, remark)
        title = self.scene.title if self.scene and self.scene.title else "Scene"
        _draw_title(sheet, _SCENE, title, draw_scene(sheet, view, self._backdrop, _SCENE))
        _draw_code(sheet, view, _CODE)
        if len(view.lines):
            shown, total = len(view.lines), int((view.ranks[view.cast] >= 0).sum())
            part = f"{shown} of {total:,} shown; all take part" if shown < total else ""
            measure = self.trace.measure
            if view.method.penalises_distance:
                part = "; ".join(filter(None, [f"compared as {self.trace.decided_measure}", part]))
            _draw_title(sheet, layout.overlaps, f"{measure[0].upper()}{measure[1:]} matrix", part)
            grids.draw_overlaps(sheet, view, layout.overlaps)
            _draw_title(sheet, layout.weights, "Decay matrix", "row's weight on the column's score")
            grids.draw_weights(sheet, view, layout.weights)
        if len(view.shown):
            if layout.table:
                note = grids.draw_class_table(sheet, view, layout.table)
                _draw_title(sheet, layout.table, "Box × class", note)
            _draw_scores(sheet, view, layout.scores)
        _draw_legend(sheet, view)
        if self.scene:
            credit = shortened(self.scene.credit, 10, _RIGHT - _LEFT)
            sheet.label(_LEFT, _CREDIT_Y, credit, 10, self.colours.muted)
        return sheet


def _draw_title(sheet: Sheet, area: Area, title: str, note: str = "") -> None:
    title, y = shortened(title, 14, 0.5 * area.width, True), area.top - 12
    used = sheet.label(area.left, y, title, 14, bold=True) + 10
    sheet.label(
        area.left + used, y + 1, note, 11.5, sheet.colours.muted, max_width=area.width - used
    )


def _settings_text(settings: Settings) -> str:
    """The method's own settings, the score threshold, and any other that is not the default."""
    parts = []
    for setting in settings.active:
        value = settings[setting.name]
        always = any(setting is own for own in settings.method.own_settings)
        if value is not None and (
            always or setting.name == "score_threshold" or value != setting.default
        ):
            text = wording.setting(value) if isinstance(value, float) else str(value)
            text = ("off", "on")[value] if isinstance(value, bool) else text
            parts.append(f"{setting.label}: {text}")
    return "  ·  ".join(parts)


def _draw_heading(sheet: Sheet, view: StepView, remark: str) -> None:
    colours, trace = sheet.colours, view.trace
    count = f"Step {view.index + 1:,} of {len(trace.steps):,}: {view.step.stage.title}"
    left = _LEFT + 18 + sheet.label(_LEFT, 28, view.method.title, 24, bold=True)
    right = _RIGHT - 18 - sheet.label(_RIGHT, 30, count, 17, colours.accent, RIGHT, True)
    right -= sheet.label(right, 31, remark, 13, None, RIGHT) + 18
    sheet.label(left, 31, _settings_text(trace.settings), 13, colours.muted, max_width=right - left)
    done = _LEFT + (_RIGHT - _LEFT) * (view.index + 1) / len(trace.steps)
    sheet.boxes([(_LEFT, 47, _RIGHT, 49), (_LEFT, 47, done, 49)], [colours.grid, colours.accent])
    for size, most in ((19, 2), (16, 2), (13, 3)):
        if len(lines := wrapped(view.step.sentence, size, _RIGHT - _LEFT)) <= most:
            break
    if len(lines) > most:
        lines[most - 1 :] = [shortened(" ".join(lines[most - 1 :]), size, _RIGHT - _LEFT)]
    sheet.prose(_LEFT, 79 - 0.65 * size * (len(lines) - 1), lines, size)


def _draw_code(sheet: Sheet, view: StepView, area: Area) -> None:
    colours, code = sheet.colours, view.method.pseudocode
    formula = view.method.formula(view.trace.settings.values)
    sheet.label(area.left, area.top - 18, formula, 14, max_width=area.width)
    pitch = min(22, area.height / len(code))
    for at, line in enumerate(code):
        top, lit = area.top + at * pitch, at in view.step.stage.lines
        if lit:
            row = [(area.left, top, right, top + pitch) for right in (area.right, area.left + 4)]
            sheet.boxes(row, [colours.surface, colours.accent])
        x = area.left + 12 + 9 * (len(line) - len(line.lstrip()))
        ink = colours.text if lit else colours.muted
        sheet.label(x, top + pitch / 2, line.strip(), 13.5, ink, bold=lit, max_width=area.right - x)


def _draw_scores(sheet: Sheet, view: StepView, panel: Area) -> None:
    colours, trace, entries = sheet.colours, view.trace, view.shown
    before, now = trace.scores[entries], view.state.scores[entries]
    threshold = trace.settings["score_threshold"]
    note = "outline: before" if threshold is None else "outline: before; dashes: score threshold"
    _draw_title(sheet, panel, "Scores", note)
    low, high = (
        min(0, trace.scores.min(), threshold or 0),
        max(1, trace.scores.max(), threshold or 0),
    )
    pitch = min(84, panel.width / len(entries))
    middles = panel.left + pitch * (np.arange(len(entries)) + 0.5)
    base, size = panel.bottom - 32, min(13, 0.55 * pitch)

    def level(scores: Any) -> Floats:
        return np.asarray(np.interp(scores, (low, high), (base, panel.top + 16)))

    def bars(scores: Floats) -> Floats:
        sides = middles - 0.34 * pitch, level(scores), middles + 0.34 * pitch, level(0 * scores)
        return np.column_stack(sides)

    styles = [view.style(colours, entry) for entry in entries]
    removed = view.state.fates[entries] > Fate.KEPT
    fills = np.array([style.colour for style in styles])
    for some, alpha in ((~removed, 1), (removed, 1 / 3)):
        sheet.boxes(bars(now)[some], fills[some].tolist(), alpha=alpha)
    sheet.boxes(bars(before), edge=colours.muted, width=0.8)
    if threshold is not None:
        y, starts = level(threshold), np.arange(panel.left, middles[-1] + pitch / 2 - 6, 10)
        sheet.boxes([(x, y - 0.6, x + 6, y + 0.6) for x in starts], colours.text)
    # Each number stands on its own bar, on a backing that clears the outline and the dashes.
    tops = level(np.maximum(now, 0))
    half = 0.46 * pitch if pitch <= 40 else 0.34 * pitch - 1
    backings = np.column_stack([middles - half, tops - 15, middles + half, tops - 1])
    sheet.boxes(backings, colours.background)
    for entry, x, top, score, style in zip(entries, middles, tops, now, styles, strict=True):
        text = wording.number(score) if pitch > 32 else wording.cell(score)
        sheet.label(x, top - 8, text, min(12, size), None, CENTRE, max_width=0.92 * pitch)
        name = view.short_name(colours, entry)
        sheet.label(x, base + 10, name, size, None, CENTRE, True, 0.95 * pitch)
        sheet.label(x, base + 25, style.symbol, 13, style.colour, CENTRE)


def _draw_legend(sheet: Sheet, view: StepView) -> None:
    """The fates that occur in this run with their counts so far, and the classes on show."""
    colours, trace, x = sheet.colours, view.trace, float(_LEFT)
    counts = np.bincount(view.state.fates[view.cast], minlength=len(Fate))
    fates = {Fate.WAITING, *trace.final.fates[view.cast].tolist(), *np.flatnonzero(counts)}
    keys = [(fate_style(colours, f), f"{Fate(f).text} ({counts[f]:,})") for f in sorted(fates)]
    if any(step.sentinel is not None for step in trace.steps):
        keys.insert(0, (colours.fates["sentinel"], "sentinel"))
    elif view.subject is not None and view.state.fates[view.subject] == Fate.WAITING:
        keys.append((turn_style(colours), "its turn"))
    for style, text in keys:
        swatch = (x, _LEGEND_Y - 7, x + 22, _LEGEND_Y + 7)
        sheet.boxes(swatch, edge=style.colour, width=1.6, dash=style.dash)
        sheet.label(x + 11, _LEGEND_Y, style.symbol, 10, style.colour, CENTRE)
        x += 44 + sheet.label(x + 28, _LEGEND_Y, text, 12)
    if len(view.shown_classes) > 1:
        classes = "   ".join(
            f"{view.class_symbol(colours, label)} "
            + shortened(trace.detections.class_name(label), 12, 100)
            for label in view.shown_classes
        )
        panel = max(_RIGHT - x, text_width("…"))
        sheet.label(
            _RIGHT, _LEGEND_Y, shortened(classes, 9, panel), 12, None, RIGHT, max_width=panel
        )
