"""Code to paste, and files to keep."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from nms_core.data import Workspace
from nms_core.formats import to_coco, to_csv
from nms_core.methods import Settings
from nms_core.tuning import tables, wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.export import export_code
from nms_core.tuning.frameworks import TARGETS
from nms_core.tuning.parameter_grids import variant_title
from nms_core.tuning.per_class import Overrides, run_per_class
from nms_core.ui.text import plain
from nms_core.ui.tune.question import study_for
from nms_core.ui.tune.view import View


def download(label: str, make: Callable[[], bytes | str], name: str, purpose: str) -> None:
    """The file is made only when the button is pressed."""
    icon = ":material/download:"
    st.download_button(
        label, make, name, on_click="ignore", icon=icon, width="stretch", help=purpose
    )


def show_code(
    workspace: Workspace,
    settings: Settings,
    overrides: Overrides | None = None,
    search: Callable[[], Advice] | None = None,
) -> None:
    name = st.segmented_control(
        "Library",
        list(TARGETS),
        default=next(iter(TARGETS)),
        required=True,
        format_func=lambda name: TARGETS[name].title,
        key="tune-target",
        help="The code converts boxes and settings to this library's conventions.",
        persist_state="session",
    )
    target = TARGETS[name]
    snippet, remark = export_code(
        target, workspace.candidates.items, settings, overrides, search and search()
    )
    if remark:
        st.warning(plain(remark), icon=":material/swap_horiz:")
    if snippet is None:
        return
    st.code(snippet.code, snippet.language)
    checked = "Our tests run this code and get the same boxes."
    checked = (
        checked if target.tested else "This follows the library's source; our tests do not run it."
    )
    st.markdown("\n".join(f"- {plain(note)}" for note in [*snippet.notes, checked]))


def kept_downloads(workspace: Workspace, settings: Settings, overrides: Overrides) -> None:
    candidates = workspace.candidates
    download(
        "Kept boxes, as COCO JSON",
        lambda: to_coco(
            tables.with_truth_numbers(run_per_class(candidates, settings, overrides), workspace)
        ),
        "kept.json",
        "COCO results for every image, with the ground truth's class numbers if there is one.",
    )
    download(
        "Kept boxes, as CSV",
        lambda: to_csv(run_per_class(candidates, settings, overrides)),
        "kept.csv",
        "One row for each box: image, label, score, x1, y1, x2, y2.",
    )


def show_export(view: View) -> None:
    workspace, advice, offer = view.workspace, view.advice, view.advice.per_class
    settings, overrides = view.settings, {}
    with st.container(horizontal=True, vertical_alignment="center"):
        view.switch()
    left, right = st.columns([7, 3], gap="large")
    with right:
        if offer and view.role == "Recommended":
            sentence = wording.per_class_sentence(advice, offer)
            if st.toggle("Settings for each class", key="tune-per-class", help=sentence):
                settings, overrides = offer.settings, dict(offer.overrides)
                own = wording.override_texts(advice, offer) | {"others": wording.describe(settings)}
                st.caption("  \n".join(f"{plain(name)}: {text}" for name, text in own.items()))
        st.subheader("Files", anchor=False)
        kept_downloads(workspace, settings, overrides)
        shown = [family for family in advice.grids if family.title == variant_title(settings)]
        family = shown[0] if shown else advice.grid_of(advice.sweep)
        download(
            "The sweep, as CSV",
            lambda: tables.sweep_csv(family, tables.full_sweep(advice.evaluator, family)),
            "sweep.csv",
            f"Every setting of {family.title}, with all its metrics.",
        )

        def report() -> str:
            from nms_core.figures.tuning.report import report

            return report(advice, workspace.title, workspace.credit)

        purpose = "The recommendation and its evidence, in one file that opens offline."
        download("The report, as HTML", report, "nms-report.html", purpose)
    with left:
        every_method = replace(view.question, methods=(), both_class_modes=True)
        show_code(
            workspace, settings, overrides or None, lambda: study_for(workspace, every_method)
        )
