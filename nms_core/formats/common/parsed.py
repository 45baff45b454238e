"""What a format makes of one file, before files are put together."""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nms_core.formats.common.files import File
from nms_core.formats.common.questions import TablePreview
from nms_core.model import ImageInfo, Scene
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.masks import Masks

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:\.0*|,0+)?")

Size = tuple[int, int]  # width, height


class Labels(NamedTuple):
    labels: Ints
    names: dict[int, str]
    numbered: bool = True
    respelled: tuple[str, ...] = ()  # a phrase for each spelling that was taken for another


@dataclass(eq=False)
class Parsed:
    """Boxes as the file has them. Without scores they are ground truth."""

    images: list[ImageInfo]
    boxes: Floats  # n × 4, or n × 4 × 2 for the corners of rotated boxes
    where: Callable[[int], str]  # the file, line and column of a row
    box_format: str | None = "xyxy"  # None where the file leaves it open
    image_of: Ints | None = None  # for each row; None where all belong to the first image
    classes: Labels | None = None
    scores: Floats | None = None
    objectness: Floats | None = None
    sources: Labels | None = None  # the model, flip or tile of each row
    crowd: Flags | None = None
    ignored: Flags | None = None
    masks: Masks | None = None
    outlines: Sequence[Any] | None = None  # each row's polygons; masks once the size is known
    notices: list[str] = field(default_factory=list)
    reading: str = ""  # how the file was understood, where its format alone does not say
    left_out: str = ""  # what it holds that is not a box, such as "points and lines"

    box_choices: tuple[str, ...] = ("xyxy", "xywh", "cxcywh")  # where `box_format` is None
    corners_by_custom: bool = False  # an open convention means corners, if the numbers allow
    normalised: bool | None = None  # None: the numbers tell
    checked: bool = False  # the boxes are corners already, and known to be sound
    undecided: bool = False  # no boxes, so it may be candidates or ground truth
    takes_names: bool = False  # classes count from 0, as in a names file that lies nearby
    scope: str | None = None  # the folder or sequence within which its images' ids are unique
    to_image: Callable[[Floats, Size], Floats] | None = None  # from a model's input pixels
    photos: list[File] = field(default_factory=list)
    scene: Scene | None = None
    table: TablePreview | None = None
    name: str = ""  # the file's
    origin: str = ""  # the file or folder that was given, for telling models apart

    @classmethod
    def empty(cls, id: str) -> "Parsed":
        return cls([ImageInfo(id)], np.empty((0, 4)), str, undecided=True, normalised=False)

    @property
    def image_of_rows(self) -> Ints:
        return np.zeros(len(self.boxes), np.int64) if self.image_of is None else self.image_of

    @property
    def rotated(self) -> bool:
        return self.boxes.ndim == 3


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def number_or_text(value: Any) -> int | str:
    """7, 7.0 and "7" are one number. "007" is a name."""
    text = tidy(str(value))
    whole = _WHOLE_NUMBER.fullmatch(text.replace("−", "-"))
    return int(whole[1]) if whole else text


class Coder:
    """Numbers distinct values in the order of their first appearance, over any number of calls."""

    def __init__(self) -> None:
        self._codes: dict[Any, int] = defaultdict(itertools.count().__next__)

    def __call__(self, values: Iterable[Any]) -> Ints:
        return np.fromiter(map(self._codes.__getitem__, values), np.int64)

    @property
    def values(self) -> list[Any]:
        return list(self._codes)


def _usual_spellings(names: list[str], counts: Ints) -> dict[str, str]:
    """ "Dog", "DOG" and "dog." are one class. "a" and "A" are two, for detectors of letters."""
    words: dict[str, Counter[str]] = defaultdict(Counter)
    for name, count in zip(names, counts.tolist(), strict=True):
        word = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        words[word if sum(map(str.isalpha, word)) > 2 else name][name] += count
    usual = {}
    for uses in words.values():
        best = max(uses, key=lambda n: (uses[n], n.isascii(), -len(n), n.islower()))
        usual.update(dict.fromkeys(uses, best))
    return usual


def classes_from_codes(codes: Ints, values: Sequence[Any]) -> Labels:
    """Row i has the class `values[codes[i]]`: all numbers, or else all taken as names."""
    distinct = [number_or_text(value) for value in values]
    if all(isinstance(value, int) for value in distinct):
        return Labels(np.array(distinct, np.int64)[codes], {})
    texts = [str(value) or "unnamed" for value in distinct]
    usual = _usual_spellings(texts, np.bincount(codes, minlength=len(texts)))
    names = sorted(set(usual.values()))
    label_of = {name: label for label, name in enumerate(names)}
    labels = np.array([label_of[usual[text]] for text in texts], np.int64)
    respelled = tuple(f"{shown(old)} as {shown(new)}" for old, new in usual.items() if old != new)
    return Labels(labels[codes], dict(enumerate(names)), False, respelled)


def classes_of(values: Iterable[Any]) -> Labels:
    coder = Coder()
    return classes_from_codes(coder(values), coder.values)


def with_names(numbers: Labels, names: Labels) -> Labels:
    """Join a column of class numbers and one of names. Where they disagree, the names hold."""
    if names.numbered:
        return numbers
    distinct, first, group = np.unique(numbers.labels, return_index=True, return_inverse=True)
    name_of = names.labels[first]
    if not numbers.numbered or (name_of[group] != names.labels).any():
        return names
    texts = [names.names[label] for label in name_of.tolist()]
    return Labels(
        numbers.labels, dict(zip(distinct.tolist(), texts, strict=True)), True, names.respelled
    )


def named_classes(numbers: Sequence[int | None], names: Sequence[str | None]) -> Labels | None:
    """For formats that give each box a class number, a name or both."""
    known = {number: name for number, name in zip(numbers, names, strict=True) if name}
    known.pop(None, None)
    either = zip(names, numbers, strict=True)
    named = [name or known.get(number, number) for name, number in either]
    if None not in numbers:
        return with_names(classes_of(numbers), classes_of(named))
    return None if set(named) == {None} else classes_of("" if n is None else n for n in named)


def rows_of_class(classes: Labels | None, name: str) -> Flags | None:
    if classes is None:
        return None
    labels = [label for label, own in classes.names.items() if own.lower() == name.lower()]
    return np.isin(classes.labels, labels)


def box_array(rows: Sequence[Any]) -> Floats:
    return np.array(rows, np.float64).reshape(-1, 4)


def image_info(
    id: int | str,
    file_name: str | None = None,
    width: Any = None,
    height: Any = None,
    *,
    group: int | str | None = None,
) -> ImageInfo:
    """Tools write a size of 0 or -1 where they do not know it."""
    sized = all(side is not None and 1 <= side < 2**31 for side in (width, height))
    width, height = (round(width), round(height)) if sized else (None, None)
    return ImageInfo(id, file_name or None, width, height, None if group is None else str(group))


def is_yes(value: Any) -> bool:
    """A flag, as files write it. DOTA marks objects that a crop has cut with 2."""
    return str(number_or_text(value)).lower() in ("1", "2", "true", "yes", "difficult", "ignore")


def shown(value: Any) -> str:
    """A value from a file, short and on one line, for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:40] + "...")
