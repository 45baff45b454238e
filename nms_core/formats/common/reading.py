"""From paths, folders, zips and uploads to candidates, ground truth and photos."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from nms_core.formats import arrays, objects, png_masks
from nms_core.formats.common import declarations
from nms_core.formats.common.boxes import BOX_FORMATS
from nms_core.formats.common.files import (
    File,
    NamedFile,
    Sources,
    gather,
    gather_each,
    one_by_one,
    shared_steps,
    siblings_name,
    split_name,
)
from nms_core.formats.common.merge import merge
from nms_core.formats.common.naming import name_after_photo, set_origins
from nms_core.formats.common.parsed import Parsed, Size
from nms_core.formats.common.parsing import (
    Answers,
    ParsedFiles,
    Progress,
    name_classes,
    notices_of,
    parse_files,
)
from nms_core.formats.common.photos import Photos, find_photos, is_photo
from nms_core.formats.common.questions import TablePreview, UnclearReading
from nms_core.formats.common.source import Source
from nms_core.formats.common.units import size_finder
from nms_core.model import Dataset, Detections, GroundTruth, ImageInfo, Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

Kind = Literal["candidates", "truth"]

SCORES_MADE_UP = "These boxes have no scores, so each was given a score of 1."
SCORES_IGNORED = "These boxes have scores, which are ignored in ground truth."
_PREVIEW_BOXES = 50


@dataclass(frozen=True)
class Loaded:
    candidates: Dataset[Detections] | None
    truth: Dataset[GroundTruth] | None
    photos: Photos
    scene: Scene | None = None
    notices: tuple[str, ...] = ()  # plain text that may hold users' names
    formats: tuple[str, ...] = ()
    readings: tuple[str, ...] = ()  # how each file or folder was understood, in sentences
    table: TablePreview | None = None  # the first table, whose columns can be named otherwise

    @property
    def dataset(self) -> Dataset[Any]:
        """The candidates, or else the ground truth."""
        dataset = self.truth if self.candidates is None else self.candidates
        if dataset is None:
            raise InputError("There are only photos here, and no file of boxes.")
        return dataset


def _check_options(sizes: Iterable[Any], **chosen: Any) -> None:
    choices = {
        "kind": ("candidates", "truth"),
        "box_format": BOX_FORMATS,
        "instances": png_masks.INSTANCES,
        "sources": ("files",),
    }
    for keyword, value in chosen.items():
        if value not in (None, *choices[keyword]):
            raise InputError(
                f"{keyword} must be one of {', '.join(choices[keyword])}, not {value!r}."
            )
    for size in sizes:
        if size is not None and (np.shape(size) != (2,) or not all(1 <= s < 2**31 for s in size)):
            raise InputError(f"A size must be a width and a height in pixels, not {size!r}.")


def _sort_out(files: list[File]) -> tuple[list[File], list[File]]:
    """Pictures, and the rest without Ultralytics' caches."""
    pictures = [file for file in files if is_photo(file.name)]
    stems = {split_name(file.name)[:2] for file in pictures}
    others = [file for file in files if not is_photo(file.name)]
    kept = [file for file in others if not arrays.is_cache(file, stems)]
    return pictures, kept if kept or pictures else others


def _parse(
    files: list[File], kind: Kind | None, parse: "partial[ParsedFiles]"
) -> tuple[ParsedFiles, list[File]]:
    """The boxes and the photos. Masks are read where no other file gives ground truth."""
    pictures, others = _sort_out(files)
    found = parse(others)
    masks = png_masks.masks_among(pictures, bool(found.files), kind)
    has_truth = any(parsed.scores is None and not parsed.undecided for parsed in found.files)
    if masks and not has_truth and kind != "candidates":
        more = parse(masks)
        found.files += more.files
        found.formats |= more.formats
    not_photos = {file.name for file in masks}
    return found, [file for file in pictures if file.name not in not_photos]


