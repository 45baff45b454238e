"""Which classes are judged: those that the ground truth knows, or those that the user chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from nms_core.data.alignment import Aligned
from nms_core.data.classes import Classes
from nms_core.model import Dataset, Items
from nms_core.model.checks import Flags
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

# Classes without a single object were never labelled if they hold this share of the best
# candidates, in so many images.
_TELLING_SHARE, _TELLING_IMAGES = 0.15, 3


@dataclass(frozen=True)
class Scope:
    labels: tuple[int, ...] | None = None  # the classes that are judged; None for all
    known: Mapping[int, str] = field(default_factory=dict)  # those of the ground truth, with names
    left_out: tuple[str, ...] = ()  # the candidates' other classes
    chosen: bool = False  # by the user


def only(dataset: Dataset[Items], wanted: Flags) -> Dataset[Items]:
    """The same images, with only some rows."""
    rows = np.flatnonzero(wanted)
    offsets = np.searchsorted(rows, dataset.offsets)
    return replace(dataset, items=dataset.items.take(rows), offsets=offsets)


def _never_labelled(aligned: Aligned, empty: set[int]) -> bool:
    """A file may list all of COCO's classes, though only people were labelled."""
    items = aligned.candidates.items
    if 2 * len(empty) <= len(aligned.truth_labels) or not len(items):
        return False
    scores = items.best_scores
    others = max(len(scores) - 3 * len(aligned.truth.items), 0)
    best = np.flatnonzero(scores >= np.partition(scores, others)[others])
    strays = best[np.isin(items.labels[best], list(empty))]
    images = np.unique(np.searchsorted(aligned.candidates.offsets, strays, "right"))
    return len(images) >= _TELLING_IMAGES and len(strays) >= _TELLING_SHARE * len(best)


def _label_of(given: int | str, known: Mapping[int, str]) -> int:
    text = str(given).strip().casefold()
    if not isinstance(given, Integral):
        for label, name in known.items():
            if name.casefold() == text:
                return label
    for label in known:
        if str(label) == text:
            return label
    raise InputError(f"There is no class {given!r}, only {some_of(list(known.values()), 8)}.")


def scope_of(aligned: Aligned, classes: Sequence[int | str] | None = None) -> Scope:
    """`classes` are names, or the candidates' numbers."""
    truth, proposed = aligned.truth.items, Classes.of(aligned.candidates.items).used
    known = {label: truth.class_name(label) for label in sorted(aligned.truth_labels)}
    judged = set(known)
    if classes is not None:
        given = [classes] if isinstance(classes, str | Integral) else list(classes)
        if not given:
            raise InputError("classes is empty. Name at least one class, or leave it out.")
        every = {label: truth.class_name(label) for label in proposed} | known
        judged = {_label_of(one, every) for one in given}
    elif not len(truth):  # a set of empty images, where every box is a false alarm
        judged.update(proposed)
    elif _never_labelled(aligned, empty := judged - set(truth.labels.tolist())):
        judged -= empty
    left_out = tuple(truth.class_name(label) for label in proposed if label not in judged)
    labels = tuple(sorted(judged)) if left_out or classes is not None else None
    return Scope(
        labels,
        {label: truth.class_name(label) for label in sorted({*known, *judged})},
        left_out,
        classes is not None,
    )


def within(dataset: Dataset[Items], scope: Scope) -> Dataset[Items]:
    """Without the rows of other classes. A score table keeps its rows."""
    if scope.labels is None or np.ndim(getattr(dataset.items, "scores", ())) == 2:
        return dataset
    return only(dataset, np.isin(dataset.items.labels, scope.labels))
