"""Take files from the browser into the workspace. What fails to load changes nothing."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from nms_core.data import Workspace
from nms_core.data.workspace import Progress
from nms_core.formats import BOX_FORMATS, NamedFile, UnsettledBoxFormat
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.ui import shell, state
from nms_core.ui.data.picker import use
from nms_core.ui.data.preview import draw
from nms_core.ui.text import plain

CANDIDATES, TRUTH, PHOTOS = "Candidates", "Ground truth", "Photos"
_QUESTION, _REFUSAL = "data_question", "data_refusal"


@dataclass
class _Question:
    """Files that wait for their box convention."""

    role: str
    files: list[NamedFile]
    name: str
    choices: tuple[str, ...]
    options: dict[str, Any]
    drawn_for: str = ""  # the workspace's key: photos may arrive while the question is open
    readings: dict[str, Scene | str] = field(default_factory=dict)


def _base() -> Workspace:
    """What new files join: never the sample set."""
    current = state.workspace()
    return Workspace() if current.sample_title else current


def _added(role: str, files: list[NamedFile], progress: Progress, **options: Any) -> Workspace:
    base = _base()
    if role == PHOTOS:
        return base.with_photos(files, progress)
    add = base.with_candidates if role == CANDIDATES else base.with_truth
    return add(files, progress, **options)


def add_files(role: str, files: list[NamedFile], **options: Any) -> bool:
    """Load with a progress bar. The outcome is shown by `show_outcome` on the next run."""
    bar = st.progress(0.0, "Reading")

    def progress(share: float, text: str) -> None:
        bar.progress(min(share, 1.0), plain(text))

    st.session_state.pop(_REFUSAL, None)
    try:
        workspace = _added(role, files, progress, **options)
    except UnsettledBoxFormat as error:
        st.session_state[_QUESTION] = _Question(role, files, error.name, error.choices, options)
        return False
    except InputError as error:
        st.session_state[_REFUSAL] = f"{error} What was loaded before is unchanged."
        return False
    question = st.session_state.get(_QUESTION)
    if question is not None and question.role == role:
        del st.session_state[_QUESTION]
    use(workspace)
    return True


def forget_outcome() -> None:
    st.session_state.pop(_QUESTION, None)
    st.session_state.pop(_REFUSAL, None)


def _reading(question: _Question, box_format: str) -> Scene | str:
    """One image as that convention would have it, or why it cannot be."""
    try:
        evaluator = _added(
            question.role, question.files, None, box_format=box_format, **question.options
        )
    except InputError as error:
        return str(error)
    if question.role == TRUTH:
        evaluator = Workspace(given_truth=evaluator.given_truth, photos=evaluator.photos)
    return evaluator.scene(evaluator.opening_image)


def _ask(question: _Question) -> None:
    st.warning(
        f"{plain(question.name)} does not say what the four numbers of a box mean. Choose the"
        " reading in which the boxes fit the objects."
        + " Adding the photos makes that easier."
        * (not len(_base().photos)),
        icon=":material/help:",
    )
    if question.drawn_for != state.workspace().key:
        with st.spinner("Drawing each reading"):
            question.readings = {choice: _reading(question, choice) for choice in question.choices}
        question.drawn_for = state.workspace().key
    for column, choice in zip(st.columns(len(question.choices)), question.choices, strict=True):
        reading = question.readings[choice]
        with column:
            label = f"Use {BOX_FORMATS[choice]}"
            if st.button(label, type="primary", width="stretch", disabled=isinstance(reading, str)):
                add_files(question.role, question.files, box_format=choice, **question.options)
                st.rerun()
            if isinstance(reading, str):
                st.caption(plain(reading))
            else:
                draw(reading, f"data_reading_{choice}", most=30, height=280)
    st.button("Cancel", on_click=forget_outcome, help="Keep what was loaded before.")


def show_outcome() -> bool:
    """Show the last refusal, or the open question. True while there is a question."""
    if refusal := st.session_state.get(_REFUSAL):
        shell.show_error(refusal)
    if question := st.session_state.get(_QUESTION):
        _ask(question)
    return question is not None
