"""From a table's cells to boxes, wherever the cells came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from nms_core.formats.common import cells, limits
from nms_core.formats.common.boxes import turned
from nms_core.formats.common.columns import IMAGE_ROLES, NAMED_NUMBER, UNUSED, Layout
from nms_core.formats.common.parsed import (
    Coder,
    Labels,
    Parsed,
    classes_from_codes,
    image_info,
    is_yes,
    number_or_text,
    shown,
    with_names,
)
from nms_core.formats.common.photos import is_photo
from nms_core.formats.common.source import Source
from nms_core.model import ImageInfo
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.errors import InputError

TEXT_ROLES = (*IMAGE_ROLES, "class", "name", "source", "crowd", "ignored", "counted")
_NEEDED_IN_EVERY_ROW = ("score", "objectness", "radians", "degrees", "class", "name")
_BATCH_ROWS = 2_000
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)

Where = Callable[[int, int], str]  # a row and a column
Texts = tuple[Ints, list[str]]  # each row's index into the distinct cells


@dataclass
class Table:
    boxes: Floats  # n × 4 or n × 8. Here and in `numbers`, NaN is a blank cell
    numbers: dict[str, Floats]  # by role
    texts: dict[str, Texts]  # by role


def _split_boxes(
    column: Sequence[str], keys: list[str], where: Callable[[int], str]
) -> Iterable[Sequence[str]]:
    boxes = []
    for row, cell in enumerate(column):
        inside = re.sub(r"np\.\w+|tensor|array|[\[\]()]", "" if keys else " ", cell)
        if keys:
            named = dict(NAMED_NUMBER.findall(inside))
            values = [named.get(key, "") for key in keys]
        else:
            values = re.findall(r"[^\s,;]+", inside) or [""] * 4
        if len(values) != (len(keys) or 4) or (keys and cell.strip() and not all(values)):
            raise InputError(f"{where(row)}: a box needs four numbers, not {shown(cell)}.")
        boxes.append(values)
    return zip(*boxes, strict=True)


def sample_mark(rows: Sequence[Sequence[str]], layout: Layout) -> str | None:
    columns = [at for role, at in layout.roles.items() if role not in TEXT_ROLES]
    columns += layout.shape if len(layout.shape) > 1 else []
    return cells.decimal_mark([row[at] for row in rows for at in columns])


def collect(rows: Iterable[Sequence[str]], layout: Layout, where: Where) -> Table:
    """A batch at a time, so that only arrays pile up."""
    coders = {role: Coder() for role in TEXT_ROLES if role in layout.roles}
    codes = {role: [np.empty(0, np.int64)] for role in coders}
    numbers = {role: [np.empty(0)] for role in layout.roles if role not in coders}
    boxes = [np.empty((0, max(len(layout.shape), len(layout.in_cell), 4)))]
    rows, done, mark = iter(rows), 0, None
    while batch := list(islice(rows, _BATCH_ROWS)):
        limits.check(done + len(batch), limits.BOXES, "boxes", where(-1, 0))
        mark = mark or sample_mark(batch, layout)
        columns = list(zip(*batch, strict=False))

        def within(at: int, first: int = done) -> Callable[[int], str]:
            return lambda row: where(first + row, at)

        sides: list[tuple[Sequence[str], int]] = [(columns[at], at) for at in layout.shape]
        if len(sides) == 1:
            [(whole, at)] = sides
            sides = [(side, at) for side in _split_boxes(whole, layout.in_cell, within(at))]
        boxes.append(np.column_stack([cells.numbers(s, mark, within(at)) for s, at in sides]))
        for role, at in layout.roles.items():
            if role in coders:
                codes[role].append(coders[role](columns[at]))
            else:
                numbers[role].append(cells.numbers(columns[at], mark, within(at)))
        done += len(batch)
    return Table(
        np.concatenate(boxes),
        {role: np.concatenate(pieces) for role, pieces in numbers.items()},
        {role: (np.concatenate(codes[role]), coder.values) for role, coder in coders.items()},
    )


def _blanks(table: Table) -> dict[str, Flags]:
    blank = {role: np.isnan(values) for role, values in table.numbers.items()}
    for role, (codes, values) in table.texts.items():
        is_blank = np.array([not value.strip() for value in values], bool)
        blank[role] = is_blank[codes] if is_blank.any() else np.zeros(len(codes), bool)
    return blank


def _images(table: Table, named: Flags, stem: str) -> tuple[list[ImageInfo], Ints]:
    """Rows are of one image if every column that says where they are from agrees.

    `named` flags the rows that say so.
    """
    texts = {role: table.texts[role] for role in IMAGE_ROLES if role in table.texts}
    begins = named.copy()
    begins[1:] &= np.logical_or.reduce([~named[:-1], *(c[1:] != c[:-1] for c, _ in texts.values())])
    firsts = np.flatnonzero(begins)
    cleaned = {
        role: [number_or_text(cells.plain_cell(value)) for value in values]
        for role, (_, values) in texts.items()
    }
    columns = [[cleaned[r][code] for code in c[firsts].tolist()] for r, (c, _) in texts.items()]
    coder = Coder()
    runs = coder(zip(*columns, strict=True) if columns else [()] * len(firsts))
    keys = [dict(zip(texts, key, strict=True)) for key in coder.values]

    ids = [next((key[r] for r in (*IMAGE_ROLES[1:], "group") if r in key), stem) for key in keys]
    if len(set(ids)) < len(ids):  # frame 1 of two videos
        ids = ["/".join(map(str, key.values())) for key in keys]
    rows = firsts[np.unique(runs, return_index=True)[1]]
    sides = [table.numbers.get(role) for role in ("image_width", "image_height")]
    images = []
    for id, key, row in zip(ids, keys, rows, strict=True):
        name = str(key.get("image", key.get("image_id", "")))
        is_named = is_photo(name) or key.keys() >= {"image", "image_id"}
        is_video = key.keys() >= {"image", "frame"} and not is_named
        width, height = (None if side is None else side[row] for side in sides)
        group = str(key.get("group", name if is_video else "")) or None
        images.append(image_info(id, name if is_named else None, width, height, group=group))
    return images, np.repeat(np.append(0, runs), np.diff(firsts, prepend=0, append=len(named)))


def _classes(codes: Ints, values: list[str]) -> Labels:
    used = np.bincount(codes, minlength=len(values)) > 0
    kept = [cells.plain_cell(value) for value, is_used in zip(values, used, strict=True) if is_used]
    return classes_from_codes(codes if used.all() else (used.cumsum() - 1)[codes], kept)


def _refuse_totals(table: Table, row: int, layout: Layout, where: Where) -> None:
    for role, (codes, values) in table.texts.items():
        if _TOTAL.fullmatch(values[codes[row]].strip()) and (codes == codes[row]).sum() == 1:
            place = where(row, layout.roles[role])
            raise InputError(f"{place}: this is a row of totals, not a box. Remove it.")


def _rows_with_boxes(table: Table, layout: Layout, where: Where) -> tuple[Flags, Flags]:
    """The rows that hold a box, and those that name an image. Drops columns that are all blank."""
    blank, gaps = _blanks(table), np.isnan(table.boxes)
    filled = np.ones(len(gaps), bool)
    if gaps.any():
        # A row with neither box nor score stands for an image with nothing in it.
        filled[:] = ~(gaps.all(axis=1) & blank.get("score", True))
    if filled.sum() > 1:
        _refuse_totals(table, len(filled) - 1 - int(filled[::-1].argmax()), layout, where)
    if gaps.any() and (holes := np.argwhere(gaps & filled[:, None])).size:
        row, side = holes[0].tolist()
        place = where(row, layout.shape[side % len(layout.shape)])
        raise InputError(f"{place}: the value is missing.")
    for role, is_blank in blank.items():
        missing = is_blank & filled
        if missing.any() and (missing == filled).all():
            table.numbers.pop(role, None)
            table.texts.pop(role, None)
        elif missing.any() and role in (*_NEEDED_IN_EVERY_ROW, *IMAGE_ROLES[1:]):
            place = where(int(missing.argmax()), layout.roles[role])
            raise InputError(f"{place}: the value is missing.")
    naming = [~blank[role] for role in IMAGE_ROLES[1:] if role in table.texts]
    return filled, np.logical_or.reduce([filled, *naming])


def _turn(parsed: Parsed, radians: Floats) -> None:
    """Boxes with an angle turn about their centre, which is what x and y then mean."""
    boxes = parsed.boxes
    if parsed.box_format == "xyxy":
        boxes[:, 2:] -= boxes[:, :2]
    if parsed.box_format in ("xyxy", "xywh"):
        boxes[:, :2] += boxes[:, 2:] / 2
    parsed.boxes, parsed.box_format = turned(boxes, radians, parsed.where), "xyxy"


def _flags(parsed: Parsed, texts: dict[str, Texts]) -> None:
    def where_yes(role: str, test: Callable[[str], bool] = is_yes) -> Flags:
        codes, values = texts[role]
        return np.array([test(value) for value in values], bool)[codes]

    if "crowd" in texts:
        parsed.crowd = where_yes("crowd")
        if parsed.scores is not None and (parsed.scores == 1).all():
            parsed.scores = None  # Open Images gives its ground truth a confidence of 1
    if "ignored" in texts:
        parsed.ignored = where_yes("ignored")
    elif "counted" in texts:
        parsed.ignored = where_yes("counted", lambda value: number_or_text(value) == 0)
        if parsed.classes and parsed.classes.numbered and parsed.crowd is None:
            regions = parsed.classes.labels == 0  # VisDrone's, if none of them counts
            parsed.crowd = regions & parsed.ignored[regions].all()


def to_parsed(source: Source, table: Table, layout: Layout, where: Where) -> Parsed:
    filled, named = _rows_with_boxes(table, layout, where)
    rows = slice(None) if filled.all() else np.flatnonzero(filled)
    row_numbers = range(len(filled)) if isinstance(rows, slice) else rows
    images, image_of = _images(table, named, source.stem)
    numbers = {role: values[rows] for role, values in table.numbers.items()}
    texts = {role: (codes[rows], values) for role, (codes, values) in table.texts.items()}
    naming = texts.keys() & IMAGE_ROLES[1:]
    parsed = Parsed(
        images or ([] if naming else [ImageInfo(source.stem)]),
        table.boxes[rows].reshape(-1, 4, 2) if table.boxes.shape[1] == 8 else table.boxes[rows],
        lambda row: where(int(row_numbers[row]), layout.shape[0]),
        layout.box_format,
        image_of[rows],
        scores=numbers.get("score"),
        objectness=numbers.get("objectness"),
        box_choices=layout.box_choices,
        reading=_in_words(layout),
        name=source.name,
    )
    if naming == {"frame"} and "group" not in texts:
        parsed.scope = f"{source.folder}/{source.stem}"  # each file is a video of its own
    elif not naming and not layout.header:
        parsed.scope, parsed.takes_names = source.folder, True
    if classes := [_classes(*texts[role]) for role in ("class", "name") if role in texts]:
        parsed.classes = with_names(*classes) if len(classes) == 2 else classes[0]
    if "source" in texts:
        parsed.sources = _classes(*texts["source"])
    _flags(parsed, texts)
    if numbers.keys() & {"radians", "degrees"} and not parsed.rotated:
        parsed.box_format = parsed.box_format or source.box_format or "cxcywh"
        _turn(
            parsed, numbers["radians"] if "radians" in numbers else np.radians(numbers["degrees"])
        )
    return parsed


def _in_words(layout: Layout) -> str:
    roles = layout.columns
    if layout.box_format is None and len(layout.shape) == 4:
        roles = [role for at, role in enumerate(roles) if at not in layout.shape[1:]]
        roles = ["box" if role == "x" else role for role in roles]
    return "columns as " + ", ".join("unused" if role == UNUSED else role for role in roles)
