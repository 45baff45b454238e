"""The scene panel: the photo, masks, boxes and their labels."""

import io
from functools import cached_property

import numpy as np
from PIL import Image, ImageColor, ImageStat

from nms_core.figures.palette import LIGHT, ON_PHOTO, Palette
from nms_core.figures.slides.lettering import shortened, text_width
from nms_core.figures.slides.sheet import CENTRE, Area, Sheet
from nms_core.figures.slides.step_view import MOST_SHOWN, StepView, fate_style
from nms_core.model import Scene
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.masks import Masks
from nms_core.model.wording import number
from nms_core.trace import Fate, Trace

_SMALL, _ENLARGED, _MOST_ZOOM = 70, 130, 8  # a subject under the first size is shown at the second
_CHIP_SIZE, _CHIP_HEIGHT = 12, 16
_MASK_OPACITY = 0.45
_MOST_KEPT = 5_000
_MOST_OTHERS = 40  # waiting, and removed: more would hide the photo
_SMOOTH = Image.Resampling.BILINEAR
_PALE = 190  # on a photo of this mean grey level, dark lines show better than bright ones


def sampled(masks: Masks, row: int, xs: Floats, ys: Floats) -> tuple[tuple[slice, slice], Flags]:
    """A mask at rising fractions of its width and height: where it lies, and its pixels there."""
    height, width = masks.sizes[row]
    ends = masks.runs_of(row).cumsum(dtype=np.int64)
    edges = ends[: len(ends) // 2 * 2].reshape(-1, 2) - (0, 1)
    columns, lines = np.floor(xs * width).astype(int), np.floor(ys * height).astype(int)
    x, y = np.divmod(edges, max(height, 1))
    if (x[:, 0] != x[:, 1]).any():
        y = np.array([0, height - 1])
    across = slice(*np.searchsorted(columns, [x.min(initial=width), x.max(initial=-1) + 1]))
    down = slice(*np.searchsorted(lines, [y.min(initial=height), y.max(initial=-1) + 1]))
    positions = columns[across] * height + lines[down, None]
    return (down, across), np.searchsorted(ends, positions, "right") % 2 == 1


class Backdrop:
    """What all steps share: the photo, and the part of the plane that holds the scene."""

    def __init__(self, trace: Trace, scene: Scene | None) -> None:
        boxes, masks = trace.detections.boxes, trace.detections.masks
        self._photo = scene.photo if scene else None
        self.size = np.array([scene.width, scene.height], float) if scene else None
        if self.size is None and masks is not None and len(masks):
            self.size = masks.sizes[0, ::-1].astype(float)
        frames = [] if self.size is None else [[0, 0, *self.size]]
        points = np.reshape(frames if self._photo else [*frames, *boxes], (-1, 2))
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
        span = (high - low).max() or 1.0
        margin = 0.08 * span * (self.size is None or not (high - low).all())
        self.extent = np.concatenate([low - margin, high + margin])
        self._last: tuple[object, Image.Image] | None = None

    @cached_property
    def photo(self) -> Image.Image | None:
        return Image.open(io.BytesIO(self._photo)).convert("RGB") if self._photo else None

    @cached_property
    def colours(self) -> Palette | None:
        """For marks on the photo, if there is one."""
        if self.photo is None:
            return None
        return LIGHT if ImageStat.Stat(self.photo.convert("L")).mean[0] > _PALE else ON_PHOTO

    def picture(self, window: Floats, size: tuple[int, int], blank: str) -> Image.Image:
        if self.photo is None:
            return Image.new("RGB", size, blank)
        key = (*window, size)
        if self._last is None or self._last[0] != key:
            crop = (window / np.tile(self.extent[2:], 2)).clip(0, 1) * np.tile(self.photo.size, 2)
            self._last = key, self.photo.resize(size, _SMOOTH, tuple(crop), reducing_gap=2)
        return self._last[1]


class _Camera:
    """The part of the scene that is in view, and its place on the sheet."""

    def __init__(self, view: StepView, extent: Floats, panel: Area) -> None:
        span, space = extent[2:] - extent[:2], np.array([panel.width, panel.height])
        self.scale, self.window, self.zoomed = (space / span).min(), extent, False
        subject = view.subject
        if subject is not None and len(view.cast) > 2 * MOST_SHOWN:
            box = view.state.boxes[subject]
            if 0 < (size := (box[2:] - box[:2]).max() * self.scale) < _SMALL:
                self.scale *= min(_ENLARGED / size, _MOST_ZOOM)
                span = np.minimum(span, space / self.scale)
                low = np.clip((box[:2] + box[2:] - span) / 2, extent[:2], extent[2:] - span)
                self.window, self.zoomed = np.concatenate([low, low + span]), True
        width, height = np.maximum(span * self.scale, 1)
        left, top = panel.left + (panel.width - width) / 2, panel.top + (panel.height - height) / 2
        self.area = Area(left, top, left + width, top + height)

    def place(self, boxes: Floats) -> Floats:
        placed: Floats = (boxes - np.tile(self.window[:2], 2)) * self.scale
        return placed + np.tile(self.area[:2], 2)

    def outlines(self, view: StepView, entries: Ints) -> Floats:
        """On the sheet: upright boxes, or the corners of rotated ones."""
        corners = view.trace.detections.corners
        if corners is None:
            return self.place(view.state.boxes[entries])
        return (corners[view.trace.rows[entries]] - self.window[:2]) * self.scale + self.area[:2]


def _touching(boxes: Floats, other: Area) -> Flags:
    left, top, right, bottom = boxes.T
    return (left < other.right) & (top < other.bottom) & (right > other.left) & (bottom > other.top)


def _with_masks(
    picture: Image.Image, view: StepView, entries: Ints, window: Floats, colours: Palette
) -> Image.Image:
    """Outline masks, the first on top, and tint the kept. `window` is in fractions of the scene."""
    masks = view.trace.detections.masks
    assert masks is not None
    xs = np.linspace(window[0], window[2], 2 * picture.width + 1)[1::2]
    ys = np.linspace(window[1], window[3], 2 * picture.height + 1)[1::2]
    layer = np.zeros((picture.height, picture.width, 4), np.uint8)
    for entry in entries[::-1].tolist():
        part, inside = sampled(masks, view.trace.rows[entry], xs, ys)
        colour = ImageColor.getrgb(view.style(colours, entry).colour)
        core = np.zeros_like(inside)
        core[1:-1, 1:-1] = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2]
        core[1:-1, 1:-1] &= inside[1:-1, 2:]
        if entry == view.subject or view.state.fates[entry] == Fate.KEPT:
            layer[part][inside] = (*colour, round(255 * _MASK_OPACITY))
        layer[part][inside & ~core] = (*colour, 255)
    return Image.alpha_composite(picture.convert("RGBA"), Image.fromarray(layer))


