"""NumPy .npy and .npz: tables of boxes, masks and raw heads. Pickles are never opened."""

import io
import math
import re
from collections.abc import Container
from functools import partial
from typing import Any

import numpy as np

from nms_core.formats.common import head_layouts, heads, limits, rle
from nms_core.formats.common.files import File, is_npz, split_name, zipped_files
from nms_core.formats.common.head_layouts import Array
from nms_core.formats.common.parsed import (
    Coder,
    Labels,
    Parsed,
    box_array,
    classes_of,
    number_or_text,
)
from nms_core.formats.common.source import Format, Source
from nms_core.model import ImageInfo, checks
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_MAGIC = b"\x93NUMPY"
_HEADER_BYTES = 10_000
_FEWEST_HEAD_ROWS = 1_000
_KEYS = {
    "boxes": "corners xyxyxyxy xyxy boxes bboxes bbox box pred_boxes dets detections xywh",
    "scores": "scores score conf confs confidence confidences pred_scores",
    "labels": "labels label classes class cls class_id class_ids pred_classes category_ids",
    "masks": "masks mask pred_masks",
    "objectness": "objectness",
    "images": "image_ids image_id",
    "sources": "sources source",
}


def _load(file: File) -> Array:
    """The header is judged before any data is unpacked."""
    stream, npy = io.BytesIO(file.read(_HEADER_BYTES)), np.lib.format
    damaged = InputError(f"{file.name} is a damaged or incomplete NumPy file.")
    try:
        is_first = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, by_column, dtype = header(stream)
    except Exception:  # the header is Python syntax, and fails in as many ways
        raise damaged from None
    if dtype.hasobject:
        raise InputError(
            f"{file.name} holds pickled Python objects, which could run code and are never"
            " opened. Save arrays of plain numbers."
        )
    if dtype.kind not in "fiubU" or not dtype.itemsize:
        raise InputError(f"{file.name} must hold plain numbers, not {str(dtype)[:60]}.")
    limits.check(max(shape, default=0), limits.BOXES, "rows", file.name)
    data = file.read()
    try:
        flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
        return flat.reshape(shape, order="F" if by_column else "C")
    except (ValueError, OverflowError):
        raise damaged from None


def _parsed(source: Source, id: str, boxes: Array, **columns: Any) -> Parsed:
    return Parsed(
        [ImageInfo(id)],
        np.array(boxes, np.float64),
        lambda row: f"{source.name}, row {row}",
        takes_names=True,
        scope=source.folder,
        **columns,
    )


def _classes(labels: Array, count: int) -> Labels:
    checks.check_rows(labels, count, "labels")
    if labels.dtype.kind == "U":
        return classes_of(labels.tolist())
    return Labels(checks.checked_labels(labels, count)[0], {})


def _from_table(source: Source, id: str, table: Array) -> Parsed:
    table = checks.as_floats(table, "The table")
    parsed = _parsed(source, id, table[:, :4], box_format=None, corners_by_custom=True)
    if table.shape[1] > 4:
        parsed.scores = table[:, 4].copy()
    if table.shape[1] == 6:
        parsed.classes = _classes(table[:, 5], len(table))
    return parsed


def _masks(array: Array) -> Masks:
    dense = array[:, 0] if array.ndim == 4 and array.shape[1] == 1 else array
    dense = dense[None] if dense.ndim == 2 else dense
    limits.check(np.prod(dense.shape[1:], dtype=float), limits.PIXELS, "pixels", "A mask")
    limits.check(len(np.atleast_1d(dense)), limits.BOXES_PER_IMAGE, "masks", "The array")
    return Masks.from_dense(dense)


def _from_masks(source: Source, id: str, masks: Masks) -> Parsed:
    boxes = box_array([rle.mask_box(masks, row) for row in range(len(masks))])
    parsed = _parsed(source, id, boxes, masks=masks, normalised=False)
    if len(masks):
        height, width = masks.sizes[0].tolist()
        parsed.images = [ImageInfo(id, None, width, height)]
    return parsed


def _from_head(source: Source, id: str, array: Array) -> Parsed:
    found, head, input_size, notices = heads.decode(
        array, head=source.head, input_size=source.input_size
    )
    return _parsed(
        source,
        id,
        found.coordinates,
        classes=Labels(found.labels, {}),
        scores=found.scores,
        objectness=found.objectness,
        notices=list(notices),
        reading=f"the array as a raw {head} head",
        normalised=False,
        to_image=partial(heads.to_image, head, input_size),
    )


def _is_table(array: Array) -> bool:
    """A head with one or two classes is as narrow as a table, but its rows fill grids."""
    count, width = array.shape
    if width != 6 or count < _FEWEST_HEAD_ROWS:
        return 4 <= width <= 6
    last = array[:, 5]
    return not (
        (last % 1).any() or (head_layouts.fills_square_grids(count, 3) and (last == 1).all())
    )


