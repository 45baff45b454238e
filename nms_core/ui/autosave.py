"""The browser's copy of `state`, since the server forgets a visitor on a reload or a restart.

`restore` runs before every page, and `save` after every page and fragment. Their other half is
browser/visit.js.
"""

import re
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import msgspec
import streamlit as st

from nms_core.addresses import links
from nms_core.model.errors import InputError
from nms_core.player.session import Edit
from nms_core.ui import address, saved_scene, state
from nms_core.ui.components import component, inline_component

_SCRIPTS = [
    Path(__file__).with_name("browser") / f"{name}.js"
    for name in ("visit", "shelf", "released", "values", "address", "outage", "theme")
]
_SAVE = (
    "export default ({ data }) => void nmsVisit.save(JSON.parse(new TextDecoder().decode(data)))"
)
_EVENTS = ("arrival", "edits", "lacksPhoto", "reconnected")
_PATIENCE = 30  # seconds


class _Arrival(msgspec.Struct):
    """The browser's answer to a new session. It also sends one to open a scene that it kept."""

    session: str = ""
    first: bool = False  # it may be repeated, if the server is slow
    query: str = ""
    scene: saved_scene.Returned | None = None
    written_here: bool = False  # the address is this tab's own, of that scene
    from_other_tab: bool = False
    left_behind: bool = False  # a link took the place of work in this tab
    browser: str = ""
    values: dict[str, Any] | None = None


class _Unsaved(msgspec.Struct):
    name: str
    edits: list[Edit]


@dataclass
class _Visit:
    token: str = field(default_factory=lambda: secrets.token_hex(6))
    restored: bool = False
    problem: tuple[object, str] | None = None  # with what was on show when it arose
    serial: int = 0
    shown_first: int = 0  # the serial that the top of the page holds
    saved: object = None
    data: dict[str, Any] = field(default_factory=dict)
    photo: tuple[bytes | None, str | None] = None, None  # as last sent, and its digest


def _visit() -> _Visit:
    visit: _Visit = st.session_state.setdefault("visit", _Visit())
    return visit


def _on_show() -> object:
    return state.visitor().page, state.scene()


def _arrive(visit: _Visit, arrival: _Arrival) -> None:
    here, query = state.visitor(), dict(parse_qsl(arrival.query))
    if not visit.restored:
        here.kept = arrival.values or {}
        if re.fullmatch("[0-9a-f]{32}", arrival.browser):
            here.browser = arrival.browser
    visit.restored, visit.problem = True, None
    try:
        if arrival.scene is not None:
            here.open = saved_scene.restored(arrival.scene)
        if here.page in address.PAGES:
            address.follow(query, here.page, arrival.written_here)
    except InputError as error:
        visit.problem = _on_show(), str(error)
        return
    if "present" in query:  # the class need not be told
        return
    if here.page in address.PAGES and arrival.from_other_tab:
        st.toast("This is the scene that you last worked on.", icon=":material/history:")
    if arrival.left_behind:
        st.toast(
            "Your own scene is safe: see Recent, in the Scene menu.", icon=":material/history:"
        )


def _apply(unsaved: _Unsaved) -> None:
    """Edits that were still on their way when the visitor left Explore."""
    if unsaved.name == state.current().name:
        with state.current().editing() as session:
            session.apply(unsaved.edits)


def _wait_for_browser() -> None:
    """Its answer starts a new run, which ends this one. Till then the page stays as it was."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline and not _visit().restored:
        time.sleep(0.05)


def restore(pages: list[str]) -> bool:
    """Take what the browser has to say. False if it has yet to speak: then no page may run."""
    visit, here = _visit(), state.visitor()
    here.in_mid_drag = False
    if not visit.restored and st.context.url is None:  # a client that is no browser
        _arrive(visit, _Arrival(query=links.as_text(st.query_params)))
    told = {
        "session": visit.token,
        "page": here.page,
        "asking": not visit.restored,
        "pages": pages,
        "scenePages": address.PAGES,
        "sceneKeys": sorted(address.SCENE_KEYS),
        "keys": sorted(address.KEYS),
        "anyTab": state.launch.scene is None,  # the command line's data comes before another tab's
    }
    callbacks = {f"on_{event}_change": lambda: None for event in _EVENTS}
    heard = component(*_SCRIPTS)(key="unseen-visit", data=told, **callbacks)
    arrival = msgspec.convert(heard.arrival or {}, _Arrival)
    if arrival.session == visit.token and arrival.first != visit.restored:
        _arrive(visit, arrival)
    if not visit.restored:
        _wait_for_browser()
        return False
    if heard.edits:
        _apply(msgspec.convert(heard.edits, _Unsaved))
    if heard.lacksPhoto:
        visit.photo, visit.saved = (None, None), None
    visit.shown_first = 0
    save("first")
    visit.shown_first = visit.serial
    return True


def problem() -> str | None:
    """Why the address or the kept scene could not be opened, until the visitor moves on."""
    visit = _visit()
    return visit.problem[1] if visit.problem and visit.problem[0] == _on_show() else None


def _update(visit: _Visit) -> dict[str, Any]:
    """Bring `visit.data` up to date. Gives the photo too, if the browser has not been sent it."""
    here, opened = state.visitor(), state.current()
    now = here.page, opened, opened.scene, opened.session.applied, opened.lanes_text, opened.origin
    values = msgspec.json.encode(here.newly_kept)
    if (now, values) == visit.saved:
        return {}
    new = {}
    if (photo := saved_scene.own_photo(opened.scene)) is not visit.photo[0]:
        new = {"photo": saved_scene.photo_entry(photo)} if photo else {}
        visit.photo = photo, new["photo"]["digest"] if photo else None
    has_address = here.page in address.PAGES and not problem()
    visit.saved, visit.serial = (now, values), visit.serial + 1
    visit.data = {
        "session": visit.token,
        "serial": visit.serial,
        "page": here.page,
        "query": links.as_text(address.query_of(opened, here.page)) if has_address else None,
        "entry": None if problem() else saved_scene.entry(opened, visit.photo[1]),
        "values": msgspec.Raw(values),
    }
    return new


def save(place: str) -> None:
    """Send the browser whatever has changed since the top of the page. `place` is a unique name."""
    visit = _visit()
    if state.visitor().in_mid_drag:  # the browser has the drag's edits, and the drag stays quick
        return
    new = _update(visit)
    if visit.serial > visit.shown_first:
        data = msgspec.json.encode(visit.data | new)
        inline_component("save", _SAVE)(key=f"unseen-save-{place}", data=data)
