from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nms_core as nms
from nms_core.evaluation import Outcome, match_image, sweeping
from nms_core.methods import configure
from tests.tuning.helpers import one_image, random_set, reference, suppressed


def assert_equals_pycocotools(candidates, truth, method, judging=None, on_masks=False, **keywords):
    judging = {"matching_iou": 0.5, "ap_cap": 100} | (judging or {})
    result = nms.sweep(candidates, truth, method, **judging, **keywords)
    for row, cell in zip(result.rows(), result.settings, strict=True):
        expected = reference(
            suppressed(candidates, method, cell), truth, *judging.values(), on_masks
        )
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9), cell
    return result


def two_values(method):
    swept = configure(method).swept
    return {swept.name: [0.6, 0.25]} if swept else {}


@pytest.mark.parametrize("class_aware", [True, False])
@pytest.mark.parametrize("method", nms.METHODS)
def test_each_cell_is_one_suppress_run_scored_by_pycocotools(method, class_aware):
    lists = {**two_values(method), "score_threshold": [0.6, 0.01, 0.45]}
    assert_equals_pycocotools(*random_set(1), method, class_aware=class_aware, **lists)


@pytest.mark.parametrize("method", ["greedy", "soft", "darknet", "wbf"])
def test_a_score_for_every_class(method):
    lists = {**two_values(method), "class_aware": [True, False]}
    assert_equals_pycocotools(*random_set(2, columns=True), method, score_threshold=0.1, **lists)


@pytest.mark.parametrize("method", ["greedy", "matrix"])
def test_masks_are_matched_as_masks(method):
    candidates, truth = random_set(3, masks=True)
    assert_equals_pycocotools(candidates, truth, method, on_masks=True, **two_values(method))


def test_masks_on_one_side_are_matched_as_boxes():
    assert_equals_pycocotools(
        random_set(3, masks=True)[0], random_set(3)[1], "greedy", iou_threshold=0.4
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    method=st.sampled_from(list(nms.METHODS)),
    matching_iou=st.sampled_from([0.1, 0.5, 0.75, 1.0]),
    ap_cap=st.sampled_from([None, 1, 3]),
    class_aware=st.booleans(),
    top_k=st.sampled_from([None, 12]),
    max_detections=st.sampled_from([None, 5]),
)
def test_caps_and_matching_ious(seed, method, matching_iou, ap_cap, **fixed):
    judging = {"matching_iou": matching_iou, "ap_cap": ap_cap}
    lists = {**two_values(method), "score_threshold": [0.0, 0.5]}
    assert_equals_pycocotools(*random_set(seed), method, judging, **fixed, **lists)


def test_a_set_of_many_batches_swept_a_few_values_at_a_time(monkeypatch):
    monkeypatch.setattr(sweeping, "_MOST_MARKS", 15_000)
    assert_equals_pycocotools(*random_set(4, images=400), "soft", sigma=[0.1, 0.5, 0.2])


def test_images_with_many_objects():
    candidates, truth = random_set(6, images=4, most_objects=150)
    assert np.diff(truth.offsets).max() > 80
    assert_equals_pycocotools(
        candidates, truth, "greedy", iou_threshold=0.8, class_aware=[True, False]
    )


def test_real_candidates(shared):
    files = [nms.read(shared / "coco" / name) for name in ("candidates.json", "ground_truth.json")]
    result = nms.sweep(*files, iou_threshold=[0.45, 0.65, 0.95])
    assert result.ap.round(3).tolist() == [0.288, 0.291, 0.216]
    assert_equals_pycocotools(*files, "greedy", iou_threshold=0.6, score_threshold=0.02)


def test_boxes_beyond_cocos_area_range_are_ignored():
    huge, other = [0, 0, 2e5, 2e5], [3e5, 0, 6e5, 2e5]
    sides = one_image([[*other, 0.9], [*huge, 0.8], [0, 0, 9, 9, 0.7]], [huge, [0, 0, 9, 9]])
    assert assert_equals_pycocotools(*sides, "none").ap == pytest.approx([1])


def test_a_short_sweep_finishes_while_a_long_one_is_held_up():
    sides, inner = random_set(4, images=400), []
    alone = nms.sweep(*sides, "soft").ap

    def meanwhile(fraction, text):
        with ThreadPoolExecutor() as visitor:
            inner.append(visitor.submit(nms.sweep, *random_set(5)).result(timeout=60).ap)

    assert nms.sweep(*sides, "soft", progress=meanwhile).ap.tolist() == alone.tolist()
    assert len(inner) > 1
    assert np.all(inner == nms.sweep(*random_set(5)).ap)


