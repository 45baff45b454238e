"""Reference boxes: ground truth made on the spot, for one set of candidates."""

from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from nms_core.data import Workspace
from nms_core.data.classes import Classes
from nms_core.model import Boxes, Dataset, Detections, GroundTruth, ImageInfo
from nms_core.model.checks import Floats
from nms_core.model.corners import upright_bounds

Box = tuple[float, float, float, float]
Point = tuple[float, float]


class _Accepted(msgspec.Struct):
    """One image's boxes, as the browser keeps them."""

    image: int | str
    boxes: list[Box] | None  # None once withdrawn
    labels: list[int] = []
    class_names: dict[int, str] = {}
    normalised: bool = False
    corners: list[tuple[Point, Point, Point, Point]] | None = None
    witness: Box | None = None  # the image's first candidate, which moves if they are read anew

    @property
    def names(self) -> list[str]:
        return [self.class_names.get(label, str(label)) for label in self.labels]

    def scale_to(self, image: ImageInfo, normalised: bool) -> Floats:
        """Photos that arrive later turn fractions of the image into pixels."""
        size = np.array((image.width or 1, image.height or 1), float)
        return size ** (int(self.normalised) - int(normalised))


def _first_box(candidates: Dataset[Detections], image: int) -> Floats | None:
    start, end = candidates.offsets[image : image + 2]
    return candidates.items.boxes[start] if end > start else None


@dataclass
class References:
    accepted: dict[int | str, _Accepted] = field(default_factory=dict)  # by image id
    changes: dict[str, str] = field(default_factory=dict)  # this visit's, for the browser
    restored: bool = False
    revision: int = 0

    def set(self, candidates: Dataset[Detections], image: int, boxes: Boxes | None) -> None:
        """`boxes` are in the candidates' units. None withdraws the image."""
        entry = _Accepted(candidates.images[image].id, None, normalised=candidates.normalised)
        if boxes is not None:
            entry.boxes, entry.labels = boxes.boxes.tolist(), boxes.labels.tolist()
            entry.class_names = {label: boxes.class_name(label) for label in entry.labels}
            entry.corners = None if boxes.corners is None else boxes.corners.tolist()
            first = _first_box(candidates, image)
            entry.witness = None if first is None else first.tolist()
        self._hold(entry)
        self.changes[f"image {entry.image!r}"] = msgspec.json.encode(entry).decode()

    def _hold(self, entry: _Accepted) -> None:
        self.accepted.pop(entry.image, None)
        if entry.boxes is not None:
            GroundTruth(entry.boxes, entry.labels, corners=entry.corners)  # refuses damaged ones
            self.accepted[entry.image] = entry
        self.revision += 1

    def restore(self, copy: object) -> None:
        self.restored = True
        for image, text in msgspec.convert(copy, dict[str, str]).items():
            if image not in self.changes:
                self._hold(msgspec.json.decode(text, type=_Accepted))

    def _valid(self, candidates: Dataset[Detections]) -> dict[int, _Accepted]:
        """By position. Boxes accepted under another box convention are set aside."""
        valid = {}
        for at, image in enumerate(candidates.images):
            if entry := self.accepted.get(image.id):
                scale = entry.scale_to(image, candidates.normalised)
                first = _first_box(candidates, at)
                if entry.witness is None or (
                    first is not None and np.allclose(entry.witness * np.tile(scale, 2), first)
                ):
                    valid[at] = entry
        return valid

    def truth(self, candidates: Dataset[Detections]) -> Dataset[GroundTruth]:
        """Classes go by name: the candidates' keep their numbers, and new ones come after them."""
        valid, items = self._valid(candidates), candidates.items
        numbers = {name: label for label, name in class_names_of(items).items()}
        names = [name for entry in valid.values() for name in entry.names]
        typed = {}
        for name in sorted(set(names) - numbers.keys()):
            free = items.numbered and name.isdecimal() and int(name) not in numbers.values()
            numbers[name] = int(name) if free else max(numbers.values(), default=-1) + 1
            typed[numbers[name]] = name
        rotated, shapes = items.corners is not None, [np.empty((0, 4, 2))]
        for at, entry in valid.items():
            given = GroundTruth(entry.boxes, corners=entry.corners)
            scale = entry.scale_to(candidates.images[at], candidates.normalised)
            shapes.append(given.outlines * scale)
        corners = np.concatenate(shapes)
        objects = GroundTruth(
            corners if rotated else upright_bounds(corners),
            np.array([numbers[name] for name in names], np.int64),
            class_names={**items.class_names, **typed},
            numbered=items.numbered,
        )
        images = tuple(candidates.images[at] for at in valid)
        offsets = np.cumsum([0, *(len(entry.labels) for entry in valid.values())])
        return Dataset(images, offsets, objects, candidates.normalised, "your reference boxes")


def class_names_of(items: Boxes) -> dict[int, str]:
    """Every class of the set, under its number if it has no name."""
    classes = Classes.of(items)
    return {label: classes.name(label) for label in classes.known}


def labelled_with(workspace: Workspace, truth: Dataset[GroundTruth]) -> Workspace:
    """The workspace with reference boxes as its ground truth."""
    shared = class_names_of(workspace.candidates.items).keys() & class_names_of(truth.items).keys()
    return replace(
        workspace.without_truth(),
        given_candidates=workspace.candidates,
        given_truth=truth,
        class_map={label: label for label in shared},
        saved_scene=None,
    )
