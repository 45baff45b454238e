"""Rotated boxes against Shapely, and masks that ride along with suppressed boxes."""

import numpy as np
import pytest
import shapely

import nms_core as nms
from nms_core.evaluation import Outcome, match_image
from nms_core.evaluation.error_analysis import analyse_errors
from tests.tuning.helpers import parked, random_set, reference, suppressed


def shapely_hits(corners, objects, least):
    """Each box in turn takes the free object that it fits best."""
    free, hits = list(shapely.polygons(objects)), 0
    for box in shapely.polygons(corners):
        fits = [box.intersection(one).area / box.union(one).area for one in free]
        if fits and max(fits) >= least:
            hits += 1
            free.pop(int(np.argmax(fits)))
    return hits


@pytest.mark.parametrize("least", [0.5, 0.8])
@pytest.mark.parametrize("method", ["greedy", "soft", "none"])
def test_rotated_boxes_are_matched_by_their_polygons(method, least):
    candidates, truth = parked(4)
    expected = 0
    for at in range(len(truth)):
        ours = candidates[at]
        kept = nms.suppress(ours.corners, ours.scores, method=method, score_threshold=0.2)
        hits = shapely_hits(ours.corners[kept.indices], truth[at].corners, least)
        assert match_image(kept, truth[at], least, corners=ours.corners).total(Outcome.HIT) == hits
        expected += hits
    found = nms.evaluate(candidates, truth, method, score_threshold=0.2, matching_iou=least)
    assert found.hits == expected == analyse_errors(found.evaluator, found.used).found.sum()
    assert found.evaluator.judged_on == "rotated boxes"


@pytest.mark.parametrize("method", ["greedy", "nmm"])
@pytest.mark.parametrize("judge_on", ["masks", "boxes"])
def test_suppressed_on_boxes_and_judged_on_either(judge_on, method):
    candidates, truth = random_set(3, masks=True)
    found = nms.evaluate(candidates, truth, method, suppress_on="boxes", judge_on=judge_on)
    results = suppressed(candidates, method, found.settings)
    expected = reference(results, truth, on_masks=judge_on == "masks")
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    on_boxes = nms.evaluate(*random_set(3), method)
    assert (found.as_dict() == on_boxes.as_dict()) == (judge_on == "boxes")
