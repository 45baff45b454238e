"""COCO results (a list of scored boxes) and COCO annotations (images, categories and boxes)."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile, rle
from nms_core.formats.common.boxes import turned
from nms_core.formats.common.doubts import is_harmless, sets_rows_apart
from nms_core.formats.common.parsed import (
    Coder,
    Labels,
    Parsed,
    classes_from_codes,
    classes_of,
    image_info,
    number_or_text,
    tidy,
)
from nms_core.formats.common.per_image import one_score_a_row, rounded
from nms_core.formats.common.source import Format, Source, Writer
from nms_core.model import Dataset, Detections, ImageInfo
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_Id = int | float | str
_NO_BOX = (np.nan,) * 4
_BATCH_ROWS = 20_000
_OWN = "candidates"  # under "info": what a list of annotations with scores cannot say


class _PlainRow(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """What most results hold. They can be many millions, so nothing else is looked for in them."""

    image_id: _Id | None = None
    category_id: _Id | None = None
    bbox: tuple[float, ...] | None = None
    score: float | None = None


class _Row(_PlainRow, gc=False, forbid_unknown_fields=False):
    file_name: str | None = None
    group: _Id | None = None
    video_id: _Id | None = None
    source: Any = None
    segmentation: rle.Segmentation | None = None
    poly: tuple[float, float, float, float, float, float, float, float] | None = None
    rbox: tuple[float, float, float, float, float] | None = None  # centre, size and radians
    attributes: Any = None  # where CVAT puts a box's rotation, in degrees
    iscrowd: bool | float | None = None
    ignore: bool | float | None = None
    difficult: bool | float | None = None


_FURTHER_KEYS = _Row.__struct_fields__[len(_PlainRow.__struct_fields__) :]


class _Image(msgspec.Struct):
    id: _Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None
    group: _Id | None = None
    video_id: _Id | None = None
    sequence: _Id | None = None
    seq_id: _Id | None = None


class _Category(msgspec.Struct):
    id: _Id
    name: str | int | None = None


class _Annotations(msgspec.Struct):
    annotations: msgspec.Raw = msgspec.Raw(b"[]")
    images: list[_Image] = []
    categories: list[_Category] = []
    info: Any = None


@dataclass
class _Columns:
    image_codes: Ints
    image_ids: list[Any]
    class_codes: Ints
    class_ids: list[Any]
    boxes: Floats
    scores: Floats  # NaN where missing
    further: dict[str, list[Any]]  # by key, for the keys that some row has


def _batch_boxes(rows: list[Any], first: int, where: Callable[..., str]) -> Floats:
    boxes = [row.bbox or _NO_BOX for row in rows]
    if set(map(len, boxes)) - {4}:
        row = next(row for row, box in enumerate(boxes) if len(box) != 4)
        raise InputError(
            f'{where(first + row, "bbox")}: "bbox" needs four numbers, not {len(boxes[row])}.'
        )
    return np.fromiter(chain.from_iterable(boxes), np.float64, 4 * len(boxes)).reshape(-1, 4)


def _collect(batches: Iterable[list[Any]], where: Callable[..., str]) -> _Columns:
    images, classes = Coder(), Coder()
    pieces, count = [], 0
    further: dict[str, list[Any]] = {}
    for rows in batches:
        for key in _FURTHER_KEYS if rows and isinstance(rows[0], _Row) else ():
            values = list(map(attrgetter(key), rows))
            if key in further or values.count(None) < len(values):
                further[key] = further.get(key) or [None] * count
                further[key] += values
        pieces.append(
            (
                images([row.image_id for row in rows]),
                classes([row.category_id for row in rows]),
                _batch_boxes(rows, count, where),
                np.fromiter([row.score for row in rows], np.float64, len(rows)),
            )
        )
        count += len(rows)
    image_codes, class_codes, boxes, scores = map(np.concatenate, zip(*pieces, strict=True))
    return _Columns(image_codes, images.values, class_codes, classes.values, boxes, scores, further)


def _columns(
    source: Source, text: Any, within: jsonfile.Path, where: Callable[..., str]
) -> _Columns:
    if jsonfile.keys(source) <= set(_PlainRow.__struct_fields__):
        with suppress(InputError):  # a later row has more, or is wrong
            return _collect(jsonfile.batches(source, text, _PlainRow, within), where)
    return _collect(jsonfile.batches(source, text, _Row, within), where)


def _given(missing: Flags, key: str, where: Callable[..., str]) -> bool:
    """Whether all rows have the key. Having it in only some is an error."""
    if missing.any() and not missing.all():
        place = where(int(missing.argmax()), key)
        raise InputError(f'{place}: this box has no value for "{key}", though others have.')
    return not missing.any()


def _lacking(codes: Ints, values: list[Any]) -> Flags:
    return codes == (values.index(None) if None in values else -1)


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def _images(columns: _Columns, listed: list[_Image], stem: str) -> tuple[list[ImageInfo], Ints]:
    def written(id: _Id | None, name: str | None = None) -> int | str:
        return (name or stem) if id is None else id if isinstance(id, str) else number_or_text(id)

    infos = [
        image_info(
            written(i.id),
            i.file_name,
            i.width,
            i.height,
            group=_first(i.group, i.video_id, i.sequence, i.seq_id),
        )
        for i in listed
    ]
    image_of, ids, further = columns.image_codes, columns.image_ids, columns.further
    keys: list[Any] = [(id, None, None) for id in ids]
    if not listed and further.keys() & {"file_name", "group", "video_id"}:
        coder, nothing = Coder(), [None] * len(image_of)
        names = further.get("file_name", nothing)
        groups = further.get("group") or further.get("video_id", nothing)
        image_of = coder(zip(image_of.tolist(), names, groups, strict=True))
        keys = [(ids[code], name, group) for code, name, group in coder.values]
        if len(keys) > len(ids):  # an id that is only a stem, or a frame's number
            keys = [(name or f"{group}/{id}", name, group) for id, name, group in keys]
    infos += [image_info(written(id, name), name, group=group) for id, name, group in keys]
    # 7 and "7" are the same image.
    codes = Coder()(str(info.id) for info in infos)
    first = np.unique(codes, return_index=True)[1]
    return [infos[at] for at in first], codes[len(listed) :][image_of]


def _classes(columns: _Columns, categories: list[_Category]) -> Labels:
    names = {number_or_text(c.id): tidy(str(c.name)) for c in categories if c.name is not None}
    classes = classes_from_codes(columns.class_codes, columns.class_ids)
    if classes.numbered:
        return classes._replace(names={id: n for id, n in names.items() if isinstance(id, int)})
    named = [names.get(number_or_text(id), id) for id in columns.class_ids]
    return classes_from_codes(columns.class_codes, named)


def _masks(columns: _Columns, parsed: Parsed, where: Callable[..., str]) -> Masks | None:
    """Also fills in the boxes of rows that have only a mask."""
    assert parsed.image_of is not None
    by_row = {at: s for at, s in enumerate(columns.further.get("segmentation", ())) if s}
    rows, shapes = list(by_row), list(by_row.values())
    sizes = [(parsed.images[at].height, parsed.images[at].width) for at in parsed.image_of[rows]]
    drawable = all(isinstance(s, rle.Rle) or size[0] for s, size in zip(shapes, sizes, strict=True))
    masks = None
    if shapes and drawable and len(shapes) == len(parsed.boxes):
        masks = rle.to_masks(shapes, sizes, lambda row: where(row, "segmentation"))
    elif shapes:
        cause = "only some boxes have one" if drawable else "polygons need the image's size"
        parsed.notices.append(f"{parsed.name}: masks were left out, because {cause}.")

    for row in np.flatnonzero(np.isnan(parsed.boxes[:, 0])).tolist():
        shape = by_row.get(row)
        if isinstance(shape, rle.Rle):
            alone = masks or rle.to_masks([shape], [None], lambda _, row=row: where(row))  # type: ignore[misc]
            x1, y1, x2, y2 = rle.mask_box(alone, row if masks else 0)
        else:
            points = np.hstack(shape) if shape else np.empty(0)
            if not points.size or points.size % 2:
                raise InputError(f'{where(row)}: this needs a "bbox" of four numbers, or a mask.')
            x1, y1, x2, y2 = rle.outline_box(points)
        parsed.boxes[row] = x1, y1, x2 - x1, y2 - y1
    return masks


def _corners(columns: _Columns, where: Callable[..., str]) -> Floats | None:
    """Rotated boxes, under the keys that Ultralytics and CVAT give them."""
    further = columns.further
    stated = (
        a.get("rotation") if isinstance(a, dict) else 0 for a in further.get("attributes", ())
    )
    degrees = [
        value if isinstance(value, int | float) and abs(value) < 1e9 else 0 for value in stated
    ]
    if any(degrees) and not np.isnan(columns.boxes).any():
        centres = columns.boxes[:, :2] + columns.boxes[:, 2:] / 2
        return turned(np.hstack([centres, columns.boxes[:, 2:]]), np.radians(degrees), where)
    for key in ("poly", "rbox"):
        values = further.get(key)
        if values and _given(np.array([value is None for value in values]), key, where):
            table = np.array(values)
            return (
                table.reshape(-1, 4, 2)
                if key == "poly"
                else turned(table[:, :4], table[:, 4], where)
            )
    return None


def _flags(columns: _Columns, *keys: str) -> Flags:
    each = [np.array(list(map(bool, columns.further[k]))) for k in keys if k in columns.further]
    flags: Flags = np.logical_or.reduce([np.zeros(len(columns.boxes), bool), *each])
    return flags


def _read(source: Source) -> list[Parsed]:
    within: jsonfile.Path = ()
    if jsonfile.is_list(source):
        document = _Annotations(msgspec.Raw(source.utf8))
    else:
        document, within = jsonfile.decode(source, _Annotations), ("annotations",)
    own = document.info.get(_OWN) if isinstance(document.info, dict) else None
    own = own if isinstance(own, dict) else {}

    def where(*path: int | str) -> str:
        return jsonfile.place(source, *within, *path)

    columns = _columns(source, document.annotations, within, where)
    _given(_lacking(columns.image_codes, columns.image_ids), "image_id", where)
    images, image_of = _images(columns, document.images, source.stem)
    parsed = Parsed(images, columns.boxes, where, "xywh", image_of, name=source.name)
    if _given(_lacking(columns.class_codes, columns.class_ids), "category_id", where):
        parsed.classes = _classes(columns, document.categories)
        if own.get("numbered") is False:
            parsed.classes = parsed.classes._replace(numbered=False)
    empty_annotations = bool(within) and not len(columns.scores) and not own
    if _given(np.isnan(columns.scores), "score", where) and not empty_annotations:
        parsed.scores = columns.scores
        parsed.sources = _sources(columns, own.get("sources"), where)
    else:
        parsed.crowd = _flags(columns, "iscrowd")
        parsed.ignored = _flags(columns, "ignore", "difficult")
    if (corners := _corners(columns, where)) is not None:
        parsed.boxes, parsed.box_format = corners, "xyxy"
    else:
        parsed.masks = _masks(columns, parsed, where)
    return [parsed]


def _sources(columns: _Columns, listed: Any, where: Callable[..., str]) -> Labels | None:
    """`listed` are the names of all sources in their order, where this product wrote the file."""
    values = columns.further.get("source")
    if not values or not _given(np.array([v is None for v in values]), "source", where):
        return None
    if not isinstance(listed, list):
        return classes_of(map(str, values))
    coder = Coder()
    coder(map(str, listed))
    return Labels(coder(map(str, values)), dict(enumerate(coder.values)))


def _is_results(source: Source) -> bool:
    keys = jsonfile.keys(source)
    is_coco = keys & {"image_id", "category_id"} and keys & {"bbox", "segmentation", "rbox", "poly"}
    # With a key of its own for the image, the class or the score, it is a table of records.
    others = keys - {*_Row.__struct_fields__, "category_name"}
    lacking = not keys >= {"image_id", "category_id", "score"} and "iscrowd" not in keys
    unexplained = lacking and not all(map(is_harmless, others))
    says_more = "segmentation" not in keys and any(map(sets_rows_apart, others))
    is_table = "bbox" in keys and (source.columns or unexplained or says_more)
    return jsonfile.is_list(source) and bool(is_coco) and not is_table


def _is_annotations(source: Source) -> bool:
    keys = jsonfile.keys(source)
    has_boxes = "annotations" in keys and bool(keys & {"images", "categories", "image_id"})
    return has_boxes and not jsonfile.is_list(source)


def _rows(dataset: Dataset[Any], whole: bool) -> Iterator[list[dict[str, Any]]]:
    everything, images = dataset.items, dataset.images
    # Results have no list of images or categories, so each row says what it must.
    by_name = not whole and not everything.numbered
    by_image: dict[str, list[Any]] = {"image_id": [image.id for image in images]}
    if not whole and any(image.file_name not in (None, image.id) for image in images):
        by_image["file_name"] = [image.file_name for image in images]
    if not whole and any(image.group for image in images):
        by_image["group"] = [image.group for image in images]
    for start in range(0, len(everything), _BATCH_ROWS):
        items = everything.take(slice(start, start + _BATCH_ROWS))
        image_of = np.searchsorted(dataset.offsets, start + np.arange(len(items)), "right") - 1
        sizes, labels = items.boxes[:, 2:] - items.boxes[:, :2], items.labels.tolist()
        columns: dict[str, Any] = {
            **{key: [values[at] for at in image_of.tolist()] for key, values in by_image.items()},
            "category_id": map(items.class_name, labels) if by_name else labels,
            "bbox": rounded(np.hstack([items.boxes[:, :2], sizes])).tolist(),
        }
        if whole:
            columns["id"] = range(start + 1, start + len(items) + 1)
            columns["area"] = rounded(sizes.prod(axis=1)).tolist()
        if isinstance(items, Detections):
            columns["score"] = items.scores.tolist()
            if items.sources is not None:
                columns["source"] = [items.source_names.get(s, s) for s in items.sources.tolist()]
        else:
            columns["iscrowd"] = items.crowd.astype(int).tolist()
            if everything.ignored.any():
                columns["ignore"] = items.ignored.astype(int).tolist()
        if items.corners is not None:
            columns["poly"] = rounded(items.corners.reshape(-1, 8)).tolist()
        if items.masks is not None:
            columns["segmentation"] = rle.packed(items.masks)
        yield [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def to_coco(dataset: Dataset[Any], whole: bool = False) -> bytes:
    """COCO results for candidates; COCO annotations for ground truth.

    whole: candidates too as annotations, which keeps class names, sizes and images with no boxes.
    """
    dataset = one_score_a_row(dataset)
    items, info = dataset.items, {}
    whole = whole or not isinstance(items, Detections)
    batches = (msgspec.json.encode(batch)[1:-1] for batch in _rows(dataset, whole))
    rows = b"[%s]" % b",".join(batches)
    if not whole:
        return rows
    labels = sorted({*items.class_names, *np.unique(items.labels).tolist()})
    categories = [{"id": label, "name": items.class_name(label)} for label in labels]
    if isinstance(items, Detections):
        sources = [items.source_names[at] for at in sorted(items.source_names)]
        info[_OWN] = {"numbered": items.numbered, "sources": sources or None}
        categories = [each for each in categories if each["id"] in items.class_names]
    images = [{k: v for k, v in vars(image).items() if v is not None} for image in dataset.images]
    return msgspec.json.encode(
        {"info": info, "images": images, "categories": categories, "annotations": msgspec.Raw(rows)}
    )


RESULTS = Format("COCO results", _is_results, _read)
ANNOTATIONS = Format("COCO annotations", _is_annotations, _read)
WRITER = Writer("COCO JSON", ".json", to_coco, frozenset({"masks", "crowd", "ignored", "sources"}))
