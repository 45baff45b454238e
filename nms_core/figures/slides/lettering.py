"""Measuring, fitting and outlining text. None of it is ever read as markup or mathematics."""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from nms_core.model.checks import Floats

CAPITAL_HEIGHT, SPACE = 0.73, 0.32  # at size 1
# For class names in scripts that DejaVu Sans, which comes with Matplotlib, lacks.
_FALLBACKS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_SHAPED = re.compile(r"[\u0300-\u036f\u0590-\u1dff\ufb00-\ufeff]")


@cache
def font(bold: bool) -> FontProperties:
    installed = set(fontManager.get_font_names())
    families = ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]
    return FontProperties(family=families, weight="bold" if bold else "normal", size=100)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


@lru_cache(maxsize=4096)
def _set(piece: str, bold: bool) -> tuple[Floats, Any, float]:
    """A piece's outline and how far it moves the pen, at size 1."""
    points, codes = text_to_path.get_text_path(font(bold), piece, ismath=False)
    scaled = np.array(points, float).reshape(-1, 2) / text_to_path.FONT_SCALE
    measure = text_to_path.get_text_width_height_descent
    # Between two bars, since a measure of ink alone leaves out the space on either side.
    with_it, without = (measure(text, font(bold), False)[0] for text in (f"|{piece}|", "||"))
    points = scaled * (1, -1) + (0, CAPITAL_HEIGHT / 2)
    return points, np.array(codes, Path.code_type), (with_it - without) / 100


def _pieces(text: str) -> list[str]:
    """Letters, which repeat and so are set once. Scripts that join or run leftwards stay whole."""
    text = printable(text)
    return [text] if _SHAPED.search(text) else list(text)


@lru_cache(maxsize=4096)
def text_width(text: str, bold: bool = False) -> float:
    """At size 1."""
    return sum(_set(piece, bold)[2] for piece in _pieces(text)) if text.strip() else 0.0


@lru_cache(maxsize=4096)
def outline(text: str, bold: bool) -> tuple[Floats, Any]:
    """At size 1, with y downwards from the middle of a capital."""
    outlines, codes, advances = zip(*(_set(piece, bold) for piece in _pieces(text)), strict=True)
    points = np.concatenate(outlines)
    points[:, 0] += np.repeat(np.cumsum([0, *advances[:-1]]), [len(each) for each in codes])
    return points, np.concatenate(codes)


def shortened(text: str, size: float, max_width: float, bold: bool = False) -> str:
    """The text, cut with an ellipsis if it is wider than `max_width`."""
    short = text = text[:400]
    while len(text) > 1 and (width := text_width(short, bold) * size) > max_width:
        text = text[: min(len(text) - 1, max(1, int(len(text) * max_width / width)))]
        short = text + "…"
    return short


def wrapped(text: str, size: float, max_width: float) -> list[str]:
    lines, used, space = [""], 0.0, SPACE * size
    for word in (shortened(word, size, max_width) for word in text.split()):
        width = text_width(word) * size
        if used and used + width > max_width:
            lines.append("")
            used = 0.0
        lines[-1] += f"{word} "
        used += width + space
    return [line.rstrip() for line in lines]
