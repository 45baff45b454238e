import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def fast_nms(boxes: np.ndarray, scores: np.ndarray, iou_threshold: float = 0.5) -> np.ndarray:
    order = np.argsort(-scores, kind="stable")  #: Sort
    iou = box_iou(boxes[order], boxes[order])  #: IoU matrix
    iou = np.triu(iou, k=1)  #: Upper triangle
    iou_max = iou.max(axis=0, initial=0)  #: Column maximum
    keep = order[iou_max <= iou_threshold]  #: Column maximum
    return keep  #: Result
