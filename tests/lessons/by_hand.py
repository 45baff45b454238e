"""The lessons' arithmetic as a student would do it, from the raw files and without nms_core."""

import json
import math
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).resolve().parents[2] / "sample_data"


class Box(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float
    score: float = 1.0
    label: object = 0
    name: str = ""

    @property
    def width(self):
        return self.x2 - self.x1

    @property
    def height(self):
        return self.y2 - self.y1

    @property
    def area(self):
        return self.width * self.height


def document(path):
    return json.loads((DATA / path).read_text(encoding="utf-8"))


def scene(name, folder="lessons/scenes"):
    """Its candidates, named A, B, C, and its ground truth."""
    found = document(f"{folder}/{name}.json")
    boxes = [Box(*row)._replace(name=chr(65 + at)) for at, row in enumerate(found["candidates"])]
    return boxes, [Box(*row[:4], 1.0, *row[4:]) for row in found.get("truth", [])]


def shared(a, b):
    x1, y1 = max(a.x1, b.x1), max(a.y1, b.y1)
    return Box(x1, y1, max(x1, min(a.x2, b.x2)), max(y1, min(a.y2, b.y2)))


def iou(a, b):
    both = shared(a, b).area
    return both / (a.area + b.area - both)


def ios(a, b):
    return shared(a, b).area / min(a.area, b.area)


def diou(a, b, beta):
    apart = math.dist((a.x1 + a.x2, a.y1 + a.y2), (b.x1 + b.x2, b.y1 + b.y2)) / 2
    around = math.dist((min(a.x1, b.x1), min(a.y1, b.y1)), (max(a.x2, b.x2), max(a.y2, b.y2)))
    return iou(a, b) - (apart**2 / around**2) ** beta


def ranked(boxes):
    return sorted(boxes, key=lambda box: -box.score)


def rivals(box, others):
    return [other for other in others if other.label == box.label]


def greedy(boxes, threshold=0.5, measure=iou):
    kept = []
    for box in ranked(boxes):
        if all(measure(other, box) <= threshold for other in rivals(box, kept)):
            kept.append(box)
    return kept


def fast(boxes, threshold=0.5):
    order = ranked(boxes)
    return [
        box
        for at, box in enumerate(order)
        if all(iou(other, box) <= threshold for other in rivals(box, order[:at]))
    ]


def linear(overlap, threshold=0.3):
    return 1 - overlap if overlap > threshold else 1


def gaussian(overlap, sigma=0.5):
    return math.exp(-(overlap**2) / sigma)


def soft(boxes, weight):
    """The boxes in the order of their turns, with their final scores."""
    left, kept = list(boxes), []
    while left:
        best, *left = ranked(left)
        kept.append(best)
        left = [box._replace(score=box.score * weight(iou(best, box))) for box in left]
    return kept


def matrix(boxes, curve):
    order = ranked(boxes)
    covered = [max((iou(a, b) for a in order[:j]), default=0) for j, b in enumerate(order)]
    decays = [
        min((curve(iou(order[i], b)) / curve(covered[i]) for i in range(j)), default=1)
        for j, b in enumerate(order)
    ]
    return [b._replace(score=b.score * decay) for b, decay in zip(order, decays, strict=True)]


def hits(kept, truth, matching=0.5):
    free = list(truth)
    for box in ranked(kept):
        best = max(rivals(box, free), key=lambda thing: iou(box, thing), default=None)
        if best is not None and iou(box, best) >= matching:
            free.remove(best)
    return len(truth) - len(free)


def average_precision(kept, truth):
    """At each of 101 levels of recall, the best precision that reaches it."""
    best = [ranked(kept)[:count] for count in range(1, len(kept) + 1)]
    points = [(hits(some, truth) / len(truth), hits(some, truth) / len(some)) for some in best]
    return sum(max([p for r, p in points if r >= at / 100], default=0) for at in range(101)) / 101


def perfect(kept, truth):
    return hits(kept, truth) == len(kept) == len(truth)


def names(boxes):
    *others, last = [box.name for box in boxes]
    return f"{', '.join(others)} and {last}" if others else last


def labelled_set():
    """Each frame's candidates and ground truth."""

    def boxes(rows, image):
        return [
            Box(x, y, x + w, y + h, row.get("score", 1.0))
            for row in rows
            if row["image_id"] == image
            for x, y, w, h in [row["bbox"]]
        ]

    found, truth = (document(f"pedestrians/{name}.json") for name in ("candidates", "ground_truth"))
    return [(boxes(found, i["id"]), boxes(truth["annotations"], i["id"])) for i in truth["images"]]


def best_f1(frames, threshold):
    """The best F1 over score thresholds 0, 0.05, ... 0.95, and that score threshold."""
    runs = [(greedy(boxes, threshold), truth) for boxes, truth in frames]

    def f1(floor):
        cut = [([box for box in kept if box.score > floor], truth) for kept, truth in runs]
        return 2 * sum(hits(*pair) for pair in cut) / sum(len(a) + len(b) for a, b in cut)

    return max((f1(step / 20), step / 20) for step in range(20))
