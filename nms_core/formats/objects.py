"""Objects in memory: DataFrames, and lists of what libraries give for one image.

They are known by their attributes, so that none of those libraries is imported.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from nms_core.formats.common.files import NamedFile
from nms_core.model import Boxes, Dataset, Detections, GroundTruth, ImageInfo, Masks, Result, Scene
from nms_core.model.box_formats import as_corners
from nms_core.model.checks import Flags, Floats, Ints, as_array
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

# A list's `Dataset.source`, by whether its items say which image they are.
_LIST, _NAMED_LIST = "The list", "The list of named images"
_KINDS = (
    "torchvision's dicts of boxes, scores and labels, Ultralytics Results, supervision Detections,"
    " or nms_core's Detections and GroundTruth"
)


class _Item(NamedTuple):
    boxes: Boxes  # Detections where there are scores
    id: int | str | None = None
    file_name: str | None = None
    size: tuple[int, int] | None = None  # height, width


def _boxes(boxes: Any, scores: Any, flags: Mapping[str, Any] = {}, **columns: Any) -> Boxes:
    if scores is None:
        return GroundTruth(boxes, **columns, **flags)
    return Detections(boxes, scores, **columns)


def _declared_boxes(boxes: Any) -> Any:
    """torchvision's BoundingBoxes say which convention they hold."""
    convention = getattr(getattr(boxes, "format", None), "name", "XYXY")
    values = as_array(boxes, "boxes")
    if convention == "XYXYXYXY":
        return values.reshape(-1, 4, 2)
    if convention not in ("XYXY", "XYWH", "CXCYWH"):
        raise InputError(f"its boxes are {convention}. Convert them to XYXYXYXY first.")
    return as_corners(values, convention.lower())


def _from_dict(item: Mapping[str, Any], _: str | None) -> _Item:
    if "boxes" not in item:
        raise InputError(f'it has no "boxes", only {", ".join(map(repr, item)) or "no keys"}.')
    masks = None if item.get("masks") is None else as_array(item["masks"], "masks")
    if masks is not None and masks.ndim == 4:  # Mask R-CNN's n × 1 × H × W probabilities
        masks = masks[:, 0] > 0.5
    flags = {"crowd": item.get("iscrowd"), "ignored": item.get("difficult", item.get("ignore"))}
    columns = {"labels": item.get("labels"), "masks": masks}
    boxes = _boxes(_declared_boxes(item["boxes"]), item.get("scores"), flags, **columns)
    image_id = item.get("image_id")
    if image_id is not None and not isinstance(image_id, str):
        image_id = int(as_array(image_id, "image_id").item())
    return _Item(
        boxes, image_id, item.get("file_name"), getattr(item["boxes"], "canvas_size", None)
    )


def _without_letterbox(masks: Any, size: tuple[int, int]) -> Flags:
    """Ultralytics' masks have the size of the model's input, with the photo centred in it."""
    masks = as_array(masks, "masks")
    scale = min(np.divide(masks.shape[1:], size))

    def nearest(padded: int, side: int) -> Ints:
        shown = round(side * scale)
        return (padded - shown) // 2 + ((np.arange(side) + 0.5) * shown / side).astype(np.int64)

    rows, columns = map(nearest, masks.shape[1:], size)
    return (masks > 0.5)[:, rows[:, None], columns]


def _from_ultralytics(result: Any, _: str | None) -> _Item:
    rotated = getattr(result, "obb", None)
    found = result.boxes if rotated is None else rotated
    if found is None:
        raise InputError("it holds no boxes. Is the model a classifier?")
    size = tuple(result.orig_shape)
    masks = getattr(result, "masks", None)
    detections = Detections(
        found.xyxy if rotated is None else found.xyxyxyxy,
        found.conf,
        as_array(found.cls, "labels").astype(np.int64),
        None if masks is None else _without_letterbox(masks.data, size),
        class_names=result.names if isinstance(result.names, Mapping) else None,
    )
    return _Item(detections, None, PureWindowsPath(result.path or "").name or None, size)


