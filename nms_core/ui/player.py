"""The player as a Streamlit component. Call it inside a fragment, so that only that reruns."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import streamlit as st

from nms_core.methods import Settings, configure
from nms_core.model import Scene
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session
from nms_core.trace import Trace
from nms_core.ui import shell, state
from nms_core.ui.components import component
from nms_core.ui.open_scene import OpenScene
from nms_core.ui.shortcut import Shortcut

Held = TypeVar("Held")

_MOST_SESSIONS = 8  # per visitor; each holds a scene and its traces
_SCRIPT = Path(__file__).with_suffix(".js")


class Shown(NamedTuple):
    scene: Scene  # with the viewer's edits
    settings: list[Settings]  # by lane, with the sliders' values
    traces: list[Trace | None]  # None where the method refused the scene
    settled: bool  # no drag is going on


class _Player:
    """A session of its own, for a scene that is not the visitor's open one."""

    def __init__(self, scene: Scene, key: str) -> None:
        self._session = Session(scene, key)
        self._lock = threading.Lock()  # one run may still be ending as the next begins

    @contextmanager
    def editing(self) -> Iterator[Session]:
        with self._lock:
            yield self._session


def _recent(kind: str, key: str, make: Callable[[], Held]) -> Held:
    held: dict[str, Held] = st.session_state.setdefault(kind, {})
    held[key] = held.pop(key, None) or make()
    for oldest in list(held)[:-_MOST_SESSIONS]:
        del held[oldest]
    return held[key]


def _mount(editor: _Player | OpenScene, options: PlayerOptions, key: str) -> Shown:
    options = options._replace(presenting=shell.presenting())
    shortcut = _recent("shortcuts", key, lambda: Shortcut(editor.editing, options))
    shortcut.editing, shortcut.options = editor.editing, options
    sent = st.session_state.get(f"steady-{key}", {}).get("message")
    with editor.editing() as session:
        session.receive(sent)
        payload, message = session.payload(options), session.message
        traces = [None if lane.problem else lane.trace for lane in session.lanes(options)]
        shown = Shown(session.scene, [*session.settings], traces, message.settled)
    state.visitor().in_mid_drag = not message.settled
    data = msgspec.json.encode({"shortcut": shortcut.address, "payload": msgspec.Raw(payload)})
    component(_SCRIPT, isolated=False)(
        key=f"steady-{key}", data=data, on_message_change=lambda: None
    )
    return shown


def mount(
    scene: Scene, lanes: Sequence[Settings] | None, options: PlayerOptions, key: str
) -> Shown:
    """Show the player in any of its forms. By default, with the scene's own method."""
    player = _recent("players", key, lambda: _Player(scene, key))
    with player.editing() as session:
        session.offer(scene, lanes or [configure(scene.method, **scene.settings)])
    return _mount(player, options, key)


def edit_open_scene(options: PlayerOptions) -> None:
    """The player whose edits are those of the visitor's open scene."""
    _mount(state.current(), options, "explore")


def edit_boxes(scene: Scene, *, key: str, **options: Any) -> Scene:
    """The scene and its tools alone, for boxes that have a class but no score to speak of."""
    view = PlayerOptions("annotate", ("scene",), editable=True, until=0, **options)
    return mount(scene, [configure()], view, key).scene
