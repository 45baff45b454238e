"""Text as rows of cells: where a table begins, what separates its cells, and its rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import cells, jsonfile, limits, table
from nms_core.formats.common.columns import Layout, looks_like_header
from nms_core.formats.common.parsed import Parsed, shown
from nms_core.formats.common.questions import PREVIEW_ROWS, TablePreview
from nms_core.formats.common.source import Source
from nms_core.model.errors import InputError

_SEPARATORS = "\t;|, "
_NOT_ROWS = ("#", "```", "//")
_NUMBER = r"[-+]?[\d.]{1,30}(?:[eE][-+]?\d+)?"
_BOX_IN_A_CELL = re.compile(rf"[\[({{].*\d|(?:{_NUMBER},? ){{3}}{_NUMBER}$")
_TITLE_LINES = 4
# From here on, pyarrow's speed repays the time that it takes to import.
_LARGE_BYTES = 1_000_000
csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))  # a cell may hold a mask's outline


def _spaced(line: str) -> str:
    return line.strip().replace("\t", " ").replace("\xa0", " ")


def split(line: str, separator: str) -> list[str]:
    lines = [_spaced(line) if separator == " " else line]
    try:
        row = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


class Opening(NamedTuple):
    """How a table begins."""

    header: list[str]  # empty where it has none
    rows: list[list[str]]  # the first few
    separator: str
    skipped: int  # lines above the first row

    @property
    def width(self) -> int:
        filled = (at for row in (self.header, *self.rows) for at, c in enumerate(row, 1) if c)
        return len(self.header) or max(filled)

    def preview(self, name: str, columns: list[str] | None = None) -> TablePreview:
        def padded(row: list[str], filler: str = "") -> list[str]:
            return (row + [filler] * self.width)[: self.width]

        rows = [padded(row) for row in self.rows[:PREVIEW_ROWS]]
        return TablePreview(name, self.header, rows, padded(columns or [], "-"))


def _may_be_a_table(source: Source) -> bool:
    start = source.opening_text.lstrip()[:4]
    return not (jsonfile.is_json(source) or "\0" in start or start.startswith(("<", "{")))


def _rows_from(source: Source, line: int, separator: str) -> list[list[str]]:
    lines = source.first_lines[line:]
    if len(source.opening) < source.file.size and len(lines) > 1:
        lines = lines[:-1]  # it may be cut short
    rows = (split(line, separator) for line in lines if not line.startswith(_NOT_ROWS))
    return [row for row in rows if "".join(row).strip("-: ")]


def named_opening(source: Source) -> Opening | None:
    """A header that names a box's columns. A title or export details may stand above it."""
    for at, line in enumerate(source.first_lines if _may_be_a_table(source) else ()):
        line = line.lstrip("# ")
        splits = {mark: split(line, mark) for mark in _SEPARATORS if mark in line}
        # Prose has spaces too, so they separate only in a line that has no other separator.
        if len(splits) > 1 and "\t" not in line:
            splits.pop(" ", None)
        for mark, header in splits.items():
            if looks_like_header(header) and not _holds_a_box(header):
                rows = _rows_from(source, at + 1, mark)
                if mark != " " or not rows or any(map(cells.is_number, chain(*rows[:5]))):
                    return Opening(_with_index(header, rows, mark), rows, mark, at + 1)
    return None


def _with_index(header: list[str], rows: list[list[str]], separator: str) -> list[str]:
    """A printed data frame has no name above its index."""
    indexed = all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows[:2])
    return ["", *header] if separator == " " and rows and indexed else header


def _holds_a_box(row: list[str]) -> bool:
    return sum(map(cells.is_number, row[: limits.COLUMNS])) >= 4


_openings: WeakKeyDictionary[Source, Opening | None] = WeakKeyDictionary()


def unnamed_opening(source: Source) -> Opening | None:
    """The first row with four numbers, under a header that is not known, a title or nothing."""
    if source not in _openings:  # several formats ask
        _openings[source] = _find_unnamed_opening(source)
    return _openings[source]


def _find_unnamed_opening(source: Source) -> Opening | None:
    lines = source.first_lines if _may_be_a_table(source) else []
    titles = 0
    for at, line in enumerate(lines):
        if line.startswith(_NOT_ROWS) or not line.strip():
            continue
        splits = {mark: split(line, mark) for mark in _SEPARATORS}
        above = {mark: split(lines[at - 1].lstrip("# "), mark) if at else [] for mark in splits}
        for mark, row in splits.items():
            header = (
                above[mark] if len(above[mark]) == len(row) > 1 and all(above[mark][1:]) else []
            )
            in_a_cell = header and mark != " " and any(map(_BOX_IN_A_CELL.match, row))
            if _holds_a_box(row) or in_a_cell:
                header = [] if any(map(cells.is_number, header)) else header
                return Opening(header, _rows_from(source, at, mark), mark, at)
        titles += 1
        if titles > _TITLE_LINES or any(sum(map(cells.is_number, r)) > 2 for r in splits.values()):
            break
    return None


def _numbers_of(array: Any) -> NDArray[Any]:
    """A pyarrow array's values, with NaN for nulls. Only `to_numpy` has to import pandas."""
    return array.to_numpy(zero_copy_only=False) if array.null_count else np.from_dlpack(array)


