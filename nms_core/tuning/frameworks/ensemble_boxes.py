"""ensemble-boxes' weighted_boxes_fusion."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import constants
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_MODULE = '''import numpy as np
from ensemble_boxes import weighted_boxes_fusion

{constants}


def fuse(boxes, scores, labels, sources=None):
    """boxes: n x 4 (x1, y1, x2, y2). scores, labels, sources: n. Sources count from 0.

    Returns the fused boxes, best first, with their scores and labels.
    """
    boxes = np.asarray(boxes, dtype=np.float64).reshape(-1, 4)
    scores, labels = np.asarray(scores, dtype=np.float64), np.asarray(labels)
    sources = np.zeros(len(boxes), dtype=int) if sources is None else np.asarray(sources)
    names, codes = np.unique(labels, return_inverse=True)
    # It takes fractions and clips them, so the boxes are fitted between 0 and 1.
    origin = boxes.min(initial=0)
    extent = boxes.max(initial=1) - origin
    each = [np.flatnonzero((sources == source){wanted}) for source in range(len(WEIGHTS))]
    fused, final, kept_codes = weighted_boxes_fusion(
        [(boxes[rows] - origin) / extent for rows in each],
        [scores[rows] for rows in each],
        [codes[rows] for rows in each],
        weights=WEIGHTS,
        iou_thr=IOU_THRESHOLD,
        skip_box_thr=SCORE_THRESHOLD,
    )
    kept = np.arange(len(final)){cap}
    return fused[kept] * extent + origin, final[kept], names[kept_codes[kept].astype(int)]
'''


def _write(plan: Plan) -> Snippet:
    sources = plan.output.source_names
    weights = list(plan.value("weights") or [1] * (max(sources, default=0) + 1))
    names = f"  # {', '.join(repr(sources[at]) for at in sorted(sources))}" if sources else ""
    code = _MODULE.format(
        constants="\n".join([*constants(plan), f"WEIGHTS = {weights}{names}"]),
        wanted="" if plan.classes is None else " & np.isin(labels, CLASSES)",
        cap="[:MAX_DETECTIONS]" if plan.value("max_detections") else "",
    )
    notes = [
        "Give fuse() the same candidates that were tuned, with their sources in WEIGHTS' order.",
        "ensemble-boxes drops boxes without area, and takes tied scores in no fixed order.",
        *plan.numbering_notes,
    ]
    return Snippet(code, "python", "nms_ensemble_boxes.py", notes)


_LACKS = ("top_k", "pixel_offset", "agnostic", "class_nms", "class_scores")
ENSEMBLE_BOXES = Target("ensemble-boxes", "ensemble-boxes", _write, (Ability("wbf", lacks=_LACKS),))
