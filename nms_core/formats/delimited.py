"""CSV, TSV and pasted rows, with a header or without."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nms_core.formats.common import cells, columns, jsonfile, limits, table
from nms_core.formats.common.columns import BOX_ROLES, Layout
from nms_core.formats.common.files import NamedFile
from nms_core.formats.common.part import Part, shown
from nms_core.formats.common.source import Format, Source
from nms_core.model.errors import InputError

_SEPARATORS = "\t;|, "
_NOT_ROWS = ("#", "```", "//")
# From here on, pyarrow's speed repays the time that it takes to import.
_LARGE_BYTES = 1_000_000
_WIDEST_BARE = 12


def _spaced(line: str) -> str:
    return line.strip().replace("\t", " ").replace("\xa0", " ")


def split(line: str, separator: str) -> list[str]:
    lines = [_spaced(line) if separator == " " else line]
    try:
        row = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def _view(array: Any, dtype: type) -> NDArray[Any]:
    """A pyarrow array's values. Its own `to_numpy` would import pandas."""
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array))


def _floats(array: Any) -> NDArray[Any]:
    values = _view(array, np.float64)
    if not array.null_count:
        return values
    bits = np.frombuffer(array.buffers()[0], np.uint8)
    return np.where(np.unpackbits(bits, count=len(array), bitorder="little"), values, np.nan)


@dataclass
class Delimited:
    """The rows of a file whose columns are known."""

    source: Source
    layout: Layout
    separator: str
    skipped: int = 0  # lines, down to the header

    @cached_property
    def _has_odd_quote(self) -> bool:
        """One that opens a cell and is never closed would swallow the rows below it."""
        return b'"' in self.source.utf8 and self.source.utf8.count(b'"') % 2 == 1

    def _numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        stream = io.BytesIO(self.source.utf8)
        lines: Iterator[str] = islice(
            io.TextIOWrapper(stream, "utf-8", newline=""), self.skipped, None
        )
        if self.separator == " ":
            lines = map(_spaced, lines)
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=True, strict=self._has_odd_quote
        )
        line = self.skipped
        width, header = self.layout.width, self.layout.header
        whole = max(width, len(header))
        try:
            for row in reader:
                line = self.skipped + reader.line_num
                if line % 50_000 == 0:
                    self.source.progress(stream.tell() / len(self.source.utf8))
                if len(row) != width or self.separator in "| ":
                    if row and row[0].startswith(_NOT_ROWS) and len(row) != whole:
                        continue
                    if not "".join(row).strip(" \t\xa0\x1a-:"):
                        if len(row) == whole:
                            yield line, [""] * width
                        continue
                    if len(row) < width or (len(row) != whole and "".join(row[width:]).strip()):
                        raise InputError(
                            f"{self.source.name}, line {line}: the row has {len(row)} values where"
                            f" {width} are expected. A value that holds the separator needs quotes."
                        )
                if row != header:  # files that were joined end to end repeat it
                    yield line, row
        except csv.Error as error:
            raise InputError(
                f"{self.source.name}, line {line + 1}: the row cannot be split ({error})."
                " A quote may not be closed."
            ) from None

    def _rows(self) -> Iterator[list[str]]:
        return (row for _, row in self._numbered_rows())

    def where(self, row: int, role: str) -> str:
        if row < 0:
            return self.source.name
        line, _ = next(islice(self._numbered_rows(), row, None), (0, None))
        roles, header = self.layout.roles, self.layout.header
        at = roles.get(role, roles.get("box", roles.get("name", 0)))
        title = f" ({shown(header[at].strip())})" if header else ""
        return f"{self.source.name}, line {line}, column {at + 1}{title}"

    def _collect_quickly(self) -> table.Table | None:
        """The same table from pyarrow, or None where the file is too untidy for it."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        sample = list(islice(self._rows(), 1_000))
        if not sample or b'%s "' % self.separator.encode() in self.source.opening:
            return None
        roles = {role: str(at) for role, at in self.layout.roles.items()}
        text, number = pa.dictionary(pa.int32(), pa.string()), pa.float64()
        types = {at: text if role in table.TEXT_ROLES else number for role, at in roles.items()}
        width = max(self.layout.width, len(self.layout.header))
        try:
            parsed = arrow.read_csv(
                pa.py_buffer(self.source.utf8),
                arrow.ReadOptions(skip_rows=self.skipped, column_names=[*map(str, range(width))]),
                arrow.ParseOptions(
                    delimiter=self.separator, newlines_in_values=b'"' in self.source.utf8
                ),
                arrow.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[""],
                    decimal_point=table.sample_mark(sample, self.layout) or ".",
                ),
            )
        except pa.ArrowException:
            return None
        result = table.Table(np.empty((len(parsed), 4)), {}, {})
        done = 0
        for batch in parsed.to_batches():
            sides = [_floats(batch[roles[role]]) for role in BOX_ROLES]
            np.stack(sides, axis=1, out=result.boxes[done : done + len(batch)])
            done += len(batch)
        for role, at in roles.items():
            if role in table.TEXT_ROLES:
                column = parsed[at].combine_chunks()
                result.texts[role] = _view(column.indices, np.int32), column.dictionary.to_pylist()
            elif role not in BOX_ROLES:
                result.numbers[role] = np.concatenate([*map(_floats, parsed[at].chunks)])
        # A NaN that was written out is an error, for the slower reading to place.
        not_finite = (~np.isfinite(values) for values in (result.boxes, *result.numbers.values()))
        if sum(map(np.count_nonzero, not_finite)) != sum(c.null_count for c in parsed.columns):
            return None
        return result

    def read(self) -> Part:
        source, collected = self.source, None
        if len(source.utf8) > len("0,0,0,0\n") * limits.BOXES:
            rows = np.count_nonzero(np.frombuffer(source.utf8, np.uint8) == ord("\n"))
            limits.check(int(rows) - self.skipped, limits.BOXES, "rows", source.name)
        plain = self.separator not in "| " and "box" not in self.layout.roles
        if plain and len(source.utf8) > _LARGE_BYTES and not self._has_odd_quote:
            collected = self._collect_quickly()
        collected = collected or table.collect(self._rows(), self.layout, self.where)
        return table.to_part(source, collected, self.layout, self.where)


def _find_header(source: Source) -> tuple[int, str, list[str]] | None:
    """The header's line, separator and cells. A title or export details may stand above it."""
    if (
        jsonfile.is_json(source)
        or "\0" in source.opening_text[:4]
        or source.opening_text[:1] == "<"
    ):
        return None
    lines = source.first_lines
    for at, line in enumerate(lines):
        line = line.lstrip("# ")
        splits = {mark: split(line, mark) for mark in _SEPARATORS if mark in line}
        # Prose has spaces too, so they separate only in a line that has no other separator.
        if len(splits) > 1 and "\t" not in line:
            splits.pop(" ", None)
        headers = [(mark, row) for mark, row in splits.items() if columns.looks_like_header(row)]
        below = [text for text in lines[at + 1 :] if text.strip()][:5]
        for mark, row in headers:
            has_numbers = any(cells.is_number(cell) for text in below for cell in split(text, mark))
            if has_numbers or mark != " " or not below:
                return at + 1, mark, row
    return None


