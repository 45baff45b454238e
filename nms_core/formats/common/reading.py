"""From paths, folders, zips and uploads to candidates, ground truth and photos."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from typing import Any, Literal

import numpy as np

from nms_core.formats.common import jsonfile, limits
from nms_core.formats.common import names as class_names
from nms_core.formats.common.boxes import BOX_FORMATS, check_and_convert
from nms_core.formats.common.files import ZIP_MAGIC, File, Sources, gather, split_name
from nms_core.formats.common.merge import SizeFinder, merge
from nms_core.formats.common.part import Part, Size
from nms_core.formats.common.photos import NameIndex, Photos, find_photos, image_names, is_photo
from nms_core.formats.common.source import Source
from nms_core.formats.registry import FORMATS
from nms_core.model import Dataset, Detections, GroundTruth, ImageInfo, Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

Kind = Literal["candidates", "truth"]
Progress = Callable[[float, str], object]

SCORES_MADE_UP = "These boxes have no scores, so each was given a score of 1."
SCORES_IGNORED = "These boxes have scores, which are ignored in ground truth."


@dataclass(frozen=True)
class Loaded:
    candidates: Dataset[Detections] | None
    truth: Dataset[GroundTruth] | None
    photos: Photos
    scene: Scene | None = None
    notices: tuple[str, ...] = ()  # plain text that may hold users' names
    formats: tuple[str, ...] = ()

    @property
    def dataset(self) -> Dataset[Any]:
        """The candidates, or else the ground truth."""
        dataset = self.truth if self.candidates is None else self.candidates
        if dataset is None:
            raise InputError("There are only photos here, and no file of boxes.")
        return dataset


@dataclass
class _Found:
    parts: list[Part] = field(default_factory=list)
    names: dict[str, dict[int, str]] = field(default_factory=dict)  # by file
    formats: list[str] = field(default_factory=list)
    refusals: dict[str, InputError] = field(default_factory=dict)  # by file


def _refusal(source: Source) -> InputError:
    """Why no format knows this file."""
    if not source.opening_text.strip():
        return InputError(f"{source.name} is empty.")
    if source.suffix in (".xlsx", ".xls", ".ods"):
        return InputError(f"{source.name} is a spreadsheet. Save it as CSV.")
    if source.suffix in (".pkl", ".pickle", ".pt", ".pth") or source.opening.startswith(b"\x80"):
        return InputError(
            f"{source.name} is a pickle, which could run code and is never opened."
            " Save the boxes with numpy.savez, or as JSON or CSV."
        )
    if source.opening.startswith(ZIP_MAGIC):
        return InputError(f"{source.name} is a zip within a folder or a zip. Open it by itself.")
    if source.opening_text.startswith("```"):
        return InputError(f"{source.name}, line 1: remove the code fence (```) around the text.")
    if jsonfile.is_json(source):
        try:
            jsonfile.check_syntax(source)
        except InputError as error:
            return error
    if source.suffix in (".csv", ".tsv"):
        return InputError(
            f"{source.name}, line 1: no row names a box's columns. Add a header row such as"
            " x1,y1,x2,y2,score,label, or xmin,ymin,xmax,ymax, or left,top,width,height."
        )
    known = ", ".join(format.title for format in FORMATS)
    return InputError(f"{source.name} holds no boxes in a format that is known: {known}.")


def _read_files(
    files: list[File], box_format: str | None, progress: Progress | None, **options: Any
) -> _Found:
    found = _Found()
    total, done, boxes, reported = sum(file.size for file in files) or 1, 0, 0, -1.0

    def report(fraction: float) -> None:
        nonlocal reported
        share = (done + fraction * file.size) / total
        if progress and share >= reported + 0.01:
            progress(reported := share, f"Reading {file.name}")

    for file in files:
        report(0)
        source = Source(file, report, **options)
        format = next((format for format in FORMATS if format.recognises(source)), None)
        if format:
            found.formats.append(format.title)
            for part in format.read(source):
                part.name = file.name
                boxes += len(part.boxes)
                limits.check(boxes, limits.BOXES, "boxes", file.name)
                check_and_convert(part, box_format)
                part.where = str  # lets go of the file's bytes
                found.parts.append(part)
        elif class_names.recognises(source):
            found.names[file.name] = class_names.read(source)
        else:
            found.refusals[file.name] = _refusal(source).with_traceback(None)
        done += file.size
    return found


def _shared_steps(paths: list[str]) -> list[str]:
    levels = zip(*(path.split("/") for path in paths), strict=False)
    return [steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, levels)]


def _name_classes(found: _Found, given: "Sources | None", notices: list[str]) -> None:
    """Names that are given apply to every numbered class; those found, to the nearest files."""
    lists = found.names
    if given is not None:
        lists = {file.name: class_names.read(Source(file)) for file in gather(given)}

    @cache
    def nearest(folder: str) -> str:
        return max(lists, key=lambda name: len(_shared_steps([folder, name])))

    for part in found.parts if lists else ():
        classes = part.classes
        if classes and classes.numbered and (given is not None or part.takes_names):
            file = nearest(split_name(part.name)[0])
            part.classes = classes._replace(names=lists[file])
            if not lists[file].keys() >= set(np.unique(classes.labels).tolist()):
                notices.append(f"{file} has no name for some classes, which keep their numbers.")


def _size_finder(photos: Photos, known: list[ImageInfo], default: Size | None) -> SizeFinder:
    @cache
    def index() -> NameIndex[ImageInfo]:
        return NameIndex((i for i in known if i.width), lambda i: [*image_names(i), str(i.id)])

    def size_of(image: ImageInfo) -> Size | None:
        if size := photos.size(image) or default:
            return size
        twin = index().find(image)
        return (twin.width, twin.height) if twin and twin.width and twin.height else None

    return size_of


def _sides(parts: list[Part], kind: Kind | None, notices: list[str]) -> dict[Kind, list[Part]]:
    """Files with scores are candidates. Empty files join the files that share their folder."""
    side_of: dict[Part, Kind] = {
        part: "truth" if part.scores is None else "candidates"
        for part in parts
        if not part.undecided
    }
    by_folder = {split_name(part.name)[0]: side for part, side in side_of.items()}
    usual: Kind = "truth" if set(side_of.values()) == {"truth"} else "candidates"
    sides: dict[Kind, list[Part]] = {}
    for part in parts:
        side = side_of.get(part) or by_folder.get(split_name(part.name)[0], usual)
        sides.setdefault(side, []).append(part)
    if kind is None or not parts:
        return sides
    if kind not in sides and side_of:
        notices.append(SCORES_MADE_UP if kind == "candidates" else SCORES_IGNORED)
    return {kind: sides.get(kind, parts)}


def _title(parts: list[Part]) -> str:
    files = list(dict.fromkeys(part.name for part in parts))
    return "/".join(_shared_steps(files)) or some_of(files, most=1)


def _check_options(kind: Any, box_format: Any, *sizes: Any) -> None:
    if kind not in (None, "candidates", "truth"):
        raise InputError(f'kind must be "candidates" or "truth", not {kind!r}.')
    if box_format not in (None, *BOX_FORMATS):
        raise InputError(f"box_format must be one of {', '.join(BOX_FORMATS)}, not {box_format!r}.")
    for size in sizes:
        if size is not None and (np.shape(size) != (2,) or not all(1 <= s < 2**31 for s in size)):
            raise InputError(f"A size must be a width and a height in pixels, not {size!r}.")


def load(
    source: Sources,
    *,
    kind: Kind | None = None,
    box_format: str | None = None,
    images: "Sources | Photos | None" = None,
    image_size: Size | None = None,
    sizes: Iterable[ImageInfo] = (),
    names: "Sources | None" = None,
    head: str | None = None,
    input_size: Size | None = None,
    progress: Progress | None = None,
) -> Loaded:
    """Everything in a file, a folder, a zip, a `NamedFile` or a list of these.

    kind: take only candidates or only ground truth, converting if there is only the other.
    box_format: one of `BOX_FORMATS`, for files that leave their convention open.
    images, image_size, sizes: photos, one (width, height) for all, or another set's images.
        They turn normalised boxes and raw heads into the pixels of the image.
    names: a data.yaml or a names file.
    head, input_size: a raw head's family and its model's (width, height), if not the usual.
    progress: called with the share that is done, and a few words.
    """
    _check_options(kind, box_format, image_size, input_size)
    files = gather(source)
    others = [file for file in files if not is_photo(file.name)]
    with np.errstate(all="ignore"):  # overflows end as infinities, which are refused by line
        found = _read_files(others, box_format, progress, head=head, input_size=input_size)
    parts = found.parts
    photos = Photos(
        [file for file in files if is_photo(file.name)]
        + list(() if images is None else find_photos(images).files)
        + [photo for part in parts for photo in part.photos]
    )

    notices = [notice for part in parts for notice in part.notices]
    if found.refusals and not parts:
        raise next(iter(found.refusals.values()))
    if found.refusals:
        skipped, reason = list(found.refusals), next(iter(found.refusals.values()))
        notices.append(f"Skipped {some_of(skipped)}. {reason}")
    if not parts and found.names:
        raise InputError(
            f"{some_of(list(found.names))} holds class names but no boxes."
            " Open it together with the label files."
        )
    if not parts and not len(photos):
        raise InputError("There are no files here to read.")

    _name_classes(found, names, notices)
    known = [*sizes, *(image for part in parts for image in part.images)]
    size_of = _size_finder(photos, known, image_size)
    sets = {
        side: merge(members, side == "candidates", size_of, _title(members), notices)
        for side, members in _sides(parts, kind, notices).items()
    }
    if image_size:
        width, height = image_size
        for side, dataset in sets.items():
            sized = (
                i if i.width else replace(i, width=width, height=height) for i in dataset.images
            )
            sets[side] = replace(dataset, images=tuple(sized))
    scenes = [part.scene for part in parts if part.scene]
    if progress:
        progress(1.0, "Done")
    return Loaded(
        sets.get("candidates"),
        sets.get("truth"),
        photos,
        scenes[0] if len(scenes) == len(found.formats) == 1 else None,
        tuple(dict.fromkeys(notices)),
        tuple(dict.fromkeys(found.formats)),
    )


def read(source: Sources, **options: Any) -> Dataset[Any]:
    """The candidates in `source`, or else its ground truth. Takes the options of `load`.

    Notices go to the `nms_core` logger.
    """
    loaded = load(source, **options)
    for notice in loaded.notices:
        logging.getLogger("nms_core").warning(notice)
    return loaded.dataset
