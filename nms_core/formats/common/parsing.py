"""Give each file to the format that knows it, and settle one reading for each folder."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from nms_core.formats import coco, yolo
from nms_core.formats.common import declarations, jsonfile, limits, xmlfile
from nms_core.formats.common.boxes import check_and_convert, settle_format
from nms_core.formats.common.files import ZIP_MAGIC, File, shared_steps, siblings_name, split_name
from nms_core.formats.common.parsed import Parsed
from nms_core.formats.common.questions import UnclearReading
from nms_core.formats.common.rows import unnamed_opening
from nms_core.formats.common.source import Declared, Format, Source
from nms_core.formats.registry import FORMATS
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

Progress = Callable[[float, str], object]
Answers = Mapping[str, Mapping[str, str]]

_NUMBERS_IN_A_ROW = re.compile(r"(?:(?<![\w.])-?\d[\d.]*\W+){3}")
_BOX_FORMAT_UNUSED = "--box-format was not applied to files that state their own convention."


@dataclass
class ParsedFiles:
    files: list[Parsed] = field(default_factory=list)
    declared: list[Declared] = field(default_factory=list)
    formats: dict[str, str] = field(default_factory=dict)  # by file
    refusals: dict[str, InputError] = field(default_factory=dict)  # by file


def _refusal(source: Source) -> tuple[InputError, bool]:
    """Why no format knows this file, and whether it may hold boxes all the same."""
    name = source.name
    if source.is_blank:
        return InputError(f"{name} is empty."), False
    if source.suffix in (".xlsx", ".xls", ".ods"):
        return InputError(f"{name} is a spreadsheet. Save it as CSV."), False
    if source.suffix in (".pkl", ".pickle", ".pt", ".pth") or source.opening.startswith(b"\x80"):
        advice = "Save the boxes with numpy.savez, or as JSON or CSV."
        return InputError(
            f"{name} is a pickle, which could run code and is never opened. {advice}"
        ), False
    if source.opening.startswith(ZIP_MAGIC):
        return InputError(f"{name} is a zip within a folder or a zip. Open it by itself."), False
    if source.opening_text.startswith("```"):
        return InputError(f"{name}, line 1: remove the code fence (```) around the text."), True
    try:
        if source.suffix == ".json" and source.opening_text.lstrip().startswith(("[", "{")):
            jsonfile.check_syntax(source)
        elif source.suffix == ".xml" and xmlfile.root_tag(source):
            xmlfile.parse(source)
    except InputError as error:
        return error, True
    if opening := unnamed_opening(source):
        doubt = "is a table in an unknown format."
        return UnclearReading([name], doubt, table=opening.preview(name)), not opening.header
    known = ", ".join(format.title for format in FORMATS)
    unknown = f"{name} is in an unknown format. The known ones are {known}."
    is_text = source.suffix == ".txt" and not source.stem.lower().startswith(("readme", "licen"))
    return InputError(unknown), is_text and bool(
        _NUMBERS_IN_A_ROW.match(source.first_lines[0] + " ")
    )


def _holds_nothing(source: Source) -> bool:
    return source.is_blank or (source.file.size < 99 and source.opening.split() == [b"[]"])


def _above(found: ParsedFiles, name: str) -> Declared:
    """What the nearest YAML file in or above a file's folder says of its rows."""
    stating = [d for d in found.declared if d.keypoints or d.task]
    above = [d for d in stating if name.startswith(d.file.rpartition("/")[0])]
    return max(above, key=lambda d: (d.file.count("/"), bool(d.keypoints)), default=Declared())


