"""Decide which ground-truth class each of the candidates' classes stands for."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nms_core.data.coco import COCO_IDS, COCO_NAMES
from nms_core.model import Boxes, Detections
from nms_core.model.errors import InputError
from nms_core.model.wording import counted, some_of

ClassMap = str | Mapping[int | str, int | str]
Pairs = dict[int, int]  # the candidates' class -> the ground truth's
Votes = Counter[tuple[int, int]]  # objects, by the class of their best candidate and their own

CLASS_MAPS = {
    "same": "Equal numbers are the same class",
    "plus-one": "The candidates count from 0, the ground truth from 1",
    "minus-one": "The candidates count from 1, the ground truth from 0",
    "yolo-to-coco": "The candidates use YOLO's 0–79, the ground truth COCO's 1–90",
    "coco-to-yolo": "The candidates use COCO's 1–90, the ground truth YOLO's 0–79",
}
CLASS_MAP_HELP = (
    f"how the candidates' classes match the ground truth's: {', '.join(CLASS_MAPS)}, or pairs"
    " such as 0=person,2=car (default: by name, else by number)"
)

_SHIFTS = {"same": 0, "plus-one": 1, "minus-one": -1}
# Objects needed to overrule equal numbers: with a well-known numbering, and with any other.
_VOTES_FOR_KNOWN, _VOTES_FOR_ANY = 5, 20


class ClassMismatch(InputError):
    """The two sides name their classes differently. `suggestion` is a class map, if one fits."""

    def __init__(self, cause: str, suggestion: str | None = None) -> None:
        advice = f"--class-map {suggestion}" if suggestion else "--class-map 0=person,2=car"
        if "=" in advice:
            advice = '{} "{}"'.format(*advice.split(" ", 1))
        super().__init__(f"{cause} Say how they match, as in {advice} (class_map= in Python).")
        self.cause, self.suggestion = cause, suggestion


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


@dataclass(frozen=True)
class Classes:
    """One side's classes."""

    used: tuple[int, ...]
    names: Mapping[int, str]
    numbered: bool

    @classmethod
    def of(cls, items: Boxes) -> "Classes":
        labels = items.labels
        if isinstance(items, Detections) and items.scores.ndim == 2:
            used = np.arange(items.scores.shape[1])
        elif len(labels) and labels.view(np.uint64).max() < 2**16:
            used = np.flatnonzero(np.bincount(labels))  # far quicker than sorting
        else:
            used = np.unique(labels)
        return cls(tuple(used.tolist()), items.class_names, items.numbered)

    @property
    def known(self) -> list[int]:
        return sorted({*self.used, *self.names})

    def name(self, label: int) -> str:
        return self.names.get(label, str(label))

    def by_name(self) -> dict[str, int]:
        """Only the names that stand for one class. Roboflow repeats one for an empty root."""
        labels = {label: _plain(name) for label, name in self.names.items()}
        in_use = {labels[label] for label in self.used if label in labels}
        labels = {k: name for k, name in labels.items() if k in self.used or name not in in_use}
        times = Counter(labels.values())
        return {name: label for label, name in labels.items() if times[name] == 1}

    def by_number(self) -> dict[int, int]:
        """The numbers that the file itself gives."""
        if self.numbered:
            return {label: label for label in self.known}
        return {int(name): label for label, name in self.names.items() if name.isdecimal()}

    def by_coco_position(self, ids: tuple[int, ...]) -> dict[int, int]:
        """Classes by their place among COCO's 80, taking this side's numbers to be `ids`."""
        if numbers := self.by_number():
            return {place: numbers[number] for place, number in enumerate(ids) if number in numbers}
        names = self.by_name()
        return {place: names[name] for place, name in enumerate(COCO_NAMES) if name in names}


def _join(ours: Mapping[Any, int], theirs: Mapping[Any, int]) -> Pairs:
    return {label: theirs[key] for key, label in ours.items() if key in theirs}


def _preset(name: str, ours: Classes, theirs: Classes) -> Pairs:
    if name in _SHIFTS:
        shifted = {number + _SHIFTS[name]: label for number, label in ours.by_number().items()}
        return _join(shifted, theirs.by_number())
    yolo_ids = tuple(range(len(COCO_IDS)))
    our_ids, their_ids = (yolo_ids, COCO_IDS) if name == "yolo-to-coco" else (COCO_IDS, yolo_ids)
    return _join(ours.by_coco_position(our_ids), theirs.by_coco_position(their_ids))


def _parse(text: str) -> dict[int | str, int | str]:
    parts = [part.split("=") for part in text.split(",") if part.strip()]
    if not parts or any(len(part) != 2 for part in parts):
        raise InputError(f"The class map {text!r} is not understood. It says {CLASS_MAP_HELP}.")
    written: dict[int | str, int | str] = {left.strip(): right.strip() for left, right in parts}
    if len(written) < len(parts):
        raise InputError(f"The class map {text!r} gives one of the candidates' classes twice.")
    return written


