"""A visitor's sets as a short list of uploads and choices, and the way back from that list."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from zlib import crc32

import msgspec

from nms_core.data import Provenance, Workspace
from nms_core.formats import Photos, find_photos
from nms_core.model.errors import InputError
from nms_core.ui.data.uploads import Receipt, Upload

CANDIDATES, TRUTH, PHOTOS = "Candidates", "Ground truth", "Photos"
VIDEOS = "Videos"
RIVAL, TEST_CANDIDATES, TEST_TRUTH = "Another model", "Test candidates", "Test ground truth"

Fetch = Callable[[Receipt], Upload | None]


class FileRequest(NamedTuple):
    """Files to be read in one role."""

    role: str
    files: Any  # an upload, or paths from the command line
    options: Mapping[str, Any] = {}

    @property
    def key(self) -> str:
        return repr((self.role, _receipt(self.files) or self.files, self.options))


@dataclass(frozen=True, eq=False)
class Sets:
    """All that a visitor has open."""

    main: Workspace
    test: Workspace = field(default_factory=Workspace)
    rivals: tuple[FileRequest, ...] = ()  # other models' candidates for the main set's images
    videos: tuple[FileRequest, ...] = ()
    waiting: FileRequest | None = None  # files with several readings, until one is chosen
    lost: Mapping[str, str] = field(default_factory=dict)  # by role, files that did not come back
    results: dict[str, Any] = field(default_factory=dict, init=False)  # see `memory`

    def requests(self) -> list[FileRequest]:
        return [*self.rivals, *self.videos, *filter(None, [self.waiting])]

    def uploads(self) -> list[Upload]:
        def held() -> Iterator[object]:
            for workspace in self.main, self.test:
                sources = workspace.candidates_source, workspace.truth_source
                yield from (source.files for source in sources if source)
                yield from workspace.photo_sources.values()
            yield from (request.files for request in self.requests())

        return [*dict.fromkeys(files for files in held() if isinstance(files, Upload))]


class _Side(msgspec.Struct):
    receipt: Receipt | None  # None for what the server opens by itself
    options: dict[str, Any] = {}


class _SavedRequest(msgspec.Struct):
    role: str
    receipt: Receipt
    options: dict[str, Any]


class _Set(msgspec.Struct):
    candidates: _Side | None
    truth: _Side | None
    photos: list[Receipt | None]  # the oldest first
    class_map: str | list[tuple[int | str, int | str]] | None
    image_map: str | list[tuple[int | str, int | str]] | None
    shared_images_only: bool


class Manifest(msgspec.Struct):
    opening: str  # the fingerprint of what the server opened by itself
    main: _Set
    test: _Set
    sample: bool
    rivals: list[_SavedRequest]
    videos: list[_SavedRequest]
    waiting: list[_SavedRequest]
    lost: dict[str, str]


def fingerprint(opening: Workspace) -> str:
    total = crc32(f"{opening.title} {len(opening.photos)}".encode(errors="replace"))
    for side in opening.given_candidates, opening.given_truth:
        if side is not None:
            total = crc32(side.items.boxes[:10_000].tobytes() + side.offsets.tobytes(), total)
    return f"{total:x}"


def _receipt(files: object) -> Receipt | None:
    return files.receipt if isinstance(files, Upload) else None


def _side(source: Provenance | None) -> _Side:
    if source is None or not isinstance(source.files, Upload):
        return _Side(None)
    return _Side(source.files.receipt, dict(source.options))


def _listed(workspace: Workspace) -> _Set:
    maps: list[Any] = [
        [*pairs.items()] if isinstance(pairs, Mapping) else pairs
        for pairs in (workspace.class_map, workspace.image_map)
    ]
    photos = (workspace.photo_sources.get(file.name) for file in reversed(workspace.photos.files))
    return _Set(
        None if workspace.given_candidates is None else _side(workspace.candidates_source),
        None if workspace.given_truth is None else _side(workspace.truth_source),
        [*dict.fromkeys(map(_receipt, photos))],
        class_map=maps[0],
        image_map=maps[1],
        shared_images_only=workspace.shared_images_only,
    )


def _requests(*requests: FileRequest | None) -> list[_SavedRequest]:
    return [
        _SavedRequest(role, files.receipt, dict(options))
        for role, files, options in filter(None, requests)
        if isinstance(files, Upload)
    ]


def manifest_of(sets: Sets, opening: Workspace) -> Manifest:
    return Manifest(
        fingerprint(opening),
        _listed(sets.main),
        _listed(sets.test),
        bool(sets.main.sample_title),
        _requests(*sets.rivals),
        _requests(*sets.videos),
        _requests(sets.waiting),
        dict(sets.lost),
    )


@dataclass
class _Restorer:
    """Opens what can be opened, and lists the rest."""

    fetch: Fetch
    opening: Workspace | None  # None if the server no longer opens what it did
    lost: dict[str, str]

    def _lose(self, role: str, receipt: Receipt | None) -> None:
        title = receipt.title if receipt else "those that the server was started with"
        self.lost[role] = ", ".join(filter(None, [self.lost.get(role), title]))

    def upload(self, role: str, receipt: Receipt | None) -> Upload | None:
        upload = self.fetch(receipt) if receipt else None
        if upload is None and (receipt or self.opening is None):
            self._lose(role, receipt)
        return upload

    def requests(self, listed: list[_SavedRequest]) -> tuple[FileRequest, ...]:
        found = (
            FileRequest(one.role, self.upload(one.role, one.receipt), one.options) for one in listed
        )
        return tuple(request for request in found if request.files)

    def _base(self, listed: _Set) -> Workspace:
        """Those parts of the server's own set that the visitor had left in place."""
        ours, theirs = (side == _Side(None) for side in (listed.candidates, listed.truth))
        base = self.opening
        if base is None or not (ours or theirs or None in listed.photos):
            return Workspace()
        base = base if ours else base.without_candidates()
        base = base if theirs else base.without_truth()
        return base if None in listed.photos else base.without_photos()

    def _with_photos(self, workspace: Workspace, receipts: list[Receipt | None]) -> Workspace:
        for receipt in receipts:
            upload = self.upload(PHOTOS, receipt)
            if upload and len(find_photos(upload)):  # else they lie inside its label files
                workspace = workspace.with_photos(upload)
        return workspace

    def _with_side(
        self, workspace: Workspace, role: str, side: _Side | None, **more: Any
    ) -> Workspace:
        if side is None or (upload := self.upload(role, side.receipt)) is None:
            return workspace
        add = workspace.with_truth if role in (TRUTH, TEST_TRUTH) else workspace.with_candidates
        try:
            return add(upload, **side.options | more)
        except InputError:
            self._lose(role, side.receipt)
            return workspace

    def workspace(self, listed: _Set, candidates_role: str, truth_role: str) -> Workspace:
        workspace = self._with_photos(self._base(listed), listed.photos)
        workspace = self._with_side(workspace, truth_role, listed.truth)
        workspace = self._with_side(workspace, candidates_role, listed.candidates, labels_too=False)
        sources = workspace.photo_sources  # a zip of boxes brings back photos that were removed
        wanted = [
            file
            for file in workspace.photos.files
            if _receipt(sources.get(file.name)) in listed.photos
        ]
        maps: list[Any] = [
            dict(pairs) if isinstance(pairs, list) else pairs
            for pairs in (listed.class_map, listed.image_map)
        ]
        return replace(
            workspace,
            photos=Photos(wanted),
            photo_sources={f.name: sources[f.name] for f in wanted if f.name in sources},
            class_map=maps[0],
            image_map=maps[1],
            shared_images_only=listed.shared_images_only,
        )


def restored(manifest: Manifest, opening: Workspace, fetch: Fetch) -> Sets:
    """`fetch` must give one object for one receipt, as several roles may share an upload."""
    same = manifest.opening == fingerprint(opening)
    if manifest.sample:
        opening, same = Workspace.bundled(), True
    restorer = _Restorer(fetch, opening if same else None, dict(manifest.lost))
    if same and manifest.main == _listed(opening):
        main = opening  # itself, whose results all visitors share
    else:
        main = restorer.workspace(manifest.main, CANDIDATES, TRUTH)
    test = restorer.workspace(manifest.test, TEST_CANDIDATES, TEST_TRUTH)
    rivals, videos = restorer.requests(manifest.rivals), restorer.requests(manifest.videos)
    waiting = next(iter(restorer.requests(manifest.waiting)), None)
    if restorer.lost and main.sample_title:
        main = Workspace()
    return Sets(main, test, rivals, videos, waiting, restorer.lost)
