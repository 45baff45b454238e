"""The methods as their papers state them: dense, slow, and sharing no code with the product."""

import numpy as np


def overlap_matrix(boxes, masks=None, overlap="iou", pixel_offset=0):
    if masks is not None:
        flat = np.reshape(masks, (len(masks), np.prod(masks.shape[1:]))).astype(float)
        shared, areas = flat @ flat.T, flat.sum(1)
    else:
        low, high = boxes[:, :2], boxes[:, 2:] + pixel_offset
        sides = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
        shared, areas = sides.clip(0).prod(2), (high - low).prod(1)
    smaller, union = np.minimum(areas[:, None], areas), areas[:, None] + areas - shared
    whole = smaller if overlap == "ios" else union
    return np.divide(shared, whole, out=np.zeros_like(shared), where=shared > 0)


# Each takes one class's boxes by falling score, and gives {position: final score}.


def greedy(iou, scores, boxes, rows, settings):
    kept = []
    for box in range(len(scores)):
        if not (iou[kept, box] > settings["iou_threshold"]).any():
            kept.append(box)
    return {box: scores[box] for box in kept}


def diou(iou, scores, boxes, rows, settings):
    low, high = boxes[:, :2], boxes[:, 2:] + settings["pixel_offset"]
    centres = (low + high) / 2
    distances = ((centres[:, None] - centres) ** 2).sum(2)
    diagonals = ((np.maximum(high[:, None], high) - np.minimum(low[:, None], low)) ** 2).sum(2)
    penalty = (distances / np.where(diagonals, diagonals, 1)) ** settings["beta"]
    return greedy(iou - penalty, scores, boxes, rows, settings)


def fast(iou, scores, boxes, rows, settings):
    kept = np.flatnonzero(np.triu(iou, 1).max(0) <= settings["iou_threshold"])
    return {box: scores[box] for box in kept}


def soft(iou, scores, boxes, rows, settings):
    scores, remaining, kept = scores.copy(), np.argsort(rows), {}
    while len(remaining):
        sentinel = remaining[scores[remaining].argmax()]
        kept[sentinel] = scores[sentinel]
        remaining = remaining[remaining != sentinel]
        overlaps = iou[sentinel, remaining]
        if settings["kernel"] == "gaussian":
            weights = np.exp(-(overlaps**2) / settings["sigma"])
        else:
            above = 1 - overlaps if settings["kernel"] == "linear" else 0
            weights = np.where(overlaps > settings["iou_threshold"], above, 1)
        scores[remaining] *= weights
        remaining = remaining[weights > 0]
    return kept


def matrix(iou, scores, boxes, rows, settings):
    def curve(x):
        return np.exp(-(x**2) / settings["sigma"]) if settings["kernel"] == "gaussian" else 1 - x

    upper = np.triu(iou, 1)
    compensation = curve(upper.max(0))
    offers = compensation > 0
    return dict(enumerate(scores * (curve(upper[offers]) / compensation[offers, None]).min(0)))


def wbf(iou, scores, boxes, rows, settings):
    clusters, fused = [], np.empty((0, 4))
    for box in range(len(scores)):
        low, high = (
            np.maximum(fused[:, :2], boxes[box, :2]),
            np.minimum(fused[:, 2:], boxes[box, 2:]),
        )
        offset = settings["pixel_offset"]
        shared = (high + offset - low).clip(0).prod(1)
        areas = (fused[:, 2:] + offset - fused[:, :2]).prod(1)
        area = (boxes[box, 2:] + offset - boxes[box, :2]).prod()
        whole = np.minimum(areas, area) if settings["overlap"] == "ios" else areas + area - shared
        overlaps = (shared / np.where(shared > 0, whole, 1)).round(12)
        if len(clusters) and overlaps.max() > settings["iou_threshold"]:
            members = clusters[overlaps.argmax()]
            members.append(box)
            fused[overlaps.argmax()] = np.average(boxes[members], 0, scores[members])
        else:
            clusters.append([box])
            fused = np.vstack([fused, boxes[box]])
    return {members[0]: scores[members].mean() for members in clusters}


def none(iou, scores, boxes, rows, settings):
    return dict(enumerate(scores))


METHODS = {
    "greedy": greedy,
    "darknet": greedy,
    "cluster": greedy,
    "diou": diou,
    "fast": fast,
    "soft": soft,
    "matrix": matrix,
    "wbf": wbf,
    "none": none,
}


def suppress(boxes, scores, labels, method, masks, settings):
    """Kept rows and their scores, given a value for every setting."""
    floor = -np.inf if settings["score_threshold"] is None else settings["score_threshold"]
    iou = overlap_matrix(boxes, masks, settings["overlap"], settings["pixel_offset"])
    ranked = np.argsort(-scores, kind="stable")
    if method == "wbf":
        ranked, floor = ranked[scores[ranked] >= floor], -np.inf
    groups = labels if settings["class_aware"] else np.zeros_like(labels)
    if method not in ("fast", "cluster"):
        ranked = ranked[: settings["top_k"]]
    kept = []
    for group in set(groups[ranked]):
        rows = ranked[groups[ranked] == group][: settings["top_k"]]
        final = METHODS[method](iou[np.ix_(rows, rows)], scores[rows], boxes[rows], rows, settings)
        kept += [(-score, rows[position]) for position, score in final.items()]
    stays = method in ("soft", "matrix", "wbf")
    kept = sorted(item for item in kept if -item[0] > floor or (stays and -item[0] == floor))
    kept = kept[: settings["max_detections"]]
    return [row for _, row in kept], [-score for score, _ in kept]
