"""Suppress each image's candidates and print the kept boxes as CSV: image,label,score,x1,y1,x2,y2.

Each image's boxes come by falling final score. The method is greedy unless one is named.
"""

import argparse
import os

from nms_core.cli import convert, options
from nms_core.methods import configure, run_dataset
from nms_core.model.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    convert.add_files(parser)
    options.add_method(parser, default=None)
    options.add_saved_settings(parser)
    parser.add_argument(
        "--classes", nargs="+", metavar="A,B", help="keep only these, by name or by number"
    )


def run(arguments: argparse.Namespace) -> None:
    keywords = options.all_keywords(arguments)
    if arguments.classes:
        keywords["classes"] = options.class_names(arguments)
    settings = configure(**keywords)
    fuses_folders = "weights" in settings.values and all(map(os.path.isdir, arguments.files))
    if len(arguments.files) > 1 and (keywords.get("weights") or fuses_folders):
        arguments.sources = "files"
    loaded = convert.load_files(arguments, "candidates")
    candidates, notices = loaded.dataset, list(loaded.notices)
    kept = run_dataset(candidates, settings)
    if keywords.get("weights") and (names := candidates.items.source_names):
        pairs = zip(names.values(), settings["weights"], strict=False)
        notices.append(f"Weights: {', '.join(f'{name} {weight:g}' for name, weight in pairs)}.")
    images = counted(len(kept), "image")
    notices.append(f"{settings.method.title} on {images}. Boxes kept: {len(kept.items):,}.")
    convert.put_out(kept, arguments, notices)
