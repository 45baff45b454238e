"""The methods side by side, and the result by class and by crowding."""

from functools import partial

import streamlit as st

from nms_core.evaluation import breakdown
from nms_core.evaluation.metrics import COUNT_TITLES, TITLES
from nms_core.figures.tuning import charts
from nms_core.tuning import wording
from nms_core.ui import shell
from nms_core.ui.data.memory import identity
from nms_core.ui.tune.evidence import Evidence, show


def show_methods(evidence: Evidence) -> None:
    advice, theme = evidence.advice, shell.theme()
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Each method at its best", anchor=False)
        show(charts.ranking_chart(advice, theme, 380), "tune-ranking", "The methods, ranked")
        st.caption(
            "Each stands at the middle of its own plateau: point at one for its settings. Another"
            " method is recommended over today's only if it wins convincingly, image for image."
        )
    lowest = advice.grids[0].thresholds[0]
    wanted = {role: (settings, lowest) for role, settings in evidence.roles.items()}
    for sweep in advice.ranking():
        if sweep is not advice.sweep:
            wanted[sweep.settings.method.title] = sweep.settings, sweep.grid.thresholds[0]

    def curves() -> dict[str, breakdown.Curve]:
        return {name: breakdown.curve(advice.evaluator, *what) for name, what in wanted.items()}

    with right:
        st.subheader("Precision and recall", anchor=False)
        key = tuple((name, identity(settings), low) for name, (settings, low) in wanted.items())
        with st.spinner("Ranking every box"):
            lines = evidence.once("curves", key, curves)
        points = {role: advice.metrics_of(settings) for role, settings in evidence.roles.items()}
        figure = charts.precision_recall_chart(lines, points, theme, 380)
        show(figure, "tune-curves", "Precision against recall")
        st.caption(
            "Each curve follows the score threshold down, with all classes pooled; the marker is"
            " the threshold chosen. Click a method in the legend to add its curve."
        )


def _class_table(evidence: Evidence) -> None:
    evaluator, settings = evidence.advice.evaluator, evidence.settings
    rows = evidence.once(
        "classes",
        identity(settings),
        lambda: breakdown.class_rows(evaluator, evaluator.judge(settings)),
    )
    columns = {"class": st.column_config.TextColumn("Class")}
    for name in "objects", "misses", "false_alarms":
        title = name.replace("_", " ").capitalize()
        columns[name] = st.column_config.NumberColumn(title, help=COUNT_TITLES.get(name))
    for name in "precision", "recall", "f1", "ap", "ap50":
        columns[name] = st.column_config.NumberColumn(TITLES[name], format="%.3f")
    st.dataframe(
        rows,
        column_order=list(columns),
        column_config=columns,
        hide_index=True,
        placeholder="–",
        height=min(35 * len(rows) + 38, 318),
        alt="Metrics by class",
    )
    if tried := evidence.advice.tried_per_class:
        sentence = wording.per_class_sentence(evidence.advice, tried)
        st.caption(f"{sentence} See Export." if evidence.advice.per_class else sentence)


def show_classes(evidence: Evidence) -> None:
    evaluator = evidence.advice.evaluator
    with st.container(horizontal=True, vertical_alignment="center"):
        evidence.switch()
    left, right = st.columns([11, 9], gap="large")
    with left:
        st.subheader("By class", anchor=False)
        _class_table(evidence)
    with right:
        st.subheader("Recall by crowding", anchor=False)
        aware = evidence.settings["class_aware"]
        bands = evidence.once("crowding", aware, partial(breakdown.crowding, evaluator, aware))
        objects, *found = breakdown.by_crowding(
            evaluator, bands, *map(evidence.errors, evidence.pair.values())
        )
        figure = charts.crowding_chart(
            objects, dict(zip(evidence.pair, found, strict=True)), shell.theme()
        )
        show(figure, "tune-crowding", "Recall by how crowded an object is")
        two = "two objects of one class" if aware else "two objects"
        st.caption(f"NMS takes {two} for one when their boxes overlap by more than its threshold.")
