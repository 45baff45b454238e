"""The cartoon objects of a simulated crowd, each made of round-ended strokes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from numpy.random import Generator

# Muted, so that the boxes drawn over them stand out.
_CLOTHES = ("#7d93b2", "#b98a7c", "#8aa68c", "#c2ab74", "#9b89ad", "#6fa3a8", "#b58aa0")
_SKINS = ("#e8c4a4", "#c99a73", "#96694a", "#6b4a35")
_FURS = ("#a9825c", "#6f5a4a", "#c9b08a", "#8b8b8f")
_LEAVES = ("#6f9468", "#86a36c", "#5f8670")
_DARK, _GLASS, _BARK = "#474c59", "#dde8ef", "#7a634f"


class Stroke(NamedTuple):
    """A line in units of a person's height, with y upwards. One point makes a disc."""

    colour: str
    radius: float
    points: Sequence[tuple[float, float]]


def _person(rng: Generator) -> list[Stroke]:
    shirt, skin = str(rng.choice(_CLOTHES)), str(rng.choice(_SKINS))
    limbs = []
    for side in (-1, 1):
        stride, reach = rng.uniform(0.06, 0.17), rng.uniform(0.2, 0.27)
        hand = (side * reach, rng.uniform(0.8, 0.9) if rng.random() < 0.2 else 0.5)
        elbow = (side * (reach - 0.04), 0.7 if hand[1] > 0.5 else 0.62)
        limbs += [
            Stroke(_DARK, 0.045, [(side * 0.05, 0.48), (side * stride, 0.045)]),
            Stroke(shirt, 0.034, [(side * 0.09, 0.77), elbow, hand]),
            Stroke(skin, 0.035, [hand]),
        ]
    return [
        *limbs,
        Stroke(skin, 0.03, [(0, 0.8), (0, 0.9)]),
        Stroke(shirt, 0.07, [(-0.035, 0.53), (-0.04, 0.75), (0.04, 0.75), (0.035, 0.53)]),
        Stroke(_DARK, 0.074, [(0, 0.926)]),
        Stroke(skin, 0.066, [(0.008, 0.906)]),
    ]


def _dog(rng: Generator) -> list[Stroke]:
    fur = str(rng.choice(_FURS))
    hips = (-0.22, -0.16, 0.12, 0.18)
    return [
        *(Stroke(fur, 0.026, [(x, 0.26), (x + rng.uniform(-0.05, 0.05), 0.026)]) for x in hips),
        Stroke(fur, 0.02, [(-0.24, 0.32), (-0.34, 0.38), (-0.36, rng.uniform(0.4, 0.5))]),
        Stroke(fur, 0.085, [(-0.18, 0.28), (0.13, 0.28)]),
        Stroke(fur, 0.062, [(0.16, 0.31), (0.25, 0.45)]),
        Stroke(fur, 0.036, [(0.27, 0.44), (0.36, 0.42)]),
        Stroke(_DARK, 0.024, [(0.22, 0.48), (0.2, 0.41)]),
        Stroke(_DARK, 0.014, [(0.385, 0.43)]),
    ]


def _tree(rng: Generator) -> list[Stroke]:
    leaves = str(rng.choice(_LEAVES))
    crown = ((0, 0.98), (-0.18, 0.78), (0.18, 0.78), (-0.09, 0.62), (0.11, 0.63))
    return [
        Stroke(_BARK, 0.04, [(0, 0.04), (0, 0.6)]),
        *(Stroke(leaves, rng.uniform(0.16, 0.21), [centre]) for centre in crown),
    ]


def _car(rng: Generator) -> list[Stroke]:
    paint = str(rng.choice(_CLOTHES))
    wheels = [(-0.38, 0.11), (0.38, 0.11)]
    return [
        Stroke(_GLASS, 0.1, [(-0.28, 0.42), (0.14, 0.42)]),
        Stroke(paint, 0.035, [(-0.46, 0.32), (-0.32, 0.55), (0.14, 0.55), (0.34, 0.32)]),
        Stroke(paint, 0.02, [(-0.07, 0.32), (-0.07, 0.55)]),
        Stroke(paint, 0.125, [(-0.52, 0.23), (0.52, 0.23)]),
        *(Stroke(_DARK, 0.11, [wheel]) for wheel in wheels),
        *(Stroke(_GLASS, 0.04, [wheel]) for wheel in wheels),
    ]


def _lorry(rng: Generator) -> list[Stroke]:
    paint, across = str(rng.choice(_CLOTHES)), (-0.07, 0, 0.07)
    return [
        *(Stroke(paint, 0.04, [(-0.6, y), (0.36, y)]) for y in across),
        *(Stroke(paint, 0.04, [(0.46, y), (0.6, y)]) for y in across),
        *(Stroke(paint, 0.04, [(x, -0.07), (x, 0.07)]) for x in (-0.6, 0.36, 0.46, 0.6)),
        Stroke(_DARK, 0.025, [(0.57, -0.065), (0.57, 0.065)]),
    ]


def _ski(rng: Generator) -> list[Stroke]:
    paint = str(rng.choice(_CLOTHES))
    return [Stroke(paint, 0.1, [(-0.6, 0), (0.6, 0)]), Stroke(_DARK, 0.04, [(-0.1, 0), (0.1, 0)])]


SILHOUETTES: dict[str, Callable[[Generator], list[Stroke]]] = {
    "person": _person,
    "dog": _dog,
    "tree": _tree,
    "car": _car,
}
# Long things, lying along x, for rotated boxes.
FROM_ABOVE: dict[str, Callable[[Generator], list[Stroke]]] = {"lorry": _lorry, "ski": _ski}
