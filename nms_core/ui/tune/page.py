"""The page: the question, then the answer, then the evidence."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import streamlit as st

from nms_core.data import Workspace
from nms_core.figures.tuning.answer import STYLE, answer_html
from nms_core.methods import Settings
from nms_core.model.wording import counted
from nms_core.tuning import wording
from nms_core.ui import shell, state
from nms_core.ui.data.matching import offer_shared_images, show_problem
from nms_core.ui.text import plain
from nms_core.ui.tune import export_tab, references, unlabelled
from nms_core.ui.tune.breakdown_tabs import show_classes, show_methods
from nms_core.ui.tune.map_tab import show_map
from nms_core.ui.tune.mistakes_tab import show_mistakes
from nms_core.ui.tune.question import answer, ask
from nms_core.ui.tune.view import View

_OWN_STYLE = Path(__file__).with_name("tune.css")
_BIAS = (
    "These are judged against your reference boxes. Boxes accepted as they came favour the"
    " settings that kept them, and objects that you did not draw count as absent."
)


@st.fragment
def _tabs(key: str, tabs: Mapping[str, Callable[[], None]], first: str | None = None) -> None:
    """Only the open tab is worked out, and nothing above it is drawn again."""
    with st.container(key="steady-tune"):
        for tab, fill in zip(
            st.tabs(list(tabs), default=first, key=key, on_change="rerun"),
            tabs.values(),
            strict=True,
        ):
            if tab.open:
                with tab, shell.input_errors():
                    fill()


def _heading(workspace: Workspace, lead: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        shell.heading("Tune", lead)
        own = "Use your own data" if workspace.sample_title else "Change the data"
        st.page_link(shell.page("data"), label=own, icon=":material/folder_open:")


def _notes(notes: list[str]) -> None:
    if notes:
        st.warning("  \n".join(map(plain, notes)), icon=":material/info:")


def _with_truth(workspace: Workspace, drawn: bool) -> None:
    assert workspace.aligned is not None
    _heading(workspace, f"Thresholds for {workspace.title}, and the evidence for them.")
    if drawn:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.info(_BIAS, icon=":material/draw:")
            if st.button("Back to the reference boxes"):
                references.use_references(False)
    question = ask(workspace)
    advice = answer(workspace, question)
    st.html(answer_html(advice, shell.theme()))
    _notes([*([] if drawn else workspace.aligned.notes), *wording.notes(advice)])
    if not drawn:
        offer_shared_images(workspace)
    if advice.per_class:
        offer = wording.per_class_sentence(advice, advice.per_class)
        st.info(f"{offer} The Export tab has them.", icon=":material/category:")
    view = View(workspace, question, advice)
    tabs = {
        "Map of settings": show_map,
        "Methods": show_methods,
        "Mistakes": show_mistakes,
        "Classes and crowds": show_classes,
        "Export": export_tab.show_export,
    }
    _tabs("tune-tab", {title: partial(fill, view) for title, fill in tabs.items()})


def _export_one(workspace: Workspace, sides: dict[str, Settings]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.segmented_control(
            "Settings to export",
            list(sides),
            default="A",
            required=True,
            format_func="Settings {}".format,
            label_visibility="collapsed",
        )
        st.markdown(wording.describe(sides[name]))
    left, right = st.columns([7, 3], gap="large")
    with left:
        export_tab.show_code(workspace, sides[name])
    with right:
        st.subheader("Files", anchor=False)
        export_tab.kept_downloads(workspace, sides[name], {})


def _without_truth(workspace: Workspace) -> None:
    images = counted(len(workspace), "image")
    if workspace.problem:
        _heading(workspace, "A recommendation needs ground truth that matches the candidates.")
        show_problem(workspace)
    else:
        _heading(
            workspace,
            f"{workspace.title}, {images}, has no ground truth. Compare two settings, or mark"
            " reference boxes to get a recommendation.",
        )
    sides = unlabelled.two_settings(workspace)
    _notes(workspace.support.notes)
    tabs = {
        "Compare A and B": partial(unlabelled.show_differences, workspace, sides),
        "Reference boxes": partial(references.show_references, workspace, sides["A"]),
        "Export": partial(_export_one, workspace, sides),
    }
    returning = st.session_state.get("tune-against-references") is False
    _tabs("tune-unlabelled-tab", tabs, "Reference boxes" if returning else None)
    references.keep_in_browser(workspace)


def show_page() -> None:
    st.html(STYLE)
    st.html(_OWN_STYLE)
    workspace = state.workspace()
    if not len(workspace.candidates.items):
        _heading(workspace, "Tuning needs candidates: a detector's boxes before NMS.")
        st.info(f"{plain(workspace.title)} has no candidates.", icon=":material/info:")
        st.button("Use the bundled set", on_click=state.set_workspace, args=(None,))
    elif workspace.aligned is not None:
        _with_truth(workspace, drawn=False)
    elif st.session_state.get("tune-against-references") and (
        labelled := references.references_for(workspace).applied_to(workspace)
    ):
        _with_truth(labelled, drawn=True)
    else:
        _without_truth(workspace)
    if workspace.credit:
        st.caption(plain(workspace.credit))
