"""CSV, TSV and pasted rows, with a header or without."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nms_core.formats.common import cells, columns, doubts
from nms_core.formats.common.columns import Layout
from nms_core.formats.common.parsed import Parsed
from nms_core.formats.common.per_image import image_names, one_score_a_row, rounded
from nms_core.formats.common.photos import name_key
from nms_core.formats.common.questions import UnclearReading
from nms_core.formats.common.rows import Opening, Rows, named_opening, split, unnamed_opening
from nms_core.formats.common.source import Declared, Format, Source, Writer
from nms_core.model import Boxes, Dataset, Detections, GroundTruth

_PRINTED_LIST = re.compile(r"\s*(?:tensor\(|array\()?[\[(][\s\[(]*[-\d.]")
_WORDS_OF_A_CLASS = re.compile(rb"^([A-Za-z][A-Za-z_-]*(?: [A-Za-z][A-Za-z_-]*)+)(?= [-\d.])", re.M)
_DIFFICULT = "difficult"  # the last word of a row, where an object is
_WIDEST = 12  # of tables that nothing else shows to hold boxes
_SAMPLED_ROWS = 3_000
_BATCH_ROWS = 20_000


def _read_named(source: Source, opening: Opening) -> Parsed:
    """A table whose columns have names, in its header or from the user."""
    where = f"{source.name}, line {opening.skipped}" if opening.header else source.name
    names = opening.header
    if source.columns:
        names = columns.renamed(names, opening.width, source.columns, source.name)
    elif missing := columns.missing_sides(names):
        doubt = f", line {opening.skipped}: the box has no column for {missing}."
        raise UnclearReading([source.name], doubt, table=opening.preview(source.name))
    layout = columns.from_names(names, opening.rows, where)
    layout.header = names if opening.header else []
    if not opening.header:
        layout.width = len(names)
    rows = Rows(source, opening, layout)
    if opening.header:
        doubts.settle_unused(layout, rows.column, opening.preview(source.name), source.columns)
    return rows.read()


def _read_with_header(source: Source) -> list[Parsed]:
    opening = named_opening(source)
    assert opening
    return [_read_named(source, opening)]


def _tidied(source: Source) -> Source:
    """Rows as Python prints a list or a tensor, and class names with spaces among spaces."""
    if _PRINTED_LIST.match(source.opening_text):
        text = re.sub(rb"\[[^\[\]]*\]", lambda row: b" ".join(row[0].split()), source.utf8)
        text = re.sub(rb"[\])][ ,]*[\[(]", b"\n", text)
        text = re.sub(rb"tensor|array|(?:device|dtype|grad_fn)=[^,)]*|[\[\]()]", b"", text)
        return source.rewritten(text.replace(b"'", b'"'))
    opening = unnamed_opening(source)
    if opening and opening.separator == " " and _WORDS_OF_A_CLASS.search(source.utf8):
        return source.rewritten(_WORDS_OF_A_CLASS.sub(rb'"\1"', source.utf8))
    return source


class _Bare(NamedTuple):
    source: Source
    opening: Opening


def _is_bare(source: Source) -> bool:
    opening = unnamed_opening(_tidied(source))
    if opening is None or source.columns:
        return opening is not None
    return not opening.header and opening.width <= _WIDEST


def _open_bare(source: Source) -> list[_Bare]:
    source = _tidied(source)
    opening = unnamed_opening(source)
    assert opening
    return [_Bare(source, opening)]


def _spread_rows(bare: _Bare, most: int) -> list[list[str]]:
    """From all through the file, since its first rows are often of one image or one class."""
    lines = bare.source.utf8.splitlines()[bare.opening.skipped :]
    picked = [*lines[:-1][:: len(lines) // most + 1], lines[-1]]
    rows = (split(line.decode(), bare.opening.separator) for line in picked)
    return [row for row in rows if sum(map(cells.is_number, row)) >= 4]


def _bare_layout(files: list[_Bare]) -> Layout:
    (source, opening), names = files[0], [bare.source.name for bare in files]
    rows = [row for bare in files for row in _spread_rows(bare, _SAMPLED_ROWS // len(files) + 2)]
    rows = [row[:-1] if row[-1] == _DIFFICULT else row for row in rows or opening.rows]
    width = max(at for at, cell in enumerate(rows[0], 1) if cell)
    even = [row[:width] for row in rows if len(row) >= width and not any(row[width:])]
    is_even = len(rows) - len(even) <= 1 + len(rows) // 20  # a bad row is named when it is read
    layouts = doubts.possible_layouts(even, alone=len(files) == 1) if is_even else []
    if any(_DIFFICULT.encode() in bare.source.utf8 for bare in files):
        for layout in layouts:
            layout.roles["ignored"], layout.width = width, width + 1
    if len(layouts) == 1:
        return layouts[0]
    readings = [r for each in layouts for r in doubts.readings_of(each, even, source.box_format)]
    if len(readings) == 1:
        return columns.from_names(readings[0].options["columns"].split(","), even, source.name)
    doubt = "does not say which column is which."
    doubt = doubt if readings else "is a table in an unknown format."
    raise UnclearReading(names, doubt, readings, opening.preview(source.name))


def _settle_bare(files: list[_Bare], declared: Declared) -> list[Parsed]:
    if columns_given := files[0].source.columns:
        flagged = columns_given.endswith("ignored")  # a last column that rows may leave out
        return [
            _read_named(source, _widened(opening, source, flagged)) for source, opening in files
        ]
    by_width: dict[int, list[_Bare]] = {}
    for bare in files:
        first = bare.opening.rows[0]
        by_width.setdefault(len(first) - (first[-1] == _DIFFICULT), []).append(bare)
    parsed = []
    for alike in by_width.values():
        layout = _bare_layout(alike)
        parsed += [Rows(source, opening, layout).read() for source, opening in alike]
    return parsed


def _widened(opening: Opening, source: Source, flagged: bool) -> Opening:
    short = opening.width + 1 == len((source.columns or "").split(","))
    if flagged and short and not opening.header:
        return opening._replace(rows=[[*row, "0"] for row in opening.rows])
    return opening


def _cell(value: int | str) -> bytes:
    text = cells.safe_cell(str(value))
    if any(mark in text for mark in ',;\t"\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace")


def _cells(values: Any) -> Any:
    return np.array([_cell(value) for value in values], object)


def _number_cells(values: Any) -> Any:
    """A JSON encoder prints the shortest exact digits many times faster than repr does."""
    text = msgspec.json.encode(values.tolist()).replace(b".0,", b",").replace(b".0]", b"]")
    return np.array(text[2:-2].split(b"],["), object)


def _is_turned(items: Boxes) -> bool:
    if items.corners is None:
        return False
    sides = items.corners - np.roll(items.corners, 1, axis=1)
    return bool(sides.all(axis=2).any())


def _further_columns(dataset: Dataset[Any]) -> dict[str, tuple[list[Any], Any]]:
    """By header, the distinct cells and each row's index into them (None: by image)."""
    items, images = dataset.items, dataset.images
    further: dict[str, tuple[list[Any], Any]] = {}
    names = image_names(dataset)
    if any(name_key(image.id) != name_key(name) for image, name in zip(images, names, strict=True)):
        further["image_id"] = [image.id for image in images], None
    if any(image.group for image in images):
        further["group"] = [image.group or "" for image in images], None
    if isinstance(items, GroundTruth):
        flags = {"crowd": items.crowd, "ignored": items.ignored}
        further |= {name: ([0, 1], own.view(np.uint8)) for name, own in flags.items() if own.any()}
    elif items.sources is not None:
        distinct, codes = np.unique(items.sources, return_inverse=True)
        further["source"] = [items.source_names.get(at, at) for at in distinct.tolist()], codes
    return further


