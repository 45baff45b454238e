"""Sweeps, `evaluate` and whole recommendations, against loops over powerboxes and hotcoco.

    python -m benchmarks.sweep [FOLDER ...] [--copies N]

A folder holds candidates.json and ground_truth.json; by default, the bundled labelled set and,
if it is there, ../shared/coco. With --copies 24, the last is repeated to 5.4 million candidates,
which takes minutes. Masks and rotated boxes are simulated.
Both sides start from data that is already in memory, and their APs are checked to agree.
"""

import argparse
import contextlib
import io
import time
from dataclasses import replace
from pathlib import Path

import hotcoco
import numpy as np
import powerboxes

import nms_core as nms
from benchmarks.support.inputs import COCO
from benchmarks.timing import US, Row, race, report
from nms_core.data.alignment import align, arranged
from nms_core.model import ImageInfo, Masks
from nms_core.model.corners import corners_of_cxcywhr, cxcywhr_of
from nms_core.samples import LABELLED_SET

THRESHOLDS = [step / 20 for step in range(1, 20)]
PEERS = "powerboxes + hotcoco"
MASK_SIZE = 240, 320


def _image_ids(dataset):
    return np.repeat(np.arange(1, len(dataset) + 1), np.diff(dataset.offsets))


def _xywh(items):
    return np.hstack([items.boxes[:, :2], items.boxes[:, 2:] - items.boxes[:, :2]])


def _records(dataset, **columns):
    items = dataset.items
    columns = {
        "image_id": _image_ids(dataset).tolist(),
        "category_id": items.labels.tolist(),
        "bbox": _xywh(items).tolist(),
    } | columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _labels(truth, **columns):
    items, (height, width) = truth.items, MASK_SIZE
    columns |= {"id": range(1, len(items) + 1), "iscrowd": items.crowd.astype(int).tolist()}
    return hotcoco.COCO(
        {
            "images": [
                {"id": at + 1, "height": height, "width": width} for at in range(len(truth))
            ],
            "categories": [{"id": k, "name": str(k)} for k in np.unique(items.labels).tolist()],
            "annotations": _records(truth, area=[1.0] * len(items), **columns),
        }
    )


def _ap(labels, results, kind):
    """hotcoco at its best: only AP's area range and cap are scored."""
    evaluation = hotcoco.COCOeval(labels, labels.load_res(results), kind)
    evaluation.params.area_rng = [[0, 1e10]]
    evaluation.params.area_rng_lbl = ["all"]
    evaluation.params.max_dets = [100]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = np.asarray(evaluation.eval["precision"])
    return precision[precision > -1].mean()


def _groups(candidates):
    """The rows of each class in each image, which are split once for all thresholds."""
    ids, labels = _image_ids(candidates), candidates.items.labels
    order = np.lexsort((labels, ids))
    return np.split(order, np.flatnonzero(np.diff(ids[order]) | np.diff(labels[order])) + 1)


def peer_sweep(candidates, truth, thresholds=THRESHOLDS):
    items, labels = candidates.items, _labels(truth)
    table = np.column_stack([_image_ids(candidates), _xywh(items), items.scores, items.labels])

    def run(_):
        groups = [(rows, items.boxes[rows], items.scores[rows]) for rows in _groups(candidates)]
        answers = []
        for threshold in thresholds:
            kept = [rows[powerboxes.nms(*group, threshold, 0.0)] for rows, *group in groups]
            answers.append(_ap(labels, table[np.concatenate(kept)], "bbox"))
        return answers

    return run


def peer_rotated_sweep(candidates, truth):
    items, labels = candidates.items, _labels(truth, obb=cxcywhr_of(truth.items.corners).tolist())
    boxes = cxcywhr_of(items.corners)
    records = _records(candidates, obb=boxes.tolist(), score=items.scores.tolist())
    boxes[:, 4] = np.degrees(boxes[:, 4])

    def run(_):
        groups = [(rows, boxes[rows], items.scores[rows]) for rows in _groups(candidates)]
        answers = []
        for threshold in THRESHOLDS:
            kept = [rows[powerboxes.rotated_nms(*group, threshold, 0.0)] for rows, *group in groups]
            answers.append(_ap(labels, [records[row] for row in np.concatenate(kept)], "obb"))
        return answers

    return run


def _encoded(masks):
    return [
        hotcoco.mask.encode(np.asfortranarray(masks.dense(r), np.uint8)) for r in range(len(masks))
    ]


def peer_mask_sweep(candidates, truth):
    """No peer suppresses masks quickly, so hotcoco measures each pair once and NumPy loops."""
    items, labels = candidates.items, _labels(truth, segmentation=_encoded(truth.items.masks))
    masks = _encoded(items.masks)
    records = _records(candidates, segmentation=masks, score=items.scores.tolist())

    def greedy(over):
        removed = np.zeros(len(over), bool)
        for rank in range(len(over)):
            if not removed[rank]:
                removed[rank + 1 :] |= over[rank, rank + 1 :]
        return ~removed

    def run(_):
        groups = []
        for rows in _groups(candidates):
            ranked = rows[np.argsort(-items.scores[rows])]
            own = [masks[row] for row in ranked]
            groups.append((ranked, np.asarray(hotcoco.mask.iou(own, own, [0] * len(own)))))
        answers = []
        for threshold in THRESHOLDS:
            kept = np.concatenate([rows[greedy(overlaps > threshold)] for rows, overlaps in groups])
            answers.append(_ap(labels, [records[row] for row in kept], "segm"))
        return answers

    return run