@dataclass
class Rows:
    """The rows of a file whose columns are known."""

    source: Source
    opening: Opening
    layout: Layout

    @cached_property
    def _has_odd_quote(self) -> bool:
        """One that opens a cell and is never closed would swallow the rows below it."""
        return b'"' in self.source.utf8 and self.source.utf8.count(b'"') % 2 == 1

    def _numbered(self) -> Iterator[tuple[int, list[str]]]:
        header, _, separator, skipped = self.opening
        stream = io.BytesIO(self.source.utf8)
        lines: Iterator[str] = islice(io.TextIOWrapper(stream, "utf-8", newline=""), skipped, None)
        if separator == " ":
            lines = map(_spaced, lines)
        reader = csv.reader(
            lines, delimiter=separator, skipinitialspace=True, strict=self._has_odd_quote
        )
        line, width = skipped, self.layout.width
        whole = max(width, len(header))
        last_is_optional = not header and self.layout.roles.get("ignored") == width - 1
        try:
            for row in reader:
                line = skipped + reader.line_num
                if line % 50_000 == 0:
                    self.source.progress(stream.tell() / len(self.source.utf8))
                if len(row) != width or separator in "| ":
                    if row and row[0].startswith(_NOT_ROWS) and not (header and len(row) == whole):
                        continue
                    if not "".join(row).strip(" \t\xa0\x1a-:"):
                        if len(row) == whole:
                            yield line, [""] * width
                        continue
                    if last_is_optional and len(row) == width - 1:
                        row.append("")
                    if len(row) < width or (len(row) != whole and "".join(row[width:]).strip()):
                        raise self._uneven(line, len(row))
                if row != header:  # files that were joined end to end repeat it
                    yield line, row
        except csv.Error as error:
            raise InputError(
                f"{self.source.name}, line {line + 1}: the row cannot be split ({error})."
                " A quote may not be closed."
            ) from None

    def _uneven(self, line: int, count: int) -> InputError:
        width = self.layout.width
        cause = f"the row has {count} values where {width} are expected."
        if self.opening.header and count > width:
            cause += " A value that holds the separator needs quotes."
        return InputError(f"{self.source.name}, line {line}: {cause}")

    def __iter__(self) -> Iterator[list[str]]:
        return (row for _, row in self._numbered())

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self]

    def where(self, row: int, column: int) -> str:
        if row < 0:
            return self.source.name
        line, _ = next(islice(self._numbered(), row, None), (0, None))
        header = self.opening.header
        title = f" ({shown(header[column])})" if header else ""
        return f"{self.source.name}, line {line}, column {column + 1}{title}"

    def _collect_quickly(self) -> table.Table | None:
        """The same table from pyarrow, or None where the file is too untidy for it."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        header, _, separator, skipped = self.opening
        layout, sample = self.layout, list(islice(self, 1_000))
        if not sample or b'%s "' % separator.encode() in self.source.opening:
            return None
        text = pa.dictionary(pa.int32(), pa.string())
        types = {str(at): pa.float64() for at in layout.used}
        types |= {str(at): text for role, at in layout.roles.items() if role in table.TEXT_ROLES}
        names = [*map(str, range(max(layout.width, len(header))))]
        try:
            columns = arrow.read_csv(
                pa.py_buffer(self.source.utf8),
                arrow.ReadOptions(skip_rows=skipped, column_names=names),
                arrow.ParseOptions(
                    delimiter=separator, newlines_in_values=b'"' in self.source.utf8
                ),
                arrow.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[""],
                    decimal_point=table.sample_mark(sample, layout) or ".",
                ),
            )
        except pa.ArrowException:
            return None
        result = table.Table(np.empty((len(columns), len(layout.shape))), {}, {})
        done = 0
        for batch in columns.to_batches():
            sides = [_numbers_of(batch[str(at)]) for at in layout.shape]
            np.stack(sides, axis=1, out=result.boxes[done : done + len(batch)])
            done += len(batch)
        for role, at in layout.roles.items():
            if role in table.TEXT_ROLES:
                column = columns[str(at)].combine_chunks()
                result.texts[role] = _numbers_of(column.indices), column.dictionary.to_pylist()
            else:
                result.numbers[role] = np.concatenate([*map(_numbers_of, columns[str(at)].chunks)])
        # A NaN that was written out is an error, for the slower reading to place.
        not_finite = (~np.isfinite(values) for values in (result.boxes, *result.numbers.values()))
        if sum(map(np.count_nonzero, not_finite)) != sum(c.null_count for c in columns.columns):
            return None
        return result

    def read(self) -> Parsed:
        source, layout, collected = self.source, self.layout, None
        if len(source.utf8) > len("0,0,0,0\n") * limits.BOXES:
            rows = np.count_nonzero(np.frombuffer(source.utf8, np.uint8) == ord("\n"))
            limits.check(int(rows) - self.opening.skipped, limits.BOXES, "rows", source.name)
        plain = self.opening.separator not in "| " and len(layout.shape) > 1
        if plain and len(source.utf8) > _LARGE_BYTES and not self._has_odd_quote:
            collected = self._collect_quickly()
        collected = collected or table.collect(self, layout, self.where)
        parsed = table.to_parsed(source, collected, layout, self.where)
        parsed.table = self.opening.preview(source.name, layout.columns)
        return parsed
