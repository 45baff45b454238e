"""The one way in which this package compiles a function."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_stamps: dict[str, str] = {}


def _stamp(function: Any) -> str:
    """A digest of the function's file and of the compiled modules that the file imports from."""
    if function.__module__ not in _stamps:
        used = {getattr(value, "__module__", "") for value in function.__globals__.values()}
        digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
        for module in sorted(used & _stamps.keys()):
            digest.update(_stamps[module].encode())
        _stamps[function.__module__] = digest.hexdigest()[:10]
    return _stamps[function.__module__]


def _compile(function: Any, **options: Any) -> Any:
    # Numba names a cache file after the function and misses edits to helpers in other files.
    function.__qualname__ += f"_{_stamp(function)}"
    # Visitors are threads, hence nogil. No fastmath: comparisons must repeat exactly.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(function, **options)


class _Once(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = functools.cache(callback)

    def on_start(self, _: object) -> None:
        self._callback()

    def on_end(self, _: object) -> None:
        pass


def when_compiling(callback: Callable[[], None]) -> AbstractContextManager[object]:
    """Within this block, call back once if a kernel is not in the cache and must be compiled."""
    return event.install_listener("numba:compile", _Once(callback))


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Import compiled helpers by name, not by module."""
    return cast(Function, _compile(function))


def specialised(template: Function, **kernels: Any) -> Function:
    """Compile a function with some of its global names bound to these kernels.

    Passing them as arguments would defeat the disk cache.
    """
    copy = FunctionType(template.__code__, template.__globals__ | kernels)
    copy.__qualname__ += "".join(f"_{bound.__qualname__}" for bound in kernels.values())
    return cast(Function, _compile(copy))


def subroutine(function: Function) -> Function:
    """A kernel that only compiled code may call, which spares compiling an entrance from Python."""
    return cast(Function, _compile(function, no_cpython_wrapper=True))


def inner(function: Function) -> Function:
    """A subroutine that is inlined. It can neither allocate nor return an array."""
    return cast(Function, _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True))
