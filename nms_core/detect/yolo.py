"""A network of the YOLO family or RT-DETR, with the steps that go before and after it."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from nms_core.detect import masks
from nms_core.detect.model import Found, Pixels, library
from nms_core.detect.networks import Network
from nms_core.formats.common import head_layouts, heads, limits
from nms_core.formats.common.head_layouts import Array
from nms_core.formats.common.parsed import Size
from nms_core.model.errors import InputError

_USUAL_INPUT = 640, 640
_PADDING = 114
_TASKS_WITH_BOXES = ("detect", "segment", "pose", "obb")


def _class_names(metadata: Mapping[str, Any]) -> dict[int, str]:
    names = metadata.get("names")
    names = dict(enumerate(names)) if isinstance(names, list) else names
    listed = names.items() if isinstance(names, dict) else ()
    return {label: str(name) for label, name in listed if isinstance(label, int)}


def _declared_head(metadata: Mapping[str, Any], output: Array) -> str | None:
    """The head that Ultralytics' metadata names, if there is any."""
    if "task" not in metadata:
        return None
    suffix = "-obb" if metadata["task"] == "obb" else ""
    arguments = metadata.get("args")
    has_nms = isinstance(arguments, dict) and arguments.get("nms")
    if "head" in metadata:
        is_rt_detr = "RTDETR" in str(metadata["head"])
    else:  # older exports do not say, but only RT-DETR gives rows of fractions
        is_rt_detr = output.shape[1] > output.shape[2] and 0 < output[..., :4].max() <= 1
    if is_rt_detr:
        return "rt-detr"
    if metadata.get("end2end") is True or has_nms:
        return f"end-to-end{suffix}"
    # YOLOv10 was exported end to end before the metadata said so.
    return "end-to-end" if output.shape[2] == 6 else f"yolov8{suffix}"


