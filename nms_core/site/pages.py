"""What the site's worker runs: a request from a page in, its reply out, both as JSON."""

from collections.abc import Mapping

import msgspec

from nms_core.addresses import links
from nms_core.learn.view import LessonView, Request
from nms_core.lessons.lesson import Course, Lesson
from nms_core.lessons.written import WrittenLesson
from nms_core.model.errors import InputError
from nms_core.site.scenes import ScenePage, SceneRequest


class PackedCourse(msgspec.Struct):
    """Read beforehand, because the browser's Python has no YAML, Markdown or LaTeX."""

    lessons: list[WrittenLesson]
    reference: str  # HTML


class Pages:
    def __init__(self, packed: bytes) -> None:
        course = msgspec.json.decode(packed, type=PackedCourse)
        self._course: Course = {written.name: Lesson(written) for written in course.lessons}
        self._reference, self._lesson = course.reference, LessonView()
        self._scene: ScenePage | None = None

    def reply(self, page: str, sent: str) -> str:
        if page in ("learn", "leave"):
            request = msgspec.json.decode(sent, type=Request)
            reply = self._lesson.reply(self._course, self._reference, request)
            return (reply if page == "learn" else msgspec.json.encode(self._leave())).decode()
        asked = msgspec.json.decode(sent, type=SceneRequest)
        if self._scene is None or self._scene.visit != asked.visit:
            self._scene = ScenePage(page == "compare", asked)
        return self._scene.reply(asked).decode()

    def _leave(self) -> Mapping[str, object]:
        """The address at which the lesson's scene goes on."""
        assert self._lesson.on_show is not None
        scene, lanes, _ = self._lesson.on_show
        try:
            query = links.to_query(scene, lanes=lanes if len(lanes) > 1 else ())
        except InputError:
            return {"problem": "This scene is too large for an address, so it stays in its lesson."}
        return {"page": "compare" if len(lanes) > 1 else "explore", "query": query}
