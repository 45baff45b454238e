"""Recommend NMS settings, with their gain over today's measured on held-out images.

The settings flags say what you use today. The score threshold and the method's own parameter
(the NMS IoU threshold or sigma) are searched, with each decay curve, within and across classes.
The other settings stay as given. Today's score threshold is 0.25 unless you say otherwise.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nms_core import formats
from nms_core.addresses.setting_text import from_text, to_text
from nms_core.cli import options
from nms_core.data import CLASS_MAP_HELP, Workspace
from nms_core.evaluation.evaluator import AP_CAP, Evaluator
from nms_core.evaluation.matching import MATCHING_IOU
from nms_core.evaluation.metrics import TITLES
from nms_core.evaluation.pool import Progress, quietly
from nms_core.formats.common.writing import check_suffix
from nms_core.methods import METHODS, run_dataset
from nms_core.model.errors import InputError
from nms_core.tuning import tables, wording
from nms_core.tuning.advice import Advice, Study, advise, study, usual_settings
from nms_core.tuning.export import hand_over
from nms_core.tuning.frameworks import TARGETS
from nms_core.tuning.goals import GOALS, goal_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="the candidates: files, folders or zips")
    add("--truth", required=True, type=Path, metavar="FILE", help="the ground truth")
    add(
        "--only-shared-images",
        action="store_true",
        help="leave out labelled images that the candidates lack, whose objects would be misses",
    )
    add("--class-map", metavar="MAP", help=CLASS_MAP_HELP)
    add("--method", type=str.lower, choices=METHODS, help="search only this method (default: all)")
    add(
        "--goal",
        type=lambda text: text.lower().replace("-", "_"),
        choices=GOALS,
        default="f1",
        help="what to make best (default: f1); recall and precision each hold the other to --floor",
    )
    floors = ", ".join(f"a {goal.held} of {goal.floor}" for goal in GOALS.values() if goal.held)
    add("--floor", type=from_text, metavar="X", help=f"the least to accept (default: {floors})")
    for setting, shape in (MATCHING_IOU, "X"), (AP_CAP, "N|none"):
        flag, default = f"--{setting.name.replace('_', '-')}", setting.default
        text = f"{setting.help} (default: {default})"
        add(flag, type=from_text, default=default, metavar=shape, help=text)
    add(
        "--today-method",
        type=str.lower,
        choices=METHODS,
        help="the method in use today (default: --method, else greedy)",
    )
    options.add_settings(parser, "settings in use today")
    options.add_reading(parser)
    group = parser.add_argument_group("output")
    printed = group.add_mutually_exclusive_group().add_argument
    printed("--json", action="store_true", help="print the recommendation as JSON")
    printed("--code", type=str.lower, choices=TARGETS, help="print it as code for this library")
    for flags, text in (
        (["-o", "--output"], "save the boxes that it keeps: NAME.csv, or NAME.json for COCO"),
        (["--sweep"], "save every setting of the recommended method, with its metrics, as CSV"),
        (["--report"], "save a report as one offline HTML file"),
    ):
        group.add_argument(*flags, type=Path, metavar="FILE", help=text)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield quietly
        return
    from tqdm import tqdm

    with tqdm(total=1, delay=0.5, leave=False, bar_format="Tuning {percentage:3.0f}% {bar}") as bar:

        def show(done: float, doing: str) -> None:
            bar.update(done - bar.n)

        yield show


def _summary(advice: Advice) -> str:
    keywords = {"method": advice.settings.method.name} | {
        name: value
        for name, value in advice.settings.keywords.items()
        if value != advice.settings.method.settings[name].default or isinstance(value, float)
    }
    flags = [
        f"--no-{name}" if value is False else f"--{name} {to_text(value)}"
        for name, value in keywords.items()
    ]
    lines = [
        f"Goal: {advice.goal.text}",
        f"Set:   {wording.describe(advice.settings)}",
        f"       {' '.join(flags).replace('_', '-')}",
        f"Today: {wording.describe(advice.today)}",
        "",
        f"{wording.headline(advice)}. {wording.gain_sentence(advice)}",
        wording.plateau_sentence(advice),
        "",
        f"{'':<14}{'Today':>9}{'Recommended':>13}",
    ]
    old, new = advice.today_metrics.as_dict(), advice.metrics.as_dict()
    for name, title in TITLES.items():
        before, after = (wording.figure(name, side[name]) for side in (old, new))
        lines.append(f"{title:<14}{before:>9}{after:>13}")
    for name, title in ("misses", "Misses"), ("false_alarms", "False alarms"):
        lines.append(f"{title:<14}{old[name]:>9,}{new[name]:>13,}")
    lines += ["", wording.judging_sentence(advice.evaluator)]
    if offer := advice.per_class:
        lines += ["", wording.per_class_sentence(advice, offer)]
        lines += [
            f"  {name}: {text}" for name, text in wording.override_texts(advice, offer).items()
        ]
        lines.append(f"  all others: {wording.describe(offer.settings)}")
    return "\n".join(lines)


def _code(advice: Advice, target: str, narrowed: bool) -> str:
    def every_method() -> Study:
        return (
            study(advice.evaluator, advice.goal, advice.today, advice.support)
            if narrowed
            else advice
        )

    items = advice.evaluator.candidates.items
    snippet, remark = hand_over(TARGETS[target], items, advice.settings, search=every_method)
    if snippet is None:
        raise InputError(remark)
    for text in filter(None, [remark, *snippet.notes]):
        options.notice(text)
    return snippet.code.rstrip()


def _save(arguments: argparse.Namespace, advice: Advice, workspace: Workspace) -> None:
    if arguments.output:
        kept = run_dataset(workspace.candidates, advice.settings)
        as_coco = check_suffix(arguments.output) == ".json"
        formats.write(
            tables.with_truth_numbers(kept, workspace) if as_coco else kept, arguments.output
        )
    if arguments.sweep:
        family = advice.family_of(advice.grid)
        arguments.sweep.write_bytes(
            tables.sweep_csv(family, tables.full_sweep(advice.evaluator, family))
        )
    if arguments.report:
        from nms_core.figures.tuning.report import report

        arguments.report.write_text(report(advice, workspace.title), encoding="utf-8")


def run(arguments: argparse.Namespace) -> None:
    goal = goal_named(arguments.goal, arguments.floor)
    inputs = {Path(name).resolve() for name in [*arguments.files, arguments.truth]}
    for path in filter(None, [arguments.output, arguments.sweep, arguments.report]):
        if path.resolve() in inputs:
            raise InputError(f"{path} is an input, and would be lost. Choose another name.")
    if arguments.output:
        check_suffix(arguments.output)
    workspace = Workspace.from_paths(
        arguments.files,
        arguments.truth,
        class_map=arguments.class_map,
        **options.reading_keywords(arguments),
    )
    if arguments.only_shared_images and workspace.aligned:
        workspace = workspace.without_empty_images()
    aligned = workspace.aligned
    if aligned is None:
        raise workspace.problem or InputError(f"{arguments.truth} holds no ground truth.")
    evaluator = Evaluator(
        aligned.candidates, aligned.truth, arguments.matching_iou, arguments.ap_cap
    )
    method, given = arguments.today_method or arguments.method, options.method_keywords(arguments)
    support, methods = workspace.support, arguments.method and [arguments.method]
    today = usual_settings(evaluator.candidates.items, support, goal, method or "greedy", **given)
    with _progress_bar() as progress:
        advice = advise(study(evaluator, goal, today, support, methods, progress=progress), today)
    _save(arguments, advice, workspace)
    if arguments.code:
        print(_code(advice, arguments.code, bool(methods)))
    else:
        print(
            json.dumps(tables.as_document(advice), indent=2) if arguments.json else _summary(advice)
        )
    sources = filter(None, [workspace.candidates_source, workspace.truth_source])
    for text in [
        *(n for source in sources for n in source.notices),
        *aligned.notes,
        *wording.notes(advice),
    ]:
        options.notice(text)
    if aligned.empty_images:
        options.notice("If the detector ran on only some images, add --only-shared-images.")
