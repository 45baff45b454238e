"""Check a function in a file, in a process of its own, so that no crash or hang spoils the rest.

This is no sandbox: the file can do whatever its caller can.
"""

import multiprocessing
import os
import runpy
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from nms_core.lessons.checker.calling import described
from nms_core.lessons.checker.checking import check
from nms_core.lessons.checker.report import Report
from nms_core.model.errors import InputError


class MissingFunction(InputError):
    """The file runs, but has no function of that name."""


def _check_here(path: Path, name: str, method: str, seed: int, results: Connection) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what it prints is not a result
    sys.path.insert(0, str(path.parent))  # for its own helpers
    sys.argv, sys.dont_write_bytecode = [str(path)], True
    try:
        names = runpy.run_path(str(path), run_name=path.stem)
    except (Exception, SystemExit) as error:
        results.send(f"Failed: {path.name} does not load. It raised {described(error)}.")
        return
    found = callable(names.get(name))
    results.send(check(names[name], method, seed) if found else None)


def check_file(path: Path, function: str, method: str, seed: int, seconds: float) -> Report | str:
    """The report, or a sentence on why there is none."""
    context = multiprocessing.get_context("spawn")
    results, sender = context.Pipe(duplex=False)
    process = context.Process(target=_check_here, args=(path, function, method, seed, sender))
    process.start()
    sender.close()
    try:
        if not results.poll(seconds):
            return f"Failed: {path.name} did not finish in {seconds:g} seconds: an endless loop?"
        report = results.recv()
    except EOFError:
        return f"Failed: {path.name} ended its process before it gave an answer."
    finally:
        process.kill()
        process.join()
    if report is None:
        raise MissingFunction(f"{path.name} has no function {function}.")
    return report
