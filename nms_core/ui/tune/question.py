"""What the visitor wants: a goal, today's settings, and the rules to judge by."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from nms_core.addresses.lanes import carried_over
from nms_core.data import Workspace
from nms_core.data.classes import Classes
from nms_core.evaluation.evaluator import AP_CAP
from nms_core.evaluation.matching import MATCHING_IOU
from nms_core.methods import METHODS, Setting, Settings, configure
from nms_core.tuning.advice import Advice
from nms_core.tuning.api import tune
from nms_core.tuning.goals import FLOOR, GOALS, MAX_FALSE_ALARMS, MISS_COST, Goal, goal_named
from nms_core.tuning.groups import GROUPINGS
from nms_core.tuning.recommendation import usual_settings
from nms_core.ui.data.memory import identity, progress_bar, remembered
from nms_core.ui.settings import method_picker, settings_controls
from nms_core.ui.tune import choices

_USUAL_MISS_COST = 10.0
_SHAPES = {"masks": "Masks", "boxes": "Boxes"}


@dataclass(frozen=True)
class TuningQuestion:
    goal: Goal
    today: Settings
    rules: dict[str, Any]  # the other keywords of `tune`

    @property
    def keywords(self) -> dict[str, Any]:
        return {"goal": self.goal, "today": self.today, **self.rules}

    @property
    def key(self) -> str:
        return repr((self.goal, identity(self.today), self.rules))


def tuned_controls(settings: Settings, key: str) -> Settings:
    """The method's own parameter and the score threshold, for a horizontal container."""
    for name in [settings.swept.name, "score_threshold"] if settings.swept else ["score_threshold"]:
        with st.container(width=165):
            settings = settings_controls(settings, key=key, only=[name])
    return settings


def settings_row(
    workspace: Workspace, name: str, label: str, goal: Goal, **usual: float
) -> Settings:
    """A method with its two main settings, and the rest behind a button.

    Until the visitor sets them under this name, they are what people commonly use.
    """
    key, items = f"tune-{name}-control", workspace.candidates.items
    settings = before = choices.chosen_settings(name) or usual_settings(
        items, workspace.support, goal, "greedy", **usual
    )
    with st.container(width=200):
        method = method_picker(settings.method.name, key=f"{key}-method", label=label)
    if method != settings.method.name:
        settings = configure(method, **carried_over(settings.keywords, method))
    # The rest go first, as a decay curve decides which parameter there is.
    main = st.container(horizontal=True, width="content", wrap=False)
    with st.popover("More", help="This method's other settings, such as classes and caps."):
        varying = [own.name for own in settings.method.own_settings if own.grid]
        settings = settings_controls(settings, key=key, skip=[*varying, "score_threshold"])
    with main:
        settings = tuned_controls(settings, key)
    if identity(settings) != identity(before):
        choices.choose_settings(name, settings)
    return settings


def _number(setting: Setting, name: str, default: float | None, **options: Any) -> Any:
    least, most = (float(bound) for bound in setting.bounds)
    shown = choices.chosen(name, float | None, default)
    if shown is not None:
        shown = min(max(shown, least), most)
    options = {"label": setting.label, "help": setting.help, "format": "%g"} | options
    if setting.optional:
        options |= {"value": None, "placeholder": "No limit"}
    options |= {"min_value": least, "max_value": most if most < float("inf") else None}
    value = choices.control(st.number_input, name=name, shown=shown, **options)
    return None if value is None else round(value, 6)


def _goal() -> Callable[..., Goal]:
    """The goal, but for its limit on false alarms."""
    name = choices.pick_one(
        st.selectbox,
        "Goal",
        "goal",
        {name: goal.title for name, goal in GOALS.items()},
        help="\n".join(f"- **{goal.title}.** {goal.help}" for goal in GOALS.values()),
        width=235,
    )
    goal, floor, miss_cost = GOALS[name], None, None
    if goal.held:
        label = f"Least {goal.held}"
        floor = _number(
            FLOOR, f"floor-{name}", goal.floor, label=label, help=goal.help, step=0.05, width=135
        )
    if name == "cost":
        miss_cost = _number(MISS_COST, "miss-cost", _USUAL_MISS_COST, step=1.0, width=135)
    return partial(goal_named, name, floor, miss_cost)


def _classes(workspace: Workspace) -> list[int] | None:
    """Chosen by name, which stays the same when another file numbers them otherwise."""
    assert workspace.aligned is not None
    classes = remembered(
        workspace, "classes", None, partial(Classes.of, workspace.aligned.truth.items)
    )
    labels = {classes.name(label): label for label in classes.used}
    if len(labels) < 2:
        return None
    names = choices.pick_some(
        "Classes",
        "classes",
        {name: name for name in sorted(labels)},
        placeholder="All that are labelled",
        help="Only these are judged, and the exported code keeps only these.",
        width=230,
    )
    return sorted(labels[name] for name in names) or None


def _rules(workspace: Workspace) -> dict[str, Any]:
    assert workspace.aligned is not None
    rules: dict[str, Any] = {}
    sides = workspace.aligned.candidates.items, workspace.aligned.truth.items
    if all(side.masks is not None for side in sides):
        rules["judge_on"] = choices.pick_one(
            st.segmented_control,
            "Judge on",
            "judge-on",
            _SHAPES,
            required=True,
            help="What must overlap an object to hit it. What NMS itself compares is a setting:"
            " today's is under More, and the search tries both.",
        )
    rules["matching_iou"] = _number(MATCHING_IOU, "matching", MATCHING_IOU.default, step=0.05)
    rules["group_by"] = choices.pick_one(
        st.selectbox,
        "Images that belong together",
        "group-by",
        GROUPINGS,
        help="Frames of one scene are not separate evidence, so they are held out together.",
    )
    lifted = choices.switch("Lift AP's cap of 100 boxes", "lift", help=AP_CAP.help)
    rules["ap_cap"] = None if lifted else AP_CAP.default
    methods = choices.pick_some(
        "Methods to search",
        "methods",
        {name: method.title for name, method in METHODS.items()},
        placeholder="All",
        help="Narrow the search to the methods that you can deploy.",
    )
    rules["method"] = methods or None
    rules["both_class_modes"] = choices.switch(
        "Search within and across classes",
        "class-modes",
        True,
        help="Off: classes are kept apart, or not, as they are today.",
    )
    return rules


def ask(workspace: Workspace) -> TuningQuestion:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limited = _goal()
        today = settings_row(workspace, "today", "In use today", limited())
        classes = _classes(workspace)
        st.space("stretch")
        purpose = "A limit on false alarms, how to judge, and what to search."
        with st.popover("Judging", icon=":material/rule:", help=purpose):
            limit = _number(MAX_FALSE_ALARMS, "most-false-alarms", None, step=0.1)
            rules = _rules(workspace)
    return TuningQuestion(limited(limit), today, rules | {"classes": classes})


def answer(
    workspace: Workspace,
    question: TuningQuestion,
    test: Workspace | None = None,
    first_answer: Callable[[Advice], None] | None = None,
) -> Advice:
    """The sweeps stay with the workspace, so another goal or today's setting repeats none."""

    def search() -> Advice:
        sweeps = workspace.results.setdefault("sweeps", {})
        with progress_bar("Searching") as progress:
            extras = {"cache": sweeps, "progress": progress, "first_answer": first_answer}
            return tune(workspace, test=test, **question.keywords, **extras)

    return remembered(test or workspace, "advice", (workspace.key, question.key), search, most=4)
