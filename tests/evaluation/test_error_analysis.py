from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nms_core as nms
from nms_core.evaluation import breakdown
from nms_core.evaluation.error_analysis import NO_FAULT, Alarm, Miss, analyse_errors, analyse_images
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import metrics_of
from nms_core.evaluation.oracle_recall import oracle_found
from nms_core.methods import configure
from nms_core.trace import Fate, record
from tests.tuning.helpers import one_image, random_set, reference, suppressed


def at(x):
    return [x, 0, x + 100, 100]


def test_each_cause_of_a_miss():
    objects = [at(0), at(25), at(300), at(500), at(700), at(900)]
    candidates = [[*at(0), 0.9], [*at(25), 0.8], [*at(500), 0.7], [*at(700), 0.1], [*at(900), 0.6]]
    evaluator = Evaluator(*one_image(candidates, objects, labels=[0, 0, 1, 0, 0]))
    result = analyse_errors(evaluator, configure(score_threshold=0.3, max_detections=2))
    assert result.misses.tolist() == [
        NO_FAULT,
        Miss.SUPPRESSED,
        Miss.NEVER_PROPOSED,
        Miss.WRONG_CLASS,
        Miss.UNDER_THRESHOLD,
        Miss.CAPPED,
    ]
    assert result.lost.tolist() == [-1, 1, -1, 2, 3, 4]
    assert (result.found.sum(), result.oracle_found.sum(), result.proposed.sum()) == (1, 3, 4)


def test_each_cause_of_a_false_alarm():
    candidates = [[*at(x), 0.9 - step / 10] for step, x in enumerate([0, 5, 60, 0, 500])]
    evaluator = Evaluator(*one_image(candidates, [at(0)], labels=[0, 0, 0, 1, 0]))
    assert analyse_errors(evaluator, configure("none")).alarms.tolist() == [NO_FAULT, *Alarm]


def test_one_box_cannot_find_two_objects():
    result = analyse_errors(Evaluator(*one_image([[*at(10), 0.9]], [at(0), at(25)])), configure())
    assert result.misses.tolist() == [NO_FAULT, Miss.NEVER_PROPOSED]
    assert result.proposed.sum() == 1


@given(
    seed=st.integers(0, 1000),
    method=st.sampled_from(list(nms.METHODS)),
    shape=st.sampled_from([{}, {"columns": True}, {"masks": True}]),
    class_aware=st.booleans(),
    top_k=st.sampled_from([None, 6]),
    max_detections=st.sampled_from([None, 3]),
)
def test_causes_add_up_and_agree_with_the_trace(seed, method, shape, **keywords):
    settings = configure(method, score_threshold=0.4, **keywords)
    evaluator = Evaluator(*random_set(seed, **shape if settings.method.uses_masks else {}))
    result, metrics = (
        analyse_errors(evaluator, settings),
        metrics_of(evaluator, evaluator.judge(settings)),
    )
    assert result.miss_totals().sum() == metrics.misses
    assert result.alarm_totals().sum() == metrics.false_alarms
    assert result.oracle_found.sum() <= result.proposed.sum()
    assert result.found.sum() <= result.oracle_found.sum() or method in ("wbf", "nmm")
    fates = {
        Miss.UNDER_THRESHOLD: [Fate.TOO_LOW],
        Miss.CAPPED: [Fate.CAPPED],
        Miss.SUPPRESSED: [
            Fate.SUPPRESSED,
            Fate.DECAYED,
            Fate.MERGED,
            *[Fate.KEPT, Fate.CAPPED] * (method in ("wbf", "nmm")),
        ],
    }
    for row in np.flatnonzero(np.isin(result.misses, list(fates))):
        trace = record(evaluator.candidates[evaluator.object_images[row]], settings)
        assert trace.outcome(result.lost[row]).fate in fates[result.misses[row]]


def test_one_image_is_blamed_as_in_the_whole_set():
    evaluator, settings = (
        Evaluator(*random_set(1, images=300)),
        configure("soft", score_threshold=0.5),
    )
    whole, alone = (
        analyse_errors(evaluator, settings),
        analyse_images(evaluator, settings, slice(290, 291)),
    )
    assert whole.lost[evaluator.object_images == 290].tolist() == alone.lost.tolist()
    assert whole.alarms[whole.images == 290].tolist() == alone.alarms.tolist() != []


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_a_perfect_nms_finds_the_most_that_any_pairing_does(pairs):
    most = max(len(pairs & set(enumerate(order))) for order in permutations(range(5)))
    objects, candidates = np.array(list(pairs), np.int64).reshape(-1, 2).T
    assert oracle_found(objects, candidates, 5).sum() == most


def test_class_rows_equal_pycocotools_on_each_class():
    candidates, truth = random_set(2, images=20)
    evaluator, results = Evaluator(candidates, truth), suppressed(candidates, "greedy", {})
    *rows, stray = breakdown.class_rows(evaluator, evaluator.judge(configure()))
    assert (stray["label"], stray["objects"], stray["ap"], stray["recall"]) == (3, 0, None, None)
    for row in rows:
        own = np.flatnonzero(truth.items.labels == row["label"])
        alone = nms.Dataset(
            truth.images, np.searchsorted(own, truth.offsets), truth.items.take(own)
        )
        expected = reference([r for r in results if r["category_id"] == row["label"]], alone)
        del expected["count_error"]
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_crowding_counts_only_neighbours_that_nms_compares():
    sides = one_image([[*at(0), 0.9]], [at(0), at(25), at(85), at(500)], truth_labels=[0, 0, 1, 0])
    assert breakdown.crowding(Evaluator(*sides), class_aware=True).tolist() == [4, 4, 0, 0]
    assert breakdown.crowding(Evaluator(*sides), class_aware=False).tolist() == [4, 4, 2, 0]


def test_the_curve_passes_through_each_thresholds_result():
    sides = random_set(3, images=20)
    curve = breakdown.curve(Evaluator(*sides), configure(), 0.0)
    swept = nms.sweep(*sides, score_threshold=curve.scores - 1e-9)
    assert (curve.precision, curve.recall) == (
        pytest.approx(swept.precision),
        pytest.approx(swept.recall),
    )
