"""Where a scene can come from: a sample, a blank canvas, a photo, a simulation or loaded data."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from nms_core import samples
from nms_core.addresses import links
from nms_core.model import Detections, Scene
from nms_core.ui import shell, state
from nms_core.ui.components import component
from nms_core.ui.internals import release_uploads
from nms_core.ui.replacing import replace_scene
from nms_core.ui.text import plain

_CANVAS = (600, 400)
_LONGEST_PHOTO_SIDE = 2048
_LONGEST_TITLE = 22


def _sample() -> Scene | None:
    chosen = None
    for name, title, description, *_ in samples.catalogue().values():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if st.button(title, key=f"sample-{name}", width=190):
                chosen = samples.load(name)
            st.caption(description)
    return chosen


def _blank() -> Scene | None:
    st.caption("An empty canvas. Drag on it to draw boxes.")
    if st.button("Start a blank canvas", type="primary"):
        return Scene(Detections([], []), *_CANVAS, title="Blank canvas")
    return None


def _photo() -> Scene | None:
    from nms_core.formats import NamedFile
    from nms_core.formats.common.photos import SUFFIXES, upright

    file = st.file_uploader(
        "A photo to draw boxes on, or to run a detector on", type=sorted(SUFFIXES)
    )
    st.page_link(shell.page("data"), label="To open a detector's boxes or a scene file, go to Data")
    if file is None:
        return None
    photo = upright(NamedFile(file.name, file.getvalue()), _LONGEST_PHOTO_SIDE)
    release_uploads([file])
    return Scene(Detections([], []), photo.width, photo.height, photo.data, title=file.name)


def _crowd() -> Scene | None:
    from nms_core import simulate

    values: dict[str, Any] = {}
    with st.form("crowd", border=False):
        columns = st.columns(2)
        for at, (name, label, help, low, high, step, default) in enumerate(simulate.PARAMETERS):
            column = columns[at % 2]
            widget: Any = column.slider if (high - low) / step <= 50 else column.number_input
            options = {"help": help, "key": f"crowd-{name}", "persist_state": "session"}
            values[name] = widget(label, low, high, default, step, **options)
        pressed = st.form_submit_button("Simulate", type="primary")
    return simulate.crowd(**values) if pressed else None


def _loaded() -> Scene | None:
    from nms_core.ui.data.picker import open_from_workspace

    return open_from_workspace("open-loaded")


def _recent() -> None:
    """The browser lists these, and opens the one that is chosen."""
    component(Path(__file__).with_name("recent.js"))(key="steady-recent")


_SOURCES: dict[str, Callable[[], Scene | None]] = {
    "Samples": _sample,
    "Recent": _recent,
    "Blank canvas": _blank,
    "Your photo": _photo,
    "Simulated crowd": _crowd,
    "Loaded data": _loaded,
}


def _choice(current: Scene, key: str) -> Scene | None:
    """Another scene, under the current method, on the run in which it is chosen."""
    title = current.title or "untitled"
    title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"
    label, icon = f"Scene: {plain(title)}", ":material/image:"
    menu = st.popover(label, icon=icon, key=key, on_change="rerun")
    if not menu.open:
        return None
    with menu, st.container(width=640, gap="xsmall", key="steady-sources"), shell.input_errors():
        source = st.segmented_control(
            "Start from",
            list(_SOURCES),
            default=next(iter(_SOURCES)),
            required=True,
            key="scene-source",
            persist_state="session",
        )
        chosen = _SOURCES[source]()
        if chosen is not None and _SOURCES[source] is not _loaded:
            return replace(chosen, method=current.method)
        return chosen
    return None


def _detected(scene: Scene, key: str) -> Scene | None:
    menu = st.popover(
        "Detect",
        icon=":material/center_focus_strong:",
        type="secondary" if len(scene.detections) else "primary",
        help="Run a detector on this photo, and show its boxes before NMS.",
        key=key,
        on_change="rerun",
    )
    if not menu.open:
        return None
    from nms_core.ui.data.detection import detect_in_scene

    with menu, st.container(width=460, gap="xsmall", key="steady-detect"), shell.input_errors():
        return detect_in_scene(scene)
    return None


def scene_menu() -> None:
    """A menu, named after the open scene, that replaces it; and for a visitor's photo, Detect.

    The menu closes first, under a new key, so that it does not cover a question about lost work.
    """
    if wanted := st.session_state.pop("wanted_scene", None):
        replace_scene(wanted)
    uses, scene = st.session_state.get("scene_menu_uses", 0), state.scene()
    key = f"{uses}-{state.scene_revision()}"
    chosen = _choice(scene, f"scene-menu-{key}")
    if scene.photo is not None and not links.has_sample_photo(scene):
        chosen = _detected(scene, f"detect-menu-{key}") or chosen
    if chosen:
        st.session_state.update(wanted_scene=chosen, scene_menu_uses=uses + 1)
        st.rerun()
