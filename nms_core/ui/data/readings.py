"""Where a file can be read in several ways: each reading on the photo, and a column picker."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from nms_core.data import Workspace
from nms_core.data.scenes import reading_scene
from nms_core.formats import COLUMN_ROLES, TablePreview, UnclearReading
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import counted
from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.loading import add, read_into
from nms_core.ui.data.manifest import TEST_TRUTH, TRUTH, FileRequest
from nms_core.ui.data.memory import remembered
from nms_core.ui.data.preview import draw
from nms_core.ui.text import plain

_ACROSS = 3  # readings side by side
_SHOWN_ROWS = 4
_OPEN_ROLES = {"x": "x (edge or centre)", "y": "y (edge or centre)"}
_MOST_COLUMNS = 40  # with a picker each; any others keep their role


def _answered(request: FileRequest, name: str, answer: Mapping[str, Any]) -> FileRequest:
    """The request with an answer that holds for this one file."""
    answers = {**request.options.get("answers", {}), name: dict(answer)}
    return request._replace(options={**request.options, "answers": answers})


def _outcome(request: FileRequest) -> tuple[Scene, str] | InputError:
    """One image and a summary of what the request would read, or why it cannot be read."""
    sets = current.sets()

    def read() -> tuple[Scene, str] | InputError:
        try:
            made = read_into(sets, request)
        except InputError as error:
            return error.with_traceback(None)
        if request.role in (TRUTH, TEST_TRUTH):
            alone = Workspace(given_truth=made.given_truth, photos=made.photos)
        else:
            alone = Workspace(made.given_candidates, photos=made.photos)
        side = alone.given_truth or alone.candidates
        summary = f"{counted(len(side.items), 'box')} on {counted(len(side), 'image')}."
        return alone.scene(alone.opening_image), summary

    return remembered(sets, "tried", request.key, read, most=3)


def _column_roles(table: TablePreview, key: str) -> list[str]:
    roles, words = list(table.columns), {**COLUMN_ROLES, **_OPEN_ROLES}
    with st.container(horizontal=True, gap="xsmall"):
        for at, role in enumerate(roles[:_MOST_COLUMNS]):
            with st.container(width=172, border=True, gap="xsmall"):
                roles[at] = st.selectbox(
                    plain(table.header[at]) if at < len(table.header) else f"Column {at + 1}",
                    list(words),
                    list(words).index(role),
                    words.__getitem__,
                    key=f"{key}-{at}",
                )
                cells = [row[at][:16] for row in table.rows[:_SHOWN_ROWS] if at < len(row)]
                st.text("\n".join(cells))
    return roles


@shell.fragment
def pick_columns(request: FileRequest, table: TablePreview) -> None:
    """A role for each column, and what the file then says."""
    key = f"columns-{abs(hash((request.key, table.name)))}"
    pickers, preview = st.columns([3, 2], gap="medium")
    with pickers:
        roles = _column_roles(table, key)
    request = _answered(request, table.name, {"columns": ",".join(roles)})
    with preview:
        with st.spinner("Reading"):
            outcome = _outcome(request)
        if isinstance(outcome, InputError):
            st.info(plain(getattr(outcome, "question", outcome)), icon=":material/table:")
        else:
            draw(outcome[0], f"{key}-preview", most=30, height=260)
            st.caption(outcome[1])
        # A question that is left, about the boxes' convention or another file, is asked next.
        settled = not isinstance(outcome, InputError) or (
            isinstance(outcome, UnclearReading) and (outcome.readings or outcome.name != table.name)
        )
        if st.button("Use these columns", type="primary", disabled=not settled, key=f"{key}-use"):
            add(request)
            st.rerun()


def _show_readings(request: FileRequest, unclear: UnclearReading) -> None:
    scenes = [reading_scene(reading, unclear.photos) for reading in unclear.readings]
    blank = [scene for scene in scenes if scene and scene.photo is None]
    width = max((scene.width for scene in blank), default=0)
    height = max((scene.height for scene in blank), default=0)
    for first in range(0, len(unclear.readings), _ACROSS):
        columns = st.columns(min(len(unclear.readings), _ACROSS))
        for at, (column, reading) in enumerate(
            zip(columns, unclear.readings[first:], strict=False), first
        ):
            with column, st.container(border=True):
                if scene := scenes[at]:
                    if scene.photo is None:  # blank canvases share one scale
                        scene = replace(scene, width=width, height=height)
                    draw(scene, f"data_reading_{at}", 30, 260)
                if st.button(f"Use {plain(reading.title)}", key=f"data_use_{at}", width="stretch"):
                    earlier = request.options.get("answers", {}).get(unclear.name, {})
                    add(_answered(request, unclear.name, {**earlier, **reading.options}))
                    st.rerun()


def _cancel() -> None:
    current.use_sets(replace(current.sets(), waiting=None))


def ask_about(request: FileRequest) -> None:
    """The question that files are waiting on. Photos that arrive meanwhile may settle it."""
    with st.spinner("Drawing each reading"):
        unclear = _outcome(request)
    if not isinstance(unclear, UnclearReading):
        _cancel()
        add(request)
        st.rerun()
    hint = "Choose the reading in which the boxes fit the objects."
    if not unclear.readings:
        hint = "Say what each column holds."
    elif not len(unclear.photos):
        hint += " Adding the photos makes that easier."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"{plain(unclear.question)} {hint}", icon=":material/help:")
        st.button("Cancel", on_click=_cancel, help="Keep what was loaded before.")
    _show_readings(request, unclear)
    if unclear.table:
        with st.expander("Name the columns yourself", expanded=not unclear.readings):
            pick_columns(request, unclear.table)
