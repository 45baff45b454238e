"""OpenCV's NMSBoxes, NMSBoxesRotated and softNMSBoxes."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import RANKS, function_snippet
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_IMPORTS = "import cv2\nimport numpy as np"
_RECTS = """rects = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])  # x, y, w, h
    # OpenCV takes any two boxes without area as equal, so those go round it.
    empty = (rects[:, 2:] <= 0).any(axis=1)
    solid, empty = np.flatnonzero(~empty), np.flatnonzero(empty)"""
_SUPPRESS = f"""
def _suppress(boxes, iou_threshold):
    {_RECTS}
    {RANKS}
    ranks = list(range(len(solid), 0, -1))
    # 1e-7 spares an overlap that equals the threshold from OpenCV's rounding.
    kept = cv2.dnn.NMSBoxes(rects[solid].tolist(), ranks, 0, iou_threshold + 1e-7)
    return np.append(solid[np.array(kept, dtype=int).ravel()], empty)
"""
_SUPPRESS_ROTATED = """
def _suppress(corners, iou_threshold):
    rects = [cv2.minAreaRect(one) for one in corners.astype(np.float32)]
    areas = np.array([width * height for _, (width, height), _ in rects])
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    keep = np.ones(len(rects), dtype=bool)
    for best in range(len(rects)):
        if not keep[best]:
            continue
        # NMSBoxesRotated takes a box within another as equal to it, however small. So it is asked
        # only about neighbours whose areas are close enough for their IoU to pass the threshold.
        rivals = keep & (lows < highs[best]).all(axis=1) & (highs > lows[best]).all(axis=1)
        rivals &= np.minimum(areas, areas[best]) > iou_threshold * np.maximum(areas, areas[best])
        for other in best + 1 + np.flatnonzero(rivals[best + 1 :]):
            pair = [rects[best], rects[other]]
            keep[other] = len(cv2.dnn.NMSBoxesRotated(pair, [2, 1], 0, iou_threshold)) == 2
    return np.flatnonzero(keep)
"""
_DECAY = f"""
def _decay(boxes, scores, {{parameter}}, score_threshold):
    # softNMSBoxes takes whole numbers: enlarge the boxes as far as their areas allow.
    extent = max((boxes[:, 2:] - boxes[:, :2]).max(), np.abs(boxes).max() / 30000, 1e-9)
    boxes = np.round(boxes * 2 ** np.floor(np.log2(32000 / extent))).astype(int)
    {_RECTS}
    decayed, kept = cv2.dnn.softNMSBoxes(
        rects[solid].tolist(),
        scores[solid].tolist(),
        max(score_threshold, 0),
        {{arguments}},
    )
    kept = solid[np.array(kept, dtype=int).ravel()]
    return np.append(kept, empty), np.append(decayed, scores[empty])
"""
_CURVES = {
    "linear": ("iou_threshold + 1e-7", "method=cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_LINEAR"),
    "gaussian": ("0", "sigma=sigma", "method=cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_GAUSSIAN"),
}


def _write(plan: Plan) -> Snippet:
    if plan.shape == "rotated boxes":
        note = (
            "One call of NMSBoxesRotated on all boxes would also remove every box that lies wholly"
            " within a better one. Corners that are no rectangle count as the least one round them."
        )
        return function_snippet(plan, "opencv", _IMPORTS, _SUPPRESS_ROTATED, note)
    if plan.rule == "greedy":
        return function_snippet(plan, "opencv", _IMPORTS, _SUPPRESS)
    arguments = ",\n        ".join(_CURVES[plan.rule])
    note = (
        "OpenCV's Soft-NMS takes whole numbers, so boxes are rounded to a small fraction of a"
        " pixel. Scores can differ slightly, and with them a box that ends close to a threshold."
    )
    helper = _DECAY.format(parameter=plan.parameter, arguments=arguments)
    return function_snippet(plan, "opencv", _IMPORTS, helper, note)


OPENCV = Target(
    "opencv",
    "OpenCV",
    _write,
    (
        *map(Ability, ("greedy", "linear", "gaussian")),
        Ability("greedy", "rotated boxes", lacks=("pixel_offset",)),
    ),
)
