"""Boxes for many images, in one set of arrays."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from nms_core.model.boxes import Boxes
from nms_core.model.checks import Ints, check_rows
from nms_core.model.errors import InputError


@dataclass(frozen=True)
class ImageInfo:
    """One image of a set, as far as its file describes it."""

    id: int | str  # as written: a COCO id, a frame number or a file name
    file_name: str | None = None
    width: int | None = None
    height: int | None = None
    group: str | None = None  # the sequence or site that it belongs to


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
