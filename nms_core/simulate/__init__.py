"""A seeded, simulated crowd: a picture, its exact ground truth and a pretend detector's output."""

from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nms_core.compiled import single_pass
from nms_core.model import Detections, GroundTruth, Scene
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks, Runs
from nms_core.simulate.silhouettes import SILHOUETTES

MAX_BOXES = 5_000
_GROUP = 3  # objects that stand together
_ASPECT = 1.5


class Parameter(NamedTuple):
    """One control of the simulation. An integer default means a whole number."""

    name: str
    label: str
    help: str
    low: float
    high: float
    step: float
    default: float

    def check(self, value: float) -> None:
        whole = isinstance(self.default, int)
        if not (isinstance(value, Integral if whole else Real) and self.low <= value <= self.high):
            kind = "whole number" if whole else "number"
            raise InputError(
                f"{self.name} must be a {kind} from {self.low:,} to {self.high:,}, not {value!r}."
            )


OBJECTS = Parameter("objects", "Objects", "How many objects are really there.", 1, 1_000, 1, 6)
CROWDING = Parameter(
    "crowding",
    "Crowding",
    "At 0 the objects stand apart. At 1 they hide much of each other.",
    *(0.0, 1.0, 0.05, 0.5),
)
DUPLICATES = Parameter(
    "duplicates",
    "Duplicates per object",
    f"Candidates for each object beyond its first. A scene holds up to {MAX_BOXES:,} candidates.",
    *(0, 30, 1, 3),
)
NOISE = Parameter(
    "noise",
    "Noise",
    "At 0 every candidate fits its object exactly. Higher values shift boxes and masks,"
    " disturb scores and confuse classes.",
    *(0.0, 1.0, 0.05, 0.3),
)
CLASSES = Parameter(
    "classes",
    "Classes",
    f"How many kinds of object, taken in this order: {', '.join(SILHOUETTES)}.",
    *(1, len(SILHOUETTES), 1, 1),
)
SEED = Parameter(
    "seed", "Seed", "The same seed and settings give the same crowd.", 0, 2**32 - 1, 1, 0
)
PARAMETERS = (OBJECTS, CROWDING, DUPLICATES, NOISE, CLASSES, SEED)


def crowd(
    objects: int = int(OBJECTS.default),
    crowding: float = CROWDING.default,
    duplicates: int = int(DUPLICATES.default),
    noise: float = NOISE.default,
    classes: int = int(CLASSES.default),
    seed: int = int(SEED.default),
) -> Scene:
    """A scene of objects × (1 + duplicates) candidates with masks, by falling score.

    The ground truth is the visible part of each object, as in COCO. Changing only `duplicates` or
    `noise` leaves the picture as it is.
    """
    from nms_core.simulate.painting import paint, sprite  # only a crowd needs Pillow

    values = (objects, crowding, duplicates, noise, classes, seed)
    for parameter, value in zip(PARAMETERS, values, strict=True):
        parameter.check(value)
    if objects * (1 + duplicates) > MAX_BOXES:
        raise InputError(
            f"{objects:,} objects with {duplicates} duplicates each make"
            f" {objects * (1 + duplicates):,} candidates, and the limit is {MAX_BOXES:,}."
            " Ask for fewer objects or fewer duplicates."
        )
    rng = np.random.default_rng(seed)
    names = list(SILHOUETTES)[:classes]
    labels = rng.permutation(np.arange(objects) % classes)
    unit = max(64.0, min(320.0, 640 / objects**0.5))  # a person's height in pixels
    sprites = [sprite(names[label], unit * rng.uniform(0.85, 1.05), rng) for label in labels]
    frames, size = _arrange(np.array([each.size for each in sprites]), crowding, unit, rng)
    photo, owners, whole_areas = paint(sprites, frames, size)

    boxes, masks = _outlines(owners, np.arange(objects), frames, frames)
    truth = GroundTruth(boxes, labels, masks, class_names=dict(enumerate(names)))
    visible = np.bincount(owners.ravel() + 1)[1:] / whole_areas
    return Scene(
        _detect(truth, owners, visible, duplicates, noise, rng),
        *size,
        photo=photo,
        truth=truth,
        title="Simulated crowd",
        credit="Simulated: no real photo or detector. "
        + ", ".join(f"{p.name} {v}" for p, v in zip(PARAMETERS, values, strict=True)).capitalize()
        + ".",
    )


def _huddle(sizes: Ints, crowding: float, unit: float, rng: Generator) -> Floats:
    """Boxes for one group, side by side. The taller stand behind, so none is wholly hidden."""
    widths, heights = sizes.T
    spacing = 1.15 - crowding * rng.uniform(0.8, 0.95, len(sizes) - 1)
    centres = np.cumsum([0, *((widths[:-1] + widths[1:]) / 2 * spacing)])
    feet = np.argsort(np.argsort(-heights)) * 0.04 * unit
    frames = np.stack([centres - widths / 2, feet - heights, centres + widths / 2, feet], axis=1)
    return frames - np.tile(frames[:, :2].min(axis=0), 2)