def _sides(files: list[Parsed], kind: Kind | None, notices: list[str]) -> dict[Kind, list[Parsed]]:
    """Files with scores are candidates. Empty files join the files that share their folder."""
    side_of: dict[Parsed, Kind] = {
        parsed: "truth" if parsed.scores is None else "candidates"
        for parsed in files
        if not parsed.undecided
    }
    by_folder = {split_name(parsed.name)[0]: side for parsed, side in side_of.items()}
    usual: Kind = "truth" if set(side_of.values()) == {"truth"} else "candidates"
    sides: dict[Kind, list[Parsed]] = {}
    for parsed in files:
        side = side_of.get(parsed) or by_folder.get(split_name(parsed.name)[0], usual)
        sides.setdefault(side, []).append(parsed)
    if kind is None or not files:
        return sides
    if kind not in sides and side_of:
        notices.append(SCORES_MADE_UP if kind == "candidates" else SCORES_IGNORED)
    return {kind: sides.get(kind, files)}


def _title(names: Iterable[str]) -> str:
    files = list(dict.fromkeys(names))
    return "/".join(shared_steps(files)) or some_of(files, most=1)


def _readings(found: ParsedFiles, used: Iterable[Parsed]) -> tuple[str, ...]:
    alike = defaultdict(list)
    for parsed in used:
        if len(parsed.boxes):
            alike[found.formats[parsed.name], parsed.reading].append(parsed.name)
    return tuple(
        f"{_title(names)} was read as {format}{': ' if reading else ''}{reading}."
        for (format, reading), names in alike.items()
    )


def _sized(dataset: Dataset[Any], size: Size | None) -> Dataset[Any]:
    if size is None:
        return dataset
    images = (i if i.width else replace(i, width=size[0], height=size[1]) for i in dataset.images)
    return replace(dataset, images=tuple(images))


def _preview(file: File, **keywords: Any) -> Dataset[Any] | None:
    try:
        dataset = load(NamedFile(file.name, file.read()), **keywords).dataset
    except InputError:
        return None
    if not len(dataset.items):
        return None
    at = int(np.diff(dataset.offsets).astype(bool).argmax())
    items = dataset[at].take(slice(_PREVIEW_BOXES))
    offsets = np.array([0, len(items)])
    return replace(dataset, images=dataset.images[at : at + 1], offsets=offsets, items=items)


def _illustrate(error: UnclearReading, files: list[File], photos: Photos, **keywords: Any) -> None:
    """Let each reading show itself, on an image that has a photo if there is one."""
    asked = set(error.files)
    about = [file for file in files if file.name in asked]
    shown = next((f for f in about if photos.find(ImageInfo(split_name(f.name)[1]))), about[0])
    error.photos = photos
    for reading in error.readings:
        chosen = {"kind": "truth"} if "instances" in reading.options else {}
        reading.preview = partial(
            _preview, shown, **{**keywords, **chosen, **reading.options}, images=photos
        )


def _from_memory(dataset: Dataset[Any], kind: Kind | None, photos: Photos) -> Loaded:
    if isinstance(dataset.items, Detections) and kind != "truth":
        return Loaded(dataset, None, photos)
    if not isinstance(dataset.items, Detections) and kind != "candidates":
        return Loaded(None, dataset, photos)
    items = dataset.items
    shared = {key: vars(items)[key] for key in ("labels", "masks", "class_names", "numbered")}
    shapes = items.coordinates
    if kind == "truth":
        truth = replace(dataset, items=GroundTruth(shapes, **shared))
        return Loaded(None, truth, photos, notices=(SCORES_IGNORED,))
    candidates = replace(dataset, items=Detections(shapes, np.ones(len(items)), **shared))
    return Loaded(candidates, None, photos, notices=(SCORES_MADE_UP,))


