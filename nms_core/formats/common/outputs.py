"""Every file that the product writes: checked before the work, and replaced in one step."""

import os
import shutil
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import TypeAlias
from uuid import uuid4

from nms_core.formats.common.photos import is_photo
from nms_core.model.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

# What a later reading of a folder would take for more boxes.
_READ_AS_BOXES = {".csv", ".tsv", ".json", ".txt", ".xml", ".npy", ".npz"}


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _same_file(first: Path, second: Path) -> bool:
    return first == second or (first.exists() and second.exists() and first.samefile(second))


def _is_stream(path: PathLike) -> bool:
    """A device or a pipe, such as /dev/stdout, which is written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _check_writable(output: PathLike) -> None:
    target = _real(output)
    if target.is_dir():
        cause = "it is a folder"
    elif not target.parent.is_dir():
        cause = f"there is no folder {Path(output).parent}"
    elif not os.access(target.parent, os.W_OK | os.X_OK):
        cause = "its folder is read-only"
    elif target.exists() and not os.access(target, os.W_OK):
        cause = "it is read-only"
    else:
        return
    raise InputError(f"{output} cannot be written: {cause}.")


def _check_apart(output: PathLike, given: PathLike) -> None:
    if _same_file(_real(output), _real(given)):
        raise InputError(f"{output} is an input, and would be lost. Choose another name.")
    # A link in the folder is read as one of its files, wherever it leads.
    places = _real(output), _real(Path(output).parent) / Path(output).name
    inside = any(place.is_relative_to(_real(given)) for place in places)
    if inside and Path(output).suffix.lower() in _READ_AS_BOXES:
        raise InputError(
            f"{output} lies in the input folder {given}, where it would replace an input or be"
            " read as one next time. Choose a place outside that folder."
        )


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None] = (),
    photos: Iterable[PathLike | None] = (),
) -> None:
    """Refuse outputs that cannot be written or that would cost a file. Call before any work.

    inputs: the files and folders that boxes, models or settings are read from.
    photos: files and folders that only photos are taken from, so that results may lie there.
    """
    wanted = [output for output in outputs if output is not None and not _is_stream(output)]
    read = [given for given in inputs if given]
    pictured = [given for given in photos if given]
    for output in wanted:
        _check_writable(output)
        for given in read + [file for file in pictured if Path(file).is_file()]:
            _check_apart(output, given)
        _check_no_photo_is_lost(output, read + pictured)
    for first, second in combinations(wanted, 2):
        if _same_file(_real(first), _real(second)):
            raise InputError(f"{second} is named for two outputs. Give each a file of its own.")


def _check_no_photo_is_lost(output: PathLike, folders: list[PathLike]) -> None:
    target = _real(output)
    for folder in folders:
        if target.is_relative_to(_real(folder)) and target.exists() and is_photo(target.name):
            raise InputError(
                f"{output} is a photo of the input folder {folder}, and would be lost."
                " Choose another name."
            )


def write_file(path: PathLike, content: str | bytes | Iterable[bytes]) -> None:
    """Text is written as UTF-8. Whatever fails, an earlier file at `path` stays whole."""
    content = content.encode() if isinstance(content, str) else content
    chunks = [content] if isinstance(content, bytes) else content
    try:
        if _is_stream(path):
            with open(path, "wb") as stream:
                stream.writelines(chunks)
        else:
            _check_writable(path)
            _replace(_real(path), chunks)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _draft_of(target: Path) -> Path:
    """Hidden, so that no reader of the folder takes it."""
    return target.with_name(f".{uuid4().hex}.part")


def _replace(target: Path, chunks: Iterable[bytes]) -> None:
    draft = _draft_of(target)
    try:
        with draft.open("xb") as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_folder(output: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a folder of results that is not new, or that a later run would read as input."""
    target = _real(output)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{output} exists already. Name a new or empty folder.")
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"{output} cannot be made: its own folder is missing or read-only.")
    for given in filter(None, inputs):
        if target.is_relative_to(_real(given)):
            raise InputError(f"{output} lies in the input folder {given}. Choose another place.")


def write_folder(path: PathLike, files: Mapping[str, bytes]) -> None:
    """A new folder of files, which appears whole or not at all."""
    check_folder(path)
    target = _real(path)
    draft = _draft_of(target)
    try:
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
