"""The lesson file: front matter, then parts, each with its text and what the player shows."""

import re
from pathlib import Path
from typing import Any

import msgspec
import yaml

from nms_core.addresses import links
from nms_core.formats.scene import from_bytes, to_bytes
from nms_core.lessons.lesson import Lesson, build_part
from nms_core.lessons.markup import to_html
from nms_core.lessons.written import PlayerKeys, SceneFile, WrittenLesson, WrittenPart
from nms_core.model.errors import InputError

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
# Fences are matched too, so that a heading inside one starts no part.
_FENCE_OR_HEADING = re.compile(
    r"^```(?P<language>[^\n]*)\n(?P<code>.*?)^```[ \t]*$|^## +(?P<heading>[^\n]+)", re.S | re.M
)
_ALLOWED = {
    "methods": "Write it as in `greedy, soft kernel=linear`.",
    "panels": "It is a list, such as [scene, iou, decay, scores, code].",
    "figure": "It is corners, weights or precision-recall.",
    "editable": "It is true or false.",
    "step": "It is a number from 1, or last.",
    "truth": "It is true, false or drawn.",
    "masks": "It is true or false.",
    "rotated": "It is true or false.",
    "exercise": "It is sentinel, survivors or threshold.",
    "seed": "It is a whole number from 1.",
}


def lesson_name(path: Path) -> str:
    """What links call a lesson: its file's name, less any number that only sets the order."""
    return re.sub(r"^\d+[-_ .]+(?=.)", "", path.stem).lower()


def _yaml(match: re.Match[str], group: str | int) -> dict[str, Any]:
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


def _player_keys(keys: dict[str, Any]) -> PlayerKeys:
    known = PlayerKeys.__struct_fields__
    for key in keys.keys() - set(known):
        raise InputError(f"there is no key {key!r}. The keys are {', '.join(known)}.")
    try:
        return msgspec.convert(keys, PlayerKeys)
    except msgspec.ValidationError as error:
        key = str(error).rpartition("$.")[2].strip("`").partition("[")[0]
        raise InputError(
            f"{key} cannot be {keys[key]!r}. {_ALLOWED.get(key, '')}".strip()
        ) from None


def _scene_file(name: str, folder: Path) -> SceneFile:
    try:
        scene = links.checked(from_bytes((folder / name).read_bytes(), name))
    except OSError as error:
        raise InputError(f"its scene file {name} cannot be read: {error.strerror}.") from None
    return SceneFile(to_bytes(scene, photo=False), scene.photo)


def _add_part(lesson: WrittenLesson, heading: str, text: str, keys: PlayerKeys, path: Path) -> None:
    if keys.sample is None:
        keys.scene = keys.scene or f"{path.stem}.json"
        if keys.scene not in lesson.scene_files:
            lesson.scene_files[keys.scene] = _scene_file(keys.scene, path.parent)
    part = WrittenPart(heading, text, to_html(text, path.parent), keys)
    build_part(part, lesson.scene_files)  # so that the author hears of a mistake now
    lesson.parts.append(part)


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
                sections[-1][2].update(_yaml(match, "code"))
    sections[-1][1].append(text[start:])
    return sections


def _lesson(text: str, path: Path) -> Lesson:
    front = _FRONT_MATTER.match(text)
    shared = _yaml(front, 1) if front else {}
    title = str(shared.pop("title", None) or "").strip()
    if front is None or not title:
        raise InputError("it must start with three lines: `---`, `title: Its title` and `---`.")
    _player_keys(shared)
    lesson = WrittenLesson(lesson_name(path), title, [], {})
    for heading, pieces, own in _sections(text, front.end()):
        words = "".join(pieces).strip()
        if heading or words or own:
            keys = shared | ({"sample": None} if "scene" in own else {}) | own
            try:
                _add_part(lesson, heading, words, _player_keys(keys), path)
            except InputError as error:
                raise InputError(f'under "{heading}": {error}' if heading else error) from None
    if not lesson.parts:
        raise InputError("it has no text after its front matter.")
    return Lesson(lesson)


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
