"""Classes, caps and other measures around the NumPy listings, which share no code with kernels."""

import numpy as np

from nms_core.lessons import listings


def overlap_matrix(boxes, masks=None, overlap="iou", pixel_offset=0, others=None):
    if masks is not None:
        flat = np.reshape(masks, (len(masks), np.prod(masks.shape[1:]))).astype(float)
        shared, areas, other_areas = flat @ flat.T, flat.sum(1)[:, None], flat.sum(1)
    else:
        grow = np.repeat([0, pixel_offset], 2)
        a, b = (boxes + grow)[:, None], (boxes if others is None else others) + grow
        sides = np.minimum(a[..., 2:], b[:, 2:]) - np.maximum(a[..., :2], b[:, :2])
        shared = sides.clip(0).prod(2)
        areas, other_areas = ((c[..., 2:] - c[..., :2]).prod(-1) for c in (a, b))
    whole = np.minimum(areas, other_areas) if overlap == "ios" else areas + other_areas - shared
    return np.divide(shared, whole, out=np.zeros_like(shared), where=shared > 0)


def final_scores(method, iou, scores, boxes, settings):
    """{position: final score} for one class's boxes, in the order of their rows."""
    sentinels = []

    def looked_up(a, b):
        sentinels.append(int(a[0, 4]))
        return iou[np.ix_(a[:, 4].astype(int), b[:, 4].astype(int))]

    def measured(a, b):
        return overlap_matrix(a, None, settings["overlap"], settings["pixel_offset"], b).round(12)

    if method == "none":
        return dict(enumerate(scores))
    if method == "wbf":
        fuse = listings.of(method).function(measured)
        clusters, _, final = fuse(boxes, scores, settings["iou_threshold"])
        return {members[0]: score for members, score in zip(clusters, final, strict=True)}
    if method == "nmm":
        kept, _ = listings.of(method).function(measured)(boxes, scores, settings["iou_threshold"])
        return {at: scores[at] for at in kept}
    listing = listings.of(method).function(looked_up)
    grown = boxes + np.repeat([0, settings["pixel_offset"]], 2)
    numbered = np.column_stack([grown, np.arange(len(boxes))])
    names = "iou_threshold", "sigma", "kernel", "beta", "compensate"
    own = {name: settings[name] for name in names if name in settings}
    if method in ("soft", "matrix"):
        final = listing(numbered, scores, score_threshold=0, **own)
        return {at: final[at] for at in (sentinels if method == "soft" else range(len(final)))}
    if method == "darknet":
        kept = np.flatnonzero(listing(numbered, scores[:, None], np.ones(len(scores)), **own))
    else:
        kept = listing(numbered, scores, **own)
    return {at: scores[at] for at in kept}


def suppress(boxes, scores, labels, method, masks, settings, overlaps=None):
    """Kept rows and their scores, given a value for every setting."""
    floor = -np.inf if settings["score_threshold"] is None else settings["score_threshold"]
    if overlaps is None:
        overlaps = overlap_matrix(boxes, masks, settings["overlap"], settings["pixel_offset"])
    ranked = np.argsort(-scores, kind="stable")
    if method == "wbf":
        ranked, floor = ranked[scores[ranked] >= floor], -np.inf
    groups = labels if settings["class_aware"] else np.zeros_like(labels)
    if method not in ("fast", "cluster"):
        ranked = ranked[: settings["top_k"]]
    kept = []
    for group in set(groups[ranked]):
        rows = np.sort(ranked[groups[ranked] == group][: settings["top_k"]])
        among = overlaps[np.ix_(rows, rows)]
        final = final_scores(method, among, scores[rows], boxes[rows], settings)
        kept += [(-score, rows[position]) for position, score in final.items()]
    stays = method in ("soft", "matrix", "wbf")
    kept = sorted(item for item in kept if -item[0] > floor or (stays and -item[0] == floor))
    kept = kept[: settings["max_detections"]]
    return [row for _, row in kept], [-score for score, _ in kept]
