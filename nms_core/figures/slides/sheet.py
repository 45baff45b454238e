"""A slide-sized Matplotlib figure without axes, and the few marks that are drawn on it.

Lengths are in units of a 1280 × 720 slide, with y downwards. There is no pyplot and no change to
rcParams, so threads do not disturb each other.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from PIL import Image

from nms_core.figures.palette import Dash, Palette
from nms_core.figures.slides.lettering import (
    CAPITAL_HEIGHT,
    SPACE,
    font,
    outline,
    printable,
    text_width,
)
from nms_core.model.checks import Floats

WIDTH, HEIGHT = 1280, 720
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_UNITS_PER_INCH = 96
_POINTS = 72 / _UNITS_PER_INCH
_TO_FRACTIONS = Affine2D().scale(1 / WIDTH, -1 / HEIGHT).translate(0, 1).frozen()
_AROUND = [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]
_AROUND_CODES = np.array([Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY], Path.code_type)
_LINE_PITCH = 1.3


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


class _Mark(NamedTuple):
    """Any number of shapes in one style."""

    path: Path
    fill: str | None
    edge: str | None = None
    width: float = 0
    dash: Dash = ()
    alpha: float = 1
    within: Area | None = None
    snap: bool = False


class Sheet(Artist):
    """Marks lie in the order drawn, with all lettering on top. Finish with `pixels` or `write`.

    It is one artist that draws a path per style: an artist for each cell and number would take
    most of a GIF's time.
    """

    def __init__(self, colours: Palette, scale: float) -> None:
        super().__init__()
        self.colours, self.scale = colours, scale  # pixels per unit
        inches = WIDTH / _UNITS_PER_INCH, HEIGHT / _UNITS_PER_INCH
        self._page = Figure(inches, _UNITS_PER_INCH * scale, facecolor=colours.background)
        self._page.add_artist(self)
        self._marks: list[_Mark | BboxImage] = []
        self._letters: dict[str, list[tuple[Floats, Any]]] = defaultdict(list)
        self._prose: list[tuple[float, float, str, float]] = []

    def _region(self, area: Area) -> TransformedBbox:
        corners = _TO_FRACTIONS.transform([(area.left, area.bottom), (area.right, area.top)])
        return TransformedBbox(Bbox(corners), self._page.transFigure)

    def boxes(
        self,
        corners: Any,
        fill: str | Sequence[str] | None = None,
        edge: str | None = None,
        width: float = 1,
        dash: Dash = (),
        alpha: float = 1,
        within: Area | None = None,
    ) -> None:
        """Rectangles from left, top, right and bottom, with one fill colour or one each."""
        corners = np.asarray(corners, float).reshape(-1, 4)
        if not (fill is None or isinstance(fill, str)):
            for colour in dict.fromkeys(fill):
                self.boxes(
                    corners[np.equal(fill, colour)], colour, edge, width, dash, alpha, within
                )
        elif len(corners):
            path = Path(corners[:, _AROUND].reshape(-1, 2), np.tile(_AROUND_CODES, len(corners)))
            self._marks.append(_Mark(path, fill, edge, width, dash, alpha, within, snap=True))

    def picture(self, pixels: Image.Image, area: Area) -> None:
        image = BboxImage(self._region(area), interpolation="nearest", origin="upper")
        image.set(data=np.asarray(pixels.convert("RGBA")), figure=self._page)
        self._marks.append(image)

    def label(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str | None = None,
        align: float = LEFT,
        bold: bool = False,
        room: float = WIDTH,
        upright: bool = True,
    ) -> float:
        """Letter a text, centred on y and shrunk to `room`, and give its width."""
        if not (width := text_width(text, bold)):
            return 0.0
        size = min(size, room / width)
        points, codes = outline(text, bold)
        if upright:
            points = points * size + (x - align * width * size, y)
        else:
            points = points[:, ::-1] * (size, -size) + (x, y + align * width * size)
        self._letters[colour or self.colours.text].append((points, codes))
        return width * size

    def prose(self, x: float, y: float, lines: Sequence[str], size: float) -> None:
        """Lines of text, which in a PDF can be searched for and copied."""
        for number, line in enumerate(lines):
            self._prose.append((x, y + _LINE_PITCH * size * number, line, size))

    def draw(self, renderer: RendererBase) -> None:
        units = Affine2D((_TO_FRACTIONS + self._page.transFigure).get_matrix())
        letters = []
        for ink, parts in self._letters.items():
            points, codes = map(np.concatenate, zip(*parts, strict=True))
            letters.append(_Mark(Path(points, codes), ink))
        for mark in (*self._marks, *letters):
            if isinstance(mark, BboxImage):
                mark.draw(renderer)
                continue
            pen, width = renderer.new_gc(), mark.width * _POINTS * (mark.edge is not None)
            pen.set_foreground(to_rgba(mark.edge or "none", mark.alpha))
            pen.set_linewidth(width)
            pen.set_dashes(0, [length * width for length in mark.dash] or None)
            pen.set_snap(mark.snap)
            if mark.within:
                pen.set_clip_rectangle(Bbox(self._region(mark.within).get_points()))
            fill = to_rgba(mark.fill, mark.alpha) if mark.fill else None
            renderer.draw_path(pen, mark.path, units, fill)
            pen.restore()

    def pixels(self) -> Image.Image:
        for x, y, line, size in self._prose:
            for word in line.split():  # the outlines of most words are cached
                x += self.label(x, y, word, size) + SPACE * size
        canvas: Any = FigureCanvasAgg(self._page)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def write(self, file: IO[bytes], format: str, title: str) -> None:
        """As SVG or PDF."""
        for x, y, line, size in self._prose:
            text = Text(x, y + size * CAPITAL_HEIGHT / 2, printable(line), parse_math=False)
            text.set(fontproperties=font(False), color=self.colours.text, usetex=False)
            text.set(transform=_TO_FRACTIONS + self._page.transFigure)
            text.set_fontsize(size * _POINTS)
            self._page.add_artist(text)
        self._page.savefig(
            file,
            format=format,
            dpi=self._page.dpi,
            facecolor=self.colours.background,
            bbox_inches=self._page.bbox_inches.frozen(),
            metadata={"Title": printable(title)},
        )
