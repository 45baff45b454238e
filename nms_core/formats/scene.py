"""The scene file: one picture's candidates, ground truth, photo and settings, as versioned JSON.

A row starts with x1, y1, x2, y2 or, for a rotated box, with its four corners as [x, y] each.
Version 2 added those, sources and ignored objects. A scene that has none is written as version 1.
"""

import base64
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile, limits, rle
from nms_core.formats.common.files import NamedFile
from nms_core.formats.common.parsed import Labels, Parsed, image_info
from nms_core.formats.common.photos import photo_size
from nms_core.formats.common.source import Format, Source
from nms_core.model import Boxes, Detections, GroundTruth, Scene
from nms_core.model.checks import Flags, Floats
from nms_core.model.corners import corners_of_upright
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

VERSION = 2
_SINCE_VERSION_2 = {"sources", "ignored"}

_Label = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
_Side = Annotated[float, msgspec.Meta(gt=0, le=1e16)]
_Names = list[str] | dict[_Label, str]
_Place = float | tuple[float, float]  # a side, or a corner


class _Candidate(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    a: _Place
    b: _Place
    c: _Place
    d: _Place
    score: float | list[float]
    label: _Label | str = 0


class _Object(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    a: _Place
    b: _Place
    c: _Place
    d: _Place
    label: _Label | str = 0


class _Version(msgspec.Struct):
    nms_scene: Annotated[int, msgspec.Meta(ge=1)]


class _Document(_Version, forbid_unknown_fields=True):
    candidates: list[_Candidate]
    title: str = ""
    credit: str = ""
    sample: str | None = None
    width: _Side | None = None
    height: _Side | None = None
    method: str = "greedy"
    settings: dict[str, Any] = {}
    classes: _Names = []
    numbered: bool = True
    objectness: list[float] | None = None
    sources: list[_Label | str] | None = None
    source_names: _Names = []
    masks: list[rle.Segmentation] | None = None
    truth: list[_Object] | None = None
    truth_classes: _Names | None = None  # these two only where they differ from the candidates'
    truth_numbered: bool | None = None
    truth_masks: list[rle.Segmentation] | None = None
    crowd: list[int] = []
    ignored: list[int] = []
    photo: bytes | None = None


def _rows(items: Boxes, *columns: list[Any]) -> list[list[Any]]:
    if items.labels.any() and not (isinstance(items, Detections) and items.scores.ndim == 2):
        columns = (*columns, items.labels.tolist())
    places = items.coordinates
    written = places.astype(object)
    whole = places % 1 == 0
    written[whole] = [int(value) for value in places[whole]]
    boxes = written.tolist()
    return [[*box, *rest] for box, *rest in zip(boxes, *columns, strict=True)]


def _written_names(names: Mapping[int, str]) -> list[str] | dict[str, str]:
    if list(names) == list(range(len(names))):
        return list(names.values())
    return {str(number): name for number, name in names.items()}


def _read_names(written: _Names) -> dict[int, str]:
    return dict(enumerate(written)) if isinstance(written, list) else dict(written)


def to_document(scene: Scene, photo: bool = True) -> dict[str, Any]:
    """Plain JSON values. Whatever has its default is left out."""
    found, truth = scene.detections, scene.truth
    document: dict[str, Any] = {
        "nms_scene": 1,
        "title": scene.title or None,
        "credit": scene.credit or None,
        "sample": scene.sample,
        "width": float(scene.width),
        "height": float(scene.height),
        "method": scene.method,
        "settings": msgspec.to_builtins(dict(scene.settings), enc_hook=lambda v: v.tolist())
        or None,
        "classes": _written_names(found.class_names) or None,
        "numbered": None if found.numbered else False,
        "candidates": _rows(found, found.scores.tolist()),
        "objectness": None if found.objectness is None else found.objectness.tolist(),
        "sources": None if found.sources is None else found.sources.tolist(),
        "source_names": _written_names(found.source_names) or None,
        "masks": None if found.masks is None else rle.packed(found.masks),
    }
    if truth is not None:
        same_names = truth.class_names == found.class_names
        document |= {
            "truth": _rows(truth),
            "truth_classes": None if same_names else _written_names(truth.class_names),
            "truth_numbered": None if truth.numbered == found.numbered else truth.numbered,
            "truth_masks": None if truth.masks is None else rle.packed(truth.masks),
            "crowd": np.flatnonzero(truth.crowd).tolist() or None,
            "ignored": np.flatnonzero(truth.ignored).tolist() or None,
        }
    if photo and scene.photo is not None:
        document["photo"] = base64.b64encode(scene.photo).decode()
    document = {key: value for key, value in document.items() if value is not None}
    rotated = any(side is not None and side.corners is not None for side in (found, truth))
    if rotated or document.keys() & _SINCE_VERSION_2:
        document["nms_scene"] = VERSION
    return document


def to_bytes(scene: Scene, photo: bool = True) -> bytes:
    """The scene file, with one box a line."""
    lines = []
    for key, value in to_document(scene, photo).items():
        if key in ("candidates", "truth", "masks", "truth_masks") and value:
            text = b"[\n  " + b",\n  ".join(map(msgspec.json.encode, value)) + b"\n ]"
        else:
            text = msgspec.json.encode(value)
        lines.append(b' "%s": %s' % (key.encode(), text))
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def _classes(rows: list[Any], written: _Names, numbered: bool, texts: set[str]) -> Labels:
    """`texts` are the classes written as text anywhere in the scene, so both sides agree."""
    names = _read_names(written)
    unlisted = sorted(texts - set(names.values()))
    taken = {*names, *(row.label for row in rows)}
    free = (label for label in range(len(taken) + len(unlisted)) if label not in taken)
    names.update(zip(free, unlisted, strict=False))
    label_of = {name: label for label, name in names.items()}
    labels = np.array([label_of.get(row.label, row.label) for row in rows], np.int64)
    return Labels(labels, names, numbered and not unlisted)


def _places(rows: list[Any], where: Callable[[int], str]) -> Floats:
    """n × 4 or, if any box is rotated, n × 4 × 2."""
    places = [(row.a, row.b, row.c, row.d) for row in rows]
    corner_counts = [sum(isinstance(value, tuple) for value in place) for place in places]
    if not any(corner_counts):
        return np.array(places, float).reshape(-1, 4)
    for row, count in enumerate(corner_counts):
        if count == 0:
            places[row] = corners_of_upright(np.array([places[row]], float))[0]
        elif count < 4:
            raise InputError(f"{where(row)}: write a box as four numbers, or as four [x, y].")
    return np.array(places, float)


def _build(document: _Document, source: Source) -> Scene:
    def where(key: str) -> Callable[[int], str]:
        return lambda row: jsonfile.place(source, key, row)

    candidates, objects = document.candidates, document.truth or []
    rows: list[Any] = [*candidates, *objects]
    for side in (candidates, objects):
        limits.check(len(side), limits.BOXES_PER_IMAGE, "boxes in one image", source.name)
    boxes, truth_boxes = _places(candidates, where("candidates")), _places(objects, where("truth"))
    texts = {row.label for row in rows if isinstance(row.label, str)}

    points = np.concatenate([boxes.reshape(-1, 2), truth_boxes.reshape(-1, 2)])
    size = np.nan_to_num(points).max(axis=0, initial=0).clip(max=1e15) * 11 / 10
    if document.photo is not None:
        size = np.array(photo_size(NamedFile(f"The photo in {source.name}", document.photo)))
    width = document.width or float(size[0]) or 640.0
    height = document.height or float(size[1]) or 480.0

    def masks(key: str) -> Masks | None:
        shapes = getattr(document, key)
        if shapes is None:
            return None
        return rle.to_masks(shapes, [(round(height), round(width))] * len(shapes), where(key))

    found_masks, truth_masks = masks("masks"), masks("truth_masks")

    def flags(key: str) -> Flags:
        if not set(getattr(document, key)) <= set(range(len(objects))):
            raise InputError(f'{jsonfile.place(source, key)}: "{key}" must list rows of "truth".')
        return np.isin(np.arange(len(objects)), getattr(document, key))

    crowd, ignored = flags("crowd"), flags("ignored")
    key = "candidates"
    try:
        labels, names, numbered, _ = _classes(rows, document.classes, document.numbered, texts)
        count, scores = len(candidates), [row.score for row in candidates]
        found = Detections(
            boxes,
            scores,
            labels[:count],
            found_masks,
            document.objectness,
            names,
            numbered,
            sources=document.sources,
            source_names=_read_names(document.source_names),
        )
        truth, key = None, "truth"
        if document.truth is not None:
            labels, names, numbered, _ = _classes(
                rows,
                document.classes if document.truth_classes is None else document.truth_classes,
                document.numbered if document.truth_numbered is None else document.truth_numbered,
                texts,
            )
            truth = GroundTruth(
                truth_boxes, labels[count:], truth_masks, crowd, names, numbered, ignored=ignored
            )
    except InputError as error:
        raise InputError(f'{jsonfile.place(source, key)}, in "{key}": {error}') from None
    return Scene(
        found,
        width,
        height,
        photo=document.photo,
        truth=truth,
        title=document.title,
        credit=document.credit,
        sample=document.sample,
        method=document.method,
        settings=document.settings,
    )


def _recognises(source: Source) -> bool:
    return "nms_scene" in jsonfile.keys(source)


def _open(source: Source) -> Scene:
    if not _recognises(source):
        raise InputError(f'{source.name} is not a scene file: it has no "nms_scene" version.')
    version = jsonfile.decode(source, _Version).nms_scene
    if version > VERSION:
        raise InputError(
            f"{source.name} is a version {version} scene, and this release reads up to version"
            f" {VERSION}. Upgrade NMS Explorer to open it."
        )
    return _build(jsonfile.decode(source, _Document), source)


def from_bytes(data: bytes, name: str = "scene") -> Scene:
    """`method` and `settings` come back unchecked: which ones exist is the methods' business."""
    return _open(Source(NamedFile(name, data)))


def from_document(document: Mapping[str, Any], name: str = "scene") -> Scene:
    try:
        data = msgspec.json.encode(document)
    except (TypeError, ValueError, RecursionError):
        raise InputError(f"{name} is not a scene: it holds more than plain JSON values.") from None
    return from_bytes(data, name)


def _read(source: Source) -> list[Parsed]:
    scene = _open(source)
    image = image_info(source.stem, None, scene.width, scene.height)

    def part(items: Boxes, **columns: Any) -> Parsed:
        return Parsed(
            [image],
            items.coordinates.copy(),
            lambda row: f"{source.name}, row {row}",
            classes=Labels(items.labels, dict(items.class_names), items.numbered),
            masks=items.masks,
            normalised=False,
            **columns,
        )

    found = scene.detections
    photos = [] if scene.photo is None else [NamedFile(f"{source.stem}.jpg", scene.photo)]
    sources = None if found.sources is None else Labels(found.sources, dict(found.source_names))
    scored = {"scores": found.scores, "objectness": found.objectness, "sources": sources}
    sides = [part(found, **scored, scene=scene, photos=photos)]
    if scene.truth is not None:
        sides.append(part(scene.truth, crowd=scene.truth.crowd, ignored=scene.truth.ignored))
    return sides


FORMAT = Format("Scene file", _recognises, _read)
