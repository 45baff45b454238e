"""The variants of each method that are worth trying on some candidates, and their grids."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from nms_core.data.evidence import Support
from nms_core.evaluation.evaluator import Vary
from nms_core.methods import METHODS, Method, Settings, configure
from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.tuning.thresholds import some_thresholds

Cell = tuple[int, int]  # a value of the method's own parameter, and a score threshold

_AS_TODAY = ("top_k", "max_detections", "pixel_offset")  # no search varies these
_OVERLAP_TITLES = {"ios": "on IoS", "probiou": "on ProbIoU", "iou": "on IoU"}
_SEPARATE_THRESHOLDS = 16  # where each threshold needs runs of its own


def variant_title(settings: Settings) -> str:
    """Such as "Soft-NMS, linear, across classes"."""
    method, values = settings.method, settings.values
    words = [method.title, *([values["kernel"]] if "kernel" in values else [])]
    if values["overlap"] != method.settings["overlap"].default:
        words.append(_OVERLAP_TITLES[values["overlap"]])
    if values["suppress_on"] == "boxes":
        words.append("on boxes")
    if not values["class_aware"]:
        words.append("across classes")
    return ", ".join(words)


def settings_key(settings: Settings, without: Sequence[str] = ()) -> Hashable:
    """Equal for settings that do the same."""
    kept = {name: value for name, value in settings.keywords.items() if name not in without}
    return settings.method.name, repr(kept)


def variant_key(settings: Settings) -> Hashable:
    """Equal for settings that lie on one grid."""
    return settings_key(
        settings, ["score_threshold", settings.swept.name if settings.swept else ""]
    )


@dataclass(frozen=True, eq=False)
class ParameterGrid:
    """One variant of a method, over its own parameter × the score threshold."""

    base: Settings
    values: tuple[float, ...]  # one placeholder if it has no parameter
    thresholds: tuple[float, ...]

    @property
    def title(self) -> str:
        return variant_title(self.base)

    @property
    def key(self) -> Hashable:
        return variant_key(self.base), self.values, self.thresholds

    @property
    def vary(self) -> Vary:
        return (self.base.swept.name, self.values) if self.base.swept else None

    def settings(self, cell: Cell) -> Settings:
        own = {self.base.swept.name: self.values[cell[0]]} if self.base.swept else {}
        return self.base.changed(score_threshold=self.thresholds[cell[1]], **own)

    def over(
        self, thresholds: Sequence[float], most: int = _SEPARATE_THRESHOLDS
    ) -> "ParameterGrid":
        """With these thresholds; or, if each needs runs of its own, with `most` of them."""
        if not self.base.method.threshold_trims:
            thresholds = some_thresholds(thresholds, most)
        return replace(self, thresholds=tuple(thresholds))


def _alternatives(method: Method, items: Detections, named: bool) -> Iterator[dict[str, Any]]:
    """Changes to the method's usual form that are worth a sweep of their own."""
    yield {}
    overlap = method.settings["overlap"]
    if named or method.name == "greedy":
        yield {"overlap": "ios" if overlap.default == "iou" else "iou"}
    if method.name == "fast" and items.corners is not None:
        yield {"overlap": "probiou"}


def _variants(
    method: Method, items: Detections, today: Settings, class_modes: list[bool], named: bool
) -> Iterator[Settings]:
    held = {name: today[name] for name in _AS_TODAY}
    if method is today.method and "weights" in method.settings:
        held["weights"] = today["weights"]
    choices: dict[str, Sequence[Any]] = {}
    if "kernel" in method.settings:
        kernels = method.settings["kernel"].choices  # a hard cut is greedy NMS over again
        choices["kernel"] = [kernel for kernel in kernels if named or kernel != "hard"]
    if items.masks is not None:
        choices["suppress_on"] = ["boxes", "masks"] if method.uses_masks else ["boxes"]
    for aware, change, *picks in product(
        class_modes, _alternatives(method, items, named), *choices.values()
    ):
        picked = dict(zip(choices, picks, strict=True))
        yield configure(method.name, **held, **change, **picked, class_aware=aware)


def _obstacle(base: Settings, items: Detections, support: Support, named: bool) -> str:
    method = base.method
    if items.masks is not None and base.uses_masks and base["overlap"] == "probiou":
        return "ProbIoU compares boxes, and not masks."
    if items.corners is not None and not method.takes_rotated:
        return f"{method.title} works on upright boxes only, but these candidates are rotated."
    if method.rescales and items.scores.min(initial=0) < 0:
        return f"{method.title} needs scores that are probabilities, but some are negative."
    only_removes = not (method.rescales or method.penalises_distance)
    fuses_sources = method.moves_boxes and items.sources is not None
    if support.suppressed_at is not None and not (
        "iou_threshold" in base.keywords and (named or only_removes or fuses_sources)
    ):
        return (
            f"{method.title} cannot be judged on these boxes, because they look suppressed already."
            " Save the candidates before NMS."
        )
    return ""


def parameter_grids(
    items: Detections,
    today: Settings,
    support: Support,
    thresholds: Sequence[float],
    methods: Sequence[str] | None = None,
    both_class_modes: bool = True,
) -> list[ParameterGrid]:
    """What can be tried. The first is the plainest form of the first method."""
    several = items.scores.ndim == 2 or bool((items.labels != items.labels[:1]).any())
    modes = [True, False] if several and both_class_modes else [today["class_aware"]]
    modes = [False] if support.class_aware is False else modes
    grids: dict[Hashable, ParameterGrid] = {}
    named, obstacle = len(methods or ()) == 1, "Choose at least one method."
    for name in METHODS if methods is None else methods:
        method = configure(name).method
        own = (
            [today.changed(per_class=None, classes=None)]
            if method is today.method and today["class_aware"] in modes
            else []
        )
        for base in [*_variants(method, items, today, modes, named), *own]:
            if why := _obstacle(base, items, support, named):
                obstacle = why
                continue
            values = base.swept.grid if base.swept else (0.0,)
            if (most := support.suppressed_at) is not None:
                values = (*(value for value in values if value < most), most)
            grids.setdefault(variant_key(base), ParameterGrid(base, values, ()).over(thresholds))
    if not grids:
        raise InputError(obstacle)
    return list(grids.values())
