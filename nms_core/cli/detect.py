"""Run a YOLO-family ONNX model over photos, and save its boxes from before NMS.

Boxes are in each photo's own pixels, and classes count from 0.
"""

import argparse
import sys
from pathlib import Path

from nms_core.cli.options import notice, size
from nms_core.formats import find_photos, write
from nms_core.formats.common import heads
from nms_core.formats.common.writing import check_suffix
from nms_core.model.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.onnx", help="YOLOv5, YOLOv8 or later, or YOLOX")
    add("images", type=Path, nargs="+", metavar="IMAGES", help="photos, a folder or a zip")
    add("--output", type=Path, required=True, metavar="FILE", help=".json (COCO) or .csv")
    add(
        "--score-threshold",
        type=float,
        default=heads.SCORE_THRESHOLD,
        metavar="X",
        help="the lowest score that is saved (default: %(default)s)",
    )
    add(
        "--best-class",
        action="store_true",
        help="save each box under its best class only, as Ultralytics' predict takes it",
    )
    add("--head", type=str.lower, choices=heads.HEADS, help="the family (default: recognised)")
    add("--input-size", type=size, metavar="WxH", help="for a model that takes any size")


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from nms_core.detect import Detector, detect
    from nms_core.model.wording import counted

    # All that can be refused is refused before the long part.
    check_suffix(arguments.output)
    if arguments.output.is_dir() or not arguments.output.absolute().parent.is_dir():
        raise InputError(
            f"{arguments.output} cannot be written: name a file in an existing folder."
        )
    if not 0 <= arguments.score_threshold <= 1:
        raise InputError("--score-threshold must be a number from 0 to 1.")
    files = find_photos(arguments.images).files
    if not files:
        raise InputError(f"There are no photos in {', '.join(map(str, arguments.images))}.")
    detector = Detector(arguments.model, arguments.head, arguments.input_size)

    pause = 0.1 if sys.stderr.isatty() else 10  # a log needs fewer lines than a screen
    with tqdm(total=len(files), unit="photo", leave=False, mininterval=pause) as bar:

        def on_photo(error: InputError | None) -> None:
            if error is not None:
                bar.clear()
                notice(f"Skipped: {error}")
            bar.update()

        found = detect(detector, files, arguments.score_threshold, arguments.best_class, on_photo)
    write(found, arguments.output)
    width, height = detector.input_size
    notice(
        f"Saved {counted(len(found.items), 'candidate')} from {counted(len(found), 'photo')} to"
        f" {arguments.output}. The model was read as {heads.HEADS[detector.head]}, with an input"
        f" of {width} × {height}; --head gives another reading."
    )
    if detector.head == "end-to-end":
        notice("This model removes duplicates itself, so there is little NMS to tune.")
