"""Each photo's candidates, kept on disk so that no photo is detected twice."""

import hashlib
import io
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from nms_core.paths import cache_folder, trim_cache

MOST_BYTES = 2_000_000_000
_FORMAT = "1"  # raised when the same model and options would give other arrays

Arrays = dict[str, NDArray[Any]]


class Memory:
    """A file for each key. One that is damaged or cannot be written is only work to do again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def shared(cls) -> "Memory":
        """The user's own, from which the longest unused photos go once it passes MOST_BYTES."""
        memory = cls(cache_folder() / "candidates")
        with suppress(OSError):
            trim_cache(memory.folder.iterdir(), MOST_BYTES)
        return memory

    def _path(self, key: str) -> Path:
        return self.folder / hashlib.sha256(f"{_FORMAT} {key}".encode()).hexdigest()

    def recall(self, key: str) -> Arrays | None:
        try:
            with np.load(io.BytesIO(self._path(key).read_bytes())) as saved:
                arrays = dict(saved)
        except (OSError, ValueError, EOFError, BadZipFile):
            return None
        with suppress(OSError):
            self._path(key).touch()
        return arrays

    def keep(self, key: str, arrays: Arrays) -> None:
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with self._path(key).open("wb") as stream:
                np.savez(stream, **arrays)  # type: ignore[arg-type]

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