def load(
    source: Any,
    *,
    kind: Kind | None = None,
    box_format: str | None = None,
    columns: str | None = None,
    instances: str | None = None,
    answers: Answers | None = None,
    sources: str | None = None,
    images: "Sources | Photos | None" = None,
    image_size: Size | None = None,
    sizes: Iterable[ImageInfo] = (),
    names: "Sources | None" = None,
    head: str | None = None,
    input_size: Size | None = None,
    progress: Progress | None = None,
) -> Loaded:
    """Everything in a file, a folder, a zip, a `NamedFile`, a list of these, or objects in memory.

    kind: take only candidates or only ground truth, converting if there is only the other.
    box_format: one of `BOX_FORMATS`, for files that leave their convention open.
    columns: what a table's columns hold, as in "class,score,x1,y1,x2,y2" or "score=quality".
    instances: "values" or "regions", for PNG masks that mark several regions with one value.
    answers: any of those three for some files alone, by the `name` of an `UnclearReading`.
    sources: "files" where each file or folder is one model's view of the same images.
    images, image_size, sizes: photos, one (width, height) for all, or another set's images.
        They turn normalised boxes and raw heads into the pixels of the image.
    names: a data.yaml or a names file.
    head, input_size: a raw head's family and its model's (width, height), if not the usual.
    progress: called with the share that is done, and a few words.
    """
    chosen = {"box_format": box_format, "instances": instances}
    _check_options((image_size, input_size), kind=kind, sources=sources, **chosen)
    added = Photos() if images is None else find_photos(images)
    source, sizes = objects.opened(source, kind), list(sizes)
    if isinstance(source, Dataset):
        return _from_memory(_sized(source, image_size), kind, added)

    chosen |= {"columns": columns}
    given = [declarations.read(Source(file)) for file in (() if names is None else gather(names))]
    each = gather_each(source)
    files = [file for own in each for file in own]
    options: dict[str, Any] = {**chosen, "head": head, "input_size": input_size}
    parse = partial(
        parse_files, declared=given, answers=answers or {}, progress=progress, **options
    )
    try:
        found, own_photos = _parse(files, kind, parse)
        notices = notices_of(found, bool(own_photos or len(added)))
    except UnclearReading as error:
        photos = Photos(f for f in _sort_out(files)[0] if f.name not in error.files) + added
        _illustrate(error, files, photos, **chosen, image_size=image_size, sizes=sizes)
        error.flag_prefix = "--truth-" if kind == "truth" else "--"
        raise
    embedded = [photo for parsed in found.files for photo in parsed.photos]
    photos = Photos([*own_photos, *added.files, *embedded])

    name_classes(found, given, notices)
    sides = _sides(found.files, kind, notices)
    known = [*sizes, *(image for parsed in found.files for image in parsed.images)]
    size_of, sets = size_finder(photos, known, image_size), {}
    for side, members in sides.items():
        name_after_photo(members, photos, sizes)
        set_origins(members, side, each)
        title, scored = _title(parsed.name for parsed in members), side == "candidates"
        dataset = merge(members, scored, size_of, title, scored and sources == "files", notices)
        sets[side] = _sized(dataset, image_size)
    used = [parsed for members in sides.values() for parsed in members]
    tables = [parsed.table for parsed in used if parsed.table]
    if len(tables) > 1 and len({siblings_name(table.name) for table in tables}) == 1:
        tables = [tables[0]._replace(name=siblings_name(tables[0].name))]
    scenes = [parsed.scene for parsed in found.files if parsed.scene]
    if progress:
        progress(1.0, "Done")
    return Loaded(
        sets.get("candidates"),
        sets.get("truth"),
        photos,
        scenes[0] if len(scenes) == len(found.formats) == 1 else None,
        tuple(dict.fromkeys(notices)),
        tuple(dict.fromkeys(found.formats.values())),
        _readings(found, used),
        tables[0] if tables else None,
    )


def load_apart(sources: Sources, **options: Any) -> list[Loaded]:
    """Each file, folder or zip by itself, as for comparing models. Takes the options of `load`."""
    return [load(source, **options) for source in one_by_one(sources)]


def read(source: Any, **options: Any) -> Dataset[Any]:
    """The candidates in `source`, or else its ground truth. Takes the options of `load`.

    Notices go to the `nms_core` logger.
    """
    loaded = load(source, **options)
    for notice in loaded.notices:
        logging.getLogger("nms_core").warning(notice)
    return loaded.dataset