def _chip_places(shape: Floats, width: float) -> list[tuple[float, float]]:
    """Where a label's top left may lie, the best place first."""
    if shape.ndim == 2:  # a rotated box's label hangs on its highest or its lowest corner
        (high_x, top), *_, (low_x, bottom) = shape[shape[:, 1].argsort()].tolist()
        return [(high_x - width / 2, top - _CHIP_HEIGHT), (low_x - width / 2, bottom)]
    left, top, right, bottom = shape.tolist()
    heights = top - _CHIP_HEIGHT, bottom, top, bottom - _CHIP_HEIGHT
    roomy = bottom - top > 3 * _CHIP_HEIGHT and right - left > 1.5 * width
    return [(x, y) for y in heights[: 4 if roomy else 2] for x in (left, right - width)]


def _draw_chips(
    sheet: Sheet, view: StepView, entries: Ints, camera: _Camera, colours: Palette
) -> None:
    """Label boxes, the most important first, wherever a corner is still free."""
    area = camera.area
    chips: list[Area] = []
    fills: list[str] = []
    for entry in entries.tolist():
        style, text = view.style(colours, entry), view.trace.row_name(entry)
        if view.state.fates[entry] != Fate.WAITING:
            text = f"{style.symbol} {text}"
        spelt_out = view.state.fates[entry] == Fate.KEPT and len(view.cast) <= 2 * MOST_SHOWN
        if spelt_out or entry == view.subject:
            if len(view.classes) > 1:
                name = view.trace.detections.class_name(view.trace.labels[entry])
                text += f" {shortened(name, _CHIP_SIZE, 80, True)}"
            text += f" {number(view.state.scores[entry])}"
        width = text_width(text, True) * _CHIP_SIZE + 7
        for x, y in _chip_places(camera.outlines(view, np.array([entry]))[0], width):
            x = max(area.left, min(x, area.right - width))
            y = max(area.top, min(y, area.bottom - _CHIP_HEIGHT))
            chip = Area(x, y, x + width, y + _CHIP_HEIGHT)
            if not any(map(chip.touches, chips)):
                chips.append(chip)
                fills.append(style.colour)
                middle = x + width / 2, y + _CHIP_HEIGHT / 2
                sheet.label(*middle, text, _CHIP_SIZE, style.ink, CENTRE, bold=True)
                break
    sheet.boxes(chips, fills, colours.background, 0.6)


