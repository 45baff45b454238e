"""The boxes as a table of text, for exact values, and what typing in one of its cells does."""

import math
from typing import Any

import numpy as np

from nms_core.model import Detections
from nms_core.model.errors import InputError
from nms_core.model.wording import box_name
from nms_core.player import editing

_MOST_ROWS, _MOST_CELLS = 50, 1_000  # of one page
_SIDES = ("x1", "y1", "x2", "y2")
_ROTATED = ("centre x", "centre y", "width", "height", "angle°")


def _score_columns(detections: Detections) -> dict[str, int]:
    if detections.scores.ndim == 1:
        return {"score": 0}
    labels = range(detections.scores.shape[1])
    return {f"score {n}: {detections.class_name(n)}": n for n in labels}


def _geometry(detections: Detections) -> dict[str, Any]:
    boxes, angles = editing.frames(detections)
    if detections.corners is None:
        return dict(zip(_SIDES, boxes.T, strict=True))
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    values = np.column_stack([centres, sizes, np.degrees(angles)])
    return dict(zip(_ROTATED, values.round(9).T + 0, strict=True))


def _columns(detections: Detections) -> dict[str, list[str]]:
    numbers = _geometry(detections)
    scores = detections.scores if detections.scores.ndim == 2 else detections.scores[:, None]
    numbers |= zip(_score_columns(detections), scores.T, strict=True)
    columns = {name: [f"{value:.10g}" for value in values] for name, values in numbers.items()}
    if detections.scores.ndim == 1:
        columns["class"] = [detections.class_name(label) for label in detections.labels]
    if detections.sources is not None:
        columns["source"] = [editing.source_name(detections, n) for n in detections.sources]
    objectness = detections.objectness
    objectness = np.ones(len(detections)) if objectness is None else objectness
    return columns | {"objectness": [f"{value:.10g}" for value in objectness]}


def page(detections: Detections, number: int) -> dict[str, Any]:
    """One page of rows, counted from 0. Past the end, the last page."""
    length = max(1, min(_MOST_ROWS, _MOST_CELLS // max(len(_score_columns(detections)), 1)))
    pages = max(1, math.ceil(len(detections) / length))
    number = min(number, pages - 1)
    rows = range(len(detections))[number * length :][:length]
    columns = _columns(detections.take(slice(rows.start, rows.stop)))
    return {
        "page": number,
        "pages": pages,
        "first": rows.start,
        "columns": list(columns),
        "names": [box_name(row) for row in rows],
        "cells": list(zip(*columns.values(), strict=True)),
    }


def _number(text: str, column: str) -> float:
    try:
        return float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        raise InputError(f"{column} must be a number, not {text[:20]!r}.") from None


def _frame(values: dict[str, float]) -> tuple[list[float], float | None]:
    if "x1" in values:
        for low, high in ("x1", "x2"), ("y1", "y2"):
            if values[high] < values[low]:
                raise InputError(f"{high} ({values[high]:g}) is under {low} ({values[low]:g}).")
        return list(values.values()), None
    x, y, width, height, degrees = values.values()
    if min(width, height) < 0:
        raise InputError("A width or height cannot be negative.")
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2], math.radians(degrees)


def with_cell(
    detections: Detections,
    row: int,
    column: str,
    text: str,
    size: editing.Size,
    unmoved: Detections | None = None,
) -> Detections:
    scores, geometry = _score_columns(detections), _geometry(detections.take([row]))
    if column == "class":
        return editing.reclassed(detections, row, 0, text)
    if column == "source" and detections.sources is not None:
        return editing.with_source(detections, row, text.strip())
    value = _number(text, column)
    if not math.isfinite(value):
        raise InputError(f"{column} must be a finite number.")
    if column == "objectness":
        return editing.with_objectness(detections, row, value)
    if column in scores:
        return editing.rescored(detections, row, scores[column], value)
    if column not in geometry:
        raise InputError(f"There is no column {column[:20]!r} any more.")
    box, angle = _frame({name: float(only) for name, [only] in geometry.items()} | {column: value})
    return editing.moved(detections, row, box, size, angle, unmoved)
