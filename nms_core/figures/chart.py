"""A small line chart from 0 to 1 on both axes, as SVG that takes its colours from the page."""

from collections.abc import Iterable, Sequence
from html import escape

Point = tuple[float, float]

_WIDTH, _HEIGHT = 420, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 404, 22, 160
_TICKS = (0, 0.25, 0.5, 0.75, 1)
_LETTER, _LINE = 8.5, 16  # the room that a label takes


def on_page(point: Point) -> Point:
    return _LEFT + point[0] * (_RIGHT - _LEFT), _BOTTOM - min(point[1], 1) * (_BOTTOM - _TOP)


def _points(points: Iterable[Point]) -> str:
    return " ".join("{:.1f},{:.1f}".format(*on_page(point)) for point in points)


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(points: Iterable[Point], kind: str = "curve") -> str:
    return f'<polyline class="{kind}" points="{_points(points)}"/>'


def area(points: Sequence[Point]) -> str:
    under = [(points[0][0], 0.0), *points, (points[-1][0], 0.0)]
    return f'<polygon class="area" points="{_points(under)}"/>'


def dots(labelled: Iterable[tuple[Point, str]]) -> str:
    """Each label goes above its dot or, failing that, below; it is left out sooner than overlap."""
    shapes: list[str] = []
    taken: list[tuple[float, float, float]] = []
    for point, label in labelled:
        (x, y), half = on_page(point), len(label) * _LETTER / 2
        shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5"/>')
        middle = min(max(x + half / 2, _LEFT + half), _WIDTH - half)
        for base in (y - 9, y + 20):
            free = all(abs(middle - a) > half + h or abs(base - b) > _LINE for a, b, h in taken)
            if free and base < _BOTTOM:
                shapes.append(_text(middle, base, label))
                taken.append((middle, base, half))
                break
    return "".join(shapes)


def chart(across: str, up: str, caption: str, *shapes: str) -> str:
    grid = [line([(0, t), (1, t)], "grid") + line([(t, 0), (t, 1)], "grid") for t in _TICKS]
    ticks = [_text(on_page((t, 0))[0], _BOTTOM + 17, f"{t:g}") for t in _TICKS]
    ticks += [_text(_LEFT - 8, on_page((0, t))[1] + 5, f"{t:g}", "end") for t in _TICKS[::2]]
    titles = _text((_LEFT + _RIGHT) / 2, _HEIGHT - 5, across)
    titles += f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 16, up)}</g>'
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(up)} against'
        f' {escape(across)}"><g class="axes">{"".join(grid + ticks)}{titles}</g>{"".join(shapes)}'
        f"</svg><figcaption>{escape(caption)}</figcaption>"
    )
