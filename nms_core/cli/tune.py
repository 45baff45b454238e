"""Recommend NMS settings, with their gain over today's measured on held-out images.

The settings flags say what you use today. The score threshold and the method's own parameter
(the NMS IoU threshold or sigma) are searched, with each decay curve, on IoU and IoS, within and
across classes. Caps stay as given. Today's score threshold is 0.25 unless you say otherwise.

Several files that cover the same images are models to compare, each at its own best settings.
"""

import argparse
import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from nms_core import formats
from nms_core.addresses.setting_text import from_text, to_text
from nms_core.cli import detect, judging, options
from nms_core.data import Workspace
from nms_core.data.images import image_name
from nms_core.evaluation.inputs import aligned_of
from nms_core.formats.common.outputs import check_outputs, write_file
from nms_core.formats.common.writing import check_suffix
from nms_core.methods import METHODS, Settings
from nms_core.model.errors import InputError
from nms_core.model.settings_file import read_settings
from nms_core.tuning import plain_text, tables, wording
from nms_core.tuning.advice import Advice
from nms_core.tuning.api import tune
from nms_core.tuning.frameworks import TARGETS
from nms_core.tuning.goals import GOALS, MAX_FALSE_ALARMS, MISS_COST, goal_named
from nms_core.tuning.groups import GROUPINGS
from nms_core.tuning.models import compare_models

_OUTPUTS = {
    "output": "save the boxes that it keeps: NAME.csv, or NAME.json for COCO",
    "save_settings": "save it as JSON, for --settings in run and evaluate, and for suppress",
    "sweep": "save every setting of the recommended method, with its metrics, as CSV",
    "report": "save a report as one offline HTML file",
}


