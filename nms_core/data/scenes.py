"""One image of a data set as a scene: on its photo if there is one, else on a blank canvas."""

import math
from dataclasses import replace

import numpy as np

from nms_core.data.scaling import in_pixels
from nms_core.formats.common.photos import Photos
from nms_core.formats.common.questions import Reading
from nms_core.formats.common.units import NOMINAL_SIDE
from nms_core.model import Boxes, Dataset, Detections, GroundTruth, Items, Scene
from nms_core.model.errors import InputError

_LONGEST_PHOTO_SIDE = 1600
_EMPTY_CANVAS = 640, 480
_MARGIN = 1.05


def _canvas(*sides: Boxes | None) -> tuple[float, float]:
    """A size that holds every box."""
    present = [side for side in sides if side is not None and len(side)]
    for side in present:
        if side.masks is not None:
            height, width = side.masks.sizes[0].tolist()
            return width, height
    if not present:
        return _EMPTY_CANVAS
    right, bottom = np.concatenate([side.boxes for side in present]).max(axis=0)[2:] * _MARGIN
    least = max(right / 4, bottom / 4, 1)
    return math.ceil(max(right, least)), math.ceil(max(bottom, least))


def scene_of(
    candidates: Dataset[Detections], truth: Dataset[GroundTruth] | None, image: int, photos: Photos
) -> Scene:
    info, remarks = candidates.images[image], []
    try:
        photo = photos.upright(info, _LONGEST_PHOTO_SIDE)
    except InputError as error:  # one damaged photo must not hide its boxes
        photo = None
        remarks.append(str(error))
    size: tuple[float, float] | None = None
    if info.width and info.height:
        size = info.width, info.height
    elif photo is not None:
        size = photo.width, photo.height
    elif candidates.normalised:
        size = NOMINAL_SIDE, NOMINAL_SIDE
        remarks.append("The image's size is not known: coordinates are thousandths of it.")

    def scaled(dataset: Dataset[Items]) -> Items:
        items = dataset[image]
        if dataset.normalised and size:
            return in_pixels(items, np.full((len(items), 2), size, float))
        return items

    detections, objects = scaled(candidates), None if truth is None else scaled(truth)
    width, height = size or _canvas(detections, objects)
    backdrop = None if photo is None else photo.data
    return Scene(detections, width, height, backdrop, objects, credit=" ".join(remarks))


def reading_scene(reading: Reading, photos: Photos) -> Scene | None:
    """One way to read a file, ready to draw. Boxes without scores are the scene's `truth`."""
    dataset = reading.dataset
    if dataset is None:
        return None
    if isinstance(dataset.items, Detections):
        return scene_of(dataset, None, 0, photos)
    nothing = replace(dataset, offsets=np.zeros(2, np.int64), items=Detections([], []))
    return scene_of(nothing, dataset, 0, photos)
