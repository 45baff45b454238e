"""The page itself: the lanes in one player, then what they disagree on."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from nms_core.comparison import Comparison
from nms_core.evaluation import MATCHING_IOU
from nms_core.figures.weights import weights_figure
from nms_core.model import Scene
from nms_core.player.payload import PlayerOptions
from nms_core.trace import Trace
from nms_core.ui import shell, state
from nms_core.ui.compare.choice import chosen_lanes
from nms_core.ui.compare.table import show_table
from nms_core.ui.compare.tallies import show_tallies
from nms_core.ui.compare.toolbar import toolbar
from nms_core.ui.components import component
from nms_core.ui.player import mount

_HERE = Path(__file__).parent


def _weights(comparison: Comparison) -> None:
    st.subheader("What an overlap costs", anchor=False)
    html = weights_figure(comparison.traces, comparison.titles, shell.theme())
    component(_HERE / "weights.js")(key="steady-compare-weights", data={"html": html})


def _against_truth(scene: Scene, traces: Sequence[Trace]) -> None:
    st.subheader("Which is right?", anchor=False)
    counts = st.container()
    at_best = st.toggle(
        "Judge each at its best score threshold",
        value=True,
        help="Soft and Matrix NMS only lower the scores of duplicates, and leave it to the score"
        " threshold to drop them. Best means the highest F1 on this one scene: to choose a"
        " threshold for other images, use Tune.",
        key="compare-at-best",
    )
    matching = st.slider(
        MATCHING_IOU.label,
        0.05,
        0.95,
        MATCHING_IOU.default,
        0.05,
        help=MATCHING_IOU.help,
        key="compare-matching",
    )
    with counts:
        show_tallies(scene, traces, matching, at_best)


def _findings(scene: Scene, traces: Sequence[Trace]) -> None:
    comparison = Comparison(traces)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        st.subheader("Every box, and why", anchor=False)
        show_table(comparison)
    with right:
        if scene.truth is not None:
            _against_truth(scene, traces)
        _weights(comparison)
        if scene.truth is None:
            st.caption(
                "To count hits, duplicates and misses, pick a scene with ground truth: the"
                " Pedestrians sample, or a simulated crowd."
            )


@shell.fragment
def _lanes(scene: Scene) -> None:
    options = PlayerOptions(sliders=True, step=state.opening_step() or -1)
    shown = mount(scene, chosen_lanes(scene), options, f"compare-{state.scene_revision()}")
    state.set_lanes(shown.settings)
    traces = [trace for trace in shown.traces if trace is not None]
    if shell.presenting() or len(traces) < 2:  # the player has said why a method refused
        return
    with st.container(key="steady-findings"), shell.input_errors():
        if len(scene.detections):
            _findings(scene, traces)
        else:
            st.page_link(
                shell.page("explore"), label="This scene has no boxes: draw some in Explore"
            )


def compare() -> None:
    st.html(_HERE / "view.css")
    scene = state.scene()
    with st.container(gap="xsmall", key="compare-presenting" if shell.presenting() else "compare"):
        if not shell.presenting():
            toolbar(scene)
        _lanes(scene)
