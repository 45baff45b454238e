"""Marking functions for the compiler, and choosing at each call whether to use it.

Compiling a kernel takes seconds, and loading one from disk, with numba, half a second. Plain Python
suppresses a few boxes in milliseconds. So a small input runs plain until that stops paying.
"""

import dis
import hashlib
import inspect
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, update_wrapper
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Literal, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Sizes are in 8-byte words: a box has four.
TINY = 256  # not worth loading a kernel for
SMALL = 2_000  # not worth compiling one for, once or twice
_LOOK_ON_DISK_EVERY = 0.25  # seconds that a kernel has spent running plain
_COMPILE_AFTER = 3.0
_MOST_PLAIN_CALLS = 3  # on more than a tiny input: then it is a loop, which compiling will repay

_helpers: dict[Any, dict[str, Any]] = {}  # each marked function, and numba's options for it
_compiling: set[int] = set()  # threads
_listeners: list[Callable[[], None]] = []
_forced: str | None = None
_has_loaded = False  # numba has started, after which a kernel loads in milliseconds


def _prepare_heap() -> None:
    """On Linux, this nearly halves the time for 100,000 boxes. Neither block is ever touched.

    Once glibc has seen so large a block come and go, it keeps freed memory for the next call. The
    second block then lies in that memory, for which NumPy asks the system for huge pages.
    """
    for _ in range(2):
        np.empty(30 << 20, np.uint8)


@cache
def _backend() -> Any:
    """The module that holds numba, or None where there is none."""
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return None
    try:
        import_module("numba")
    except ImportError:
        return None
    _prepare_heap()
    return import_module("nms_core.compiled.backend")


