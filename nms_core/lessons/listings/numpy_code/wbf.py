import numpy as np

from nms_core.lessons.listings.numpy_code.overlap import box_iou


def weighted_boxes_fusion(
    boxes: np.ndarray, scores: np.ndarray, iou_threshold: float = 0.55
) -> tuple[list[list[int]], np.ndarray, list[float]]:
    order = np.argsort(-scores, kind="stable")  #: Sort
    clusters: list[list[int]] = []
    fused = np.empty((0, 4))
    for i in order.tolist():
        iou = box_iou(boxes[[i]], fused)[0]  #: Join a cluster, New cluster
        if iou.max(initial=0) > iou_threshold:
            members = clusters[iou.argmax()]  #: Join a cluster
            members.append(i)  #: Join a cluster
            mean = np.average(boxes[members], 0, scores[members])  #: Join a cluster
            fused[iou.argmax()] = mean  #: Join a cluster
        else:
            clusters.append([i])  #: New cluster
            fused = np.vstack([fused, boxes[i]])  #: New cluster
    final = [float(scores[c].mean()) for c in clusters]  #: Result
    return clusters, fused, final  #: Result
