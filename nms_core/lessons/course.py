"""The lessons on offer: the bundled ones, then those in a teacher's own folder."""

import os
import re
from functools import lru_cache
from pathlib import Path

from nms_core.lessons.index import FOLDER_VARIABLE
from nms_core.lessons.lesson import Course
from nms_core.lessons.reading import lesson_name, read_lesson
from nms_core.model.errors import InputError
from nms_core.paths import SAMPLE_DATA

BUNDLED = SAMPLE_DATA / "lessons"


def _in_order(path: Path) -> tuple[float, str]:
    leading = re.match(r"\d+", path.name)
    return int(leading[0]) if leading else float("inf"), path.name.lower()


@lru_cache(maxsize=4)
def _read_folder(folder: Path, _changes: tuple[object, ...]) -> Course:
    course: Course = {}
    for path in sorted(folder.iterdir(), key=_in_order):
        name = lesson_name(path)
        if path.suffix.lower() != ".md" or name == "readme" or name.startswith("."):
            continue
        try:
            if name in course:
                name = path.name
                raise InputError(f"Lesson {path.name}: another lesson has its name. Rename one.")
            course[name] = read_lesson(path)
        except InputError as error:
            course[name] = error
    return course


def _folder(folder: Path) -> Course:
    """Read again whenever a file changes, so that a teacher sees an edit on the next click."""
    try:
        files = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file()]
        return _read_folder(folder, tuple((path, path.stat().st_mtime_ns) for path in files))
    except OSError as error:
        return {"folder": InputError(f"The lessons folder cannot be read: {error.strerror}.")}


def load_course(own: Path | None = None) -> Course:
    """`own` is by default the folder in `FOLDER_VARIABLE`. Its lessons replace their namesakes."""
    named = own or os.environ.get(FOLDER_VARIABLE)
    return _folder(BUNDLED) | (_folder(Path(named)) if named else {})
