"""The box × method table, a page at a time."""

from pathlib import Path
from typing import Any

import streamlit as st

from nms_core.comparison import Agreement, Cell, Comparison
from nms_core.figures.fates import style_name
from nms_core.figures.palette import palette
from nms_core.model.wording import number
from nms_core.trace import Fate
from nms_core.ui import shell
from nms_core.ui.components import component

_SCRIPT = Path(__file__).with_name("table.js")
_PAGE = "compare-page"
_ROWS_PER_PAGE = 20
_SHORT = {Fate.DECAYED: "dropped", Fate.TOO_LOW: "score too low"}


def _cell(cell: Cell, score: float) -> dict[str, Any]:
    colours = palette(shell.theme())
    if cell.fate is None:
        return {"symbol": "–", "colour": colours.muted, "text": "another class"}
    style = colours.fates[style_name(cell.fate)]
    text = _SHORT.get(cell.fate, cell.fate.text)
    if cell.score is not None:
        text += f" {'at' if cell.score == score else '↓'} {number(cell.score)}"
    return {"symbol": style.symbol, "colour": style.colour, "text": text}


def show_table(comparison: Comparison) -> None:
    pages = max(1, -(-len(comparison) // _ROWS_PER_PAGE))
    if st.session_state.get(_PAGE, 1) > pages:
        del st.session_state[_PAGE]
    page = st.session_state.get(_PAGE, 1)
    per_row = max(trace.per_row for trace in comparison.traces)
    named = per_row == 1 and len(set(comparison.traces[0].labels.tolist())) > 1
    rows = [
        {
            "row": row.entry // per_row,
            "label": row.entry % per_row if per_row > 1 else None,
            "name": row.name,
            "detail": f"{row.class_name} {number(row.score)}" if named else number(row.score),
            "differs": row.agreement != Agreement.SAME,
            "cells": [_cell(cell, row.score) for cell in row.cells],
            "reason": row.reason,
        }
        for row in comparison.rows((page - 1) * _ROWS_PER_PAGE, page * _ROWS_PER_PAGE)
    ]
    data = {"titles": comparison.titles, "rows": rows}
    component(_SCRIPT)(key="steady-compare-table", data=data)
    if pages > 1:
        st.pagination(pages, key=_PAGE)
