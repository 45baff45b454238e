"""Which cells of the two matrices the player is sent: those of touching pairs, up to a budget."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nms_core.geometry import Pairs, iou_matrix
from nms_core.model.checks import Ints
from nms_core.player.parts import Chunk, chunk, short
from nms_core.trace import Kind, Trace
from nms_core.trace.trace import Cells

MOST_PAIRS = 60_000
FEW_BOXES = 340  # all their pairs fit in MOST_PAIRS
_MOST_RIVALS = 30


@dataclass
class Overlaps:
    covered: Ints  # the entries among which every pair is known
    pairs: Pairs
    by_class: bool  # except pairs of different classes, which cannot affect each other
    partial: bool  # some entries that take part are not covered
    places: Ints  # by entry

    def content(self) -> dict[str, Any]:
        first, second, overlap, shared = self.pairs
        return {
            "covered": self.places[self.covered].tolist(),
            "byClass": self.by_class,
            "partial": self.partial,
            "first": self.places[first].tolist(),
            "second": self.places[second].tolist(),
            "overlap": short(overlap, 5),
            "shared": short(shared, 6),
            "whole": short(shared / overlap, 6),
        }

    @cached_property
    def part(self) -> Chunk:
        return chunk(self.content())


def _pairs(trace: Trace, entries: Ints, by_class: bool) -> Pairs:
    if not by_class:
        return trace.pairs(entries)
    labels = trace.labels[entries]
    groups = [trace.pairs(entries[labels == label]) for label in np.unique(labels)]
    return Pairs(*map(np.concatenate, zip(*groups, strict=True)))


def best_overlaps(trace: Trace, shown: Ints, places: Ints) -> Overlaps:
    """Among all that are shown or, of many, among as many of the best as the budget allows."""
    if len(shown) <= FEW_BOXES:
        return Overlaps(shown, trace.pairs(shown), False, False, places)
    ranked = trace.ranked
    by_class = trace.settings["class_aware"] and len(ranked) > FEW_BOXES
    size, pairs = FEW_BOXES, _pairs(trace, ranked[:FEW_BOXES], by_class)
    while size < len(ranked):
        larger = size + min(size, 1_200)  # so that no try can list millions of pairs
        more = _pairs(trace, ranked[:larger], by_class)
        if len(more.first) > MOST_PAIRS:
            break
        size, pairs = larger, more
    return Overlaps(ranked[:size], pairs, by_class, size < len(ranked), places)


def rivals(trace: Trace, entry: int) -> Ints:
    """An entry, with those that overlap it most and those that the run set against it."""
    others, boxes = trace.ranked, trace.detections.boxes
    if trace.settings["class_aware"]:
        others = others[trace.labels[others] == trace.labels[entry]]
    (overlaps,) = iou_matrix(boxes[trace.rows[[entry]]], boxes[trace.rows[others]])
    closest = others[np.argsort(-overlaps)[:_MOST_RIVALS]]
    told = trace.decisions
    told = told[((told["box"] == entry) | (told["by"] == entry)) & (told["overlap"] > 0)]
    told = told[np.argsort(-told["overlap"])[:_MOST_RIVALS]]
    return np.unique([entry, *closest, *(told["box"] + told["by"] - entry)])


def unlogged_cells(trace: Trace, pairs: Pairs) -> Cells:
    """The decay matrix of a method that works on whole columns, and logs one cell in each."""
    method = trace.settings.method
    if method.factors:
        return trace.cells(pairs)
    if not method.peak_name:
        nothing = np.empty(0, np.int64)
        return Cells(nothing, nothing, nothing, np.empty(0))
    ranks, turns = np.full((2, len(trace.scores)), -1)
    ranks[trace.ranked] = np.arange(len(trace.ranked))
    peaks = trace.decisions[trace.decisions["kind"] == Kind.PEAK]
    turns[peaks["box"]] = peaks["step"]
    by = np.where(ranks[pairs.first] < ranks[pairs.second], pairs.first, pairs.second)
    box = pairs.first + pairs.second - by
    weights = method.weights(pairs.overlap, trace.settings.values)
    counts = (ranks[by] >= 0) & (weights != 1)
    if trace.settings["class_aware"]:
        counts &= trace.labels[by] == trace.labels[box]
    return Cells(turns[box[counts]], by[counts], box[counts], weights[counts])
