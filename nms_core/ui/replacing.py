"""Replace the visitor's scene, asking first if it holds work of their own."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from nms_core.addresses import links
from nms_core.formats.scene import to_bytes
from nms_core.model import Scene
from nms_core.model.wording import boxes
from nms_core.ui import state
from nms_core.ui.text import plain


def _holds_work() -> bool:
    scene = state.scene()
    return not (state.is_as_opened() or len(scene.detections) == 0 or links.unedited_sample(scene))


def _replace(scene: Scene, then: Callable[[], object], edited: bool) -> None:
    state.open_scene(scene, edited=edited)
    then()


@st.dialog("Replace your scene?")
def _ask(go_ahead: Callable[[], None]) -> None:
    scene = state.scene()
    title = f", “{plain(scene.title)}”," if scene.title else ""
    st.markdown(
        f"The scene that you have open{title} has {boxes(len(scene.detections))} that will be"
        " lost. Save it first, and you can open it again on the Data page."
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
    scene: Scene, then: Callable[[], object] = st.rerun, edited: bool = False
) -> None:
    """Call it in the script's body. `edited` says that the new scene is the visitor's work too."""
    go_ahead = partial(_replace, scene, then, edited)
    if _holds_work():
        _ask(go_ahead)
    else:
        go_ahead()
