"""Label Studio's JSON and JSON-MIN exports. Shapes are in per cent of the image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np

from nms_core.formats.common import drawn, jsonfile
from nms_core.formats.common.drawn import Drawn
from nms_core.formats.common.parsed import Parsed, classes_of, image_info
from nms_core.formats.common.per_image import (
    as_rectangle,
    image_names,
    need_pixels,
    rounded,
    score_of,
    size_of,
)
from nms_core.formats.common.photos import is_photo
from nms_core.formats.common.source import Format, Source, Writer
from nms_core.model import Boxes, Dataset, Detections, ImageInfo
from nms_core.model.errors import InputError

_UPLOAD_PREFIX = re.compile(r".*/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")


class _Value(msgspec.Struct):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    radius_x: float | None = msgspec.field(name="radiusX", default=None)
    radius_y: float | None = msgspec.field(name="radiusY", default=None)
    rotation: float | None = None
    points: list[tuple[float, float]] | None = None
    rle: Any = None
    score: float | None = None
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    ellipselabels: list[str] = []
    labels: list[str] = []


class _Region(msgspec.Struct):
    value: _Value = msgspec.field(default_factory=_Value)
    id: str | int | None = None
    to_name: str | None = None
    item_index: int | None = None
    original_width: float | None = None
    original_height: float | None = None
    score: float | None = None


class _Marking(msgspec.Struct):
    """An annotation or a prediction."""

    result: list[_Region] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    score: float | None = None
    model_version: str | int | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Marking] = []
    predictions: list[_Marking | int] = []  # an export may give only their ids


def _from_minimal(source: Source, record: dict[str, Any]) -> _Task:
    lists = (value for value in record.values() if isinstance(value, list))
    regions = [r | {"value": r} for each in lists for r in each if isinstance(r, dict)]
    task = {"id": record.get("id"), "data": record, "annotations": [{"result": regions}]}
    try:
        return msgspec.convert(task, _Task, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source.name}, task {record.get('id')}: {error}.") from None


def _image(task: _Task, stem: str) -> ImageInfo:
    texts = [unquote(value) for value in task.data.values() if isinstance(value, str)]
    paths = [_UPLOAD_PREFIX.sub("", text.rpartition("?d=")[2].partition("?")[0]) for text in texts]
    name = next(filter(is_photo, paths), None)
    id = name or task.data.get("image") or task.id or stem
    markings = [m for m in (*task.annotations, *task.predictions) if isinstance(m, _Marking)]
    sized = [region for marking in markings for region in marking.result if region.original_width]
    size = (sized[0].original_width, sized[0].original_height) if sized else ()
    return image_info(id if isinstance(id, int) else str(id), name, *size)


def _shape(value: _Value, image: ImageInfo, where: Callable[[], str]) -> Drawn | None:
    """None for what has no area, such as a keypoint or a choice."""
    if value.rle is not None:
        raise InputError(f"{where()}: brush masks are not read. Export them as COCO or as PNG.")
    if not (value.points or value.height is not None or value.radius_x is not None):
        return None
    if not (image.width and image.height):
        raise InputError(f"{where()}: this region has no original_width and original_height.")
    scale = np.array([image.width, image.height]) / 100
    if value.points:
        return Drawn("outline", value.points * scale, None, where)
    size = (
        (value.width, value.height) if value.radius_x is None else (value.radius_x, value.radius_y)
    )
    if None in (value.x, value.y, *size):
        raise InputError(f"{where()}: this region lacks its position or its size.")
    origin, extent = np.array([(value.x, value.y), size], np.float64) * scale
    if value.radius_x is not None:
        points = drawn.ellipse(*origin, *extent)
        return Drawn("outline", drawn.rotate(points, value.rotation or 0, origin), None, where)
    corners = drawn.rectangle([origin, origin + extent])
    if not value.rotation:
        return Drawn("box", corners, None, where)
    return Drawn("rotated", drawn.rotate(corners, value.rotation, origin), None, where)


def _shapes(marking: _Marking, image: ImageInfo, where: Callable[..., str]) -> Iterator[Drawn]:
    """A region's shape, its label and its other answers may be results apart, with one id."""
    if len({(r.to_name, r.item_index) for r in marking.result if r.original_width}) > 1:
        raise InputError(f"{where()}: this task has several images. Export it as COCO instead.")
    regions = defaultdict(list)
    for at, region in enumerate(marking.result):
        regions[(at,) if region.id is None else region.id].append((at, region))
    for results in regions.values():
        values = [region.value for _, region in results]
        labels = [v.rectanglelabels + v.polygonlabels + v.ellipselabels + v.labels for v in values]
        at, region = results[0]
        if shape := _shape(region.value, image, partial(where, "result", at)):
            scores = (region.score, region.value.score, marking.score, 1.0)
            score = next(score for score in scores if score is not None)
            yield shape._replace(label=next(chain(*labels), ""), score=score)


