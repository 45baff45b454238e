"""Visitors' files on the server's disk, so that they outlast a reload and a restart.

Each browser has a folder, named after a secret that only that browser knows.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated
from uuid import uuid4

import msgspec

from nms_core.formats import NamedFile
from nms_core.formats.common.outputs import write_file
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of
from nms_core.paths import cache_folder, trim_cache

MB = 2**20
KEPT_BYTES = 2000 * MB  # for each browser
KEPT_DAYS = 7  # since last opened
_STORE_BYTES = 20_000 * MB  # for all browsers together


class Receipt(msgspec.Struct, frozen=True):
    """What the browser keeps of an upload: enough to ask for it, or to say what is gone."""

    token: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    title: str


@dataclass(frozen=True, eq=False)
class Upload:
    """Files that arrived together. The readers take it as they take a list of files."""

    receipt: Receipt
    files: Sequence[NamedFile]

    @classmethod
    def of(cls, files: Sequence[NamedFile]) -> "Upload":
        tops = dict.fromkeys(file.name.partition("/")[0] for file in files)
        return cls(Receipt(uuid4().hex, some_of([*tops])), files)

    def __iter__(self) -> Iterator[NamedFile]:
        return iter(self.files)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def _store() -> Path:
    return cache_folder() / "uploads"


def _folder(browser: str) -> Path:
    return _store() / sha256(browser.encode()).hexdigest()


def tidy() -> None:
    with suppress(OSError):
        trim_cache(_store().glob("*/*"), _STORE_BYTES, KEPT_DAYS)


def save(browser: str, uploads: Iterable[Upload], most_bytes: int = KEPT_BYTES) -> list[Upload]:
    """Keep a tab's uploads, before any older ones of that browser. Gives those not kept."""
    folder, unkept, spare, kept = _folder(browser), [], most_bytes, set()
    for upload in uploads:
        path = folder / upload.receipt.token
        if upload.size > spare:
            unkept.append(upload)
            continue
        try:
            if not path.exists():
                _store().mkdir(0o700, parents=True, exist_ok=True)
                folder.mkdir(0o700, exist_ok=True)
                write_file(path, msgspec.msgpack.encode(upload.files))
            os.utime(path)
        except (OSError, InputError):
            unkept.append(upload)
        else:
            spare -= upload.size
            kept.add(path)
    with suppress(OSError):
        trim_cache(set(folder.glob("[!.]*")) - kept, spare, KEPT_DAYS)
    tidy()
    return unkept


def fetch(browser: str, receipt: Receipt) -> Upload | None:
    path = _folder(browser) / receipt.token
    try:
        os.utime(path)
        return Upload(receipt, msgspec.msgpack.decode(path.read_bytes(), type=list[NamedFile]))
    except (OSError, msgspec.DecodeError):
        return None


def delete(browser: str, tokens: Iterable[str]) -> None:
    for token in tokens:
        with suppress(OSError):
            (_folder(browser) / token).unlink()
