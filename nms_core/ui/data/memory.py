"""Results that outlive a rerun, so that changing the view repeats no sweep.

They hang on the workspace: visitors who share the bundled set share them, and they go with it.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import streamlit as st

from nms_core.data import Workspace
from nms_core.evaluation.pool import Progress
from nms_core.methods import Settings
from nms_core.ui import warmup

Value = TypeVar("Value")

_MOST = defaultdict(lambda: 12, evaluator=3, study=4, advice=4, blame=6, scene=8)  # of each kind
_PATIENCE = 0.25  # seconds before a bar appears, and between its updates
_held: WeakKeyDictionary[Workspace, dict[str, OrderedDict[Hashable, Any]]] = WeakKeyDictionary()
_lock = threading.Lock()


def identity(settings: Settings) -> Hashable:
    return settings.method.name, *settings.keywords.items()


def remembered(workspace: Workspace, kind: str, key: Hashable, work: Callable[[], Value]) -> Value:
    """`work` must give nothing that refers to the workspace, or that would never be freed."""
    with _lock:
        shelf = _held.setdefault(workspace, {}).setdefault(kind, OrderedDict())
        if key in shelf:
            shelf.move_to_end(key)
            return shelf[key]
    value = work()
    with _lock:
        shelf[key] = value
        while len(shelf) > _MOST[kind]:
            shelf.popitem(last=False)
    return value


@contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    """A bar that appears only if the work lasts. It also lets a newer click stop the work."""
    slot, due = st.empty(), monotonic() + _PATIENCE

    def show(fraction: float, text: str) -> None:
        nonlocal due
        if monotonic() > due:
            due = monotonic() + _PATIENCE
            slot.progress(min(fraction, 1.0), f"{doing}: {text}")

    with slot, warmup.waiting("sweep"):
        yield show
    slot.empty()
