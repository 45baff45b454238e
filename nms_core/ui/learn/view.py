"""The page itself: the way through the course, and one part of a lesson beside its player."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from nms_core.lessons import Course, Lesson, Part, load_course
from nms_core.model.errors import InputError
from nms_core.ui import shell
from nms_core.ui.compare import choice
from nms_core.ui.compare.tallies import show_tallies
from nms_core.ui.learn import reference
from nms_core.ui.learn.place import REFERENCE, Place, current_place, every_place, go_to
from nms_core.ui.learn.practice import show_exercise
from nms_core.ui.player import Shown, show_player
from nms_core.ui.replacing import replace_scene
from nms_core.ui.text import plain


def _lesson_list(course: Course, place: Place) -> None:
    listing = {
        name: f"{at}. " + (lesson.title if isinstance(lesson, Lesson) else f"{name} (broken)")
        for at, (name, lesson) in enumerate(course.items(), 1)
    }
    listing.setdefault(REFERENCE, reference.TITLE)
    st.session_state["learn-lesson"] = place.lesson
    st.selectbox(
        "Lesson",
        list(listing),
        format_func=listing.__getitem__,
        key="learn-lesson",
        label_visibility="collapsed",
        width=340,
        on_change=lambda: go_to(Place(st.session_state["learn-lesson"])),
    )


def _part_list(lesson: Lesson, place: Place) -> None:
    key = f"learn-part-{lesson.name}"
    st.session_state[key] = place.part
    st.segmented_control(
        "Part",
        range(1, len(lesson.parts) + 1),
        format_func=lambda at: plain(lesson.parts[at - 1].heading or lesson.title),
        required=True,
        key=key,
        label_visibility="collapsed",
        size="large",
        wrap=False,
        on_change=lambda: go_to(Place(lesson.name, st.session_state[key])),
    )


def _navigation(course: Course, places: list[Place], place: Place) -> None:
    at, lesson = places.index(place), course.get(place.lesson)
    before, after = places[max(at - 1, 0)], places[min(at + 1, len(places) - 1)]
    with st.container(horizontal=True, wrap=False, gap="xsmall", key="steady-course"):
        _lesson_list(course, place)
        with st.container():
            if isinstance(lesson, Lesson) and len(lesson.parts) > 1:
                _part_list(lesson, place)
            else:
                st.empty()
        st.button(
            "Back",
            icon=":material/arrow_back:",
            disabled=before == place,
            on_click=go_to,
            args=(before,),
        )
        st.button(
            "Next part" if after.lesson == place.lesson else "Next lesson",
            icon=":material/arrow_forward:",
            icon_position="right",
            type="primary",
            key="learn-next",
            width=130,
            disabled=after == place,
            on_click=go_to,
            args=(after,),
        )


def _take_away(shown: Shown, edited: bool) -> None:
    """Carry the scene, as the visitor has left it, to the page that suits its lanes."""
    page, first = "explore" if len(shown.settings) == 1 else "compare", shown.settings[0]
    if st.button(
        f"Open in {page.title()}",
        icon=":material/open_in_new:",
        type="tertiary",
        help="Go on with this scene there, with every method and setting.",
    ):
        scene = replace(shown.scene, method=first.method.name, settings=first.keywords)
        if page == "compare":
            choice.remember(shown.settings, scene, in_address=False)
        replace_scene(scene, partial(shell.go, page), edited)


def _height(part: Part) -> str:
    """What the row of buttons above the player and the counts below it leave."""
    taken = 56 + (42 + 31 * len(part.lanes)) * part.counts_hits
    one_row = len(part.lanes) == 1 and len(part.panels) == 2 and not part.exercise
    most = 36 + 4 * bool(part.sliders) if one_row else 50
    return f"clamp(32em, 100dvh - var(--nms-chrome) - {taken}px, {most}em)"


@st.fragment
def _show_part(lesson: Lesson, part: Part, place: Place) -> None:
    left, right = st.columns([5, 9], gap="medium")
    words = left.container(key="steady-lesson-words", gap="small")
    words.title(plain(part.heading or lesson.title), anchor=False)
    words.markdown(part.text, anchors=False)
    shown, height = None, _height(part)
    with right, shell.input_errors():
        if part.exercise:
            shown = show_exercise(part, place, words, height)
        else:
            shown = show_player(
                part.scene,
                part.lanes,
                key=f"learn-{id(part)}",
                sliders=part.sliders,
                panels=part.panels,
                editable=part.editable,
                truth=part.draws_truth,
                step=part.step,
                height=height,
            )
        if shown is not None and part.counts_hits and shown.scene.truth is not None:
            with st.container(key="steady-lesson-counts"):
                show_tallies(shown.scene, [trace for trace in shown.traces if trace is not None])
    if shown is not None and not shell.presenting():
        with words:
            _take_away(shown, part.editable and shown.scene.detections is not part.scene.detections)


def learn() -> None:
    st.html(Path(__file__).with_name("view.css"))
    course = load_course()
    places = every_place(course)
    place = current_place(places)
    _navigation(course, places, place)
    lesson = course.get(place.lesson)
    if lesson is None:
        reference.show_reference()
    elif isinstance(lesson, InputError):
        shell.show_error(lesson)
    else:
        _show_part(lesson, lesson.parts[place.part - 1], place)