def _from_array(source: Source, id: str, array: Array) -> list[Parsed]:
    if array.dtype.kind == "U":
        raise InputError("The array holds text, not numbers.")
    if array.ndim == 1 and len(array) in (0, 4, 5, 6):
        array = array.reshape(-1, len(array) or 5)
    if array.ndim == 2 and array.dtype != bool and not source.head and _is_table(array):
        return [_from_table(source, id, array)]
    is_binary = array.dtype == bool or (array.any() and np.isin(array, (0, 1, 255)).all())
    if is_binary and array.ndim >= 2:
        return [_from_masks(source, id, _masks(array))]
    if array.ndim == 2 and (source.head or max(array.shape) >= _FEWEST_HEAD_ROWS):
        array = array[None]
    if array.ndim != 3 or not len(array) or not (array.size or array.shape[2] in (4, 5, 6)):
        raise InputError(
            f"An array of shape {array.shape} is not n × 5 or n × 6 (x1, y1, x2, y2, score, class),"
            " n × H × W masks, or the 1 × n × k output of a YOLO model."
        )
    limits.check(len(array), limits.FILES, "images", "The array")
    ids = [id] if len(array) == 1 else [f"{id}_{at}" for at in range(len(array))]
    is_table = array.shape[2] in (4, 5) and array.shape[1] < _FEWEST_HEAD_ROWS and not source.head
    read = _from_table if is_table or not array.size else _from_head
    return [read(source, own, rows) for own, rows in zip(ids, array, strict=True)]


def _from_named(source: Source, files: dict[str, File], key_of: dict[str, str]) -> Parsed:
    """Arrays side by side: boxes, scores, labels and so on."""
    named = {role: _load(files[key]) for role, key in key_of.items()}
    masks = _masks(named["masks"]) if "masks" in named else None
    if "boxes" in named:
        boxes = named["boxes"] if named["boxes"].size else np.empty((0, 4))
        if boxes.shape[1:] == (4, 2):
            parsed = _parsed(source, source.stem, checks.as_floats(boxes, "boxes"))
        elif boxes.ndim != 2 or not 4 <= boxes.shape[1] <= 6:
            raise InputError(f"boxes must be n × 4, or n × 4 × 2 corners, not {boxes.shape}.")
        else:
            parsed = _from_table(source, source.stem, boxes)
            parsed.box_format = "xyxy" if key_of["boxes"] == "xyxy" else None
        if key_of["boxes"] == "xywh":
            parsed.corners_by_custom, parsed.box_choices = False, ("xywh", "cxcywh")
        parsed.masks = masks
    else:
        assert masks is not None
        parsed = _from_masks(source, source.stem, masks)
    count = len(parsed.boxes)
    if masks is not None and len(masks) != count:
        raise InputError(f"masks needs one mask per box ({count:,}), not {len(masks):,}.")
    if "scores" in named:
        scores = checks.checked_numbers(named["scores"], count, "scores", most_axes=2)
        if parsed.scores is not None and not np.array_equal(parsed.scores, scores.ravel()):
            raise InputError(
                "The fifth column of boxes is not scores. Give rotated boxes as corners."
            )
        parsed.scores = scores[:, 0] if scores.shape[1:] == (1,) else scores
    if "objectness" in named:
        parsed.objectness = checks.checked_numbers(named["objectness"], count, "objectness")
    if "labels" in named:
        parsed.classes = _classes(named["labels"], count)
    if "sources" in named:
        parsed.sources = _classes(named["sources"], count)
    if "images" in named:
        ids = named["images"] if named["images"].ndim else np.repeat(named["images"], count)
        checks.check_rows(ids, count, "image_ids")
        coder = Coder()
        parsed.image_of, parsed.scope = coder(ids.tolist()), None
        parsed.images = [ImageInfo(number_or_text(id)) for id in coder.values]
    return parsed


def _from_npz(source: Source) -> list[Parsed]:
    files: dict[str, File] = {split_name(f.name)[1]: f for f in zipped_files(source.file)}
    unpacked = sum(file.size for file in files.values())
    limits.check(unpacked, limits.FILE_BYTES, "bytes when unpacked", source.name)
    spelled = {key.lower(): key for key in files}
    key_of = {
        role: spelled[key]
        for role, keys in _KEYS.items()
        for key in reversed(keys.split())
        if key in spelled
    }
    if key_of.keys() & {"boxes", "masks"}:
        return [_from_named(source, files, key_of)]
    if not files:
        raise InputError("There are no arrays in it.")
    if len(files) > 1 and "arr_0" in files:
        raise InputError("Name the arrays, as in numpy.savez(file, boxes=..., scores=...).")
    return [
        parsed
        for key, file in files.items()
        for parsed in _from_array(source, key if len(files) > 1 else source.stem, _load(file))
    ]


def _read(source: Source) -> list[Parsed]:
    try:
        if source.opening.startswith(_MAGIC):
            return _from_array(source, source.stem, _load(source.file))
        return _from_npz(source)
    except InputError as error:
        if str(error).startswith(source.name):
            raise
        raise InputError(f"{source.name}: {error}") from None


def is_cache(file: File, photo_stems: Container[tuple[str, str]]) -> bool:
    """Ultralytics keeps pickled labels in .cache files, and may keep each photo as a .npy."""
    folder, stem, suffix = split_name(file.name)
    if suffix == ".npy" and (folder, stem) in photo_stems:
        return bool(re.search(rb"'\|u1'.*\(\d+, \d+, 3\)", file.read(_HEADER_BYTES)[:200]))
    return suffix == ".cache"


def _recognises(source: Source) -> bool:
    return source.opening.startswith(_MAGIC) or is_npz(source.name, source.opening)


FORMAT = Format("NumPy arrays", _recognises, _read)
