"""The lesson file: front matter, then parts, each with its text and what the player shows."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml

from nms_core import samples
from nms_core.addresses import links
from nms_core.addresses.lanes import lane_on, parse_lanes
from nms_core.formats.scene import from_bytes
from nms_core.lessons.pictures import illustrated
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.model.errors import InputError

Exercise = Literal["sentinel", "survivors", "threshold"]
Panel = Literal["scene", "iou", "decay", "scores", "code"]

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
# Fences are matched too, so that a heading inside one starts no part.
_FENCE_OR_HEADING = re.compile(
    r"^```(?P<language>[^\n]*)\n(?P<code>.*?)^```[ \t]*$|^## +(?P<heading>[^\n]+)", re.S | re.M
)


class _View(msgspec.Struct, forbid_unknown_fields=True):
    """The keys of the front matter and of a part's `player` block."""

    scene: str | None = None
    sample: str | None = None
    methods: str | list[str] | None = None
    sliders: str | list[str] = []
    panels: tuple[Panel, ...] = ("scene", "iou", "scores")
    editable: bool = False
    step: Annotated[int, msgspec.Meta(ge=1)] | Literal["last"] = 1
    truth: bool | Literal["drawn"] = False
    masks: bool = True
    exercise: Exercise | None = None
    seed: Annotated[int, msgspec.Meta(ge=1)] | None = None


@dataclass(frozen=True, eq=False)
class Part:
    """One screen of a lesson."""

    heading: str
    text: str  # Markdown
    scene: Scene
    lanes: tuple[Settings, ...]
    sliders: tuple[str, ...]
    panels: tuple[str, ...]
    editable: bool
    step: int  # from 1; -1 is the last
    counts_hits: bool
    draws_truth: bool
    exercise: Exercise | None
    seed: int | None  # the exercise starts on this fresh scene, not on `scene`


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    title: str
    parts: tuple[Part, ...]


def lesson_name(path: Path) -> str:
    """What links call a lesson: its file's name, less any number that only sets the order."""
    return re.sub(r"^\d+[-_ .]+(?=.)", "", path.stem).lower()


def _keys(match: re.Match[str], group: str | int) -> dict[str, Any]:
    line = match.string.count("\n", 0, match.start(group)) + 1
    try:
        keys = yaml.safe_load(match[group]) or {}
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"line {line + (mark.line if mark else 0)} cannot be read as `key: value`."
            " Put quotes around a value that holds a colon."
        ) from None
    if not isinstance(keys, dict):
        raise InputError(f"line {line} should start a list of `key: value` lines.")
    return {str(key).lower(): value for key, value in keys.items()}


def _view(keys: dict[str, Any]) -> _View:
    known = _View.__struct_fields__
    for key in keys.keys() - set(known):
        raise InputError(f"there is no key {key!r}. The keys are {', '.join(known)}.")
    try:
        return msgspec.convert(keys, _View)
    except msgspec.ValidationError as error:
        key = str(error).rpartition("$.")[2].strip("`").partition("[")[0]
        raise InputError(
            f"{key} cannot be {keys[key]!r}. {_ALLOWED.get(key, '')}".strip()
        ) from None


_ALLOWED = {
    "methods": "Write it as in `greedy, soft kernel=linear`.",
    "panels": "It is a list, such as [scene, iou, decay, scores, code].",
    "editable": "It is true or false.",
    "step": "It is a number from 1, or last.",
    "truth": "It is true, false or drawn.",
    "masks": "It is true or false.",
    "exercise": "It is sentinel, survivors or threshold.",
    "seed": "It is a whole number from 1.",
}


def _scene(view: _View, path: Path) -> Scene:
    if view.sample is not None:
        scene = samples.load(view.sample)
    else:
        name = view.scene or f"{path.stem}.json"
        try:
            data = (path.parent / name).read_bytes()
        except OSError as error:
            raise InputError(f"its scene file {name} cannot be read: {error.strerror}.") from None
        scene = illustrated(links.with_sample_photo(links.checked(from_bytes(data, name))))
    if view.masks:
        return scene
    truth = None if scene.truth is None else replace(scene.truth, masks=None)
    return replace(scene, detections=replace(scene.detections, masks=None), truth=truth)


def _commas(value: str | list[str]) -> str:
    return value if isinstance(value, str) else ",".join(value)


def _part(heading: str, text: str, keys: dict[str, Any], path: Path) -> Part:
    view = _view(keys)
    scene = _scene(view, path)
    lanes = (
        parse_lanes(_commas(view.methods), scene)
        if view.methods
        else (lane_on(scene, scene.method),)
    )
    sliders = tuple(re.findall(r"[^\s,]+", _commas(view.sliders)))
    asked = lanes[:1] if view.exercise else lanes
    offered = dict.fromkeys(s.name for lane in asked for s in lane.active if s.slider)
    for name in sliders:
        if name not in offered:
            raise InputError(f"there is no slider {name!r} here. Choose from {', '.join(offered)}.")
    if view.seed and not view.exercise:
        raise InputError("seed is only for an exercise.")
    challenge = view.exercise == "threshold"
    if challenge and len(sliders) != 1:
        raise InputError(f"a threshold exercise needs one of the sliders {', '.join(offered)}.")
    if scene.truth is None and (view.truth or challenge) and view.seed is None:
        raise InputError('its scene has no "truth", and this part needs ground truth.')
    return Part(
        heading,
        text,
        replace(scene, method=lanes[0].method.name, settings=lanes[0].keywords),
        lanes,
        sliders,
        view.panels,
        view.editable,
        -1 if view.step == "last" else view.step,
        bool(view.truth),
        view.truth == "drawn",
        view.exercise,
        view.seed,
    )


def _sections(text: str, start: int) -> list[tuple[str, list[str], dict[str, Any]]]:
    """Each part's heading, pieces of text and own keys. The first has no heading."""
    sections: list[tuple[str, list[str], dict[str, Any]]] = [("", [], {})]
    for match in _FENCE_OR_HEADING.finditer(text, start):
        if match["heading"] or match["language"].strip().lower() == "player":
            sections[-1][1].append(text[start : match.start()])
            start = match.end()
            if match["heading"]:
                sections.append((match["heading"].strip(), [], {}))
            else:
                sections[-1][2].update(_keys(match, "code"))
    sections[-1][1].append(text[start:])
    return sections


def _lesson(text: str, path: Path) -> Lesson:
    front = _FRONT_MATTER.match(text)
    shared = _keys(front, 1) if front else {}
    title = str(shared.pop("title", None) or "").strip()
    if front is None or not title:
        raise InputError("it must start with three lines: `---`, `title: Its title` and `---`.")
    _view(shared)
    parts = []
    for heading, pieces, own in _sections(text, front.end()):
        words = "".join(pieces).strip()
        if heading or words or own:
            keys = shared | ({"sample": None} if "scene" in own else {}) | own
            try:
                parts.append(_part(heading, words, keys, path))
            except InputError as error:
                raise InputError(f'under "{heading}": {error}' if heading else error) from None
    if not parts:
        raise InputError("it has no text after its front matter.")
    return Lesson(lesson_name(path), title, tuple(parts))


def read_lesson(path: Path) -> Lesson:
    """A lesson with its scenes, or an InputError that names the file, the place and the cause."""
    try:
        return _lesson(path.read_text(encoding="utf-8-sig"), path)
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8."
    except OSError as error:
        cause = f"it cannot be read: {error.strerror}."
    except InputError as error:
        cause = str(error)
    raise InputError(f"Lesson {path.name}: {cause}")
