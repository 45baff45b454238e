"""SAHI's NMS and greedy merging."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import RANKS, function_snippet
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_IMPORTS = """import numpy as np
from sahi.postprocess.combine import {step}
from sahi.prediction import ObjectPrediction"""
_OPENING = f"""# SAHI takes no negative coordinates.
    shift = np.tile(np.floor(boxes[:, :2].min(axis=0)), 2)
    {RANKS}
    predictions = [
        ObjectPrediction(bbox=box, score=len(boxes) - row, category_id=0, category_name="")
        for row, box in enumerate((boxes - shift).tolist())
    ]"""
_SUPPRESS = f"""
def _suppress(boxes, iou_threshold):
    {_OPENING}
    # SAHI also removes at an overlap that equals its threshold.
    kept = NMSPostprocess(iou_threshold + 1e-6, "{{metric}}")(predictions)
    return [len(boxes) - round(one.score.value) for one in kept]
"""
_MERGE = f"""
def _merge(boxes, iou_threshold):
    {_OPENING}
    # SAHI also merges at an overlap that equals its threshold.
    kept = GreedyNMMPostprocess(iou_threshold + 1e-6, "{{metric}}")(predictions)
    rows = [len(boxes) - round(one.score.value) for one in kept]
    return rows, np.array([one.bbox.to_xyxy() for one in kept]) + shift
"""


def _write(plan: Plan) -> Snippet:
    kind, step, helper = (
        ("GREEDYNMM", "GreedyNMMPostprocess", _MERGE)
        if plan.rule == "nmm"
        else ("NMS", "NMSPostprocess", _SUPPRESS)
    )
    metric = "IOS" if plan.value("overlap") == "ios" else "IOU"
    note = (
        f"In get_sliced_prediction, this step is postprocess_type={kind!r},"
        f" postprocess_match_metric={metric!r},"
        f" postprocess_match_threshold={plan.value('iou_threshold')},"
        f" postprocess_class_agnostic={not plan.value('class_aware')}. There the model first runs"
        " its own NMS on each tile, so the result is the same only if the candidates had too."
    )
    imports = _IMPORTS.format(step=step)
    return function_snippet(plan, "sahi", imports, helper.format(metric=metric), note)


SAHI = Target(
    "sahi",
    "SAHI",
    _write,
    (
        Ability("greedy", overlaps=("iou", "ios")),
        Ability("nmm", overlaps=("iou", "ios"), lacks=("pixel_offset",)),
    ),
)
