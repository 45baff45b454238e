import contextlib
import io
from dataclasses import replace

import numpy as np
import pandas
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import nms_core as nms
from nms_core import formats
from nms_core.evaluation import Outcome, match_image
from nms_core.evaluation.assessment import evaluate
from nms_core.evaluation.error_analysis import analyse_errors
from nms_core.evaluation.scope import only
from tests.tuning.helpers import one_image, random_set, reference, suppressed


def test_every_metric_is_a_number_from_paths_too(tmp_path):
    candidates, truth = random_set(1, images=12)
    expected = reference(suppressed(candidates, "soft", {"sigma": 0.2}), truth)
    formats.write(candidates, tmp_path / "c.json")
    formats.write(truth, tmp_path / "t.json")
    for sides in (candidates, truth), (tmp_path / "c.json", str(tmp_path / "t.json")):
        found = evaluate(*sides, "soft", sigma=0.2)
        assert {name: found[name] for name in expected} == pytest.approx(expected)
        assert isinstance(found.f1, float)


def test_lists_pair_by_position():
    candidates, truth = random_set(1, images=12)
    ours = [vars(candidates[at]) for at in range(12)]
    ours = [{name: one[name] for name in ("boxes", "scores", "labels")} for one in ours]
    theirs = [truth[at] for at in range(12)]
    assert evaluate(ours, theirs).as_dict() == evaluate(candidates, truth).as_dict()
    with pytest.raises(nms.InputError, match="pair by position"):
        evaluate(ours, theirs[1:])


def test_sizes_and_classes_equal_pycocotools(shared):
    candidates, truth = (
        nms.read(shared / "coco" / n) for n in ("candidates.json", "ground_truth.json")
    )
    found = evaluate(candidates, truth, score_threshold=0.05)
    with contextlib.redirect_stdout(io.StringIO()):
        labels = COCO(shared / "coco/ground_truth.json")
        for row in labels.dataset["annotations"]:
            row["area"] = row["bbox"][2] * row["bbox"][3]
        results = labels.loadRes(suppressed(candidates, "greedy", found.settings))
        coco = COCOeval(labels, results, "bbox")
        coco.evaluate()
        coco.accumulate()
        coco.summarize()
    assert [row["ap"] for row in found.by_size.values()] == pytest.approx(coco.stats[3:6], abs=1e-6)
    assert found.by_class["person"]["ap"] == pytest.approx(
        coco.eval["precision"][..., 0, 0, 2].mean()
    )


def test_requirements():
    found = evaluate(*one_image([[0, 0, 9, 9, 0.9], [50, 0, 59, 9, 0.8]], [[0, 0, 9, 9]]))
    outcomes = {
        "recall>=1": True,
        " F1 > 0.7 ": False,
        "false_alarms_per_image<=1": True,
        "0.precision<.6": True,
        "small.ap>=0.99": True,
        "large.recall>=0": False,  # there is no large object
    }
    assert {text: found.check(text).passed for text in outcomes} == outcomes
    for text, cause in ("f1", "not a requirement"), ("map>1", "no metric"), ("cat.f1>0", "neither"):
        with pytest.raises(nms.InputError, match=cause):
            found.check(text)


def test_ignored_objects_are_neither_missed_nor_the_cause_of_false_alarms():
    objects = [[0, 0, 10, 10], [20, 0, 60, 40], [100, 0, 110, 10]]
    on_ignored, inside_it = [[20, 0, 60, 40, 0.8], [21, 0, 60, 40, 0.7]], [20, 0, 30, 10, 0.6]
    candidates, truth = one_image([[0, 0, 10, 10, 0.9], *on_ignored, inside_it], objects)
    truth = replace(truth, items=replace(truth.items, ignored=[False, True, True]))
    found = evaluate(candidates, truth, "none")
    assert (found.hits, found.misses, found.false_alarms, found.ap) == (1, 0, 1, pytest.approx(1))
    kept = nms.suppress(candidates.items.boxes, candidates.items.scores, method="none")
    matches = match_image(kept, truth.items)
    assert matches.outcomes.tolist() == [Outcome.HIT, *[Outcome.IGNORED] * 2, Outcome.FALSE_ALARM]
    assert not matches.missed.any()


@pytest.mark.parametrize("columns", [False, True])
def test_other_classes_are_left_out_and_rows_keep_their_numbers(columns):
    candidates, truth = random_set(2, images=20, columns=columns)
    found = evaluate(candidates, truth, classes=[1], score_threshold=0.3)
    results = [r for r in suppressed(candidates, "greedy", found.settings) if r["category_id"] == 1]
    expected = reference(results, only(truth, truth.items.labels == 1))
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    errors = analyse_errors(found.evaluator, found.used)
    rows = candidates.offsets[errors.images] + errors.rows
    np.testing.assert_array_equal(errors.boxes, candidates.items.boxes[rows])


def test_data_frames(tmp_path):
    candidates, truth = random_set(1, images=12)
    sides = candidates, replace(truth, items=replace(truth.items, class_names={}))
    frames = [pandas.read_csv(io.BytesIO(formats.to_csv(side))) for side in sides]
    paths = [tmp_path / "candidates.csv", tmp_path / "truth.csv"]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    assert nms.sweep(*frames).f1.tolist() == nms.sweep(*paths).f1.tolist()
    advice = nms.tune(*frames, method="greedy")
    assert evaluate(*paths, advice.method, **advice.settings).f1 == advice.metrics.f1 > 0.5
