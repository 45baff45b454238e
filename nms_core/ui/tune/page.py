"""The page: the question, then the answer, then the evidence."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from time import monotonic

import streamlit as st

from nms_core.data import Workspace
from nms_core.figures.tuning.answer import STYLE, answer_html
from nms_core.model.wording import counted
from nms_core.tuning import wording
from nms_core.tuning.advice import Advice
from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.detection import show_detection
from nms_core.ui.data.manifest import Sets
from nms_core.ui.data.matching import offer_shared_images, show_problem
from nms_core.ui.data.memory import PATIENCE
from nms_core.ui.text import plain
from nms_core.ui.tune import choices, export_tab, labels_tab, models_tab, references, unlabelled
from nms_core.ui.tune.breakdown_tabs import show_classes, show_methods
from nms_core.ui.tune.evidence import Evidence
from nms_core.ui.tune.map_tab import show_map
from nms_core.ui.tune.mistakes_tab import show_mistakes
from nms_core.ui.tune.question import TuningQuestion, answer, ask

_OWN_STYLE = Path(__file__).with_name("tune.css")
_BIAS = (
    "These are judged against your reference boxes. Boxes accepted as they came favour the"
    " settings that kept them, and objects that you did not draw count as absent."
)


@shell.fragment
def _tabs(tabs: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab is worked out, and nothing above it is drawn again."""
    with st.container(key="steady-tune"):
        panels = choices.tabs(list(tabs))
        for panel, fill in zip(panels, tabs.values(), strict=True):
            if panel.open:
                with panel, shell.input_errors():
                    fill()


def _open_tab(title: str) -> None:
    choices.choose("tab", title)


def _heading(workspace: Workspace, lead: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="tune-heading"):
        shell.heading("Tune", lead)
        own = "Use your own data" if workspace.sample_title else "Change the data"
        st.page_link(shell.page("data"), label=own, icon=":material/folder_open:")
    current.show_losses()


def _notes(notes: list[str]) -> None:
    if notes := [note for note in notes if note]:
        st.info("  \n".join(map(plain, notes)), icon=":material/info:")


def _test_set(sets: Sets) -> Workspace | None:
    test = sets.test
    if test.given_candidates is not None and test.aligned is not None:
        return test
    if test.given_candidates is not None or test.given_truth is not None:
        why = test.problem or "It needs both candidates and ground truth."
        st.warning(f"The test set is not used. {plain(why)}", icon=":material/warning:")
    return None


def _cards(workspace: Workspace, question: TuningQuestion, test: Workspace | None) -> Advice:
    """In a long search, the first method's answer stands here until the others are tried."""
    progress, cards, started = st.container(key="tune-progress"), st.empty(), monotonic()

    def show_first(early: Advice) -> None:
        if monotonic() > started + PATIENCE:
            note = f"A first answer, from {early.sweep.grid.title} alone. Other methods follow."
            html = answer_html(early, shell.theme(), "nms-first-answer")
            cards.html(f'<p class="nms-early">{note}</p>{html}')

    with progress:
        advice = answer(workspace, question, test, show_first)
    cards.html(answer_html(advice, shell.theme()))
    return advice


def _with_truth(sets: Sets, given: Workspace, drawn: bool) -> None:
    workspace = labels_tab.with_marks(given)
    assert workspace.aligned is not None
    _heading(workspace, f"Thresholds for {workspace.title}, and the evidence for them.")
    if drawn:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(_BIAS, icon=":material/draw:")
            if st.button(
                "Back to the reference boxes", on_click=_open_tab, args=[references.TITLE]
            ):
                references.tune_against(sets.main, False)
    question = ask(workspace)
    advice = _cards(workspace, question, _test_set(sets))
    if suspicion := wording.missing_labels_sentence(advice):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(suspicion, icon=":material/label_off:")
            st.button("See those false alarms", on_click=_open_tab, args=[labels_tab.TITLE])
    matching = workspace.aligned.notes
    if drawn and workspace.aligned.unlabelled_images:
        # The first note says that reference boxes cover only some images, which needs no saying.
        matching = matching[1:]
    notes = [labels_tab.marks_sentence(given), *matching, *wording.notes(advice)]
    if offer := advice.per_class:
        notes.append(f"{wording.per_class_sentence(advice, offer)} The Export tab has them.")
    _notes(notes)
    if not drawn:
        offer_shared_images(given)
    evidence = Evidence(workspace, advice)
    models = {models_tab.TITLE: partial(models_tab.show_models, question)}
    _tabs(
        (models if sets.rivals and not drawn else {})
        | {
            "Map of settings": partial(show_map, evidence),
            "Methods": partial(show_methods, evidence),
            "Mistakes": partial(show_mistakes, evidence),
            labels_tab.TITLE: partial(labels_tab.show_labels, given, evidence),
            "Classes and crowds": partial(show_classes, evidence),
            "Export": partial(export_tab.show_export, evidence),
        }
    )


def _without_truth(workspace: Workspace) -> None:
    if workspace.problem:
        _heading(workspace, "A recommendation needs ground truth that matches the candidates.")
        show_problem(workspace)
    else:
        _heading(
            workspace,
            f"{workspace.title}, {counted(len(workspace), 'image')}, has no ground truth. Compare"
            " two settings, or mark reference boxes to get a recommendation.",
        )
    sides = unlabelled.two_settings(workspace)
    _notes(workspace.support.notes)
    _tabs(
        {
            "Compare A and B": partial(unlabelled.show_differences, workspace, sides),
            references.TITLE: partial(references.show_references, workspace, sides["A"]),
            "Export": partial(export_tab.show_unjudged_export, workspace, sides),
        }
    )


def _without_candidates(sets: Sets) -> None:
    _heading(sets.main, "Tuning needs candidates: a detector's boxes before NMS.")
    if not show_detection(sets):
        st.info("Add candidates on the Data page, or photos to detect in.", icon=":material/info:")
    st.button("Close my files, and use the sample set", on_click=current.start_again)


def show() -> None:
    st.html(STYLE)
    st.html(_OWN_STYLE)
    sets = current.sets()
    workspace = sets.main
    if sets.waiting:
        _heading(workspace, "Your newest files can be read in more than one way.")
        st.page_link(shell.page("data"), label="Choose a reading on the Data page")
        return
    if not len(workspace.candidates.items):
        _without_candidates(sets)
    elif workspace.aligned is not None:
        _with_truth(sets, workspace, drawn=False)
    elif not references.keep_in_browser(workspace):
        _heading(workspace, "Opening your reference boxes.")
    elif labelled := references.in_use(workspace):
        _with_truth(sets, labelled, drawn=True)
    else:
        _without_truth(workspace)
    if workspace.credit:
        st.caption(plain(workspace.credit))
