"""Where a visit's scene comes from: a link, or the copy that the browser keeps of each change.

The copy is in the browser because the server forgets a visitor on a reload or a restart.
"""

import base64
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import streamlit as st

from nms_core.addresses import links
from nms_core.formats.scene import from_document, to_document
from nms_core.methods import configure
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.ui import state
from nms_core.ui.components import component
from nms_core.ui.text import plain

_SCRIPT = Path(__file__).with_name("autosave.js")
_RESTORER = "unseen-restorer"
_MOST_CHARACTERS = 30_000_000  # of each part; server.maxWidgetStateSize lets both come back


class _Saved(msgspec.Struct):
    """What the browser hands back."""

    scene: str  # the scene document, without its photo
    method: str
    settings: dict[str, Any]
    photo: str | None = None
    step: int | None = None
    own_tab: bool = True


@dataclass
class _Keeper:
    opening: Scene | None  # as long as nothing changes, a reload brings this back by itself
    link: dict[str, str] = field(default_factory=dict)
    visit: str = field(default_factory=lambda: uuid4().hex)
    serial: int = 0
    kept: Scene | None = None
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)
    problem: InputError | None = None


def _link_in_address() -> dict[str, str]:
    return {key: value for key, value in st.query_params.items() if key in links.KEYS}


def _keeper() -> _Keeper:
    if "keeper" not in st.session_state:
        st.session_state["keeper"] = _Keeper(state.scene())
    return st.session_state["keeper"]


def _restore() -> None:
    try:
        saved = msgspec.convert(st.session_state[_RESTORER]["saved"], _Saved)
        document = msgspec.json.decode(saved.scene, type=dict[str, Any])
        document |= {"method": saved.method, "settings": saved.settings, "photo": saved.photo}
        scene = links.checked(links.with_sample_photo(from_document(document, "The saved scene")))
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        st.toast(plain(f"The scene that this browser kept cannot be opened. {error}"))
        return
    if not saved.own_tab:
        st.toast("This is the scene that you last worked on.", icon=":material/history:")
    _keeper().opening = None
    state.open_scene(scene, saved.step if saved.own_tab else None, edited=True)


def resume(follow_link: bool) -> None:
    """Open the address's link once or, without one, ask the browser for its copy."""
    keeper = _keeper()
    link = _link_in_address() if follow_link else {}
    if link and link != keeper.link:
        keeper.link, keeper.problem = link, None
        try:
            keeper.opening, step, _ = links.from_query(link, state.starting_scene())
            state.open_scene(keeper.opening, step, edited=True)  # the link may be the only copy
        except InputError as error:
            keeper.problem = error.with_traceback(None)
    if not keeper.link:
        # Data named on the command line matters more than what an earlier tab held.
        asking = {"visit": keeper.visit, "anyTab": state.starting_scene() is None}
        component(_SCRIPT)(key=_RESTORER, data=asking, on_saved_change=_restore)
    if link and keeper.problem:
        raise InputError(str(keeper.problem))


def _same_boxes(one: Scene, other: Scene) -> bool:
    ours, theirs = (vars(scene) | {"method": "", "settings": ""} for scene in (one, other))
    return all(ours[name] is theirs[name] for name in ours)


def _same_settings(one: Scene, other: Scene) -> bool:
    ours, theirs = (configure(scene.method, **scene.settings) for scene in (one, other))
    return ours.method is theirs.method and ours.values == theirs.values


def _encode(keeper: _Keeper, scene: Scene) -> None:
    """Bring the parts up to date, redoing only those that changed."""
    before, keeper.kept = keeper.kept, scene
    keeper.serial += 1
    stamp = {"visit": keeper.visit, "serial": keeper.serial}
    if before is None or before.photo is not scene.photo:
        own = scene.photo if not links.has_sample_photo(scene) else None
        text = base64.b64encode(own).decode() if own else ""
        fitting = text if len(text) <= _MOST_CHARACTERS else ""
        keeper.parts["photo"] = stamp | {"photo": fitting or None}
    if before is None or not _same_boxes(before, scene):
        text = msgspec.json.encode(to_document(replace(scene, settings={}), photo=False)).decode()
        if len(text) <= _MOST_CHARACTERS:
            drawn = links.unedited_sample(scene) is None
            keeper.parts["scene"] = stamp | {"scene": text, "drawn": drawn}
    values = configure(scene.method, **scene.settings).values
    settings = {name: values[name] for name in scene.settings}
    keeper.parts["view"] = stamp | {"method": scene.method, "settings": settings}


def keep_scene(settled: bool = True) -> None:
    """Have the browser keep the open scene. In mid-drag, pass False: nothing is sent."""
    keeper, scene = _keeper(), state.scene()
    opening = keeper.opening
    if not settled or (opening and _same_boxes(opening, scene) and _same_settings(opening, scene)):
        return
    keeper.opening = None
    if keeper.link and _link_in_address() == keeper.link:
        # The link no longer describes the scene, and a reload would undo the change.
        st.query_params.from_dict(
            {key: value for key, value in st.query_params.items() if key not in links.KEYS}
        )
    if scene is not keeper.kept:
        _encode(keeper, scene)
    with st.container(key="unseen-keeper"):
        # Streamlit does not send an unchanged element again, so each part is one of its own.
        for name, part in keeper.parts.items():
            component(_SCRIPT)(key=f"kept-{name}", data=part | {"part": name})
