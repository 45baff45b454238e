"""The answer as three cards of HTML: what to set, whether the gain is real, what it costs."""

from html import escape
from pathlib import Path

from nms_core.evaluation.metrics import COUNT_TITLES, TITLES, Metrics
from nms_core.figures.palette import palette
from nms_core.tuning import wording
from nms_core.tuning.parameter_grids import variant_title
from nms_core.tuning.recommendation import Recommendation, Verdict

STYLE = Path(__file__).with_suffix(".css")


def _paragraphs(*texts: str, kind: str = "") -> str:
    return "".join(f'<p class="{kind}">{escape(text)}</p>' for text in texts if text)


def _what_to_set(advice: Recommendation) -> str:
    ranges = wording.plateau_ranges(advice.sweep, advice.recommended)
    values = "".join(
        f'<div><dt>{label}</dt><dd class="big">{value}</dd>'
        + (f"<dd>as good: {ranges[label]}</dd>" if label in ranges else "")
        + "</div>"
        for label, value in wording.main_values(advice.recommended).items()
    )
    return (
        f"<h2>{wording.choice_title(advice)}</h2>"
        + _paragraphs(variant_title(advice.recommended), kind="lead")
        + f"<dl>{values}</dl>"
        + _paragraphs(wording.search_sentence(advice), kind="aside")
    )


def _interval(advice: Recommendation) -> str:
    """The gain and its interval on a line, on which today's settings are the upright."""
    gain = advice.gain
    if gain is None or advice.unchanged or advice.verdict is Verdict.OUT_OF_REACH:
        return ""
    sign = -1 if advice.goal.lower_is_better else 1  # the line runs as the printed change does
    low, high = sorted([sign * gain.low, sign * gain.high])
    left, right = min(low, 0), max(high, 0)

    def at(value: float) -> float:
        return 100 * (value - left) / (right - left) if right > left else 50

    return (
        f'<div class="gain"><span class="big">{wording.change_of(advice.goal, gain)[0]}'
        f" <small>{wording.lower_first(advice.goal.metric_title)}</small></span>"
        '<div class="scale" aria-hidden="true"><div class="axis"></div>'
        f'<div class="span" style="left: {at(low):.1f}%;'
        f' width: {at(high) - at(low):.1f}%"></div>'
        f'<div class="dot" style="left: {at(sign * gain.estimate):.1f}%"></div>'
        f'<div class="zero" style="left: {at(0):.1f}%"></div>'
        f'<div class="tick" style="left: {at(0):.1f}%">today</div></div></div>'
    )


def _gain(advice: Recommendation) -> str:
    sentences = wording.gain_sentence, wording.floor_sentence, wording.test_sentence
    return (
        "<h2>Is the gain real?</h2>"
        + _paragraphs(wording.headline(advice), kind="lead")
        + _interval(advice)
        + _paragraphs(*(sentence(advice) for sentence in sentences))
    )


def _cost(advice: Recommendation) -> str:
    goal = advice.goal

    def figures(metrics: Metrics) -> dict[str, str]:
        counts = {COUNT_TITLES[n]: f"{metrics[n]:,.0f}" for n in ("misses", "false_alarms")}
        shares = {TITLES[n]: wording.figure(n, metrics[n]) for n in ("precision", "recall")}
        if goal.held:
            return counts | shares | {TITLES["f1"]: wording.figure("f1", metrics.f1)}
        return counts | shares | {goal.metric_title: wording.figure(goal.name, goal.of(metrics))}

    today, recommended = figures(advice.today_metrics), figures(advice.metrics)
    rows = "".join(
        f'<tr><th scope="row">{title}</th><td>{today[title]}</td><td>{figure}</td></tr>'
        for title, figure in recommended.items()
    )
    return (
        "<h2>What it costs</h2>"
        + _paragraphs(wording.cost_sentence(advice), kind="lead")
        + '<table><thead><tr><td></td><th scope="col">Today</th><th scope="col">Recommended</th>'
        + f"</tr></thead><tbody>{rows}</tbody></table>"
    )


def answer_html(advice: Recommendation, theme: str = "light", name: str = "nms-answer") -> str:
    """`name` is its test id."""
    colours = palette(theme)
    good = advice.verdict in (Verdict.REAL, Verdict.REACHES_FLOOR, Verdict.SAFER)
    variables = {"accent": colours.accent, "muted": colours.muted}
    variables["tone"] = colours.accent if good else colours.muted
    style = "; ".join(f"--{name}: {colour}" for name, colour in variables.items())
    judging = _paragraphs(wording.judging_sentence(advice.evaluator), kind="aside")
    cards = _what_to_set(advice), _gain(advice) + judging, _cost(advice)
    sections = "".join(f"<section>{card}</section>" for card in cards)
    return f'<div class="nms-answer" data-testid="{name}" style="{style}">{sections}</div>'
