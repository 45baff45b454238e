"""The frame around every page: navigation, shared styles, headings and error messages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from html import escape
from pathlib import Path
from typing import ParamSpec

import streamlit as st

from nms_core.model.errors import InputError
from nms_core.paths import PAGES
from nms_core.player.assets import script
from nms_core.ui import autosave, state, warmup
from nms_core.ui.components import inline_component
from nms_core.ui.text import plain

Arguments = ParamSpec("Arguments")

_PAGES = {
    "explore": ("select_all", "Draw or pick boxes, and step through one method."),
    "compare": ("compare", "Run several methods side by side on one scene."),
    "tune": ("tune", "Find the thresholds that suit your detector, and export them."),
    "learn": ("school", "Short lessons, with exercises that check themselves."),
    "data": ("folder_open", "Open your own candidates, ground truth and photos."),
}
_HERE = Path(__file__).parent
_ICON = (_HERE / "icon.svg").read_text(encoding="utf-8")
_NO_HEADER = "<style>:root { --nms-header: 0px } [data-testid=stHeader] { display: none }</style>"


def page(name: str) -> st.Page:
    icon, purpose = _PAGES[name]
    return st.Page(
        PAGES / f"{name}.py",
        title=name.title(),
        icon=f":material/{icon}:",
        help=purpose,
        default=name == "explore",
    )


def go(name: str) -> None:
    st.switch_page(page(name))


def _navigation() -> st.Page:
    st.session_state["shell_has_run"] = True
    # Without an icon of our own, the browser fetches the page's icon from Google.
    st.set_page_config(page_icon=_ICON, layout="wide")
    return st.navigation([page(name) for name in _PAGES], position="top")


@cache
def _player_script() -> str:
    return f"{script()}\nexport default () => {{}};\n"


def run() -> None:
    """Draw the frame, then the page that the address names."""
    current = _navigation()
    st.set_page_config(page_title=f"{current.title} · NMS Explorer")
    st.logo(_ICON)
    st.html(_HERE / "shell.css")
    if presenting():
        st.html(_NO_HEADER)
    state.visitor().page = current.url_path or "explore"
    with st.container(key="unseen-shell"):
        inline_component("player_script", _player_script())(key="player-script")
        answered = autosave.restore(list(_PAGES))
    with st.container(key="steady-notices"):
        if not answered:
            st.info("Waiting for this browser to hand back your work. If it does not, reload.")
            return
        if problem := autosave.problem():
            show_error(problem)
    with warmup.waiting(), input_errors():
        current.run()
    autosave.save("last")


def fragment(draw: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """As `st.fragment`, and whatever it changes in `state` is saved."""

    @wraps(draw)
    def draw_and_save(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        with input_errors():
            draw(*arguments, **keywords)
        autosave.save(f"{draw.__module__}.{draw.__name__}")

    return st.fragment(draw_and_save)


def enter() -> None:
    """Start a page. If it was run by itself, as by AppTest, go back through app.py."""
    if "shell_has_run" not in st.session_state:
        _navigation()
        st.rerun()


def presenting() -> bool:
    """Whether the address asks for the player alone, in large type."""
    return st.query_params.get("present", "0") not in ("0", "false")


def theme() -> str:
    return st.context.theme.type or "light"


def heading(title: str, lead: str = "") -> None:
    st.html(f'<div class="nms-heading"><h1>{escape(title)}</h1><p>{escape(lead)}</p></div>')


def show_error(error: InputError | str) -> None:
    st.error(plain(error), icon=":material/error:")


@contextmanager
def input_errors() -> Iterator[None]:
    """Show bad input as one message, then carry on after the block."""
    try:
        yield
    except InputError as error:
        show_error(error)
