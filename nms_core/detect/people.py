"""The built-in detector: OpenCV's HOG people detector (Dalal and Triggs 2005)."""

from collections.abc import Mapping

import numpy as np

from nms_core.detect.model import Found, Pixels, library
from nms_core.model import Detections
from nms_core.model.errors import InputError

_WINDOW = 64, 128
# Enlarging finds people smaller than the window. The limit keeps a large photo to a few seconds.
_ENLARGEMENT, _LONGEST_SIDE = 2, 1536
# The window has a margin of background around the person.
_PERSON_SHARE = 0.55, 0.78


class PeopleDetector:
    """Every window that the classifier accepts, before OpenCV groups them."""

    title = "OpenCV's HOG people detector"
    description = "OpenCV's HOG detector finds upright people. Its score is 1 − exp(−SVM margin)."
    rotated = removes_duplicates = False

    def __init__(self) -> None:
        self._cv2 = library("cv2")
        if not hasattr(self._cv2, "HOGDescriptor"):
            raise InputError(
                f"This build of OpenCV {self._cv2.__version__} has no HOG detector. To add it:"
                " pip install --force-reinstall --no-deps opencv-contrib-python-headless"
            )
        self._hog = self._cv2.HOGDescriptor()
        self._hog.setSVMDetector(self._cv2.HOGDescriptor.getDefaultPeopleDetector())
        self.class_names: Mapping[int, str] = {0: "person"}
        self.fingerprint = f"HOG {self._cv2.__version__}"

    def find(self, pixels: Pixels, score_threshold: float, best_class: bool) -> Found:
        height, width = pixels.shape[:2]
        scale = min(_ENLARGEMENT, _LONGEST_SIDE / max(width, height))
        if width * scale < _WINDOW[0] or height * scale < _WINDOW[1]:  # OpenCV can crash on these
            return Found(Detections([], []))
        found, margins = self._hog.detectMultiScale(
            self._cv2.resize(pixels, None, fx=scale, fy=scale),
            winStride=(8, 8),
            padding=(8, 8),
            scale=1.05,
            groupThreshold=0,
        )
        windows = np.asarray(found, float).reshape(-1, 4) / scale
        centres, halves = windows[:, :2] + windows[:, 2:] / 2, windows[:, 2:] * _PERSON_SHARE / 2
        boxes = np.hstack([centres - halves, centres + halves])
        # Accepted windows have margins from 0 upwards. This keeps their order, between 0 and 1.
        scores = 1 - np.exp(-np.ravel(margins))
        order = np.lexsort((*boxes.T, -scores))  # OpenCV's threads finish in any order
        order = order[scores[order] >= score_threshold]
        return Found(Detections(boxes[order], scores[order]))
