"""`tune`: the one way from candidates and ground truth to advice."""

from collections.abc import Callable, Hashable, MutableMapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from nms_core.data import Workspace
from nms_core.data.classes import ClassMap
from nms_core.evaluation.evaluator import clipped
from nms_core.evaluation.inputs import evaluator_of, workspace_of
from nms_core.evaluation.pool import Progress, quietly, share_of
from nms_core.methods import Settings
from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.tuning import frameworks
from nms_core.tuning.advice import Advice, target_named
from nms_core.tuning.goals import Goal, goal_named
from nms_core.tuning.groups import GroupBy
from nms_core.tuning.parameter_grids import ParameterGrid, parameter_grids, variant_key
from nms_core.tuning.recommendation import usual_settings
from nms_core.tuning.search import GoalSweep
from nms_core.tuning.study import Study

Cache = MutableMapping[Hashable, Study]

_MOST_STUDIES = 3


def _study(
    cache: Cache,
    workspace: Workspace,
    rules: dict[str, Any],
    group_by: GroupBy,
    target: frameworks.Target | None,
) -> Study:
    given, as_deployed, clips = workspace.candidates, None, False
    if target:
        as_deployed = None if target.candidates(given) is given else target.candidates
        clips = target.clips and clipped(given) is not given
    key = workspace.key, repr((rules, group_by, as_deployed and target and target.name, clips))
    if (study := cache.pop(key, None)) is None:
        evaluator = evaluator_of(workspace, **rules, as_deployed=as_deployed, clips=clips)
        study = Study(evaluator, workspace.support, group_by)
    for stale in list(cache)[: 1 - _MOST_STUDIES]:
        cache.pop(stale, None)
    cache[key] = study
    return study


