import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def diou_nms(
    boxes: np.ndarray, scores: np.ndarray, iou_threshold: float = 0.5, beta: float = 1.0
) -> list[int]:
    low, high = boxes[:, :2], boxes[:, 2:4]
    centres = (low + high) / 2
    order = np.argsort(-scores, kind="stable")  #: Sort
    keep = []
    while order.size > 0:
        i, rest = order[0], order[1:]  #: Sentinel
        keep.append(int(i))  #: Sentinel
        iou = box_iou(boxes[[i]], boxes[rest])[0]  #: Sentinel
        d2 = ((centres[rest] - centres[i]) ** 2).sum(axis=1)  #: Sentinel
        around = np.maximum(high[rest], high[i])  #: Sentinel
        around -= np.minimum(low[rest], low[i])  #: Sentinel
        c2 = (around**2).sum(axis=1)  #: Sentinel
        penalty = (d2 / np.where(c2 == 0, 1, c2)) ** beta  #: Sentinel
        order = rest[iou - penalty <= iou_threshold]  #: Sentinel
    return keep  #: Result
