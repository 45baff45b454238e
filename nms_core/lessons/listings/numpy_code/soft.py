import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def soft_nms(
    boxes: np.ndarray,
    scores: np.ndarray,
    sigma: float = 0.5,
    kernel: str = "gaussian",
    iou_threshold: float = 0.3,
    score_threshold: float = 0.001,
) -> np.ndarray:
    scores = scores.astype(float)  # a copy  #: Start
    final = np.zeros(len(scores))
    rest = np.flatnonzero(scores >= score_threshold)  #: Start
    while rest.size > 0:
        i = rest[np.argmax(scores[rest])]  #: Sentinel
        final[i], rest = scores[i], rest[rest != i]  #: Sentinel
        iou = box_iou(boxes[[i]], boxes[rest])[0]  #: Sentinel
        if kernel == "gaussian":
            weight = np.exp(-(iou**2) / sigma)  #: Sentinel
        else:
            cut = 1 - iou if kernel == "linear" else 0  #: Sentinel
            weight = np.where(iou > iou_threshold, cut, 1)  #: Sentinel
        scores[rest] *= weight  #: Sentinel
        alive = scores[rest] >= score_threshold  #: Sentinel
        rest = rest[alive & (weight > 0)]  #: Sentinel
    return final  # 0 for the boxes that were dropped  #: Result