class _FileParser:
    def __init__(self, found: ParsedFiles, answers: Answers, options: dict[str, Any]) -> None:
        self.found, self.answers, self.options = found, answers, options
        self.boxes = 0
        self.blank: list[Source] = []
        self.doubtful: list[str] = []  # unknown files that may hold boxes
        self.unsettled: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
        self.open: dict[tuple[str, str | None], list[Parsed]] = defaultdict(list)

    def _options(self, name: str) -> dict[str, Any]:
        if not self.answers:
            return self.options
        answers = [self.answers.get(key, {}) for key in (siblings_name(name), name)]
        return {**self.options, **answers[0], **answers[1]}

    def read(self, file: File, report: Callable[[float], None]) -> None:
        source = jsonfile.as_one_document(Source(file, report, **self._options(file.name)))
        if _holds_nothing(source):
            self.blank.append(source)
        elif format := next((format for format in FORMATS if format.recognises(source)), None):
            self._read_as(format, source)
        elif declarations.recognises(source):
            self.found.declared.append(declarations.read(source))
        else:
            error, may_hold_boxes = _refusal(source)
            self.found.refusals[file.name] = error.with_traceback(None)
            self.doubtful += [file.name] if may_hold_boxes else []

    def _read_as(self, format: Format, source: Source) -> None:
        self.found.formats[source.name] = format.title
        if format.settle:
            alike = source.folder, source.suffix, source.columns, source.instances
            self.unsettled[format, source.name.rpartition("/")[0] + "/", alike] += format.read(
                source
            )
        else:
            for parsed in format.read(source):
                parsed.name = source.name
                self._add(parsed)

    def _add(self, parsed: Parsed) -> None:
        self.boxes += len(parsed.boxes)
        limits.check(self.boxes, limits.BOXES, "boxes", parsed.name)
        self.found.files.append(parsed)
        asked = self._options(parsed.name)["box_format"]
        if parsed.box_format is None:
            self.open[siblings_name(parsed.name), asked].append(parsed)
            return
        if asked not in (None, parsed.box_format):
            parsed.notices.append(_BOX_FORMAT_UNUSED)
        _finish(parsed)

    def settle(self) -> None:
        found = self.found
        read_alike = set(map(siblings_name, found.formats))
        for name in self.doubtful:  # among label files, skipping one would lose its image
            if siblings_name(name) in read_alike:
                raise found.refusals[name]
        while self.unsettled:
            key = next(iter(self.unsettled))
            for parsed in key[0].settle(self.unsettled.pop(key), _above(found, key[1])):
                self._add(parsed)
        for (_, asked), files in self.open.items():
            settle_format(files, asked)
            for parsed in files:
                _finish(parsed)
        self._add_blanks()

    def _add_blanks(self) -> None:
        """Among files that each describe one image, an empty one is an image with nothing in it."""
        found, models = self.found, {}
        for parsed in found.files if self.blank else ():
            if [image.id for image in parsed.images] == [split_name(parsed.name)[1]]:
                models[siblings_name(parsed.name)] = parsed
        only_yolo = set(found.formats.values()) <= {yolo.FORMAT.title}
        for source in self.blank:
            model = models.get(siblings_name(source.name))
            if source.is_blank and not (model or (only_yolo and source.suffix == ".txt")):
                found.refusals[source.name] = _refusal(source)[0]
                continue
            parsed = Parsed.empty(source.stem)
            parsed.name, parsed.undecided = source.name, True
            if model:
                parsed.scope, parsed.normalised = model.scope, model.normalised
            elif source.is_blank:
                parsed.scope, parsed.normalised = source.folder, True
                found.formats[source.name] = yolo.FORMAT.title
            else:
                parsed.images, parsed.scores, parsed.undecided = [], np.empty(0), False
                found.formats[source.name] = coco.RESULTS.title
            found.files.append(parsed)


def _finish(parsed: Parsed) -> None:
    if not parsed.checked:
        check_and_convert(parsed)
    if not parsed.outlines:
        parsed.where = str  # lets go of the file's bytes


def parse_files(
    files: list[File],
    declared: list[Declared],
    answers: Answers,
    progress: Progress | None,
    **options: Any,
) -> ParsedFiles:
    """`declared` are the class names and shapes that were given apart from the files."""
    found = ParsedFiles(declared=[d._replace(file=d.file.rpartition("/")[2]) for d in declared])
    parser = _FileParser(found, answers, options)
    total, done, reported = sum(file.size for file in files) or 1, 0, -1.0

    def report(fraction: float) -> None:
        nonlocal reported
        share = (done + fraction * file.size) / total
        if progress and reported + 0.01 <= share <= 1:
            progress(reported := share, f"Reading {file.name}")

    with np.errstate(all="ignore"):  # overflows end as infinities, which are refused by line
        for file in files:
            report(0)
            parser.read(file, report)
            done += file.size
        parser.settle()
    order = {file.name: at for at, file in enumerate(files)}
    found.files.sort(key=lambda parsed: order[parsed.name])
    return found


def notices_of(found: ParsedFiles, has_photos: bool) -> list[str]:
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


def name_classes(found: ParsedFiles, given: list[Declared], notices: list[str]) -> None:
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
