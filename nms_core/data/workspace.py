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
from nms_core.data.health import Finding, check_health
from nms_core.data.images import ImageMap, image_name
from nms_core.data.scenes import scene_of
from nms_core.formats import load
from nms_core.formats.common.photos import Photos, find_photos
from nms_core.formats.common.reading import SCORES_IGNORED, SCORES_MADE_UP, Kind
from nms_core.model import Dataset, Detections, GroundTruth, ImageInfo, Scene
from nms_core.model.checks import Flags
from nms_core.model.errors import InputError

Progress = Callable[[float, str], None] | None


@dataclass(frozen=True, eq=False)
class Source:
    """Where one side came from, kept so that it can be read again once image sizes are known."""

    files: Any
    options: Mapping[str, Any]
    formats: tuple[str, ...]
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Workspace:
    """Candidates, with ground truth and photos where there are any."""

    given_candidates: Dataset[Detections] | None = None
    given_truth: Dataset[GroundTruth] | None = None
    photos: Photos = field(default_factory=Photos)
    class_map: ClassMap | None = None
    image_map: ImageMap | None = None
    credit: str = ""
    sample_title: str = ""  # only the bundled set has one
    candidates_source: Source | None = None
    truth_source: Source | None = None
    saved_scene: Scene | None = None  # where the candidates came from a scene file
    key: str = field(default_factory=lambda: uuid4().hex, init=False)

    @classmethod
    def from_paths(
        cls,
        candidates: Any,
        truth: Any = None,
        images: Any = None,
        class_map: ClassMap | None = None,
        **options: Any,
    ) -> "Workspace":
        """Open files on this machine; `options` go to the reader. Never pass a visitor's text."""
        workspace = cls()
        if images is not None:
            workspace = workspace.with_photos(images)
        if truth is not None:
            workspace = workspace.with_truth(truth, **options)
        if candidates is not None:
            workspace = workspace.with_candidates(candidates, **options)
        return replace(workspace, class_map=class_map)

    @staticmethod
    @cache
    def bundled() -> "Workspace":
        """The labelled set that ships with the app."""
        shipped = samples.LABELLED_SET
        workspace = Workspace.from_paths(shipped.candidates, shipped.truth, shipped.images)
        return replace(workspace, sample_title=shipped.title, credit=shipped.credit)

    def with_candidates(self, files: Any, progress: Progress = None, **options: Any) -> "Workspace":
        """Replace the candidates. Photos and ground truth that come with them are taken too."""
        keywords = self._reading(progress) | options
        loaded = load(files, **keywords)
        truth = loaded.truth if loaded.candidates is not None else None
        if loaded.candidates is None and loaded.truth is not None:
            loaded = load(files, kind="candidates", **keywords)
        if loaded.candidates is None:
            raise InputError("The candidates hold only photos, and no file of boxes.")
        source = Source(files, options, loaded.formats, loaded.notices)
        return replace(
            self,
            # Ground truth that was not opened by itself goes with the candidates it came with.
            given_truth=self.given_truth if self.truth_source else truth,
            photos=loaded.photos,
            given_candidates=loaded.candidates,
            candidates_source=source,
            saved_scene=loaded.scene,
            class_map=None,  # it described the candidates that these replace
            image_map=None,
        )

    def with_truth(self, files: Any, progress: Progress = None, **options: Any) -> "Workspace":
        """Replace the ground truth. Photos that come with it are taken too."""
        loaded = load(files, kind="truth", images=self.photos, progress=progress, **options)
        if loaded.truth is None:
            raise InputError("The ground truth holds only photos, and no file of boxes.")
        return replace(
            self,
            given_truth=loaded.truth,
            truth_source=Source(files, options, loaded.formats, loaded.notices),
            photos=loaded.photos,
            class_map=None,
            image_map=None,
        )._resized(progress, truth=False)

    def with_photos(self, files: Any, progress: Progress = None) -> "Workspace":
        """Add photos to those already here."""
        found = find_photos(files)
        if not len(found):
            raise InputError(
                "No photo was found there. Photos are image files such as JPEG or PNG."
            )
        by_name = {file.name: file for file in (self.photos + found).files}
        return replace(self, photos=Photos(by_name.values()))._resized(progress)

    def without_candidates(self) -> "Workspace":
        gone: dict[str, Any] = dict.fromkeys(
            ("given_candidates", "candidates_source", "saved_scene")
        )
        return replace(self, **gone, class_map=None, image_map=None)

    def without_photos(self) -> "Workspace":
        return replace(self, photos=Photos())

    def without_truth(self) -> "Workspace":
        return replace(self, given_truth=None, truth_source=None, class_map=None, image_map=None)

    def without_empty_images(self) -> "Workspace":
        """Drop the ground truth of images that the candidates do not mention."""
        if self.aligned is None or self.given_truth is None:
            return self
        images, empty = self.given_truth.images, set(self.aligned.empty_images)
        kept = [at for at, image in enumerate(images) if image_name(image) not in empty]
        truth = arranged(self.given_truth, kept, [images[at] for at in kept])
        return replace(self, given_truth=truth)

    def _reading(self, progress: Progress) -> dict[str, Any]:
        sizes = self.given_truth.images if self.given_truth else ()
        return {"images": self.photos, "sizes": sizes, "progress": progress}

    def _resized(self, progress: Progress, truth: bool = True) -> "Workspace":
        """Read again whatever was left in other units for want of an image size."""

        def again(dataset: Dataset[Any] | None, source: Source | None, kind: Kind) -> Any:
            if dataset is None or source is None or not (dataset.normalised or source.notices):
                return dataset, source
            loaded = load(source.files, **self._reading(progress), **source.options, kind=kind)
            return getattr(loaded, kind), replace(source, notices=loaded.notices)

        candidates, source = again(self.given_candidates, self.candidates_source, "candidates")
        changed = replace(self, given_candidates=candidates, candidates_source=source)
        if truth:
            objects, source = again(self.given_truth, self.truth_source, "truth")
            changed = replace(changed, given_truth=objects, truth_source=source)
        return changed

    @cached_property
    def _candidates_or_none_at_all(self) -> Dataset[Detections]:
        if self.given_candidates is not None:
            return self.given_candidates
        truth = self.given_truth
        photos = tuple(ImageInfo(file.name, file.name) for file in self.photos.files)
        images = truth.images if truth else photos
        offsets = np.zeros(len(images) + 1, np.int64)
        return Dataset(images, offsets, Detections([], []), bool(truth and truth.normalised))

    @cached_property
    def _alignment(self) -> Aligned | InputError | None:
        if self.given_truth is None:
            return None
        ours, theirs = self.candidates_source, self.truth_source
        if ours and theirs and SCORES_MADE_UP in ours.notices and SCORES_IGNORED in theirs.notices:
            return InputError(
                "The candidates have no scores but the ground truth has, so the two look swapped."
                " Open each in the other's place."
            )
        try:
            candidates = self._candidates_or_none_at_all
            return align(candidates, self.given_truth, self.class_map, self.image_map)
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

    @cached_property
    def health(self) -> list[Finding]:
        return check_health(self)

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
        if self.saved_scene is not None and self.truth_source is None:
            return self.saved_scene
        image = range(len(self))[image]
        labelled = self.aligned is not None and image < len(self.aligned.truth)
        truth = self.aligned.truth if self.aligned and labelled else None
        scene = scene_of(self.candidates, truth, image, self.photos)
        credit = " ".join(filter(None, [self.credit, scene.credit]))
        return replace(scene, title=self.image_name(image), credit=credit)
