"""Files on disk, in a zip or in memory, behind one small interface.

Only paths that the caller passes are opened. A name inside a file or a zip is never a path.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias

from nms_core.formats.common import limits
from nms_core.model.errors import InputError

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# Zips inside, but single documents to their users.
_ZIPPED_DOCUMENTS = {".xlsx", ".ods", ".pt", ".pth"}
_NPZ_MEMBERS = (b"boxes.npy", b"scores.npy", b"labels.npy", b"masks.npy", b"arr_0.npy")
_FIRST_NAME_AT = 30  # in a zip
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class File(Protocol):
    @property
    def name(self) -> str:
        """With forward slashes, from the folder or zip that the file was found in."""

    @property
    def size(self) -> int: ...

    def read(self, most: int | None = None) -> bytes: ...


@dataclass(frozen=True)
class NamedFile:
    """A file held in memory, such as an upload."""

    name: str
    data: bytes = field(repr=False)

    @property
    def size(self) -> int:
        return len(self.data)

    def read(self, most: int | None = None) -> bytes:
        return self.data[: _bytes_to_read(self, most)]


@dataclass(frozen=True)
class DiskFile:
    name: str
    size: int
    path: str

    def read(self, most: int | None = None) -> bytes:
        try:
            with open(self.path, "rb") as stream:
                return stream.read(_bytes_to_read(self, most))
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror}.") from None


@dataclass(frozen=True)
class ZippedFile:
    name: str
    size: int
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo

    def read(self, most: int | None = None) -> bytes:
        # Of the methods that zipfile has, only these two stop at the size that is asked for.
        if self.entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{self.name} is packed in an unusual way. Zip it with Deflate.")
        if self.entry.flag_bits & 1:
            raise InputError(f"{self.name} is locked with a password. Unpack the zip first.")
        count = _bytes_to_read(self, most)
        try:
            with self.archive.open(self.entry) as stream:
                return stream.read(count)
        except _ZIP_DAMAGE:
            raise InputError(f"{self.name} is damaged inside its zip.") from None


OneSource: TypeAlias = "str | os.PathLike[str] | NamedFile"
Sources: TypeAlias = "OneSource | Iterable[OneSource]"


def _bytes_to_read(file: File, most: int | None) -> int:
    count = file.size if most is None else min(most, file.size)
    limits.check(count, limits.FILE_BYTES, "bytes", file.name)
    return count


def pasted(text: str) -> NamedFile:
    return NamedFile("Pasted text", text.encode(errors="replace"))


def from_stream(name: str, stream: BinaryIO) -> NamedFile:
    data = stream.read(limits.FILE_BYTES + 1)
    limits.check(len(data), limits.FILE_BYTES, "bytes", name)
    return NamedFile(name, data)


@lru_cache(maxsize=256)  # each file is asked for these many times in a row
def split_name(name: str) -> tuple[str, str, str]:
    """Folder, stem and lower-case suffix, of a name written on any system."""
    folder, _, base = name.replace("\\", "/").rpartition("/")
    stem, dot, suffix = base.rpartition(".")
    return (folder, stem, dot + suffix.lower()) if stem else (folder, base, "")


def is_npz(name: str, opening: bytes) -> bool:
    return opening.startswith(ZIP_MAGIC) and (
        split_name(name)[2] == ".npz" or opening.startswith(_NPZ_MEMBERS, _FIRST_NAME_AT)
    )


def zipped_files(file: File) -> list[ZippedFile]:
    try:
        archive = zipfile.ZipFile(
            file.path if isinstance(file, DiskFile) else io.BytesIO(file.read())
        )
    except _ZIP_DAMAGE:
        raise InputError(f"{file.name} is a damaged or incomplete zip.") from None
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    limits.check(len(entries), limits.FILES, "files", file.name)
    unpacked = sum(entry.file_size for entry in entries)
    limits.check(unpacked, limits.ZIP_BYTES, "bytes when unpacked", file.name)
    return [
        ZippedFile(
            f"{file.name}/{entry.filename}".replace("\\", "/"), entry.file_size, archive, entry
        )
        for entry in entries
    ]


def _is_hidden(part: str) -> bool:
    return part == "__MACOSX" or (part.startswith(".") and part not in (".", ".."))


def _unzip(file: File) -> list[File]:
    members = zipped_files(file)
    most = max(limits.ZIP_RATIO_FROM_BYTES, limits.ZIP_RATIO * file.size)
    limits.check(sum(m.size for m in members), most, "unpacked bytes for its size", file.name)
    shown = [m for m in members if not any(map(_is_hidden, m.entry.filename.split("/")))]
    return sorted(shown, key=lambda member: member.name)


def _readable(name: str) -> str:
    """File names become image ids, which must be the same text under any locale."""
    return os.fsencode(name).decode(errors="replace")


def _walk(folder: str, name: str, seen: set[str]) -> Iterator[File]:
    real = os.path.realpath(folder)
    if real in seen:  # a link back to a folder that has been walked
        return
    seen.add(real)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, f"{name}/{_readable(entry.name)}", seen)
        elif entry.is_file():
            yield DiskFile(f"{name}/{_readable(entry.name)}", entry.stat().st_size, entry.path)


def _expand(source: OneSource, alone: bool) -> Iterator[File]:
    file: File
    if isinstance(source, NamedFile):
        file = source
    else:
        path = Path(source)
        name = _readable(Path(os.path.abspath(path)).name if alone else path.as_posix())
        if path.is_dir():
            yield from _walk(str(path), name, set())
            return
        if path.is_file():
            file = DiskFile(name, path.stat().st_size, str(path))
        else:  # a pipe, or nothing
            with path.open("rb") as stream:
                file = from_stream(name, stream)
    opening = file.read(64)
    is_document = split_name(file.name)[2] in _ZIPPED_DOCUMENTS or is_npz(file.name, opening)
    if opening.startswith(ZIP_MAGIC) and not is_document:
        yield from _unzip(file)
    else:
        yield file


def one_by_one(sources: Sources) -> list[OneSource]:
    if isinstance(sources, Iterable) and not isinstance(sources, str):
        return list(sources)
    return [sources]


def gather_each(sources: Sources) -> list[list[File]]:
    """The files of each source, with folders walked and zips listed. Hidden ones are left out."""
    listed, count = one_by_one(sources), 0
    each: list[list[File]] = []
    for source in listed:
        if not isinstance(source, str | os.PathLike | NamedFile):
            raise InputError(
                "Give a path, a DataFrame, or a list with one item for each image (dicts of boxes,"
                " scores and labels; Ultralytics Results; supervision Detections), not"
                f" {type(source).__name__}."
            )
        each.append([])
        try:
            for found in _expand(source, alone=len(listed) == 1):
                each[-1].append(found)
                limits.check(count := count + 1, limits.FILES, "files", found.name)
        except OSError as error:
            place = error.filename or source
            raise InputError(f"{place} cannot be opened: {error.strerror}.") from None
    return each


def gather(sources: Sources) -> list[File]:
    return [file for files in gather_each(sources) for file in files]


def shared_steps(paths: Iterable[str]) -> list[str]:
    """The folders that all these paths begin with."""
    levels = zip(*(path.split("/") for path in paths), strict=False)
    return [steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, levels)]


def siblings_name(name: str) -> str:
    """The files of one folder that share a suffix are read alike, and go by this name."""
    folder, _, suffix = split_name(name)
    return f"{folder}/*{suffix}".removeprefix("/" if not folder else "")
