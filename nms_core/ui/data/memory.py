"""Results that outlive a rerun, so that changing the view repeats no work.

They hang on the workspace: visitors who share the bundled set share them, and they go with it.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

import streamlit as st

from nms_core.data import Workspace
from nms_core.methods import Settings
from nms_core.ui import warmup
from nms_core.ui.data.manifest import Sets
from nms_core.ui.text import plain

Value = TypeVar("Value")

PATIENCE = 0.25  # seconds before a bar appears, and between its updates
_lock = threading.Lock()


def identity(settings: Settings) -> str:
    return repr((settings.method.name, settings.keywords))


def remembered(
    holder: Workspace | Sets, kind: str, key: Hashable, work: Callable[[], Value], most: int = 8
) -> Value:
    """The result of `work`, kept among the `most` that were last used of its kind."""
    with _lock:
        shelf = holder.results.setdefault(kind, OrderedDict())
        if key in shelf:
            shelf.move_to_end(key)
            return shelf[key]
    value = work()
    with _lock:
        shelf[key] = value
        while len(shelf) > most:
            shelf.popitem(last=False)
    return value


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float, str], None]]:
    """A bar that appears only if the work lasts. It also lets a newer click stop the work."""
    slot, due = st.empty(), monotonic() + PATIENCE

    def show(fraction: float, text: str) -> None:
        nonlocal due
        if monotonic() > due:
            due = monotonic() + PATIENCE
            slot.progress(min(fraction, 1.0), f"{doing}: {plain(text)}")

    with slot, warmup.waiting("sweep"):
        yield show
    slot.empty()
