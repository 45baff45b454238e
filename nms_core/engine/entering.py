"""Which input a method can take, and with what score each entry enters."""

import numpy as np

from nms_core.engine.log import NO_LOG
from nms_core.engine.settings import Class, Settings
from nms_core.model import Detections
from nms_core.model.checks import Floats, Ints, name_rows
from nms_core.model.errors import InputError


def entries_per_row(detections: Detections, settings: Settings) -> int:
    by_column = detections.scores.ndim == 2 and settings.values["class_aware"]
    return max(detections.scores.shape[1], 1) if by_column else 1


def entry_scores(detections: Detections, per_row: int) -> Floats:
    return detections.scores.ravel() if per_row > 1 else detections.best_scores


def entry_labels(detections: Detections, per_row: int, entries: Ints) -> Ints:
    return entries % per_row if per_row > 1 else detections.labels[entries]


def refuse_unsuitable(detections: Detections, settings: Settings, offsets: Ints) -> None:
    method, values, boxes = settings.method, settings.values, detections.boxes
    if method.rescales and len(boxes) and detections.scores.flat[detections.scores.argmin()] < 0:
        negative = (detections.scores < 0).reshape(len(boxes), -1).any(axis=1)
        raise InputError(
            f"scores is negative in {name_rows(negative)}. {method.title} computes with scores as"
            " probabilities, so logits or margins would come out wrong: apply a sigmoid first."
        )
    if detections.corners is not None and not method.takes_rotated:
        raise InputError(
            f"{method.title} makes new upright boxes, so it cannot take rotated ones."
            " Choose a method that keeps or removes boxes, such as greedy."
        )
    if values["pixel_offset"] and detections.corners is not None:
        raise InputError("pixel_offset=1 has no meaning for rotated boxes. Use pixel_offset=0.")
    if values["pixel_offset"] and abs(boxes).max(initial=0) <= 2 and (boxes % 1).any():
        raise InputError(
            "pixel_offset=1 adds a pixel to each box, but these coordinates are normalised"
            " (0 to 1), where it would add a whole image. Use pixel_offset=0."
        )
    if detections.masks is not None and settings.uses_masks:
        if values["overlap"] == "probiou":
            raise InputError('ProbIoU compares boxes. Use another overlap, or suppress_on="boxes".')
        sizes = detections.masks.sizes
        first_of_image = offsets[np.searchsorted(offsets, np.arange(len(sizes)), "right") - 1]
        if (odd := (sizes != sizes[first_of_image]).any(axis=1)).any():
            raise InputError(f"One image's masks must be of one size, unlike {name_rows(odd)}.")


def labels_of(key: Class, detections: Detections) -> list[int]:
    """The labels that a class's number or name stands for: none, if no box here can have it."""
    names, text = detections.class_names, str(key)
    named = [label for label, name in names.items() if name == text]
    is_number = text.removeprefix("-").isdecimal()  # as text too, which a JSON key must be
    if not detections.numbered:
        if is_number and len(detections) and not any(map(str.isdecimal, names.values())):
            raise InputError(f"The settings give class {key} by number, but the boxes' have names.")
        return named
    if isinstance(key, int) or (is_number and not named):
        return [int(key)]
    if not names and len(detections):
        raise InputError(f"The settings give class {key!r} by name, but the boxes' are numbers.")
    return named


def admitted_scores(detections: Detections, settings: Settings, log: Floats = NO_LOG) -> Floats:
    """By entry. NaN for those that the method turns away, or whose class takes no part."""
    per_row, admit = entries_per_row(detections, settings), settings.method.admit
    scores = entry_scores(detections, per_row)
    if admit is not None:
        scores = admit(scores.reshape(-1, per_row), detections.objectness, log).ravel()
    if settings.classes is not None:
        wanted = [label for key in settings.classes for label in labels_of(key, detections)]
        labels = entry_labels(detections, per_row, np.arange(len(scores)))
        scores = np.where(np.isin(labels, wanted), scores, np.nan)
    return scores


def entering_scores(
    detections: Detections, settings: Settings, per_row: int, log: Floats
) -> tuple[Floats, float]:
    """The scores to sort by, and the least that enters."""
    scores, weigh = admitted_scores(detections, settings, log), settings.method.source_weights
    if not settings.per_class and weigh is None:
        return scores, settings.least_score
    least = np.full(len(scores), settings.least_score)
    for key, own in settings.of_class.items():
        labels = entry_labels(detections, per_row, np.arange(len(scores)))
        least[np.isin(labels, labels_of(key, detections))] = own.least_score
    scores = np.where(scores >= least, scores, np.nan)
    if weigh is not None:
        sources = 0 if detections.sources is None else detections.sources.repeat(per_row)
        scores *= weigh(detections, settings.values)[sources]
    return scores, -np.inf
