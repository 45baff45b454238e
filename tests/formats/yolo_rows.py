"""Simulated YOLO text, as Ultralytics' `save_txt` prints it, with the right answer.

How often each kind is read, asked about or misread: python -m tests.formats.yolo_rows FILES
"""

import sys
from collections import Counter
from itertools import product

import numpy as np

from nms_core.formats import NamedFile, UnclearReading, load

# A standing person's 17 keypoints, as fractions of the box from its centre.
_PERSON = np.column_stack(
    [
        np.array([0, 5, -5, 12, -12, 25, -25, 35, -35, 38, -38, 15, -15, 16, -16, 17, -17]),
        np.array([-42, -44, -44, -43, -43, -30, -30, -14, -14, 0, 0, 3, 3, 24, 24, 44, 44]),
    ]
) / [100, 100]
KINDS = ("box", "rotated", "outline", "polygon", "person", "person2", "keypoints")
TAILS = list(product((False, True), repeat=2))  # a score, a track id


def _box(random):
    size = random.uniform(0.03, 1, 2) ** random.choice([0.5, 1, 2])
    return np.append(random.uniform(size / 2, 1 - size / 2), size)


def _around(points):
    return np.append(points.min(axis=0), points.max(axis=0))


def _pose(random, box, template, numbers, predicted):
    points = template * [random.choice([-1, 1]), 1] + random.normal(0, 0.07, template.shape)
    if random.random() < 0.3:  # cut off below the chest, so that the rest is guessed outside
        points[:, 1] = (points[:, 1] + 0.5) * random.uniform(1.2, 2.5) - 0.5
    seen = (np.abs(points) <= 0.5).all(axis=1) & (random.random(len(points)) < 0.85)
    points = (box[:2] + points * box[2:]).clip(0, 1)
    if not predicted or random.random() < 0.3:
        points[~seen] = 0
    third = np.where(seen, random.uniform(0.5, 1, len(seen)), random.uniform(0, 0.5, len(seen)))
    third = third if predicted else seen * random.integers(1, 3, len(seen))
    return np.append(box, np.column_stack([points, third])[:, :numbers])


def _shape(random, kind, template, numbers, predicted):
    """The row's numbers, and the corners of the box around them."""
    box = _box(random)
    if kind == "rotated":
        turn = random.uniform(0, np.pi)
        axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        points = box[:2] + (np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) * box[2:] / 3) @ axes
        return points.ravel(), _around(points)
    if kind in ("outline", "polygon"):
        count = random.integers(20, 200) if kind == "outline" else random.integers(5, 16)
        turn = (np.arange(count) + random.uniform(0, 0.8, count)) * 2 * np.pi / count
        radius = 0.4 + 0.1 * np.sin(turn * random.integers(2, 6) + random.uniform(0, 6))
        turn += random.uniform(0, 2 * np.pi)
        points = box[:2] + np.column_stack([np.cos(turn), np.sin(turn)]) * radius[:, None] * box[2:]
        return points.ravel(), _around(points)
    corners = np.append(box[:2] - box[2:] / 2, box[:2] + box[2:] / 2)
    return (box if kind == "box" else _pose(random, box, template, numbers, predicted)), corners


def folder(seed, kind, scored, tracked, files=1):
    """The files, every row's box, and every row's score or None."""
    random = np.random.default_rng([seed, KINDS.index(kind), scored, tracked])
    template, numbers = _PERSON, 2 if kind == "person2" else 3
    if kind == "keypoints":
        template = random.uniform(-0.45, 0.45, (random.integers(1, 30), 2))
        numbers = random.integers(2, 4)
    predicted = scored or tracked or random.random() < 0.5
    made, boxes, scores = [], [], []
    for file in range(files):
        count, lines = random.choice([1, 1, 2, 3, 6]), []
        own = np.sort(random.uniform(0.25, 0.98, count))[::-1]
        for track, score in enumerate(own, 1):
            values, box = _shape(random, kind, template, numbers, predicted)
            row = [random.integers(3), *values, *[score][:scored], *[track][:tracked]]
            lines.append(" ".join(f"{value:g}" for value in row))
            boxes.append(box)
            scores.append(score)
        made.append(NamedFile(f"labels/{file}.txt", "\n".join(lines).encode() + b"\n"))
    return made, np.array(boxes), scores if scored else None


def outcome(*case, **more):
    files, boxes, scores = folder(*case, **more)

    def is_right(**options):
        items = load(files, **options).dataset.items
        if hasattr(items, "scores") != bool(scores):
            return False
        return np.allclose(items.boxes, boxes, atol=1e-4) and (
            not scores or np.allclose(items.scores, scores, atol=1e-5)
        )

    try:
        return "read" if is_right() else "misread"
    except UnclearReading as error:
        offered = any(is_right(**reading.options) for reading in error.readings)
        return "asked" if offered else "refused"


if __name__ == "__main__":
    for kind, files in product(KINDS, (1, 10)):
        cases = product(range(int(sys.argv[1]) // 4 // files), [kind], (0, 1), (0, 1))
        print(kind, files, dict(Counter(outcome(*case, files=files) for case in cases)))
