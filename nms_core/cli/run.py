"""Suppress each image's candidates and print the kept boxes as CSV: image,label,score,x1,y1,x2,y2.

Each image's boxes come by falling final score.
"""

import argparse

from nms_core.cli import convert, options
from nms_core.methods import configure, run_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    convert.add_files(parser)
    options.add_method(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = configure(arguments.method, **options.method_keywords(arguments))
    loaded = convert.load_files(arguments, "candidates")
    candidates = loaded.dataset
    kept = run_dataset(candidates, settings)
    images = f"{len(kept):,} image{'s' * (len(kept) != 1)}"
    summary = f"{settings.method.title} on {images}. Boxes kept: {len(kept.items):,}."
    convert.put_out(kept, arguments, [*loaded.notices, summary])
