"""supervision's Detections.with_nms, on boxes, rotated boxes or masks."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import RANKS, function_snippet
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_IMPORTS = "import numpy as np\nimport supervision as sv"
_SHAPES = {
    "boxes": ("boxes", "xyxy=boxes", ""),
    "rotated boxes": (
        "corners",
        "xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)])",
        ', "xyxyxyxy": corners',
    ),
    "masks": ("masks", "xyxy=sv.mask_to_xyxy(masks),\n        mask=masks", ""),
}
_SUPPRESS = f"""
def _suppress({{name}}, iou_threshold):
    rows = np.arange(len({{name}}))
    detections = sv.Detections(
        {{fields}},
        {RANKS}
        confidence=len(rows) - rows.astype(float),
        data={{{{"row": rows{{data}}}}}},
    )
    # 1e-7 spares an overlap that equals the threshold from single precision.
    threshold, metric = min(iou_threshold + 1e-7, 1), sv.OverlapMetric.{{metric}}
    return detections.with_nms(threshold, class_agnostic=True, overlap_metric=metric)["row"]
"""


def _write(plan: Plan) -> Snippet:
    name, fields, data = _SHAPES[plan.shape]
    metric = "IOS" if plan.value("overlap") == "ios" else "IOU"
    helper = _SUPPRESS.format(name=name, fields=fields, data=data, metric=metric)
    note = "This is for supervision 0.34. Older versions shrink masks and ignore rotation."
    return function_snippet(plan, "supervision", _IMPORTS, helper, note)


_BOTH = ("iou", "ios")
SUPERVISION = Target(
    "supervision",
    "supervision",
    _write,
    (
        Ability("greedy", "boxes", _BOTH),
        Ability("greedy", "rotated boxes", _BOTH, ("pixel_offset",)),
        Ability("greedy", "masks", _BOTH),
    ),
)
