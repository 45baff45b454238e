"""What a method that only lowers scores leaves of the duplicates, and the cut that ends them."""

import math
from typing import NamedTuple

import numpy as np

from nms_core.engine.log import Kind
from nms_core.engine.narration import Decisions
from nms_core.model.checks import Floats, Ints

DUPLICATE_OVERLAP = 0.5  # greedy's usual threshold


class Duplicates(NamedTuple):
    entries: Ints  # kept, but decayed by a box that overlaps them by over `DUPLICATE_OVERLAP`
    cut: float | None  # a round score threshold that drops them all; None if there are none
    best: float = 0.0  # their highest final score
    others: int = 0  # how many other kept boxes the cut would drop


def duplicates_among(kept: Ints, scores: Floats, decisions: Decisions) -> Duplicates:
    """From the kept entries, their final scores and the run's decisions."""
    hard = (decisions["kind"] == Kind.DECAY) & (decisions["overlap"] > DUPLICATE_OVERLAP)
    duplicate = np.isin(kept, decisions["box"][hard])
    if not duplicate.any():
        return Duplicates(kept[:0], None)
    best, rest = float(scores[duplicate].max()), scores[~duplicate]
    # The roundest of the cuts that cost the fewest other boxes.
    cuts = [(math.floor(best * per_unit + 1e-9) + 1) / per_unit for per_unit in (20, 100, 1000)]
    losses = [int((rest < cut).sum()) for cut in cuts]
    return Duplicates(kept[duplicate], cuts[losses.index(min(losses))], best, min(losses))
