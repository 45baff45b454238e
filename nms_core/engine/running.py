"""Run a method on one image or on many: line up, decide, order and cap."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nms_core.engine.method import Settings
from nms_core.engine.ordering import cap_images, final_order, gather, line_up
from nms_core.engine.sorted_candidates import NO_LOG, KernelOutput, SortedCandidates
from nms_core.geometry.search import search_room
from nms_core.geometry.shapes import shapes_of
from nms_core.model import Dataset, Detections, Result
from nms_core.model.checks import Flags, Floats, Ints, name_rows
from nms_core.model.errors import InputError

_THRESHOLDS_AT_ONCE = 62
_ROWS_PER_BATCH = 30_000


def entries_per_row(detections: Detections, settings: Settings) -> int:
    by_column = detections.scores.ndim == 2 and settings.values["class_aware"]
    return max(detections.scores.shape[1], 1) if by_column else 1


def entry_scores(detections: Detections, per_row: int) -> Floats:
    return detections.scores.ravel() if per_row > 1 else detections.best_scores


def entry_labels(detections: Detections, per_row: int, entries: Ints) -> Ints:
    return entries % per_row if per_row > 1 else detections.labels[entries]


def refuse_unsuitable(detections: Detections, settings: Settings, offsets: Ints) -> None:
    method, boxes = settings.method, detections.boxes
    if detections.corners is not None:
        raise InputError("These boxes are rotated, and upright overlaps would be wrong for them.")
    if method.rescales and detections.scores.min(initial=0) < 0:
        negative = (detections.scores < 0).reshape(len(boxes), -1).any(axis=1)
        raise InputError(
            f"scores is negative in {name_rows(negative)}. {method.title} computes with scores as"
            " probabilities, so logits or margins would come out wrong: apply a sigmoid first."
        )
    if settings.values["pixel_offset"] and abs(boxes).max(initial=0) <= 2 and (boxes % 1).any():
        raise InputError(
            "pixel_offset=1 adds a pixel to each box, but these coordinates are normalised"
            " (0 to 1), where it would add a whole image. Use pixel_offset=0."
        )
    if detections.masks is not None and method.uses_masks:
        sizes = detections.masks.sizes
        odd = (sizes != sizes[np.repeat(offsets[:-1], np.diff(offsets))]).any(axis=1)
        if odd.any():
            raise InputError(f"One image's masks must be of one size, unlike {name_rows(odd)}.")


def entering_scores(
    detections: Detections, settings: Settings, per_row: int, log: Floats
) -> Floats:
    scores, admit = entry_scores(detections, per_row), settings.method.admit
    if admit is None:
        return scores
    return admit(scores.reshape(-1, per_row), detections.objectness, log).ravel()


def make_lineup(
    detections: Detections, settings: Settings, offsets: Ints | None = None, log: Floats = NO_LOG
) -> SortedCandidates:
    """Line up one image or, with `offsets`, several."""
    offsets = np.array((0, len(detections))) if offsets is None else offsets
    refuse_unsuitable(detections, settings, offsets)
    per_row = entries_per_row(detections, settings)
    scores = entering_scores(detections, settings, per_row, log)
    places = line_up(scores, detections.labels, per_row, offsets, *settings.entry_rules)
    masks = detections.masks if settings.method.uses_masks else None
    offset, ios = settings["pixel_offset"], settings["overlap"] == "ios"
    shapes = shapes_of(detections.boxes, masks, offset)
    room = search_room(np.diff(offsets).max(initial=0))
    return SortedCandidates(*places, detections.boxes, shapes, offset, ios, room, log)


def _decide(lineup: SortedCandidates, settings: Settings) -> KernelOutput:
    kept, scores, boxes = settings.method.kernel(lineup, settings.parameters)
    return KernelOutput(kept.ravel(), scores, boxes)


def _gather(
    detections: Detections,
    settings: Settings,
    lineup: SortedCandidates,
    verdict: KernelOutput,
    places: Ints,
) -> Result:
    per_row = entries_per_row(detections, settings)
    return Result(*gather(lineup, verdict, detections.labels, per_row, places))


def finish(
    detections: Detections, settings: Settings, lineup: SortedCandidates
) -> tuple[Result, Ints]:
    """One image's result, and the places that it lost to `max_detections`."""
    verdict = _decide(lineup, settings)
    places, cap = final_order(verdict.kept, verdict.scores, lineup.entries), settings.most_out
    return _gather(detections, settings, lineup, verdict, places[:cap]), places[cap:]


def run(detections: Detections, settings: Settings) -> Result:
    """One image's result. Labels come back as the integers of `detections`."""
    return finish(detections, settings, make_lineup(detections, settings))[0]


def with_given_labels(result: Result, names: Mapping[int, str] | None) -> Result:
    """Where classes came as text, put that text back."""
    if names is None:
        return result
    return result._replace(labels=np.array([*names.values()])[result.labels])


