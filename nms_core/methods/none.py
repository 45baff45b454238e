"""No suppression: only the score threshold and the caps. The "before" picture."""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.log import log_keep
from nms_core.engine.method import About, Method
from nms_core.engine.narration import Record, Stage, Step
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates, unmoved
from nms_core.model.checks import Floats


@kernel
def keep_all(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    scores = candidates.scores
    for box in range(len(scores)):
        log_keep(candidates, box, scores[box])
    return unmoved(candidates, np.ones(len(scores), np.bool_), scores)


PSEUDOCODE = ("sort the boxes by falling score", "keep every one", "return the kept boxes")
SORT = Stage("Sort", (0,))
KEEP = Stage("Keep all", (1,))


def narrate(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    yield Step(KEEP, "No box is compared with another, so duplicates stay.", None, record.decisions)


METHOD = Method(
    name="none",
    title="No NMS",
    about=About(
        idea="Only the score threshold and the caps apply.",
        latex=r"s_j \leftarrow s_j",
        cost="One sort.",
        use_when="To see what NMS is up against, or for a detector that makes no duplicates.",
        source="",
        url="",
    ),
    own_settings=(),
    kernel=keep_all,
    parameters=lambda values: [],
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=lambda values: "weight = 1",
    weights=lambda overlaps, values: np.ones(len(overlaps)),
)
