import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def matrix_nms(
    boxes: np.ndarray,
    scores: np.ndarray,
    sigma: float = 0.5,
    kernel: str = "gaussian",
    compensate: bool = True,
    score_threshold: float = 0.05,
) -> np.ndarray:
    order = np.argsort(-scores, kind="stable")  #: Sort
    iou = box_iou(boxes[order], boxes[order])  #: IoU matrix
    iou = np.triu(iou, k=1)  #: Upper triangle, Class mask
    comp = iou.max(axis=0, initial=0) * compensate  #: Compensation
    comp = comp[:, None]  # one for each row  #: Compensation by row
    if kernel == "gaussian":
        decay = np.exp(-(iou**2 - comp**2) / sigma)  #: Decay matrix
    else:  # a row that would divide by 0 has no say
        decay = (1 - iou) / np.where(comp < 1, 1 - comp, np.nan)  #: Decay matrix
    weight = np.nanmin(decay, axis=0, initial=1)  #: Column minimum
    final = np.zeros(len(scores))
    final[order] = scores[order] * weight  #: Column minimum, New scores
    final[final < score_threshold] = 0  #: Score threshold
    return final  #: Result