def _find(wanted: int | str, side: Classes, whose: str) -> int:
    if isinstance(wanted, int) and wanted in side.known:
        return wanted
    text = _plain(str(wanted))
    label = side.by_name().get(text)
    if label is None and text.removeprefix("-").isdecimal():
        label = side.by_number().get(int(text))
    if label is None:
        known = some_of([side.name(label) for label in side.known])
        raise InputError(f"The class map names {wanted!r}, but the {whose} classes are {known}.")
    return label


def _written(class_map: Mapping[int | str, int | str], ours: Classes, theirs: Classes) -> Pairs:
    """The pairs given; other classes still match by name, but no longer by number."""
    pairs = {
        _find(left, ours, "candidates'"): _find(right, theirs, "ground truth's")
        for left, right in class_map.items()
    }
    for label, times in Counter(pairs.values()).items():
        if times > 1:
            raise InputError(
                f"The class map gives {theirs.name(label)} to {times} of the candidates' classes."
                " NMS would still treat them apart, so merge them in the candidates' file instead."
            )
    taken = set(pairs.values())
    named = _join(ours.by_name(), theirs.by_name())
    return {left: right for left, right in named.items() if right not in taken} | pairs


def _agreement(pairs: Pairs, votes: Votes) -> int:
    return sum(votes[pair] for pair in pairs.items())


def _voted(votes: Votes) -> Pairs:
    pairs: Pairs = {}
    for (ours, theirs), _ in votes.most_common():
        if ours not in pairs and theirs not in pairs.values():
            pairs[ours] = theirs
    return pairs


def _refuse_if_contradicted(pairs: Pairs, ours: Classes, theirs: Classes, votes: Votes) -> None:
    """Numberings overlap, so equal numbers prove nothing: see whether the boxes bear them out."""
    agreed, total = _agreement(pairs, votes), votes.total()
    if 2 * agreed >= total and pairs:
        return

    def orphans(pairs: Pairs) -> int:
        return len(set(ours.used) - pairs.keys())

    presets = {name: _preset(name, ours, theirs) for name in CLASS_MAPS}
    like_coco = COCO_IDS[-1] in (*ours.known, *theirs.known)
    best = max(
        presets,
        key=lambda name: (
            _agreement(presets[name], votes),
            -orphans(presets[name]),
            like_coco and name not in _SHIFTS,
        ),
    )
    better, voted = _agreement(presets[best], votes), _voted(votes)
    explained = _agreement(voted, votes)
    fills_gaps = bool(theirs.names or not pairs) and orphans(presets[best]) < orphans(pairs)
    evidence = (
        "The candidates and the ground truth do not agree on their classes: the best"
        f" candidate has the right class for {agreed:,} of {counted(total, 'object')} checked."
    )
    convincing = better >= _VOTES_FOR_KNOWN or fills_gaps or (not agreed and better == total > 1)
    if convincing and better > 2 * agreed and 4 * better >= 3 * explained:
        reading = CLASS_MAPS[best][0].lower() + CLASS_MAPS[best][1:]
        raise ClassMismatch(f"{evidence} That rises to {better:,} if {reading}.", best)
    suggestion = ",".join(f"{ours.name(a)}={theirs.name(b)}" for a, b in sorted(voted.items()))
    if not pairs:
        raise ClassMismatch(
            f"None of the candidates' classes ({some_of([*map(ours.name, ours.used)])}) is among"
            f" the ground truth's ({some_of([*map(theirs.name, theirs.known)])}).",
            suggestion or None,
        )
    if total >= _VOTES_FOR_ANY and explained > max(2 * agreed, 0.7 * total):
        raise ClassMismatch(f"{evidence} Another pairing raises that to {explained:,}.", suggestion)


def match_classes(
    ours: Classes, theirs: Classes, class_map: ClassMap | None, vote: Callable[[], Votes]
) -> tuple[Pairs, str]:
    """The pairs, and how they were found, in words that follow "matched"."""
    if isinstance(class_map, str):
        if class_map in CLASS_MAPS:
            return _preset(class_map, ours, theirs), f"by the class map {class_map}"
        class_map = _parse(class_map)
    if class_map is not None:
        return _written(class_map, ours, theirs), "by the class map"
    if named := _join(ours.by_name(), theirs.by_name()):
        return named, "by name"
    if ours.used == (0,) and not ours.names and len(theirs.known) == 1:
        return {0: theirs.known[0]}, "as each side has only one"
    if theirs.used == (0,) and not theirs.names and len(ours.known) == 1:
        return {ours.known[0]: 0}, "as each side has only one"
    # Two sets of names with none in common are different classes, whatever their numbers.
    both_named = all(side.names and side.numbered for side in (ours, theirs))
    pairs = {} if both_named else _preset("same", ours, theirs)
    only_one_way = pairs and len(ours.known) == len(theirs.known) == 1
    if ours.used and theirs.used and not only_one_way:
        _refuse_if_contradicted(pairs, ours, theirs, vote())
    return pairs, "by number"
