"""`suppress` and `explain`: arrays in, the same kernels, a result or a trace out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nms_core.engine.one_call import run_checked, run_if_plain
from nms_core.engine.running import with_given_labels
from nms_core.methods import Settings, configure
from nms_core.model import Detections, Result
from nms_core.model.checks import as_array
from nms_core.model.errors import InputError
from nms_core.trace import Trace, record


def _checked(
    boxes: Any,
    scores: Any,
    labels: Any,
    masks: Any,
    objectness: Any,
    method: str,
    keywords: dict[str, Any],
) -> tuple[Detections, Settings]:
    settings = configure(method, **keywords)
    scores = as_array(scores, "scores")
    detections = Detections(boxes, scores, labels, masks, objectness)
    if labels is not None and detections.scores.ndim == 2:
        raise InputError("With n × C scores the column is the class, so leave labels out.")
    if masks is not None and not settings.method.uses_masks:
        raise InputError(f"{settings.method.title} works on boxes only, so leave masks out.")
    floor = settings.values["score_threshold"]
    if floor and scores.dtype.char in "ef" and abs(floor) < 6e4:
        # float32(0.3) is not 0.3, yet a score of 0.3 is meant to equal a threshold of 0.3.
        rounded = float(scores.dtype.type(floor))
        if (detections.scores == rounded).any():
            settings = configure(method, **{**keywords, "score_threshold": rounded})
    return detections, settings


def _given_names(detections: Detections) -> Mapping[int, str] | None:
    return None if detections.numbered else detections.class_names


def _as_player(trace: Trace) -> str:
    from nms_core.player.page import notebook_html

    return notebook_html(trace)


def suppress(
    boxes: Any,
    scores: Any,
    labels: Any = None,
    method: str = "greedy",
    *,
    masks: Any = None,
    objectness: Any = None,
    **settings: Any,
) -> Result:
    """Non-maximum suppression for one image.

    Args:
        boxes: n × 4 corners (x1, y1, x2, y2), as an array, a list or a CPU tensor.
        scores: n, or n × C with one column per class.
        labels: n integers or strings. Without them all boxes are of one class.
        method: a key of `nms_core.METHODS`.
        masks: n × H × W, of 0 and 1. Overlaps are then measured on the masks.
        objectness: n. Only `darknet` reads it.
        **settings: the method's settings, such as `iou_threshold` or `score_threshold`.

    Returns:
        The kept boxes by falling final score; among equal scores, the lower row first.

    Raises:
        InputError: for bad input, or a setting that the method does not have.
    """
    if masks is None and objectness is None:
        checked = configure(method, **settings)
        if type(boxes) is not np.ndarray or type(scores) is not np.ndarray:
            boxes, scores = as_array(boxes, "boxes"), as_array(scores, "scores")
        result = run_if_plain(boxes, scores, labels, checked)
        if result is not None:
            return result
    detections, checked = _checked(boxes, scores, labels, masks, objectness, method, settings)
    return with_given_labels(run_checked(detections, checked), _given_names(detections))


def explain(
    boxes: Any,
    scores: Any,
    labels: Any = None,
    method: str = "greedy",
    *,
    masks: Any = None,
    objectness: Any = None,
    **settings: Any,
) -> Trace:
    """`suppress`, with every decision recorded: see `Trace.result`, `.steps` and `.why`."""
    detections, checked = _checked(boxes, scores, labels, masks, objectness, method, settings)
    # A trace is read later, when the caller may have reused the arrays.
    trace = record(detections.take(np.arange(len(detections))), checked)
    trace.result = with_given_labels(trace.result, _given_names(detections))
    trace.as_html = _as_player
    return trace
