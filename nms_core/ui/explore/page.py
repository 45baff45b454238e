"""What NMS is for, a toolbar, the method's idea, and the player."""

from functools import partial
from html import escape
from pathlib import Path

import streamlit as st

from nms_core.lessons.index import lesson_query
from nms_core.methods import METHODS
from nms_core.model import Scene
from nms_core.player.payload import PlayerOptions
from nms_core.ui import shell, state
from nms_core.ui.components import component
from nms_core.ui.explore.sources import scene_menu
from nms_core.ui.open_scene import Origin
from nms_core.ui.player import edit_open_scene
from nms_core.ui.replacing import replace_scene
from nms_core.ui.settings import method_buttons, settings_controls
from nms_core.ui.share import share_control

_HERE = Path(__file__).parent
_PURPOSE = (
    "A detector finds each object several times; <b>non-maximum suppression (NMS)</b> keeps the"
    " best box for each and drops the duplicates."
)


def open_at(scene: Scene, step: int | None = None, row: int | None = None) -> None:
    """Go to Explore with an input row selected: at `step` (from 1), or where it was settled."""
    page, query = state.visitor().page, st.query_params.to_dict()
    origin = Origin(page, query, None if row is None else int(row))
    replace_scene(scene, partial(shell.go, "explore"), step=step, origin=origin)


def _settings_menu() -> None:
    menu = st.popover("Settings", icon=":material/tune:", key="explore-settings", on_change="rerun")
    if not menu.open:
        return
    opened = state.current()
    with menu, st.container(width=460, gap="xsmall", key="steady-settings"):
        st.caption(f"Every setting of {opened.settings.method.title}, as an exact value.")
        opened.set_settings(settings_controls(opened.settings, key="explore-setting"))
        st.button(
            "Back to the defaults", icon=":material/restart_alt:", on_click=opened.reset_settings
        )


def _box_table() -> None:
    menu = st.popover("Boxes", icon=":material/table:", key="explore-boxes", on_change="rerun")
    if menu.open:
        with menu, st.container(width=680):
            component(_HERE / "table.js")(key="steady-table")


def _toolbar() -> None:
    with st.container(horizontal=True, gap="xsmall", key="steady-toolbar"):
        if origin := state.current().origin:
            st.page_link(
                shell.page(origin.page),
                label=f"Back to {origin.page.title()}",
                icon=":material/arrow_back:",
                query_params=origin.query,
            )
        scene_menu()
        method_buttons(state.scene().method, state.current().set_method, key="explore-method")
        st.space("stretch")
        _settings_menu()
        _box_table()
        with st.container(width="content"):
            share_control()


def _idea() -> None:
    method = METHODS[state.scene().method]
    with st.container(horizontal=True, gap="xxsmall", key="steady-idea"):
        st.html(
            f"<p><b>{escape(method.title)}.</b> {escape(method.about.idea)}</p>", width="content"
        )
        st.page_link(
            shell.page("learn"), label="Open its lesson", query_params=lesson_query(method.name)
        )


@shell.fragment
def _player() -> None:
    origin = state.current().origin
    row = origin.row if origin else None
    edit_open_scene(
        PlayerOptions(
            sliders=True,
            editable=not shell.presenting(),
            step=state.opening_step(),
            select=row,
            truth=row is not None,
        )
    )


def show() -> None:
    st.html(_HERE / "explore.css")
    with st.container(gap="xsmall", key="explore-presenting" if shell.presenting() else "explore"):
        if not shell.presenting():
            st.html(f'<p class="nms-purpose">{_PURPOSE}</p>')
            _toolbar()
            _idea()
        _player()
