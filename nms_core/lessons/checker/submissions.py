"""Check a function in a file, in a process of its own, so that no crash or hang spoils the rest.

This is no sandbox: the file can do whatever its caller can.
"""

import pickle
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from nms_core.lessons.checker.calling import described
from nms_core.lessons.checker.checking import check
from nms_core.lessons.checker.report import Report
from nms_core.model.errors import InputError


class MissingFunction(InputError):
    """The file runs, but has no function of that name."""


_PROGRAM = """\
import sys
sys.path.append(sys.argv[1])  # a checkout need not be installed
from nms_core.lessons.checker.submissions import check_here
check_here(*sys.argv[2:])
"""


def _outcome(path: Path, function: str, method: str, seed: int) -> Report | str | None:
    try:
        names = runpy.run_path(str(path), run_name=path.stem)
    except (Exception, SystemExit) as error:
        return f"Failed: {path.name} does not load. It raised {described(error)}."
    return check(names[function], method, seed) if callable(names.get(function)) else None


def check_here(path: str, function: str, method: str, seed: str, results: str) -> None:
    sys.path.append(str(Path(path).parent))  # for its own helpers
    sys.argv = [path]
    Path(results).write_bytes(pickle.dumps(_outcome(Path(path), function, method, int(seed))))


def check_file(path: Path, function: str, method: str, seed: int, seconds: float) -> Report | str:
    """The report, or a sentence on why there is none."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "report")
        words = Path(__file__).parents[3], path, function, method, seed, results
        command = [sys.executable, "-B", "-P", "-c", _PROGRAM, *map(str, words)]
        silent = subprocess.DEVNULL
        try:
            subprocess.run(command, stdin=silent, stdout=silent, stderr=silent, timeout=seconds)
        except subprocess.TimeoutExpired:
            return f"Failed: {path.name} did not finish in {seconds:g} seconds: an endless loop?"
        if not results.exists():
            return f"Failed: {path.name} ended its process before it gave an answer."
        report = pickle.loads(results.read_bytes())
    if report is None:
        raise MissingFunction(f"{path.name} has no function {function}.")
    return report
