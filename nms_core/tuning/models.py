"""Several models' candidates on one ground truth, each at its own best settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nms_core.data.images import image_name
from nms_core.evaluation.inputs import aligned_of, workspace_of
from nms_core.evaluation.matching import HIT, IGNORED
from nms_core.evaluation.pool import Progress, quietly, share_of
from nms_core.model.checks import Ints
from nms_core.model.errors import InputError
from nms_core.tuning import plain_text, tables, wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.api import tune
from nms_core.tuning.resampling import Gain, gain_from, resampled

_LISTED_IMAGES = 10


class Difference(NamedTuple):
    """An image on which two models differ, with each one's misses plus false alarms."""

    image: int
    best_errors: int
    other_errors: int


def _errors_per_image(advice: Advice) -> Ints:
    evaluator, kept = advice.evaluator, advice.study.judge(advice.recommended)
    hits, claims = (
        np.bincount(kept.images[chosen], minlength=len(evaluator))
        for chosen in (kept.marks & HIT != 0, kept.marks & IGNORED == 0)
    )
    return evaluator.objects_per_image + claims - 2 * hits


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison:
    advice: dict[str, Advice]  # by model

    @cached_property
    def best(self) -> str:
        """Of the models that meet the goal's limits, the best on held-out images."""

        def worth(name: str) -> tuple[bool, float]:
            one = self.advice[name]
            metrics = one.held_out_metrics if one.testable else one.metrics
            return bool(one.goal.met(one.metrics)), float(one.goal.merit(metrics))

        return max(self.advice, key=worth)

    @cached_property
    def leads(self) -> dict[str, Gain | None]:
        """By other model, how much better the best is; None with too few images."""
        best = self.advice[self.best]
        others = [name for name in self.advice if name != self.best]
        if not all(one.testable for one in self.advice.values()):
            return dict.fromkeys(others)
        groups = min((one.groups for one in self.advice.values()), key=lambda one: one.count)
        drawn = {
            name: resampled(one.evaluator, groups, best.goal, one.held_out)
            for name, one in self.advice.items()
        }
        return {
            name: gain_from(best.goal, groups, drawn[name], drawn[self.best]) for name in others
        }

    def differing(self, other: str) -> list[Difference]:
        """The images on which the best model and another differ, the most different first."""
        ours, theirs = (_errors_per_image(self.advice[name]) for name in (self.best, other))
        order = np.argsort(-abs(ours - theirs), kind="stable")[: np.count_nonzero(ours != theirs)]
        return [Difference(int(at), int(ours[at]), int(theirs[at])) for at in order]

    def _listed(self, other: str) -> list[tuple[str, int, int]]:
        images = self.advice[self.best].evaluator.truth.images
        most = self.differing(other)[:_LISTED_IMAGES]
        return [(image_name(images[image]), ours, theirs) for image, ours, theirs in most]

    def document(self) -> dict[str, Any]:
        """The best model's document, with the comparison and every model's own."""
        best = self.advice[self.best]
        against = {
            other: {
                "lead": tables.gain_document(best.goal, lead),
                "differing_images": [
                    {"image": image, "errors": {self.best: ours, other: theirs}}
                    for image, ours, theirs in self._listed(other)
                ],
            }
            for other, lead in self.leads.items()
        }
        models = {name: one.document() for name, one in self.advice.items()}
        return best.document() | {"best": self.best, "against": against, "models": models}

    def __repr__(self) -> str:
        best = self.advice[self.best]
        lines = [f"Goal: {best.goal.text}", ""]
        lines += [wording.models_sentence(self, other) for other in self.leads]
        lines.append("")
        for name, one in self.advice.items():
            said = f"{name}: {wording.describe(one.recommended)}.", wording.floor_sentence(one)
            lines.append(" ".join(filter(None, [*said, wording.test_sentence(one)])))
        sides = {name: one.metrics for name, one in self.advice.items()}
        lines += ["", *plain_text.metrics_table(best.goal, sides)]
        for other in self.leads:
            if rows := [[image, *map(str, errors)] for image, *errors in self._listed(other)]:
                head = ["Misses + false alarms, where they differ most", self.best, other]
                lines += ["", *plain_text.aligned_rows([head, *rows])]
        return "\n".join([*lines, "", wording.judging_sentence(best.evaluator)])


def compare_models(
    candidates: Mapping[str, Any],
    truth: Any = None,
    *,
    progress: Progress = quietly,
    **keywords: Any,
) -> ModelComparison:
    """Tune each model's candidates against one ground truth, and compare them on the same images.

    Args:
        candidates: by the model's name, whatever `tune` takes.
        truth, **keywords: as for `tune`.
    """
    if not isinstance(candidates, Mapping) or len(candidates) < 2:
        raise InputError("Give two or more models, as a dictionary from name to candidates.")
    reading = [keywords.pop(name, None) for name in ("images", "class_map", "only_shared_images")]
    workspaces = {name: workspace_of(one, truth, *reading) for name, one in candidates.items()}
    if len({tuple(i.id for i in aligned_of(one).truth.images) for one in workspaces.values()}) > 1:
        raise InputError("The models cannot be compared, as they are judged on different images.")
    advice, count = {}, len(workspaces)
    for at, (name, workspace) in enumerate(workspaces.items()):
        watch = share_of(progress, at / count, (at + 1) / count)
        advice[name] = tune(workspace, progress=watch, **keywords)
    return ModelComparison(advice)
