"""Typed JSON decoding, with errors that name the line and column."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import single_pass, unsigned
from nms_core.formats.common import limits
from nms_core.formats.common.parsed import shown
from nms_core.formats.common.source import Source
from nms_core.model.errors import InputError

Shape = TypeVar("Shape")
Path = tuple[str | int, ...]

# A batch's objects stay in the processor's cache and are gone before the next is decoded.
_BATCH_BYTES = 1 << 17
_KEY = re.compile(r'"([^"\\]{1,40})"\s*:')
_JSON_LINES = re.compile(r"\s*\{.*\}[ \t\r]*\n\s*\{")
_LINE_SUFFIXES = (".jsonl", ".ndjson", ".odgt")
_PYTHON_LITERAL = re.compile(r"\s*\[[\s\[\],]{0,999}\{\s*'")
_LITERAL_BYTES = 1_000_000
_PLAIN_WORDS = {
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text",
    "`array`": "a list",
    "`object`": "an object",
}
_keys: WeakKeyDictionary[Source, frozenset[str]] = WeakKeyDictionary()


@single_pass
def _outline(text: NDArray[np.uint8], step: int) -> tuple[int, int, list[int]]:
    """The deepest nesting, the number of outermost commas, and one of them every `step` bytes."""
    depth = deepest = commas = at = 0
    cuts = [0]
    while at < len(text):
        byte = text[unsigned(at)]
        if byte == 34:  # a string runs to the next quote that has no backslash before it
            at += 1
            while at < len(text) and text[unsigned(at)] != 34:
                at += 2 if text[unsigned(at)] == 92 else 1
        elif byte | 32 == 123:  # [ or {
            depth += 1
            deepest = max(deepest, depth)
        elif byte | 32 == 125:  # ] or }
            depth -= 1
        elif depth == 1 and byte == 44:
            commas += 1
            if at - cuts[-1] >= step:
                cuts.append(at)
        at += 1
    return deepest, commas, cuts[1:]


def _checked_cuts(text: Any, name: str) -> list[int]:
    deepest, commas, cuts = _outline(np.frombuffer(text, np.uint8), _BATCH_BYTES)
    limits.check(deepest, limits.NESTING, "levels of nesting", name)
    limits.check(commas + 1, limits.BOXES, "boxes", name)
    return cuts


def is_json(source: Source) -> bool:
    return source.suffix == ".json" or bool(
        re.match(r'\s*(\{\s*["}]|\[\s*[\[\]{])', source.opening_text)
    )


def as_one_document(source: Source) -> Source:
    """JSON lines as a list, and what Python prints for a list of dictionaries as JSON."""
    if _PYTHON_LITERAL.match(source.opening_text) and source.file.size <= _LITERAL_BYTES:
        try:
            return source.rewritten(msgspec.json.encode(ast.literal_eval(source.text().strip())))
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return source
    if source.opening_text.lstrip().startswith("{") and (
        source.suffix in _LINE_SUFFIXES or _JSON_LINES.match(source.opening_text)
    ):
        return source.rewritten(b"[%s]" % re.sub(rb"\}(?=[ \t]*[\r\n]\s*\{)", b"},", source.utf8))
    return source


def is_list(source: Source) -> bool:
    return source.opening_text.lstrip().startswith("[")


def keys(source: Source) -> frozenset[str]:
    """To recognise a format by: the keys near the start, and all those of an outermost object."""
    if source not in _keys:
        found = set(_KEY.findall(source.opening_text)) if is_json(source) else set()
        if found and not is_list(source) and source.file.size > len(source.opening):
            found.update(decode(source, dict[str, msgspec.Raw]))
        _keys[source] = frozenset(found)
    return _keys[source]


def _offset(source: Source, piece: Any) -> int:
    """A Raw is a view of the text that it was decoded from."""
    inner, outer = (np.frombuffer(view, np.uint8).ctypes.data for view in (piece, source.utf8))
    return inner - outer


def place(source: Source, *path: str | int) -> str:
    """The file, line and column of a value, or of as much of its path as exists."""
    piece = msgspec.json.decode(source.utf8, type=msgspec.Raw)
    for step in path:
        shape: Any = list[msgspec.Raw] if isinstance(step, int) else dict[str, msgspec.Raw]
        try:
            piece = msgspec.json.decode(piece, type=shape)[step]
        except (msgspec.ValidationError, LookupError):
            break
    return source.place(_offset(source, piece))


def _malformed(source: Source, error: msgspec.DecodeError) -> InputError:
    found = re.search(r"(?:malformed: )?([^:]*) \(byte (\d+)\)", str(error))
    if not found:
        end = source.place(len(source.utf8.rstrip()))
        return InputError(f"{end}: the JSON stops short. The file may not have been saved whole.")
    offset = int(found[2])
    near = source.utf8[max(offset - 1, 0) : offset + 30].decode(errors="replace")
    if re.match(r".?(NaN|-?Infinity)", near, re.DOTALL):
        return InputError(f"{source.place(offset)}: NaN or infinity stands where a number should.")
    return InputError(
        f"{source.place(offset)}: this is not valid JSON ({found[1].strip()} near {shown(near)})."
    )


def _wrong_shape(source: Source, error: Exception, within: Path, skipped: int) -> InputError:
    cause, _, trail = str(error).partition(" - at `$")
    steps = re.findall(r"\.(\w+)|\[(\d+)\]", trail)
    path = [key or int(index) for key, index in steps]
    if path and isinstance(path[0], int):
        path[0] += skipped
    cause = cause.replace(" | null`", "`")
    for term, words in _PLAIN_WORDS.items():
        cause = cause.replace(term, words)
    field = next((f' for "{step}"' for step in reversed(path) if isinstance(step, str)), "")
    field = field if cause.startswith("Expected") else ""
    where = place(source, *within, *path)
    return InputError(f"{where}: {cause[0].lower()}{cause[1:200]}{field}.")


def _decode(source: Source, text: Any, shape: Any, within: Path = (), skipped: int = 0) -> Any:
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except msgspec.DecodeError as error:
        try:  # Broken syntax anywhere comes first, and is placed within the whole file.
            msgspec.json.decode(source.utf8, type=msgspec.Raw)
        except msgspec.DecodeError as broken:
            raise _malformed(source, broken) from None
        raise _wrong_shape(source, error, within, skipped) from None


def decode(source: Source, shape: type[Shape]) -> Shape:
    """The whole file. Numbers that were saved as text are accepted."""
    _checked_cuts(source.utf8, source.name)
    decoded: Shape = _decode(source, source.utf8, shape)
    return decoded


def decode_each(source: Source, shape: type[Shape]) -> list[tuple[Path, Shape]]:
    """One object or a list of them, each with its path."""
    if not is_list(source):
        return [((), decode(source, shape))]
    items = decode(source, list[shape])  # type: ignore[valid-type]
    return [((index,), item) for index, item in enumerate(items)]


def batches(
    source: Source, text: Any, shape: type[Shape], within: Path = ()
) -> Iterator[list[Shape]]:
    """The items of a long list, a few at a time, so that they never all exist at once."""
    view = memoryview(text)
    edges = [-1, *_checked_cuts(text, source.name), len(view)]
    done = 0
    for start, end in pairwise(edges):
        piece = b"".join((b"[" * (start >= 0), view[start + 1 : end], b"]" * (end < len(view))))
        items = _decode(source, piece, list[shape], within, done)  # type: ignore[valid-type]
        done += len(items)
        source.progress(end / max(len(view), 1))
        yield items


def check_syntax(source: Source) -> None:
    decode(source, msgspec.Raw)
