"""One box with its surroundings, cut from its photo."""

import io

import numpy as np
from PIL import Image, ImageDraw

from nms_core.figures.palette import ON_PHOTO
from nms_core.formats.common.photos import Photos, open_photo
from nms_core.model import ImageInfo
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError

_SIDE = 320  # pixels
_SURROUNDINGS = 1.5  # the crop's side, in longer sides of the box
_LEAST_SIDE = 48


def crop_around(photos: Photos, image: ImageInfo, corners: Floats) -> bytes | None:
    """A square JPEG with the box outlined. None if the photo is missing or damaged."""
    file = photos.find(image)
    try:
        photo = open_photo(file) if file else None
    except InputError:
        photo = None
    if photo is None:
        return None
    corners = corners * photo.size / (image.width or photo.width, image.height or photo.height)
    low, high = corners.min(axis=0), corners.max(axis=0)
    side = max(_SURROUNDINGS * (high - low).max(), _LEAST_SIDE)
    origin = (low + high - side) / 2
    # Slide the square onto the photo, as far as its box stays within it.
    origin = np.clip(
        np.clip(origin, 0, np.maximum(np.subtract(photo.size, side), 0)), high - side, low
    )
    crop = photo.transform(
        (_SIDE, _SIDE),
        Image.Transform.EXTENT,
        (*origin, *origin + side),
        Image.Resampling.BICUBIC,
        fillcolor=ON_PHOTO.surface,
    )
    outline = [(x, y) for x, y in ((corners[[0, 1, 2, 3, 0]] - origin) * _SIDE / side).tolist()]
    for colour, width in ("black", 7), (ON_PHOTO.outcomes["false_alarm"].colour, 5):
        ImageDraw.Draw(crop).line(outline, colour, width, "curve")
    encoded = io.BytesIO()
    crop.save(encoded, "JPEG", quality=88)
    return encoded.getvalue()
