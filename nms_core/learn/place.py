"""Where a student is in the course. The address says so, as `?lesson=greedy&part=3&exercise=2`."""

import hashlib
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from nms_core.lessons.index import REFERENCE
from nms_core.lessons.lesson import Course, Lesson

KEYS = ("lesson", "part", "exercise", "student")
MOST_EXERCISES = 9_999
_LONGEST_NAME = 80


class Place(NamedTuple):
    lesson: str
    part: int = 1  # from 1
    exercise: int = 1  # from 1
    student: str = ""  # whose own exercises these are; nobody's are the same for everyone

    def query(self) -> dict[str, str]:
        """Without what goes unsaid."""
        defaults = Place._field_defaults
        return {key: str(v) for key, v in self._asdict().items() if v != defaults.get(key)}

    def seed(self, first: int | None) -> int | None:
        """Of the exercise, where its part starts at the seed `first` or on its own scene (None)."""
        if not self.student:
            return (first or 0) + self.exercise - 1 or None
        text = f"{self.student.casefold()}/{self.lesson}/{self.part}/{self.exercise}"
        return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:4])


def lengths(course: Course) -> dict[str, int]:
    """How many parts each lesson has. A broken lesson and the reference table each have one."""
    found = {
        name: len(lesson.written.parts) if isinstance(lesson, Lesson) else 1
        for name, lesson in course.items()
    }
    found.setdefault(REFERENCE, 1)
    return found


def every_place(course: Course) -> list[Place]:
    """In reading order."""
    return [Place(name, at + 1) for name, parts in lengths(course).items() for at in range(parts)]


def _counted(text: str, most: int) -> int | None:
    text = text.strip()
    return int(text) if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= most else None


def find_place(course: Course, query: Mapping[str, str]) -> tuple[Place, str]:
    """The place that an address names or the nearest to it, with what was wrong, if anything."""
    parts = lengths(course)
    # However a student types their name, the exercises are the same.
    student = " ".join(unicodedata.normalize("NFKC", query.get("student", "")).split())
    start = Place(next(iter(parts)), student=student[:_LONGEST_NAME])
    asked = query.get("lesson", start.lesson).strip()
    name = asked if asked in parts else asked.lower()
    if name not in parts:
        return start, f"There is no lesson {asked[:40]!r}. Pick one from the list."
    place = start._replace(lesson=name)
    if (part := _counted(query.get("part", "1"), parts[name])) is None:
        return place, f"This lesson has no part {query['part'][:20]!r}, so it opens at its first."
    place = place._replace(part=part)
    if (exercise := _counted(query.get("exercise", "1"), MOST_EXERCISES)) is None:
        return place, f"There is no exercise {query['exercise'][:20]!r}, so this is the first."
    return place._replace(exercise=exercise), ""
