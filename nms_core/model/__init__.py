"""The data that every other part passes around: arrays side by side, checked on construction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from nms_core.model.checks import (
    Flags,
    Floats,
    Ints,
    check_rows,
    checked_boxes,
    checked_labels,
    checked_numbers,
)
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks


@dataclass(frozen=True, eq=False, init=False)
class Boxes:
    """What candidates and ground truth share. Constructors take lists, arrays or tensors."""

    boxes: Floats  # n × 4: x1, y1, x2, y2
    labels: Ints
    masks: Masks | None
    class_names: Mapping[int, str]  # may lack some labels, or all
    numbered: bool  # False where classes came as text, so that their integers mean nothing

    def _hold(
        self, boxes: Any, labels: Any, masks: Any, names: Mapping[int, str] | None, numbered: bool
    ) -> int:
        boxes = checked_boxes(boxes)
        count = len(boxes)
        if labels is None:
            labels = np.zeros(count, np.int64)
        else:
            labels, texts = checked_labels(labels, count)
            if texts is not None:
                names, numbered = texts, False
        if masks is not None:
            masks = masks if isinstance(masks, Masks) else Masks.from_dense(masks)
            if len(masks) != count:
                raise InputError(f"masks needs one mask per box ({count:,}), not {len(masks):,}.")
        self.__dict__.update(
            boxes=boxes, labels=labels, masks=masks, class_names=names or {}, numbered=numbered
        )
        return count

    def __len__(self) -> int:
        return len(self.boxes)

    def class_name(self, label: int) -> str:
        return self.class_names.get(int(label), str(label))

    def take(self, rows: Any) -> Self:
        """The rows picked by a slice, an index array or a boolean array."""
        changes: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, masks=None if self.masks is None else self.masks.take(rows), **changes)


@dataclass(frozen=True, eq=False, init=False)
class Detections(Boxes):
    """Scored boxes. With n × C scores the column is the class, and `labels` is each row's best."""

    scores: Floats
    objectness: Floats | None

    def __init__(
        self,
        boxes: Any,
        scores: Any,
        labels: Any = None,
        masks: Any = None,
        objectness: Any = None,
        class_names: Mapping[int, str] | None = None,
        numbered: bool = True,
    ) -> None:
        count = self._hold(boxes, labels, masks, class_names, numbered)
        held = self.__dict__
        held["scores"] = scores = checked_numbers(scores, count, "scores", most_axes=2)
        if scores.ndim == 2 and count:
            if not scores.shape[1]:
                raise InputError("scores has no columns: it needs one for each class.")
            held["labels"] = scores.argmax(axis=1)
        if objectness is not None:
            objectness = checked_numbers(objectness, count, "objectness")
        held["objectness"] = objectness

    @property
    def best_scores(self) -> Floats:
        """One score per row: that of its class in `labels`."""
        return self.scores if self.scores.ndim == 1 else self.scores.max(axis=1, initial=-np.inf)


@dataclass(frozen=True, eq=False, init=False)
class GroundTruth(Boxes):
    """The objects that are really there."""

    crowd: Flags  # COCO's crowd regions: matching one is neither a hit nor a false alarm

    def __init__(
        self,
        boxes: Any,
        labels: Any = None,
        masks: Any = None,
        crowd: Any = None,
        class_names: Mapping[int, str] | None = None,
        numbered: bool = True,
    ) -> None:
        count = self._hold(boxes, labels, masks, class_names, numbered)
        crowd = np.zeros(count, bool) if crowd is None else np.array(crowd, dtype=bool)
        check_rows(crowd, count, "crowd")
        self.__dict__["crowd"] = crowd


class Result(NamedTuple):
    """What a method keeps, by falling final score."""

    indices: Ints  # input rows
    scores: Floats
    labels: NDArray[Any]
    boxes: Floats


@dataclass(frozen=True)
class ImageInfo:
    """One image of a set, as far as its file describes it."""

    id: int | str  # as written: a COCO id, a frame number or a file name
    file_name: str | None = None
    width: int | None = None
    height: int | None = None


Items = TypeVar("Items", bound=Boxes, covariant=True)


@dataclass(frozen=True, eq=False)
class Dataset(Generic[Items]):
    """Candidates or ground truth for many images: image i has rows `offsets[i]:offsets[i + 1]`."""

    images: tuple[ImageInfo, ...]
    offsets: Ints
    items: Items
    normalised: bool = False  # coordinates are fractions of an image size that is not known
    source: str = ""  # the file's name, for messages

    def __post_init__(self) -> None:
        offsets = np.array(self.offsets, dtype=np.int64)
        check_rows(offsets[1:], len(self.images), "offsets")
        if offsets[0] != 0 or offsets[-1] != len(self.items) or (np.diff(offsets) < 0).any():
            raise InputError("offsets must rise from 0 to the number of boxes.")
        object.__setattr__(self, "offsets", offsets)

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, image: int) -> Items:
        image = range(len(self.images))[image]
        return self.items.take(slice(self.offsets[image], self.offsets[image + 1]))


@dataclass(frozen=True, eq=False)
class Scene:
    """One picture to explore: its candidates, its backdrop and the settings to show it with."""

    detections: Detections
    width: float
    height: float
    photo: bytes | None = None  # an upright JPEG or PNG, stretched over width × height
    truth: GroundTruth | None = None
    title: str = ""
    credit: str = ""  # where the photo and boxes come from; says so when they are simulated
    sample: str | None = None  # the bundled sample whose photo this is
    method: str = "greedy"
    settings: Mapping[str, Any] = field(default_factory=dict)  # keywords for `suppress`
