"""Small random labelled sets, and independent answers for them from pycocotools."""

import contextlib
import io
from dataclasses import replace

import numpy as np
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import nms_core as nms
from nms_core.model import Dataset, Detections, GroundTruth, ImageInfo, Masks
from nms_core.simulate.parking import car_park

SIDE = 96


def dataset(kind, columns, per_image):
    images = tuple(ImageInfo(number + 1) for number in range(len(per_image)))
    return Dataset(images, np.cumsum([0, *per_image]), kind(**columns))


def one_image(candidates, objects, labels=None, truth_labels=None, crowd=None):
    """Candidates are rows of four corners and a score."""
    rows = np.reshape(candidates, (-1, 5))
    ours = {"boxes": rows[:, :4], "scores": rows[:, 4], "labels": labels}
    theirs = {"boxes": objects, "labels": truth_labels, "crowd": crowd}
    return dataset(Detections, ours, [len(rows)]), dataset(GroundTruth, theirs, [len(objects)])


def separate_boxes(scores, real, labels=None, per_image=10):
    """Candidates that touch nothing; an object lies exactly under each that is `real`."""
    x = 20 * (np.arange(len(scores)) % per_image)
    boxes = np.column_stack([x, 0 * x, x + 10, 0 * x + 10])
    labels = 0 * x if labels is None else labels
    counts = real.reshape(-1, per_image).sum(axis=1)
    ours = {"boxes": boxes, "scores": scores, "labels": labels}
    theirs = {"boxes": boxes[real], "labels": labels[real]}
    return dataset(Detections, ours, [per_image] * len(counts)), dataset(
        GroundTruth, theirs, counts
    )


def ellipses(boxes):
    y, x = np.mgrid[:SIDE, :SIDE] + 0.5
    x1, y1, x2, y2 = np.reshape(boxes, (-1, 4)).T[..., None, None]
    return ((2 * x - x1 - x2) / (x2 - x1)) ** 2 + ((2 * y - y1 - y2) / (y2 - y1)) ** 2 <= 1


def random_set(seed, images=8, masks=False, columns=False, most_objects=6):
    """Whole pixels and two-digit scores, so that overlaps and scores often tie.

    Some images are empty, some objects are crowd regions, and class 3 has no objects.
    """
    random = np.random.default_rng(seed)
    objects, classes, boxes, labels, scores, counts = [], [], [], [], [], []
    for _ in range(images):
        corners = random.integers(2, 16, (random.integers(most_objects + 1) + 2, 2)) * 4
        things = np.hstack([corners, corners + random.integers(3, 8, corners.shape) * 4])
        kinds = np.append(random.integers(3, size=len(things) - 1), 3)
        sources = random.integers(len(things), size=random.integers(7 * len(things)))
        jitter = random.integers(-2, 3, (len(sources), 4)) * 2
        real = sources < len(things) - 2
        quality = 0.35 + 0.5 * real - abs(jitter).mean(axis=1) / 12
        boxes.append(things[sources] + jitter)
        labels.append(np.where(random.random(len(sources)) < 0.1, 0, kinds[sources]))
        scores.append(np.clip(random.normal(quality, 0.15), 0.01, 1).round(2))
        objects.append(things[:-2])
        classes.append(kinds[:-2])
        counts.append((len(sources), len(things) - 2))
    ours = dict(
        zip(
            ("boxes", "labels", "scores"), map(np.concatenate, (boxes, labels, scores)), strict=True
        )
    )
    theirs = {"boxes": np.concatenate(objects), "labels": np.concatenate(classes)}
    theirs["class_names"] = {label: f"class {label}" for label in range(4)}
    theirs["crowd"] = random.random(len(theirs["boxes"])) < 0.1
    if columns:
        table = (random.random((len(ours["scores"]), 4)) ** 4).round(2)
        table[np.arange(len(table)), ours.pop("labels")] = ours["scores"]
        ours["scores"] = table
    if masks:
        ours["masks"], theirs["masks"] = ellipses(ours["boxes"]), ellipses(theirs["boxes"])
    our_counts, their_counts = zip(*counts, strict=True)
    return dataset(Detections, ours, our_counts), dataset(GroundTruth, theirs, their_counts)