def test_shapes():
    sides = random_set(5)
    assert nms.sweep(*sides, iou_threshold=0.5).ap.shape == (1,)
    assert nms.sweep(*sides, iou_threshold=np.array([0.3, 0.5])).ap50.shape == (2,)
    assert nms.sweep(*sides).ap.shape == (19,)
    assert nms.sweep(*sides, "none").ap.shape == (1,)
    grid = nms.sweep(*sides, score_threshold=[None, 0.2, 0.7], iou_threshold=[0.3, 0.5])
    assert grid.f1.shape == (3, 2)
    assert grid.f1[2, 0] == nms.sweep(*sides, score_threshold=0.7, iou_threshold=0.3).f1[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"iou_threshold": []}, "empty list"),
        ({"iou_threshold": [0.5, 1.5]}, "from 0 to 1"),
        ({"sigma": [0.5]}, "no setting 'sigma'"),
        ({"matching_iou": 50}, "matching_iou"),
        ({"iou_threshold": [0.5] * 1001, "score_threshold": [0.5] * 100}, "up to 100,000"),
    ],
)
def test_bad_settings_are_refused(keywords, message):
    with pytest.raises(nms.InputError, match=message):
        nms.sweep(*random_set(5), **keywords)


def test_the_most_settings_are_accepted(monkeypatch):
    monkeypatch.setattr(sweeping, "MOST_SETTINGS", 70)
    assert nms.sweep(*random_set(5), iou_threshold=np.linspace(0, 1, 70)).ap.shape == (70,)


def test_no_objects_and_no_candidates():
    nothing_there = nms.sweep(*one_image([[0, 0, 9, 9, 0.9]], []), iou_threshold=0.5).rows()[0]
    assert (nothing_there["ap"], nothing_there["false_alarms"], nothing_there["f1"]) == (None, 1, 0)
    nothing_found = nms.sweep(*one_image([], [[0, 0, 9, 9]]), iou_threshold=0.5).rows()[0]
    assert (nothing_found["ap"], nothing_found["misses"], nothing_found["count_error"]) == (0, 1, 1)


def test_the_matching_iou_is_not_the_nms_iou():
    sides = one_image([[25, 0, 125, 100, 0.9]], [[0, 0, 100, 100]])
    for matching_iou, recall in (0.5, 1), (0.75, 0):
        assert set(nms.sweep(*sides, matching_iou=matching_iou).recall) == {recall}


def test_the_evaluators_cap_bites_and_can_be_lifted():
    boxes = [[20 * at, 0, 20 * at + 10, 10] for at in range(150)]
    sides = one_image([[*box, 0.9] for box in boxes], boxes)
    capped, lifted = (nms.sweep(*sides, iou_threshold=0.5, ap_cap=cap) for cap in (100, None))
    assert (*capped.ap, *capped.over_cap, *capped.recall) == pytest.approx((67 / 101, 50, 1))
    assert (*lifted.ap, *lifted.over_cap) == pytest.approx((1, 0))


def test_the_score_threshold_changes_ap():
    boxes = [[0, 0, 10, 10], [50, 0, 60, 10]]
    sides = one_image([[*boxes[0], 0.9], [*boxes[1], 0.2]], boxes)
    assert nms.sweep(*sides, score_threshold=[0.001, 0.25]).ap == pytest.approx([1, 51 / 101])


def test_the_count_is_not_monotone():
    boxes = [[0, 30, 100, 130], [40, 30, 140, 130], [40, 5, 140, 105], [40, 55, 140, 155]]
    sides = one_image(np.column_stack([boxes, [0.9, 0.8, 0.7, 0.6]]), boxes)
    assert nms.sweep(*sides, iou_threshold=[0.2, 0.4, 0.5, 0.7]).kept.tolist() == [1, 3, 2, 4]


def test_one_images_matches():
    truth = nms.GroundTruth([[0, 0, 10, 10], [50, 0, 60, 10], [0, 50, 99, 99]], crowd=[0, 0, 1])
    boxes = [[0, 0, 10, 10], [1, 0, 11, 10], [20, 20, 30, 30], [5, 60, 15, 70]]
    matches = match_image(nms.suppress(boxes, [0.9, 0.8, 0.7, 0.6], method="none"), truth)
    assert matches.outcomes.tolist() == list(Outcome)
    assert matches.objects.tolist() == [0, 0, -1, 2]
    assert matches.found_by.tolist() == [0, -1, -1]
    assert matches.missed.tolist() == [False, True, False]
