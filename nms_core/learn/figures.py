"""The figures that follow a lesson's player as it changes, each as HTML."""

from collections.abc import Callable

import numpy as np

from nms_core.evaluation import MATCHING_IOU, Outcome
from nms_core.figures.chart import area, chart, dots, line
from nms_core.figures.weights import curve
from nms_core.lessons.marking import matches
from nms_core.lessons.written import Figure
from nms_core.model import Scene
from nms_core.model.wording import number
from nms_core.trace import Trace

_MOST_DOTS = 8
_RECALL_LEVELS = np.linspace(0, 1, 101)  # COCO's


def _length(value: float) -> str:
    return f"{round(value, 2):,g}".replace("-", "−")


def corners(scene: Scene, _: Trace) -> str:
    """The intersection of the first two boxes, worked out from their corners."""
    if len(scene.detections) < 2:
        return "<figcaption>Draw two boxes to see their intersection worked out.</figcaption>"
    a, b = scene.detections.boxes[:2].tolist()
    sides = [pick(*pair) for pick, *pair in zip((max, max, min, min), a, b, strict=True)]
    rows = [
        (name, f"{pick}({_length(one)}, {_length(other)})", side)
        for name, pick, one, other, side in zip(
            ("left", "top", "right", "bottom"),
            ("max", "max", "min", "min"),
            a,
            b,
            sides,
            strict=True,
        )
    ]
    sizes = [max(0.0, sides[axis + 2] - sides[axis]) for axis in (0, 1)]
    for axis, name in enumerate(("width", "height")):
        rows.append((name, f"max(0, {_length(sides[axis + 2] - sides[axis])})", sizes[axis]))
    rows.append(("area", " × ".join(map(_length, sizes)), sizes[0] * sizes[1]))
    cells = "".join(
        f"<tr><th>{name}</th><td>= {working}</td><td>= <b>{_length(value)}</b></td></tr>"
        for name, working, value in rows
    )
    return f'<table class="working" aria-label="The intersection of A and B">{cells}</table>'


def weights(_: Scene, trace: Trace) -> str:
    """The method's curve, with a dot for each box that the best one overlaps."""
    settings = trace.settings
    caption, marked = "The weight that a sentinel puts on a score.", []
    if len(trace.ranked):
        best, pairs = int(trace.ranked[0]), trace.pairs(trace.ranked[:_MOST_DOTS])
        mine = pairs.first == best
        if settings["class_aware"]:
            mine &= trace.labels[pairs.second] == trace.labels[best]
        found = settings.method.weights(pairs.overlap[mine], settings.values)
        for box, overlap, weight in zip(
            pairs.second[mine], pairs.overlap[mine], found, strict=True
        ):
            marked.append(((overlap, weight), f"{trace.name(box)} {number(weight)}"))
        caption = f"Each dot is the weight that {trace.name(best)} puts on a box's score."
    return chart(
        f"{trace.measure} with the sentinel", "Weight", caption, line(curve(trace)), dots(marked)
    )


def precision_recall(scene: Scene, trace: Trace) -> str:
    """The kept boxes of all classes together, by falling score, and the area that AP measures."""
    found = matches(scene, trace.settings, trace.result)
    judged = found.outcomes != Outcome.IGNORED
    hit = found.outcomes[judged] == Outcome.HIT
    recall = hit.cumsum() / max(hit.sum() + found.missed.sum(), 1)
    precision = hit.cumsum() / np.arange(1, len(hit) + 1)
    best_ahead = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    heights = best_ahead[np.searchsorted(recall, _RECALL_LEVELS)]
    shapes = []
    if len(hit):
        edges = np.repeat(np.append(0, recall), 2)[1:-1]
        steps = list(zip(edges, np.repeat(best_ahead[:-1], 2), strict=True))
        shapes = [area(steps), line([(0, precision[0]), *zip(recall, precision, strict=True)])]
    if len(hit) <= _MOST_DOTS:
        names = [
            f"{trace.name(box)} {'✓' if good else '✕'}"
            for box, good in zip(trace.kept[judged], hit, strict=True)
        ]
        shapes.append(dots(zip(zip(recall, precision, strict=True), names, strict=True)))
    caption = f"AP = {heights.mean():.3f}, the shaded area, at matching IoU {MATCHING_IOU.default}."
    return chart("Recall", "Precision", caption, *shapes)


FIGURES: dict[Figure, Callable[[Scene, Trace], str]] = {
    "corners": corners,
    "weights": weights,
    "precision-recall": precision_recall,
}
