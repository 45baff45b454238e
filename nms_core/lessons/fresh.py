"""A part's exercise: on its own scene or, from a seed, on a new one that is fair and telling."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nms_core.lessons.exercises import Challenge, KeptBoxes, NextSentinel, Prediction
from nms_core.lessons.lesson import LessonPart
from nms_core.lessons.pictures import drawn, illustrated
from nms_core.model import Detections, GroundTruth, Scene
from nms_core.model.checks import Floats
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_ATTEMPTS = 500
_SIZE = 460, 320
_CREDIT = "Simulated: the picture, boxes and scores are made up for an exercise."
_PERSON = np.array([120, 200])
_SCORES = np.arange(40, 100, 5) / 100


def _people(rng: Generator, tight: bool) -> Scene:
    """Two neighbours and a loner, with a box each and some duplicates. Sides are multiples of 5."""
    front = np.array([rng.integers(14, 19), rng.integers(15, 19)]) * 5
    behind = front + 5 * np.array([rng.choice([-1, 1]) * rng.integers(4, 9), -rng.integers(1, 7)])
    corners = np.array([front, behind, [rng.integers(56, 61) * 5, rng.integers(10, 17) * 5]])
    truth = np.hstack([corners, corners + _PERSON])
    if rng.random() < 0.5:
        truth[:, [2, 0]] = _SIZE[0] - truth[:, [0, 2]]
    best = rng.choice(_SCORES[4:], 3, replace=False)
    best[:2] = np.sort(best[:2])[::-1]  # the hidden person is the harder to see
    boxes, scores = [*truth], [*best]
    for thing in rng.choice(3, rng.integers(2, 4), replace=False):
        # A challenge needs duplicates that fit more tightly than the neighbours do.
        slip = rng.choice([-2, -1, 1, 2] if tight else [-5, -4, -3, -2, 2, 3, 4, 5], 2)
        boxes.append(truth[thing] + 5 * np.tile(slip, 2))
        scores.append(rng.choice([s for s in _SCORES if s < best[thing] and s not in scores]))
    order = rng.permutation(len(boxes))
    return Scene(
        Detections(np.array(boxes)[order], np.array(scores)[order], ["person"] * len(boxes)),
        *_SIZE,
        truth=GroundTruth(truth, ["person"] * 3),
        title="Three people",
        credit=_CREDIT,
    )


def _masks_of(corners: Floats) -> Masks:
    width, height = _SIZE
    y, x = np.ogrid[:height, :width]
    inside = np.ones((len(corners), height, width), bool)
    for mask, outline in zip(inside, corners, strict=True):
        for (x1, y1), (x2, y2) in zip(outline, np.roll(outline, -1, axis=0), strict=True):
            mask &= (x2 - x1) * (y - y1) >= (y2 - y1) * (x - x1)
    return Masks.from_dense(inside)


def _slanted(rng: Generator, name: str, size: tuple[int, int], as_masks: bool) -> Scene:
    """Three long things side by side, with a rotated box or a mask each and some duplicates."""
    angle = rng.choice([-1, 1]) * rng.uniform(0.6, 1.0)
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    centres = np.divide(_SIZE, 2) + np.outer([-1.15, 0, 1.15], across * size[1])
    things = np.concatenate([np.arange(3), rng.choice(3, 2, replace=False)])
    slips = rng.choice([-1, 1], (5, 2)) * rng.uniform(0.02, [0.15, 0.35], (5, 2)) * size
    slips[:3] = 0
    frames = np.hstack([centres[things] + slips @ [along, across], [[*size, angle]] * 5])
    true_corners = corners_of_cxcywhr(frames[:3]).round()
    frames[:, 3] *= 1.35  # loose, so that neighbours overlap a little
    corners = corners_of_cxcywhr(frames).round()
    found = Detections(corners, rng.choice(_SCORES, 5, replace=False), [name] * 5)
    truth = GroundTruth(true_corners, [name] * 3)
    scene = Scene(found, *_SIZE, truth=truth, title="Side by side", credit=_CREDIT)
    if not as_masks:
        return scene
    return replace(
        scene,
        detections=replace(found, corners=None, masks=_masks_of(corners)),
        truth=replace(truth, corners=None, masks=_masks_of(true_corners)),
        photo=drawn(scene),
    )


def _reshuffled(scene: Scene, rng: Generator) -> Scene:
    """The same picture and classes, with new scores and boxes that have slipped."""
    found = scene.detections
    columns = found.scores.reshape(len(found), -1)
    drawn = np.column_stack([rng.choice(_SCORES, len(found), replace=False) for _ in columns.T])
    slips = rng.uniform(-0.12, 0.12, (len(found), 2)) * (found.boxes[:, 2:] - found.boxes[:, :2])
    boxes = found.boxes + np.tile(slips.round(), 2)
    scores = np.where(columns == 0, 0, drawn).reshape(found.scores.shape)
    return replace(
        scene,
        detections=replace(found, boxes=boxes, scores=scores),
        credit=f"{scene.credit} Scores and boxes changed at random for an exercise.".strip(),
    )


def _ask(part: LessonPart, scene: Scene) -> Prediction | Challenge:
    if part.exercise == "threshold":
        return Challenge(scene, part.lanes[:1], part.sliders[0])
    return (NextSentinel if part.exercise == "sentinel" else KeptBoxes)(scene, part.lanes)


def _new_scene(part: LessonPart, rng: Generator) -> Scene:
    """A scene that shares what is particular to the part's own: its shapes, or its classes."""
    found, challenge = part.bare_scene.detections, part.exercise == "threshold"
    has_classes = found.scores.ndim == 2 or len(set(found.labels)) > 1
    if found.masks is not None:
        scene = _slanted(rng, "ski", (260, 40), as_masks=True)
    elif found.corners is not None:
        scene = _slanted(rng, "lorry", (260, 48), as_masks=False)
    elif has_classes and len(found) <= len(_SCORES) and not challenge:
        scene = _reshuffled(part.bare_scene, rng)
    else:
        scene = _people(rng, challenge)
    return replace(scene, method=part.bare_scene.method, settings=part.bare_scene.settings)


def exercise(part: LessonPart, seed: int | None = None) -> Prediction | Challenge:
    """Without a seed, on the part's own scene. The same seed gives the same exercise."""
    if seed is None:
        asked = _ask(part, part.scene)
        if isinstance(asked, Challenge) and not asked.solutions:
            raise InputError(f"No value of {part.sliders[0]} keeps each object here just once.")
        return asked
    rng = np.random.default_rng(seed)
    for _ in range(_ATTEMPTS):
        with suppress(InputError):
            asked = _ask(part, _new_scene(part, rng))
            if asked.is_telling() and asked.is_clear():
                asked.scene = illustrated(asked.scene, seed)
                return asked
    raise InputError("No fair exercise can be made with this part's method and settings.")
