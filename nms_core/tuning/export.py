"""Settings as code for another library, with what that library will really make of them."""

from typing import TYPE_CHECKING, NamedTuple

from nms_core.evaluation.metrics import Metrics
from nms_core.methods import Settings, configure
from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.tuning import wording
from nms_core.tuning.frameworks import Snippet, Target
from nms_core.tuning.frameworks.common.plan import ByClass, Output, Plan

if TYPE_CHECKING:
    from nms_core.tuning.advice import Advice


class Export(NamedTuple):
    snippet: Snippet | None
    remark: str  # how the library's result differs from what was asked for; else empty


def _own_call(items: Detections, settings: Settings) -> str:
    usual = configure(settings.method.name).values
    given = ["boxes" if items.corners is None else "corners", "scores", "labels=labels"]
    given += [f"{name}={name}" for name in ("masks", "sources") if getattr(items, name) is not None]
    given.append(f"method={settings.method.name!r}")
    changed = {key: value for key, value in settings.keywords.items() if value != usual.get(key)}
    given += [f"{key}={value!r}" for key, value in changed.items()]
    return f"nms_core.suppress({', '.join(given)})"


def _habits(target: Target | None) -> list[str]:
    """What a library does to the boxes besides NMS."""
    if target is None:
        return []
    habits = {
        "gives each box only its best class": target.one_class_a_box,
        "clips boxes to the image": target.clips,
    }
    return [words for words, has in habits.items() if has]


def _difference(target: Target, tuned_for: Target | None) -> str:
    odd = target if _habits(target) or tuned_for is None else tuned_for
    return f"{odd.title} {' and '.join(_habits(odd))}, which changes the result."


def _alike(advice: "Advice", theirs: Metrics, asked: Metrics) -> bool:
    """As far as the figures that are shown can tell."""
    return _comparison(advice, theirs, asked) == _comparison(advice, asked, asked)


def _comparison(advice: "Advice", theirs: Metrics, asked: Metrics) -> str:
    goal = advice.goal
    there, here = (wording.figure(goal.name, goal.of(side)) for side in (theirs, asked))
    return (
        f"{goal.metric_title} will be {there} (precision {theirs.precision:.3f}, recall"
        f" {theirs.recall:.3f}), against {here} here."
    )


def export_code(
    target: Target,
    items: Detections,
    settings: Settings,
    overrides: ByClass | None = None,
    advice: "Advice | None" = None,
) -> Export:
    """With `advice`, a library that lacks the settings or sees other candidates is tuned anew."""

    def plan_for(chosen: Settings, by_class: ByClass | None = None) -> Plan:
        return Plan.of(chosen, Output.of(items), by_class, advice.classes if advice else None)

    plan = plan_for(settings, overrides)
    refusal = target.refusal(plan)
    instead = f"{refusal} Use {_own_call(items, plan.settings)}."
    if advice is None:
        return Export(None, instead) if refusal else Export(target.write(plan), "")
    if not refusal and _habits(target) == _habits(advice.target):
        return Export(target.write(plan), "")
    try:
        own = advice.for_target(target)
    except InputError:  # it can run nothing on such boxes
        return Export(None, instead)
    asked = advice.metrics_of(plan.settings)
    sees_the_same = own.evaluator is advice.evaluator
    if not refusal and (sees_the_same or _alike(advice, own.metrics_of(plan.settings), asked)):
        return Export(target.write(plan), "")

    sentences = [refusal] if refusal else []
    if not sees_the_same:
        sentences.append(_difference(target, advice.target))
    if refusal or overrides or settings.keywords == advice.recommended.keywords:
        offer = own.per_class if overrides else None
        plan = plan_for(offer.settings, offer.overrides) if offer else plan_for(own.recommended)
        if target.refusal(plan):
            plan = plan_for(own.recommended)
        if last_refusal := target.refusal(plan):
            return Export(None, last_refusal)
        sentences.append(f"This is the best that it has. {wording.describe(plan.settings)}.")
    sentences.append(_comparison(advice, own.metrics_of(plan.settings), asked))
    return Export(target.write(plan), " ".join(sentences))
