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
    yield "`tune --method greedy`", command("tune", candidates, "--truth", truth, "--method=greedy")
    yield "`tune`", command("tune", candidates, "--truth", truth)


def main() -> None:
    subprocess.run([sys.executable, "-m", rehearsal.__name__], check=True)
    report_columns({title: dict(measure(folder)) for title, folder in LABELLED_SETS.items()})
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("html", "svg", "png", "pdf", "gif"):
            taken = command("export", "horses", "--output", Path(scratch, f"horses.{suffix}"))
            print(f"| `export horses` as {suffix.upper()} | {duration(taken)} |")


if __name__ == "__main__":
    main()
