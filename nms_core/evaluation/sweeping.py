"""`sweep`: many settings of one method, each judged against the ground truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from nms_core.data.classes import ClassMap
from nms_core.evaluation.evaluator import Vary
from nms_core.evaluation.inputs import evaluator_of, workspace_of
from nms_core.evaluation.metrics import Metrics, Scorer
from nms_core.evaluation.pool import Progress, quietly, share_of
from nms_core.methods import Settings, configure
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError

MOST_SETTINGS = 100_000
_MOST_MARKS = 110_000_000  # runs × boxes held at once, at up to 12 bytes each


def least_scores(settings: Settings, thresholds: Sequence[float | None]) -> Floats:
    """The lowest score that passes each threshold, under this method."""
    each = (Settings(settings.method, {"score_threshold": value}) for value in thresholds)
    return np.array([one.least_score for one in each])


def measure(
    scorer: Scorer,
    settings: Settings,
    vary: Vary,
    thresholds: Sequence[float | None],
    progress: Progress = quietly,
    ap_at: Sequence[float] | None = None,
) -> Metrics:
    """Metrics by value of the varied setting, then by score threshold, then as `scorer` has it.

    With `ap_at`, COCO's metrics are computed at those thresholds only.
    """
    method = settings.method
    trims = method.threshold_trims and not settings.per_class  # whose thresholds stay as they are
    leasts, firsts, back = np.unique(least_scores(settings, thresholds), True, True)
    # Where the threshold only trims the result, one run at the lowest answers for all.
    passes = firsts[:1] if trims else firsts
    ranked = np.full(len(leasts), scorer.with_ap)
    if ap_at is not None:
        ranked = np.isin(leasts, least_scores(settings, ap_at))
    evaluator = scorer.evaluator.above(-np.inf if settings.per_class else leasts[0])
    entering = int(np.count_nonzero(evaluator.candidates.items.scores >= leasts[0]))
    at_once = max(_MOST_MARKS // (entering + 1), 1)
    varied: list[Vary] = [None]
    if vary:
        varied = [(vary[0], vary[1][at : at + at_once]) for at in range(0, len(vary[1]), at_once)]
    columns, jobs = [], len(passes) * len(varied)
    for number, first in enumerate(passes):
        floor, rows = settings.changed(score_threshold=thresholds[first]), []
        cuts = leasts if trims else np.array([-np.inf])
        wanted = ranked if trims else ranked[[number]]
        for done, part in enumerate(varied, number * len(varied)):
            watch = share_of(progress, done / jobs, (done + 1) / jobs)
            rows.append(scorer.runs(evaluator.run(floor, part, watch), cuts, wanted))
        columns.append(Metrics.joined(rows, np.concatenate))
    return Metrics.joined(columns, lambda parts: np.concatenate(parts, axis=1)[:, back])


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Metrics):
    """Each metric is an array with one axis for each setting that was given as a list."""

    method: str
    axes: dict[str, list[Any]]
    settings: list[dict[str, Any]]  # keywords for `suppress`, in the order of `ap.ravel()`

    def __repr__(self) -> str:
        axes = " × ".join(f"{len(values)} {name}" for name, values in self.axes.items())
        return f"<Sweep of {self.method}: {axes or 'one setting'}>"

    def rows(self) -> list[dict[str, Any]]:
        """One dictionary per setting, with its metrics: ready for `pandas.DataFrame`."""
        flat = self.each(np.ravel)
        return [
            {"method": self.method, **settings, **flat.at(at).as_dict()}
            for at, settings in enumerate(self.settings)
        ]


def _axes(method: str, keywords: dict[str, Any]) -> tuple[dict[str, list[Any]], Settings]:
    """The settings that are lists, with their values checked; and the rest, as one setting."""
    lists = {
        name: list(value)
        for name, value in keywords.items()
        if isinstance(value, list | tuple | range) or getattr(value, "ndim", False)
        if name != "weights" or np.ndim(value[0] if len(value) else 0)  # one value is a list itself
    }
    for name, values in lists.items():
        if not values:
            raise InputError(f"{name} is an empty list, which leaves nothing to sweep.")
    first = configure(method, **keywords | {name: values[0] for name, values in lists.items()})
    if not lists and first.swept and first.swept.name not in keywords:
        lists = {first.swept.name: list(first.swept.grid)}
    if (count := np.prod([len(values) for values in lists.values()], dtype=float)) > MOST_SETTINGS:
        raise InputError(f"That is {count:,.0f} settings. A sweep takes up to {MOST_SETTINGS:,}.")
    known = first.method.settings
    return {name: list(map(known[name].checked, lists[name])) for name in lists}, first


def sweep(
    candidates: Any,
    truth: Any,
    method: str = "greedy",
    *,
    matching_iou: float = 0.5,
    ap_cap: int | None = 100,
    judge_on: str | None = None,
    classes: Sequence[int | str] | None = None,
    class_map: ClassMap | None = None,
    progress: Progress = quietly,
    **settings: Any,
) -> Sweep:
    """Run a method at many settings on a data set, and judge each against the ground truth.

    Args:
        candidates: boxes before NMS: a path, a `Dataset`, or anything else that `read` takes.
        truth: the ground truth, likewise. Lists with one item per image pair by position.
        method: a key of `nms_core.METHODS`.
        matching_iou: the IoU from which a box hits an object, for precision, recall and F1.
        ap_cap: how many boxes of each image and class AP looks at; None for all.
        judge_on: "boxes" or "masks"; by default masks, where both sides have them.
        classes: judge only these, by number or name; by default, all that the labels know.
        class_map: how the candidates' classes map to the ground truth's, if they differ.
        progress: called with the fraction done and a few words.
        **settings: as for `suppress`, but any may be a list. If none is, and the method's own
            parameter (`iou_threshold` or `sigma`) is not given, its usual range is swept.

    Returns:
        `ap`, `ap50`, `ap75`, `ar`, `precision`, `recall`, `f1`, `count_error` and the counts
        behind them. Each has one axis per list, in the order given; with no list, one value.
    """
    axes, first = _axes(method, settings)
    workspace = workspace_of(candidates, truth, class_map=class_map)
    scorer = Scorer(evaluator_of(workspace, matching_iou, ap_cap, judge_on, classes))
    numeric = [own.name for own in first.method.own_settings if own.kind is float]
    inner = next((name for name in numeric if name in axes), None)
    outer = [name for name in axes if name not in (inner, "score_threshold")]
    thresholds = axes.get("score_threshold", [first["score_threshold"]])
    combinations = list(product(*(axes[name] for name in outer)))
    parts = [
        measure(
            scorer,
            first.changed(**dict(zip(outer, values, strict=True))),
            (inner, axes[inner]) if inner else None,
            thresholds,
            share_of(progress, at / len(combinations), (at + 1) / len(combinations)),
        )
        for at, values in enumerate(combinations)
    ]
    computed = [name for name in (*outer, inner, "score_threshold") if name in axes]
    shape, order = [len(axes[name]) for name in computed], [computed.index(name) for name in axes]
    metrics = Metrics.joined(parts, lambda part: np.reshape(part, shape).transpose(order))
    cells = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    keywords = [first.changed(**cell).keywords for cell in cells]
    return Sweep(*metrics.each(np.atleast_1d).columns(), method, axes, keywords)  # type: ignore[arg-type, call-arg]
