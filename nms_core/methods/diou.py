"""DIoU-NMS: greedy NMS that counts an overlap for less when the centres are apart.

The paper holds IoU − R^β against the threshold, where R is the squared distance between the
centres over the squared diagonal of the box around both. R is never negative, so only boxes whose
plain IoU exceeds the threshold need a second look.
"""

import math
from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.log import Kind, log_keep, log_spare, log_suppress
from nms_core.engine.method import About, Method, Values, cut_at_threshold
from nms_core.engine.narration import Record, Stage, Step, only, unpack
from nms_core.engine.setting import AREA_OVERLAP, Setting, iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    groups,
    index_for,
    unmoved,
)
from nms_core.geometry.index import bounds_of, find_overlaps, hit_at, load_group, take_out
from nms_core.geometry.upright import Box, enclosing
from nms_core.model import wording
from nms_core.model.checks import Floats


@inner
def _penalty(box: Box, other: Box, beta: float) -> float:
    across = (box[0] + box[2] - other[0] - other[2]) / 2
    down = (box[1] + box[3] - other[1] - other[3]) / 2
    left, top, right, bottom = enclosing(box, other)
    width, height = right - left, bottom - top
    ratio = (across * across + down * down) / (width * width + height * height)
    return ratio if beta == 1 else math.pow(ratio, beta)


@kernel
def diou(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    threshold, beta = parameters
    scores, remaining = candidates.scores, index_for(candidates)
    kept = np.ones(len(scores), np.bool_)
    for group in groups(candidates):
        for sentinel in load_group(remaining, group):  # by falling score
            if not kept[sentinel]:
                continue
            take_out(remaining, sentinel)
            log_keep(candidates, sentinel, scores[sentinel])
            for hit in find_overlaps(remaining, sentinel, threshold):
                box, overlap = hit_at(remaining, hit)
                overlap -= _penalty(bounds_of(remaining, sentinel), bounds_of(remaining, box), beta)
                if overlap > threshold:
                    kept[box] = False
                    take_out(remaining, box)
                    log_suppress(candidates, box, sentinel, overlap)
                else:
                    log_spare(candidates, box, sentinel, overlap)
    return unmoved(candidates, kept, scores)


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


def narrate(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    for sentinel, decisions in record.sentinel_turns():
        parts = [record.sentinel_heading(sentinel)]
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
    other_settings=(AREA_OVERLAP,),
    kernel=diou,
    parameters=lambda values: [values["iou_threshold"], values["beta"]],
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    penalises_distance=True,
    measure_suffix=" less the distance penalty",
)
