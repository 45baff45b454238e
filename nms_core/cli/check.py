"""Check an implementation of NMS, or mark a folder of them. This runs their code.

    nms-explorer check --starter my_nms.py
    nms-explorer check my_nms.py:nms
    nms-explorer check submissions:nms --output marks.csv

For greedy and fast, function(boxes, scores, iou_threshold) gives the kept rows. For soft and
matrix, function(boxes, scores, sigma) gives n scores. A wrong function exits with 1.
"""

import argparse
import csv
import io
import sys
import tempfile
import webbrowser
from pathlib import Path

from tqdm import tqdm

from nms_core.cli import options
from nms_core.formats import safe_cell
from nms_core.formats.common.outputs import check_outputs, write_file
from nms_core.lessons import checker
from nms_core.lessons.checker.submissions import MissingFunction, check_file
from nms_core.model.errors import InputError
from nms_core.model.wording import counted

_APP = "http://127.0.0.1:8501/"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "target", metavar="FILE.py:FUNCTION", help="or FOLDER:FUNCTION; the default function is nms"
    )
    add("--method", type=str.lower, choices=checker.METHODS, default="greedy")
    add("--seed", type=int, default=0, help="of the random scenes (default: 0)")
    add("--open", action="store_true", help="show the first failure in the player, in a browser")
    add("-o", "--output", type=Path, metavar="FILE", help="write the marks here, as CSV")
    add("--starter", action="store_true", help="write a starter file for greedy NMS, and stop")
    add(
        "--seconds",
        type=float,
        default=120,
        help="how long one file may take in all before it is stopped (default: 120)",
    )


def _split(target: str) -> tuple[Path, str]:
    path, _, function = target.rpartition(":")
    named = path and function.isidentifier()
    return (Path(path), function) if named else (Path(target), "nms")


def _marks(rows: list[tuple[str, checker.Report | str]]) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(
        ["file", "passed", "right", "scenes", "mistake", "detail", "conventions", "link"]
    )
    for name, report in rows:
        if isinstance(report, str):
            table.writerow([safe_cell(name), "no", 0, "", "did not run", safe_cell(report), "", ""])
            continue
        mistake = detail = link = ""
        for failure in report.failures[:1]:
            mistake = failure.mistake or failure.kind
            detail, link = " ".join(str(failure).split()), _APP + failure.link
        counts = "yes" if report.passed else "no", report.right, report.scenes
        texts = map(safe_cell, (mistake, detail, " ".join(report.conventions), link))
        table.writerow([safe_cell(name), *counts, *texts])
    return text.getvalue()


def _mark_folder(folder: Path, function: str, arguments: argparse.Namespace) -> None:
    names = sorted(path.relative_to(folder) for path in folder.rglob("*.py"))
    names = [name for name in names if not any(part[0] == "." for part in name.parts)]
    if not names:
        raise InputError(f"{folder} holds no .py files.")
    options.notice(
        f"This runs the code in {counted(len(names), 'file')}, with your access to this machine."
    )

    def mark(name: Path) -> tuple[str, checker.Report | str]:
        settings = arguments.method, arguments.seed, arguments.seconds
        try:
            return name.as_posix(), check_file(folder / name, function, *settings)
        except MissingFunction as error:
            return name.as_posix(), str(error)

    progress = tqdm(names, unit="file", leave=False, disable=not sys.stderr.isatty())
    marks = _marks([mark(name) for name in progress])
    if arguments.output:
        write_file(arguments.output, marks)
    else:
        sys.stdout.write(marks)


def _open_in_player(failure: checker.Failure) -> None:
    from nms_core.figures.export import save

    page = Path(tempfile.mkdtemp(prefix="nms-check-")) / "failure.html"
    save(failure.trace, page, failure.scene, failure.step)
    options.notice(f"Opening {page}.")
    webbrowser.open(page.as_uri())


def run(arguments: argparse.Namespace) -> int:
    path, function = _split(arguments.target)
    if arguments.starter:
        if path.exists():
            raise InputError(f"{path} exists already, and would be lost. Choose another name.")
        write_file(path, checker.STARTER.replace("my_nms.py", path.name))
        options.notice(f"Saved {path}. Fill it in, then run: nms-explorer check {path}:nms")
        return 0
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if arguments.seed < 0:
        raise InputError(f"--seed must be 0 or more, not {arguments.seed}.")
    check_outputs([arguments.output], path.rglob("*.py") if path.is_dir() else [path])
    if path.is_dir():
        _mark_folder(path, function, arguments)
        return 0
    report = check_file(path, function, arguments.method, arguments.seed, arguments.seconds)
    if arguments.output:
        write_file(arguments.output, _marks([(path.name, report)]))
    print(report)
    if isinstance(report, str):
        return 1
    for failure in report.failures[:1]:
        print(
            f"\nSee step {failure.step} with --open, or in the running app:\n{_APP}{failure.link}"
        )
        if arguments.open:
            _open_in_player(failure)
    return 0 if report.passed else 1
