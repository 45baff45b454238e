"""A lesson that is ready to show: each part with its scene and its methods' settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nms_core import samples
from nms_core.addresses import links
from nms_core.addresses.lanes import lane_on, parse_lanes
from nms_core.formats.scene import from_bytes
from nms_core.lessons.pictures import illustrated
from nms_core.lessons.written import (
    Exercise,
    Figure,
    PlayerKeys,
    SceneFile,
    WrittenLesson,
    WrittenPart,
)
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.model.errors import InputError


@dataclass(frozen=True, eq=False)
class LessonPart:
    """One screen of a lesson."""

    heading: str
    text: str  # Markdown
    html: str
    bare_scene: Scene  # which may lack a picture
    lanes: tuple[Settings, ...]
    sliders: tuple[str, ...]
    switches: tuple[str, ...]
    panels: tuple[str, ...]
    figure: Figure | None
    editable: bool
    step: int  # from 1; -1 is the last
    counts_hits: bool
    draws_truth: bool
    exercise: Exercise | None
    seed: int | None  # the exercise starts on this fresh scene, not on `scene`

    @cached_property
    def scene(self) -> Scene:
        return illustrated(self.bare_scene)


@dataclass(frozen=True, eq=False)
class Lesson:
    written: WrittenLesson

    @property
    def name(self) -> str:
        return self.written.name

    @property
    def title(self) -> str:
        return self.written.title

    @cached_property
    def parts(self) -> tuple[LessonPart, ...]:
        return tuple(build_part(part, self.written.scene_files) for part in self.written.parts)


# By name, in order. A broken lesson keeps its place, as the message that says what is wrong.
Course = dict[str, Lesson | InputError]


def _scene(keys: PlayerKeys, files: Mapping[str, SceneFile]) -> Scene:
    if keys.sample is not None:
        scene = samples.load(keys.sample)
    else:
        file = files[str(keys.scene)]
        scene = links.with_sample_photo(replace(from_bytes(file.document), photo=file.photo))
    shapes = {"masks": keys.masks, "corners": keys.rotated}
    ignored: dict[str, Any] = {name: None for name, used in shapes.items() if not used}
    if not ignored:
        return scene
    scene = illustrated(scene)  # while its true shapes are known
    truth = None if scene.truth is None else replace(scene.truth, **ignored)
    return replace(scene, detections=replace(scene.detections, **ignored), truth=truth)


def _commas(value: str | list[str]) -> str:
    return value if isinstance(value, str) else ",".join(value)


def _controls(kind: str, value: str | list[str], offered: list[str]) -> tuple[str, ...]:
    names = tuple(re.findall(r"[^\s,]+", _commas(value)))
    for name in names:
        if name not in offered:
            choices = ", ".join(dict.fromkeys(offered))
            raise InputError(f"there is no {kind} {name!r} here. Choose from {choices}.")
    return names


def build_part(written: WrittenPart, scene_files: Mapping[str, SceneFile]) -> LessonPart:
    """Raises an InputError if the keys do not suit each other or the scene."""
    keys = written.keys
    scene = _scene(keys, scene_files)
    lanes = parse_lanes(_commas(keys.methods), scene) if keys.methods else ()
    lanes = lanes or (lane_on(scene, scene.method),)
    settings = [each for lane in (lanes[:1] if keys.exercise else lanes) for each in lane.active]
    sliders = _controls("slider", keys.sliders, [each.name for each in settings if each.slider])
    switches = _controls("switch", keys.switches, [each.name for each in settings if each.choices])
    challenge = keys.exercise == "threshold"
    if keys.seed and not keys.exercise:
        raise InputError("seed is only for an exercise.")
    if keys.exercise and switches:
        raise InputError("an exercise cannot have switches.")
    if challenge and len(sliders) != 1:
        raise InputError("a threshold exercise needs one of the sliders, such as iou_threshold.")
    needs_truth = keys.truth or challenge or keys.figure == "precision-recall"
    if needs_truth and scene.truth is None and keys.seed is None:
        raise InputError('its scene has no "truth", and this part needs ground truth.')
    return LessonPart(
        heading=written.heading,
        text=written.text,
        html=written.html,
        bare_scene=replace(scene, method=lanes[0].method.name, settings=lanes[0].keywords),
        lanes=lanes,
        sliders=sliders,
        switches=switches,
        panels=keys.panels,
        figure=keys.figure,
        editable=keys.editable,
        step=-1 if keys.step == "last" else keys.step,
        counts_hits=bool(keys.truth),
        draws_truth=keys.truth == "drawn",
        exercise=keys.exercise,
        seed=keys.seed,
    )
