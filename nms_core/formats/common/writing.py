"""Data sets as CSV and as COCO JSON."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from nms_core.formats.common import rle
from nms_core.formats.common.cells import safe_cell
from nms_core.formats.common.outputs import write_file
from nms_core.model import Boxes, Dataset, Detections
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError

CSV_HEADER = b"image,label,score,x1,y1,x2,y2\n"
_BATCH_ROWS = 20_000


def _rounded(values: Floats) -> Floats:
    """Drops the noise of adding a width to a corner, as in 526.4700000000001."""
    return np.round(values, 10) + 0.0


def _batches(dataset: Dataset[Any]) -> Iterator[tuple[Ints, Boxes]]:
    """Each row's image, and the rows. n × C scores give a row for each score that is not 0."""
    for start in range(0, len(dataset.items), _BATCH_ROWS):
        items = dataset.items.take(slice(start, start + _BATCH_ROWS))
        image_of = np.searchsorted(dataset.offsets, start + np.arange(len(items)), "right") - 1
        if isinstance(items, Detections) and items.scores.ndim == 2:
            rows, labels = np.nonzero(items.scores)
            masks = None if items.masks is None else items.masks.take(rows)
            items = Detections(items.boxes[rows], items.scores[rows, labels], labels, masks)
            image_of = image_of[rows]
        if len(items):
            yield image_of, items


def _cell(value: int | str) -> bytes:
    text = safe_cell(str(value))
    if any(mark in text for mark in ',;\t"\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace") + b","


def csv_chunks(dataset: Dataset[Any]) -> Iterator[bytes]:
    """Ground truth has an empty score. A class is written by name where it has one."""
    yield CSV_HEADER
    images = np.array([_cell(image.id) for image in dataset.images], object)
    for image_of, items in _batches(dataset):
        distinct, group = np.unique(items.labels, return_inverse=True)
        labels = np.array([_cell(dataset.items.class_name(label)) for label in distinct], object)
        values = _rounded(items.boxes)
        if isinstance(items, Detections):
            values = np.column_stack([items.scores, values])
        else:
            labels += b","
        # A JSON encoder prints the shortest exact digits many times faster than repr does.
        text = msgspec.json.encode(values.tolist()).replace(b".0,", b",").replace(b".0]", b"]")
        pieces = np.full((len(items), 4), b"\n", object)
        pieces[:, 0], pieces[:, 1] = images[image_of], labels[group]
        pieces[:, 2] = np.array(text[2:-2].split(b"],["), object)
        yield b"".join(pieces.ravel().tolist())


def to_csv(dataset: Dataset[Any]) -> bytes:
    return b"".join(csv_chunks(dataset))


def _coco_rows(dataset: Dataset[Any]) -> Iterator[list[dict[str, Any]]]:
    ids = [image.id for image in dataset.images]
    # Results have no list of categories, so classes that came as text keep their names there.
    by_name = isinstance(dataset.items, Detections) and not dataset.items.numbered
    count = 0
    for image_of, items in _batches(dataset):
        sizes = items.boxes[:, 2:] - items.boxes[:, :2]
        labels = items.labels.tolist()
        columns: dict[str, Any] = {
            "image_id": [ids[at] for at in image_of.tolist()],
            "category_id": map(dataset.items.class_name, labels) if by_name else labels,
            "bbox": _rounded(np.hstack([items.boxes[:, :2], sizes])).tolist(),
        }
        if isinstance(items, Detections):
            columns["score"] = items.scores.tolist()
        else:
            columns["id"] = range(count + 1, count + len(items) + 1)
            columns["area"] = _rounded(sizes.prod(axis=1)).tolist()
            columns["iscrowd"] = vars(items)["crowd"].astype(int).tolist()
        if items.masks is not None:
            columns["segmentation"] = rle.packed(items.masks)
        count += len(items)
        yield [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def to_coco(dataset: Dataset[Any]) -> bytes:
    """COCO results for candidates; COCO annotations for ground truth."""
    rows = b"[%s]" % b",".join(msgspec.json.encode(batch)[1:-1] for batch in _coco_rows(dataset))
    items = dataset.items
    if isinstance(items, Detections):
        return rows
    labels = sorted({*items.class_names, *np.unique(items.labels).tolist()})
    return msgspec.json.encode(
        {
            "info": {},
            "images": [
                {key: value for key, value in vars(image).items() if value is not None}
                for image in dataset.images
            ],
            "categories": [{"id": label, "name": items.class_name(label)} for label in labels],
            "annotations": msgspec.Raw(rows),
        }
    )


def check_suffix(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".json"):
        raise InputError(f"{path}: the name must end in .csv, or in .json for COCO JSON.")
    return suffix


def write(dataset: Dataset[Any], path: str | os.PathLike[str]) -> None:
    """CSV or COCO JSON, by the name's suffix."""
    write_file(path, csv_chunks(dataset) if check_suffix(path) == ".csv" else to_coco(dataset))
