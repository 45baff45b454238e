"""Replace the visitor's scene, asking first if it holds work of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from nms_core.formats.scene import to_bytes
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.model.wording import boxes
from nms_core.ui import shell, state
from nms_core.ui.open_scene import Origin
from nms_core.ui.text import plain


@st.dialog("Replace your scene?")
def _ask(go_ahead: Callable[[], None]) -> None:
    scene = state.scene()
    title = f", “{plain(scene.title)}”," if scene.title else ""
    st.markdown(
        f"The scene that you have open{title} has {boxes(len(scene.detections))}. This browser"
        " keeps it under **Recent**, in the Scene menu. To have it anywhere else, save it first."
    )
    with st.container(horizontal=True):
        st.download_button(
            "Save my scene",
            partial(to_bytes, scene),
            "scene.json",
            "application/json",
            on_click="ignore",
            icon=":material/download:",
        )
        if st.button("Keep it"):
            st.rerun()
        if st.button("Replace it", type="primary"):
            go_ahead()


def replace_scene(
    scene: Scene,
    then: Callable[[], object] = st.rerun,
    edited: bool = False,
    lanes: Sequence[Settings] = (),
    step: int | None = None,
    origin: Origin | None = None,
) -> None:
    """Call it in the script's body. `edited` says that the new scene is the visitor's work too."""

    def go_ahead() -> None:
        state.open_scene(scene, step, edited, lanes).origin = origin
        then()

    if state.current().holds_work:
        _ask(go_ahead)
    else:
        go_ahead()


def open_on_page(scene: Scene, lanes: Sequence[Settings], edited: bool = False) -> None:
    """Go on with a scene in Explore or, with several lanes, in Compare."""
    several = len(lanes) > 1
    method = lanes[0].method
    chosen = {
        name: v for name, v in lanes[0].keywords.items() if v != method.settings[name].default
    }
    scene = replace(scene, method=method.name, settings=chosen)
    go = partial(shell.go, "compare" if several else "explore")
    origin = Origin(state.visitor().page, {})  # the page remembers its own place
    replace_scene(scene, go, edited, lanes if several else (), origin=origin)
