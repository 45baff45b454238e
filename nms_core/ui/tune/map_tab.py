"""The heat map of settings, and the photo that follows it."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nms_core.evaluation.error_analysis import analyse_images
from nms_core.evaluation.metrics import TITLES
from nms_core.figures.tuning.heat_map import cell_of, heat_map
from nms_core.figures.tuning.photos import changes_photo, judged_photo
from nms_core.tuning import wording
from nms_core.tuning.parameter_grids import ParameterGrid, variant_title
from nms_core.ui import shell, state
from nms_core.ui.data.memory import identity
from nms_core.ui.data.picker import pick_image
from nms_core.ui.tune.question import tuned_controls
from nms_core.ui.tune.view import View, scene_at, show, show_photo

_HEIGHT = 345
_BUSY = 12  # the first photo has about so many objects: work for NMS, but still readable


def _family(view: View) -> ParameterGrid:
    advice, families = view.advice, {family.title: family for family in view.advice.grids}
    title = variant_title(view.settings)
    st.session_state["tune-family"] = title if title in families else advice.sweep.grid.title

    def pick_its_best() -> None:
        family = families[st.session_state["tune-family"]]
        searched = [grid.settings for grid in advice.sweeps if grid.grid.title == family.title]
        view.pick(searched[0] if searched else family.settings((len(family.values) // 2, 0)))

    return families[
        st.selectbox(
            "Method on the map",
            list(families),
            key="tune-family",
            on_change=pick_its_best,
            help="Click a cell of the map to see that setting on the photo.",
        )
    ]


def _tall(key: str) -> DeltaGenerator:
    """Room for a chart, which the style sheet lets grow with the window."""
    return st.container(height=_HEIGHT, border=False, key=f"tune-tall-{key}")


def _colour(view: View) -> str:
    goal = view.advice.goal
    return st.selectbox(
        "Colour",
        list(TITLES),
        list(TITLES).index(goal.name) if goal.name in TITLES else 0,
        format_func=TITLES.__getitem__,
        key=f"tune-colour-{goal.name}",
        help="The metric that the map shows. The outline is always the goal's plateau.",
    )


def _image(view: View) -> int:
    workspace, evaluator = view.workspace, view.advice.evaluator
    if st.session_state.get("tune-opened") != workspace.key:
        st.session_state["tune-opened"] = workspace.key
        if state.picked_image() in (0, workspace.opening_image):
            pictured = workspace.has_photo[: len(evaluator)]
            state.pick_image(
                int(np.lexsort((-abs(evaluator.objects_per_image - _BUSY), pictured))[-1])
            )
    return pick_image(workspace, "tune-image", narrow=True)


def _map(view: View, family: ParameterGrid, name: str) -> None:
    def clicked() -> None:
        for point in st.session_state["tune-map"].selection.points[:1]:
            view.pick(family.settings(cell_of(point)))

    with _tall("map"):
        with st.container(key="tune-sweeping"):
            metrics = view.sweep(family)
        plateau = view.advice.plateau(metrics)
        figure = heat_map(family, metrics, name, plateau, view.roles, shell.theme(), _HEIGHT)
        alt = f"{TITLES[name]} of {family.title} at every setting"
        show(figure, "tune-map", alt, on_select=clicked, selection_mode="points", height="stretch")


def _photo(view: View, image: int) -> None:
    evaluator, scene = view.advice.evaluator, scene_at(view.workspace, image)
    if image < len(evaluator):
        verdicts = analyse_images(evaluator, view.settings, slice(image, image + 1))
        figure = judged_photo(scene, verdicts, evaluator.candidates.normalised, _HEIGHT)
    else:
        figure = changes_photo(scene, {view.role: view.settings}, _HEIGHT)
    with _tall("photo"):
        show_photo(figure, "tune-photo", "The boxes that this setting keeps", height="stretch")


def _in_view(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        switch = st.container(width="content")
        typed = tuned_controls(view.settings, "tune-cell")
        if identity(typed) != identity(view.settings):
            view.pick(typed)
        with switch:
            view.switch(described=False)
        metrics = view.metrics(view.settings)
        with st.container(horizontal=True, horizontal_alignment="distribute", key="tune-figures"):
            for name, title in TITLES.items():
                st.metric(title, wording.figure(name, getattr(metrics, name)), width="content")
    if metrics.over_cap and view.role == "Picked":
        st.caption(wording.cap_note(float(metrics.over_cap), view.advice.evaluator.ap_cap))


def show_map(view: View) -> None:
    pickers, middle, right = st.columns([4, 9, 10])
    _in_view(view)  # first, as its boxes may pick another setting
    with pickers:
        family, name, image = _family(view), _colour(view), _image(view)
    with right:
        _photo(view, image)
    with middle:
        _map(view, family, name)
