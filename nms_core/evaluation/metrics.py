"""How good a result is: counts pooled over classes, and COCO's AP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nms_core.evaluation import counting
from nms_core.evaluation.evaluator import Evaluator, Marked, Runs
from nms_core.evaluation.pool import in_parallel
from nms_core.model.checks import Flags, Floats, Ints

TITLES = {
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "ap": "AP",
    "ap50": "AP50",
    "ap75": "AP75",
    "ar": "COCO recall",
    "count_error": "Count error",
}
RANKED = ("ap", "ap50", "ap75", "ar")  # these need every box ranked across the images
COUNT_TITLES = {
    "hits": "Hits (true positives)",
    "misses": "Misses (false negatives)",
    "false_alarms": "False alarms (false positives)",
}
COUNTS = ("hits", "false_alarms", "misses", "kept")
NO_THRESHOLD = np.array([-np.inf])


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.maximum(whole, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Metrics:
    """Arrays of one shape. COCO's four are NaN where there is no object, or they were skipped."""

    hits: Floats
    false_alarms: Floats  # duplicates included
    in_crowds: Floats  # kept boxes that are neither: in crowds, or on ignored objects
    over_cap: Floats  # kept boxes that AP does not look at
    count_error: Floats  # the mean over images of |hits + false alarms − objects|
    objects: Floats
    images: Floats
    ap: Floats
    ap50: Floats
    ap75: Floats
    ar: Floats

    @property
    def misses(self) -> Floats:
        return self.objects - self.hits

    @property
    def kept(self) -> Floats:
        return self.hits + self.false_alarms + self.in_crowds

    @property
    def precision(self) -> Floats:
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> Floats:
        return _ratio(self.hits, self.objects)

    @property
    def f1(self) -> Floats:
        return _ratio(2 * self.hits, self.hits + self.false_alarms + self.objects)

    @property
    def false_alarms_per_image(self) -> Floats:
        return _ratio(self.false_alarms, self.images)

    def __getitem__(self, name: str) -> Floats:
        return getattr(self, name)

    def columns(self) -> list[Floats]:
        return [getattr(self, name) for name in Metrics.__annotations__]

    def each(self, change: Callable[[Floats], Floats]) -> "Metrics":
        return Metrics(*map(change, self.columns()))

    def at(self, *index: Any) -> "Metrics":
        return self.each(lambda column: column[index])

    @staticmethod
    def joined(parts: Sequence["Metrics"], join: Callable[[Any], Floats]) -> "Metrics":
        return Metrics(*map(join, zip(*(part.columns() for part in parts), strict=True)))

    def as_dict(self) -> dict[str, float | int | None]:
        """One setting's figures as plain numbers; None where there is none."""
        shares = {name: float(getattr(self, name)) for name in TITLES}
        counts = {name: round(float(getattr(self, name))) for name in COUNTS}
        return {name: None if np.isnan(value) else value for name, value in shares.items()} | counts


