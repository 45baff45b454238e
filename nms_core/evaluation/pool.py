"""One pool of threads for every visitor's sweeps. The kernels release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")
Progress = Callable[[float, str], None]  # the fraction done, and what is being done

CORES = os.cpu_count() or 1
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="sweep")
if hasattr(os, "register_at_fork"):  # a forked child inherits the pool, but none of its threads
    os.register_at_fork(after_in_child=lambda: globals().update(_pool=ThreadPoolExecutor(CORES)))


def quietly(fraction: float, text: str) -> None:
    """Progress that nobody watches."""


def share_of(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a part of the work that fills `start` to `end` of the whole."""
    return lambda fraction, text: progress(start + fraction * (end - start), text)


def in_parallel(work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Iterator[Answer]:
    """The answers in order. Few jobs wait at once, so that a long sweep takes turns with others."""
    waiting: deque[Future[Answer]] = deque()
    try:
        for job in jobs:
            waiting.append(_pool.submit(work, job))
            if len(waiting) > 2 * CORES:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