def _from_supervision(found: Any, _: str | None) -> _Item:
    data = getattr(found, "data", {})
    labels, names = found.class_id, None
    if (texts := data.get("class_name")) is not None and labels is None:
        labels = texts
    elif texts is not None:
        names = dict(zip(np.asarray(labels).tolist(), map(str, texts), strict=True))
    masks = None if found.mask is None else np.asarray(found.mask)
    boxes = data.get("xyxyxyxy", found.xyxy)
    return _Item(_boxes(boxes, found.confidence, labels=labels, masks=masks, class_names=names))


def _from_own(item: Boxes | Result | Scene, kind: str | None) -> _Item:
    if isinstance(item, Boxes):
        return _Item(item)
    if isinstance(item, Result):
        return _Item(Detections(item.boxes, item.scores, item.labels))
    boxes = item.truth if kind == "truth" else item.detections
    if boxes is None:
        raise InputError("this scene has no ground truth.")
    return _Item(boxes, size=(round(item.height), round(item.width)))


def _adapter(item: Any) -> Any:
    if isinstance(item, Boxes | Result | Scene):
        return _from_own
    if isinstance(item, Mapping):
        return _from_dict
    if hasattr(item, "orig_shape") and hasattr(item, "names"):
        return _from_ultralytics
    return _from_supervision if hasattr(item, "xyxy") and hasattr(item, "class_id") else None


def _items(objects: Iterable[Any], kind: str | None) -> Iterator[_Item]:
    for position, item in enumerate(objects):
        try:
            if (adapter := _adapter(item)) is None:
                raise InputError(f"its type is {type(item).__name__}. A list may hold {_KINDS}.")
            yield adapter(item, kind)
        except InputError as error:
            raise InputError(f"Item {position} of the list: {error}") from None


def _classes(images: list[Boxes]) -> tuple[Ints, dict[int, str], bool]:
    """One numbering for all images. Text is numbered afresh for each, so there names decide."""
    filled = [image for image in images if len(image)]
    if all(image.numbered for image in filled):
        names: dict[int, str] = {}
        for image in images:
            for label, name in image.class_names.items():
                if names.setdefault(label, name) != name:
                    raise InputError(f"The list calls class {label} {names[label]} and {name}.")
        return np.concatenate([image.labels for image in images]), names, True
    texts = [image.class_name(label) for image in filled for label in image.labels]
    distinct, labels = np.unique(texts, return_inverse=True)
    return labels, dict(enumerate(distinct.tolist())), False


def _column(images: list[Boxes], name: str) -> Any:
    """A column that every image with boxes has, or that none has."""
    parts: dict[int, Any]
    parts = {at: getattr(image, name, None) for at, image in enumerate(images) if len(image)}
    lacking = [at for at, part in parts.items() if part is None]
    if len(lacking) == len(parts):
        return None
    if lacking:
        raise InputError(f"Item {lacking[0]} of the list has no {name}, though others have.")
    if name == "masks":
        return Masks.joined(list(parts.values()))
    if len({part.shape[1:] for part in parts.values()}) > 1:
        raise InputError(f"The items of the list have {name} of different shapes.")
    return np.concatenate(list(parts.values()))


def _shapes(images: list[Boxes]) -> Floats:
    if not any(image.corners is not None for image in images):
        return np.concatenate([image.boxes for image in images])
    return np.concatenate([each.outlines for each in images])


def _joined(images: list[Boxes], kind: str | None) -> Boxes:
    labels, names, numbered = _classes(images)
    shapes, scores = _shapes(images), _column(images, "scores")
    common = {"masks": _column(images, "masks"), "class_names": names, "numbered": numbered}
    scored = scores is not None if len(shapes) else isinstance(images[0], Detections)
    if kind == "truth" and scores is not None and (scores < 1).any():
        raise InputError(
            "The ground truth has scores, as candidates do. Are the two swapped? If not, leave"
            " the scores out."
        )
    if kind == "truth" or (kind is None and not scored):
        flags = {name: _column(images, name) for name in ("crowd", "ignored")}
        return GroundTruth(shapes, labels, **common, **flags)
    if len(shapes) and not scored:
        raise InputError("The candidates have no scores. Are they the ground truth?")
    columns = {name: _column(images, name) for name in ("objectness", "sources")}
    sources = {k: v for each in images for k, v in getattr(each, "source_names", {}).items()}
    scores = [] if scores is None else scores
    return Detections(shapes, scores, labels, **common, **columns, source_names=sources)


