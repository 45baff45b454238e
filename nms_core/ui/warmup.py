"""Kernels made ready in the background, for large inputs. Small ones run plain meanwhile."""

import subprocess
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path

import streamlit as st

from nms_core import compiled, rehearsal

_NOTICE = "Compiling the methods for this machine. They are saved, so later starts are quick."
_ready: set[str] = set()
_finished = threading.Event()
_compilers: list[subprocess.Popen[bytes]] = []


def _warm() -> None:
    # Compiling holds the interpreter's lock and would slow every page. Another process fills the
    # cache on disk, and this one then only has to load from it.
    try:
        with compiled.mode("patient"):
            if _compilers[-1].wait() != 0:  # stopped, or failed: kernels then compile on demand
                return
        for name, job in rehearsal.jobs().items():
            job()
            _ready.add(name)
    finally:
        _finished.set()


def start() -> None:
    # Streamlit would load it in mid-edit. Not in the background: Plotly takes it from sys.modules
    # without waiting, and fails on a half-imported one.
    import_module("pandas")
    importable = Path(rehearsal.__file__).parents[1]  # a checkout need not be installed
    _compilers.append(subprocess.Popen([sys.executable, "-m", rehearsal.__name__], cwd=importable))
    threading.Thread(target=_warm, name="warm-up", daemon=True).start()


def stop() -> None:
    for compiler in _compilers:
        compiler.terminate()


def waiting(job: str | None = None) -> AbstractContextManager[object]:
    """Say why a block is slow, if it is and `job` (by default, anything) is not ready yet."""
    if not _compilers or _finished.is_set() or job in _ready:
        return nullcontext()
    return st.spinner(_NOTICE, show_time=True)
