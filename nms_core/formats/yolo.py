"""YOLO text, one file an image: class, then centre and size as fractions, then any confidence."""

import re
import struct
from functools import partial

import msgspec
import numpy as np

from nms_core.formats.common import cells, limits
from nms_core.formats.common.columns import looks_like_header
from nms_core.formats.common.files import split_name
from nms_core.formats.common.part import Classes, Part
from nms_core.formats.common.rle import outline_box
from nms_core.formats.common.source import Format, Source
from nms_core.model import ImageInfo
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError

_FRACTION = r"-?(?:[01](?:[.,]\d*)?|\.\d+|\d(?:\.\d+)?[eE]-\d+|[01](?:\.\d+)?[eE]\+?0+)"
_ROW = re.compile(rf"\d+(?:\.\d*)?(?:[eE]\+?\d+)?(?:\s+{_FRACTION}){{4}}(?:\s|$)")
_NOT_ROWS = ("#", "```")
# Unclipped candidates pass the image's edge, but not by this many images.
_LARGEST = 10
_TO_COMMAS = bytes.maketrans(b" \n", b",,")
_NUMBERS = msgspec.json.Decoder(list[float])


def _recognises(source: Source) -> bool:
    if _ROW.match(source.opening_text):
        return True
    lines = [t for t in map(str.strip, source.first_lines) if t and not t.startswith(_NOT_ROWS)]
    if not lines:  # an image with nothing in it
        return source.suffix == ".txt" and not source.opening_text.strip()
    if looks_like_header(lines[0].split()):
        return False
    # A bad value or a title must not hide the format, or the message would be about another.
    first = lines[0].split()
    fractions = sum(bool(re.fullmatch(r"0\.\d+", value)) for value in first[1:5])
    is_damaged_row = len(first) in (5, 6) and first[0].isdecimal() and fractions == 3
    return is_damaged_row or 2 * sum(bool(_ROW.match(line)) for line in lines) >= len(lines)


def _read_at_once(source: Source) -> Floats | None:
    """Tidy rows of five or six numbers. A JSON decoder reads them three times as fast as NumPy."""
    text = source.utf8.strip().replace(b"\r", b"") + b"\n"
    gaps = text.translate(None, b"0123456789.-+e")
    width = gaps.index(b"\n") + 1
    if width not in (5, 6) or gaps != (b" " * (width - 1) + b"\n") * (len(gaps) // width):
        return None
    limits.check(len(gaps) // width, limits.BOXES_PER_IMAGE, "boxes in one image", source.name)
    try:
        values = _NUMBERS.decode(b"[%s]" % text[:-1].translate(_TO_COMMAS))
    except msgspec.DecodeError:
        return None
    return np.frombuffer(struct.pack(f"{len(values)}d", *values)).reshape(-1, width)


def _numbered(source: Source) -> list[tuple[int, list[str]]]:
    lines = source.text().splitlines()
    limits.check(len(lines), limits.BOXES_PER_IMAGE, "boxes in one image", source.name)
    rows = enumerate(map(str.split, lines), 1)
    return [(line, row) for line, row in rows if row and not row[0].startswith(_NOT_ROWS)]


def _place(source: Source, line: int, column: int) -> str:
    return f"{source.name}, line {line}, column {column + 1}"


def _has_keypoints(values: Floats) -> bool:
    """Pose rows follow the box with x, y and a third number for each point, then any confidence."""
    count, rest = divmod(len(values) - 5, 3)
    if count < 2 or rest > 1:
        return False
    points = values[5 : 5 + 3 * count].reshape(-1, 3)
    if set(points[:, 2].tolist()) <= {0, 1, 2}:  # the visibility of a label
        return True

    def share_inside(pairs: Floats) -> float:
        pairs = pairs[pairs.any(axis=1)]  # 0, 0 is a point that was not found
        inside = (abs(pairs - values[1:3]) <= 0.75 * values[3:5]).all(axis=1)
        return inside.sum() / max(len(pairs), 1)

    # Predicted points lie in their box when read in threes, and stray when read as an outline.
    outline = values[5 : len(values) - (len(values) + 1) % 2].reshape(-1, 2)
    return count >= 4 and share_inside(points[:, :2]) >= 0.9 and share_inside(outline) < 0.7


def _read_by_line(source: Source, notices: list[str]) -> Floats:
    """For outlines, keypoints and decimal commas, and to find what is wrong."""
    rows: list[list[float]] = []
    for line, row in _numbered(source):
        place = f"{source.name}, line {line}"
        if len(row) < 5:
            raise InputError(
                f"{place}: a row needs a class and four numbers, not {len(row)} values."
            )
        values = cells.numbers(row, None, partial(_place, source, line))
        if _has_keypoints(values):
            values = np.append(values[:5], values[len(values) - (len(values) - 5) % 3 :])
        elif len(values) > 6:
            end = len(values) - (len(values) + 1) % 2
            x1, y1, x2, y2 = outline_box(values[1:end])
            box = [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]
            values = np.array([values[0], *box, *values[end:]])
            notices.append(
                "YOLO rows with more than six values were read as the box of an outline."
            )
        if rows and len(values) != len(rows[0]):
            has = "has a" if len(values) == 6 else "has no"
            raise InputError(f"{place}: this row {has} confidence, unlike the rows above it.")
        rows.append(values.tolist())
    return np.array(rows) if rows else np.empty((0, 5))


def _read(source: Source) -> list[Part]:
    notices: list[str] = []
    rows = _read_at_once(source)
    if rows is None:
        rows = _read_by_line(source, notices)

    def where(row: int, column: int = 1) -> str:
        return _place(source, _numbered(source)[row][0], column)

    labels = rows[:, 0].astype(np.int64)
    good = np.abs(rows) <= _LARGEST
    good[:, 0] = np.abs(labels) == rows[:, 0]
    good[:, 5:] = np.abs(rows[:, 5:] - 0.5) <= 0.5
    if not good.all():
        row, column = np.argwhere(~good)[0]
        wanted = {0: "a class number", 5: "a confidence from 0 to 1"}.get(column, "a fraction")
        raise InputError(f"{where(row, column)}: {rows[row, column]:g} is not {wanted}.")
    part = Part(
        [ImageInfo(source.stem)],
        rows[:, 1:5].copy(),
        where,
        "cxcywh",
        classes=Classes(labels, {}),
        scores=rows[:, 5].copy() if rows.shape[1] == 6 else None,
        notices=notices,
        normalised=True,
        undecided=not len(rows),
        takes_names=True,
        scope=split_name(source.name)[0],
    )
    return [part]


FORMAT = Format("YOLO text", _recognises, _read)
