"""Settings as code for another library, or the best that it can do where it lacks the method."""

from collections.abc import Callable
from typing import NamedTuple

from nms_core.evaluation.metrics import metrics_of
from nms_core.methods import Settings, configure
from nms_core.model import Detections
from nms_core.tuning import wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.frameworks import Snippet, Target
from nms_core.tuning.parameter_grids import variant_title
from nms_core.tuning.per_class import Overrides


class Handover(NamedTuple):
    snippet: Snippet | None
    remark: str  # why the code is not for the settings that were asked for; else empty


def _own_call(items: Detections, settings: Settings) -> str:
    usual = configure(settings.method.name).values
    given = ["labels=labels", *["masks=masks"] * (items.masks is not None)]
    given.append(f"method={settings.method.name!r}")
    given += [f"{key}={value!r}" for key, value in settings.keywords.items() if value != usual[key]]
    return f"nms_core.suppress(boxes, scores, {', '.join(given)})"


def hand_over(
    target: Target,
    items: Detections,
    settings: Settings,
    overrides: Overrides | None = None,
    search: Callable[[], Advice] | None = None,
) -> Handover:
    """Where the target cannot reproduce the settings, `search` supplies the best that it can."""
    kind = {"numbered": items.numbered, "masks": items.masks is not None}

    def obstacle(one: Settings, own: Overrides | None = None) -> str | None:
        return target.obstacle(one.method.name, one.keywords, own, **kind)

    def code(one: Settings, own: Overrides | None = None) -> Snippet:
        return target.export(one.method.name, one.keywords, own, items.class_names, **kind)

    why = obstacle(settings, overrides)
    if why is None:
        return Handover(code(settings, overrides), "")
    found = search() if search else None
    best = found.for_target(target) if found else None
    if found is None or best is None:
        return Handover(None, why if overrides else f"{why} Use {_own_call(items, settings)}.")
    goal, asked = found.goal, metrics_of(found.evaluator, found.evaluator.judge(settings))
    theirs, ours = (wording.figure(goal.name, goal.of(side)) for side in (best.metrics, asked))
    remark = (
        f"{why} This is the best that it has. {wording.describe(best.recommended)}."
        f" {goal.metric_title} is {theirs}, against {ours} for {variant_title(settings)}."
    )
    return Handover(code(best.recommended), remark)
