"""The heat map of settings, and the photo that follows it."""

from dataclasses import replace

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nms_core.evaluation.metrics import TITLES, Metrics
from nms_core.figures.tuning.heat_map import cell_of, heat_map
from nms_core.figures.tuning.photos import changes_photo, judged_photo
from nms_core.model.checks import Flags
from nms_core.tuning import wording
from nms_core.tuning.goals import Goal
from nms_core.tuning.parameter_grids import ParameterGrid, variant_title
from nms_core.tuning.resampling import WHOLE
from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.memory import identity
from nms_core.ui.data.picker import pick_image
from nms_core.ui.tune import choices
from nms_core.ui.tune.evidence import Evidence, errors_on, scene_at, show, show_photo
from nms_core.ui.tune.question import tuned_controls

_HEIGHT = 345
_BUSY = 12  # the first photo has about so many objects: work for NMS, but still readable


def _grid(evidence: Evidence) -> ParameterGrid:
    advice = evidence.advice
    grids, title = {grid.title: grid for grid in advice.grids}, variant_title(evidence.settings)
    st.session_state["tune-grid"] = title if title in grids else advice.sweep.grid.title

    def pick_its_best() -> None:
        grid = grids[st.session_state["tune-grid"]]
        searched = [sweep.settings for sweep in advice.sweeps if sweep.grid.title == grid.title]
        evidence.pick(searched[0] if searched else grid.settings((len(grid.values) // 2, 0)))

    return grids[
        st.selectbox(
            "Method on the map",
            list(grids),
            key="tune-grid",
            on_change=pick_its_best,
            help="Click a cell of the map to see that setting on the photo.",
        )
    ]


def _tall(key: str) -> DeltaGenerator:
    """Room for a chart, which the style sheet lets grow with the window."""
    return st.container(height=_HEIGHT, border=False, key=f"tune-tall-{key}")


def _colour(goal: Goal) -> Goal:
    """The goal whose metric the map shows."""
    name = choices.pick_one(
        st.selectbox,
        "Colour",
        f"colour-{goal.name}",
        {goal.name: goal.metric_title} | TITLES,
        help="The metric that the map shows. The outline is always the goal's plateau.",
    )
    return replace(goal, name=name, lower_is_better=name in ("count_error", "cost"))


def _image(evidence: Evidence) -> int:
    workspace, evaluator = evidence.workspace, evidence.advice.evaluator
    if not choices.chosen("image-offered", bool):
        choices.choose("image-offered", True)
        if current.picked_image() in (0, workspace.opening_image):
            pictured = workspace.has_photo[: len(evaluator)]
            order = np.lexsort((-abs(evaluator.objects_per_image - _BUSY), pictured))
            current.pick_image(int(order[-1]))
    return pick_image(workspace, "tune-image", narrow=True)


def _cells(
    evidence: Evidence, grid: ParameterGrid, shown: Goal
) -> tuple[ParameterGrid, Metrics, Flags]:
    """The search's own sweep, where it has this metric; else a new one."""
    advice = evidence.advice
    for sweep in () if shown.ranked or advice.goal.ranked else advice.sweeps:
        if sweep.grid.title == grid.title:
            return sweep.grid, sweep.metrics.at(..., WHOLE), sweep.plateau
    with st.container(key="tune-sweeping"):
        metrics = evidence.sweep(grid)
    return grid, metrics, advice.plateau(metrics)


def _map(evidence: Evidence, grid: ParameterGrid, shown: Goal) -> None:
    def clicked() -> None:
        for point in st.session_state["tune-map"].selection.points[:1]:
            evidence.pick(grid.settings(cell_of(point)))

    with _tall("map"):
        grid, metrics, plateau = _cells(evidence, grid, shown)
        figure = heat_map(grid, metrics, shown, plateau, evidence.roles, shell.theme(), _HEIGHT)
        alt = f"{shown.metric_title} of {grid.title} at every setting"
        show(figure, "tune-map", alt, on_select=clicked, selection_mode="points", height="stretch")


def _photo(evidence: Evidence, image: int) -> None:
    evaluator, settings = evidence.advice.evaluator, evidence.settings
    if image < len(evaluator):
        errors = errors_on(evaluator, settings, image)
        figure = judged_photo(evidence.scene(image), errors, evaluator, _HEIGHT)
    else:
        scene = scene_at(evidence.workspace, image)
        figure = changes_photo(scene, {evidence.role: settings}, _HEIGHT)
    with _tall("photo"):
        show_photo(figure, "tune-photo", "The boxes that this setting keeps", height="stretch")


def _in_view(evidence: Evidence) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        switch = st.container(width="content")
        typed = tuned_controls(evidence.settings, "tune-cell")
        if identity(typed) != identity(evidence.settings):
            evidence.pick(typed)
        with switch:
            evidence.switch(described=False)
        metrics = evidence.advice.metrics_of(evidence.settings)
        with st.container(horizontal=True, horizontal_alignment="distribute", key="tune-figures"):
            for name, title in TITLES.items():
                st.metric(title, wording.figure(name, metrics[name]), width="content")
    if metrics.over_cap and evidence.role == "Picked":
        st.caption(wording.cap_note(float(metrics.over_cap), evidence.advice.evaluator.ap_cap))


def show_map(evidence: Evidence) -> None:
    with st.container(key="tune-map-row"):
        pickers, middle, right = st.columns([4, 9, 10])
    _in_view(evidence)  # first, as its boxes may pick another setting
    with pickers:
        grid, shown, image = _grid(evidence), _colour(evidence.advice.goal), _image(evidence)
    with right:
        _photo(evidence, image)
    with middle:
        _map(evidence, grid, shown)
