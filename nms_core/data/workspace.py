"""Everything that one user has loaded. Each change makes a new workspace, so a failed one
leaves the last as it was."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any
from uuid import uuid4

import numpy as np

from nms_core import samples
from nms_core.data.alignment import Aligned, align, arranged
from nms_core.data.classes import ClassMap
from nms_core.data.evidence import Support, support
from nms_core.data.images import ImageMap, image_name
from nms_core.data.scenes import scene_of
from nms_core.formats import Loaded, TablePreview, load
from nms_core.formats.common.photos import Photos, find_photos
from nms_core.formats.common.reading import SCORES_IGNORED, SCORES_MADE_UP, Kind
from nms_core.model import Dataset, Detections, GroundTruth, ImageInfo, Scene
from nms_core.model.checks import Flags
from nms_core.model.errors import InputError

Progress = Callable[[float, str], None] | None

# Said of one pair of files, so none of it holds once either is replaced.
_UNMATCHED: dict[str, Any] = {"class_map": None, "image_map": None, "shared_images_only": False}


@dataclass(frozen=True, eq=False)
class Provenance:
    """Where one side came from, kept so that it can be read again."""

    files: Any
    options: Mapping[str, Any]
    formats: tuple[str, ...]
    notices: tuple[str, ...]
    readings: tuple[str, ...] = ()  # in words, how the files were understood
    table: TablePreview | None = None

    @classmethod
    def of(cls, files: Any, options: Mapping[str, Any], loaded: Loaded) -> "Provenance":
        return cls(files, options, loaded.formats, loaded.notices, loaded.readings, loaded.table)


@dataclass(frozen=True, eq=False)
class Workspace:
    """Candidates, with ground truth and photos where there are any."""

    given_candidates: Dataset[Detections] | None = None
    given_truth: Dataset[GroundTruth] | None = None
    photos: Photos = field(default_factory=Photos)
    class_map: ClassMap | None = None
    image_map: ImageMap | None = None
    shared_images_only: bool = False  # labelled images that the candidates lack are not scored
    credit: str = ""
    sample_title: str = ""  # only the bundled set has one
    candidates_source: Provenance | None = None
    truth_source: Provenance | None = None
    photo_sources: Mapping[str, Any] = field(default_factory=dict)  # by photo, what held it
    saved_scene: Scene | None = None  # where the candidates came from a scene file
    key: str = field(default_factory=lambda: uuid4().hex, init=False)
    results: dict[str, Any] = field(default_factory=dict, init=False)  # a cache for its users

    @classmethod
    def from_paths(
        cls,
        candidates: Any,
        truth: Any = None,
        images: Any = None,
        class_map: ClassMap | None = None,
        truth_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> "Workspace":
        """Open files on this machine; `options` go to the reader. Never pass a visitor's text."""
        workspace = cls()
        if images is not None:
            workspace = workspace.with_photos(images)
        if truth is not None:
            shared = {name: value for name, value in options.items() if name != "columns"}
            workspace = workspace.with_truth(truth, **{**shared, **(truth_options or {})})
        if candidates is not None:
            workspace = workspace.with_candidates(candidates, labels_too=truth is None, **options)
        return replace(workspace, class_map=class_map)

    @staticmethod
    @cache
    def bundled() -> "Workspace":
        """The labelled set that ships with the app."""
        shipped = samples.LABELLED_SET
        workspace = Workspace.from_paths(shipped.candidates, shipped.truth, shipped.images)
        return replace(workspace, sample_title=shipped.title, credit=shipped.credit)

    def with_candidates(
        self, files: Any, progress: Progress = None, labels_too: bool = True, **options: Any
    ) -> "Workspace":
        """Replace the candidates. Photos and ground truth that come with them are taken too."""
        loaded = self._load(files, None, progress, options)
        if loaded.candidates is None and loaded.truth is not None:
            loaded = self._load(files, "candidates", progress, options)
        if loaded.candidates is None:
            raise InputError("The candidates hold only photos, and no file of boxes.")
        source = Provenance.of(files, options, loaded)
        changes = self._photos_with(loaded.photos, files)
        changes |= {"given_candidates": loaded.candidates, "candidates_source": source}
        if labels_too and loaded.truth is not None:
            changes |= {"given_truth": loaded.truth, "truth_source": source}
        return replace(self, **changes | _UNMATCHED, saved_scene=loaded.scene)

    def with_truth(self, files: Any, progress: Progress = None, **options: Any) -> "Workspace":
        """Replace the ground truth. Photos that come with it are taken too."""
        loaded = load(files, kind="truth", images=self.photos, progress=progress, **options)
        if loaded.truth is None:
            raise InputError("The ground truth holds only photos, and no file of boxes.")
        changes = self._photos_with(loaded.photos, files)
        changes |= {
            "given_truth": loaded.truth,
            "truth_source": Provenance.of(files, options, loaded),
        }
        return replace(self, **changes | _UNMATCHED)._read_again("candidates", progress)

    def with_photos(self, files: Any, progress: Progress = None) -> "Workspace":
        """Add photos to those already here."""
        found = find_photos(files)
        if not len(found):
            raise InputError(
                "No photo was found there. Photos are image files such as JPEG or PNG."
            )
        changed = replace(self, **self._photos_with(found, files))
        return changed._read_again("truth", progress)._read_again("candidates", progress)

    def without_candidates(self) -> "Workspace":
        return replace(
            self, given_candidates=None, candidates_source=None, saved_scene=None, **_UNMATCHED
        )

    def without_photos(self) -> "Workspace":
        return replace(self, photos=Photos(), photo_sources={})

    def without_truth(self) -> "Workspace":
        scene = self.saved_scene and replace(self.saved_scene, truth=None)
        return replace(self, given_truth=None, truth_source=None, saved_scene=scene, **_UNMATCHED)

    def without_empty_images(self) -> "Workspace":
        """Leave out the ground truth of images that the candidates do not mention."""
        return replace(self, shared_images_only=True)

    def _load(
        self, files: Any, kind: Kind | None, progress: Progress, options: Mapping[str, Any]
    ) -> Loaded:
        sizes = self.given_truth.images if self.given_truth else ()
        return load(files, kind=kind, images=self.photos, sizes=sizes, progress=progress, **options)

    def _photos_with(self, found: Photos, files: Any) -> dict[str, Any]:
        """New photos go first, so that they win over older namesakes."""
        held = set(map(id, self.photos.files))
        new = {file.name: file for file in found.files if id(file) not in held}
        older = [file for file in self.photos.files if file.name not in new]
        sources = {name: kept for name, kept in self.photo_sources.items() if name not in new}
        return {
            "photos": Photos([*new.values(), *older]),
            "photo_sources": sources | dict.fromkeys(new, files),
        }

    def _read_again(self, kind: Kind, progress: Progress) -> "Workspace":
        """A side that was left in other units for want of image sizes, or a lone unnamed image."""
        dataset, source = getattr(self, f"given_{kind}"), getattr(self, f"{kind}_source")
        if source is None or not (dataset.normalised or source.notices or len(dataset) == 1):
            return self
        loaded = self._load(source.files, kind, progress, source.options)
        source = Provenance.of(source.files, source.options, loaded)
        return replace(self, **{f"given_{kind}": getattr(loaded, kind), f"{kind}_source": source})

    @cached_property
    def _candidates_or_none_at_all(self) -> Dataset[Detections]:
        if self.given_candidates is not None:
            return self.given_candidates
        truth = self.given_truth
        names = sorted(file.name for file in self.photos.files)
        images = truth.images if truth else tuple(ImageInfo(name, name) for name in names)
        offsets = np.zeros(len(images) + 1, np.int64)
        return Dataset(images, offsets, Detections([], []), bool(truth and truth.normalised))

    def _align(self, truth: Dataset[GroundTruth]) -> Aligned:
        ours, theirs = self.candidates_source, self.truth_source
        if ours and theirs and SCORES_MADE_UP in ours.notices and SCORES_IGNORED in theirs.notices:
            raise InputError(
                "The candidates have no scores but the ground truth has, so the two look swapped."
                " Open each in the other's place."
            )
        aligned = align(self._candidates_or_none_at_all, truth, self.class_map, self.image_map)
        if not (self.shared_images_only and aligned.empty_images):
            return aligned
        empty = set(aligned.empty_images)
        kept = [at for at, image in enumerate(truth.images) if image_name(image) not in empty]
        truth = arranged(truth, kept, [truth.images[at] for at in kept])
        return align(self._candidates_or_none_at_all, truth, self.class_map, self.image_map)

    @cached_property
    def _alignment(self) -> Aligned | InputError | None:
        try:
            return None if self.given_truth is None else self._align(self.given_truth)
        except InputError as error:
            return error.with_traceback(None)

    @property
    def aligned(self) -> Aligned | None:
        """Candidates and ground truth side by side. Its image i is the workspace's image i."""
        return self._alignment if isinstance(self._alignment, Aligned) else None

    @property
    def problem(self) -> InputError | None:
        """Why the ground truth cannot be used yet."""
        return self._alignment if isinstance(self._alignment, InputError) else None

    @property
    def candidates(self) -> Dataset[Detections]:
        return self.aligned.all_candidates if self.aligned else self._candidates_or_none_at_all

    @cached_property
    def support(self) -> Support:
        return support(self.candidates)

    @cached_property
    def has_photo(self) -> Flags:
        images = self.candidates.images
        return np.array([self.photos.find(image) is not None for image in images], bool)

    @property
    def opening_image(self) -> int:
        """The first image that has both a photo and candidates, or else the most it can."""
        worth = 2 * (np.diff(self.candidates.offsets) > 0) + self.has_photo
        return int(worth.argmax()) if len(worth) else 0

    @property
    def labels_came_with_candidates(self) -> bool:
        ours, theirs = self.candidates_source, self.truth_source
        return ours is not None and theirs is not None and ours.files is theirs.files

    @property
    def title(self) -> str:
        given = [side for side in (self.given_candidates, self.given_truth) if side is not None]
        return self.sample_title or (given[0].source if given else "") or "Your data"

    def __len__(self) -> int:
        return len(self.candidates)

    def __bool__(self) -> bool:
        return True

    def image_name(self, image: int) -> str:
        return image_name(self.candidates.images[image]) or self.title

    def scene(self, image: int) -> Scene:
        """One image on its photo, or on a blank canvas, with its rows in their order."""
        if self.saved_scene and (self.given_truth is None or self.labels_came_with_candidates):
            return self.saved_scene
        image = range(len(self))[image]
        labelled = self.aligned is not None and image < len(self.aligned.truth)
        truth = self.aligned.truth if self.aligned and labelled else None
        scene = scene_of(self.candidates, truth, image, self.photos)
        credit = " ".join(filter(None, [self.credit, scene.credit]))
        return replace(scene, title=self.image_name(image), credit=credit)
