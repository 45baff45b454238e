"""Hits, duplicates, false alarms and misses, in a line for each run."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np
import streamlit as st

from nms_core.addresses.lanes import titles
from nms_core.evaluation import Outcome
from nms_core.figures.palette import palette
from nms_core.lessons.marking import PLURALS, Tally, matches, tally
from nms_core.methods import Settings, run
from nms_core.model import Scene
from nms_core.model.wording import setting
from nms_core.trace import Trace
from nms_core.ui import shell

_STYLES = Path(__file__).with_name("tallies.css").read_text(encoding="utf-8")


class Judged(NamedTuple):
    threshold: float | None
    counts: Tally

    @property
    def f1(self) -> float:
        hits, *mistakes = self.counts
        return 2 * hits / (2 * hits + sum(mistakes)) if hits else 0.0


def _roundest_between(low: float, high: float) -> float:
    middle = (low + high) / 2
    return next((r for r in (round(middle, n) for n in range(1, 17)) if low < r < high), middle)


def at_best_threshold(scene: Scene, settings: Settings, matching_iou: float) -> Judged:
    """The score threshold with the highest F1, whatever the run's own.

    Boxes are matched by falling score, so each threshold's outcomes are the first of the lowest's.
    """
    own, usual = settings["score_threshold"], settings.method.default_score_threshold
    floor = None if own is None or usual is None else min(own, usual)
    lowest = settings.changed(score_threshold=floor)
    result = run(scene.detections, lowest)
    found, scores = matches(scene, lowest, result, matching_iou), result.scores
    whole = tally(found)
    if not whole.hits:
        return Judged(floor, whole)
    kinds = Outcome.HIT, Outcome.DUPLICATE, Outcome.FALSE_ALARM
    hits, duplicates, false_alarms = (np.cumsum(found.outcomes == kind) for kind in kinds)
    objects = whole.hits + whole.misses
    f1 = 2 * hits / (hits + duplicates + false_alarms + objects)
    f1[:-1][scores[:-1] == scores[1:]] = -1  # no threshold parts equal scores
    last = int(f1.argmax())
    counts = Tally(
        *map(int, (hits[last], duplicates[last], false_alarms[last], objects - hits[last]))
    )
    if last == len(scores) - 1:
        return Judged(floor, counts)
    return Judged(_roundest_between(float(scores[last + 1]), float(scores[last])), counts)


def _line(title: str, judged: Judged) -> str:
    threshold = "no score threshold"
    if judged.threshold is not None:
        threshold = f"score threshold {setting(judged.threshold)}"
    counts = "".join(f"<td>{f'<b>{count:,}</b>' if count else 0}</td>" for count in judged.counts)
    heading = f'<th scope="row"><span>{escape(title)}</span><small>{threshold}</small></th>'
    return f'<tr>{heading}{counts}<td class="f1">{judged.f1:.2f}</td></tr>'


def show_tallies(scene: Scene, traces: Sequence[Trace], matching_iou: float, at_best: bool) -> None:
    styles = palette(shell.theme()).outcomes
    headings = "".join(
        f'<th scope="col"><span aria-hidden="true" style="color: {styles[key].colour}">'
        f"{styles[key].symbol}</span> {plural.capitalize()}</th>"
        for key, plural in PLURALS.items()
    )
    lines = []
    for title, trace in zip(titles([trace.settings for trace in traces]), traces, strict=True):
        if at_best:
            judged = at_best_threshold(scene, trace.settings, matching_iou)
        else:
            counts = tally(matches(scene, trace.settings, trace.result, matching_iou))
            judged = Judged(trace.settings["score_threshold"], counts)
        lines.append(_line(title, judged))
    st.html(
        f'<style>{_STYLES}</style><table class="nms-tallies" data-testid="nms-tallies"><thead><tr>'
        f'<th scope="col">Method</th>{headings}<th scope="col">F1</th></tr>'
        f"</thead><tbody>{''.join(lines)}</tbody></table>"
    )
