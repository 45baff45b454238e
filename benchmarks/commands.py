"""Each command from start to exit."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.inputs import LABELLED_SETS
from benchmarks.timing import US, duration, race, report_columns
from nms_core import rehearsal
from tests.browser.server import LAUNCHER


def command(*words: object) -> float:
    # With bytecode, as after an install.
    environment = {key: value for key, value in os.environ.items() if "BYTECODE" not in key}

    def call(_: None) -> None:
        subprocess.run(
            [*LAUNCHER, *map(str, words)], env=environment, capture_output=True, check=True
        )

    return race({US: call}, seconds=0)[US]


def measure(folder: Path) -> Iterator[tuple[str, float]]:
    candidates, truth = folder / "candidates.json", folder / "ground_truth.json"
    yield "`convert`", command("convert", candidates)
    yield "`run`", command("run", candidates, "--method", "greedy")
    yield "`evaluate`", command("evaluate", candidates, "--truth", truth)
    yield "`tune --method greedy`", command("tune", candidates, "--truth", truth, "--method=greedy")
    yield "`tune`", command("tune", candidates, "--truth", truth)


def first_example() -> None:
    """The README's two boxes, in a new process, with the kernels' cache empty and full."""
    program = (
        "import nms_core as nms; boxes = [[0, 0, 100, 100], [25, 0, 125, 100]], [0.9, 0.8];"
        "nms.suppress(*boxes, method='soft'); nms.explain(*boxes).why(1)"
    )

    def run(empty: bool) -> None:
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if empty else {})
            subprocess.run([sys.executable, "-c", program], env=environment, check=True)

    times = race({"nothing compiled": lambda _: run(True), "all compiled": lambda _: run(False)})
    for state, taken in times.items():
        print(f"| The README's Python example, {state} | {duration(taken)} |")


def main() -> None:
    subprocess.run([sys.executable, "-m", rehearsal.__name__], check=True)
    report_columns({title: dict(measure(folder)) for title, folder in LABELLED_SETS.items()})
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("html", "svg", "png", "pdf", "gif"):
            taken = command("export", "horses", "--output", Path(scratch, f"horses.{suffix}"))
            print(f"| `export horses` as {suffix.upper()} | {duration(taken)} |")
    first_example()


if __name__ == "__main__":
    main()