def _rows(image, boxes, labels, masks):
    for at, ((x1, y1, x2, y2), label) in enumerate(zip(boxes.tolist(), labels, strict=True)):
        row = {"image_id": image.id, "category_id": int(label), "bbox": [x1, y1, x2 - x1, y2 - y1]}
        row["area"] = (x2 - x1) * (y2 - y1)
        if masks is not None:
            row["segmentation"] = coco_masks.encode(np.asfortranarray(masks[at], np.uint8))
        yield row


def _dense(items, wanted):
    if wanted and items.masks is not None and len(items):
        return np.array([items.masks.dense(row) for row in range(len(items))])
    return None


def suppressed(candidates, method, settings):
    """COCO results from one `suppress` call per image."""
    results = []
    for number, image in enumerate(candidates.images):
        items = candidates[number]
        labels, masks = items.labels if items.scores.ndim == 1 else None, _dense(items, True)
        kept = nms.suppress(items.boxes, items.scores, labels, method, masks=masks, **settings)
        rows = _rows(image, kept.boxes, kept.labels, None if masks is None else masks[kept.indices])
        results += [row | {"score": score} for row, score in zip(rows, kept.scores, strict=True)]
    return results


def _coco(images, rows, labels):
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image.id, "width": SIDE, "height": SIDE} for image in images],
        "categories": [{"id": label} for label in labels],
        "annotations": [{"iscrowd": 0} | row | {"id": at + 1} for at, row in enumerate(rows)],
    }
    coco.createIndex()
    return coco


def reference(results, truth, matching_iou=0.5, cap=100, on_masks=False):
    """What pycocotools makes of these results."""
    objects = []
    for number, image in enumerate(truth.images):
        items = truth[number]
        rows = _rows(image, items.boxes, items.labels, _dense(items, on_masks))
        objects += [row | {"iscrowd": int(c)} for row, c in zip(rows, items.crowd, strict=True)]
    labels = sorted({row["category_id"] for row in objects + results})

    def evaluated(**changes):
        sides = _coco(truth.images, objects, labels), _coco(truth.images, results, labels)
        evaluation = COCOeval(*sides, "segm" if on_masks else "bbox")
        vars(evaluation.params).update(areaRng=evaluation.params.areaRng[:1], **changes)
        evaluation.evaluate()
        evaluation.accumulate()
        return evaluation

    with contextlib.redirect_stdout(io.StringIO()):
        coco = evaluated(maxDets=[cap or 10**9]).eval
        pooled = evaluated(maxDets=[10**9], iouThrs=np.array([matching_iou])).evalImgs
    hits, claims, wanted = ({image.id: 0 for image in truth.images} for _ in range(3))
    for group in filter(None, pooled):
        counted = ~np.array(group["dtIgnore"], bool)
        hits[group["image_id"]] += np.count_nonzero(counted & (group["dtMatches"] > 0))
        claims[group["image_id"]] += np.count_nonzero(counted)
        wanted[group["image_id"]] += np.count_nonzero(group["gtIgnore"] == 0)
    right, claimed, total = (sum(each.values()) for each in (hits, claims, wanted))
    precision, recall = coco["precision"], coco["recall"]
    parts = {"ap": precision, "ap50": precision[0], "ap75": precision[5], "ar": recall}
    return {name: part[part > -1].mean() for name, part in parts.items()} | {
        "precision": right / max(claimed, 1),
        "recall": right / total,
        "f1": 2 * right / (claimed + total),
        "count_error": np.mean([abs(claims[image] - wanted[image]) for image in claims]),
        "kept": len(results),
    }


def rescored(candidates, change):
    items = candidates.items
    return replace(candidates, items=replace(items, scores=change(items.scores)))


def of_scenes(scenes):
    """Candidates and ground truth from pairs of one image's."""
    sides = []
    for kind, items in zip((Detections, GroundTruth), zip(*scenes, strict=True), strict=True):
        columns = {
            name: np.concatenate([getattr(one, name) for one in items])
            for name in ("boxes", "corners", "scores", "sources")
            if getattr(items[0], name, None) is not None
        }
        if items[0].masks is not None:
            columns["masks"] = Masks.joined([one.masks for one in items])
        sides.append(dataset(kind, columns, list(map(len, items))))
    return sides


def parked(images):
    """Rows of slanted cars, whose upright bounds overlap heavily."""
    scenes = (car_park(5 + seed % 4, 25 + 4 * seed % 40, 3, seed) for seed in range(images))
    return of_scenes([(scene.detections, scene.truth) for scene in scenes])
