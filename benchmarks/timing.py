"""Time several contenders side by side, and print the outcome as a Markdown table."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

US = "NMS Explorer"
_TURN = 0.02  # seconds


def race(
    contenders: Mapping[str, Callable[[Any], object]],
    inputs: Sequence[Any] = (None,),
    seconds: float = 1.0,
    least_turns: int = 3,
) -> dict[str, float]:
    """Each contender's median seconds per call. They take turns, so that all meet the same noise.

    Every call gets the next of `inputs`: repeating one would let the processor learn its branches.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    end, turns = time.perf_counter() + seconds, 0
    while turns < least_turns or time.perf_counter() < end:
        turns += 1
        for name, call in contenders.items():
            turn_end = time.perf_counter() + _TURN
            while (start := time.perf_counter()) < turn_end:
                call(inputs[len(times[name]) % len(inputs)])
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken) for name, taken in times.items()}


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


class Row(NamedTuple):
    work: str
    times: Mapping[str, float]  # ours under US, and each peer's
    goal: float = 2


def report(rows: Iterable[Row]) -> None:
    print("| Work | NMS Explorer | Fastest peer | Ratio | Goal |\n|---|---|---|---|---|")
    for work, times, goal in rows:
        peers = {name: taken for name, taken in times.items() if name != US}
        against = "– | – | –"
        if peers:
            peer = min(peers, key=peers.__getitem__)
            ratio = peers[peer] / times[US]
            verdict = f"{goal:g}×, **missed**" if ratio < goal else f"{goal:g}×"
            against = f"{peer}, {duration(peers[peer])} | {ratio:.1f}× | {verdict}"
        print(f"| {work} | {duration(times[US])} | {against} |", flush=True)


def report_columns(columns: Mapping[str, Mapping[str, float]]) -> None:
    """Work that has no peer: one column of times for each input."""
    print(f"| Work | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for work in next(iter(columns.values())):
        times = (duration(column[work]) for column in columns.values())
        print(f"| {work} | {' | '.join(times)} |", flush=True)
