"""Code to paste, and files to keep."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st

from nms_core.data import Workspace
from nms_core.formats import to_coco, to_csv
from nms_core.methods import Settings, run_dataset
from nms_core.model import Detections
from nms_core.tuning import tables, wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.export import export_code
from nms_core.tuning.frameworks import TARGETS
from nms_core.tuning.parameter_grids import variant_title
from nms_core.tuning.per_class import Overrides
from nms_core.ui.text import plain
from nms_core.ui.tune import choices
from nms_core.ui.tune.evidence import Evidence


def download(
    label: str,
    make: Callable[[], bytes | str],
    name: str,
    purpose: str,
    width: Literal["stretch", "content"] = "stretch",
) -> None:
    """The file is made only when the button is pressed."""
    icon = ":material/download:"
    st.download_button(label, make, name, on_click="ignore", icon=icon, width=width, help=purpose)


def _code(
    items: Detections,
    settings: Settings,
    overrides: Overrides | None = None,
    advice: Advice | None = None,
) -> None:
    target = TARGETS[
        choices.pick_one(
            st.pills,
            "Library",
            "target",
            {name: target.title for name, target in TARGETS.items() if target.suits(items)},
            required=True,
            help="The code converts boxes and settings to this library's conventions.",
        )
    ]
    with st.spinner(f"Working out what {target.title} will do"):
        snippet, remark = export_code(target, items, settings, overrides, advice)
    if remark:
        st.warning(plain(remark), icon=":material/swap_horiz:")
    if snippet is None:
        return
    st.code(snippet.code, snippet.language)
    checked = "This follows the library's source; our tests do not run it."
    if target.tested:
        checked = "Our tests run this code and get the same boxes."
    st.markdown("\n".join(f"- {plain(note)}" for note in [*snippet.notes, checked]))


def _kept_downloads(workspace: Workspace, settings: Settings) -> None:
    kept = partial(run_dataset, workspace.candidates, settings)
    download(
        "Kept boxes, as COCO JSON",
        lambda: to_coco(tables.with_truth_numbers(kept(), workspace)),
        "kept.json",
        "COCO results for every image, with the ground truth's class numbers if there is one.",
    )
    download(
        "Kept boxes, as CSV",
        lambda: to_csv(kept()),
        "kept.csv",
        "One row for each box: image, label, score, x1, y1, x2, y2.",
    )


def _evidence_downloads(evidence: Evidence, settings: Settings) -> None:
    workspace, advice = evidence.workspace, evidence.advice
    shown = [grid for grid in advice.grids if grid.title == variant_title(settings)]
    grid = shown[0] if shown else advice.grid_of(advice.sweep)
    if evidence.role == "Recommended":
        grid = advice.grid_with_recommendation()
    download(
        "The sweep, as CSV",
        lambda: tables.sweep_csv(grid, tables.full_sweep(advice.evaluator, grid)),
        "sweep.csv",
        f"Every setting of {grid.title}, with all its metrics.",
    )

    def report() -> str:
        from nms_core.figures.tuning.report import report

        return report(advice, workspace.title, workspace.credit)

    purpose = "The recommendation and its evidence, in one file that opens offline."
    download("The report, as HTML", report, "nms-report.html", purpose)


def show_export(evidence: Evidence) -> None:
    workspace, advice, offer = evidence.workspace, evidence.advice, evidence.advice.per_class
    settings, overrides = evidence.settings, {}
    with st.container(horizontal=True, vertical_alignment="center"):
        evidence.switch()
    left, right = st.columns([7, 3], gap="large")
    with right:
        if offer and evidence.role == "Recommended":
            sentence = wording.per_class_sentence(advice, offer)
            if choices.switch("Settings for each class", "per-class", help=sentence):
                settings, overrides = offer.settings, dict(offer.overrides)
                own = wording.override_texts(advice, offer) | {"others": wording.describe(settings)}
                st.caption("  \n".join(f"{plain(name)}: {text}" for name, text in own.items()))
        st.subheader("Files", anchor=False)
        if evidence.role == "Recommended":
            download(
                "The settings, as JSON",
                lambda: advice.settings_file(bool(overrides)),
                "nms.json",
                "For `nms-explorer run --settings`, `evaluate` and `suppress`.",
            )
        deployed = advice.deployed(True) if overrides else advice.evaluator.in_scope(settings)
        _kept_downloads(workspace, deployed)
        _evidence_downloads(evidence, settings)
    with left:
        _code(advice.evaluator.candidates.items, settings, overrides or None, advice)


def show_unjudged_export(workspace: Workspace, sides: dict[str, Settings]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        side = choices.pick_one(
            st.segmented_control,
            "Settings to export",
            "side",
            {side: f"Settings {side}" for side in sides},
            required=True,
            label_visibility="collapsed",
        )
        st.markdown(wording.describe(sides[side]))
    left, right = st.columns([7, 3], gap="large")
    with left:
        _code(workspace.candidates.items, sides[side])
    with right:
        st.subheader("Files", anchor=False)
        _kept_downloads(workspace, sides[side])
