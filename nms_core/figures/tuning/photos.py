"""One image's result on its photo."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from nms_core.evaluation.error_analysis import ALARMS, MISSES, Alarm, Errors, Miss
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.matching import Outcome
from nms_core.figures.palette import ON_PHOTO, SOLID, Style
from nms_core.figures.photo import Layer, photo_figure
from nms_core.methods import Settings, run
from nms_core.model import Detections, Result, Scene
from nms_core.model.checks import Flags, Ints
from nms_core.model.wording import number

_MOST_DRAWN = 30  # of a kind of false alarm, the best-scoring: more would hide the photo
_OUTCOMES = {
    Outcome.HIT: "Hits (true positives)",
    Outcome.DUPLICATE: "Duplicates",
    Outcome.FALSE_ALARM: "Other false alarms (false positives)",
}
# No box marks a miss, so it is the boldest thing on the photo: solid, tinted and tagged.
_MISS = replace(ON_PHOTO.outcomes["miss"], dash=SOLID)


def key_html() -> str:
    """One legend for several judged photos."""
    styles = {title: ON_PHOTO.outcomes[outcome.key] for outcome, title in _OUTCOMES.items()}
    parts = []
    for title, style in styles.items():
        lengths, dash = style.dash or (1, 0), []
        for at, end in enumerate(np.cumsum(lengths) * 3):
            dash.append(f"{'transparent' if at % 2 else style.colour} 0 {end:g}px")
        line = f"repeating-linear-gradient(90deg, {', '.join(dash)})"
        parts.append(f'<span><i style="background-image: {line}"></i>{title}</span>')
    tinted = f"background-color: {_MISS.colour}80; border-color: {_MISS.colour}"
    parts.append(f'<span><i style="{tinted}"></i>Misses (false negatives)</span>')
    return f'<div class="nms-key">{"".join(parts)}</div>'


def _kept_layer(name: str, style: Style, scene: Scene, kept: Result) -> Layer:
    """A box that fusion has moved is drawn where it ended; any other shape, as it came."""
    rows, scores, labels, boxes = kept
    given = scene.detections.take(rows)
    shapes = Detections(boxes, scores) if given.masks is None and given.corners is None else given
    texts = [
        f"{given.class_name(label)} {number(score)}"
        for label, score in zip(labels, scores, strict=True)
    ]
    return Layer(name, shapes, style, 2, texts)


def _outcome_layer(scene: Scene, errors: Errors, outcome: Outcome, normalised: bool) -> Layer:
    title, kept = _OUTCOMES[outcome].partition(" (")[0], np.flatnonzero(errors.outcomes == outcome)
    if outcome is not Outcome.HIT and len(kept) > _MOST_DRAWN:
        title = f"Top of {len(kept):,} {title.lower().removeprefix('other ')}"
        kept = kept[:_MOST_DRAWN]
    boxes = errors.boxes[kept] * ((scene.width, scene.height) * 2 if normalised else 1)
    result = Result(errors.rows[kept], errors.scores[kept], errors.labels[kept], boxes)
    layer = _kept_layer(title, ON_PHOTO.outcomes[outcome.key], scene, result)
    if outcome is not Outcome.FALSE_ALARM:
        return layer
    causes = [ALARMS[Alarm(cause)].title.lower() for cause in errors.alarms[kept]]
    texts = [f"{text}: {cause}" for text, cause in zip(layer.texts or (), causes, strict=True)]
    return replace(layer, texts=texts)


def judged_photo(
    scene: Scene, errors: Errors, evaluator: Evaluator, height: int, numbered: Ints | None = None
) -> go.Figure:
    """Hits, duplicates, false alarms and misses. The objects `numbered` are tagged from 1."""
    truth, normalised = scene.truth, evaluator.candidates.normalised
    assert truth is not None
    if not evaluator.on_masks:  # draw what was judged
        truth = replace(truth, masks=None)
        scene = replace(scene, detections=replace(scene.detections, masks=None))
    layers = [_outcome_layer(scene, errors, outcome, normalised) for outcome in reversed(_OUTCOMES)]
    first = [] if numbered is None else numbered.tolist()
    missed = list(dict.fromkeys([*first, *np.flatnonzero(errors.misses >= 0).tolist()]))
    texts = [
        f"{truth.class_name(truth.labels[row])}: {MISSES[Miss(errors.misses[row])].title.lower()}"
        for row in missed
    ]
    tags = [str(at + 1) if at < len(first) else _MISS.symbol for at in range(len(missed))]
    shapes = truth.take(np.array(missed, np.int64))
    layers.append(Layer("Misses", shapes, _MISS, 3, texts, tags, tinted=True))
    if (uncounted := truth.crowd | truth.ignored).any():
        layers.insert(0, Layer("Ignored", truth.take(uncounted), ON_PHOTO.outcomes["ignored"], 1.5))
    return photo_figure(scene, layers, height)


def changes_photo(scene: Scene, sides: dict[str, Settings], height: int) -> go.Figure:
    """The boxes that both of two settings keep, and those that only one does."""
    results = [run(scene.detections, settings) for settings in sides.values()]
    keys = [list(zip(kept.indices.tolist(), kept.labels.tolist(), strict=True)) for kept in results]
    both = set(keys[0]) & set(keys[-1])

    def layer(name: str, style: Style, side: int, rows: Flags) -> Layer:
        return _kept_layer(
            name, style, scene, Result._make(np.asarray(field)[rows] for field in results[side])
        )

    shared = [np.array([key in both for key in own], bool) for own in keys]
    if len(sides) == 1:
        return photo_figure(scene, [layer("Kept", ON_PHOTO.fates["kept"], 0, shared[0])], height)
    layers = [layer("Both", ON_PHOTO.series(2), 0, shared[0])]
    for side, name in enumerate(sides):
        layers.append(layer(f"Only {name}", ON_PHOTO.series(1 - side), side, ~shared[side]))
    return photo_figure(scene, layers, height)
