"""The row above the lanes: the scene, each lane's method and settings, and sharing."""

from functools import partial

import streamlit as st

from nms_core.addresses.lanes import MOST_LANES, lane_like
from nms_core.comparison import another_lane
from nms_core.methods import METHODS, Settings
from nms_core.model import Scene
from nms_core.ui import share, state
from nms_core.ui.compare.choice import chosen_lanes
from nms_core.ui.explore.sources import scene_menu
from nms_core.ui.settings import method_menu, settings_controls

_LAYOUT = "compare-layout"


def _add(scene: Scene) -> None:
    lanes = chosen_lanes(scene)  # sliders may have moved since the toolbar was drawn
    state.set_lanes([*lanes, another_lane(scene, lanes)][:MOST_LANES])


def _choose(at: int, scene: Scene, method: str) -> None:
    lanes = list(chosen_lanes(scene))
    if method != lanes[at].method.name:
        lanes[at] = lane_like(scene, method)
        state.set_lanes(lanes)


def _remove(at: int, scene: Scene) -> None:
    lanes = chosen_lanes(scene)
    state.set_lanes(lanes[:at] + lanes[at + 1 :])
    # The later lanes move up, so all widgets start afresh.
    st.session_state[_LAYOUT] = st.session_state.get(_LAYOUT, 0) + 1


def _lane(at: int, lanes: list[Settings], scene: Scene) -> Settings:
    key, lane = f"compare-{st.session_state.get(_LAYOUT, 0)}-{at}", lanes[at]
    with st.container(horizontal=True, gap="xxsmall", wrap=False, width="content"):
        choose = partial(_choose, at, scene)
        method_menu(lane.method.title, list(METHODS), choose, key=f"compare-method-{at + 1}")
        panel = st.popover(
            f"Settings of method {at + 1}",
            icon=":material/tune:",
            key=f"compare-settings-{key}",
            on_change="rerun",
        )
    if panel.open:
        with panel, st.container(width=300, gap="xsmall", key="steady-lane-settings"):
            if len(lanes) > 2:
                st.button(
                    "Remove this method",
                    icon=":material/close:",
                    on_click=_remove,
                    args=(at, scene),
                )
            st.caption(lane.method.about.idea)
            lane = settings_controls(lane, key=key)
    return lane


def toolbar(scene: Scene) -> None:
    lanes = chosen_lanes(scene)
    with st.container(horizontal=True, gap="xsmall", key="steady-compare-toolbar"):
        scene_menu()
        lanes = [_lane(at, lanes, scene) for at in range(len(lanes))]
        if len(lanes) < MOST_LANES:
            st.button(
                "Add a method",
                icon=":material/add:",
                help="Up to four. Pick one method twice to compare its settings.",
                on_click=_add,
                args=(scene,),
            )
        st.space("stretch")
        panel = st.popover("Share", icon=":material/share:", key="compare-share", on_change="rerun")
    state.set_lanes(lanes)
    if panel.open:
        with panel, st.container(width=500):
            share.show_links(scene)
