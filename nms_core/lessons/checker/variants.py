"""Conventions and known mistakes, each as a small edit of a method's NumPy listing."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nms_core.lessons.listings.listing import definitions, of

Edit = tuple[str, str]  # a piece of the listing, and what stands in its place


class Variant(NamedTuple):
    name: str
    explanation: str
    edits: tuple[Edit, ...] = ()
    method: str | None = None  # another method's listing is what it computes


_SORT = 'np.argsort(-scores, kind="stable")'
_CLAMP = "(bottom_right - top_left).clip(min=0).prod(axis=2)"
_UNION = "area_a + area_b - inter"
_WIDER_INTERSECTION = ("bottom_right - top_left", "bottom_right - top_left + 1")
_WIDER_AREAS = tuple((f"{x}[:, 2:4] - {x}[:, :2]", f"{x}[:, 2:4] - {x}[:, :2] + 1") for x in "ab")

PLUS_ONE = Variant(
    "+1 widths",
    "It takes a width as x2 − x1 + 1, as the original greedy and Soft-NMS code does.",
    (_WIDER_INTERSECTION, *_WIDER_AREAS),
)
AT_THRESHOLD = Variant(
    "≥",
    "It removes a box whose IoU equals the threshold (≥), as the original cpu_nms does.",
    (("<= iou_threshold", "< iou_threshold"),),
)
SOLO_FLOOR = Variant(
    "score threshold",
    "It sets scores under 0.05 to 0, as SOLOv2 does.",
    (("final < score_threshold", "final < 0.05"),),
)


def _mistake(name: str, explanation: str, *edits: Edit) -> Variant:
    return Variant(name, explanation, edits)


_IN_OVERLAP = (
    _mistake(
        "no clamp at zero",
        "Where boxes are apart, the intersection's width or height is negative, and two negatives"
        " make a positive area. Clamp each at zero before multiplying.",
        (".clip(min=0)", ""),
    ),
    _mistake(
        "no clamp at zero",
        "The area is clamped, but two negative sides have already made it positive. Clamp the"
        " width and the height, each on its own.",
        (_CLAMP, "(bottom_right - top_left).prod(axis=2).clip(min=0)"),
    ),
    _mistake(
        "no clamp at zero",
        "The absolute value turns a gap into an overlap. Clamp the sides at zero instead.",
        (_CLAMP, "abs(bottom_right - top_left).prod(axis=2)"),
    ),
    _mistake(
        "a wrong union",
        "The two areas count the intersection twice. Subtract it once.",
        (_UNION, "area_a + area_b"),
    ),
    *(
        _mistake(
            "a wrong union",
            f"The intersection is divided by {what}. Divide by both areas less the intersection.",
            (_UNION, f"{whole} + 0 * inter"),
        )
        for what, whole in (
            ("the better box's area", "area_a"),
            ("the worse box's area", "area_b"),
            ("the smaller area", "np.minimum(area_a, area_b)"),
            ("the larger area", "np.maximum(area_a, area_b)"),
            ("both areas plus the intersection", "area_a + area_b + inter"),
            (
                "the box around both",
                "(np.maximum(a[:, None, 2:], b[:, 2:]) - np.minimum(a[:, None, :2], b[:, :2]))"
                ".prod(axis=2)",
            ),
        )
    ),
    _mistake(
        "min and max swapped",
        "The intersection starts at the larger x1 and y1, and ends at the smaller x2 and y2.",
        ("top_left = np.maximum", "top_left = np.minimum"),
        ("bottom_right = np.minimum", "bottom_right = np.maximum"),
    ),
    _mistake(
        "corners read as width and height",
        "Boxes are x1, y1, x2, y2 here, not x, y, width, height.",
        (
            "    top_left =",
            "    a, b = (np.hstack([c[:, :2], c[:, :2] + c[:, 2:]]) for c in (a, b))\n"
            "    top_left =",
        ),
    ),
    *(
        _mistake(
            "+1 in only one place",
            f"Widths get 1 more in the {one}, but not in the {other}. Add it to both or neither.",
            *edits,
        )
        for one, other, edits in (
            ("areas", "intersection", _WIDER_AREAS),
            ("intersection", "areas", (_WIDER_INTERSECTION,)),
        )
    ),
)
_RISING = "The worst box goes first. argsort sorts upwards, so negate the scores or reverse it."
_UNSORTED = "The boxes are taken as they come. The best score must go first."
_IN_ORDER = (
    _mistake("rising order", _RISING, (_SORT, "np.argsort(scores)")),
    _mistake("no sort", _UNSORTED, (_SORT, "np.arange(len(scores))")),
)
_IN_THRESHOLD = (
    _mistake(
        "the comparison is reversed",
        "Boxes that overlap by more than the threshold must go, and the others stay.",
        ("<= iou_threshold", "> iou_threshold"),
    ),
    _mistake(
        "a fixed threshold",
        "It always uses 0.5, whatever iou_threshold is.",
        ("<= iou_threshold", "<= 0.5"),
    ),
    _mistake(
        "sorted positions returned",
        "It returns places in the sorted list. Turn them back into rows, as in order[keep].",
        ("return keep", f"return np.argsort({_SORT})[keep]"),
    ),
)
_IN_DECAY = (
    *(
        _mistake(
            "a wrong sigma", f"{what} The weight here is exp(−IoU² / sigma).", ("/ sigma", use)
        )
        for what, use in (
            ("It multiplies by sigma, as SOLO's code does, whose 2.0 is 0.5 here.", "* sigma"),
            ("It divides by twice sigma, as TensorFlow does.", "/ (2 * sigma)"),
            ("It divides by sigma squared.", "/ sigma**2"),
            ("It divides by twice sigma squared.", "/ (2 * sigma**2)"),
            ("It always uses 0.5.", "/ 0.5"),
        )
    ),
    _mistake("IoU is not squared", "The weight is exp(−IoU² / sigma).", ("**2", "")),
    _mistake(
        "the linear kernel",
        "The check asks for the Gaussian weight, exp(−IoU² / sigma).",
        ('kernel == "gaussian"', "False"),
    ),
    _mistake(
        "sorted scores returned",
        "Give each box's score in that box's own row.",
        ("return final", f"return final[{_SORT}]"),
    ),
    _mistake(
        "sorted scores returned",
        "Give each box's score in that box's own row.",
        ("return final", "return np.sort(final)[::-1]"),
    ),
)
_BEST = "rest[np.argmax(scores[rest])]"
_OWN = {
    "greedy": (
        Variant(
            "removed boxes still remove",
            "A box that has been removed must not remove others. As it is, this is Fast NMS.",
            method="fast",
        ),
        *_IN_ORDER,
        *_IN_THRESHOLD,
    ),
    "fast": (
        Variant(
            "removed boxes no longer count",
            "In Fast NMS a removed box still removes others. As it is, this is greedy NMS.",
            method="greedy",
        ),
        _mistake(
            "the wrong triangle or axis",
            "Clear the lower triangle and take each column's maximum. The other way round, boxes"
            " are removed by worse ones, as they are if sorted in rising order.",
            ("axis=0, initial", "axis=1, initial"),
        ),
        _mistake(
            "the diagonal is left in",
            "Each box overlaps itself by 1, and so removes itself. Clear the diagonal too.",
            ("k=1", "k=0"),
        ),
        *_IN_ORDER,
        *_IN_THRESHOLD,
    ),
    "soft": (
        _mistake(
            "no re-ranking",
            "Scores change, so each round must pick the best current score. One sort will not do.",
            ("    while", "    first = scores.copy()\n    while"),
            (_BEST, "rest[np.argmax(first[rest])]"),
        ),
        _mistake("rising order", _RISING, ("np.argmax", "np.argmin")),
        _mistake("no sort", _UNSORTED, (_BEST, "rest[0]")),
        *_IN_DECAY,
    ),
    "matrix": (
        _mistake(
            "no compensation",
            "Divide each row by f of that box's own largest overlap with a better box.",
            ("* compensate", "* 0"),
        ),
        _mistake(
            "the compensation is not transposed",
            "No score decays, as happens when each cell is divided by its own column's or"
            " row's maximum. Take the maximum of each column, and apply it to that box's row.",
            ("comp[:, None]", "comp[None, :]"),
        ),
        _mistake(
            "the minimum of each row",
            "A box's weight is the minimum of its column.",
            ("np.nanmin(decay, axis=0, initial=1)", "decay.min(axis=1, initial=np.inf)"),
        ),
        _mistake("the diagonal is left in", "Clear the diagonal too.", ("k=1", "k=0")),
        *_IN_ORDER,
        *_IN_DECAY,
    ),
}


def conventions(method: str) -> list[tuple[Variant, ...]]:
    """Every legitimate combination, the product's own first."""
    other = {"greedy": [AT_THRESHOLD], "fast": [AT_THRESHOLD], "matrix": [SOLO_FLOOR]}
    plain = [(), *((each,) for each in other.get(method, []))]
    return [*plain, *((PLUS_ONE, *each) for each in plain)]


def mistakes(method: str) -> tuple[Variant, ...]:
    return (*_OWN[method], *_IN_OVERLAP)


@cache
def implementation(method: str, *variants: Variant) -> Callable[..., Any]:
    """The listing with these edits, taking boxes, scores and the threshold or sigma."""
    listing = of(next((each.method for each in variants if each.method), method))
    assert listing is not None
    source = definitions(listing).replace("score_threshold=0.05", "score_threshold=-1")
    for old, new in (edit for variant in variants for edit in variant.edits):
        source = source.replace(old, new)
    names: dict[str, Any] = {"np": np}
    exec(source, names)
    return names[listing.name]