def simulated(images, objects, shaped):
    """Slanted objects with 15 candidates each. `shaped` turns n × 5 into keywords for boxes."""
    random, count = np.random.default_rng(0), images * objects
    spread = np.array(MASK_SIZE[::-1]) * (objects / 8) ** 0.5
    centres, sizes = random.uniform(30, spread - 30, (count, 2)), random.uniform(20, 80, (count, 2))
    truth = np.column_stack([centres, sizes, random.uniform(-1.5, 1.5, count)])
    found = np.repeat(truth, 15, axis=0) + random.normal(0, (3, 3, 3, 3, 0.1), (15 * count, 5))
    labels, infos = random.integers(3, size=count), tuple(map(ImageInfo, range(images)))
    ours = nms.Detections(
        **shaped(found), scores=random.random(15 * count), labels=labels.repeat(15)
    )
    theirs = nms.GroundTruth(**shaped(truth), labels=labels)
    return [
        nms.Dataset(infos, np.arange(images + 1) * (len(items) // images), items)
        for items in (ours, theirs)
    ]


def as_rotated(boxes):
    return {"boxes": corners_of_cxcywhr(boxes)}


def as_ellipses(boxes):
    (y, x), parts = np.ogrid[: MASK_SIZE[0], : MASK_SIZE[1]], []
    for cx, cy, width, height, _ in boxes:
        inside = ((x - cx) / width) ** 2 < 0.25 - ((y - cy) / height) ** 2
        parts.append(Masks.from_dense(inside[None]))
    centres, halves = boxes[:, :2], boxes[:, 2:4] / 2
    return {"boxes": np.hstack([centres - halves, centres + halves]), "masks": Masks.joined(parts)}


def checked_race(ours, peer, turns=3):
    with contextlib.redirect_stdout(io.StringIO()):
        answer, start = ours(None), time.perf_counter()
        np.testing.assert_allclose(answer, peer(None), atol=1e-4)
        if (taken := time.perf_counter() - start) > 10:  # too long to repeat
            return race({US: ours}) | {PEERS: taken}
        return race({US: ours, PEERS: peer}, least_turns=turns)


def sweep_row(title, sides, peer, goal):
    times = checked_race(lambda _: nms.sweep(*sides, iou_threshold=THRESHOLDS).ap, peer(*sides))
    return Row(f"`sweep`, 19 IoU thresholds, {len(sides[0].items):,} {title}", times, goal)


def labelled_set(folder, copies):
    """Copies have their boxes moved, so that they are no near duplicates."""
    aligned = align(*(nms.read(folder / name) for name in ("candidates.json", "ground_truth.json")))
    count, sides = len(aligned.truth), []
    shifts = np.random.default_rng(0).uniform(0, 2000 * (copies > 1), (count * copies, 2))
    for side in aligned.candidates, aligned.truth:
        infos = list(map(ImageInfo, range(count * copies)))
        whole = arranged(side, np.tile(np.arange(count), copies), infos)
        boxes = whole.items.boxes + np.tile(shifts, 2).repeat(np.diff(whole.offsets), axis=0)
        sides.append(replace(whole, items=replace(whole.items, boxes=boxes)))
    return sides


def box_rows(folder, copies=1):
    sides, small = labelled_set(folder, copies), folder == LABELLED_SET.truth.parent
    swept = sweep_row("candidates", sides, peer_sweep, 2 if small else 10)
    yield swept
    times = checked_race(lambda _: nms.evaluate(*sides).ap, peer_sweep(*sides, [0.5]))
    yield Row("`evaluate` with COCO AP, the same candidates", times)
    for goal, title in ("f1", "F1"), ("ap", "AP"):
        times = race({US: lambda name: nms.tune(*sides, goal=name).document()}, [goal])
        against = {} if small else {PEERS: swept.times[PEERS]}
        yield Row(f"`tune` for {title}, all methods, against that one sweep", times | against)


def rows(folders, copies):
    if copies > 1:
        yield from box_rows(folders[-1], copies)
        return
    for folder in folders:
        yield from box_rows(folder)
    yield sweep_row("rotated boxes", simulated(30, 40, as_rotated), peer_rotated_sweep, 10)
    yield sweep_row("masks", simulated(50, 8, as_ellipses), peer_mask_sweep, 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[LABELLED_SET.truth.parent, COCO])
    parser.add_argument("--copies", type=int, default=1)
    arguments = parser.parse_args()
    report(rows([folder for folder in arguments.folders if folder.exists()], arguments.copies))


if __name__ == "__main__":
    main()
