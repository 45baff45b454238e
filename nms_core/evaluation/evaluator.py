"""Candidates with their ground truth, and what runs of a method make of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nms_core.data.images import image_name
from nms_core.engine.entering import entries_per_row, refuse_unsuitable
from nms_core.evaluation import linking, matching
from nms_core.evaluation.linking import EVERY_AREA, AreaRange, Objects, Outlines
from nms_core.evaluation.matching import KEPT, MATCHING_IOU, SCORED, Marks
from nms_core.evaluation.pool import CORES, Progress, in_parallel, quietly
from nms_core.evaluation.scope import Scope, only
from nms_core.methods import Setting, Settings, Survivors, batches, run_many
from nms_core.model import Dataset, Detections, GroundTruth, Items
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError

AP_CAP = Setting(
    "ap_cap",
    "Most boxes that AP scores",
    "COCO's AP looks only at each image's best 100 boxes of each class. Lift the cap if images"
    " hold more objects than that.",
    int,
    100,
    optional=True,
    bounds=(1, np.inf),
)
_FEWEST_ROWS, _MOST_ROWS, _MOST_MASKS = 1_000, 30_000, 3_000  # in a batch

Vary = tuple[str, Sequence[Any]] | None


class Marked(NamedTuple):
    """One run's boxes, image by image. Those that it did not keep have the mark 0."""

    images: Ints
    labels: Ints
    entries: Ints  # counted through the whole set, so that they settle every tie
    scores: Floats
    marks: Marks

    def take(self, ranks: Any) -> "Marked":
        columns: tuple[Any, ...] = self
        return Marked(*(column[ranks] for column in columns))

    @classmethod
    def joined(cls, parts: Sequence["Marked"]) -> "Marked":
        """Parts that each have their own images or classes, as one run, with new entries."""
        whole = cls._make(map(np.concatenate, zip(*parts, strict=True)))
        order = np.lexsort((whole.entries, whole.images))
        return whole.take(order)._replace(entries=np.arange(len(order)))


