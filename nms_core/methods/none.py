"""No suppression: only the score threshold and the caps. The "before" picture."""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.method import About, Method
from nms_core.engine.narration import Record, Stage, Step
from nms_core.engine.sorted_candidates import KernelOutput, SortedCandidates, note_keep
from nms_core.model.checks import Floats


@kernel
def keep_all(lineup: SortedCandidates, parameters: Floats) -> KernelOutput:
    for place in range(len(lineup.scores)):
        note_keep(lineup, place, lineup.scores[place])
    return KernelOutput(np.ones(len(lineup.scores), np.bool_), lineup.scores, lineup.boxes[:0])


PSEUDOCODE = ("sort the boxes by falling score", "keep every one", "return the kept boxes")
SORT = Stage("Sort", (0,))
KEEP = Stage("Keep all", (1,))


def story(record: Record) -> Iterator[Step]:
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
    story=story,
    pseudocode=PSEUDOCODE,
    formula=lambda values: "weight = 1",
    weights=lambda overlaps, values: np.ones(len(overlaps)),
)
