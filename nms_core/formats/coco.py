"""COCO results (a list of scored boxes) and COCO annotations (images, categories and boxes)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile, rle
from nms_core.formats.common.part import (
    Classes,
    Coder,
    Part,
    classes_from_codes,
    image_info,
    number_or_text,
    tidy,
)
from nms_core.formats.common.source import Format, Source
from nms_core.model import ImageInfo
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_Id = int | float | str
_NO_BOX = (np.nan,) * 4


class _Row(msgspec.Struct, gc=False):
    image_id: _Id | None = None
    category_id: _Id | None = None
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    segmentation: rle.Segmentation | None = None
    iscrowd: bool | float | None = None


class _Image(msgspec.Struct):
    id: _Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Category(msgspec.Struct):
    id: _Id
    name: str | int | None = None


class _Annotations(msgspec.Struct):
    annotations: msgspec.Raw = msgspec.Raw(b"[]")
    images: list[_Image] = []
    categories: list[_Category] = []


@dataclass
class _Columns:
    image_codes: Ints
    image_ids: list[Any]
    class_codes: Ints
    class_ids: list[Any]
    boxes: Floats
    scores: Floats  # NaN where missing
    crowd: Flags
    shapes: dict[int, rle.Segmentation]  # by row


def _batch_boxes(rows: list[_Row], first: int, where: Callable[..., str]) -> Floats:
    boxes = [row.bbox or _NO_BOX for row in rows]
    if set(map(len, boxes)) - {4}:
        row = next(row for row, box in enumerate(boxes) if len(box) != 4)
        raise InputError(
            f'{where(first + row, "bbox")}: "bbox" needs four numbers, not {len(boxes[row])}.'
        )
    return np.fromiter(chain.from_iterable(boxes), np.float64, 4 * len(boxes)).reshape(-1, 4)


def _collect(batches: Iterable[list[_Row]], where: Callable[..., str]) -> _Columns:
    images, classes = Coder(), Coder()
    pieces, shapes, count = [], {}, 0
    for rows in batches:
        crowd = np.zeros(len(rows), bool)
        if [row for row in rows if row.segmentation or row.iscrowd]:
            crowd[:] = [bool(row.iscrowd) for row in rows]
            shapes.update(
                {at: r.segmentation for at, r in enumerate(rows, count) if r.segmentation}
            )
        pieces.append(
            (
                images([row.image_id for row in rows]),
                classes([row.category_id for row in rows]),
                _batch_boxes(rows, count, where),
                np.fromiter([row.score for row in rows], np.float64, len(rows)),
                crowd,
            )
        )
        count += len(rows)
    image_codes, class_codes, *rest = map(np.concatenate, zip(*pieces, strict=True))
    boxes, scores, crowd = rest
    return _Columns(
        image_codes, images.values, class_codes, classes.values, boxes, scores, crowd, shapes
    )


def _given(missing: Flags, key: str, where: Callable[..., str]) -> bool:
    """Whether all rows have the key. Having it in only some is an error."""
    if missing.any() and not missing.all():
        place = where(int(missing.argmax()), key)
        raise InputError(f'{place}: this box has no value for "{key}", though others have.')
    return not missing.any()


def _lacking(codes: Ints, values: list[Any]) -> Flags:
    return codes == (values.index(None) if None in values else -1)


def _images(columns: _Columns, listed: list[_Image], stem: str) -> tuple[list[ImageInfo], Ints]:
    def written(id: _Id | None) -> int | str:
        return stem if id is None else id if isinstance(id, str) else number_or_text(id)

    infos = [image_info(written(i.id), i.file_name, i.width, i.height) for i in listed]
    infos += [ImageInfo(written(id)) for id in columns.image_ids]
    # 7 and "7" are the same image.
    codes = Coder()(str(info.id) for info in infos)
    first = np.unique(codes, return_index=True)[1]
    return [infos[at] for at in first], codes[len(listed) :][columns.image_codes]


def _classes(columns: _Columns, categories: list[_Category]) -> Classes:
    names = {number_or_text(c.id): tidy(str(c.name)) for c in categories if c.name is not None}
    classes = classes_from_codes(columns.class_codes, columns.class_ids)
    if classes.numbered:
        return classes._replace(names={id: n for id, n in names.items() if isinstance(id, int)})
    named = [names.get(number_or_text(id), id) for id in columns.class_ids]
    return classes_from_codes(columns.class_codes, named)


def _masks(columns: _Columns, part: Part, where: Callable[..., str]) -> Masks | None:
    """Also fills in the boxes of rows that have only a mask."""
    assert part.image_of is not None
    rows, shapes = list(columns.shapes), list(columns.shapes.values())
    sizes = [(part.images[at].height, part.images[at].width) for at in part.image_of[rows]]
    drawable = all(isinstance(s, rle.Rle) or size[0] for s, size in zip(shapes, sizes, strict=True))
    masks = None
    if shapes and drawable and len(shapes) == len(part.boxes):
        masks = rle.to_masks(shapes, sizes, lambda row: where(row, "segmentation"))
    elif shapes:
        cause = "only some boxes have one" if drawable else "polygons need the image's size"
        part.notices.append(f"{part.name}: masks were left out, because {cause}.")

    for row in np.flatnonzero(np.isnan(part.boxes[:, 0])).tolist():
        shape = columns.shapes.get(row)
        if isinstance(shape, rle.Rle):
            alone = masks or rle.to_masks([shape], [None], lambda _, row=row: where(row))  # type: ignore[misc]
            x1, y1, x2, y2 = rle.mask_box(alone, row if masks else 0)
        else:
            points = np.hstack(shape) if shape else np.empty(0)
            if not points.size or points.size % 2:
                raise InputError(f'{where(row)}: this needs a "bbox" of four numbers, or a mask.')
            x1, y1, x2, y2 = rle.outline_box(points)
        part.boxes[row] = x1, y1, x2 - x1, y2 - y1
    return masks


def _read(source: Source) -> list[Part]:
    within: jsonfile.Path = ()
    if jsonfile.is_list(source):
        document = _Annotations(msgspec.Raw(source.utf8))
    else:
        document, within = jsonfile.decode(source, _Annotations), ("annotations",)

    def where(*path: int | str) -> str:
        return jsonfile.place(source, *within, *path)

    columns = _collect(jsonfile.batches(source, document.annotations, _Row, within), where)
    _given(_lacking(columns.image_codes, columns.image_ids), "image_id", where)
    images, image_of = _images(columns, document.images, source.stem)
    part = Part(images, columns.boxes, where, "xywh", image_of, name=source.name)
    if _given(_lacking(columns.class_codes, columns.class_ids), "category_id", where):
        part.classes = _classes(columns, document.categories)
    empty_annotations = bool(within) and not len(columns.scores)
    if _given(np.isnan(columns.scores), "score", where) and not empty_annotations:
        part.scores = columns.scores
    else:
        part.crowd = columns.crowd
    part.masks = _masks(columns, part, where)
    return [part]


def _is_results(source: Source) -> bool:
    keys = jsonfile.keys(source)
    is_coco = keys & {"image_id", "category_id"} and keys & {"bbox", "segmentation"}
    return jsonfile.is_list(source) and (
        bool(is_coco) or "".join(source.opening_text[:99].split()) == "[]"
    )


def _is_annotations(source: Source) -> bool:
    keys = jsonfile.keys(source)
    has_boxes = "annotations" in keys and bool(keys & {"images", "categories", "image_id"})
    return has_boxes and not jsonfile.is_list(source)


RESULTS = Format("COCO results", _is_results, _read)
ANNOTATIONS = Format("COCO annotations", _is_annotations, _read)
