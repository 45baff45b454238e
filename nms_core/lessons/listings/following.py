"""A listing run beside a trace: which lines each step lights, and what the variables then hold."""

import inspect
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from nms_core.geometry import iou_matrix
from nms_core.lessons.listings.listing import FILE_NAME, Listing, of
from nms_core.model.checks import Ints
from nms_core.model.wording import number
from nms_core.trace import Trace

MOST_BOXES = 12  # beyond this, arrays are too long to read
_BOX_VARIABLES = ("order", "i", "rest", "keep", "clusters")  # shown by the boxes' names
_SHOWN = (
    *("order", "i", "rest", "iou", "penalty", "iou_max", "comp", "decay", "weight", "alive"),
    *("keep", "clusters", "final"),
)


class Frame(NamedTuple):
    lines: tuple[int, ...]  # of `Listing.lines`, from 0
    variables: dict[str, str]


def follow(trace: Trace) -> list[Frame]:
    """One frame for each step. The result shown elsewhere is still the kernel's."""
    listing = of(trace.settings.method.name)
    if listing is None:
        return [Frame((), {})] * len(trace.steps)
    titles = [step.stage.title for step in trace.steps]
    lit = {
        title: tuple(line for line, stages in enumerate(listing.stages) if title in stages)
        for title in set(titles)
    }
    watched = _watch(listing, trace) if 0 < len(trace.ranked) <= MOST_BOXES else {}
    frames, seen = [], Counter[str]()
    for title in titles:
        # A line that treats all columns at once runs once, for several steps.
        runs = watched.get(title)
        frames.append(runs[min(seen[title], len(runs) - 1)] if runs else Frame(lit[title], {}))
        seen[title] += 1
    return frames


def _call(listing: Listing, trace: Trace, entries: Ints) -> Callable[[], Any] | None:
    """The listing on the boxes that took part, with the run's overlaps, classes and settings."""
    values = trace.settings.values
    boxes, scores = trace.detections.boxes[trace.rows[entries]], trace.scores[entries]
    labels = trace.groups[entries]
    if trace.settings.method.moves_boxes:
        # It measures boxes of its own making, which it can do only in the plainest case.
        weighed = trace.settings.method.source_weights and trace.detections.source_count > 1
        if values["pixel_offset"] or len(set(labels)) > 1 or weighed:
            return None
        function = listing.function(partial(iou_matrix, ios=values["overlap"] == "ios"))
    else:
        overlaps, pairs = np.eye(len(entries)), trace.pairs(entries)
        first, second = entries.searchsorted(pairs.first), entries.searchsorted(pairs.second)
        overlaps[first, second] = overlaps[second, first] = pairs.overlap
        overlaps *= labels[:, None] == labels
        offset = values["pixel_offset"]
        boxes = np.column_stack([boxes + np.repeat([0, offset], 2), np.arange(len(entries))])
        function = listing.function(
            lambda a, b: overlaps[np.ix_(a[:, 4].astype(int), b[:, 4].astype(int))]
        )
    table = scores[:, None] * (labels[:, None] == np.unique(labels))
    given = {**values, "boxes": boxes, "scores": scores, "probs": table}
    given |= {
        "objectness": np.ones(len(entries)),
        "score_threshold": values["score_threshold"] or 0,
    }
    wanted = inspect.signature(function).parameters
    return lambda: function(**{name: given[name] for name in wanted if name in given})


def _watch(listing: Listing, trace: Trace) -> dict[str, list[Frame]]:
    """For each stage, a frame for every time that the listing passes through its last line."""
    entries = np.sort(trace.ranked)
    call = _call(listing, trace, entries)
    if call is None:
        return {}
    names = [trace.name(entry) for entry in entries]
    frames: dict[str, list[Frame]] = defaultdict(list)
    ran: dict[str, set[int]] = defaultdict(set)
    last_lines = _last_lines(listing)
    previous = 0

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        nonlocal previous
        for title in listing.stages[previous]:
            ran[title].add(previous)
            if previous in last_lines[title]:
                variables = _variables(frame.f_locals, names)
                frames[title].append(Frame(tuple(sorted(ran.pop(title))), variables))
        previous = frame.f_lineno - 1
        return on_line

    def on_call(frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        return on_line if (code.co_filename, code.co_name) == (FILE_NAME, listing.name) else None

    outer = sys.gettrace()
    sys.settrace(on_call)
    try:
        with np.errstate(all="ignore"):
            call()
    finally:
        sys.settrace(outer)
    return frames


def _last_lines(listing: Listing) -> dict[str, set[int]]:
    """Where each stage ends: at its last line, or at the last of each branch of an `if`."""
    lines: dict[str, list[int]] = defaultdict(list)
    for line, titles in enumerate(listing.stages):
        for title in titles:
            lines[title].append(line)

    def ends_a_branch(line: int, last: int) -> bool:
        return listing.lines[line + 1].lstrip().startswith("else") and last == line + 2

    return {
        title: {own[-1], *(line for line in own[:-1] if ends_a_branch(line, own[-1]))}
        for title, own in lines.items()
    }


def _variables(values: dict[str, Any], names: list[str]) -> dict[str, str]:
    def text(value: Any, name: str) -> str:
        if isinstance(value, np.ndarray) and value.ndim == 2:
            return f"{value.shape[0]} × {value.shape[1]} array"
        if isinstance(value, list | np.ndarray):
            return f"[{', '.join(text(item, name) for item in value)}]"
        if name in _BOX_VARIABLES:
            return names[value]
        return str(value) if isinstance(value, np.bool_) else number(value)

    return {name: text(values[name], name) for name in _SHOWN if name in values}