class Scorer:
    """Metrics by score threshold, then by class if `classes` are given, then by sample.

    `weights` is images × samples; by default there is one sample, the set as it is.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        weights: Floats | None = None,
        with_ap: bool = True,
        classes: Ints | None = None,
    ) -> None:
        self.evaluator, self.with_ap, self.per_class = evaluator, with_ap, classes is not None
        self.weights = (
            np.ones((len(evaluator), 1)) if weights is None else np.array(weights, order="C")
        )
        self.classes = evaluator.classes if classes is None else classes
        labels = evaluator.truth.items.labels
        wanted = evaluator.counted & np.isin(labels, self.classes)
        self.objects = np.zeros((len(self.classes), self.weights.shape[1]))
        slots, images = (
            np.searchsorted(self.classes, labels[wanted]),
            evaluator.object_images[wanted],
        )
        counting.count_objects(slots, images, self.weights, self.objects)

    def one(self, marked: Marked, leasts: Floats = NO_THRESHOLD) -> Metrics:
        return self.runs([marked], leasts).at(0)

    def runs(
        self, runs: Runs | list[Marked], leasts: Floats, ranked: Flags | None = None
    ) -> Metrics:
        """With a first axis for the runs. `leasts` are the lowest scores that pass, rising.

        `ranked` limits COCO's metrics, which cost the most, to some of those.
        """
        first, weights = runs[0], self.weights
        ranked = np.full(len(leasts), self.with_ap) if ranked is None else ranked
        ap_leasts = leasts[ranked]
        slots, samples = len(self.classes) if self.per_class else 1, weights.shape[1]
        steps = np.zeros((len(runs), len(leasts), slots + self.per_class, 5, samples))
        sums = np.zeros((len(runs), slots, len(ap_leasts), 4, samples))
        stretches, per_image = self._stretches(first), self.evaluator.objects_per_image
        same_scores = isinstance(runs, Runs) and runs.fixed_scores is not None
        if len(ap_leasts):
            order, starts, ends = counting.by_class(first.labels, first.entries, self.classes)
            if same_scores:
                counting.by_score(order, starts, ends, first.scores)

        def score(run: int) -> None:
            images, _, _, scores, marks = runs[run]
            boxes = counting.Run(marks, scores, images, weights, leasts)
            counting.tally(boxes, *stretches, per_image, steps[run])
            if len(ap_leasts):
                ranks = order if same_scores else order.copy()
                if not same_scores:
                    counting.by_score(ranks, starts, ends, scores)
                counting.each_average_precision(
                    ranks, starts, ends, boxes._replace(leasts=ap_leasts), self.objects, sums[run]
                )

        # Handing a small job to another thread takes longer than the job.
        each = in_parallel if len(runs) > 1 and len(first.marks) * samples > 20_000 else map
        list(each(score, range(len(runs))))
        return self._metrics(steps[:, :, :slots], sums, ranked)

    def _stretches(self, marked: Marked) -> tuple[Ints, Ints]:
        """Where each stretch of one image (and class) starts, and its slot; the last is spare."""
        fresh = np.diff(marked.images, prepend=-1) != 0
        if not self.per_class:
            starts = np.flatnonzero(fresh)
            return np.append(starts, len(fresh)), np.zeros(len(starts), np.int64)
        starts = np.flatnonzero(fresh | (np.diff(marked.labels, prepend=0) != 0))
        classes, labels = self.classes, marked.labels[starts]
        slots = np.where(np.isin(labels, classes), np.searchsorted(classes, labels), len(classes))
        return np.append(starts, len(fresh)), slots

    def _metrics(self, steps: Floats, sums: Floats, ranked: Flags) -> Metrics:
        objects = self.objects if self.per_class else self.objects.sum(axis=0, keepdims=True)
        for threshold in range(steps.shape[1] - 1, 0, -1):
            steps[:, threshold - 1] += steps[:, threshold]
        counts = steps.transpose(3, 0, 1, 2, 4)
        errors = _ratio(counts[counting.COUNT_ERROR] + objects, self.weights.sum(axis=0))
        coco = np.broadcast_to(np.nan, (4, *errors.shape))
        if ranked.any():
            coco = coco.copy()
            present = objects > 0 if self.per_class else (self.objects > 0).sum(axis=0)
            coco[:, :, ranked] = sums.transpose(3, 0, 2, 1, 4) / np.where(present, present, np.nan)
        sizes = (
            np.broadcast_to(size, errors.shape) for size in (objects, self.weights.sum(axis=0))
        )
        metrics = Metrics(*[*counts[:4], errors, *sizes, *coco])
        return metrics if self.per_class else metrics.at(slice(None), slice(None), 0)


def metrics_of(evaluator: Evaluator, marked: Marked) -> Metrics:
    """One result's metrics on the whole set, each a single number."""
    return Scorer(evaluator).one(marked).at(0, 0)
