"""What stays put while a part is open: its text, and the ways to the rest of the course."""

from typing import Any

from nms_core.learn.place import Place, every_place
from nms_core.lessons.index import REFERENCE
from nms_core.lessons.lesson import Course, Lesson

REFERENCE_TITLE = "Reference: the methods at a glance"


def _contents(course: Course) -> list[dict[str, Any]]:
    lessons: list[dict[str, Any]] = []
    for number, (name, lesson) in enumerate(course.items(), 1):
        title, parts = f"{name} (broken)", []
        if isinstance(lesson, Lesson):
            title = lesson.title
            parts = [
                {"heading": part.heading or title, "exercise": part.keys.exercise is not None}
                for part in lesson.written.parts
            ]
        lessons.append({"name": name, "title": f"{number}. {title}", "parts": parts})
    if REFERENCE not in course:
        lessons.append({"name": REFERENCE, "title": REFERENCE_TITLE, "parts": []})
    return lessons


def page(course: Course, place: Place, reference: str) -> dict[str, Any]:
    """`reference` is the table of methods, as HTML."""
    lesson, places = course.get(place.lesson), every_place(course)
    if isinstance(lesson, Lesson):
        part = lesson.written.parts[place.part - 1]
        heading, html = part.heading or lesson.title, part.html
    elif lesson is None:
        heading, html = REFERENCE_TITLE, reference
    else:
        heading, html = "This lesson cannot be opened", ""
    at = places.index(Place(place.lesson, place.part))
    return {
        "contents": _contents(course),
        "heading": heading,
        "html": html,
        "back": places[at - 1].query() if at else None,
        "next": places[at + 1].query() if at + 1 < len(places) else None,
    }
