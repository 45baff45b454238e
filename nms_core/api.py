"""`suppress` and `explain`: arrays in, the same kernels, a result or a trace out."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.engine.quick_check import plain_detections
from nms_core.methods import Settings, configure, run
from nms_core.model import Detections, Result
from nms_core.model.box_formats import as_corners, as_given
from nms_core.model.checks import as_array
from nms_core.model.errors import InputError
from nms_core.model.settings_file import read_settings
from nms_core.trace import Trace, record


def _settings(method: str | None, keywords: dict[str, Any]) -> Settings:
    """What is said in the call goes before what a settings file says."""
    saved = keywords.pop("settings", None)
    if saved is None:
        return configure("greedy" if method is None else method, **keywords)
    if not isinstance(saved, str | os.PathLike | Mapping):
        raise InputError("settings must be the path of a settings file, or a dict of keywords.")
    saved = dict(saved) if isinstance(saved, Mapping) else read_settings(saved)
    saved_method = saved.pop("method", method or "greedy")
    if method not in (None, saved_method):
        raise InputError(f"These settings are for the method {saved_method}, not {method}.")
    return configure(saved_method, **saved | keywords)


def _as_scores_have_it(floor: float | None, scores: NDArray[Any]) -> float | None:
    """float32(0.3) is not 0.3, yet a score of 0.3 is meant to equal a threshold of 0.3."""
    if not floor or scores.dtype.char not in "ef" or abs(floor) > 6e4:  # float16 ends there
        return floor
    return float(scores.dtype.type(floor)) if np.count_nonzero(scores == floor) else floor


def _at_precision_of(scores: NDArray[Any], settings: Settings) -> Settings:
    floor = settings.values["score_threshold"]
    met = _as_scores_have_it(floor, scores)
    if met == floor and not settings.per_class:
        return settings
    per_class = {
        key: {
            **own,
            "score_threshold": _as_scores_have_it(own.get("score_threshold", floor), scores),
        }
        for key, own in settings.per_class.items()
    }
    return settings.changed(score_threshold=met, per_class=per_class)


def _checked(
    boxes: Any, scores: Any, labels: Any, settings: Settings, extras: tuple[Any, Any, Any]
) -> tuple[Detections, Settings]:
    (masks, objectness, sources), scores = extras, as_array(scores, "scores")
    if masks is None and objectness is None and sources is None:
        detections = plain_detections(boxes, scores, labels)
    else:
        detections = Detections(boxes, scores, labels, masks, objectness, sources=sources)
    if labels is not None and detections.scores.ndim == 2:
        raise InputError("With n × C scores the column is the class, so leave labels out.")
    if masks is not None and not settings.uses_masks and settings["suppress_on"] == "masks":
        raise InputError(f"{settings.method.title} works on boxes only, so leave masks out.")
    return detections, _at_precision_of(scores, settings)


def _in_given_form(
    result: Result, detections: Detections, settings: Settings, boxes: Any, box_format: str
) -> Result:
    if not detections.numbered:
        result = result._replace(labels=np.array([*detections.class_names.values()])[result.labels])
    if settings.method.moves_boxes:
        return result._replace(boxes=as_given(result.boxes, box_format))
    if box_format != "xyxy" or detections.corners is not None:
        return result._replace(boxes=as_array(boxes, "boxes")[result.indices].astype(float))
    return result


def _as_player(trace: Trace) -> str:
    from nms_core.player.page import notebook_html

    return notebook_html(trace)


def suppress(
    boxes: Any,
    scores: Any,
    labels: Any = None,
    method: str | None = None,
    *,
    masks: Any = None,
    objectness: Any = None,
    sources: Any = None,
    box_format: str = "xyxy",
    **settings: Any,
) -> Result:
    """Non-maximum suppression for one image.

    Args:
        boxes: n × 4 (x1, y1, x2, y2) or, for rotated boxes, n × 4 × 2 corners in order around
            each. An array, a list or a tensor.
        scores: n, or n × C with one column per class.
        labels: n integers or strings. Without them all boxes are of one class.
        method: a key of `nms_core.METHODS`; by default "greedy".
        masks: n × H × W, of 0 and 1. Overlaps are then measured on the masks.
        objectness: n. Only `darknet` reads it.
        sources: n integers from 0, or strings: each box's model or flip. Only `wbf` reads them.
        box_format: "xyxy", "xywh", "cxcywh" or, for rotated boxes, "cxcywhr" (n × 5, in radians).
        **settings: the method's settings, such as `iou_threshold` or `score_threshold`. Also
            `per_class={class: {setting: value}}`, `classes=[those that take part]`, and
            `settings="nms.json"` for a file that `tune` wrote.

    Returns:
        The kept boxes, in the form given, by falling final score; among equal scores, the lower row
        first.

    Raises:
        InputError: for bad input, or a setting that the method does not have.
    """
    chosen, extras = _settings(method, settings), (masks, objectness, sources)
    detections, chosen = _checked(as_corners(boxes, box_format), scores, labels, chosen, extras)
    return _in_given_form(run(detections, chosen), detections, chosen, boxes, box_format)


def explain(
    boxes: Any,
    scores: Any,
    labels: Any = None,
    method: str | None = None,
    *,
    masks: Any = None,
    objectness: Any = None,
    sources: Any = None,
    box_format: str = "xyxy",
    **settings: Any,
) -> Trace:
    """`suppress`, with every decision recorded: see `Trace.result`, `.steps` and `.why`."""
    chosen, extras = _settings(method, settings), (masks, objectness, sources)
    detections, chosen = _checked(as_corners(boxes, box_format), scores, labels, chosen, extras)
    # A trace is read later, when the caller may have reused the arrays.
    trace = record(detections.take(np.arange(len(detections))), chosen)
    trace.result = _in_given_form(trace.result, detections, chosen, boxes, box_format)
    trace.as_html = _as_player
    return trace
