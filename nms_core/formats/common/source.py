"""One file as a format sees it, and what a format must provide."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from nms_core.formats.common.files import File, NamedFile, split_name
from nms_core.formats.common.parsed import Parsed
from nms_core.model import Dataset
from nms_core.model.errors import InputError

_OPENING_BYTES = 1 << 16
_OPENING_LINES = 30


@dataclass(frozen=True, eq=False)
class Source:
    file: File
    progress: Callable[[float], None] = lambda fraction: None
    # What the caller says about the file, as `load` describes it.
    box_format: str | None = None
    columns: str | None = None
    instances: str | None = None
    head: str | None = None
    input_size: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def folder(self) -> str:
        return split_name(self.name)[0]

    @property
    def stem(self) -> str:
        return split_name(self.name)[1]

    @property
    def suffix(self) -> str:
        return split_name(self.name)[2]

    def rewritten(self, text: bytes) -> "Source":
        """The same file with tidier text, whose lines keep their numbers."""
        return replace(self, file=NamedFile(self.name, text))

    def image_id(self, *position: int | str) -> str:
        """For images that a file does not name: its stem, then "stem_1", "stem_2" and so on."""
        return "_".join([self.stem, *map(str, filter(None, position))])

    @cached_property
    def opening(self) -> bytes:
        """Enough to recognise a format by, so that a large file of another kind stays unread."""
        return self.file.read(_OPENING_BYTES)

    @cached_property
    def data(self) -> bytes:
        return self.opening if self.file.size <= _OPENING_BYTES else self.file.read()

    @cached_property
    def _encoding(self) -> str:
        return json.detect_encoding(self.opening)

    @cached_property
    def opening_text(self) -> str:
        return self.opening.decode(self._encoding, errors="replace")

    @cached_property
    def first_lines(self) -> list[str]:
        lines = islice(io.StringIO(self.opening_text, newline=None), _OPENING_LINES)
        return [line.rstrip("\n") for line in lines]

    @property
    def is_blank(self) -> bool:
        return self.file.size <= _OPENING_BYTES and not self.opening_text.strip()

    def text(self) -> str:
        try:
            return self.data.decode(self._encoding)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.place(error.start, self.data)}: this is not UTF-8 text."
                " Save the file as UTF-8."
            ) from None

    @cached_property
    def utf8(self) -> bytes:
        """The text as UTF-8 with no byte-order mark. Most files are that already."""
        is_plain = self._encoding == "utf-8" and self.data.isascii()
        return self.data if is_plain else self.text().encode()

    def place(self, offset: int, data: bytes | None = None) -> str:
        """The file, line and column of a byte of `utf8`."""
        data = self.utf8 if data is None else data
        ends = b"\n" if b"\n" in data else b"\r"
        before = data[data.rfind(ends, 0, offset) + 1 : offset]
        column = len(before.decode(errors="replace")) + 1
        return f"{self.name}, line {data.count(ends, 0, offset) + 1}, column {column}"


class Declared(NamedTuple):
    """What a data.yaml or a run's args.yaml says about the label files below it."""

    file: str = ""
    names: dict[int, str] | None = None
    task: str | None = None
    keypoints: tuple[int, int] | None = None  # how many, and the numbers in each


class Format(NamedTuple):
    title: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], list[Any]]  # Parsed; or, with `settle`, whatever that takes
    # For files that do not say what their columns mean: one reading for a whole folder.
    settle: Callable[[list[Any], Declared], list[Parsed]] | None = None


class Writer(NamedTuple):
    """`write` gives one file's bytes or, with no `suffix`, the files of a folder by name."""

    title: str
    suffix: str | None
    write: Callable[[Dataset[Any]], Any]
    keeps: frozenset[str] = frozenset()  # of "masks", "crowd", "ignored" and "sources"
