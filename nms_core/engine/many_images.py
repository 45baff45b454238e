"""The pipeline on many images at once, and under many values of one setting."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nms_core.engine.entering import entries_per_row, entry_labels, refuse_unsuitable
from nms_core.engine.ordering import cap_images
from nms_core.engine.pipeline import collect, decide, sort_candidates
from nms_core.engine.settings import Settings
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates
from nms_core.engine.survival import MOST_THRESHOLDS
from nms_core.model import Dataset, Detections, Result
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError

_ROWS_PER_BATCH = 30_000


class Survivors(NamedTuple):
    """What several runs on several images keep.

    Ranks go by image; then, if classes are kept apart, by rising label; then by falling input
    score. Scores and boxes mean something only where `kept`, and may be read-only views.
    """

    rows: Ints  # by rank
    labels: Ints  # by rank
    entries: Ints  # by rank: among equal final scores, the lower one comes first
    offsets: Ints  # image i has ranks offsets[i]:offsets[i + 1]
    kept: Flags  # runs × ranks
    scores: Floats  # runs × ranks; the same in each run unless the method rescales
    boxes: Floats | None  # runs × ranks × 4, only where the method moves boxes


def _decide_each(
    detections: Detections,
    settings: Settings,
    candidates: SortedCandidates,
    vary: tuple[str, Sequence[float]],
) -> list[KernelOutput]:
    (name, values), method = vary, settings.method
    if name not in [setting.name for setting in method.own_settings]:
        raise InputError(f"{name} is not one of the method {method.name}'s own settings.")
    values = [method.settings[name].checked(value) for value in values]
    if not method.many_thresholds or settings.per_class:
        return [decide(detections, settings.changed(**{name: v}), candidates) for v in values]
    rising, positions = np.unique(np.array(values, float), return_inverse=True)
    parts = np.split(rising, range(MOST_THRESHOLDS, len(rising), MOST_THRESHOLDS))
    kept = [row for part in parts for row in method.kernel(candidates, part).kept]
    return [KernelOutput(kept[at], candidates.scores, candidates.boxes[:0]) for at in positions]


def _cap(output: KernelOutput, candidates: SortedCandidates, offsets: Ints, most: int) -> Ints:
    """Apply the cap on boxes out, and give the ranks at which the images start."""
    # Rows rise from image to image, which is all that a search for the images' first rows needs.
    ends = np.searchsorted(candidates.rows, offsets).astype(np.int64)
    if most < len(candidates.rows):
        cap_images(output.kept, output.scores, candidates.entries, ends, most)
    return ends


def run_many(
    detections: Detections,
    offsets: Ints,
    settings: Settings,
    vary: tuple[str, Sequence[float]] | None = None,
) -> Survivors:
    """Run on each image: once, or once for each value of one of the method's own settings."""
    method, offsets = settings.method, np.array(offsets, np.int64)
    candidates = sort_candidates(detections, settings, offsets)
    if vary is None:
        outputs = [decide(detections, settings, candidates)]
    else:
        outputs = _decide_each(detections, settings, candidates, vary)
    for output in outputs:
        ends = _cap(output, candidates, offsets, settings.most_out)
    kept = np.array([output.kept for output in outputs])
    if method.rescales:
        scores = np.array([output.scores for output in outputs])
    else:
        scores = np.broadcast_to(candidates.scores, kept.shape)
    boxes = np.array([output.boxes for output in outputs]) if method.moves_boxes else None
    labels = entry_labels(detections, entries_per_row(detections, settings), candidates.entries)
    return Survivors(candidates.rows, labels, candidates.entries, ends, kept, scores, boxes)


def batches(offsets: Ints, rows: int = _ROWS_PER_BATCH) -> list[slice]:
    """Runs of whole images with about so many rows each: small enough for a cache or a thread."""
    firsts = np.searchsorted(offsets[:-1], np.arange(0, offsets[-1], rows))
    cuts = np.unique([0, *firsts, len(offsets) - 1]).tolist()
    return [slice(first, end) for first, end in pairwise(cuts)]


def run_dataset(dataset: Dataset[Detections], settings: Settings) -> Dataset[Detections]:
    """Each image's kept detections, by falling final score, with their corners and masks."""
    if dataset.normalised and settings.values["pixel_offset"]:
        raise InputError(f"pixel_offset=1 needs pixels, but {dataset.source} is normalised.")
    items = dataset.items
    refuse_unsuitable(items, settings, dataset.offsets)  # so that a message counts rows from 0

    def one_batch(images: slice) -> Result:
        first = dataset.offsets[images.start]
        offsets = dataset.offsets[images.start : images.stop + 1] - first
        batch = items.take(slice(first, first + offsets[-1]))
        candidates = sort_candidates(batch, settings, offsets)
        output = decide(batch, settings, candidates)
        _cap(output, candidates, offsets, settings.most_out)
        rows, scores, labels, boxes = collect(batch, settings, candidates, output)
        by_image = np.argsort(np.searchsorted(offsets, rows, "right"), kind="stable")
        return Result(rows[by_image] + first, scores[by_image], labels[by_image], boxes[by_image])

    if not len(dataset):
        return dataset
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(one_batch, batches(dataset.offsets)))
    rows, scores, labels, boxes = map(np.concatenate, zip(*results, strict=True))
    kept = replace(items.take(rows), boxes=boxes, scores=scores, labels=labels, objectness=None)
    if settings.method.moves_boxes:  # a fused box has no one source, and a mask only if asked
        masks = kept.masks if settings["suppress_on"] == "boxes" else None
        kept = replace(kept, masks=masks, sources=None, source_names={})
    return replace(dataset, offsets=np.searchsorted(rows, dataset.offsets), items=kept)
