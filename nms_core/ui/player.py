"""The player as a Streamlit component. Call it inside a fragment, so that only that reruns."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import streamlit as st

from nms_core.methods import Settings, configure
from nms_core.model import Scene
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session
from nms_core.trace import Trace
from nms_core.ui import shell, state
from nms_core.ui.components import inline_component

_MOST_SESSIONS = 8  # per visitor; each holds a scene and its traces
# Streamlit sends a component's script again with each change of its data. So this one is tiny,
# and the shell brings the player's own script.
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


@contextmanager
def _offered(key: str, scene: Scene, lanes: Sequence[Settings]) -> Iterator[Session]:
    sessions = st.session_state.setdefault("player_sessions", {})
    session, lock = sessions[key] = sessions.pop(key, None) or (
        Session(scene, key),
        threading.Lock(),
    )
    for oldest in list(sessions)[:-_MOST_SESSIONS]:
        del sessions[oldest]
    with lock:  # one run may still be ending as the next begins
        session.offer(scene, lanes)
        yield session


def _mount(editing: AbstractContextManager[Session], view: PlayerOptions, key: str) -> Shown:
    view = view._replace(presenting=shell.presenting())
    sent = st.session_state.get(f"steady-{key}", {}).get("message")
    with editing as session:
        session.receive(sent)
        payload, message = session.payload(view), session.message
        traces = [None if lane.problem else lane.trace for lane in session.lanes(view)]
        shown = Shown(session.scene, [*session.settings], traces, message.settled, message.picks)
    state.visitor().in_mid_drag = not message.settled
    player = inline_component("player", _MOUNT, isolated=False)
    player(key=f"steady-{key}", data=payload, on_message_change=lambda: None)
    return shown


def mount(scene: Scene, lanes: Sequence[Settings] | None, view: PlayerOptions, key: str) -> Shown:
    """Show the player in any of its forms. By default, with the scene's own method."""
    lanes = lanes or [configure(scene.method, **scene.settings)]
    return _mount(_offered(key, scene, lanes), view, key)


def edit_open_scene(view: PlayerOptions) -> None:
    """The player whose edits are those of the visitor's open scene."""
    _mount(state.current().editing(), view, "explore")


def show_player(
    scene: Scene,
    lanes: Sequence[Settings] | None = None,
    *,
    key: str,
    select: int | None = None,
    **options: Any,
) -> Shown:
    """One compact player, or up to four lanes. The `options` are the fields of `PlayerOptions`.

    It opens at `step` (from 1; -1 is the last; None is the one that settled input row `select`),
    and goes there again when the boxes, `step` or `select` change.
    """
    usual = {"layout": "lanes", "panels": ("scene", "iou", "scores")}
    view = PlayerOptions(**usual | options, select=None if select is None else int(select))
    return mount(scene, lanes, view, key)


def pick_boxes(
    scene: Scene, settings: Settings | None = None, *, key: str, step: int = 0, **options: Any
) -> list[int]:
    """The input rows that the viewer picks, seeing nothing of the run beyond `step`."""
    view = PlayerOptions("predict", ("scene", "iou", "scores"), step=-1, until=int(step), **options)
    shown = mount(scene, None if settings is None else [settings], view, key)
    return [row for row in shown.picks if 0 <= row < len(scene.detections)]


def edit_boxes(scene: Scene, *, key: str, **options: Any) -> Scene:
    """The scene and its tools alone, for boxes that have a class but no score to speak of."""
    view = PlayerOptions("annotate", ("scene",), editable=True, until=0, **options)
    return mount(scene, [configure()], view, key).scene
