"""Run a detector over photos or video, and save its boxes from before NMS.

Boxes are in each photo's own pixels, and classes count from 0. After Ctrl+C, the same command
goes on from the photos that were finished.
"""

import argparse
import sys
from pathlib import Path
from typing import Any, NamedTuple

from nms_core.cli.options import notice, reading_keywords, size
from nms_core.detect import (
    BUILT_IN,
    GENERAL,
    DetectionRun,
    DetectOptions,
    Memory,
    Model,
    find_media,
    open_model,
)
from nms_core.detect.labelled_folder import read_split
from nms_core.formats import NamedFile, Photos, read, write
from nms_core.formats.common import head_layouts
from nms_core.formats.common.files import File
from nms_core.formats.common.outputs import check_outputs
from nms_core.formats.common.writing import check_suffix
from nms_core.model import Dataset, Detections
from nms_core.model.errors import InputError
from nms_core.model.wording import counted

_DEFAULTS = DetectOptions()


class FromModel(NamedTuple):
    candidates: Dataset[Detections]
    photos: Photos
    truth: Dataset[Any] | None  # the labels that --data names
    removes_duplicates: bool


def _add_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("running a model")
    add = group.add_argument
    add(
        "--best-class",
        action="store_true",
        help="take each box under its best class only, as Ultralytics' predict does",
    )
    add("--tile", type=size, metavar="WxH", help="also detect in tiles of this many pixels")
    add(
        "--tile-overlap",
        type=float,
        default=_DEFAULTS.tile_overlap,
        metavar="X",
        help="the share of a tile that its neighbour covers too (default: %(default)s)",
    )
    add("--flip", action="store_true", help="also detect in the mirror image")
    add("--stride", type=int, default=1, metavar="N", help="take every Nth frame of a video")
    return group


def add_detection_arguments(parser: argparse.ArgumentParser) -> None:
    """For a command that takes a model in place of candidates, and has the reading flags."""
    add = _add_options(parser).add_argument
    add("--data", type=Path, metavar="DATA.yaml", help="an Ultralytics set: photos and labels")
    add("--split", default="val", help="the part of --data to use (default: %(default)s)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        type=Path,
        metavar="MODEL",
        help=f"a YOLO-family or RT-DETR .onnx file; a .pt file, where Ultralytics is installed;"
        f" {BUILT_IN}, the built-in HOG detector; or {GENERAL.name}, once the app has fetched it",
    )
    add("images", type=Path, nargs="+", metavar="IMAGES", help="photos, videos, a folder or a zip")
    add("--output", "-o", type=Path, required=True, metavar="FILE", help=".json (COCO) or .csv")
    add(
        "--score-threshold",
        type=float,
        default=_DEFAULTS.score_threshold,
        metavar="X",
        help="the lowest score that is saved (default: %(default)s)",
    )
    add(
        "--head",
        type=str.lower,
        choices=head_layouts.HEADS,
        help="the family, if the model does not say",
    )
    add("--input-size", type=size, metavar="WxH", help="for a model that takes any size")
    _add_options(parser)


def is_model(path: Path) -> bool:
    is_named = str(path) in (BUILT_IN, GENERAL.name) and not path.exists()
    return is_named or path.suffix.lower() in (".onnx", ".pt")


def _options(arguments: argparse.Namespace, score_threshold: float) -> DetectOptions:
    names = ("best_class", "tile", "tile_overlap", "flip", "stride")
    return DetectOptions(score_threshold, **{name: getattr(arguments, name) for name in names})


def _media(paths: list[Path]) -> list[File]:
    files = find_media(paths)
    if not files:
        raise InputError(f"There are no photos or videos in {', '.join(map(str, paths))}.")
    return files


def _opened(path: Path, arguments: argparse.Namespace, options: DetectOptions) -> Model:
    model = open_model(path, arguments.head, arguments.input_size, allow_pt=True)
    notice(model.description)
    if model.removes_duplicates and not options.has_several_windows:
        notice("This model removes duplicates itself, so there is little NMS to tune.")
    return model


def _work_through(detection: DetectionRun) -> None:
    from tqdm import tqdm

    pause = 0.1 if sys.stderr.isatty() else 10  # a log needs fewer lines than a screen
    with tqdm(
        total=detection.total, unit="photo", leave=False, delay=pause, mininterval=pause
    ) as bar:
        for progress in detection:
            if progress.skipped:
                bar.clear()
                notice(f"Skipped: {progress.skipped}")
            bar.update()
    if detection.remembered:
        notice(f"Remembered {counted(detection.remembered, 'photo')} from an earlier run.")


def _truth(
    labels: list[NamedFile], photos: list[File], model: Model, arguments: argparse.Namespace
) -> Dataset[Any]:
    declarations = [arguments.data]
    if model.rotated:  # four corners would otherwise pass for an outline
        declarations.append(NamedFile("the model.yaml", b"task: obb"))
    answers = reading_keywords(arguments).get("truth_options", {})
    return read(labels, kind="truth", names=declarations, images=Photos(photos), **answers)


def from_model(path: Path, arguments: argparse.Namespace) -> FromModel:
    """Candidates for --data or --images. They are remembered, so only the first run is long."""
    options, labels = _options(arguments, _DEFAULTS.score_threshold), None
    if arguments.data:
        files, labels = read_split(arguments.data, arguments.split)
    elif arguments.images:
        files = _media([arguments.images])
    else:
        raise InputError(f"{path} is a model. Name its photos with --data or --images.")
    model = _opened(path, arguments, options)
    truth = _truth(labels, files, model, arguments) if labels and not arguments.truth else None
    detection = DetectionRun(model, files, options, Memory.shared())
    _work_through(detection)
    found = detection.result()
    needs_no_nms = model.removes_duplicates and not options.has_several_windows
    return FromModel(found.candidates, found.photos, truth, needs_no_nms)


def run(arguments: argparse.Namespace) -> None:
    # All that can be refused is refused before the long part.
    output = arguments.output
    check_suffix(output)
    # Under the output's own name, a part would replace an earlier whole, or pass for one.
    partial = output.with_suffix(f".partial{output.suffix}")
    check_outputs([output, partial], [arguments.model], arguments.images)
    options, files = _options(arguments, arguments.score_threshold), _media(arguments.images)
    memory = Memory(output.with_name(f".{output.name}.progress"))
    detection = DetectionRun(_opened(arguments.model, arguments, options), files, options, memory)
    try:
        _work_through(detection)
    except KeyboardInterrupt:
        if len(detection):
            write(detection.result().candidates, partial)
            notice(
                f"Stopped after {len(detection):,} of {counted(detection.total, 'photo')}, which"
                f" are in {partial}. Run the same command again to go on."
            )
        raise
    found = detection.result().candidates
    write(found, output)
    if detection.remembered:
        partial.unlink(missing_ok=True)
    memory.clear()
    notice(
        f"Saved {counted(len(found.items), 'candidate')} from {counted(len(found), 'photo')} to"
        f" {output}."
    )
    if found.items.masks is not None and check_suffix(output) == ".csv":
        notice("A CSV file holds no masks. To keep them, name an output that ends in .json.")