def draw_scene(sheet: Sheet, view: StepView, backdrop: Backdrop, panel: Area) -> str:
    """Draw the panel, and say what it leaves out."""
    colours = backdrop.colours or sheet.colours
    camera, fates = _Camera(view, backdrop.extent, panel), view.state.fates
    area = camera.area
    in_view = view.cast[_touching(view.state.boxes[view.cast], Area(*camera.window))]
    crowded = len(view.cast) > MOST_SHOWN
    involved = view.involved[np.isin(view.involved, np.intersect1d(in_view, view.shown))]
    others = in_view[~np.isin(in_view, involved)]
    kept = others[fates[others] == Fate.KEPT][:_MOST_KEPT]
    waiting = others[fates[others] == Fate.WAITING][:_MOST_OTHERS]
    faint = others[fates[others] > Fate.KEPT][:_MOST_OTHERS]
    undrawn = len(others) - len(kept) - len(waiting) - len(faint)
    bold = np.concatenate([involved, kept, waiting[: 0 if crowded else None]])

    size = max(1, round(area.width * sheet.scale)), max(1, round(area.height * sheet.scale))
    picture = backdrop.picture(camera.window, size, sheet.colours.surface)
    if view.trace.on_masks and backdrop.size is not None:
        window = camera.window / np.tile(backdrop.size, 2)
        masked = np.concatenate([bold, waiting[:MOST_SHOWN]]) if not camera.zoomed else bold
        picture = _with_masks(picture, view, masked, window, colours)
    sheet.picture(picture, area)

    def outline(entries: Ints, width: float, alpha: float = 1, cased: bool = True) -> None:
        shapes = camera.outlines(view, entries)
        if cased:
            sheet.boxes(shapes, None, colours.background, width + 1.4, (), 0.55 * alpha, area)
        for fate in np.unique(fates[entries])[::-1]:
            style, some = fate_style(colours, fate), shapes[fates[entries] == fate]
            sheet.boxes(some, None, style.colour, width, style.dash, alpha, area)

    thinning = min(1.0, max(0.35, (60 / max(len(involved) + len(others) - undrawn, 1)) ** 0.3))
    outline(faint, thinning, 0.65 * thinning, cased=False)
    outline(waiting, 1.3 * thinning, thinning**1.3, cased=not crowded)
    # A box that has decayed looks as weak as it has become.
    before, now = view.trace.scores[kept], view.state.scores[kept]
    quarters = np.ceil(4 * np.divide(now, before, out=np.ones(len(kept)), where=before > 0))
    for quarter in np.unique(quarters):
        strength = float(np.clip(quarter / 4, 0.25, 1))
        width = 2.2 if len(kept) <= 3 * MOST_SHOWN else 1
        outline(kept[quarters == quarter], width * strength**0.5, strength)
    outline(involved[involved != view.step.sentinel], 2.2 if len(involved) <= 6 else 1.2)
    if view.subject is not None:
        style = view.style(colours, view.subject)
        shape = camera.outlines(view, np.array([view.subject]))
        sheet.boxes(shape, None, colours.background, 5.4, (), 0.55, area)
        sheet.boxes(shape, None, style.colour, 3.6, style.dash, 1, area)
    if crowded:
        bold = np.concatenate([involved[:6], kept[np.isin(kept, view.shown)]])[:10]
    _draw_chips(sheet, view, bold, camera, colours)
    notes = ["one class at a time"] * (view.step.label is not None and len(view.classes) > 1)
    if camera.zoomed:
        notes.append(f"zoomed in: {len(view.cast) - len(in_view):,} more out of view")
    if undrawn:
        notes.append(f"{undrawn:,} not drawn")
    return "; ".join(notes)
