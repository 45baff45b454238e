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
from nms_core.formats.common.outputs import check_outputs
from nms_core.formats.common.reading import Kind
from nms_core.formats.common.writing import check_suffix, csv_chunks
from nms_core.model import Dataset, GroundTruth


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="files, folders or zips; - is standard input"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write NAME.csv, or NAME.json for COCO"
    )
    options.add_reading(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--kind", choices=("candidates", "truth"), help="which to take, where the files hold both"
    )


def load_files(arguments: argparse.Namespace, kind: Kind | None) -> formats.Loaded:
    output = arguments.output
    if output:
        check_suffix(output)
    paths = [name for name in arguments.files if name != "-"]
    check_outputs([output], [*paths, arguments.names], [arguments.images])
    sources = [
        from_stream("stdin", sys.stdin.buffer) if name == "-" else name for name in arguments.files
    ]
    keywords = options.reading_keywords(arguments)
    if not sys.stderr.isatty():
        return formats.load(sources, kind=kind, **keywords)
    from tqdm import tqdm

    with tqdm(total=1, delay=1, leave=False, bar_format="Reading {percentage:3.0f}% {bar}") as bar:
        return formats.load(
            sources, kind=kind, progress=lambda done, _: bar.update(done - bar.n), **keywords
        )


def put_out(dataset: Dataset[Any], output: Path | None, notices: list[str]) -> None:
    items = dataset.items
    if output is None or check_suffix(output) == ".csv":
        if isinstance(items, GroundTruth) and items.crowd.any():
            notices.append("CSV has no column for crowd flags. --output NAME.json keeps them.")
        if items.masks:
            notices.append("CSV has no column for masks. --output NAME.json keeps them.")
    if output:
        formats.write(dataset, output)
    else:
        sys.stdout.writelines(chunk.decode() for chunk in csv_chunks(dataset))
    for text in notices:
        options.notice(text)


def run(arguments: argparse.Namespace) -> None:
    loaded = load_files(arguments, arguments.kind)
    notices = list(loaded.notices)
    if loaded.candidates is not None and loaded.truth is not None:
        notices.append("These are the candidates. --kind truth gives the ground truth.")
    put_out(loaded.dataset, arguments.output, notices)
