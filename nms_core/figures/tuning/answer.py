"""The answer as three cards of HTML: what to set, whether the gain is real, what it costs."""

from html import escape
from pathlib import Path

from nms_core.evaluation.metrics import TITLES
from nms_core.figures.palette import palette
from nms_core.tuning import wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.recommendation import Verdict

STYLE = Path(__file__).with_suffix(".css")


def _what_to_set(advice: Advice) -> str:
    ranges = wording.plateau_ranges(advice.sweep, advice.recommended)
    values = "".join(
        f'<div><dt>{label}</dt><dd class="big">{value}</dd>'
        + (f"<dd>as good: {ranges[label]}</dd>" if label in ranges else "")
        + "</div>"
        for label, value in wording.main_values(advice.recommended).items()
    )
    needless = advice.verdict in (Verdict.NOISE, Verdict.WORSE) and not advice.unchanged
    title = "What to set" + ": today's will do, or else" * needless
    return (
        f'<h2>{title}</h2><p class="lead">{escape(advice.sweep.grid.title)}</p>'
        f'<dl>{values}</dl><p class="aside">{escape(wording.search_sentence(advice))}</p>'
    )


def _interval(advice: Advice) -> str:
    """The gain and its interval on a line, on which today's settings are the upright."""
    gain = advice.gain
    if gain is None or advice.unchanged or advice.verdict is Verdict.OUT_OF_REACH:
        return ""
    left, right = min(gain.low, 0), max(gain.high, 0)

    def at(value: float) -> float:
        return 100 * (value - left) / (right - left) if right > left else 50

    return (
        f'<div class="gain"><span class="big">{wording.change_of(advice.goal, gain)[0]}'
        f" <small>{wording.lower_first(advice.goal.metric_title)}</small></span>"
        '<div class="scale" aria-hidden="true"><div class="axis"></div>'
        f'<div class="span" style="left: {at(gain.low):.1f}%;'
        f' width: {at(gain.high) - at(gain.low):.1f}%"></div>'
        f'<div class="dot" style="left: {at(gain.estimate):.1f}%"></div>'
        f'<div class="zero" style="left: {at(0):.1f}%"></div>'
        f'<div class="tick" style="left: {at(0):.1f}%">today</div></div></div>'
    )


def _cost(advice: Advice) -> str:
    own = advice.goal.name if advice.goal.name in ("ap", "count_error") else "f1"
    names = ["precision", "recall", own]
    heads = ["Misses", "False alarms", *(TITLES[name] for name in names)]
    rows = "".join(
        f'<tr><th scope="row">{role}</th><td>{metrics.misses:,.0f}</td>'
        f"<td>{metrics.false_alarms:,.0f}</td>"
        + "".join(f"<td>{wording.figure(name, getattr(metrics, name))}</td>" for name in names)
        + "</tr>"
        for role, metrics in (("Today", advice.today_metrics), ("Recommended", advice.metrics))
    )
    head = "".join(f'<th scope="col">{title}</th>' for title in heads)
    return (
        f'<h2>What it costs</h2><p class="lead">{wording.cost_sentence(advice)}</p>'
        f"<table><thead><tr><td></td>{head}</tr></thead><tbody>{rows}</tbody></table>"
        f'<p class="aside">{wording.judging_sentence(advice.evaluator)}</p>'
    )


def answer_html(advice: Advice, theme: str = "light") -> str:
    colours, verdict = palette(theme), advice.verdict
    good = verdict in (Verdict.REAL, Verdict.REACHES_FLOOR)
    variables = {"accent": colours.accent, "muted": colours.muted}
    variables["tone"] = colours.accent if good else colours.muted
    style = "; ".join(f"--{name}: {colour}" for name, colour in variables.items())
    gain = (
        f'<h2>Is the gain real?</h2><p class="lead">{escape(wording.headline(advice))}</p>'
        f"{_interval(advice)}<p>{escape(wording.gain_sentence(advice))}</p>"
    )
    cards = "".join(f"<section>{c}</section>" for c in (_what_to_set(advice), gain, _cost(advice)))
    return f'<div class="nms-answer" data-testid="nms-answer" style="{style}">{cards}</div>'
