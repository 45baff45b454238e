"""The one palette, as plain data for Matplotlib, Plotly and the player alike.

Hues follow Okabe and Ito's colour-blind-safe set, darkened for the light theme and brightened for
the dark one. Every style also has a dash, a symbol and a marker, so colour is never the only cue.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

Dash = tuple[float, ...]

SOLID: Dash = ()
DASHED: Dash = (3, 2)
DOTTED: Dash = (1, 1.5)
DASH_DOT: Dash = (4, 1.5, 1, 1.5)
LONG: Dash = (7, 2)


@dataclass(frozen=True)
class Style:
    """How one kind of thing is marked."""

    colour: str
    ink: str  # for text on a chip of that colour
    dash: Dash  # lengths on and off, in line widths
    symbol: str  # one glyph, for labels, legends and tables
    marker: str  # a Plotly marker name


@dataclass(frozen=True)
class Palette:
    """Every colour of one theme."""

    background: str
    surface: str
    text: str
    muted: str
    grid: str
    accent: str
    fates: Mapping[str, Style]
    outcomes: Mapping[str, Style]
    disputed: Style  # a box that some methods keep and others do not
    categories: tuple[Style, ...]
    sources: tuple[Style, ...]  # of boxes that wait, in hues that no fate has
    scales: Mapping[str, tuple[str, ...]]  # evenly spaced stops, from low to high

    def series(self, number: int) -> Style:
        """The style of the n-th class or method. They repeat after `len(categories)`."""
        return self.categories[number % len(self.categories)]


# Each is a hue, a dash, a symbol and a marker.
_Cue = tuple[str, Dash, str, str]
_FATES: dict[str, _Cue] = {
    "waiting": ("slate", SOLID, "○", "circle-open"),
    "sentinel": ("amber", SOLID, "★", "star"),
    "kept": ("blue", SOLID, "✓", "circle"),
    "suppressed": ("red", DASHED, "✕", "x"),
    "decayed": ("pink", DASH_DOT, "↓", "triangle-down"),
    "below_threshold": ("grey", DOTTED, "▽", "triangle-down-open"),
    "capped": ("grey", LONG, "■", "square"),
    "no_objectness": ("grey", DASH_DOT, "∅", "diamond-open"),
    "merged": ("green", DASHED, "+", "cross"),
}
_OUTCOMES: dict[str, _Cue] = {
    "hit": ("blue", SOLID, "✓", "circle"),
    "duplicate": ("amber", DASH_DOT, "=", "diamond"),
    "false_alarm": ("red", DASHED, "✕", "x"),
    "miss": ("pink", DOTTED, "?", "square-open"),
    "ignored": ("grey", DOTTED, "–", "circle-open"),
    "truth": ("green", LONG, "□", "square"),
}
_DISPUTED: _Cue = ("amber", SOLID, "≠", "diamond")
_SOURCES: tuple[_Cue, ...] = tuple(
    (("slate", "indigo", "olive", "wine")[at % 4], (SOLID, LONG, DOTTED)[at % 3], digit, "circle")
    for at, digit in enumerate("①②③④⑤⑥⑦⑧⑨")
)
# A class's symbol stands beside a box's name, so none may look like a fate's or an outcome's.
_CATEGORIES: tuple[_Cue, ...] = (
    ("blue", SOLID, "●", "circle"),
    ("amber", DASHED, "▲", "triangle-up"),
    ("green", DOTTED, "◆", "diamond"),
    ("pink", DASH_DOT, "◢", "triangle-se"),
    ("red", LONG, "◤", "triangle-nw"),
    ("indigo", DASHED, "◈", "diamond-open-dot"),
    ("olive", SOLID, "⊞", "square-cross-open"),
    ("slate", DASH_DOT, "⌂", "pentagon-open"),
    ("grey", DOTTED, "◁", "triangle-left-open"),
    ("wine", LONG, "◇", "diamond-open"),
)

_INK_DARK, _INK_LIGHT = "#000000", "#ffffff"


def _palette(hues: Mapping[str, tuple[str, str]], **rest: Any) -> Palette:
    def style(cue: _Cue) -> Style:
        hue, dash, symbol, marker = cue
        colour, ink = hues[hue]
        return Style(colour, ink, dash, symbol, marker)

    return Palette(
        fates={name: style(cue) for name, cue in _FATES.items()},
        outcomes={name: style(cue) for name, cue in _OUTCOMES.items()},
        disputed=style(_DISPUTED),
        sources=tuple(map(style, _SOURCES)),
        categories=tuple(map(style, _CATEGORIES)),
        **rest,
    )


LIGHT = _palette(
    {
        "blue": ("#0072b2", _INK_LIGHT),
        "amber": ("#c98500", _INK_DARK),
        "green": ("#009e73", _INK_DARK),
        "pink": ("#c5689c", _INK_DARK),
        "red": ("#b03a00", _INK_LIGHT),
        "indigo": ("#332288", _INK_LIGHT),
        "olive": ("#5c5c00", _INK_LIGHT),
        "wine": ("#882255", _INK_LIGHT),
        "slate": ("#3d4a59", _INK_LIGHT),
        "grey": ("#8a9099", _INK_DARK),
    },
    background="#ffffff",
    surface="#f2f5f8",
    text="#17212b",
    muted="#566373",
    grid="#d3dae2",
    accent="#0b62a4",
    scales={
        "overlap": ("#f2f7fc", "#bcd9ee", "#6fb0da", "#2677b5", "#0a3d70"),
        "decay": ("#fdf6ee", "#fbd5a8", "#f2994f", "#c4500e", "#752800"),
        "metric": ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"),
    },
)
DARK = _palette(
    {
        "blue": ("#56b4e9", _INK_DARK),
        "amber": ("#ffd23f", _INK_DARK),
        "green": ("#2fd0a0", _INK_DARK),
        "pink": ("#e592c3", _INK_DARK),
        "red": ("#f26b21", _INK_DARK),
        "indigo": ("#8577f0", _INK_DARK),
        "olive": ("#aaaa3c", _INK_DARK),
        "wine": ("#dd6677", _INK_DARK),
        "slate": ("#e3e9f0", _INK_DARK),
        "grey": ("#8a9099", _INK_DARK),
    },
    background="#10151c",
    surface="#1b232e",
    text="#e8edf2",
    muted="#a0adbc",
    grid="#344152",
    accent="#6cbcf5",
    scales={
        "overlap": ("#17222f", "#1b4468", "#2673ab", "#62b0e3", "#cde9fb"),
        "decay": ("#241f1c", "#63351a", "#ad5518", "#ef9141", "#fdddb5"),
        "metric": LIGHT.scales["metric"],
    },
)
# A photo is the same in both themes, and bright lines with a dark casing show on any photo.
ON_PHOTO = DARK


def palette(theme: str = "light") -> Palette:
    return DARK if theme == "dark" else LIGHT


def as_data() -> dict[str, Any]:
    """The palettes as dictionaries, tuples and strings, ready for JSON."""
    return {"light": asdict(LIGHT), "dark": asdict(DARK), "photo": asdict(ON_PHOTO)}