def _dataset(items: list[_Item], kind: str | None) -> Dataset[Any]:
    def distinct(values: list[Any]) -> bool:
        return None not in values and len(set(values)) == len(values)

    has_ids = distinct([item.id for item in items])
    has_names = distinct([item.file_name for item in items])  # a video's frames share one
    images = []
    for position, item in enumerate(items):
        height, width = item.size or (None, None)
        name = item.file_name if has_names else None
        known = item.id if has_ids else name
        group = None if has_names else item.file_name
        images.append(ImageInfo(position if known is None else known, name, width, height, group))
    offsets = np.cumsum([0, *(len(item.boxes) for item in items)])
    boxes = _joined([item.boxes for item in items], kind)
    return Dataset(
        tuple(images), offsets, boxes, False, _NAMED_LIST if has_ids or has_names else _LIST
    )


def _as_csv(table: Any) -> NamedFile:
    if hasattr(table, "write_csv"):  # Polars
        return NamedFile("DataFrame.csv", table.write_csv().encode())
    # An index that has a name is a column, often the image's.
    return NamedFile("DataFrame.csv", table.to_csv(index=any(table.index.names)).encode())


def opened(source: Any, kind: str | None = None) -> Any:
    """Objects as a `Dataset`, and a DataFrame as a CSV file. Paths and files come back as such."""
    if hasattr(source, "columns") and (hasattr(source, "to_csv") or hasattr(source, "write_csv")):
        return _as_csv(source)
    if _adapter(source):
        source = [source]
    elif not isinstance(source, list | tuple | Iterator) or isinstance(source, NamedFile):
        return source
    rest = iter(source)
    first = list(islice(rest, 1))
    everything = chain(first, rest)  # a stream's photos need not all be in memory
    if first and _adapter(first[0]):
        return _dataset(list(_items(everything, kind)), kind)
    return list(everything)


def _ids(side: Dataset[Boxes]) -> list[str]:
    return [str(image.id) for image in side.images]


def pair_by_position(candidates: Dataset[Boxes], truth: Dataset[Boxes]) -> bool:
    """Two lists do, and so does a list whose items do not say which image they are."""
    sources = candidates.source, truth.source
    if _LIST not in sources and sources != (_NAMED_LIST, _NAMED_LIST):
        return False
    file = next((s for s in (candidates, truth) if s.source not in (_LIST, _NAMED_LIST)), None)
    # A table has no row for an empty image, and its rows may lie in any order.
    if file is not None and all(image.width is None for image in file.images):
        ids = _ids(file)
        positions = set(map(str, range(len(truth if file is candidates else candidates))))
        if "0" in ids and positions.issuperset(ids):
            return False  # its ids are the positions
        if ids not in (sorted(ids), sorted(ids, key=lambda text: (len(text), text))):
            raise InputError(
                f"The images of {file.source} are in no order, so a list cannot pair with them"
                ' by position. Sort it, or give each item of the list its "image_id".'
            )
    if len(candidates) != len(truth):
        raise InputError(
            f"Lists pair by position, but the candidates have {len(candidates):,} images and the"
            f" ground truth has {len(truth):,}. Give an empty item for an image with no boxes."
        )
    warn = logging.getLogger("nms_core").warning
    ours, theirs = _ids(candidates), _ids(truth)
    if file is not None and len(file) > 1:
        order = some_of([image.file_name or str(image.id) for image in file.images])
        warn(
            f"The list's items name no images, so they are taken in the order of {file.source}:"
            f' {order}. In any other order the figures are wrong: give each item its "image_id".'
        )
    elif _LIST not in sources and ours != theirs and set(ours) == set(theirs):
        warn("The two lists name the same images in different orders, but lists pair by position.")
    return True
