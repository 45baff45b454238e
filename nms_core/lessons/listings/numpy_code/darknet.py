import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def darknet_nms(
    boxes: np.ndarray, probs: np.ndarray, objectness: np.ndarray, iou_threshold: float = 0.45
) -> np.ndarray:
    probs = probs * (objectness != 0)[:, None]  #: Objectness
    for k in range(probs.shape[1]):  # each class
        order = np.argsort(-probs[:, k], kind="stable")  #: Sort a class
        order = order[probs[order, k] != 0]  #: Sort a class
        for rank, i in enumerate(order):
            if probs[i, k] == 0:
                continue  # an earlier sentinel zeroed it
            rest = order[rank + 1 :]  #: Sentinel
            iou = box_iou(boxes[[i]], boxes[rest])[0]  #: Sentinel
            probs[rest[iou > iou_threshold], k] = 0  #: Sentinel
    return probs  #: Result
