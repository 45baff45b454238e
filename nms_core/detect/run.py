"""One model over many photos and videos, a photo at a time."""

import hashlib
import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby, islice, takewhile
from typing import NamedTuple, TypeAlias

import numpy as np

from nms_core.detect.memory import Arrays, Memory
from nms_core.detect.model import Model, Pixels
from nms_core.detect.photos import pixels_of
from nms_core.detect.tiles import windows
from nms_core.detect.video import Video, VideoFrame, is_video
from nms_core.formats.common import heads, limits
from nms_core.formats.common.files import File, Sources, gather, split_name
from nms_core.formats.common.parsed import Size
from nms_core.formats.common.photos import Photos, is_photo
from nms_core.model import Dataset, Detections, ImageInfo
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_SMALLEST_TILE = 32
_READERS = min(os.cpu_count() or 1, 4)  # threads that decode the next photos while the model runs


@dataclass(frozen=True)
class DetectOptions:
    score_threshold: float = heads.SCORE_THRESHOLD
    best_class: bool = False  # each box only under its best class
    tile: Size | None = None
    tile_overlap: float = 0.2
    flip: bool = False
    stride: int = 1  # every how many frames of a video

    @property
    def has_several_windows(self) -> bool:
        """Then even an end-to-end model gives duplicates."""
        return self.flip or self.tile is not None

    def __post_init__(self) -> None:
        if not 0 <= self.score_threshold <= 1:
            raise InputError("--score-threshold must be a number from 0 to 1.")
        if self.tile is not None and min(self.tile) < _SMALLEST_TILE:
            raise InputError(f"--tile must be {_SMALLEST_TILE} pixels or more.")
        if not 0 <= self.tile_overlap <= 0.9:
            raise InputError("--tile-overlap must be a share of the tile, from 0 to 0.9.")
        if self.stride < 1:
            raise InputError("--stride must be 1 or more.")


class Progress(NamedTuple):
    done: int
    total: int
    skipped: str | None  # why the last file could not be read


class Detected(NamedTuple):
    candidates: Dataset[Detections]
    photos: Photos  # with the frames of videos
    skipped: tuple[str, ...]


class _Pending(NamedTuple):
    image: ImageInfo
    file: File
    key: str  # in the memory
    content: Pixels | Arrays  # to be detected, or remembered


_Outcome: TypeAlias = _Pending | InputError


def find_media(sources: Sources) -> list[File]:
    """The photos and videos among files, folders and zips."""
    return [file for file in gather(sources) if is_photo(file.name) or is_video(file.name)]


def short_names(files: Sequence[File]) -> list[str]:
    """Without the folders that all names begin with."""
    folders = zip(*(file.name.split("/")[:-1] for file in files), strict=False)
    shared = len([*takewhile(lambda steps: len(set(steps)) == 1, folders)])
    return [file.name.split("/", shared)[-1] for file in files]


def _opened(files: Sequence[File]) -> Iterator[tuple[str, File | Video | InputError]]:
    taken = set()
    for name, file in zip(short_names(files), files, strict=True):
        try:
            if name in taken:
                raise InputError(f"{file.name} has the name of an earlier file.")
            taken.add(name)
            yield name, Video(file) if is_video(name) else file
        except InputError as error:
            yield name, error


def _detect_one(model: Model, pixels: Pixels, options: DetectOptions) -> Arrays:
    """One photo's candidates from all its windows, as plain arrays that can be kept on disk."""
    size = pixels.shape[1], pixels.shape[0]
    seen = windows(size, options.tile, options.tile_overlap, options.flip)
    pieces: list[Arrays] = []
    for window in seen:
        found, patches = model.find(window.cut(pixels), options.score_threshold, options.best_class)
        # Digits past the model's own precision would only double the size of a file.
        if found.corners is None:
            shapes = window.shapes_in_photo(found.boxes).round(4)
        else:  # rounding could dent a thin one
            shapes = window.shapes_in_photo(found.corners)
        piece = {"shapes": shapes, "scores": found.scores.round(8), "labels": found.labels}
        if patches is not None:
            runs = []
            for _, (patch, *repeats) in groupby(patches, id):
                runs += [window.patch_in_photo(patch).runs(size)] * (1 + len(repeats))
            piece["runs"] = np.concatenate([np.empty(0, int), *runs]).astype(np.uint32)
            piece["run_counts"] = np.array([len(one) for one in runs], int)
        pieces.append(piece)
    return _joined(pieces) | {
        "size": np.array(size),
        "windows": np.array([window.name for window in seen]),
        "window_counts": np.array([len(piece["scores"]) for piece in pieces]),
    }


