"""Which lanes the visitor compares. They are held as text, the same as in the address."""

from contextlib import suppress

import streamlit as st

from nms_core.addresses.lanes import lane_on, lanes_text, parse_lanes
from nms_core.methods import METHODS, Settings, run
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.ui import shell

_QUERY_KEY = "methods"
_HELD, _SEEN = "compare-lanes", "compare-address"
_FIRST_RIVAL = "fast"  # it differs from the usual method in one way only


def _kept(scene: Scene, lane: Settings) -> set[tuple[int, int]]:
    result = run(scene.detections, lane)
    return set(zip(result.indices.tolist(), result.labels.tolist(), strict=True))


def another_lane(scene: Scene, lanes: list[Settings]) -> Settings:
    """A method that is not shown yet: if there is one, one that disagrees with the first lane."""
    shown = {lane.method.name for lane in lanes}
    others = [lane_on(scene, m) for m in dict.fromkeys([_FIRST_RIVAL, *METHODS]) if m not in shown]
    for other in others:
        with suppress(InputError):
            if _kept(scene, other) != _kept(scene, lanes[0]):
                return other
    return others[0]


def follow_address(scene: Scene) -> None:
    """Take the lanes from the address, unless this page wrote them there."""
    asked = st.query_params.get(_QUERY_KEY)
    if asked is not None and asked != st.session_state.get(_SEEN):
        try:
            parse_lanes(asked, scene)
            st.session_state[_HELD] = asked
        except InputError as error:
            shell.show_error(f"This link's methods cannot be used. {str(error)[:400]}")


def chosen_lanes(scene: Scene) -> list[Settings]:
    """At first, the scene's own method and a rival."""
    held = st.session_state.get(_HELD, scene.method)
    lanes = list(parse_lanes(held, scene))
    return lanes if len(lanes) > 1 else [*lanes, another_lane(scene, lanes)]


def remember(lanes: list[Settings], scene: Scene, in_address: bool = True) -> None:
    st.session_state[_HELD] = text = lanes_text(lanes, scene)
    if in_address:
        st.session_state[_SEEN] = text
        if st.query_params.get(_QUERY_KEY) != text:
            st.query_params[_QUERY_KEY] = text
