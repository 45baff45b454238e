"""What the visitor wants: a goal, today's settings, and the rules to judge by."""

from dataclasses import dataclass, replace
from typing import Final

import streamlit as st

from nms_core.data import Workspace
from nms_core.evaluation.evaluator import AP_CAP
from nms_core.evaluation.matching import MATCHING_IOU
from nms_core.methods import METHODS, Settings, configure
from nms_core.tuning.advice import Advice
from nms_core.tuning.api import Cache, tune
from nms_core.tuning.goals import GOALS, Goal
from nms_core.tuning.recommendation import usual_settings
from nms_core.ui.data.memory import identity, progress_bar, remembered
from nms_core.ui.settings import carried_over, method_picker, settings_controls

_KEEP: Final = "session"  # widgets hold their values while another page is open


@dataclass(frozen=True)
class Question:
    goal: Goal
    today: Settings
    matching_iou: float = MATCHING_IOU.default
    ap_cap: int | None = AP_CAP.default
    methods: tuple[str, ...] = ()  # none means all
    both_class_modes: bool = True


def _tuned(settings: Settings) -> list[str]:
    return [*([settings.swept.name] if settings.swept else []), "score_threshold"]


def tuned_controls(settings: Settings, key: str) -> Settings:
    """The method's own parameter and the score threshold, for a horizontal container."""
    for name in _tuned(settings):
        with st.container(width=170):
            settings = settings_controls(settings, key=key, only=[name])
    return settings


def settings_row(settings: Settings, key: str, label: str) -> Settings:
    """A method with its two main settings, and the rest behind a button."""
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
        return tuned_controls(settings, key)


def held_settings(workspace: Workspace, key: str, goal: Goal, **usual: float) -> Settings:
    """What the visitor last set under this key or, at first, what people commonly use."""
    if key not in st.session_state:
        items = workspace.candidates.items
        return usual_settings(items, workspace.support, goal, "greedy", **usual)
    return st.session_state[key]


def _goal() -> Goal:
    name = st.selectbox(
        "Goal",
        list(GOALS),
        format_func=lambda name: GOALS[name].title,
        help="\n".join(f"- **{goal.title}.** {goal.help}" for goal in GOALS.values()),
        key="tune-goal",
        width=235,
        persist_state=_KEEP,
    )
    goal = GOALS[name]
    if goal.held is None:
        return goal
    floor = st.number_input(
        f"Least {goal.held}",
        min_value=0.0,
        max_value=1.0,
        value=goal.floor,
        step=0.05,
        help=goal.help,
        key=f"tune-floor-{name}",
        width=135,
        persist_state=_KEEP,
    )
    return replace(goal, floor=round(floor, 6))


def _rules(goal: Goal, today: Settings) -> Question:
    matching_iou = st.number_input(
        MATCHING_IOU.label,
        min_value=MATCHING_IOU.bounds[0],
        max_value=1.0,
        value=float(MATCHING_IOU.default),
        step=0.05,
        help=MATCHING_IOU.help,
        key="tune-matching",
        persist_state=_KEEP,
    )
    lifted = st.toggle(
        "Lift AP's cap of 100 boxes", help=AP_CAP.help, key="tune-lift", persist_state=_KEEP
    )
    methods = st.multiselect(
        "Methods to search",
        list(METHODS),
        format_func=lambda name: METHODS[name].title,
        placeholder="All",
        help="Narrow the search to the methods that you can deploy.",
        key="tune-methods",
        persist_state=_KEEP,
    )
    both = st.toggle(
        "Search within and across classes",
        True,
        help="Off: classes are kept apart, or not, as they are today.",
        key="tune-class-modes",
        persist_state=_KEEP,
    )
    cap = None if lifted else AP_CAP.default
    return Question(goal, today, round(matching_iou, 6), cap, tuple(methods), both)


def ask(workspace: Workspace) -> Question:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        goal = _goal()
        before = held_settings(workspace, "tune-today", goal)
        today = settings_row(before, "tune-today-control", "In use today")
        if identity(today) != identity(before):
            st.session_state["tune-today"] = today
        st.space("stretch")
        with st.popover(
            "Judging", icon=":material/rule:", help="How to judge, and what to search."
        ):
            return _rules(goal, today)


def study_for(workspace: Workspace, question: Question) -> Advice:
    cache: Cache = remembered(workspace, "study", None, dict)

    def search() -> Advice:
        with progress_bar("Sweeping") as progress:
            return tune(
                workspace,
                goal=question.goal,
                today=question.today,
                method=question.methods,
                both_class_modes=question.both_class_modes,
                matching_iou=question.matching_iou,
                ap_cap=question.ap_cap,
                cache=cache,
                progress=progress,
            )

    key = tuple(vars(replace(question, today=identity(question.today))).values())
    return remembered(workspace, "advice", key, search)


def answer(workspace: Workspace, question: Question) -> Advice:
    with st.container(key="tune-progress"):
        return study_for(workspace, question)