def _runnable(grid: ParameterGrid, can_run: Callable[[Settings], bool]) -> bool:
    return can_run(grid.settings((len(grid.values) // 2, len(grid.thresholds) // 2)))


def _by_convenience(sweeps: list[GoalSweep], today: Settings, items: Detections) -> list[GoalSweep]:
    """What is in use today, then what some library can run."""

    def inconvenience(sweep: GoalSweep) -> tuple[bool, ...]:
        base = sweep.grid.base
        return (
            variant_key(base) != variant_key(today),
            not _runnable(sweep.grid, lambda one: frameworks.deployable(one, items)),
            base.method is not today.method,
            base["class_aware"] != today["class_aware"],
        )

    return sorted(sweeps, key=inconvenience)


def _searched(
    study: Study,
    goal: Goal,
    grids: list[ParameterGrid],
    today: Settings,
    advice_from: Callable[[list[GoalSweep]], Advice],
    progress: Progress,
    first_answer: Callable[[Advice], None] | None,
) -> Advice:
    """Sweep what has not been swept. A rival that wins on a coarse grid is then swept finely."""
    planned = study.plan(grids, today)
    sweeps: list[GoalSweep] = []
    shares = [0, *np.linspace(0.4, 0.95, len(planned))]
    for at, grid in enumerate(planned):
        swept = study.sweep(grid, share_of(progress, *shares[at : at + 2]))
        sweeps.append(GoalSweep.of(swept, goal, study, sweeps[0] if sweeps else None))
        if first_answer and at == 0 and not all(map(study.has_swept, planned)):
            first_answer(advice_from(sweeps))
    advice = advice_from(sweeps)
    if at := sweeps.index(advice.sweep):
        winner = sweeps[at]
        finer = study.refined(advice.grid_of(winner), winner.grid, winner.cell)
        swept = study.sweep(finer, share_of(progress, 0.95, 1))
        sweeps[at] = GoalSweep.of(swept, goal, study, sweeps[0])
    return advice_from(sweeps)


def _test_workspace(test: Any, class_map: ClassMap | None, only_shared: bool) -> Workspace:
    if isinstance(test, Workspace):
        return test
    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise InputError("test takes a pair: the other set's candidates, and its ground truth.")
    return workspace_of(test[0], test[1], None, class_map, only_shared)


def tune(
    candidates: Any,
    truth: Any = None,
    *,
    goal: str | Goal = "f1",
    floor: float | None = None,
    miss_cost: float | None = None,
    max_false_alarms: float | None = None,
    method: str | Sequence[str] | None = None,
    today_method: str | None = None,
    today: Settings | None = None,
    both_class_modes: bool = True,
    classes: Sequence[int | str] | None = None,
    group_by: GroupBy = None,
    test: Any = None,
    export: str | None = None,
    matching_iou: float = 0.5,
    ap_cap: int | None = 100,
    judge_on: str | None = None,
    class_map: ClassMap | None = None,
    images: Any = None,
    only_shared_images: bool = False,
    cache: Cache | None = None,
    progress: Progress = quietly,
    first_answer: Callable[[Advice], None] | None = None,
    **settings: Any,
) -> Advice:
    """Recommend NMS settings, with their gain over today's measured on held-out images.

    Args:
        candidates, truth: as for `sweep`; or a workspace alone, which holds both.
        goal: "f1", "ap", "recall", "precision", "count_error" or "cost".
        floor: the least precision for the goal "recall", or the least recall for "precision".
        miss_cost: for the goal "cost", how many false alarms one miss is worth.
        max_false_alarms: a limit on their mean number per image, with any goal.
        method: search only this method, or these; by default, all.
        today_method, **settings: what is in use today. Or give `today`, from `configure`.
        both_class_modes: search within classes and across them, and not only as today.
        group_by: what ties images together: "folder", "prefix", "none", a regular expression,
            a CSV file, or a dictionary from image to group. By default, near duplicates.
        test: another set's candidates and ground truth, on which the advice is then judged.
        export: tune what this library will see and can run.
        matching_iou, ap_cap, judge_on, classes, class_map, images, only_shared_images: as for
            `evaluate`.
        cache: a dictionary in which a workspace's sweeps are kept from call to call.
        progress: called with the fraction done and a few words.
        first_answer: called with the advice from the first sweep, if more are still to be made.

    Returns:
        `method`, `settings`, `verdict`, `gain`, `floor_assured` and the evidence for them.
    """
    asked = {name: value for name, value in locals().items() if name != "settings"} | settings
    if not isinstance(goal, Goal):
        goal = goal_named(goal, floor, miss_cost, max_false_alarms)
    methods = [method] if isinstance(method, str) else list(method or []) or None
    workspace = workspace_of(candidates, truth, images, class_map, only_shared_images)
    cache, target = {} if cache is None else cache, target_named(export) if export else None
    rules = {"matching_iou": matching_iou, "ap_cap": ap_cap, "judge_on": judge_on}
    study = _study(cache, workspace, rules | {"classes": classes}, group_by, target)
    items, support = study.evaluator.candidates.items, study.support
    if today is None:
        in_use = today_method or (method if isinstance(method, str) else "greedy")
        today = usual_settings(items, support, goal, in_use, **settings)
    elif settings:
        raise InputError(f"Give today's settings as `today` or as {', '.join(settings)}, not both.")
    test_study = None
    if test is not None:
        test = _test_workspace(test, class_map, only_shared_images)
        shared = {"classes": _shared_classes(study, test)}
        test_study = _study(cache, test, rules | shared, _for_test(group_by), target)

    def grids_of(names: Sequence[str] | None) -> list[ParameterGrid]:
        return parameter_grids(items, today, support, study.thresholds, names, both_class_modes)

    grids, competes = grids_of(methods), not methods or today.method.name in methods
    if target:
        can_run = partial(target.can_run, items=items)
        grids = [grid for grid in grids if _runnable(grid, can_run)] or [
            grid for grid in grids_of(None) if _runnable(grid, can_run)
        ]
        competes = competes and can_run(today)
        if not grids:
            raise InputError(f"{target.title} can run none of the settings that suit these boxes.")

    asked |= {"candidates": workspace, "truth": None, "only_shared_images": False, "test": test}
    asked |= {"cache": cache, "progress": quietly, "first_answer": None}

    def advice_from(sweeps: list[GoalSweep]) -> Advice:
        ordered = _by_convenience(sweeps, today, items)
        again = partial(_again, asked)
        return Advice(
            study, goal, today, grids, ordered, competes, test_study, again=again, target=target
        )

    advice = _searched(
        study, goal, grids, today, advice_from, share_of(progress, 0, 0.85), first_answer
    )
    progress(0.85, "Testing on held-out images")
    _ = advice.verdict
    progress(0.95, "Trying thresholds by class")
    _ = advice.per_class
    progress(1, "Done")
    return advice


def _again(asked: dict[str, Any], **changes: Any) -> Advice:
    if "goal" in changes:
        asked = asked | dict.fromkeys(["floor", "miss_cost"])
    return tune(**asked | changes)


def _shared_classes(study: Study, test: Workspace) -> list[str] | None:
    """The test set is judged on the classes that were tuned, as far as it knows them."""
    scope, aligned = study.evaluator.scope, test.aligned
    if scope.labels is None or aligned is None:
        return None
    theirs = {aligned.truth.items.class_name(label) for label in aligned.truth_labels}
    shared = [scope.known[label] for label in scope.labels if scope.known[label] in theirs]
    if not shared:
        raise InputError("The test set's ground truth has none of the classes that are tuned.")
    return shared


def _for_test(group_by: GroupBy) -> GroupBy:
    """A list of images and their groups describes the tuning set alone."""
    rule = isinstance(group_by, str) and not group_by.lower().endswith((".csv", ".tsv"))
    return group_by if rule else None