def _joined(pieces: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


class DetectionRun:
    """Iterate to detect. Stop at any time: `result` has what is finished, and iterating goes on."""

    def __init__(
        self,
        model: Model,
        files: Sequence[File],
        options: DetectOptions | None = None,
        memory: Memory | None = None,
    ) -> None:
        if not files:
            raise InputError("There are no photos or videos to detect in.")
        self._model, self._options, self._memory = model, options or DetectOptions(), memory
        self._key = f"{model.fingerprint} {replace(self._options, stride=1)}"
        self._sources = list(_opened(files))
        self.total = sum(
            math.ceil(source.length / self._options.stride) if isinstance(source, Video) else 1
            for _, source in self._sources
        )
        self._done: dict[str | None, tuple[ImageInfo, File, Arrays]] = {}
        self._skipped: list[str] = []
        self._boxes = 0
        self.remembered = 0  # how many of the finished photos came from the memory
        self.finished = False

    def __len__(self) -> int:
        """How many photos are finished."""
        return len(self._done)

    def _recall(self, key: str) -> Arrays | None:
        return None if self._memory is None else self._memory.recall(key)

    def _photo(self, name: str, file: File) -> _Outcome:
        try:
            content = "" if self._memory is None else hashlib.sha256(file.read()).hexdigest()
            key = f"{self._key} {content}"
            return _Pending(ImageInfo(name, name), file, key, self._recall(key) or pixels_of(file))
        except InputError as error:
            return error

    def _frames(self, name: str, video: Video) -> Iterator[_Pending]:
        """Named as Ultralytics names them. A lone video's ids are its frame numbers, as in MOT."""
        stem = name.removesuffix(name[-len(split_name(name)[2]) :])
        if sum(other.startswith(f"{stem}.") for other, _ in self._sources) > 1:
            stem = name
        for number, pixels in video.frames(self._options.stride):
            own = f"{stem}_{number}.jpg"
            if own not in self._done:
                image = ImageInfo(number if len(self._sources) == 1 else own, own, group=name)
                key = "" if self._memory is None else f"{self._key} {video.fingerprint} {number}"
                yield _Pending(
                    image, VideoFrame(own, video, number), key, self._recall(key) or pixels
                )

    def _pictures(self, readers: ThreadPoolExecutor) -> Iterator[_Outcome | Future[_Outcome]]:
        """Those that are left. One damaged file must not cost the rest of a long run."""
        for name, source in self._sources:
            if isinstance(source, InputError):
                yield source
            elif isinstance(source, Video):
                try:
                    yield from self._frames(name, source)
                except InputError as error:
                    yield error
            elif name not in self._done:
                yield readers.submit(self._photo, name, source)

    def _finish(self, picture: _Pending) -> None:
        if isinstance(picture.content, dict):
            arrays = picture.content
            self.remembered += 1
        else:
            arrays = _detect_one(self._model, picture.content, self._options)
            if self._memory is not None:
                self._memory.keep(picture.key, arrays)
        self._boxes += len(arrays["scores"])
        limits.check(self._boxes, limits.BOXES, "candidates at this score threshold", "Detection")
        width, height = arrays["size"].tolist()
        image = replace(picture.image, width=width, height=height)
        self._done[image.file_name] = image, picture.file, arrays

    def __iter__(self) -> Iterator[Progress]:
        with ThreadPoolExecutor(_READERS) as readers:
            pictures = self._pictures(readers)
            ahead = deque(islice(pictures, _READERS))
            while ahead:
                ahead.extend(islice(pictures, 1))
                coming = ahead.popleft()
                outcome = coming.result() if isinstance(coming, Future) else coming
                skipped = str(outcome) if isinstance(outcome, InputError) else None
                if isinstance(outcome, _Pending):
                    self._finish(outcome)
                elif skipped in self._skipped:  # before the run was stopped
                    continue
                else:
                    self._skipped.append(str(outcome))
                done = len(self._done) + len(self._skipped)
                yield Progress(done, max(done, self.total), skipped)
        self.finished = True

    def result(self) -> Detected:
        if not self._done:
            causes = self._skipped[:1] or ["The run was stopped before its first."]
            raise InputError(f"No photo could be read. {causes[0]}")
        images, files, each = zip(*self._done.values(), strict=True)
        arrays, counts = _joined(each), [len(one["scores"]) for one in each]
        masks = sources = source_names = None
        if "runs" in arrays:
            sizes = np.repeat(arrays["size"].reshape(-1, 2)[:, ::-1], counts, axis=0)
            masks = Masks(arrays["runs"], np.append(0, arrays["run_counts"].cumsum()), sizes)
        if self._options.has_several_windows:
            seen = arrays["windows"].tolist()
            numbers = {name: number for number, name in enumerate(dict.fromkeys(seen))}
            sources = np.repeat([numbers[name] for name in seen], arrays["window_counts"])
            source_names = dict(enumerate(numbers))
        items = Detections(
            arrays["shapes"],
            arrays["scores"],
            arrays["labels"],
            masks,
            class_names=self._model.class_names,
            sources=sources,
            source_names=source_names,
        )
        candidates = Dataset(images, np.cumsum([0, *counts]), items, source=self._model.title)
        return Detected(candidates, Photos(files), tuple(self._skipped))


def detect(
    model: Model,
    files: Sequence[File],
    options: DetectOptions | None = None,
    memory: Memory | None = None,
) -> Detected:
    run = DetectionRun(model, files, options, memory)
    for _ in run:
        pass
    return run.result()