def batches_of(candidates: Dataset[Detections]) -> list[slice]:
    """Runs of images: enough to keep every core busy, each small enough for its cache."""
    items = candidates.items
    most = _MOST_ROWS if items.masks is None else _MOST_MASKS
    entries = min(max(items.scores.size // (2 * CORES) + 1, _FEWEST_ROWS), most)
    return batches(candidates.offsets, max(entries * len(items) // (items.scores.size or 1), 1))


def some_images(dataset: Dataset[Items], images: slice) -> tuple[Items, Ints]:
    """Their rows, and offsets that start at 0."""
    offsets = dataset.offsets[images.start : images.stop + 1]
    return dataset.items.take(slice(offsets[0], offsets[-1])), offsets - offsets[0]


def clipped(candidates: Dataset[Detections]) -> Dataset[Detections]:
    """Upright boxes cut to their images of known size. The same object if none changes."""
    items, unknown = candidates.items, (-np.inf, -np.inf, np.inf, np.inf)
    frames = [
        (0, 0, i.width, i.height) if i.width and i.height else unknown for i in candidates.images
    ]
    frames = [(0, 0, 1, 1)] * len(frames) if candidates.normalised else frames
    frame = np.reshape(frames, (-1, 4)).repeat(np.diff(candidates.offsets), axis=0)
    boxes = items.boxes.clip(frame[:, [0, 1, 0, 1]], frame[:, [2, 3, 2, 3]])
    if items.corners is not None or np.array_equal(boxes, items.boxes):
        return candidates
    return replace(candidates, items=replace(items, boxes=boxes))


class ImageBatch(NamedTuple):
    """Some of an evaluator's images."""

    detections: Detections
    judged: Detections  # the same, with their boxes as they are matched
    offsets: Ints
    truth: GroundTruth
    objects: Objects
    first_row: int  # of the detections, among all candidates


class _MarkedBatch(NamedTuple):
    images: Ints
    labels: Ints
    entries: Ints
    scores: Floats  # runs × ranks
    marks: Marks  # runs × ranks


class Runs:
    """Runs that differ in one setting, and so share their sorted candidates."""

    def __init__(self, parts: list[_MarkedBatch], rescaled: bool) -> None:
        self._scores, self._marks = [part.scores for part in parts], [part.marks for part in parts]
        self._ranks: list[Ints] = [np.concatenate([p[at] for p in parts]) for at in range(3)]
        self.fixed_scores = None if rescaled else self._row(self._scores, 0)

    @staticmethod
    def _row(parts: list[Any], run: int) -> Any:
        return np.concatenate([part[run] for part in parts])

    def __len__(self) -> int:
        return len(self._marks[0])

    def __getitem__(self, run: int) -> Marked:
        images, labels, entries = self._ranks
        scores = self._row(self._scores, run) if self.fixed_scores is None else self.fixed_scores
        return Marked(images, labels, entries, scores, self._row(self._marks, run))


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Aligned candidates and ground truth, with the rules by which results are judged."""

    candidates: Dataset[Detections]
    truth: Dataset[GroundTruth]
    matching_iou: float = MATCHING_IOU.default
    ap_cap: int | None = AP_CAP.default
    scope: Scope = field(default_factory=Scope)
    clips: bool = False  # kept boxes are cut to their image before they are matched
    area_range: AreaRange = EVERY_AREA  # objects and unmatched boxes of other sizes are ignored
    row_numbers: Ints | None = None  # of each candidate in its image, if some were dropped
    _above: dict[float, "Evaluator"] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "matching_iou", MATCHING_IOU.checked(self.matching_iou))
        object.__setattr__(self, "ap_cap", AP_CAP.checked(self.ap_cap))
        if not len(self):
            raise InputError("The ground truth has no images.")
        ours, theirs = self.candidates.items.masks, self.truth.items.masks
        if ours is None or theirs is None:
            boxes_only = replace(self.truth, items=replace(self.truth.items, masks=None))
            object.__setattr__(self, "truth", boxes_only)
            return
        both = np.flatnonzero(np.diff(self.candidates.offsets)[self.object_images])
        images = self.object_images[both]
        odd = (theirs.sizes[both] != ours.sizes[self.candidates.offsets[images]]).any(axis=1)
        for target, image in zip(both[odd], images[odd], strict=True):
            sizes = ours.sizes[[self.candidates.offsets[image]]], theirs.sizes[[target]]
            linking.refuse_unequal_masks(*sizes, image_name(self.truth.images[image]))

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def on_masks(self) -> bool:
        return self.candidates.items.masks is not None and self.truth.items.masks is not None

    @property
    def judged_on(self) -> str:
        """The finest shape that both sides have."""
        rotated = self.candidates.items.corners is not None and self.truth.items.corners is not None
        return "masks" if self.on_masks else "rotated boxes" if rotated else "boxes"

    @cached_property
    def object_images(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.truth.offsets))

    @cached_property
    def counted(self) -> Flags:
        """Which objects there are to find."""
        parts = (some_images(self.truth, images)[0] for images in batches(self.truth.offsets))
        other_size = [linking.outside(linking.shapes_in(part), self.area_range) for part in parts]
        truth = self.truth.items
        return ~linking.objects_of(truth, self.truth.offsets, np.concatenate(other_size)).ignored

    @cached_property
    def classes(self) -> Ints:
        """The labels that have objects to find."""
        return np.unique(self.truth.items.labels[self.counted])

    @cached_property
    def objects_per_image(self) -> Ints:
        return np.bincount(self.object_images[self.counted], minlength=len(self))

    def above(self, least: float) -> "Evaluator":
        """The same without the candidates that score under `least`."""
        if (known := self._above.get(least)) is not None:
            return known
        items = self.candidates.items
        passing = items.best_scores >= least
        if 2 * np.count_nonzero(passing) > len(items):
            return self
        self._above.clear()
        self._above[least] = evaluator = self.with_only(passing)
        return evaluator

    def with_only(self, wanted: Flags) -> "Evaluator":
        """The same with only some of the candidates."""
        numbers = self.given_rows(np.flatnonzero(wanted))
        fewer = replace(self, candidates=only(self.candidates, wanted), row_numbers=numbers)
        vars(fewer)["counted"] = self.counted
        return fewer

    def given_rows(self, rows: Ints) -> Ints:
        """Where some of the candidates stood in their images before any was dropped."""
        if self.row_numbers is not None:
            return self.row_numbers[rows]
        offsets = self.candidates.offsets
        return rows - offsets[np.searchsorted(offsets, rows, "right") - 1]

    @cached_property
    def _clipped(self) -> Dataset[Detections]:
        return clipped(self.candidates)

    def batch(self, images: slice) -> ImageBatch:
        detections, offsets = some_images(self.candidates, images)
        judged = some_images(self._clipped, images)[0] if self.clips else detections
        truth, truth_offsets = some_images(self.truth, images)
        ignored = ~self.counted[self.truth.offsets[images.start] :][: len(truth)]
        objects = linking.objects_of(truth, truth_offsets, ignored)
        return ImageBatch(
            detections, judged, offsets, truth, objects, self.candidates.offsets[images.start]
        )

    def suppress(self, batch: ImageBatch, settings: Settings, vary: Vary = None) -> Survivors:
        if batch.detections.scores.ndim == 2:  # other classes' columns could not be dropped
            settings = self.in_scope(settings)
        return run_many(batch.detections, batch.offsets, settings, vary)

    def class_key(self, label: int) -> int | str:
        """A class as the candidates give it: by number or, if they have none, by name."""
        items = self.candidates.items
        return label if items.numbered else items.class_name(label)

    def in_scope(self, settings: Settings) -> Settings:
        """The settings, for only the classes that are judged."""
        if self.scope.labels is None:
            return settings
        return settings.changed(classes=list(map(self.class_key, self.scope.labels)))

    def run(self, settings: Settings, vary: Vary = None, progress: Progress = quietly) -> Runs:
        """Suppress and match: once, or once for each value of one of the method's own settings."""
        method = settings.method
        if self.on_masks and method.moves_boxes and settings["suppress_on"] == "masks":
            raise InputError(f"{method.title} works on boxes only, but these are matched as masks.")
        if self.candidates.normalised and settings["pixel_offset"]:
            raise InputError("pixel_offset=1 needs pixels, but these coordinates are normalised.")
        refuse_unsuitable(self.candidates.items, settings, self.candidates.offsets)
        slices, parts = batches_of(self.candidates), []
        for part in in_parallel(lambda images: self._run_batch(images, settings, vary), slices):
            parts.append(part)
            progress(len(parts) / len(slices), method.title)
        return Runs(parts, method.rescales)

    def judge(self, settings: Settings) -> Marked:
        """The boxes that one setting keeps."""
        marked = self.run(settings)[0]
        return marked.take(np.flatnonzero(marked.marks))

    def _run_batch(self, images: slice, settings: Settings, vary: Vary) -> _MarkedBatch:
        detections, judged, _, truth, objects, first_row = batch = self.batch(images)
        alive = self.suppress(batch, settings, vary)
        marks = np.multiply(alive.kept, KEPT | SCORED, dtype=np.int32)
        image_of = np.repeat(np.arange(images.start, images.stop), np.diff(alive.offsets))
        rescored = alive.scores if settings.method.rescales else np.empty((0, 0))
        if self.ap_cap is not None:
            matching.cap(marks, rescored, alive.entries, alive.labels, alive.offsets, self.ap_cap)
        levels, unused = matching.levels_for(self.matching_iou), np.empty(len(image_of), np.int64)
        for runs, found, rows in _geometries(judged, alive):
            shapes = linking.joint_shapes(truth, found)
            links = linking.link(shapes, rows, alive.labels, alive.offsets, objects, levels.min())
            scores = rescored[runs]
            matching.match(marks[runs], scores, alive.entries, links, objects, levels, unused)
            other_size = linking.outside(shapes, self.area_range)[len(truth) :]
            if other_size.any():
                _ignore_unmatched(marks[runs], other_size[rows])
        first = first_row * entries_per_row(detections, settings)
        return _MarkedBatch(image_of, alive.labels, alive.entries + first, alive.scores, marks)


def _geometries(
    detections: Detections, alive: Survivors
) -> Iterator[tuple[slice, Detections | Outlines, Ints]]:
    """Runs that have the same boxes; the boxes; and each rank's row among them, or -1."""
    if alive.boxes is None:
        yield slice(None), detections, alive.rows
        return
    ranks, found = np.arange(len(alive.rows)), Outlines.of(detections, alive.rows, alive.boxes[0])
    for run, (kept, boxes) in enumerate(zip(alive.kept, alive.boxes, strict=True)):
        yield slice(run, run + 1), found._replace(boxes=boxes), np.where(kept, ranks, -1)


def _ignore_unmatched(marks: Marks, ranks: Flags) -> None:
    chosen = marks[:, ranks]
    unmatched = (~chosen & matching.EVERY_LEVEL) << matching.LEVELS
    marks[:, ranks] = np.where(chosen, chosen | unmatched, 0)
