"""Flags that several commands share."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nms_core.methods import Setting

_ANSWERS = ("box_format", "columns", "instances")
_READING = (*_ANSWERS, "sources", "images", "image_size", "names", "head", "input_size")
_SETTING = "setting:"  # marks the settings among a command's arguments


def notice(text: str) -> None:
    print(text, file=sys.stderr)


def _defaults(versions: Mapping[str, "Setting"], every_method: bool) -> str:
    from nms_core.addresses.setting_text import to_text

    methods_by_default = defaultdict(list)
    for method, setting in versions.items():
        methods_by_default[to_text(setting.default)].append(method)
    if every_method and len(methods_by_default) == 1:
        return next(iter(methods_by_default))
    return "; ".join(f"{text} in {', '.join(names)}" for text, names in methods_by_default.items())


def add_settings(parser: argparse.ArgumentParser, title: str = "settings") -> None:
    """One flag for each setting of any method."""
    from nms_core.addresses.setting_text import every_setting, from_text
    from nms_core.methods import METHODS

    group = parser.add_argument_group(title)
    for name, versions in every_setting().items():
        setting = next(iter(versions.values()))
        choices = dict.fromkeys(str(choice) for s in versions.values() for choice in s.choices)
        shape: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if setting.kind is not bool:
            number = "N" if setting.kind is int else "X"
            shape = {"type": from_text, "metavar": "|".join(choices) or number}
        defaults = _defaults(versions, len(versions) == len(METHODS))
        group.add_argument(
            f"--{name.replace('_', '-')}",
            dest=_SETTING + name,
            default=argparse.SUPPRESS,
            help=f"{setting.help} (default: {defaults})".replace("%", "%%"),
            **shape,
        )


def add_method(parser: argparse.ArgumentParser, default: str | None = "greedy") -> None:
    """`--method`, and the flags for its settings."""
    from nms_core.methods import METHODS

    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default=default,
        help="the NMS method" + (f" (default: {default})" if default else ""),
    )
    add_settings(parser)


def method_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings that were typed, unchecked, as keywords for `configure`."""
    typed = vars(arguments).items()
    return {key.removeprefix(_SETTING): value for key, value in typed if key.startswith(_SETTING)}


def class_names(arguments: argparse.Namespace) -> list[str]:
    """Those of `--classes`, with commas or spaces between them."""
    return list(filter(None, map(str.strip, ",".join(arguments.classes).split(","))))


def _class_settings(text: str) -> tuple[int | str, dict[str, Any]]:
    from nms_core.addresses.setting_text import from_text

    name, _, listed = text.rpartition(":")
    pairs = [pair.partition("=") for pair in listed.split(",")]
    if not name.strip() or not all(value for _, _, value in pairs):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a class and its settings, such as person:iou-threshold=0.6"
        )
    own = {key.strip().replace("-", "_"): from_text(value) for key, _, value in pairs}
    return int(name) if name.strip().isdecimal() else name.strip(), own


def add_saved_settings(parser: argparse.ArgumentParser) -> None:
    """What lets a command apply anything that `tune` recommends."""
    add = parser.add_argument_group("saved settings, and settings by class").add_argument
    add(
        "--settings",
        type=Path,
        metavar="FILE",
        help="a file from `tune --save-settings`; flags that are typed go before it",
    )
    add(
        "--per-class",
        type=_class_settings,
        action="append",
        default=[],
        metavar="CLASS:SETTING=X",
        help="one class's thresholds, as in person:iou-threshold=0.6,score-threshold=0.3",
    )


def all_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """The method and its settings, from the flags of `add_method` and `add_saved_settings`."""
    from nms_core.model.errors import InputError
    from nms_core.model.settings_file import read_settings

    saved = read_settings(arguments.settings) if arguments.settings else {}
    method = arguments.method or saved.get("method", "greedy")
    if saved.get("method", method) != method:
        raise InputError(f"{arguments.settings} is for the method {saved['method']}, not {method}.")
    keywords = saved | method_keywords(arguments) | {"method": method}
    for name, own in arguments.per_class:
        per_class = keywords.setdefault("per_class", {})
        per_class[name] = per_class.get(name, {}) | own
    return keywords


def size(text: str) -> tuple[int, int]:
    """A width and a height, typed as 640x480, or as 640 for a square."""
    sides = re.fullmatch(r"\s*(\d+)\s*(?:[x×,]\s*(\d+)\s*)?", text, re.IGNORECASE)
    if not sides:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size in pixels, such as 640x480")
    return int(sides[1]), int(sides[2] or sides[1])


def add_reading(parser: argparse.ArgumentParser, truth: bool = False) -> None:
    """What a file of boxes may leave unsaid. `truth`: the command reads ground truth as well."""
    from nms_core.formats import BOX_FORMATS
    from nms_core.formats.common.head_layouts import HEADS
    from nms_core.formats.png_masks import INSTANCES

    conventions = "; ".join(f"{name}: {words}" for name, words in BOX_FORMATS.items())
    add = parser.add_argument_group("reading files").add_argument
    add(
        "--box-format",
        type=str.lower,
        choices=BOX_FORMATS,
        help=f"for a file that leaves it open ({conventions})",
    )
    add(
        "--columns",
        metavar="ROLES",
        help="what a table's columns hold: in order, as in class,score,x1,y1,x2,y2 (- skips one),"
        " or by header, as in image=shot,score=quality",
    )
    add("--instances", choices=INSTANCES, help="what one object is in a PNG mask with one value")
    add(
        "--sources",
        action="store_const",
        const="files",
        help="each file or folder is one model's view of the same images",
    )
    if truth:
        same = "the same for the ground truth alone"
        add("--truth-box-format", type=str.lower, choices=BOX_FORMATS, help=same)
        add("--truth-columns", metavar="ROLES", help=same)
    add("--images", type=Path, metavar="PATH", help="the photos, as a folder or a zip")
    add("--image-size", type=size, metavar="WxH", help="the size of images that have no photo")
    add("--names", type=Path, metavar="FILE", help="class names: a data.yaml, or one name a line")
    add(
        "--head", type=str.lower, choices=HEADS, help="a raw head's family, if it is not recognised"
    )
    add("--input-size", type=size, metavar="WxH", help="the input size of a raw head's model")


def reading_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """The reading flags that were typed, as keywords for `read` or `Workspace.from_paths`."""
    typed = {name: value for name, value in vars(arguments).items() if value is not None}
    keywords = {name: typed[name] for name in _READING if name in typed}
    if own := {name: typed[f"truth_{name}"] for name in _ANSWERS if f"truth_{name}" in typed}:
        keywords["truth_options"] = own
    return keywords