class YoloModel:
    """What the network declares decides how it is read; otherwise, the layout of its output."""

    def __init__(
        self, network: Network, head: str | None = None, input_size: Size | None = None
    ) -> None:
        self._network, metadata = network, network.metadata
        if metadata.get("task", "detect") not in _TASKS_WITH_BOXES:
            raise InputError(
                f"{network.name} is for the task {metadata['task']!r}, which gives no boxes."
            )
        self._channels_first = network.input_shape[1] == 3
        self.input_size = self._settled_size(input_size)
        self.class_names: Mapping[int, str] = _class_names(metadata)
        self.layout = self._settled_layout(head)
        self.title = PurePath(network.name).name
        self.rotated = self.layout.head.endswith("-obb")
        self.removes_duplicates = self.layout.head in head_layouts.WITHOUT_DUPLICATES
        self.fingerprint = f"{network.fingerprint} {self.layout} {self.input_size}"
        width, height = self.input_size
        self.description = (
            f"The model was read as {head_layouts.HEADS[self.layout.head]}, with an input of"
            f" {width} × {height}."
        )

    def _settled_size(self, asked: Size | None) -> Size:
        shape = self._network.input_shape
        height, width = shape[2:] if self._channels_first else shape[1:3]
        if not (isinstance(width, int) and isinstance(height, int)):
            match self._network.metadata.get("imgsz"):
                case [int(height), int(width)] if asked is None:
                    pass
                case _:
                    width, height = asked or _USUAL_INPUT
        elif asked not in (None, (width, height)):
            raise InputError(f"{self._network.name} only takes an input of {width} × {height}.")
        limits.check(
            width * height * self._batch_size, limits.PIXELS, "pixels", "The model's input"
        )
        return max(width, 1), max(height, 1)

    @property
    def _batch_size(self) -> int:
        size = self._network.input_shape[0]
        return size if isinstance(size, int) else 1

    def _settled_layout(self, asked: str | None) -> head_layouts.HeadLayout:
        """From one run on a made-up picture: a layout does not depend on the input."""
        name = self._network.name
        blotches = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
        picture = library("cv2").resize(blotches, self.input_size)
        output, prototypes = self.outputs(self.batch(picture, asked or "yolov8"))
        declared = _declared_head(self._network.metadata, output)
        if declared and asked not in (None, declared):
            raise InputError(f"{name} declares that it is {declared}, so --head {asked} is wrong.")
        head, classes = declared or asked, len(self.class_names) or None
        if prototypes is not None:  # mask coefficients must not be taken for classes
            turned = head.startswith("yolov8") if head else output.shape[1] < output.shape[2]
            output = output[:, : -len(prototypes)] if turned else output[..., : -len(prototypes)]
        try:
            return head_layouts.layout_of(output, head, classes)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def batch(self, pixels: Pixels, head: str) -> Array:
        """The network's input: the picture scaled, padded and in its order of colours."""
        cv2, (width, height) = library("cv2"), self.input_size
        at = heads.place(head, self.input_size, pixels.shape[1::-1])
        if pixels.shape[:2] != (at.height, at.width):
            # These models are trained and deployed with OpenCV's resizing; Pillow's moves boxes.
            pixels = cv2.resize(pixels, (at.width, at.height))
        number, is_yolox = self._network.input_type, head.startswith("yolox")
        divisor = np.float32(1 if is_yolox or number is np.uint8 else 255)
        takes_bgr = is_yolox and self._network.metadata.get("colours") != "RGB"
        planes = np.empty((3, height, width), np.float32)
        right, bottom = at.left + at.width, at.top + at.height
        planes[:, : at.top] = planes[:, bottom:] = _PADDING / divisor
        planes[:, :, : at.left] = planes[:, :, right:] = _PADDING / divisor
        colours = np.empty((3, at.height, at.width), np.uint8)
        cv2.split(pixels, list(colours[::-1] if takes_bgr else colours))
        np.divide(colours, divisor, out=planes[:, at.top : bottom, at.left : right])
        image = planes if self._channels_first else planes.transpose(1, 2, 0)
        if self._batch_size > 1:
            return np.repeat(image[None], self._batch_size, axis=0).astype(number)
        return np.ascontiguousarray(image[None], number)

    def outputs(self, batch: Array) -> tuple[Array, Array | None]:
        """The head, and a segmentation model's prototypes."""
        name = self._network.name
        try:
            outputs = self._network.run(batch)
        except Exception as error:
            raise InputError(f"{name} failed on its input: {error}") from None
        tables, maps = ([one for one in outputs if np.ndim(one) == axes] for axes in (3, 4))
        if len(tables) != 1:
            shapes = ", ".join(str(np.shape(one)) for one in outputs)
            raise InputError(
                f"{name} should have one output of shape 1 × n × k, as a YOLO model has, but its"
                f" outputs are {shapes}. Export it without NMS."
            )
        head = np.asarray(tables[0][:1], np.float32)
        has_masks = len(maps) == 1 and maps[0].shape[1] + 4 < min(head.shape[1:])
        if self._network.metadata.get("task") == "segment" and not maps:
            raise InputError(f"{name} declares masks, but has no output with their prototypes.")
        if has_masks or self._network.metadata.get("task") == "segment":
            return head, np.asarray(maps[0][0], np.float32)
        return head, None

    def find(self, pixels: Pixels, score_threshold: float, best_class: bool) -> Found:
        head, size = self.layout.head, (pixels.shape[1], pixels.shape[0])
        output, prototypes = self.outputs(self.batch(pixels, head))
        rows = head_layouts.rows_of(output, self.layout)
        detections, picked = heads.candidates(
            rows, self.layout, self.input_size, size, score_threshold, best_class
        )
        if prototypes is None:
            return Found(detections)
        coefficients = rows[picked, -len(prototypes) :]
        placement = heads.place(head, self.input_size, size)
        return Found(
            detections,
            masks.patches(
                prototypes, coefficients, detections.boxes, self.input_size, placement, size
            ),
        )
