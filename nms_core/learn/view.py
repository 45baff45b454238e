"""Python's half of <nms-lesson>: a request says what was chosen, and a reply what to show."""

import hashlib
import secrets
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from nms_core.learn import practice
from nms_core.learn.controls import switched, switches
from nms_core.learn.figures import FIGURES
from nms_core.learn.marks import Mark, marks_csv
from nms_core.learn.page import page
from nms_core.learn.place import Place, find_place
from nms_core.learn.tallies import tallies
from nms_core.lessons.exercises import Challenge, Prediction
from nms_core.lessons.lesson import Course, Lesson, LessonPart
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session


class Request(msgspec.Struct):
    query: dict[str, str] = {}
    visit: str = ""  # names one stay at one address; none before the browser has spoken
    presenting: bool = False
    revealed: bool = False  # the exercise's answer
    picks: list[int] = []  # the rows that were picked by then
    switches: dict[str, bool | int | str] = {}
    player: Any = None  # the player's own message
    have: str = ""  # the name of the page that the browser holds
    marks: list[Mark] | None = None  # to be saved as a file


class OnShow(NamedTuple):
    """The scene as the student has left it, for Explore or Compare to go on with."""

    scene: Scene
    lanes: list[Settings]
    edited: bool


class LessonView:
    """One for each student."""

    def __init__(self) -> None:
        self._stage: tuple[str, Scene, Session] | None = None
        self._unnamed: tuple[dict[str, str], str] | None = None
        self.on_show: OnShow | None = None

    def reply(self, course: Course, reference: str, request: Request) -> bytes:
        """`reference` is the table of methods, as HTML."""
        place, problem = find_place(course, request.query)
        lesson = course.get(place.lesson)
        fixed = msgspec.json.encode(page(course, place, reference))
        name, visit = hashlib.sha256(fixed).hexdigest()[:16], self._visit(request)
        reply = {
            "query": request.query,
            "visit": visit,
            "revealed": request.revealed,
            "place": place._asdict(),
            "pageName": name,
            "page": None if name == request.have else msgspec.Raw(fixed),
            "problem": str(lesson) if isinstance(lesson, InputError) else problem,
            "marksFile": None if request.marks is None else marks_csv(request.marks),
        }
        self.on_show = None
        if isinstance(lesson, Lesson):
            try:
                reply |= self._live(lesson.parts[place.part - 1], place, visit, request)
            except InputError as error:
                reply["problem"] = str(error)
        return msgspec.json.encode(reply)

    def _visit(self, request: Request) -> str:
        if request.visit:
            self._unnamed = None
            return request.visit
        if self._unnamed is None or self._unnamed[0] != request.query:
            self._unnamed = request.query, secrets.token_hex(6)
        return self._unnamed[1]

    def _session(self, name: str, scene: Scene, lanes: list[Settings]) -> Session:
        if self._stage is None or self._stage[0] != name or self._stage[1] is not scene:
            self._stage = name, scene, Session(scene, name)
            self._stage[2].offer(scene, lanes)
        return self._stage[2]

    def _live(self, part: LessonPart, place: Place, visit: str, request: Request) -> dict[str, Any]:
        """All that changes while the part is open."""
        asked = practice.shared_exercise(part, place.seed(part.seed)) if part.exercise else None
        hidden = isinstance(asked, Prediction) and not request.revealed
        source, stage = asked or part, f"{visit}-{'asking' if hidden else 'showing'}"
        session = self._session(stage, source.scene, list(source.lanes[: 1 if hidden else None]))
        session.receive(request.player)
        chosen = {name: value for name, value in request.switches.items() if name in part.switches}
        session.settings = [switched(lane, chosen) for lane in session.settings]
        options = (
            practice.player_options(asked, part, request.revealed) if asked else _options(part)
        )
        options = options._replace(presenting=request.presenting, height="var(--player-height)")
        live: dict[str, Any] = {
            "stageName": stage,
            "player": msgspec.Raw(session.payload(options)),
            "switches": switches(session.settings[0], part.switches),
        }
        scene, message = session.scene, session.message
        traces = [lane.trace for lane in session.lanes(options) if not lane.problem]
        if isinstance(asked, Challenge):
            trace = traces[0] if traces else None
            live["question"] = practice.challenge(asked, trace, message.settled, request.revealed)
        elif asked:
            picks = message.picks if hidden else request.picks
            live["question"] = practice.prediction(asked, picks, request.revealed)
        if hidden:
            return live
        first = session.settings[0]
        self.on_show = OnShow(
            replace(scene, method=first.method.name, settings=first.keywords),
            [*session.settings],
            scene.detections is not source.scene.detections,
        )
        live["leadsTo"] = "Compare" if len(session.settings) > 1 else "Explore"
        if traces and part.figure:
            live["figure"] = FIGURES[part.figure](scene, traces[0])
        if traces and part.counts_hits and scene.truth is not None:
            live["tallies"] = tallies(scene, traces)
        return live


def _options(part: LessonPart) -> PlayerOptions:
    return PlayerOptions(
        "lanes",
        part.panels,
        sliders=part.sliders,
        editable=part.editable,
        truth=part.draws_truth,
        step=part.step,
    )
