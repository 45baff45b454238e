"""What the player is measured against: a Streamlit fragment that redraws four Plotly charts.

It is given every advantage: the same kernels, a cached trace and no collection between reruns.
"""

import sys
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from streamlit.web import cli

from nms_core.formats.scene import from_bytes
from nms_core.geometry import iou_matrix
from nms_core.methods import configure
from nms_core.trace import record


@st.cache_resource
def prepared(path: str):
    detections = from_bytes(Path(path).read_bytes()).detections
    trace = record(detections, configure())
    return trace, trace.decay(trace.pairs()).cells, iou_matrix(detections.boxes, detections.boxes)


def charts(path: str, step: int):
    trace, cells, overlaps = prepared(path)
    state, order = trace.state(step % len(trace.steps)), trace.order(step % len(trace.steps))
    outlines = []
    for fate in np.unique(state.fates):
        x1, y1, x2, y2 = state.boxes[state.fates == fate].T
        gap = np.full(len(x1), np.nan)
        xs, ys = np.array([[x1, x2, x2, x1, x1, gap], [y1, y1, y2, y2, y1, gap]])
        outlines.append(go.Scatter(x=xs.T.ravel(), y=ys.T.ravel(), mode="lines"))
    decay, written = np.ones_like(overlaps), cells.step <= step % len(trace.steps)
    decay[cells.by[written], cells.box[written]] = cells.weight[written]
    matrices = [go.Heatmap(z=matrix[np.ix_(order, order)]) for matrix in (overlaps, decay)]
    return outlines, *matrices, go.Bar(y=state.scores[order] * (state.fates[order] < 2))


@st.fragment
def show(path: str) -> None:
    step = st.session_state["step"] = st.session_state.get("step", 0) + st.button("Next step")
    for at, (column, data) in enumerate(zip(st.columns(4), charts(path, step), strict=True)):
        figure = go.Figure(data, {"title": {"text": str(step)}, "showlegend": False})
        column.plotly_chart(figure, key=f"chart{at}")


if st.runtime.exists():
    st.set_page_config(layout="wide")
    show(sys.argv[1])
elif __name__ == "__main__":
    *_, port, path = sys.argv
    options = {
        "server.address": "127.0.0.1",
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
        "runner.postScriptGC": "false",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    cli.main(["run", __file__, *flags, path], standalone_mode=False)
