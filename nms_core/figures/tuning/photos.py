"""One image's result on its photo."""

import numpy as np
import plotly.graph_objects as go

from nms_core.evaluation.error_analysis import ALARMS, MISSES, Alarm, Errors, Miss
from nms_core.evaluation.matching import Outcome
from nms_core.figures.palette import ON_PHOTO, Style
from nms_core.figures.photo import Layer, photo_figure
from nms_core.methods import Settings, run
from nms_core.model import Scene
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.wording import number

_MOST_DRAWN = 30  # of a kind of false alarm, the best-scoring: more would hide the photo
_OUTCOMES = {
    Outcome.HIT: "Hits",
    Outcome.DUPLICATE: "Duplicates",
    Outcome.FALSE_ALARM: "Other false alarms",
}


def key_html() -> str:
    """One legend for several judged photos."""
    styles = {title: ON_PHOTO.outcomes[outcome.key] for outcome, title in _OUTCOMES.items()}
    styles["Misses"] = ON_PHOTO.outcomes["miss"]
    parts = []
    for title, style in styles.items():
        lengths, dash = style.dash or (1, 0), []
        for at, end in enumerate(np.cumsum(lengths) * 3):
            dash.append(f"{'transparent' if at % 2 else style.colour} 0 {end:g}px")
        line = f"repeating-linear-gradient(90deg, {', '.join(dash)})"
        parts.append(f'<span><i style="background-image: {line}"></i>{title}</span>')
    return f'<div class="nms-key">{"".join(parts)}</div>'


def _layer(name: str, style: Style, boxes: Floats, texts: list[str]) -> Layer:
    return Layer(name, boxes, style.colour, style.dash, 2.5, texts)


def _named(scene: Scene, labels: Ints, scores: Floats) -> list[str]:
    name = scene.detections.class_name
    return [f"{name(label)} {number(score)}" for label, score in zip(labels, scores, strict=True)]


def judged_photo(
    scene: Scene, verdicts: Errors, normalised: bool, height: int, numbered: Ints | None = None
) -> go.Figure:
    """Hits, duplicates, false alarms and misses. The objects `numbered` are tagged from 1."""
    assert scene.truth is not None
    boxes = verdicts.boxes * ((scene.width, scene.height) * 2 if normalised else 1)
    layers: list[Layer] = []
    styles, truth = ON_PHOTO.outcomes, scene.truth
    for outcome, title in _OUTCOMES.items():
        rows = np.flatnonzero(verdicts.outcomes == outcome)
        if outcome is not Outcome.HIT and len(rows) > _MOST_DRAWN:
            title, rows = (
                f"Top of {len(rows):,} {title.lower().removeprefix('other ')}",
                rows[:_MOST_DRAWN],
            )
        texts = _named(scene, verdicts.labels[rows], verdicts.scores[rows])
        if outcome is Outcome.FALSE_ALARM:
            causes = [ALARMS[Alarm(cause)].title.lower() for cause in verdicts.alarms[rows]]
            texts = [f"{text}: {cause}" for text, cause in zip(texts, causes, strict=True)]
        layers.insert(0, _layer(title, styles[outcome.key], boxes[rows], texts))
    first = [] if numbered is None else numbered.tolist()
    missed = list(dict.fromkeys([*first, *np.flatnonzero(verdicts.misses >= 0).tolist()]))
    texts = [
        f"{truth.class_name(truth.labels[row])}: {MISSES[Miss(verdicts.misses[row])].title.lower()}"
        for row in missed
    ]
    style, tags = styles["miss"], [str(at + 1) for at in range(len(first))]
    layers.append(Layer("Misses", truth.boxes[missed], style.colour, style.dash, 3, texts, tags))
    if truth.crowd.any():
        style = styles["ignored"]
        layers.insert(0, Layer("Crowds", truth.boxes[truth.crowd], style.colour, style.dash, 1.5))
    return photo_figure(scene, layers, height)


def changes_photo(scene: Scene, sides: dict[str, Settings], height: int) -> go.Figure:
    """The boxes that both of two settings keep, and those that only one does."""
    results = [run(scene.detections, settings) for settings in sides.values()]
    keys = [list(zip(kept.indices.tolist(), kept.labels.tolist(), strict=True)) for kept in results]
    both = set(keys[0]) & set(keys[-1])

    def layer(name: str, style: Style, side: int, rows: Flags) -> Layer:
        kept = results[side]
        texts = _named(scene, kept.labels[rows], kept.scores[rows])
        return _layer(name, style, kept.boxes[rows], texts)

    shared = [np.array([key in both for key in own], bool) for own in keys]
    if len(sides) == 1:
        return photo_figure(scene, [layer("Kept", ON_PHOTO.fates["kept"], 0, shared[0])], height)
    layers = [layer("Both", ON_PHOTO.series(2), 0, shared[0])]
    for side, name in enumerate(sides):
        layers.append(layer(f"Only {name}", ON_PHOTO.series(1 - side), side, ~shared[side]))
    return photo_figure(scene, layers, height)
