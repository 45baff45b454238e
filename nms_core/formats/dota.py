"""DOTA: four corners, a class and a difficulty; or its results, one file a class."""

import re
from typing import Any

import numpy as np

from nms_core.formats.common.columns import Layout
from nms_core.formats.common.parsed import Parsed, classes_of
from nms_core.formats.common.per_image import (
    image_names,
    lines_of,
    need_pixels,
    per_image,
    safe_name,
    stem_of,
)
from nms_core.formats.common.rows import Rows, unnamed_opening
from nms_core.formats.common.source import Format, Source, Writer
from nms_core.model import Boxes, Dataset, Detections, ImageInfo
from nms_core.model.checks import Floats

_CORNERS = r"(?:-?[\d.]+(?:e[-+]?\d+)?\s+){8}"
_OBJECT = re.compile(rf"{_CORNERS}(?:[^\W\d]\S*(?:\s+[012])?|\d+\s+[012])\s*")
_RESULT = re.compile(rf"\S+\s+[\d.e-]+\s+{_CORNERS}")
_DETAILS = re.compile(r"(?:imagesource|gsd|acquisition dates?)\s*:|\s*$", re.IGNORECASE)
_RESULTS_PREFIX = "Task1_"


def _first_row(source: Source) -> str | None:
    return next((line.strip() for line in source.first_lines if not _DETAILS.match(line)), None)


def _is_results(source: Source) -> bool:
    row = _first_row(source) or ""
    return source.stem.startswith(_RESULTS_PREFIX) and bool(_RESULT.fullmatch(row + " "))


def _recognises(source: Source) -> bool:
    row = _first_row(source)
    if row is None or source.columns:
        return row is None and not source.is_blank
    return bool(_OBJECT.fullmatch(row)) or _is_results(source)


def _read(source: Source) -> list[Parsed]:
    opening = unnamed_opening(source)
    if opening is None:
        images = [ImageInfo(source.stem)]
        return [Parsed(images, np.empty((0, 4, 2)), str, normalised=False, scope=source.folder)]
    if _is_results(source):
        layout = Layout([*range(2, 10)], {"image": 0, "score": 1}, 10, "xyxy")
        parsed = Rows(source, opening, layout).read()
        parsed.classes = classes_of([source.stem.removeprefix(_RESULTS_PREFIX)] * len(parsed.boxes))
    else:
        layout = Layout([*range(8)], {"class": 8, "ignored": 9}, 10, "xyxy")
        parsed = Rows(source, opening, layout).read()
    parsed.reading = ""
    return [parsed]


def _corners(items: Boxes) -> Floats:
    return items.outlines.reshape(-1, 8).T


def _one_word(text: str) -> str:
    return "-".join(text.split())


def _write(dataset: Dataset[Any]) -> dict[str, bytes]:
    need_pixels(dataset)
    files: dict[str, bytes] = {}
    everything = dataset.items
    if isinstance(everything, Detections):
        stems = [_one_word(stem_of(name)) for name in image_names(dataset)]
        images = np.repeat(stems, np.diff(dataset.offsets))
        for label in np.unique(everything.labels):
            rows = everything.labels == label
            name = f"{_RESULTS_PREFIX}{safe_name(_one_word(everything.class_name(label)))}.txt"
            text = lines_of(images[rows], everything.scores[rows], *_corners(everything)[:, rows])
            files[name] = files.get(name, b"") + text
        return files
    for name, _, items in per_image(dataset, ".txt"):
        classes = [_one_word(items.class_name(label)) for label in items.labels]
        difficult = vars(items)["ignored"] | vars(items)["crowd"]
        files[name] = lines_of(*_corners(items), classes, difficult.astype(int))
    return files


FORMAT = Format("DOTA", _recognises, _read)
WRITER = Writer("DOTA", None, _write, frozenset({"ignored"}))
