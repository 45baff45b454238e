"""Everything that touches numba, its private names included. Imported only when it is needed."""

import math
import pickle
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numba.extending
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import caching, cgutils

from nms_core.compiled import primitives

_thread = threading.local()


@contextmanager
def on_miss(callback: Callable[[], None]) -> Iterator[None]:
    """Within this block and thread, call back before anything is compiled. It may raise."""
    _thread.on_miss = callback
    try:
        yield
    finally:
        del _thread.on_miss


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code may still unpickle, and would then crash the process."""

    def _dump(self, value: Any) -> bytes:
        content = super()._dump(value)
        return content + _checksum(content)

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        return pickle.loads(content) if _checksum(content[:-4]) == content[-4:] else None


class _HealingCache(caching.FunctionCache):  # type: ignore[misc]
    """Takes a file that is empty or corrupt for one that is missing, and so writes it anew."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            loaded = None
            with suppress(OSError):
                self.flush()
        return _missed() if loaded is None else loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or an index that could not be mended
            super().save_overload(signature, compiled)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _missed()


def _missed() -> None:
    getattr(_thread, "on_miss", lambda: None)()


def dispatcher(function: Any, options: dict[str, Any]) -> Any:
    # Visitors are threads, hence nogil. No fastmath: comparisons must repeat exactly.
    made = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    try:
        made._cache = _HealingCache(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        made._cache = _NoCache()
    return made


def _bit_count(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


def _trailing_zeros(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return word(word), emit


def _prefetch(typing_context: Any, values: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(values)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return numba.void(values, numba.int64), emit


_count_bits = numba.extending.intrinsic(_bit_count)


def _common_bits(words: Any, first: int, second: int, length: int) -> int:
    total = 0
    for at in range(length):
        both = words[np.uint64(first + at)] & words[np.uint64(second + at)]
        total += int(np.int64(_count_bits(both)))
    return total


_INLINED = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}

PRIMITIVES: dict[Any, Any] = {
    primitives.signed: np.int64,
    primitives.unsigned: np.uint64,
    primitives.float_bits: dispatcher(primitives.float_bits, _INLINED),
    primitives.lowest_bit: numba.extending.intrinsic(_trailing_zeros),
    primitives.common_bits: dispatcher(_common_bits, _INLINED),
    primitives.prefetch: numba.extending.intrinsic(_prefetch),
    primitives.exp: math.exp,
}
