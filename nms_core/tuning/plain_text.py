"""Advice and metrics laid out for a terminal."""

from nms_core.evaluation.metrics import COUNT_TITLES, TITLES, Metrics
from nms_core.tuning import wording
from nms_core.tuning.goals import Goal
from nms_core.tuning.recommendation import Recommendation


def metrics_table(goal: Goal | None, sides: dict[str, Metrics]) -> list[str]:
    """Lines of plain text: a row for each metric, a column for each side."""
    rows = [["", *sides]]
    if goal and goal.name == "cost":
        rows.append(
            [goal.metric_title, *(wording.figure("cost", goal.of(one)) for one in sides.values())]
        )
    for name, title in TITLES.items():
        rows.append([title, *(wording.figure(name, one[name]) for one in sides.values())])
    for name, title in COUNT_TITLES.items():
        rows.append([title, *(f"{one[name]:,.0f}" for one in sides.values())])
    return aligned_rows(rows)


def aligned_rows(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        title.ljust(first)
        + "".join(f"  {cell:>{w}}" for cell, w in zip(cells, widths, strict=True))
        for title, *cells in rows
    ]


def summary(advice: Recommendation, flags: str = "") -> str:
    """The cards as plain text."""
    said = [
        f"{wording.headline(advice)}. {wording.gain_sentence(advice)}",
        wording.floor_sentence(advice),
        wording.test_sentence(advice),
        wording.missing_labels_sentence(advice),
        wording.plateau_sentence(advice),
    ]
    sides = {"Today": advice.today_metrics, "Recommended": advice.metrics}
    lines = [
        f"Goal: {advice.goal.text}",
        f"Set:   {wording.describe(advice.recommended)}",
        *([f"       {flags}"] if flags else []),
        f"Today: {wording.describe(advice.today)}",
        "",
        *filter(None, said),
        "",
        *metrics_table(advice.goal, sides),
        "",
        wording.judging_sentence(advice.evaluator),
    ]
    if offer := advice.per_class:
        lines += ["", wording.per_class_sentence(advice, offer)]
        lines += [
            f"  {name}: {text}" for name, text in wording.override_texts(advice, offer).items()
        ]
        lines.append(f"  all others: {wording.describe(offer.settings)}")
    return "\n".join(lines)