def csv_chunks(dataset: Dataset[Any], plain: bool = False) -> Iterator[bytes]:
    """Ground truth has an empty score. A class is written by name where it has one.

    plain: only the seven usual columns, and the corners of boxes that are turned.
    """
    dataset = one_score_a_row(dataset)
    further = {} if plain else _further_columns(dataset)
    rotated = _is_turned(dataset.items) if plain else dataset.items.corners is not None
    corners = [f"corner{n}_{axis}" for n in range(1, 5) for axis in "xy"] if rotated else []
    yield ",".join(["image,label,score,x1,y1,x2,y2", *corners, *further]).encode() + b"\n"

    images = _cells(image_names(dataset)) + b","
    tails = [(b"," + _cells(values), codes) for values, codes in further.values()]
    for start in range(0, len(dataset.items), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        items = dataset.items.take(rows)
        image_of = np.searchsorted(dataset.offsets, start + np.arange(len(items)), "right") - 1
        distinct, group = np.unique(items.labels, return_inverse=True)
        labels = _cells(map(items.class_name, distinct)) + b","
        values = [rounded(items.boxes)]
        if rotated:
            values.append(rounded(items.corners.reshape(-1, 8)))
        if isinstance(items, Detections):
            values.insert(0, items.scores)
        else:
            labels += b","
        pieces = [images[image_of], labels[group], _number_cells(np.column_stack(values))]
        pieces += [own[image_of if codes is None else codes[rows]] for own, codes in tails]
        pieces.append(np.full(len(items), b"\n", object))
        yield b"".join(np.column_stack(pieces).ravel().tolist())


def to_csv(dataset: Dataset[Any]) -> bytes:
    return b"".join(csv_chunks(dataset))


WITH_HEADER = Format("CSV or TSV", lambda source: bool(named_opening(source)), _read_with_header)
BARE = Format("Rows of numbers", _is_bare, _open_bare, _settle_bare)
WRITER = Writer("CSV", ".csv", csv_chunks, frozenset({"crowd", "ignored", "sources"}))
