"""What `tune` and `evaluate` share: opening candidates with their ground truth, and the rules."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from nms_core.addresses.setting_text import from_text
from nms_core.cli import detect, options
from nms_core.data import CLASS_MAP_HELP, Workspace
from nms_core.evaluation.evaluator import AP_CAP
from nms_core.evaluation.inputs import SHAPES, aligned_of, reading_notices
from nms_core.evaluation.matching import MATCHING_IOU
from nms_core.model.errors import InputError


class Opened(NamedTuple):
    workspace: Workspace
    needs_no_nms: bool = False  # the model removes duplicates itself


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="the candidates, as files, folders or zips; or a model, with --data or --images",
    )
    parser.add_argument("--truth", type=Path, metavar="FILE", help="the ground truth")
    add = parser.add_argument_group("judging").add_argument
    add(
        "--classes",
        nargs="+",
        metavar="A,B",
        help="judge and keep only these, by name or by the candidates' number (default: all that"
        " the ground truth knows)",
    )
    add("--class-map", metavar="MAP", help=CLASS_MAP_HELP)
    add(
        "--only-shared-images",
        action="store_true",
        help="leave out labelled images that the candidates lack, whose objects would be misses",
    )
    add(
        "--judge-on",
        choices=SHAPES,
        help="what is matched (default: masks, if both sides have them)",
    )
    for setting, shape in (MATCHING_IOU, "X"), (AP_CAP, "N|none"):
        flag, default = f"--{setting.name.replace('_', '-')}", setting.default
        text = f"{setting.help} (default: {default})"
        add(flag, type=from_text, default=default, metavar=shape, help=text)
    options.add_reading(parser, truth=True)
    detect.add_detection_arguments(parser)


def rules(arguments: argparse.Namespace) -> dict[str, Any]:
    """As keywords for `tune` or `evaluate`."""
    given = {name: getattr(arguments, name) for name in ("matching_iou", "ap_cap", "judge_on")}
    if arguments.classes:
        given["classes"] = options.class_names(arguments)
    return given


def input_paths(arguments: argparse.Namespace) -> list[Path]:
    return [*arguments.files, *filter(None, [arguments.truth, arguments.data, arguments.names])]


def _detected(model: Path, arguments: argparse.Namespace) -> Opened:
    if not (arguments.truth or arguments.data):
        raise InputError(f"{model} is a model. Name its labels with --data or --truth.")
    found = detect.from_model(model, arguments)
    workspace = Workspace(found.candidates, found.truth, found.photos)
    if arguments.truth:
        reading = options.reading_keywords(arguments)
        reading.pop("images", None)
        workspace = workspace.with_truth(arguments.truth, **reading)
    return Opened(replace(workspace, class_map=arguments.class_map), found.removes_duplicates)


def opened(files: Sequence[Path], arguments: argparse.Namespace) -> Opened:
    """Candidates from files or from one model, aligned with their ground truth."""
    needs_no_nms = False
    if any(map(detect.is_model, files)):
        if len(files) > 1:
            raise InputError("Give one model, or files of candidates, but not both.")
        workspace, needs_no_nms = _detected(files[0], arguments)
    elif arguments.data:
        raise InputError("--data is for a model. With a file of candidates, give --truth.")
    else:
        reading = options.reading_keywords(arguments)
        workspace = Workspace.from_paths(
            list(files), arguments.truth, class_map=arguments.class_map, **reading
        )
    if workspace.given_truth is None:
        raise InputError("The ground truth is missing. Name it with --truth.")
    aligned_of(workspace)
    if arguments.only_shared_images or arguments.stride > 1:
        workspace = workspace.without_empty_images()
    return Opened(workspace, needs_no_nms)


def notices(workspace: Workspace) -> list[str]:
    aligned = aligned_of(workspace)
    hint = "If the detector ran on only some images, add --only-shared-images."
    return [*reading_notices(workspace), *aligned.notes, *([hint] if aligned.empty_images else [])]
