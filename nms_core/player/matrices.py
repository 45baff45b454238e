"""Which cells of the two matrices the player is sent: those of touching pairs, up to a budget."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nms_core.geometry import Pairs
from nms_core.model.checks import Ints
from nms_core.player.parts import Chunk, amounts, chunk, printed
from nms_core.trace import Trace

MOST_PAIRS = 60_000
FEW_BOXES = 340  # all their pairs fit in MOST_PAIRS
_MOST_RIVALS = 30


@dataclass
class Overlaps:
    covered: Ints  # the entries among which every pair is known
    pairs: Pairs
    ranks: Ints  # by entry
    by_class: bool = False  # pairs of different classes, which cannot affect each other, are not
    partial: bool = False  # some entries that take part are not covered

    def content(self) -> dict[str, Any]:
        first, second, overlap, shared = self.pairs
        return {
            "covered": self.ranks[self.covered].tolist(),
            "byClass": self.by_class,
            "partial": self.partial,
            "first": self.ranks[first].tolist(),
            "second": self.ranks[second].tolist(),
            "overlap": printed(overlap),
            "shared": amounts(shared),
            "whole": amounts(shared / overlap),
        }

    @cached_property
    def chunk(self) -> Chunk:
        return chunk(self.content())


def _pairs(trace: Trace, entries: Ints, by_class: bool) -> Pairs:
    if not by_class:
        return trace.pairs(entries)
    labels = trace.labels[entries]
    groups = [trace.pairs(entries[labels == label]) for label in np.unique(labels)]
    return Pairs(*map(np.concatenate, zip(*groups, strict=True)))


def best_overlaps(trace: Trace, shown: Ints, ranks: Ints) -> Overlaps:
    """Among all that are shown or, of many, among as many of the best as the budget allows."""
    if len(shown) <= FEW_BOXES:
        return Overlaps(shown, trace.pairs(shown), ranks)
    ranked = trace.ranked
    by_class = trace.settings["class_aware"] and len(ranked) > FEW_BOXES
    size, pairs = FEW_BOXES, _pairs(trace, ranked[:FEW_BOXES], by_class)
    while size < len(ranked):
        larger = size + min(size, 1_200)  # so that no try can list millions of pairs
        more = _pairs(trace, ranked[:larger], by_class)
        if len(more.first) > MOST_PAIRS:
            break
        size, pairs = larger, more
    return Overlaps(ranked[:size], pairs, ranks, by_class, size < len(ranked))


def rivals(trace: Trace, entry: int) -> Ints:
    """An entry, with those that overlap it most and those that the run set against it."""
    others = trace.ranked[trace.groups[trace.ranked] == trace.groups[entry]]
    closest = others[np.argsort(-trace.overlaps_with(entry, others))[:_MOST_RIVALS]]
    told = trace.decisions
    told = told[((told["box"] == entry) | (told["by"] == entry)) & (told["overlap"] > 0)]
    told = told[np.argsort(-told["overlap"])[:_MOST_RIVALS]]
    return np.unique([entry, *closest, *(told["box"] + told["by"] - entry)])
