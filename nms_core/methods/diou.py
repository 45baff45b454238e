"""DIoU-NMS: greedy NMS that counts an overlap for less when the centres are apart."""

import math
from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.method import About, Method, Values, cut_at_threshold
from nms_core.engine.narration import Record, Stage, Step, only, unpack
from nms_core.engine.setting import Setting, iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    note_suppress,
    search_for,
)
from nms_core.geometry.overlap import Corners
from nms_core.geometry.search import box_at, find_overlaps, hide, hold_group
from nms_core.model import wording
from nms_core.model.checks import Floats


@inner
def _penalty(box: Corners, other: Corners, beta: float) -> float:
    across = (box[0] + box[2] - other[0] - other[2]) / 2
    down = (box[1] + box[3] - other[1] - other[3]) / 2
    width = max(box[2], other[2]) - min(box[0], other[0])
    height = max(box[3], other[3]) - min(box[1], other[1])
    ratio = (across * across + down * down) / (width * width + height * height)
    return ratio if beta == 1 else math.pow(ratio, beta)


@kernel
def diou(lineup: SortedCandidates, parameters: Floats) -> KernelOutput:
    threshold, beta = parameters[0], parameters[1]
    search = search_for(lineup)
    kept = np.ones(len(lineup.rows), np.bool_)
    for group in range(len(lineup.starts) - 1):
        start, end = lineup.starts[group], lineup.starts[group + 1]
        hold_group(search, start, end)
        for sentinel in range(start, end):
            if not kept[sentinel]:
                continue
            hide(search, sentinel)
            note_keep(lineup, sentinel, lineup.scores[sentinel])
            # The penalty is never negative, so only boxes above the threshold are in danger.
            for answer in range(find_overlaps(search, sentinel, threshold)):
                box = search.found[answer]
                penalty = _penalty(box_at(search, sentinel), box_at(search, box), beta)
                measure = search.overlaps[answer] - penalty
                if measure > threshold:
                    kept[box] = False
                    hide(search, box)
                    note_suppress(lineup, box, sentinel, measure)
                else:
                    note(lineup, Kind.SPARE.value, box, sentinel, measure, 1.0, np.nan)
    return KernelOutput(kept, lineup.scores, lineup.boxes[:0])


PSEUDOCODE = (
    "sort the boxes by falling score",
    "while boxes remain:",
    "  sentinel ← the best one; keep it",
    "  R ← (centre distance / diagonal)²",
    "  remove each with IoU − R^β > threshold",
    "return the kept boxes",
)
SORT = Stage("Sort", (0,))
SENTINEL = Stage("Sentinel", (2, 3, 4), axis="row")


def story(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    for sentinel, decisions in record.sentinel_turns():
        parts = [f"Sentinel {record.name(sentinel)}, {wording.number(record.scores[sentinel])}."]
        if len(removed := only(decisions, Kind.SUPPRESS)):
            parts.append(f"After the distance penalty, {record.removals(removed)}")
        for spared in unpack(only(decisions, Kind.SPARE)[:1]):
            measure = wording.against(spared.overlap, record.values["iou_threshold"])
            parts.append(f"The penalty saves {record.name(spared.box)}: it leaves {measure}.")
        if len(parts) == 1:
            parts.append("No remaining box overlaps it enough to be removed.")
        yield Step(SENTINEL, " ".join(parts), sentinel, decisions)


def formula(values: Values) -> str:
    threshold = wording.setting(values["iou_threshold"])
    return f"weight = 0 if IoU − R^{values['beta']:g} > {threshold}, else 1"


METHOD = Method(
    name="diou",
    title="DIoU-NMS",
    about=About(
        idea="Greedy NMS, but an overlap counts for less when the two centres are apart.",
        latex=r"s_j \leftarrow 0 \text{ if } \mathrm{IoU} - (d^2 / c^2)^\beta > t",
        cost="As greedy, plus a distance for each overlapping pair.",
        use_when="Neighbours hide each other in part, or you deploy YOLOv4, whose beta is 0.6.",
        source="Zheng et al. 2019",
        url="https://arxiv.org/abs/1911.08287",
    ),
    own_settings=(
        iou_threshold(0.5),
        Setting(
            "beta",
            "Beta",
            "The power of the distance penalty. Lower makes the penalty larger and keeps more.",
            float,
            1.0,
            bounds=(0, math.inf),
            slider=(0.1, 2, 0.05),
            ends=("keeps more", "keeps fewer"),
        ),
    ),
    kernel=diou,
    parameters=lambda values: [values["iou_threshold"], values["beta"]],
    story=story,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    measure_suffix=" less the distance penalty",
)
