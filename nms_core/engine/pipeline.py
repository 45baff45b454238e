"""The one way from candidates to a result: sort, decide, collect."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from nms_core.compiled import specialised
from nms_core.engine.entering import (
    entering_scores,
    entries_per_row,
    entry_labels,
    labels_of,
    refuse_unsuitable,
)
from nms_core.engine.log import NO_LOG
from nms_core.engine.ordering import gather, sort
from nms_core.engine.settings import Settings
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates, Unsorted
from nms_core.geometry import shapes_of
from nms_core.model import Detections, Result
from nms_core.model.checks import Flags, Floats, Ints


def _unsorted(
    detections: Detections, settings: Settings, offsets: Ints | None, log: Floats
) -> Unsorted:
    boxes, values = detections.boxes, settings.values
    offsets = np.array((0, len(boxes)), np.int64) if offsets is None else offsets
    refuse_unsuitable(detections, settings, offsets)
    per_row = entries_per_row(detections, settings)
    scores, least = entering_scores(detections, settings, per_row, log)
    masks = detections.masks if settings.uses_masks else None
    offset, overlap = values["pixel_offset"], values["overlap"]
    shapes = shapes_of(boxes, masks, offset, detections.corners, overlap == "probiou")
    entering = scores, detections.labels, offsets, per_row, least, *settings.entry_rules
    return Unsorted._make((*entering, boxes, shapes, offset, overlap == "ios", log))


def sort_candidates(
    detections: Detections, settings: Settings, offsets: Ints | None = None, log: Floats = NO_LOG
) -> SortedCandidates:
    """Those of one image or, with `offsets`, of several."""
    return sort(_unsorted(detections, settings, offsets, log))


def _parameters(detections: Detections, settings: Settings) -> Floats:
    weigh = settings.method.source_weights
    if weigh is None:
        return settings.parameters
    return np.append(settings.parameters, weigh(detections, settings.values))


def _run_kernel(
    detections: Detections, settings: Settings, candidates: SortedCandidates
) -> KernelOutput:
    kept, scores, boxes = settings.method.kernel(candidates, _parameters(detections, settings))
    return KernelOutput(kept.ravel(), scores, boxes)


def _some_groups(candidates: SortedCandidates, chosen: Flags) -> SortedCandidates:
    """`chosen` goes by rank, and is the same throughout each group."""
    starts = np.unique(np.append(0, chosen.cumsum())[candidates.starts]).astype(np.int64)
    entries, rows = candidates.entries[chosen], candidates.rows[chosen]
    scores = candidates.scores[chosen]
    return candidates._replace(entries=entries, rows=rows, scores=scores, starts=starts)


def decide(
    detections: Detections, settings: Settings, candidates: SortedCandidates
) -> KernelOutput:
    """Run the method's kernel: once, and once more for each class with settings of its own."""
    if not settings.per_class:
        return _run_kernel(detections, settings, candidates)
    labels = entry_labels(detections, entries_per_row(detections, settings), candidates.entries)
    variants, variant = [settings, *settings.of_class.values()], np.zeros(len(labels), int)
    for number, key in enumerate(settings.of_class, 1):
        variant[np.isin(labels, labels_of(key, detections))] = number
    boxes = np.empty((len(labels) if settings.method.moves_boxes else 0, 4))
    whole = KernelOutput(np.empty(len(labels), bool), np.empty(len(labels)), boxes)
    for number in np.unique(variant):
        chosen = variant == number
        part = _run_kernel(detections, variants[number], _some_groups(candidates, chosen))
        for into, values in zip(whole, part, strict=True):
            if len(into):
                into[chosen] = values
    return whole


def collect(
    detections: Detections, settings: Settings, candidates: SortedCandidates, output: KernelOutput
) -> Result:
    """All that is kept, by falling final score, before any cap on boxes out."""
    per_row = entries_per_row(detections, settings)
    return Result._make(gather(candidates, output, detections.labels, per_row))


def capped(result: Result, settings: Settings) -> Result:
    if len(result.indices) <= settings.most_out:
        return result
    return Result._make(values[: settings.most_out] for values in result)


method_kernel: Callable[[SortedCandidates, Floats], KernelOutput]  # bound by `specialised`


def _all_stages(given: Unsorted, parameters: Floats) -> tuple[Ints, Floats, Ints, Floats]:
    candidates = sort(given)
    kept, scores, boxes = method_kernel(candidates, parameters)  # noqa: F821
    output = KernelOutput(kept.ravel(), scores, boxes)
    return gather(candidates, output, given.labels, given.per_row)


@cache
def _all_stages_of(method_kernel: Callable[..., Any]) -> Callable[..., Any]:
    """One call: each return to Python costs as much as suppressing a hundred boxes."""
    return specialised(_all_stages, method_kernel=method_kernel)


def run(detections: Detections, settings: Settings) -> Result:
    """One image's result. Labels are the integers of `detections`, and boxes are upright."""
    given = _unsorted(detections, settings, None, NO_LOG)
    if settings.per_class:
        candidates = sort(given)
        result = collect(detections, settings, candidates, decide(detections, settings, candidates))
    else:
        stages = _all_stages_of(settings.method.kernel)
        result = Result._make(stages(given, _parameters(detections, settings)))
    return capped(result, settings)
