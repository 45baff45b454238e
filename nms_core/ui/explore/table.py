"""The boxes as an editable table, for exact values."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
import streamlit as st

from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.model.wording import box_name
from nms_core.player import editing
from nms_core.ui import shell, state

_SIDES = ("x1", "y1", "x2", "y2")
_MOST_CELLS = 500_000


@dataclass
class _Table:
    """The editor keeps its place only while it is given the same rows, and reports all changes."""

    given: Detections
    made: Detections
    key: str


def _score_columns(detections: Detections) -> dict[str, int]:
    if detections.scores.ndim == 1:
        return {"score": 0}
    labels = range(detections.scores.shape[1])
    return {f"score {n}: {detections.class_name(n)}": n for n in labels}


def _columns(detections: Detections) -> dict[str, Any]:
    count = len(detections)
    columns: dict[str, Any] = {"box": np.array([box_name(row) for row in range(count)], str)}
    columns |= zip(_SIDES, detections.boxes.T, strict=True)
    if detections.scores.ndim == 1:
        names = np.array([detections.class_name(label) for label in detections.labels], str)
        columns |= {"score": detections.scores, "class": names}
    else:
        columns |= zip(_score_columns(detections), detections.scores.T, strict=True)
    objectness = detections.objectness
    return columns | {"objectness": np.ones(count) if objectness is None else objectness}


def with_changes(detections: Detections, changes: dict[str, Any], size: editing.Size) -> Detections:
    """Apply what `st.data_editor` reports. An emptied cell keeps its value."""
    rows = {int(row): cells for row, cells in changes["edited_rows"].items()}
    for cells in changes["added_rows"]:
        rows[len(detections)] = cells
        detections = editing.added(detections, _first_box(size), size)
    for row, given in rows.items():
        cells = {name: value for name, value in given.items() if value is not None}
        if cells.keys() & set(_SIDES):
            box = [cells.get(side, detections.boxes[row, at]) for at, side in enumerate(_SIDES)]
            detections = editing.moved(detections, row, box, size)
        for name, label in _score_columns(detections).items():
            if name in cells:
                detections = editing.rescored(detections, row, label, cells[name])
        if "class" in cells:
            detections = editing.reclassed(detections, row, 0, cells["class"])
        if "objectness" in cells:
            detections = editing.with_objectness(detections, row, cells["objectness"])
    return detections.take(np.delete(np.arange(len(detections)), changes["deleted_rows"]))


def _first_box(size: editing.Size) -> list[float]:
    return [0, 0, size[0] / 4, size[1] / 4]


def _editor() -> None:
    import pandas as pd

    scene = state.scene()
    detections, size = scene.detections, (scene.width, scene.height)
    if detections.scores.size + detections.boxes.size > _MOST_CELLS:
        raise InputError(f"This scene is too large for a table of {_MOST_CELLS:,} cells.")
    table = st.session_state.get("explore_table")
    if table is None or table.made is not detections or table.key not in st.session_state:
        table = st.session_state["explore_table"] = _Table(detections, detections, uuid4().hex)
    corners = zip(_SIDES, _first_box(size), strict=True)
    st.caption("Double-click a cell to change it. Select rows on the left to delete them.")
    st.data_editor(
        pd.DataFrame(_columns(table.given)),
        key=table.key,
        num_rows="dynamic",
        hide_index=True,
        disabled=["box"],
        row_height=28,
        column_config={side: st.column_config.NumberColumn(default=at) for side, at in corners},
    )
    changes = st.session_state[table.key]
    if any(changes.values()):
        table.made = with_changes(table.given, changes, size)
        state.set_scene(replace(scene, detections=table.made))


def box_table() -> None:
    menu = st.popover("Boxes", icon=":material/table:", key="explore-boxes", on_change="rerun")
    if menu.open:
        with menu, st.container(width=640, key="steady-table"), shell.input_errors():
            _editor()
