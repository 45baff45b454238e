"""The player as a Streamlit component. Call it inside a fragment, so that only that reruns."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import streamlit as st

from nms_core.methods import Settings, configure
from nms_core.model import Scene
from nms_core.player.assets import script
from nms_core.player.payload import View
from nms_core.player.session import Session
from nms_core.trace import Trace
from nms_core.ui import shell, warmup

_MOST_SESSIONS = 8  # per visitor; each holds a scene and its traces
# Streamlit sends a component's script again with each change of its data. So this one is tiny,
# and the player's own script comes in a sibling that never changes.
_MOUNT = """
export default async function ({ data, parentElement, setStateValue }) {
  await customElements.whenDefined("nms-player");
  const player = parentElement.querySelector("nms-player")
    ?? parentElement.appendChild(document.createElement("nms-player"));
  player.show(JSON.parse(new TextDecoder().decode(data)), (sent) => setStateValue("message", sent));
}
"""


class Shown(NamedTuple):
    scene: Scene  # with the viewer's edits
    settings: list[Settings]  # by lane, with the sliders' values
    traces: list[Trace | None]  # None where the method refused the scene
    settled: bool  # no drag is going on
    picks: list[int]


@cache
def _components() -> tuple[Any, Any]:
    library = f"{script()}\nexport default () => {{}};\n"
    return (
        st.components.v2.component("nms_player_library", js=library),
        st.components.v2.component("nms_player", js=_MOUNT, isolate_styles=False),
    )


def _session(key: str, scene: Scene, revision: int | None) -> tuple[Session, threading.Lock]:
    sessions = st.session_state.setdefault("player_sessions", {})
    key = f"{key}-{revision}"
    sessions[key] = sessions.pop(key, None) or (Session(scene, key), threading.Lock())
    for oldest in list(sessions)[:-_MOST_SESSIONS]:
        del sessions[oldest]
    return sessions[key]


def mount(
    scene: Scene,
    lanes: Sequence[Settings] | None,
    view: View,
    key: str,
    revision: int | None = None,
) -> Shown:
    """Show the player in any of its forms."""
    library, player = _components()
    lanes = lanes or [configure(scene.method, **scene.settings)]
    view = view._replace(presenting=shell.presenting())
    session, lock = _session(key, scene, revision)
    sent = st.session_state.get(f"steady-{key}", {}).get("message")
    with st.container(gap=None):
        library(key=f"unseen-{key}")
        # The lock is for a run that is still ending as the next begins.
        with st.container(), warmup.waiting(lanes[0].method.name if len(lanes) < 2 else None), lock:
            session.offer(scene, lanes)
            session.receive(sent)
            payload = session.payload(view)
            traces = [None if lane.problem else lane.trace for lane in session.lanes(view)]
            message = session.message
            shown = Shown(
                session.scene, [*session.settings], traces, message.settled, message.picks
            )
        player(key=f"steady-{key}", data=payload, on_message_change=lambda: None)
    return shown


def show_player(
    scene: Scene,
    lanes: Sequence[Settings] | None = None,
    *,
    key: str,
    titles: Sequence[str] | None = None,
    sliders: bool | Sequence[str] = False,
    panels: Sequence[str] = ("scene", "iou", "scores"),
    editable: bool = False,
    truth: bool = False,
    step: int | None = 1,
    select: int | None = None,
    height: str | None = None,
) -> Shown:
    """One compact player, or up to four side by side. By default, the scene's own method.

    It opens at `step` (from 1; -1 is the last; None is the one that settled input row `select`),
    and goes there again when the boxes, `step` or `select` change.
    """
    select = None if select is None else int(select)
    view = View("lanes", panels, titles, sliders, editable, truth, step=step, select=select)
    return mount(scene, lanes, view._replace(height=height), key)


def pick_boxes(
    scene: Scene,
    settings: Settings | None = None,
    *,
    key: str,
    many: bool = False,
    step: int = 0,
    truth: bool = False,
    prompt: str = "",
    height: str | None = None,
) -> list[int]:
    """The input rows that the viewer picks, seeing nothing of the run beyond `step`."""
    view = View("predict", ("scene", "iou", "scores"), truth=truth, step=-1, until=int(step))
    lanes = None if settings is None else [settings]
    shown = mount(scene, lanes, view._replace(many=many, prompt=prompt, height=height), key)
    return [row for row in shown.picks if 0 <= row < len(scene.detections)]


def edit_boxes(scene: Scene, *, key: str, height: str | None = None) -> Scene:
    """The scene and its tools alone, for boxes that have a class but no score to speak of."""
    view = View("annotate", ("scene",), editable=True, until=0, height=height)
    return mount(scene, [configure()], view, key).scene