def _add_question(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the question").add_argument
    add(
        "--goal",
        type=lambda text: text.lower().replace("-", "_"),
        choices=GOALS,
        default="f1",
        help="what to make best (default: f1); recall and precision each hold the other to --floor",
    )
    floors = ", ".join(f"a {goal.held} of {goal.floor}" for goal in GOALS.values() if goal.held)
    add("--floor", type=from_text, metavar="X", help=f"the least to accept (default: {floors})")
    add("--miss-cost", type=from_text, metavar="X", help=f"for --goal cost. {MISS_COST.help}")
    add("--max-false-alarms", type=from_text, metavar="X", help=MAX_FALSE_ALARMS.help)
    add("--method", type=str.lower, choices=METHODS, help="search only this method (default: all)")
    add("--export", type=str.lower, choices=TARGETS, help="tune what this library sees and can run")
    add(
        "--group-by",
        metavar="RULE",
        help=f"images to hold out together: {', '.join(GROUPINGS)}, a regular expression on their"
        " names, or a CSV file of images and groups (default: auto, which finds near duplicates)",
    )
    add(
        "--test",
        type=Path,
        metavar="FILE",
        help="another set's candidates, to judge the advice on; for a model, a split of --data,"
        " another data.yaml, or photos",
    )
    add("--test-truth", type=Path, metavar="FILE", help="the ground truth of --test")
    add(
        "--ensemble",
        action="store_true",
        help="fuse several files' boxes, rather than compare them",
    )
    add("--settings", type=Path, metavar="FILE", help="today's settings, from --save-settings")
    add(
        "--today-method",
        type=str.lower,
        choices=METHODS,
        help="the method in use today (default: --method, else greedy)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_question(parser)
    judging.add_arguments(parser)
    options.add_settings(parser, "settings in use today")
    group = parser.add_argument_group("output")
    printed = group.add_mutually_exclusive_group().add_argument
    printed("--json", action="store_true", help="print the recommendation as JSON")
    printed("--code", type=str.lower, choices=TARGETS, help="print it as code for this library")
    for name, text in _OUTPUTS.items():
        flags = [*(["-o"] if name == "output" else []), f"--{name.replace('_', '-')}"]
        group.add_argument(*flags, type=Path, metavar="FILE", help=text)
    group.add_argument(
        "--with-class-settings",
        action="store_true",
        help="in --output and --save-settings, use the thresholds by class, if any are offered",
    )


@contextmanager
def _watching() -> Iterator[dict[str, Any]]:
    """Keywords for `tune` that show a terminal its progress, and a long search's first answer."""
    if not sys.stderr.isatty():
        yield {}
        return
    from tqdm import tqdm

    with tqdm(total=1, delay=0.5, leave=False, bar_format="Tuning {percentage:3.0f}% {bar}") as bar:

        def so_far(advice: Advice) -> None:
            if bar.format_dict["elapsed"] > 1:
                bar.write(f"Best so far: {wording.describe(advice.recommended)}", sys.stderr)

        yield {"progress": lambda done, _: bar.update(done - bar.n), "first_answer": so_far}


def _flags(settings: Settings) -> str:
    known = settings.method.settings
    keywords = {"method": settings.method.name} | {
        name: value
        for name, value in settings.keywords.items()
        if name in known and (value != known[name].default or isinstance(value, float))
    }
    if settings.classes is not None:
        keywords["classes"] = shlex.quote(",".join(map(str, settings.classes)))
    flags = {name.replace("_", "-"): value for name, value in keywords.items()}
    return " ".join(
        f"--no-{name}" if value is False else f"--{name} {to_text(value)}"
        for name, value in flags.items()
    )


def _seen(workspace: Workspace) -> set[str]:
    aligned = aligned_of(workspace)
    return set(map(image_name, aligned.truth.images)) - set(aligned.empty_images)


def _rivals(files: Sequence[Path], arguments: argparse.Namespace) -> bool:
    """Whether the files are different models' answers for the same images, not parts of one."""
    if len(files) < 2 or arguments.sources:
        return False
    if any(map(detect.is_model, files)):
        return True
    try:
        first, second = (judging.opened([file], arguments).workspace for file in files[:2])
    except InputError:  # such as a file of class names, which means something only with the rest
        return False
    return bool(_seen(first) & _seen(second))


def _test_set(arguments: argparse.Namespace) -> Workspace | None:
    test, other = arguments.test, copy(arguments)
    if test is None:
        if arguments.test_truth:
            raise InputError("--test-truth needs --test, which names that set's candidates.")
        return None
    other.truth, files = arguments.test_truth, [test]
    if detect.is_model(arguments.files[0]):
        files = arguments.files
        if test.suffix.lower() in (".yaml", ".yml"):
            other.data = test
        elif arguments.data and not other.truth:
            other.split = str(test)
        else:
            other.data, other.images = None, test
    elif other.truth is None:
        raise InputError("--test needs --test-truth, which names that set's ground truth.")
    return judging.opened(files, other).workspace


def _save(arguments: argparse.Namespace, advice: Advice, workspace: Workspace) -> None:
    by_class = arguments.with_class_settings
    if arguments.output:
        kept = advice.kept(workspace.candidates, by_class)
        if check_suffix(arguments.output) == ".json":
            kept = tables.with_truth_numbers(kept, workspace)
        formats.write(kept, arguments.output)
    if arguments.save_settings:
        write_file(arguments.save_settings, advice.settings_file(by_class))
    if arguments.sweep:
        grid = advice.grid_with_recommendation()
        write_file(
            arguments.sweep, tables.sweep_csv(grid, tables.full_sweep(advice.evaluator, grid))
        )
    if arguments.report:
        from nms_core.figures.tuning.report import report

        write_file(arguments.report, report(advice, workspace.title))


def _code(advice: Advice, library: str) -> str:
    snippet, remark = advice.snippet(library)
    for text in filter(None, [remark, *snippet.notes]):
        options.notice(text)
    return snippet.code.rstrip()


def run(arguments: argparse.Namespace) -> None:
    limits = arguments.floor, arguments.miss_cost, arguments.max_false_alarms
    keywords = options.method_keywords(arguments) | judging.rules(arguments)
    keywords["goal"] = goal_named(arguments.goal, *limits)
    for name in "method", "today_method", "group_by", "export":
        keywords[name] = getattr(arguments, name)
    listed = Path(arguments.group_by) if arguments.group_by else None
    others = filter(None, [arguments.test, arguments.test_truth, arguments.settings, listed])
    inputs = [*judging.input_paths(arguments), *others]
    photos = filter(None, [arguments.images])
    check_outputs([getattr(arguments, name) for name in _OUTPUTS], inputs, list(photos))
    if arguments.output:
        check_suffix(arguments.output)
    if arguments.settings:
        saved = read_settings(arguments.settings)
        keywords = saved | keywords | {"today_method": saved["method"]}
    if arguments.ensemble:
        arguments.sources = "files"
    files, comparison = arguments.files, None
    if _rivals(files, arguments):
        if arguments.test or len(set(files)) < len(files):
            raise InputError("Compare different files, and without --test, which is for one model.")
        workspaces = {str(file): judging.opened([file], arguments).workspace for file in files}
        with _watching() as watch:
            comparison = compare_models(workspaces, **keywords, **watch)
        advice, workspace = comparison.advice[comparison.best], workspaces[comparison.best]
    else:
        (workspace, needs_no_nms), test = judging.opened(files, arguments), _test_set(arguments)
        if needs_no_nms and not keywords["method"]:
            keywords["method"] = "none"
        with _watching() as watch:
            advice = tune(workspace, test=test, **keywords, **watch)
    if arguments.code:
        print(_code(advice, arguments.code))
    elif arguments.json:
        print(json.dumps((comparison or advice).document(), indent=2))
    else:
        print(comparison or plain_text.summary(advice, _flags(advice.deployed())))
    beside_the_advice = comparison or arguments.code or arguments.json
    for text in judging.notices(workspace) + (
        advice.notes if beside_the_advice else wording.notes(advice)
    ):
        options.notice(text)
    _save(arguments, advice, workspace)
