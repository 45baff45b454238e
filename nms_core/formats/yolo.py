"""YOLO text, one file an image: boxes, rotated boxes, outlines or poses, as fractions."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nms_core.formats.common import cells, limits, yolo_layouts
from nms_core.formats.common.boxes import BOX_FORMATS, are_corners, refuse_bent_corners, to_corners
from nms_core.formats.common.columns import FORMAT_NAMES, looks_like_header
from nms_core.formats.common.parsed import Labels, Parsed
from nms_core.formats.common.per_image import fractions_of, lines_of, per_image
from nms_core.formats.common.questions import Reading, UnclearReading
from nms_core.formats.common.rle import outline_boxes
from nms_core.formats.common.source import Declared, Format, Source, Writer
from nms_core.formats.common.yolo_layouts import LAYOUTS, RaggedRows, RowLayout, leaves_image
from nms_core.model import Dataset, Detections, ImageInfo
from nms_core.model.checks import Floats, Ints
from nms_core.model.errors import InputError

_FRACTION = r"-?(?:[01](?:[.,]\d*)?|\.\d+|\d(?:\.\d+)?[eE]-\d+|[01](?:\.\d+)?[eE]\+?0+)"
_ROW = re.compile(rf"\d+(?:\.\d*)?(?:[eE]\+?\d+)?(?:\s+{_FRACTION}){{4}}(?:\s|$)")
_UNCLIPPED_ROW = re.compile(r"\d+(?: -?\d(?:\.\d+)?(?:e-\d+)?){4,9}(?: \d+)?")
_WITH_ANGLE = "a class, a box, its angle, a score", {"columns": "class,cx,cy,w,h,radians,score"}
_NOT_ROWS = ("#", "```")
_TO_COMMAS = bytes.maketrans(b" \n", b",,")
_NUMBERS = msgspec.json.Decoder(list[float])


class _File(NamedTuple):
    source: Source
    values: Floats
    widths: Ints
    ends_in_digits: bool  # as a track id does, and a score or a coordinate rarely


def _chosen(source: Source) -> list[RowLayout]:
    columns = (source.columns or "").replace(" ", "").lower()
    return [layout for layout in LAYOUTS if layout.columns == columns]


def _is_yolo_row(line: str) -> bool:
    return bool(_ROW.match(line) or (_UNCLIPPED_ROW.fullmatch(line) and " 0." in line))


def _recognises(source: Source) -> bool:
    if source.columns and not _chosen(source):
        return False
    if _ROW.match(source.opening_text):
        return True
    lines = [t for t in map(str.strip, source.first_lines) if t and not t.startswith(_NOT_ROWS)]
    if not lines or looks_like_header(lines[0].split()):
        return False
    # A bad value or a title must not hide the format, or the message would be about another.
    first = lines[0].split()
    fractions = sum(bool(re.fullmatch(r"0\.\d+", value)) for value in first[1:5])
    is_damaged_row = len(first) in (5, 6) and first[0].isdecimal() and fractions == 3
    return is_damaged_row or 2 * sum(map(_is_yolo_row, lines)) >= len(lines)


def _read_at_once(source: Source) -> tuple[Floats, Any] | None:
    """Tidy rows. A JSON decoder reads them three times as fast as NumPy."""
    text = source.utf8.strip()
    text = text.replace(b"\r\n", b"\n") if b"\r" in text else text
    gaps = text.translate(None, b"0123456789.-+e") + b"\n"
    width = gaps.index(b"\n") + 1
    if gaps == (b" " * (width - 1) + b"\n") * (len(gaps) // width):
        widths = np.full(len(gaps) // width, width, np.int32)
    elif not gaps.translate(None, b" \n"):
        widths = np.array([len(line) + 1 for line in gaps.splitlines()], np.int32)
    else:
        return None
    limits.check(len(widths), limits.BOXES_PER_IMAGE, "boxes in one image", source.name)
    try:
        values = _NUMBERS.decode(b"[%s]" % text.translate(_TO_COMMAS))
    except msgspec.DecodeError:
        return None
    numbers = np.frombuffer(struct.Struct(f"{len(values)}d").pack(*values))
    return (numbers, widths) if widths.min() >= 5 else None


def _numbered(source: Source) -> list[tuple[int, list[str]]]:
    lines = source.text().rstrip("\x1a").splitlines()
    limits.check(len(lines), limits.BOXES_PER_IMAGE, "boxes in one image", source.name)
    rows = enumerate(map(str.split, lines), 1)
    return [(line, row) for line, row in rows if row and not row[0].startswith(_NOT_ROWS)]


def _place(source: Source, line: int, column: int | None) -> str:
    return f"{source.name}, line {line}" + ("" if column is None else f", column {column + 1}")


def _where(source: Source, row: int, column: int | None = 1) -> str:
    return _place(source, _numbered(source)[row][0], column)


def _read_by_line(source: Source) -> tuple[Floats, Ints]:
    """For comments, odd spacing and decimal commas, and to find what is wrong."""
    rows = []
    for line, row in _numbered(source):
        if len(row) < 5:
            raise InputError(
                f"{source.name}, line {line}: a row needs a class and four numbers,"
                f" not {len(row)} values."
            )
        mark = "," if "," in row[1] + row[2] else None
        rows.append(cells.numbers(row, mark, partial(_place, source, line)))
    return np.concatenate(rows), np.array([len(row) for row in rows])


def _read(source: Source) -> list[_File]:
    values, widths = _read_at_once(source) or _read_by_line(source)
    ends_in_digits = source.utf8[-80:].rstrip(b"`\x1a \t\r\n").split()[-1:]
    whole = bool(ends_in_digits) and ends_in_digits[0].isdigit()
    return [_File(replace(source), values, widths, whole)]  # a copy that holds no text


def _joined(files: list[_File]) -> RaggedRows:
    counts = [len(file.widths) for file in files]
    return RaggedRows(
        np.concatenate([file.values for file in files]),
        np.concatenate([file.widths for file in files]),
        np.repeat(np.arange(len(files), dtype=np.int32), counts),
    )


def _refusal(files: list[_File], rows: RaggedRows, layouts: list[RowLayout]) -> InputError:
    """The fault of the layout that explains the most rows."""
    faults = {layout: yolo_layouts.first_fault(rows, layout) for layout in layouts}
    found = [(fault, layout) for layout, fault in faults.items() if fault]
    fault, layout = max(found, key=lambda f: (f[0].row, f[0].column is not None))
    file = int(rows.file_of[fault.row])
    row = fault.row - int(rows.file_of.searchsorted(file))
    cause = fault.cause
    if fault.column is None and {int(rows.widths[0]), int(rows.widths[fault.row])} == {5, 6}:
        above = "the rows above it" if row else f"those of {files[0].source.name}"
        cause = f"this row has {'no' if layout.score else 'a'} confidence, unlike {above}"
    return InputError(
        f"{_where(files[file].source, row, fault.column)}: {cause}."
        " If the values come in another order than YOLO's, name them with --columns."
    )


def _other_orders(rows: RaggedRows, layout: RowLayout) -> Iterator[Reading]:
    """Other tools' orders, where Ultralytics' own looks odd and they fit the image better."""
    assert rows.width
    table = rows.values.reshape(-1, rows.width)[:, 1:]
    table, file_of = table[:10_000], rows.file_of[:10_000]
    leaving = leaves_image(table).mean()
    # Ultralytics writes each image's boxes by falling score.
    unsorted = ((np.diff(table[:, -1]) > 0) & (np.diff(file_of) == 0)).any()
    orders = [("cxcywh", 1)] if layout.score and (leaving or unsorted) else []
    if leaving > 0.25:
        orders += product(("xyxy", "xywh"), range(1 + layout.score))
    for box_format, start in orders:
        corners = to_corners(table[:, start : start + 4].copy(), box_format)
        sizes = corners[:, 2:] - corners[:, :2]
        own = leaves_image(np.hstack([corners[:, :2] + sizes / 2, sizes])).mean()
        counts = start and not (table[:, 0] % 1).any()  # an object's id, as FairMOT writes it
        scores_fit = not start or (np.abs(table[:, 0] - 0.5) <= 0.5).all()
        if 2 * own <= leaving and sizes.min() > 0 and (counts or scores_fit):
            names, words = [",".join(FORMAT_NAMES[box_format])], [BOX_FORMATS[box_format]]
            if layout.score:
                names.insert(1 - start, "-" if counts else "score")
                words.insert(1 - start, "an id" if counts else "a score")
            columns = ",".join(["class", *names])
            yield Reading(", ".join(["a class", *words]), {"columns": columns})


def _fitting(rows: RaggedRows, layouts: list[RowLayout]) -> list[RowLayout]:
    return [layout for layout in layouts if not yolo_layouts.first_fault(rows, layout)]


def _choose(
    files: list[_File], rows: RaggedRows, fitting: list[RowLayout], declared: Declared
) -> tuple[RowLayout, str]:
    """The one layout, and what settled it."""
    names = [file.source.name for file in files]
    if _chosen(files[0].source):
        return fitting[0], ", as chosen"
    stated = yolo_layouts.as_declared(rows, fitting, declared)
    if declared.keypoints and not stated and fitting[0].shape != "box":
        raise UnclearReading(
            names,
            f"does not have the kpt_shape that {declared.file} declares.",
            [Reading(each.title, {"columns": each.columns}) for each in fitting],
        )
    ends_in_digits = all(file.ends_in_digits for file in files)
    rivals = yolo_layouts.rivals(rows, stated or fitting, ends_in_digits, bool(stated))
    readings = [Reading(each.title, {"columns": each.columns}) for each in rivals]
    if rivals[0].shape == "box" and not rivals[0].track and not stated:
        readings += _other_orders(rows, rivals[0])
    elif rivals[0].shape == "outline" and rows.width == 7 and not stated:
        angles = rows.column(5)  # no triangle's point lies so far outside the image
        readings += [Reading(*_WITH_ANGLE)] if (np.abs(angles - 0.5) > 0.55).any() else []
    if len(readings) > 1:
        raise UnclearReading(names, "has rows that can be read in several ways.", readings)
    return rivals[0], f", as {declared.file} declares" if stated else ""


def _outlines(rows: RaggedRows, layout: RowLayout) -> tuple[Floats, list[Any]]:
    """Each row's box, and its polygons: None for a plain box among outlines."""
    shapes = [rows.shape_of(row, layout) for row in range(len(rows.widths))]
    points = np.concatenate(shapes).reshape(-1, 2)
    boxes = outline_boxes(points, (rows.widths - 1 - layout.tail) // 2)
    if plain := [row for row, shape in enumerate(shapes) if len(shape) == 4]:
        boxes[plain] = to_corners(np.array([shapes[row] for row in plain]), "cxcywh")
    return boxes, [[shape] if len(shape) > 4 else None for shape in shapes]


def _refuse_bent(files: list[_File], rows: RaggedRows, corners: Floats, layout: RowLayout) -> None:
    def where(row: int) -> str:
        file = int(rows.file_of[row])
        return _where(files[file].source, row - int(rows.file_of.searchsorted(file)), None)

    try:
        refuse_bent_corners(corners, where)
    except InputError as error:
        outline = layout._replace(shape="outline")
        raise UnclearReading(
            [file.source.name for file in files],
            f"holds rotated boxes, unless its rows are outlines. {error}",
            [Reading(outline.title, {"columns": outline.columns})],
        ) from None


def _settle(files: list[_File], declared: Declared) -> list[Parsed]:
    rows, layouts = _joined(files), _chosen(files[0].source) or LAYOUTS
    fitting = _fitting(rows, layouts)
    if not fitting:
        # A tracker gives no ids in frames where it follows nothing.
        halves = [[f for f in files if f.ends_in_digits == whole] for whole in (True, False)]
        if all(halves) and any(each.track for each in _fitting(_joined(halves[0]), layouts)):
            return [parsed for half in halves for parsed in _settle(half, declared)]
        raise _refusal(files, rows, layouts)
    layout, because = _choose(files, rows, fitting, declared)

    outlines = None
    if layout.shape == "outline":
        boxes, outlines = _outlines(rows, layout)
    elif layout.shape == "corners":
        boxes = rows.values.reshape(len(rows.widths), -1)[:, 1:9].reshape(-1, 4, 2).copy()
        _refuse_bent(files, rows, boxes, layout)
    else:
        boxes = to_corners(rows.values.reshape(len(rows.widths), -1)[:, 1:5].copy(), "cxcywh")
    sound = boxes.ndim == 3 or are_corners(boxes)
    labels = rows.column(0).astype(np.int64)
    scores = rows.column(-layout.tail) if layout.score else None
    ends = np.cumsum([len(file.widths) for file in files]).tolist()
    return [
        Parsed(
            [ImageInfo(file.source.stem)],
            boxes[start:end],
            partial(_where, file.source),
            checked=sound,
            classes=Labels(labels[start:end], {}),
            scores=None if scores is None else scores[start:end],
            outlines=outlines and outlines[start:end],
            reading=f"each row as {layout.title}{because}",
            normalised=True,
            takes_names=True,
            scope=file.source.folder,
            name=file.source.name,
        )
        for file, start, end in zip(files, [0, *ends], ends, strict=False)
    ]


def _write(dataset: Dataset[Any]) -> dict[str, bytes]:
    files = {}
    for name, image, items in per_image(dataset, ".txt"):
        shapes = fractions_of(items.outlines, image, dataset)
        if items.corners is None:
            shapes = np.stack([shapes.mean(axis=1), shapes[:, 2] - shapes[:, 0]], axis=1)
        # "1.0" is a score, where "1" could be a track id.
        tail = [map(repr, items.scores.tolist())] if isinstance(items, Detections) else []
        files[name] = lines_of(
            items.labels, *shapes.reshape(len(items), shapes.shape[1] * 2).T, *tail
        )
    if names := dataset.items.class_names:
        entries = (b"  %d: %s\n" % (label, msgspec.json.encode(names[label])) for label in names)
        files["data.yaml"] = b"names:\n" + b"".join(entries)
    return files


FORMAT = Format("YOLO text", _recognises, _read, _settle)
WRITER = Writer("YOLO text", None, _write)
