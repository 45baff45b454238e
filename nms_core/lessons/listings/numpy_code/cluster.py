import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def cluster_nms(boxes: np.ndarray, scores: np.ndarray, iou_threshold: float = 0.5) -> np.ndarray:
    order = np.argsort(-scores, kind="stable")  #: Sort
    iou = box_iou(boxes[order], boxes[order])  #: Upper triangle
    iou = np.triu(iou, k=1)  #: Upper triangle
    alive = np.ones(len(order), bool)
    while True:
        before = alive  #: Pass
        iou_max = iou[before].max(axis=0, initial=0)  #: Pass
        alive = iou_max <= iou_threshold  #: Pass
        if (alive == before).all():
            keep = order[alive]  #: Last pass
            return keep  #: Result
