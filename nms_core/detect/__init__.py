"""Run a YOLO-family ONNX model over photos, and keep its boxes from before NMS."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image

from nms_core.formats.common import heads, limits
from nms_core.formats.common.files import File
from nms_core.formats.common.part import Size
from nms_core.formats.common.photos import open_photo
from nms_core.model import Dataset, Detections, ImageInfo
from nms_core.model.errors import InputError

_USUAL_INPUT = 640, 640
_PADDING = 114
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


def _extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            "detect needs the extra nms-explorer[onnx]."
            " To add it: pip install onnxruntime opencv-python-headless"
        ) from None


def _session(path: Path) -> Any:
    onnxruntime = _extra("onnxruntime")
    path.open("rb").close()  # a missing file gets the system's own words
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    available = onnxruntime.get_available_providers()
    providers = [name for name in available if name.startswith(("CUDA", "CPU"))]
    try:
        return onnxruntime.InferenceSession(str(path), providers=providers)
    except Exception as error:  # its errors share no base class of their own
        hint = " Export it to ONNX first." * (path.suffix in (".pt", ".pth", ".weights"))
        raise InputError(f"{path} cannot be loaded as an ONNX model.{hint} {error}") from None


def _metadata(session: Any, key: str) -> Any:
    """Ultralytics notes its class names and input size as Python literals, which YAML reads."""
    try:
        return yaml.safe_load(session.get_modelmeta().custom_metadata_map.get(key, ""))
    except yaml.YAMLError:
        return None


def _letterboxed(photo: Image.Image, head: str, input_size: Size) -> NDArray[np.uint8]:
    """The photo within the model's input, as height × width × RGB."""
    ratio, left, top = heads.letterbox(head, input_size, photo.size)
    whole = int if head.startswith("yolox") else round
    width, height = (max(whole(side * ratio), 1) for side in photo.size)
    canvas = np.full((input_size[1], input_size[0], 3), _PADDING, np.uint8)
    # These models are trained and deployed with OpenCV's resizing; Pillow's moves the boxes.
    scaled = _extra("cv2").resize(np.asarray(photo), (width, height))
    canvas[top : top + height, left : left + width] = scaled
    return canvas


class Detector:
    """A model, with the preprocessing of its family. `head` is a key of `heads.HEADS`."""

    def __init__(self, path: Path, head: str | None = None, input_size: Size | None = None) -> None:
        self._path, self._session = path, _session(path)
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 else []
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or inputs[0].type not in _TYPES:
            given = ", ".join(f"{one.name} {one.shape}" for one in inputs)
            raise InputError(f"{path} should take one batch of colour images, but takes {given}.")
        self._input, self._channels_first = inputs[0], shape[1] == 3
        self._batch = shape[0] if isinstance(shape[0], int) else 1
        height, width = shape[2:] if self._channels_first else shape[1:3]
        self.input_size = self._settled_size(width, height, input_size)
        names = _metadata(self._session, "names")
        self.class_names = {
            label: str(name)
            for label, name in (names.items() if isinstance(names, dict) else ())
            if isinstance(label, int)
        }
        self.head = head or ""

    def _settled_size(self, width: Any, height: Any, asked: Size | None) -> Size:
        if isinstance(width, int) and isinstance(height, int):
            if asked not in (None, (width, height)):
                raise InputError(f"{self._path} only takes an input of {width} × {height}.")
            return width, height
        match _metadata(self._session, "imgsz"):
            case [int(height), int(width)] if asked is None:
                asked = width, height
        width, height = asked or _USUAL_INPUT
        limits.check(width * height, limits.PIXELS, "pixels", "The model's input")
        return max(width, 1), max(height, 1)

    def _output(self, photo: Image.Image, head: str) -> NDArray[Any]:
        pixels: NDArray[Any] = _letterboxed(photo, head, self.input_size)
        number = _TYPES[self._input.type]
        if head.startswith("yolox"):  # BGR from 0 to 255; the others take RGB from 0 to 1
            pixels = pixels[..., ::-1]
        elif number is not np.uint8:
            pixels = pixels / np.float32(255)
        pixels = pixels.transpose(2, 0, 1) if self._channels_first else pixels
        batch = np.ascontiguousarray(np.broadcast_to(pixels, (self._batch, *pixels.shape)), number)
        try:
            outputs = self._session.run(None, {self._input.name: batch})
        except Exception as error:
            raise InputError(f"{self._path} failed on its input: {error}") from None
        for output in outputs:
            if np.ndim(output) == 3:
                return output[:1].astype(np.float32)
        raise InputError(
            f"{self._path} has no output of shape 1 × n × k, as a YOLO model has."
            " Export it without NMS."
        )

    def recognise(self, photo: Image.Image) -> None:
        """Tell the family from one run: an output's layout does not depend on the input."""
        self.head = self.head or heads.recognise(self._output(photo, "yolov8"))

    def __call__(self, photo: Image.Image, score_threshold: float) -> Detections:
        """One row for each box and class, in the photo's pixels and not clipped."""
        self.recognise(photo)
        return heads.decode(
            self._output(photo, self.head),
            head=self.head,
            input_size=self.input_size,
            image_size=photo.size,
            score_threshold=score_threshold,
        ).detections


def _best_classes(found: Detections) -> Detections:
    """Of the neighbouring rows that share a box, the one with the highest score."""
    box_number = np.cumsum(np.diff(found.boxes, axis=0, prepend=np.nan).any(axis=1))
    order = np.lexsort((-found.scores, box_number))
    return found.take(order[np.diff(box_number, prepend=0) > 0])


def detect(
    detector: Detector,
    files: Sequence[File],
    score_threshold: float = heads.SCORE_THRESHOLD,
    best_class: bool = False,
    on_photo: Callable[[InputError | None], None] = lambda error: None,
) -> Dataset[Detections]:
    """Every candidate in `files`. `on_photo` hears of each, with the reason if it was skipped."""
    folders = zip(*(file.name.split("/")[:-1] for file in files), strict=False)
    folder = [*takewhile(lambda steps: len(set(steps)) == 1, folders)]  # what all names begin with

    def one(file: File) -> tuple[ImageInfo, Detections] | InputError:
        try:
            photo = open_photo(file)
        except InputError as error:  # one damaged photo must not cost the rest of a long run
            return error
        name, found = (
            "/".join(file.name.split("/")[len(folder) :]),
            detector(photo, score_threshold),
        )
        return ImageInfo(name, name, *photo.size), _best_classes(found) if best_class else found

    images, each = [], []
    # The second thread decodes the next photo while the model runs.
    with ThreadPoolExecutor(2) as pool:
        for outcome in pool.map(one, files):
            on_photo(outcome if isinstance(outcome, InputError) else None)
            if not isinstance(outcome, InputError):
                images.append(outcome[0])
                each.append(outcome[1])
    if not each:
        raise InputError("None of the photos could be read.")
    items = Detections(
        # Digits past the model's own precision would only double the size of the file.
        np.concatenate([found.boxes for found in each]).round(4),
        np.concatenate([found.scores for found in each]).round(8),
        np.concatenate([found.labels for found in each]),
        class_names=detector.class_names,
    )
    return Dataset(tuple(images), np.cumsum([0, *map(len, each)]), items)
