"""Print the metrics of fixed settings: overall, by object size and by class.

With --require, the exit status is 1 if a requirement fails, which makes it a gate for CI.
"""

import argparse
import json

from nms_core.cli import judging, options
from nms_core.evaluation.assessment import Assessment, Check, Figures, Requirement, evaluate
from nms_core.evaluation.metrics import TITLES
from nms_core.tuning import plain_text, wording

_COLUMNS = ("precision", "recall", "f1", "ap", "ap50")
_COUNTS = {"objects": "Objects", "misses": "Misses", "false_alarms": "False alarms"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    judging.add_arguments(parser)
    options.add_method(parser, default=None)
    options.add_saved_settings(parser)
    add = parser.add_argument_group("output").add_argument
    add(
        "--require",
        action="extend",
        nargs="+",
        default=[],
        metavar="RULE",
        help='such as "f1>=0.8", "person.recall>=0.9", "small.ap>0.1" or'
        ' "false_alarms_per_image<=2"; exit 1 if one fails',
    )
    add("--json", action="store_true", help="print the metrics as JSON")


def _breakdown(title: str, rows: dict[str, Figures]) -> list[str]:
    body = [
        [name, *(f"{row[count]:,}" for count in _COUNTS)]
        + [wording.figure(column, row[column]) for column in _COLUMNS]
        for name, row in rows.items()
    ]
    head = [title, *_COUNTS.values(), *(TITLES[column] for column in _COLUMNS)]
    return ["", *plain_text.aligned_rows([head, *body])] if rows else []


def _said(check: Check) -> str:
    value = "there is no object to measure" if check.value is None else f"it is {check.value:.6g}"
    return f"{'Passed' if check.passed else 'FAILED'}: {check.requirement} ({value})"


def _summary(found: Assessment, checks: list[Check]) -> str:
    lines = [wording.describe(found.used), *plain_text.metrics_table(None, {"": found})]
    lines += [*_breakdown("Size", found.by_size), *_breakdown("Class", found.by_class)]
    lines += ["", wording.judging_sentence(found.evaluator), *map(_said, checks)]
    return "\n".join(line.rstrip() for line in lines)


def _document(found: Assessment, checks: list[Check]) -> str:
    document = {
        "method": found.method,
        "settings": found.settings,
        "metrics": found.figures(),
        "matching_iou": found.evaluator.matching_iou,
        "matched_on": found.evaluator.judged_on,
        "images": len(found.evaluator),
        "by_size": found.by_size,
        "by_class": found.by_class,
        "requirements": [check._asdict() for check in checks],
    }
    return json.dumps(document, indent=2)


def run(arguments: argparse.Namespace) -> int:
    required = [text for texts in arguments.require for text in texts.split(",")]
    for text in required:
        Requirement.parse(text)
    keywords = options.all_keywords(arguments) | judging.rules(arguments)
    workspace = judging.opened(arguments.files, arguments).workspace
    found = evaluate(workspace, None, **keywords)
    checks = [found.check(text) for text in required]
    print(_document(found, checks) if arguments.json else _summary(found, checks))
    evaluator = found.evaluator
    notes = [wording.scope_sentence(evaluator.scope), wording.shapes_note(evaluator)]
    if found.over_cap:
        notes.append(wording.cap_note(float(found.over_cap), evaluator.ap_cap))
    failures = [_said(check) for check in checks if not check.passed]
    for text in filter(None, [*judging.notices(workspace), *notes, *failures]):
        options.notice(text)
    return 1 if failures else 0
