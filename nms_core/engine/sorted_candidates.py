"""What every method's kernel receives, and what it gives back.

A box has a *row* in the input and a *rank* once sorted. With n × C scores and classes kept apart,
a row enters once for each class: *entry* e is row e // C under class e % C. Otherwise an entry is
a row. Ranks come in groups that cannot affect each other (an image, or one class in it), and go by
falling score within each.
"""

from typing import NamedTuple

from nms_core.compiled import inner, subroutine
from nms_core.geometry.index import SpatialIndex, new_index
from nms_core.geometry.shapes import Shapes
from nms_core.geometry.upright import Box, box_at
from nms_core.model.checks import Flags, Floats, Ints


class Unsorted(NamedTuple):
    """Candidates as they came, with the rules by which they enter."""

    scores: Floats  # by entry; NaN for one that takes no part
    labels: Ints  # by row
    offsets: Ints  # image i has rows offsets[i]:offsets[i + 1]
    per_row: int  # entries
    least_score: float
    by_class: bool
    top_k: int
    top_k_per_class: int
    boxes: Floats  # this and the rest as in `SortedCandidates`
    shapes: Shapes
    pixel_offset: int
    ios: bool
    log: Floats

    @property
    def workload(self) -> int:
        """See `compiled.kernels`. Most of a table of class scores takes no part."""
        entering = int((self.scores >= self.least_score).sum())
        return max(
            self.shapes.workload * entering // max(len(self.boxes), 1), len(self.scores) // 8
        )


class SortedCandidates(NamedTuple):
    entries: Ints  # by rank
    rows: Ints  # by rank
    scores: Floats  # by rank
    starts: Ints  # group g has ranks starts[g]:starts[g + 1]
    boxes: Floats  # by row
    shapes: Shapes  # by row: what overlaps are measured on
    pixel_offset: int  # `shapes` already includes it
    ios: bool
    log: Floats  # empty, unless the run is being recorded

    @property
    def workload(self) -> int:
        """See `compiled.kernels`."""
        return self.shapes.workload * len(self.rows) // max(len(self.boxes), 1)


class KernelOutput(NamedTuple):
    """What a method decides, by rank."""

    kept: Flags  # thresholds × ranks, from a method that takes several at once
    scores: Floats
    boxes: Floats  # empty unless the method moves boxes


@inner
def groups(candidates: SortedCandidates) -> range:
    return range(len(candidates.starts) - 1)


@inner
def input_box(candidates: SortedCandidates, rank: int) -> Box:
    return box_at(candidates.boxes, candidates.rows[rank])


@inner
def as_measured(candidates: SortedCandidates, box: Box) -> Box:
    """A box that a method has made, with the pixel offset."""
    offset = candidates.pixel_offset
    return box[0], box[1], max(box[0], box[2]) + offset, max(box[1], box[3]) + offset


@subroutine
def index_for(candidates: SortedCandidates) -> SpatialIndex:
    return new_index(candidates.shapes, candidates.rows, candidates.starts, candidates.ios)


@subroutine
def unmoved(candidates: SortedCandidates, kept: Flags, scores: Floats) -> KernelOutput:
    """The output of a method that leaves boxes where they are."""
    return KernelOutput(kept, scores, candidates.boxes[:0])
