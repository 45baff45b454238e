"""From a table's cells to boxes, wherever the cells came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from nms_core.formats.common import cells, limits
from nms_core.formats.common.columns import BOX_ROLES, Layout
from nms_core.formats.common.part import (
    Classes,
    Coder,
    Part,
    classes_from_codes,
    image_info,
    number_or_text,
    shown,
    with_names,
)
from nms_core.formats.common.photos import is_photo
from nms_core.formats.common.source import Source
from nms_core.model import ImageInfo
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError

TEXT_ROLES = ("image", "class", "name", "crowd")
_BATCH_ROWS = 2_000
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)

Where = Callable[[int, str], str]  # a row and a role


@dataclass
class Table:
    boxes: Floats  # here and in `numbers`, NaN is a blank cell
    numbers: dict[str, Floats]  # by role
    texts: dict[str, tuple[Ints, list[str]]]  # by role: each row's index into the distinct cells


def _split_boxes(column: Sequence[str], where: Callable[[int], str]) -> Iterable[Sequence[str]]:
    boxes = []
    for row, cell in enumerate(column):
        inside = re.sub(r"np\.\w+|tensor|array|[\[\]()]", " ", cell)
        values = re.findall(r"[^\s,;]+", inside) or [""] * 4
        if len(values) != 4:
            raise InputError(f"{where(row)}: a box needs four numbers, not {shown(cell)}.")
        boxes.append(values)
    return zip(*boxes, strict=True)


def sample_mark(rows: Sequence[Sequence[str]], layout: Layout) -> str | None:
    columns = [at for role, at in layout.roles.items() if role not in (*TEXT_ROLES, "box")]
    return cells.decimal_mark([row[at] for row in rows for at in columns])


def collect(rows: Iterable[Sequence[str]], layout: Layout, where: Where) -> Table:
    """A batch at a time, so that only arrays pile up."""
    coders = {role: Coder() for role in TEXT_ROLES if role in layout.roles}
    codes = {role: [np.empty(0, np.int64)] for role in coders}
    numeric = {*BOX_ROLES, *layout.roles} - {"box", *coders}
    numbers = {role: [np.empty(0)] for role in numeric}
    rows, done, mark = iter(rows), 0, None
    while batch := list(islice(rows, _BATCH_ROWS)):
        limits.check(done + len(batch), limits.BOXES, "boxes", where(-1, ""))
        mark = mark or sample_mark(batch, layout)
        every = list(zip(*batch, strict=False))
        columns: dict[str, Sequence[str]] = {role: every[at] for role, at in layout.roles.items()}

        def within(role: str, first: int = done) -> Callable[[int], str]:
            return lambda row: where(first + row, role)

        if "box" in columns:
            split = _split_boxes(columns.pop("box"), within("box"))
            columns.update(zip(BOX_ROLES, split, strict=True))
        for role, column in columns.items():
            if role in coders:
                codes[role].append(coders[role](column))
            else:
                numbers[role].append(cells.numbers(column, mark, within(role)))
        done += len(batch)
    return Table(
        np.column_stack([np.concatenate(numbers.pop(role)) for role in BOX_ROLES]),
        {role: np.concatenate(pieces) for role, pieces in numbers.items()},
        {role: (np.concatenate(codes[role]), coder.values) for role, coder in coders.items()},
    )


def _blanks(table: Table) -> dict[str, Flags]:
    blank = {role: np.isnan(values) for role, values in table.numbers.items()}
    blank.update(zip(BOX_ROLES, np.isnan(table.boxes).T, strict=True))
    for role, (codes, values) in table.texts.items():
        is_blank = np.array([not value.strip() for value in values], bool)
        blank[role] = is_blank[codes] if is_blank.any() else np.zeros(len(codes), bool)
    return blank


def _images(table: Table, named: Flags, stem: str) -> tuple[list[ImageInfo], Ints]:
    """`named` flags the rows that say which image they are of."""
    count = len(named)
    codes, values = table.texts.get("image") or (np.zeros(count, np.int64), [stem])
    first = np.full(len(values), count)
    begins = named.copy()
    begins[1:] &= (codes[1:] != codes[:-1]) | ~named[:-1]
    changes = np.flatnonzero(begins)
    np.minimum.at(first, codes[changes], changes)
    used = [at for at in np.argsort(first, kind="stable").tolist() if first[at] < count]
    sides = [table.numbers.get(role) for role in ("width", "height")]
    images = []
    for at in used:
        id = number_or_text(cells.plain_cell(values[at]))
        size = (None if side is None else side[first[at]] for side in sides)
        images.append(image_info(id, str(id) if is_photo(str(id)) else None, *size))
    place = np.zeros(len(values), np.int64)
    place[used] = np.arange(len(used))
    return images, place[codes]


def _classes(codes: Ints, values: list[str]) -> Classes:
    used = np.bincount(codes, minlength=len(values)) > 0
    kept = [cells.plain_cell(value) for value, is_used in zip(values, used, strict=True) if is_used]
    return classes_from_codes(codes if used.all() else (used.cumsum() - 1)[codes], kept)


def _refuse_totals(table: Table, row: int, where: Where) -> None:
    for role, (codes, values) in table.texts.items():
        if _TOTAL.fullmatch(values[codes[row]].strip()) and (codes == codes[row]).sum() == 1:
            raise InputError(f"{where(row, role)}: this is a row of totals, not a box. Remove it.")


def to_part(source: Source, table: Table, layout: Layout, where: Where) -> Part:
    texts = table.texts
    if "image" not in texts and any(map(is_photo, texts.get("name", (0, []))[1][:1])):
        texts["image"] = texts.pop("name")
    blank = _blanks(table)
    # A row with neither box nor score stands for an image with nothing in it.
    empty = np.logical_and.reduce([blank[role] for role in (*BOX_ROLES, "score") if role in blank])
    rows = np.flatnonzero(~empty) if empty.any() else slice(None)
    row_numbers = range(len(empty)) if isinstance(rows, slice) else rows
    if len(row_numbers) > 1:
        _refuse_totals(table, int(row_numbers[-1]), where)
    for role in (*BOX_ROLES, "score", "objectness", "image", "class", "name"):
        missing = blank[role][rows] if role in blank else np.zeros(0, bool)
        if missing.any() and missing.all() and role not in BOX_ROLES:
            table.numbers.pop(role, None)
            texts.pop(role, None)
        elif missing.any():
            place = where(int(row_numbers[missing.argmax()]), role)
            raise InputError(f"{place}: the value is missing.")

    named = ~blank["image"] if "image" in texts else ~empty
    images, image_of = _images(table, named, source.stem)
    numbers = {role: values[rows] for role, values in table.numbers.items()}
    part = Part(
        images or [ImageInfo(source.stem)] * ("image" not in texts),
        table.boxes[rows],
        lambda row: where(int(row_numbers[row]), BOX_ROLES[0]),
        layout.box_format,
        image_of[rows],
        scores=numbers.get("score"),
        objectness=numbers.get("objectness"),
        box_choices=layout.box_choices,
        notices=[f"{source.name}: {notice}" for notice in layout.notices],
    )
    classes = [_classes(texts[r][0][rows], texts[r][1]) for r in ("class", "name") if r in texts]
    if classes:
        part.classes = with_names(*classes) if len(classes) == 2 else classes[0]
    if "crowd" in texts:
        codes, values = texts["crowd"]
        is_set = [str(number_or_text(value)).lower() in ("1", "true", "yes") for value in values]
        part.crowd = np.array(is_set, bool)[codes[rows]]
        if part.scores is not None and (part.scores == 1).all():
            part.scores = None  # Open Images gives its ground truth a confidence of 1
    return part
