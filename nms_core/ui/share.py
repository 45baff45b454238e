"""The Share control: links, the scene file, figures and the offline player."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from nms_core.addresses import links
from nms_core.figures.export import MAX_FRAMES, MEDIA_TYPES, render
from nms_core.formats.scene import to_bytes
from nms_core.methods import configure
from nms_core.model import Scene
from nms_core.trace import record
from nms_core.ui import shell, state
from nms_core.ui.components import component

_SCRIPT = Path(__file__).with_name("share.js")
_STEP_FORMATS = {
    "svg": ("SVG", "A figure that stays sharp at any size, for slides and web pages."),
    "png": ("PNG", "A picture that any program opens."),
    "pdf": ("PDF", "A figure for papers and handouts."),
}
_RUN_FORMATS = {
    "gif": ("GIF", f"An animation of up to {MAX_FRAMES} steps. It takes a few seconds to make."),
    "html": ("Offline player", "One HTML file that steps through this run with no server."),
}


def _file_stem(scene: Scene) -> str:
    title = re.sub(r"\W+", "-", scene.title.lower())[:40].strip("-")
    return f"{title or 'scene'}-{scene.method}"


def show_links(scene: Scene, tell_step: bool = False) -> int | None:
    """Show the links. With `tell_step`, give the player's step once the browser has told it."""
    lanes = state.lanes() if state.visitor().page == "compare" else ()
    try:
        query = links.as_text(links.to_query(scene, lanes=lanes))
    except links.TooLargeForLink as error:
        query = None
        st.info(str(error), icon=":material/link_off:")
    shown = component(_SCRIPT)(
        key="steady-links",
        data={"query": query, "tellStep": tell_step, "dark": shell.theme() == "dark"},
        on_step_change=lambda: None,
    )
    if query and scene.photo is not None and not links.has_sample_photo(scene):
        st.caption("A link carries the boxes but not this photo. The scene file has both.")
    return shown.step if isinstance(shown.step, int) else None


def _download(label: str, purpose: str, make: Callable[[], bytes], name: str, kind: str) -> None:
    """The file is made only when the button is clicked."""
    slow = kind == MEDIA_TYPES["gif"]
    options: dict[str, Any] = {"help": purpose, "icon": ":material/download:"}
    if st.download_button(
        label, make, name, kind, on_click="rerun" if slow else "ignore", **options
    ):
        st.toast(f"Drawing each step. The {label} downloads when it is done.", icon="spinner")


def _exports(scene: Scene, step: int) -> None:
    trace = record(scene.detections, configure(scene.method, **scene.settings))
    step = max(1, min(step, len(trace.steps)))
    rows = (
        (f"Save step {step} as a figure", _STEP_FORMATS, step, f"-step-{step}"),
        ("Save the whole run", _RUN_FORMATS, None, ""),
    )
    for heading, formats, shown, ending in rows:
        st.markdown(f"**{heading}**")
        with st.container(horizontal=True, gap="xsmall"):
            for format, (label, purpose) in formats.items():
                theme = None if format == "html" else shell.theme()  # the player has both
                make = partial(render, trace, format, scene, shown, theme)
                name = f"{_file_stem(scene)}{ending}.{format}"
                _download(label, purpose, make, name, MEDIA_TYPES[format])


@shell.fragment
def share_control() -> None:
    panel = st.popover(
        "Share",
        icon=":material/share:",
        help="Copy a link, or save a figure, a GIF, the scene or the player.",
        key="share",
        on_change="rerun",
    )
    if not panel.open:
        return
    scene = state.scene()
    with panel, st.container(width=500, gap="xsmall", key="steady-share"):
        step = show_links(scene, tell_step=True)
        st.markdown("**Save the scene**")
        _download(
            "Scene file",
            "The boxes, photo and settings. Open it again on the Data page.",
            partial(to_bytes, scene),
            f"{_file_stem(scene)}.json",
            "application/json",
        )
        if step is not None:
            with shell.input_errors():
                _exports(scene, step)
