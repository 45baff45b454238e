"""Hits, duplicates, false alarms and misses, in a line for each run."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import streamlit as st

from nms_core.addresses.lanes import titles
from nms_core.evaluation import MATCHING_IOU
from nms_core.figures.palette import palette
from nms_core.lessons.marking import PLURALS, matches, tally
from nms_core.model import Scene
from nms_core.trace import Trace
from nms_core.ui import shell

_STYLES = Path(__file__).with_name("tallies.css").read_text(encoding="utf-8")


def show_tallies(
    scene: Scene, traces: Sequence[Trace], matching_iou: float = MATCHING_IOU.default
) -> None:
    styles = palette(shell.theme()).outcomes
    headings = "".join(
        f'<th scope="col"><span aria-hidden="true" style="color: {styles[key].colour}">'
        f"{styles[key].symbol}</span>&nbsp;{plural.capitalize()}</th>"
        for key, plural in PLURALS.items()
    )
    rows = []
    for title, trace in zip(titles([trace.settings for trace in traces]), traces, strict=True):
        counts = tally(matches(scene, trace.settings, trace.result, matching_iou))
        cells = "".join(f"<td>{f'<b>{count:,}</b>' if count else 0}</td>" for count in counts)
        rows.append(f'<tr><th scope="row">{escape(title)}</th>{cells}</tr>')
    st.html(
        f'<style>{_STYLES}</style><table class="nms-tallies" data-testid="nms-tallies"><thead><tr>'
        f'<th scope="col">Final result, at matching IoU {matching_iou:g}</th>{headings}</tr>'
        f"</thead><tbody>{''.join(rows)}</tbody></table>"
    )
