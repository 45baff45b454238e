"""A photo's pixels, upright."""

import numpy as np

from nms_core.detect.model import Pixels, library
from nms_core.formats import NamedFile
from nms_core.formats.common.files import File
from nms_core.formats.common.photos import open_photo, photo_size

_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"


def pixels_of(file: File) -> Pixels:
    """OpenCV decodes a whole JPEG quicker than Pillow, but would pad a cut one with grey."""
    held = NamedFile(file.name, file.read())
    if held.data.startswith(_JPEG_START) and held.data.endswith(_JPEG_END):
        size, cv2 = photo_size(held), library("cv2")
        pixels = cv2.imdecode(np.frombuffer(held.data, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is not None and pixels.shape[1::-1] == size:
            return pixels
    return np.asarray(open_photo(held))
