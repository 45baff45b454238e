"""A greedy sweep of 19 IoU thresholds with COCO AP, against powerboxes and hotcoco.

    python -m benchmarks.sweep [FOLDER]

The folder holds candidates.json and ground_truth.json; by default, the bundled labelled set
and, if it is there, ../shared/coco.
Both sides start from data that is already in memory. Recommending has no peer.
"""

import contextlib
import io
import sys
from pathlib import Path

import hotcoco
import numpy as np
import powerboxes

import nms_core as nms
from benchmarks.support.inputs import COCO
from benchmarks.timing import US, Row, race, report
from nms_core.samples import LABELLED_SET
from nms_core.tuning.api import tune
from nms_core.tuning.goals import GOALS

THRESHOLDS = [step / 20 for step in range(1, 20)]


def peer_sweep(candidates, truth_file):
    """The peers at their best: groups are split once, and only AP's area range is scored."""
    items = candidates.items
    ids = np.repeat([image.id for image in candidates.images], np.diff(candidates.offsets))
    corners, sizes = items.boxes[:, :2], items.boxes[:, 2:] - items.boxes[:, :2]
    table = np.column_stack([ids, corners, sizes, items.scores, items.labels])
    truth = hotcoco.COCO(str(truth_file))

    def run(_):
        order = np.lexsort((items.labels, ids))
        edges = np.flatnonzero(np.diff(ids[order]) | np.diff(items.labels[order])) + 1
        groups = [(rows, items.boxes[rows], items.scores[rows]) for rows in np.split(order, edges)]
        answers = []
        for threshold in THRESHOLDS:
            kept = [rows[powerboxes.nms(*group, threshold, 0.0)] for rows, *group in groups]
            evaluation = hotcoco.COCOeval(
                truth, truth.load_res(table[np.concatenate(kept)]), "bbox"
            )
            evaluation.params.area_rng = [[0, 1e10]]
            evaluation.params.area_rng_lbl = ["all"]
            evaluation.params.max_dets = [100]
            evaluation.evaluate()
            evaluation.accumulate()
            precision = np.asarray(evaluation.eval["precision"])
            answers.append(precision[precision > -1].mean())
        return answers

    return run


def rows(folder):
    truth_file = folder / "ground_truth.json"
    candidates, truth = nms.read(folder / "candidates.json"), nms.read(truth_file)
    contenders = {
        US: lambda _: nms.sweep(candidates, truth, iou_threshold=THRESHOLDS).ap,
        "powerboxes + hotcoco": peer_sweep(candidates, truth_file),
    }
    with contextlib.redirect_stdout(io.StringIO()):
        np.testing.assert_allclose(*(call(None) for call in contenders.values()), atol=1e-6)
        times = race(contenders)
    goal = 2 if folder == LABELLED_SET.truth.parent else 10
    yield Row(f"`sweep`, 19 IoU thresholds, {len(candidates.items):,} candidates", times, goal)
    for goal in GOALS["f1"], GOALS["ap"]:
        times = race({US: lambda one: tune(candidates, truth, goal=one)}, [goal])
        yield Row(f"Recommend for {goal.title}, all methods, the same candidates", times)


def main():
    folders = [Path(name) for name in sys.argv[1:]] or [LABELLED_SET.truth.parent, COCO]
    report(row for folder in folders if folder.exists() for row in rows(folder))


if __name__ == "__main__":
    main()
