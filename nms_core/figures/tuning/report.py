"""The whole of a tuning run as one HTML file that needs no network."""

from html import escape
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from nms_core.evaluation import breakdown
from nms_core.evaluation.error_analysis import ALARMS, MISSES, analyse_errors
from nms_core.evaluation.metrics import TITLES
from nms_core.figures.palette import LIGHT
from nms_core.figures.tuning import charts
from nms_core.figures.tuning.answer import STYLE, answer_html
from nms_core.figures.tuning.frame import CONFIG
from nms_core.figures.tuning.heat_map import heat_map
from nms_core.tuning import wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.tables import full_sweep

_PAGE_STYLE = f"""
body {{ max-width: 84rem; margin: 1.5rem auto; padding: 0 1rem; color: {LIGHT.text};
  background: {LIGHT.background}; font: 15px/1.45 system-ui, sans-serif; }}
main {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(min(32rem, 100%), 1fr));
  gap: 0 2rem; }}
main section {{ min-width: 0; overflow-x: auto; break-inside: avoid; }}
main table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
main :is(td, th) {{ padding: 0.15rem 0.6rem; text-align: right; }}
main tr {{ border-bottom: 1px solid {LIGHT.grid}; }}
main :is(td, th):first-child {{ text-align: left; }}
"""


def _section(title: str, *parts: str | go.Figure) -> str:
    shown = [
        part
        if isinstance(part, str)
        else part.to_html(CONFIG, include_plotlyjs=False, full_html=False)
        for part in parts
    ]
    return f"<section><h2>{escape(title)}</h2>{''.join(shown)}</section>"


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def _table(heads: list[str], rows: list[list[Any]]) -> str:
    head = "".join(f"<th>{escape(title)}</th>" for title in heads)
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in row) + "</tr>" for row in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _class_table(advice: Advice) -> str:
    names = ["precision", "recall", "f1", "ap"]
    rows = [
        [row["class"], row["objects"], row["misses"], row["false_alarms"]]
        + [wording.figure(name, row[name]) for name in names]
        for row in breakdown.class_rows(
            advice.evaluator, advice.evaluator.judge(advice.recommended)
        )
    ]
    return _table(["Class", "Objects", "Misses", "False alarms", *(TITLES[n] for n in names)], rows)


def _settings(advice: Advice) -> list[str]:
    sides = advice.today.keywords, advice.recommended.keywords
    rows = [["method", advice.today.method.name, advice.recommended.method.name]]
    rows += [[name, *(side.get(name, "–") for side in sides)] for name in sides[1] | sides[0]]
    parts = [_table(["Keyword", "Today", "Recommended"], rows)]
    if tried := advice.tried_per_class:
        parts.append(_paragraphs(wording.per_class_sentence(advice, tried)))
    if offer := advice.per_class:
        own = [list(pair) for pair in wording.override_texts(advice, offer).items()]
        parts.append(
            _table(["Class", "Setting"], [*own, ["Others", wording.describe(offer.settings)]])
        )
    return parts


def report(advice: Advice, title: str, credit: str = "") -> str:
    evaluator, goal, roles = advice.evaluator, advice.goal, {"Today": advice.today}
    roles["Recommended"] = advice.recommended
    grid = advice.grid_of(advice.sweep)
    swept = full_sweep(evaluator, grid)
    results = {role: analyse_errors(evaluator, settings) for role, settings in roles.items()}
    lowest = grid.thresholds[0]
    curves = {
        role: breakdown.curve(evaluator, settings, lowest) for role, settings in roles.items()
    }
    points = {"Today": advice.today_metrics, "Recommended": advice.metrics}
    bands = breakdown.crowding(evaluator, advice.recommended["class_aware"])
    objects, *found = breakdown.by_crowding(evaluator, bands, *results.values())
    misses = {role: result.miss_totals() for role, result in results.items()}
    alarms = {role: result.alarm_totals() for role, result in results.items()}
    sections = [
        _section(
            f"{grid.title}: every setting",
            heat_map(grid, swept, goal, advice.plateau(swept), roles, clickable=False),
        ),
        _section("Each method at its best", charts.ranking_chart(advice)),
        _section(
            "Why objects are missed (false negatives)",
            charts.causes_chart([cause.title for cause in MISSES.values()], misses),
            _paragraphs(wording.ceiling_sentence(evaluator, results["Recommended"])),
        ),
        _section(
            "Why false alarms (false positives) arise",
            charts.causes_chart([cause.title for cause in ALARMS.values()], alarms),
        ),
        _section("Precision and recall", charts.precision_recall_chart(curves, points)),
        _section(
            "Recall by crowding",
            charts.crowding_chart(objects, dict(zip(roles, found, strict=True))),
        ),
        _section("Settings in full", *_settings(advice)),
        _section("Classes, under the recommendation", _class_table(advice)),
    ]
    heading = escape(f"NMS settings for {title}")
    return (
        f'<!doctype html><html lang="en-GB"><head><meta charset="utf-8"><title>{heading}</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{STYLE.read_text(encoding='utf-8')}{_PAGE_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head><body><h1>{heading}</h1>"
        + _paragraphs(f"Goal: {goal.text}. Today: {wording.describe(advice.today)}.")
        + answer_html(advice)
        + _paragraphs(*advice.notes)
        + f"<main>{''.join(sections)}</main>"
        + _paragraphs(credit, "Made with NMS Explorer.")
        + "</body></html>"
    )