def _arrange(
    sizes: Ints, crowding: float, unit: float, rng: Generator
) -> tuple[Ints, tuple[int, int]]:
    """Each object's box, and the picture's size: groups in rows, as words fill a page."""
    parts = np.array_split(sizes, -(-len(sizes) // _GROUP))
    groups = [_huddle(part, crowding, unit, rng) for part in parts]
    extents = np.array([group[:, 2:].max(axis=0) for group in groups])
    gap = 0.3 * unit
    row_height = extents[:, 1].max() + gap
    ends = np.cumsum(extents[:, 0] + gap)
    row_count = max(1, int((ends[-1] / row_height / _ASPECT) ** 0.5 + 0.25))
    rows = ((ends - extents[:, 0] / 2 - gap) * row_count // ends[-1]).astype(int)
    row_widths = np.bincount(rows, extents[:, 0] + gap)
    height = row_count * row_height + 2 * gap
    width = max(row_widths.max() + gap, height * _ASPECT)
    left = ends - extents[:, 0] - (row_widths.cumsum() - row_widths)[rows]
    left += (width - gap - row_widths[rows]) / 2
    top = (rows + 1) * row_height + gap * rng.uniform(0.6, 1.3, len(groups)) - extents[:, 1]
    corners = np.concatenate(
        [group[:, :2] + (x, y) for group, x, y in zip(groups, left, top, strict=True)]
    ).astype(np.int64)
    return np.hstack([corners, corners + sizes]), (int(width), int(height))


def _detect(
    truth: GroundTruth,
    owners: NDArray[np.int16],
    visible: Floats,
    duplicates: int,
    noise: float,
    rng: Generator,
) -> Detections:
    """Each object's outline, shifted and stretched. Hidden objects and poor fits score lower."""
    objects = np.repeat(np.arange(len(truth)), 1 + duplicates)
    count = len(objects)
    duplicate = np.arange(count) % (1 + duplicates) > 0
    sources = truth.boxes[objects].astype(np.int64)
    errors = rng.normal(0, np.where(duplicate, 0.15, 0.05)[:, None] * noise, (count, 4))
    errors = errors.clip(-0.35, 0.35)
    targets = np.rint(sources + errors * np.tile(sources[:, 2:] - sources[:, :2], 2))
    targets = targets.clip(0, np.tile(owners.shape, 2)).astype(np.int64)

    best = (0.62 + 0.35 * visible) * rng.uniform(0.9, 1, len(truth))
    scores = best[objects] * np.where(duplicate, rng.uniform(0.55, 0.95, count), 1)
    scores *= np.exp(-3 * np.abs(errors).mean(axis=1) + rng.normal(0, 0.1 * noise, count))
    scores = scores.clip(0.01, 0.99).round(3)
    confused = duplicate & (rng.random(count) < 0.3 * noise)
    guesses = rng.integers(len(truth.class_names), size=count)
    labels = np.where(confused, guesses, truth.labels[objects])

    order = np.argsort(-scores, kind="stable")
    boxes, masks = _outlines(owners, objects[order], sources[order], targets[order])
    return Detections(boxes, scores[order], labels[order], masks, class_names=truth.class_names)


def _outlines(
    owners: NDArray[np.int16], objects: Ints, sources: Ints, targets: Ints
) -> tuple[Ints, Masks]:
    """What shows of each object, moved from a source box to a target: tight boxes, and masks."""
    boxes, runs, starts = _stretched_runs(owners, objects, sources, targets)
    sizes = np.tile(np.array(owners.shape[::-1], np.int64), (len(objects), 1))
    return boxes, Masks(runs, starts, sizes)


@single_pass
def _stretched_runs(
    owners: NDArray[np.int16], objects: Ints, sources: Ints, targets: Ints
) -> tuple[Ints, Runs, Ints]:
    width, height = owners.shape
    boxes = np.empty_like(targets)
    starts = np.zeros(len(objects) + 1, np.int64)
    runs = []
    for row in range(len(objects)):
        left, top, right, bottom = sources[row]
        x1, y1, x2, y2 = targets[row]
        source_ys = [top + (2 * y + 1) * (bottom - top) // (2 * (y2 - y1)) for y in range(y2 - y1)]
        low_x, low_y, high_x, high_y = x2, y2, x1, y1
        previous = 0
        for x in range(x1, x2):
            column = owners[left + (2 * (x - x1) + 1) * (right - left) // (2 * (x2 - x1))]
            inside = False
            for y in range(y1, y2 + 1):
                if inside != (y < y2 and column[source_ys[y - y1]] == objects[row]):
                    inside = not inside
                    runs.append(np.uint32(x * height + y - previous))
                    previous = x * height + y
                    low_x, low_y = min(low_x, x), min(low_y, y)
                    high_x, high_y = x + 1, max(high_y, y)
        runs.append(np.uint32(width * height - previous))
        boxes[row] = min(low_x, high_x), min(low_y, high_y), high_x, high_y
        starts[row + 1] = len(runs)
    return boxes, np.asarray(runs), starts
