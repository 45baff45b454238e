import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def greedy_merging(
    boxes: np.ndarray, scores: np.ndarray, iou_threshold: float = 0.5
) -> tuple[list[int], np.ndarray]:
    order = np.argsort(-scores, kind="stable")  #: Sort
    keep, grown = [], boxes.copy()
    while order.size > 0:
        i, rest = order[0], order[1:]  #: Sentinel
        keep.append(int(i))  #: Sentinel
        iou = box_iou(boxes[[i]], boxes[rest])[0]  # SAHI: IoS  #: Sentinel
        order = rest[iou <= iou_threshold]  #: Sentinel
        box = boxes[[i]]
        for j in rest[iou > iou_threshold]:  #: Merge
            if box_iou(box, boxes[[j]]) > iou_threshold:  #: Merge
                both = np.vstack([box, boxes[j]])  #: Merge
                box = np.r_[both.min(0)[:2], both.max(0)[2:]][None]  #: Merge
        if (iou > iou_threshold).any():
            grown[i] = box[0]  #: Merge
    return keep, grown[keep]  #: Result