class Survivors(NamedTuple):
    """What several runs on several images keep.

    Places go by image; then, if classes are kept apart, by rising label; then by falling input
    score. Scores and boxes mean something only where `kept`, and may be read-only views.
    """

    rows: Ints  # by place
    labels: Ints  # by place
    entries: Ints  # by place: among equal final scores, the lower one ranks first
    offsets: Ints  # image i has places offsets[i]:offsets[i + 1]
    kept: Flags  # runs × places
    scores: Floats  # runs × places; the same in each run unless the method rescales
    boxes: Floats | None  # runs × places × 4, only where the method moves boxes


def _verdicts(
    lineup: SortedCandidates, settings: Settings, name: str, values: Floats
) -> Iterator[KernelOutput]:
    method = settings.method
    each = [
        Settings(method, {**settings.values, name: method.settings[name].checked(v)})
        for v in values
    ]
    if not (method.many_thresholds and name == "iou_threshold"):
        yield from (_decide(lineup, one) for one in each)
        return
    rising, positions = np.unique(np.array(values, float), return_inverse=True)
    parts = np.split(rising, range(_THRESHOLDS_AT_ONCE, len(rising), _THRESHOLDS_AT_ONCE))
    kept = [row for part in parts for row in method.kernel(lineup, part).kept]
    yield from (
        KernelOutput(kept[position], lineup.scores, lineup.boxes[:0]) for position in positions
    )


def run_many(
    detections: Detections,
    offsets: Ints,
    settings: Settings,
    vary: tuple[str, Sequence[float]] | None = None,
) -> Survivors:
    """Run on each image: once, or once for each value of one of the method's own settings."""
    method, offsets = settings.method, np.array(offsets, np.int64)
    lineup = make_lineup(detections, settings, offsets)
    if vary is None:
        verdicts = [_decide(lineup, settings)]
    elif vary[0] in [setting.name for setting in method.own_settings]:
        verdicts = list(_verdicts(lineup, settings, vary[0], np.asarray(vary[1])))
    else:
        raise InputError(f"{vary[0]} is not one of the method {method.name}'s own settings.")
    kept = np.array([verdict.kept for verdict in verdicts])
    if method.rescales:
        scores = np.array([verdict.scores for verdict in verdicts])
    else:
        scores = np.broadcast_to(lineup.scores, kept.shape)
    boxes = np.array([v.boxes for v in verdicts]) if len(verdicts[0].boxes) else None
    # Rows rise from image to image, which is all that a search for the images' first rows needs.
    bounds = np.searchsorted(lineup.rows, offsets)
    if settings["max_detections"]:
        for one_kept, verdict in zip(kept, verdicts, strict=True):
            cap_images(one_kept, verdict.scores, lineup.entries, bounds, settings.most_out)
    labels = entry_labels(detections, entries_per_row(detections, settings), lineup.entries)
    return Survivors(lineup.rows, labels, lineup.entries, bounds, kept, scores, boxes)


def batches(offsets: Ints, rows: int = _ROWS_PER_BATCH) -> list[slice]:
    """Runs of whole images with about so many rows each: small enough for a cache or a thread."""
    firsts = np.searchsorted(offsets[:-1], np.arange(0, offsets[-1], rows))
    cuts = np.unique([0, *firsts, len(offsets) - 1]).tolist()
    return [slice(first, end) for first, end in pairwise(cuts)]


def run_dataset(dataset: Dataset[Detections], settings: Settings) -> Dataset[Detections]:
    """Each image's kept detections, by falling final score."""
    if dataset.normalised and settings.values["pixel_offset"]:
        raise InputError(f"pixel_offset=1 needs pixels, but {dataset.source} is normalised.")
    items = dataset.items
    refuse_unsuitable(items, settings, dataset.offsets)  # so that a message counts rows from 0

    def one_batch(images: slice) -> Result:
        offsets = dataset.offsets[images.start : images.stop + 1]
        batch = items.take(slice(offsets[0], offsets[-1]))
        lineup = make_lineup(batch, settings, offsets - offsets[0])
        verdict = _decide(lineup, settings)
        kept, scores, entries = verdict.kept, verdict.scores, lineup.entries
        places = [
            first + final_order(kept[first:end], scores[first:end], entries[first:end])
            for first, end in pairwise(np.searchsorted(lineup.rows, offsets - offsets[0]))
        ]
        capped = np.concatenate([one[: settings.most_out] for one in places])
        result = _gather(batch, settings, lineup, verdict, capped)
        return result._replace(indices=result.indices + offsets[0])

    if not len(dataset):
        return dataset
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(one_batch, batches(dataset.offsets)))
    rows, scores, labels, boxes = map(np.concatenate, zip(*results, strict=True))
    masks = items.masks.take(rows) if items.masks and settings.method.uses_masks else None
    kept = replace(
        items.take(rows), boxes=boxes, scores=scores, labels=labels, masks=masks, objectness=None
    )
    return replace(dataset, offsets=np.searchsorted(rows, dataset.offsets), items=kept)
