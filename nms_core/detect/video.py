"""Video files, as photos that are numbered from 1."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nms_core.detect.model import Pixels, library
from nms_core.formats.common import limits
from nms_core.formats.common.files import DiskFile, File, split_name
from nms_core.model.errors import InputError

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
# FFmpeg goes by content, and would follow a playlist under any name to other files and hosts.
_CONTAINERS = (b"RIFF", b"\x1aE\xdf\xa3", b"\0\0\1\xba", b"\0\0\1\xb3", b"0&\xb2u")
_QUICKTIME_ATOMS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")


def is_video(name: str) -> bool:
    return split_name(name)[2] in VIDEO_SUFFIXES


class Video:
    def __init__(self, file: File) -> None:
        self.file = file
        opening = file.read(8)
        is_quicktime = opening.startswith(b"\0") and opening[4:] in _QUICKTIME_ATOMS
        if not (is_quicktime or opening.startswith(_CONTAINERS)):
            raise self._damaged()
        if isinstance(file, DiskFile):
            self._path = os.path.abspath(file.path)
        else:  # OpenCV reads only from disk
            handle, self._path = tempfile.mkstemp(split_name(file.name)[2])
            weakref.finalize(self, os.remove, self._path)
            with open(handle, "wb") as copy:
                copy.write(file.read())
        with self._opened() as capture:
            cv2 = library("cv2")
            # As the header has it, which can be out by a few.
            self.length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 1)
            pixels = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            limits.check(pixels, limits.PIXELS, "pixels", file.name)

    def _damaged(self) -> InputError:
        return InputError(f"{self.file.name} is damaged, or is not a video that OpenCV can read.")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        cv2 = library("cv2")
        capture = cv2.VideoCapture(self._path, cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened():
                raise self._damaged()
            yield capture
        finally:
            capture.release()

    @cached_property
    def fingerprint(self) -> str:
        with open(self._path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def frames(self, stride: int) -> Iterator[tuple[int, Pixels]]:
        """Frames 1, 1 + stride and so on."""
        cv2, number = library("cv2"), 0
        with self._opened() as capture:
            while capture.grab():
                number += 1
                if (number - 1) % stride == 0:
                    decoded, pixels = capture.retrieve()
                    if not decoded:
                        raise self._damaged()
                    yield number, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        if not number:
            raise self._damaged()

    def jpeg(self, number: int) -> bytes:
        cv2 = library("cv2")
        with self._opened() as capture:
            capture.set(cv2.CAP_PROP_POS_FRAMES, number - 1)
            decoded, pixels = capture.read()
        if not decoded:
            raise self._damaged()
        return cv2.imencode(".jpg", pixels)[1].tobytes()


@dataclass(frozen=True)
class VideoFrame:
    """A frame as a photo's file, decoded when it is read."""

    name: str
    video: Video
    number: int

    @property
    def size(self) -> int:
        return len(self.read())

    def read(self, most: int | None = None) -> bytes:
        return self.video.jpeg(self.number)[:most]
