"""An exercise: the question and its marking beside the player."""

from dataclasses import dataclass
from functools import lru_cache

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nms_core.lessons import Part
from nms_core.lessons.exercises import Challenge, Prediction
from nms_core.lessons.fresh import exercise
from nms_core.lessons.marking import Marking
from nms_core.model.wording import box_name, listed
from nms_core.ui.learn.place import Place
from nms_core.ui.player import Shown, pick_boxes, show_player
from nms_core.ui.text import plain

# A class works through the same seeds in the same order, so each is made once for all of them.
_exercise = lru_cache(maxsize=128)(exercise)


@dataclass
class _Attempt:
    seed: int | None
    picked: list[int] | None = None  # once the answer is asked for

    def reveal(self, picked: list[int]) -> None:
        self.picked = picked

    def another(self) -> None:
        self.seed, self.picked = (self.seed or 0) + 1, None


def _show_marking(marking: Marking, tried: bool = True) -> None:
    reasons = "".join(f"\n- {plain(reason)}" for reason in marking.reasons)
    show, icon = (st.success, "check_circle") if marking.correct else (st.warning, "lightbulb")
    show = show if tried else st.info
    show(f"**{plain(marking.headline)}**\n{reasons}", icon=f":material/{icon}:")


def _picks(rows: list[int]) -> str:
    return f"Picked: {listed([box_name(row) for row in sorted(rows)])}."


def _another_button(attempt: _Attempt, primary: bool) -> None:
    st.button(
        "Another one",
        icon=":material/casino:",
        help="The same kind of question, on a new scene.",
        type="primary" if primary else "secondary",
        on_click=attempt.another,
    )


def _predict(
    asked: Prediction, part: Part, attempt: _Attempt, key: str, words: DeltaGenerator, height: str
) -> Shown | None:
    lane = asked.lanes[0]
    words.markdown(
        f"**{plain(asked.prompt)}**\n\nThe rule: {plain(lane.method.formula(lane.values))}"
    )
    if attempt.picked is None:
        how = "Click each box that survives." if asked.many else "Click the next sentinel."
        picked = pick_boxes(
            asked.scene,
            lane,
            key=f"pick-{key}",
            many=asked.many,
            step=asked.held_at,
            prompt=how,
            height=height,
        )
        words.markdown(_picks(picked) if picked else "Nothing is picked yet.")
        with words, st.container(horizontal=True):
            # Not a callback, which would mark the picks as they stood one run earlier.
            if st.button(
                "Check my answer" if picked else "Show the answer",
                type="primary" if picked else "secondary",
                key="learn-check",
            ):
                attempt.reveal(picked)
                st.rerun()
            _another_button(attempt, primary=False)
        return None
    marking = asked.mark(attempt.picked)
    with words:
        if attempt.picked:
            st.markdown(_picks(attempt.picked))
        _show_marking(marking, tried=bool(attempt.picked))
        _another_button(attempt, primary=True)
    return show_player(
        asked.scene,
        asked.lanes,
        key=f"answer-{key}",
        panels=part.panels,
        step=asked.revealed_at,
        height=height,
    )


def _challenge(
    asked: Challenge, part: Part, attempt: _Attempt, key: str, words: DeltaGenerator, height: str
) -> Shown:
    shown = show_player(
        asked.scene,
        asked.lanes,
        key=key,
        sliders=part.sliders,
        panels=part.panels,
        step=-1,
        height=height,
    )
    with words:
        st.markdown(f"**{plain(asked.prompt)}**")
        marking = None if shown.traces[0] is None else asked.mark(shown.traces[0])
        solved = marking is not None and marking.correct
        with st.container(horizontal=True):
            st.button("Show the answer", disabled=solved, on_click=attempt.reveal, args=([],))
            _another_button(attempt, primary=solved)
        if marking is not None:
            _show_marking(marking)
        if attempt.picked is not None and not solved:
            st.info(asked.solution())
    return shown


def show_exercise(part: Part, place: Place, words: DeltaGenerator, height: str) -> Shown | None:
    """The player goes here, and the rest in `words`. Gives None while the answer is hidden."""
    attempts = st.session_state.setdefault("learn-attempts", {})
    attempt = attempts.setdefault((place, part.exercise, part.seed), _Attempt(part.seed))
    asked, key = _exercise(part, attempt.seed), f"learn-{id(part)}-{attempt.seed}"
    if isinstance(asked, Challenge):
        return _challenge(asked, part, attempt, key, words, height)
    return _predict(asked, part, attempt, key, words, height)
