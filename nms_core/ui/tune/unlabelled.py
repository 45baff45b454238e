"""Without ground truth: what two settings keep, and where they differ."""

from functools import partial
from typing import Any

import streamlit as st

from nms_core.data import Workspace
from nms_core.figures.tuning import charts
from nms_core.figures.tuning.photos import changes_photo
from nms_core.methods import Settings
from nms_core.model.wording import counted
from nms_core.tuning import unlabelled
from nms_core.tuning.goals import GOALS
from nms_core.tuning.thresholds import score_thresholds
from nms_core.ui import shell
from nms_core.ui.data.memory import identity, remembered
from nms_core.ui.text import plain
from nms_core.ui.tune.evidence import scene_at, show, show_photo
from nms_core.ui.tune.gallery import page_of_images
from nms_core.ui.tune.question import settings_row

Sides = dict[str, Settings]


def two_settings(workspace: Workspace) -> Sides:
    """A is today's settings, here and on the page with ground truth."""
    sides: Sides = {}
    wanted: list[tuple[str, str, dict[str, float]]] = [
        ("A", "today", {}),
        ("B", "other", {"iou_threshold": 0.3}),
    ]
    with st.container(horizontal=True, gap="medium"):
        for side, name, usual in wanted:
            with st.container(
                horizontal=True, vertical_alignment="bottom", gap="xsmall", width="content"
            ):
                sides[side] = settings_row(
                    workspace, name, f"Settings {side}", GOALS["f1"], **usual
                )
    return sides


def _kept_by_parameter(workspace: Workspace, sides: Sides) -> None:
    swept = next((settings.swept for settings in sides.values() if settings.swept), None)
    if swept is None:
        st.caption("Neither method has a parameter of its own to vary.")
        return
    lines: dict[str, Any] = {}
    for name, settings in sides.items():
        if settings.swept and settings.swept.name == swept.name:
            vary = swept.name, swept.grid
            work = partial(unlabelled.kept_against_parameter, workspace.candidates, settings, vary)
            key = identity(settings.changed(**{swept.name: swept.grid[0]}))
            kept = remembered(workspace, "kept by parameter", key, work)
            lines[f"Settings {name}"] = swept.grid, kept, settings[swept.name]
    figure = charts.kept_chart(swept.label, lines, shell.theme(), 240)
    show(figure, "tune-kept-own", f"Boxes kept against {swept.label}")
    st.caption("Where the line is flat, the choice hardly matters. Duplicates return as it climbs.")


def _kept_by_score(workspace: Workspace, sides: Sides) -> None:
    lines: dict[str, Any] = {}
    every = score_thresholds(workspace.candidates.items, workspace.support)
    for name, settings in sides.items():
        thresholds = every if settings.method.threshold_trims else every[::5]
        work = partial(unlabelled.kept_against_score, workspace.candidates, settings, thresholds)
        key = identity(settings.changed(score_threshold=None))
        kept = remembered(workspace, "kept by score", key, work)
        lines[f"Settings {name}"] = thresholds, kept, settings["score_threshold"]
    figure = charts.kept_chart("Score threshold", lines, shell.theme(), 240)
    show(figure, "tune-kept-score", "Boxes kept against the score threshold")
    st.caption("A shelf, near the number of objects that you expect, is a safe place to cut.")


def _overlaps(workspace: Workspace, sides: Sides) -> None:
    work = partial(unlabelled.overlap_histogram, workspace.candidates, sides["A"])
    counts = remembered(workspace, "overlaps", identity(sides["A"]), work)
    cuts = {
        f"Settings {n}": s["iou_threshold"]
        for n, s in sides.items()
        if "iou_threshold" in s.keywords
    }
    figure = charts.overlaps_chart(counts, cuts, shell.theme(), 240)
    show(figure, "tune-overlaps", "How much pairs of candidates overlap")
    st.caption(
        "Neighbours lie to the left, duplicates to the right: cut in the valley. Counted among each"
        f" image's best {unlabelled.HISTOGRAM_BOXES} candidates, as A admits them."
    )


def show_differences(workspace: Workspace, sides: Sides) -> None:
    panels = _kept_by_parameter, _kept_by_score, _overlaps
    for column, panel in zip(st.columns(3, gap="medium"), panels, strict=True):
        with column, st.spinner("Counting"):
            panel(workspace, sides)
    work = partial(unlabelled.changes_per_image, workspace.candidates, *sides.values())
    counts = remembered(workspace, "changes", tuple(map(identity, sides.values())), work)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("The images that change most", anchor=False, width="content")
        images = page_of_images(workspace, counts)
    if not images:
        st.success("A and B keep the same boxes in every image.", icon=":material/check:")
    for column, image in zip(st.columns(3, gap="medium"), images, strict=False):
        with column:
            scene = scene_at(workspace, image)
            st.markdown(
                f"**Image {plain(scene.title)}:** A and B differ on {counted(counts[image], 'box')}"
            )
            show_photo(
                changes_photo(scene, sides, 320), f"tune-change-{image}", "What A and B keep"
            )
