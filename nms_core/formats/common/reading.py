"""From paths, folders, zips and uploads to candidates, ground truth and photos."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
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
from nms_core.formats.common.naming import telling_apart
from nms_core.formats.common.parsed import Parsed, Size
from nms_core.formats.common.parsing import Answers, ParsedFiles, Progress, parse_files
from nms_core.formats.common.photos import NameIndex, Photos, find_photos, image_names, is_photo
from nms_core.formats.common.questions import TablePreview, UnclearReading
from nms_core.formats.common.source import Declared, Source
from nms_core.formats.common.units import SizeFinder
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


def _masks_among(pictures: list[File], must_be_named: bool, kind: Kind | None) -> list[File]:
    """Those named as masks; or else any that look it, in colour only if given as ground truth."""
    alike = defaultdict(list)
    for file in pictures:
        if split_name(file.name)[2] == ".png":
            alike[png_masks.is_named_as_mask(file.name), siblings_name(file.name)].append(file)
    named = must_be_named or any(is_named for is_named, _ in alike)
    groups = [files for (is_named, _), files in alike.items() if is_named == named]
    if not named and kind != "truth":
        groups = [files for files in groups if not png_masks.is_in_colour(files[0])]
    return [file for files in groups if png_masks.look_like_masks(files) for file in files]


def _parse(
    files: list[File], kind: Kind | None, parse: "partial[Found]"
) -> tuple[ParsedFiles, list[File]]:
    """The boxes and the photos. Masks are read where no other file gives ground truth."""
    pictures, others = _sort_out(files)
    found = parse(others)
    masks = _masks_among(pictures, bool(found.files), kind)
    has_truth = any(parsed.scores is None and not parsed.undecided for parsed in found.files)
    if masks and not has_truth and kind != "candidates":
        more = parse(masks)
        found.files += more.files
        found.formats |= more.formats
    not_photos = {file.name for file in masks}
    return found, [file for file in pictures if file.name not in not_photos]


def _notices(found: ParsedFiles, has_photos: bool) -> list[str]:
    """Raises where there is nothing to go on with."""
    notices = [notice for parsed in found.files for notice in parsed.notices]
    if found.refusals and not found.files:
        raise next(iter(found.refusals.values()))
    if found.refusals:
        skipped, reason = list(found.refusals), next(iter(found.refusals.values()))
        notices.append(f"Skipped {some_of(skipped)}. {reason}")
    if not found.files and found.declared:
        raise InputError(
            f"{some_of([each.file for each in found.declared])} holds class names but no boxes."
            " Open it together with the label files."
        )
    if not found.files and not has_photos:
        raise InputError("There are no files here to read.")
    for parsed in found.files:
        if parsed.left_out and not any(len(other.boxes) for other in found.files):
            raise InputError(f"{parsed.name} holds only {parsed.left_out}, which are not read.")
        if parsed.left_out:
            notices.append(f"Some shapes were left out: {parsed.left_out}.")
    return notices


def _name_classes(found: ParsedFiles, given: list[Declared], notices: list[str]) -> None:
    """Names that are given apply to every numbered class; those found, to the nearest files."""
    lists = {each.file: each.names for each in given or found.declared if each.names is not None}

    @cache
    def nearest(folder: str) -> str:
        return max(lists, key=lambda name: len(shared_steps([folder, name])))

    for parsed in found.files if lists else ():
        classes = parsed.classes
        if classes and classes.numbered and (given or parsed.takes_names):
            file = nearest(split_name(parsed.name)[0])
            parsed.classes = classes._replace(names=lists[file])
            if not lists[file].keys() >= set(np.unique(classes.labels).tolist()):
                notices.append(f"{file} has no name for some classes, which keep their numbers.")


def _name_after_photo(files: list[Parsed], photos: Photos, others: list[ImageInfo]) -> None:
    """One photo and one unnamed list of boxes belong together."""
    if len(photos) != 1 or len(files) != 1 or len(files[0].images) != 1:
        return
    [image], [photo] = files[0].images, photos.files
    elsewhere = len(others) > 1 or any(i.file_name and not photos.find(i) for i in others)
    unnamed = image.id == split_name(files[0].name)[1] and not image.file_name
    if unnamed and not elsewhere and not photos.find(image):
        files[0].images = [replace(image, file_name=photo.name.rpartition("/")[2])]


def _size_finder(photos: Photos, known: list[ImageInfo], default: Size | None) -> SizeFinder:
    @cache
    def index() -> NameIndex[ImageInfo]:
        return NameIndex((i for i in known if i.width), lambda i: [*image_names(i), str(i.id)])

    if not len(photos) and (default or not any(image.width for image in known)):
        return lambda image: default

    def size_of(image: ImageInfo) -> Size | None:
        if size := photos.size(image) or default:
            return size
        twin = index().find(image)
        return (twin.width, twin.height) if twin and twin.width and twin.height else None

    return size_of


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


def _place(files: list[Parsed], side: Kind, given: list[list[File]]) -> None:
    """Say where each file came from, and within what its images' ids are unique."""
    given_as = {file.name: own for own in given for file in own}
    roots = {id(own): "/".join(shared_steps(file.name for file in own)) for own in given}
    origins = [roots[id(given_as[parsed.name])] for parsed in files]
    if len(set(origins)) == 1:  # one folder: what lies directly in it
        depth = len(shared_steps(parsed.name for parsed in files)) + 1
        origins = ["/".join(parsed.name.split("/")[:depth]) for parsed in files]
    titles = telling_apart(set(origins))
    for parsed, origin in zip(files, origins, strict=True):
        parsed.origin = titles[origin]
        if parsed.scope is None:
            folder = split_name(parsed.name)[0]
            numbered = all(isinstance(i.id, int) and not i.file_name for i in parsed.images)
            named = any(image.file_name for image in parsed.images)
            if side == "truth":
                parsed.scope = parsed.name if numbered else folder
            elif len(given_as[parsed.name]) > 1 and not named:
                parsed.scope = folder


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
    shapes = items.boxes if items.corners is None else items.corners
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
        notices = _notices(found, bool(own_photos or len(added)))
    except UnclearReading as error:
        photos = Photos(f for f in _sort_out(files)[0] if f.name not in error.files) + added
        _illustrate(error, files, photos, **chosen, image_size=image_size, sizes=sizes)
        error.flag_prefix = "--truth-" if kind == "truth" else "--"
        raise
    embedded = [photo for parsed in found.files for photo in parsed.photos]
    photos = Photos([*own_photos, *added.files, *embedded])

    _name_classes(found, given, notices)
    sides = _sides(found.files, kind, notices)
    known = [*sizes, *(image for parsed in found.files for image in parsed.images)]
    size_of, sets = _size_finder(photos, known, image_size), {}
    for side, members in sides.items():
        _name_after_photo(members, photos, sizes)
        _place(members, side, each)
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
