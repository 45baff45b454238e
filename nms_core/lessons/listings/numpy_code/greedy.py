import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def greedy_nms(boxes: np.ndarray, scores: np.ndarray, iou_threshold: float = 0.5) -> list[int]:
    order = np.argsort(-scores, kind="stable")  #: Sort
    keep = []
    while order.size > 0:
        i, rest = order[0], order[1:]  #: Sentinel
        keep.append(int(i))  #: Sentinel
        iou = box_iou(boxes[[i]], boxes[rest])[0]  #: Sentinel
        order = rest[iou <= iou_threshold]  #: Sentinel
    return keep  #: Result
