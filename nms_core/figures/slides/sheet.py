"""A slide, and the few marks that Matplotlib's renderers draw on it.

Lengths are in units of a 1280 × 720 slide, with y downwards. There is no pyplot and no change to
rcParams, so threads do not disturb each other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image, ImageColor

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
_AROUND_CODES = bytes([Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY])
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

    def touches(self, other: "Area") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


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


class _Picture(NamedTuple):
    pixels: Image.Image
    area: Area


class Sheet:
    """Marks lie in the order drawn, with all lettering on top. Finish with `pixels` or `write`.

    It draws a path per style: a Matplotlib artist for each cell and number would take most of a
    GIF's time.
    """

    def __init__(self, colours: Palette, scale: float) -> None:
        self.colours, self.scale = colours, scale  # pixels per unit
        self._marks: list[_Mark | _Picture] = []
        self._letters: dict[str, list[tuple[Floats, Any, float, float, float]]] = defaultdict(list)
        self._prose: list[tuple[float, float, str, float]] = []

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
        """Boxes with one fill colour or one each: left, top, right and bottom, or n × 4 × 2."""
        corners = np.asarray(corners, float)
        upright = corners.shape[-1] != 2
        points = corners.reshape(-1, 4)[:, _AROUND] if upright else corners[:, [0, 1, 2, 3, 0]]
        if within and upright:  # or a box far larger than the view is dashed all the way round
            points = points.clip(np.subtract(within[:2], width), np.add(within[2:], width))
        groups: dict[str | None, Any] = defaultdict(list)
        if fill is None or isinstance(fill, str):
            groups[fill] = slice(None)
        else:
            for at, colour in enumerate(fill):
                groups[colour].append(at)
        for ink, rows in groups.items():
            if len(own := points[rows]):
                path = Path(own.reshape(-1, 2), np.frombuffer(_AROUND_CODES * len(own), np.uint8))
                self._marks.append(_Mark(path, ink, edge, width, dash, alpha, within, upright))

    def picture(self, pixels: Image.Image, area: Area) -> None:
        """`pixels` has the area's size at the sheet's scale."""
        self._marks.append(_Picture(pixels, area))

    def label(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str | None = None,
        align: float = LEFT,
        bold: bool = False,
        max_width: float = WIDTH,
        upright: bool = True,
    ) -> float:
        """Letter a text, centred on y and shrunk to `max_width`, and give its width."""
        if not (width := text_width(text, bold)):
            return 0.0
        size = min(size, max_width / width)
        points, codes = outline(text, bold)
        if upright:
            x -= align * width * size
        else:
            points, y = points[:, ::-1] * (1, -1), y + align * width * size
        self._letters[colour or self.colours.text].append((points, codes, size, x, y))
        return width * size

    def prose(self, x: float, y: float, lines: Sequence[str], size: float) -> None:
        """Lines of text, which in a PDF can be searched for and copied."""
        for number, line in enumerate(lines):
            self._prose.append((x, y + _LINE_PITCH * size * number, line, size))

    def _lettering(self) -> Iterator[_Mark]:
        for ink, labels in self._letters.items():
            points, codes, *placing = zip(*labels, strict=True)
            size, x, y = np.repeat(placing, [len(each) for each in codes], axis=1)
            joined = np.concatenate(points)
            placed = np.column_stack([joined[:, 0] * size + x, joined[:, 1] * size + y])
            yield _Mark(Path(placed, np.concatenate(codes)), ink)

    def _draw(
        self, renderer: RendererBase, units: Affine2D, draw_picture: Callable[[_Picture], None]
    ) -> None:
        for mark in (*self._marks, *self._lettering()):
            if isinstance(mark, _Picture):
                draw_picture(mark)
                continue
            pen, width = renderer.new_gc(), mark.width * _POINTS * (mark.edge is not None)
            pen.set_foreground(to_rgba(mark.edge or "none", mark.alpha), isRGBA=True)
            pen.set_linewidth(width)
            if mark.dash:
                pen.set_dashes(0, [length * width for length in mark.dash])
            pen.set_snap(mark.snap)
            pen.set_joinstyle("miter" if mark.snap else "round")
            if mark.within:
                pen.set_clip_rectangle(_region(mark.within, units))
            fill = to_rgba(mark.fill, mark.alpha) if mark.fill else None
            renderer.draw_path(pen, mark.path, units, fill)
            pen.restore()

    def pixels(self) -> Image.Image:
        for x, y, line, size in self._prose:
            for word in line.split():  # the outlines of most words are cached
                x += self.label(x, y, word, size) + SPACE * size
        shape = round(WIDTH * self.scale), round(HEIGHT * self.scale)
        renderer = RendererAgg(*shape, _UNITS_PER_INCH * self.scale)
        canvas = np.asarray(renderer.buffer_rgba())
        paper = bytes(ImageColor.getrgb(f"{self.colours.background}ff"))
        canvas.view(np.uint32)[:] = np.frombuffer(paper, np.uint32)

        def paste(picture: _Picture) -> None:
            left, top = (round(side * self.scale) for side in picture.area[:2])
            place = canvas[top : top + picture.pixels.height, left : left + picture.pixels.width]
            place[:] = picture.pixels.convert("RGBA")

        self._draw(
            renderer, Affine2D((_TO_FRACTIONS + Affine2D().scale(*shape)).get_matrix()), paste
        )
        return Image.frombytes("RGB", shape, canvas.data, "raw", "RGBX")

    def write(self, file: IO[bytes], format: str, title: str) -> None:
        """As SVG or PDF."""
        inches = WIDTH / _UNITS_PER_INCH, HEIGHT / _UNITS_PER_INCH
        page = Figure(inches, _UNITS_PER_INCH * self.scale)
        on_page = _TO_FRACTIONS + page.transFigure

        def draw(renderer: RendererBase) -> None:
            units = Affine2D(on_page.get_matrix())

            def embed(picture: _Picture) -> None:
                image = BboxImage(
                    _region(picture.area, units), interpolation="nearest", origin="upper"
                )
                image.set(data=np.asarray(picture.pixels.convert("RGBA")), figure=page)
                image.draw(renderer)

            self._draw(renderer, units, embed)

        page.add_artist(_Drawing(draw))
        for x, y, line, size in self._prose:
            text = Text(x, y + size * CAPITAL_HEIGHT / 2, printable(line), parse_math=False)
            text.set(fontproperties=font(False), color=self.colours.text, usetex=False)
            text.set(transform=on_page)
            text.set_fontsize(size * _POINTS)
            page.add_artist(text)
        page.savefig(
            file,
            format=format,
            dpi=page.dpi,
            facecolor=self.colours.background,
            bbox_inches=page.bbox_inches.frozen(),
            metadata={"Title": printable(title)},
        )


class _Drawing(Artist):
    """Hands a figure's renderer to a function."""

    def __init__(self, draw: Callable[[RendererBase], None]) -> None:
        super().__init__()
        self._with_renderer = draw

    def draw(self, renderer: RendererBase) -> None:
        self._with_renderer(renderer)


def _region(area: Area, units: Affine2D) -> Bbox:
    return Bbox(units.transform([(area.left, area.bottom), (area.right, area.top)]))
