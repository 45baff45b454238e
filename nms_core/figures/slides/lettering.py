"""Measuring, fitting and outlining text. None of it is ever read as markup or mathematics."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from nms_core.model.checks import Floats

CAPITAL_HEIGHT, SPACE = 0.73, 0.38  # at size 1
# For class names in scripts that DejaVu Sans, which comes with Matplotlib, lacks.
_FALLBACKS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")


@cache
def font(bold: bool) -> FontProperties:
    installed = set(fontManager.get_font_names())
    families = ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]
    return FontProperties(family=families, weight="bold" if bold else "normal", size=100)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


@lru_cache(maxsize=4096)
def text_width(text: str, bold: bool = False) -> float:
    """At size 1."""
    measure = text_to_path.get_text_width_height_descent
    return measure(printable(text), font(bold), False)[0] / 100 if text.strip() else 0.0


@lru_cache(maxsize=4096)
def outline(text: str, bold: bool) -> tuple[Floats, Any]:
    """At size 1, with y downwards from the middle of a capital."""
    points, codes = text_to_path.get_text_path(font(bold), printable(text), ismath=False)
    scaled = np.array(points, float).reshape(-1, 2) / text_to_path.FONT_SCALE
    return scaled * (1, -1) + (0, CAPITAL_HEIGHT / 2), np.array(codes, Path.code_type)


def shortened(text: str, size: float, room: float, bold: bool = False) -> str:
    """The text, cut with an ellipsis if it is wider than `room`."""
    short = text = text[:400]
    while len(text) > 1 and (width := text_width(short, bold) * size) > room:
        text = text[: min(len(text) - 1, max(1, int(len(text) * room / width)))]
        short = text + "…"
    return short


def wrapped(text: str, size: float, room: float) -> list[str]:
    lines, used, space = [""], 0.0, SPACE * size
    for word in (shortened(word, size, room) for word in text.split()):
        width = text_width(word) * size
        if used and used + width > room:
            lines.append("")
            used = 0.0
        lines[-1] += f"{word} "
        used += width + space
    return [line.rstrip() for line in lines]