def _read_with_header(source: Source) -> list[Part]:
    found = _find_header(source)
    assert found
    line, separator, header = found
    if separator == " ":
        # A printed data frame has no name above its index.
        rows = [split(text, " ") for text in source.first_lines[line : line + 2] if text]
        if rows and all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows):
            header = ["", *header]
    layout = columns.from_header(header, f"{source.name}, line {line}")
    return [Delimited(source, layout, separator, line).read()]


class BareRows(NamedTuple):
    rows: list[list[str]]  # the first few
    separator: str
    skipped: int


def bare_rows(source: Source) -> BareRows | None:
    """The start of a table of numbers that has no header, though it may have a title."""
    for at, line in enumerate(source.first_lines):
        if "{" in line:  # JSON of some other kind
            break
        splits = {} if line.startswith(_NOT_ROWS) else {m: split(line, m) for m in _SEPARATORS}
        for separator, first in splits.items():
            if len(first) <= _WIDEST_BARE and sum(map(cells.is_number, first)) >= 4:
                rows = [split(line, separator) for line in source.first_lines[at:]]
                rows = [row for row in rows if len(row) == len(first) and any(row)]
                width = max(n for row in rows for n, cell in enumerate(row, 1) if cell)
                return BareRows([row[:width] for row in rows], separator, at)
        is_header = any(sum(map(bool, row)) >= 4 for m, row in splits.items() if m != " ")
        if is_header or (splits and at >= 3) or sum(map(cells.is_number, line.split())) >= 2:
            break
    return None


def _unbracketed(source: Source) -> Source:
    """Rows as Python prints a list, an array or a tensor."""
    if not re.match(r"\s*(?:tensor\(|array\()?[\[(][\s\[(]*[-\d.]", source.opening_text):
        return source
    text = re.sub(rb"\[[^\[\]]*\]", lambda row: b" ".join(row[0].split()), source.utf8)
    text = re.sub(rb"[\])][ ,]*[\[(]", b"\n", text)
    text = re.sub(rb"tensor|array|(?:device|dtype|grad_fn)=[^,)]*|[\[\]()]", b"", text)
    return replace(source, file=NamedFile(source.name, text.replace(b"'", b'"')))


def _read_bare(source: Source) -> list[Part]:
    source = _unbracketed(source)
    found = bare_rows(source)
    assert found
    layout = columns.from_values(found.rows, source.name)
    return [Delimited(source, layout, found.separator, found.skipped).read()]


WITH_HEADER = Format("CSV or TSV", lambda source: bool(_find_header(source)), _read_with_header)
BARE = Format("Rows of numbers", lambda source: bool(bare_rows(_unbracketed(source))), _read_bare)
