"""Print any supported file as CSV: image,label,score,x1,y1,x2,y2.

Ground truth has an empty score. Without an image size, normalised boxes stay normalised.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from nms_core import formats
from nms_core.cli import options
from nms_core.formats.common.files import from_stream
from nms_core.formats.common.outputs import check_folder, check_outputs
from nms_core.formats.common.reading import Kind
from nms_core.formats.common.writing import left_out, writer_for
from nms_core.formats.delimited import csv_chunks
from nms_core.formats.registry import WRITERS
from nms_core.model import Dataset
from nms_core.model.errors import InputError
from nms_core.model.wording import listed


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="files, folders or zips; - is standard input"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write NAME.csv, or NAME.json for COCO"
    )
    folders = [name for name, writer in WRITERS.items() if not writer.suffix]
    parser.add_argument(
        "--to",
        type=str.lower,
        choices=WRITERS,
        help=f"the format of --output; {listed(folders)} write a new folder",
    )
    options.add_reading(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--kind", choices=("candidates", "truth"), help="which to take, where the files hold both"
    )


def _check_output(arguments: argparse.Namespace) -> None:
    output, inputs = arguments.output, [name for name in arguments.files if name != "-"]
    if output is None:
        if arguments.to:
            raise InputError("--to needs --output, to say where to write.")
    elif writer_for(output, arguments.to).suffix:
        others = [arguments.names, getattr(arguments, "settings", None)]
        check_outputs([output], [*inputs, *others], [arguments.images])
    else:
        check_folder(output, inputs)


def load_files(arguments: argparse.Namespace, kind: Kind | None) -> formats.Loaded:
    _check_output(arguments)
    files = [
        from_stream("stdin", sys.stdin.buffer) if name == "-" else name for name in arguments.files
    ]
    try:
        return _load(files, kind=kind, **options.reading_keywords(arguments))
    except formats.UnclearReading as error:
        error.flag_prefix = "--"  # this command reads one side only
        raise


def _load(files: list[Any], **keywords: Any) -> formats.Loaded:
    if not sys.stderr.isatty():
        return formats.load(files, **keywords)
    from tqdm import tqdm

    with tqdm(total=1, delay=1, leave=False, bar_format="Reading {percentage:3.0f}% {bar}") as bar:
        return formats.load(files, progress=lambda done, _: bar.update(done - bar.n), **keywords)


def put_out(dataset: Dataset[Any], arguments: argparse.Namespace, notices: list[str]) -> None:
    if arguments.output:
        writer = writer_for(arguments.output, arguments.to)
        title, keeps = writer.title, writer.keeps
        formats.write(dataset, arguments.output, arguments.to)
    else:
        title, keeps = "Printed CSV", frozenset()
        sys.stdout.writelines(chunk.decode() for chunk in csv_chunks(dataset, plain=True))
    if lost := left_out(dataset, keeps):
        notices.append(f"{title} has no place for {listed(lost)}. --output NAME.json keeps them.")
    for text in notices:
        options.notice(text)


def run(arguments: argparse.Namespace) -> None:
    loaded = load_files(arguments, arguments.kind)
    notices = list(loaded.notices)
    if loaded.candidates is not None and loaded.truth is not None:
        notices.append("These are the candidates. --kind truth gives the ground truth.")
    put_out(loaded.dataset, arguments, notices)