def _chosen(task: _Task, key: str) -> list[int]:
    """Every prediction; or the annotation that is marked as ground truth, or else the last."""
    markings = enumerate(getattr(task, key))
    usable = [at for at, m in markings if isinstance(m, _Marking) and not m.was_cancelled]
    if key == "predictions":
        return usable
    return [at for at in usable if task.annotations[at].ground_truth][-1:] or usable[-1:]


def _side(source: Source, tasks: list[tuple[jsonfile.Path, _Task]], key: str) -> Parsed:
    """A task that nobody has labelled is no image of the ground truth."""
    images: list[ImageInfo] = []
    shapes, versions, regions = [], [], 0
    for path, task in tasks:
        if not (chosen := _chosen(task, key)):
            continue
        images.append(_image(task, source.image_id(*path)))
        for at in chosen:
            marking = getattr(task, key)[at]
            found = list(
                _shapes(marking, images[-1], partial(jsonfile.place, source, *path, key, at))
            )
            shapes += [shape._replace(image=len(images) - 1) for shape in found]
            versions += [marking.model_version or ""] * len(found)
            regions += len(marking.result)
    parsed = drawn.to_parsed(images, shapes)
    if key == "annotations":
        parsed.scores, parsed.undecided = None, False
        if any(len(task.annotations) > 1 for _, task in tasks):
            parsed.reading = "each task's ground-truth annotation, or else its last"
    elif len(set(versions)) > 1:
        parsed.sources = classes_of(versions)
    if regions and not shapes:
        parsed.left_out = "keypoints or choices"
    return parsed


def _read(source: Source) -> list[Parsed]:
    if "result" in jsonfile.keys(source):
        tasks = jsonfile.decode_each(source, _Task)
    else:
        records = jsonfile.decode_each(source, dict[str, Any])
        tasks = [(path, _from_minimal(source, record)) for path, record in records]
    sides = [_side(source, tasks, key) for key in ("predictions", "annotations")]
    filled = [side for side in sides if len(side.boxes)]
    return filled or sides[1:]


def _recognises(source: Source) -> bool:
    keys = jsonfile.keys(source)
    is_task = "result" in keys and bool(keys & {"annotations", "predictions"})
    return (is_task and bool(keys & {"data", "value"})) or "original_width" in keys


def _region(items: Boxes, row: int, image: ImageInfo) -> dict[str, Any]:
    size, name = size_of(image), [items.class_name(items.labels[row])]
    scale, box, kind = 100 / np.array(size), items.boxes[row], "rectanglelabels"
    origin, extent, degrees = box[:2], box[2:] - box[:2], 0.0
    if items.corners is not None and (turned := as_rectangle(items.corners[row])) is not None:
        extent, degrees = turned[2:4], float(turned[4])
        origin = drawn.rotate(turned[:2] - extent / 2, degrees, turned[:2])
    elif items.corners is not None:
        kind, value = "polygonlabels", {"points": rounded(items.corners[row] * scale).tolist()}
    if kind == "rectanglelabels":
        numbers = [*rounded(np.concatenate([origin * scale, extent * scale])).tolist(), degrees]
        value = dict(zip(("x", "y", "width", "height", "rotation"), numbers, strict=True))
    region = {"id": f"box{row}", "type": kind, "from_name": "label", "to_name": "image"}
    score = score_of(items, row)
    return {
        **region,
        "original_width": size[0],
        "original_height": size[1],
        "value": value | {kind: name},
        **({} if score is None else {"score": score}),
    }


def _write(dataset: Dataset[Any]) -> bytes:
    need_pixels(dataset)
    key = "predictions" if isinstance(dataset.items, Detections) else "annotations"
    tasks = []
    for at, name in enumerate(image_names(dataset)):
        items = dataset[at]
        result = [_region(items, row, dataset.images[at]) for row in range(len(items))]
        tasks.append({"data": {"image": name}, key: [{"result": result}]})
    return msgspec.json.encode(tasks)


FORMAT = Format("Label Studio", _recognises, _read)
WRITER = Writer("Label Studio", ".json", _write)