def _names_in(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _callees(function: Any) -> dict[str, Any]:
    """The functions that this one names, with kernels unwrapped."""
    named = {name: function.__globals__.get(name) for name in _names_in(function.__code__)}
    named = {name: v.source if isinstance(v, Kernel) else v for name, v in named.items()}
    return {name: value for name, value in named.items() if isinstance(value, FunctionType)}


def _rebound(function: Any, names: dict[str, Any]) -> Any:
    scope = function.__globals__ | names
    return FunctionType(function.__code__, scope, function.__name__, function.__defaults__)


@cache
def _plain(function: Any) -> Any:
    """A copy that calls only plain functions."""
    callees = _callees(function).items()
    return _rebound(function, {name: _plain(f) for name, f in callees if f in _helpers})


@cache
def _files(function: Any) -> frozenset[str]:
    """The source files that the function's machine code depends on."""
    classes = [value for value in function.__globals__.values() if isinstance(value, type)]
    ours = [inspect.getfile(kind) for kind in classes if kind.__module__.startswith("nms_core")]
    used = [_files(callee) for callee in _callees(function).values()]
    return frozenset([function.__code__.co_filename, *ours]).union(*used)


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


@cache
def _compiled(function: Any) -> Any:
    """A numba dispatcher for a copy that calls only dispatchers."""
    backend = _backend()
    if function not in _helpers:
        return backend.PRIMITIVES[function]
    copy = _rebound(function, {name: _compiled(f) for name, f in _callees(function).items()})
    # Numba names a cache file after the function, and misses edits to helpers in other files.
    digests = sorted(map(_digest, [*_files(function), backend.__file__]))
    stamp = hashlib.sha256(b"".join(digests)).hexdigest()[:10]
    copy.__qualname__ = f"{function.__qualname__}_{stamp}"
    return backend.dispatcher(copy, _helpers[function])


def _size(argument: Any) -> int:
    """That of the largest array in it, unless it states a `workload`."""
    if isinstance(argument, np.ndarray):
        return argument.nbytes // 8
    if isinstance(argument, tuple):
        stated = getattr(argument, "workload", None)
        return max(map(_size, argument), default=0) if stated is None else stated
    return 0


class _NotOnDisk(Exception):
    pass


def _refuse_to_compile() -> None:
    raise _NotOnDisk


def _announce_compiling() -> None:
    _compiling.add(threading.get_ident())
    for listener in _listeners:
        listener()


class Kernel:
    """A function that Python calls, and that runs either way."""

    def __init__(self, source: Callable[..., Any], lightness: int = 1) -> None:
        update_wrapper(self, source)
        self.source, self._lightness = source, lightness
        self._loaded: Callable[..., Any] | None = None
        self._plain_seconds, self._sizeable_calls = 0.0, 0
        self._looked_at: float | None = None  # what `_plain_seconds` was at the last look on disk

    def __call__(self, *arguments: Any) -> Any:
        if self._loaded is not None and _forced != "plain":
            return self._loaded(*arguments)
        size = _size(arguments) // self._lightness
        self._sizeable_calls += size > TINY
        in_a_loop = size > TINY and self._sizeable_calls > _MOST_PLAIN_CALLS
        tired = (in_a_loop or self._plain_seconds > _COMPILE_AFTER) and _forced != "patient"
        must_compile = _forced == "compiled" or size > SMALL or tired
        if _forced != "plain" and (must_compile or self._worth_a_look(size)) and _backend():
            try:
                return self._run_compiled(arguments, must_compile)
            except _NotOnDisk:
                self._looked_at = self._plain_seconds
        return self._run_plain(arguments)

    def _worth_a_look(self, size: int) -> bool:
        if _compiling:  # loading would wait for numba's one lock
            return False
        if (size > TINY or _has_loaded) and self._looked_at is None:
            return True
        return self._plain_seconds - (self._looked_at or 0) > _LOOK_ON_DISK_EVERY

    def _run_compiled(self, arguments: tuple[Any, ...], may_compile: bool) -> Any:
        global _has_loaded
        dispatcher = _compiled(self.source)
        try:
            with _backend().on_miss(_announce_compiling if may_compile else _refuse_to_compile):
                return dispatcher(*arguments)
        finally:
            _compiling.discard(threading.get_ident())
            if dispatcher.signatures:
                self._loaded, _has_loaded = dispatcher, True

    def _run_plain(self, arguments: tuple[Any, ...]) -> Any:
        began = time.perf_counter()
        with np.errstate(all="ignore"):  # as in compiled code
            result = _plain(self.source)(*arguments)
        self._plain_seconds += time.perf_counter() - began
        return result


def kernel(function: Function) -> Function:
    """Mark a function that Python or other kernels call. Import its helpers by name."""
    _helpers[function] = {}
    return cast(Function, Kernel(function))


def single_pass(function: Function) -> Function:
    """A `kernel` that reads its input just once or twice, so that far more of it is still small."""
    _helpers[function] = {}
    return cast(Function, Kernel(function, lightness=8))


def specialised(template: Function, **kernels: Any) -> Function:
    """A kernel with some of the template's global names bound to these kernels.

    Passing them as arguments would defeat the disk cache.
    """
    copy = _rebound(template, kernels)
    copy.__qualname__ += "".join(f"_{bound.__name__}" for bound in kernels.values())
    return kernel(copy)


def subroutine(function: Function) -> Function:
    """Mark a helper of kernels. Called from Python, it runs plain."""
    _helpers[function] = {"no_cpython_wrapper": True}
    return function


def inner(function: Function) -> Function:
    """Mark a helper to be inlined. It can neither allocate nor return an array."""
    _helpers[function] = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
    return function


@contextmanager
def mode(how: Literal["plain", "compiled", "patient"]) -> Iterator[None]:
    """Run every kernel one way within this block, in all threads.

    "patient" chooses as usual, but never compiles for a small input, however many there are.
    """
    global _forced
    before, _forced = _forced, how
    try:
        yield
    finally:
        _forced = before


@contextmanager
def when_compiling(callback: Callable[[], None]) -> Iterator[None]:
    """Within this block, call back once if a kernel is not on disk and must be compiled."""
    _listeners.append(once := cache(callback))
    try:
        yield
    finally:
        _listeners.remove(once)
