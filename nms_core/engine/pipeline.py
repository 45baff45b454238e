"""The one way from candidates to a result: sort, decide, collect."""

import numpy as np

from nms_core.engine.entering import (
    entering_scores,
    entries_per_row,
    entry_labels,
    labels_of,
    refuse_unsuitable,
)
from nms_core.engine.log import NO_LOG
from nms_core.engine.ordering import gather, rank_entries
from nms_core.engine.settings import Settings
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates
from nms_core.geometry import shapes_of
from nms_core.model import Detections, Result
from nms_core.model.checks import Flags, Floats, Ints


def sort_candidates(
    detections: Detections, settings: Settings, offsets: Ints | None = None, log: Floats = NO_LOG
) -> SortedCandidates:
    """Those of one image or, with `offsets`, of several."""
    offsets = np.array((0, len(detections.boxes)), np.int64) if offsets is None else offsets
    refuse_unsuitable(detections, settings, offsets)
    per_row = entries_per_row(detections, settings)
    scores, least = entering_scores(detections, settings, log)
    entries, scores, starts = rank_entries(
        scores, detections.labels, offsets, per_row, least, *settings.entry_rules
    )
    rows = entries // per_row if per_row > 1 else entries
    boxes, masks = detections.boxes, detections.masks if settings.uses_masks else None
    offset, overlap = settings.values["pixel_offset"], settings.values["overlap"]
    shapes = shapes_of(boxes, masks, offset, detections.corners, overlap == "probiou")
    return SortedCandidates(
        entries, rows, scores, starts, boxes, shapes, offset, overlap == "ios", log
    )


def _run_kernel(
    detections: Detections, settings: Settings, candidates: SortedCandidates
) -> KernelOutput:
    method, parameters = settings.method, settings.parameters
    if method.source_weights is not None:
        parameters = np.append(parameters, method.source_weights(detections, settings.values))
    kept, scores, boxes = method.kernel(candidates, parameters)
    return KernelOutput(kept.ravel(), scores, boxes)


def _some_groups(candidates: SortedCandidates, chosen: Flags) -> SortedCandidates:
    """`chosen` goes by rank, and is the same throughout each group."""
    starts = np.unique(np.append(0, chosen.cumsum())[candidates.starts]).astype(np.int64)
    entries, rows, scores = (values[chosen] for values in candidates[:3])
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
    return Result._make(
        gather(*output, candidates.entries, detections.boxes, detections.labels, per_row)
    )


def capped(result: Result, settings: Settings) -> Result:
    if len(result.indices) <= settings.most_out:
        return result
    return Result._make(values[: settings.most_out] for values in result)


def run(detections: Detections, settings: Settings) -> Result:
    """One image's result. Labels are the integers of `detections`, and boxes are upright."""
    candidates = sort_candidates(detections, settings)
    output = decide(detections, settings, candidates)
    return capped(collect(detections, settings, candidates, output), settings)
