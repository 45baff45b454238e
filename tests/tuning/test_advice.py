from dataclasses import replace

import numpy as np
import pytest

import nms_core as nms
from nms_core.data import Support, Workspace, support
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import Scorer
from nms_core.methods import configure, run_dataset
from nms_core.model import Dataset, Detections
from nms_core.tuning import wording
from nms_core.tuning.api import tune
from nms_core.tuning.goals import GOALS, goal_named
from nms_core.tuning.recommendation import Verdict
from nms_core.tuning.resampling import FEWEST_GROUPS, folds_of
from nms_core.tuning.search import middle_of
from nms_core.tuning.thresholds import score_thresholds
from tests.tuning.helpers import one_image, random_set, reference, separate_boxes, suppressed

F1, TODAY = GOALS["f1"], configure(score_threshold=0.25)


def advice_for(sides, goal=F1, today=TODAY, methods=("greedy",)):
    return tune(*sides, goal=goal, today=today, method=methods)


def picked(data, images):
    rows = np.concatenate([np.arange(*data.offsets[image : image + 2]) for image in images])
    offsets = np.cumsum([0, *np.diff(data.offsets)[images]])
    infos = tuple(replace(data.images[image], id=at + 1) for at, image in enumerate(images))
    return Dataset(infos, offsets, data.items.take(rows))


def test_a_weighted_image_counts_as_so_many_copies():
    candidates, truth = random_set(7, images=10)
    ties_broken = candidates.items.scores - np.arange(len(candidates.items)) * 1e-9
    candidates = replace(candidates, items=replace(candidates.items, scores=ties_broken))
    weights = np.array([[2, 0, 1, 3, 0, 1, 1, 0, 2, 1], [0, 1, 1, 1, 0, 0, 1, 1, 1, 0]], float).T
    evaluator = Evaluator(candidates, truth)
    metrics = Scorer(evaluator, weights).one(evaluator.judge(TODAY))
    for sample, column in enumerate(weights.T.astype(int)):
        copies = np.repeat(np.arange(10), column)
        results = suppressed(picked(candidates, copies), "greedy", TODAY.keywords)
        expected, ours = reference(results, picked(truth, copies)), metrics.at(0, sample).as_dict()
        assert {name: ours[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("goal", GOALS.values(), ids=GOALS)
def test_the_recommendations_metrics_reproduce(goal):
    candidates, truth = random_set(8, images=30)
    advice = advice_for((candidates, truth), goal, methods=None)
    results = suppressed(candidates, advice.method, advice.settings)
    expected, ours = reference(results, truth), advice.metrics.as_dict()
    assert {name: ours[name] for name in expected} == pytest.approx(expected)
    if not advice.unchanged:
        assert goal.of(advice.sweep.best) == pytest.approx(goal.of(advice.metrics))
    assert advice.sweep.plateau[advice.sweep.cell]
    assert {grid.grid.base.method.name for grid in advice.ranking()} == set(nms.METHODS)


def test_the_middle_of_a_plateau_is_chosen_over_its_lucky_edge():
    values = np.zeros((7, 9))
    values[1:6, 2:7] = 0.9
    values[1, 2] = 0.901
    assert middle_of(values, 0.02) == (3, 4)


def test_a_real_gain_on_the_bundled_set():
    aligned = Workspace.bundled().aligned
    advice = advice_for((aligned.candidates, aligned.truth), methods=None)
    assert (advice.verdict, advice.method) == (Verdict.REAL, "greedy")
    assert 0 < advice.gain.low < advice.gain.estimate < advice.gain.high
    again = advice_for((aligned.candidates, aligned.truth), today=advice.recommended)
    assert again.verdict is Verdict.NOISE


def test_an_images_own_labels_never_choose_its_settings():
    random = np.random.default_rng(0)
    scores = random.random(400).round(2)
    folds = folds_of(advice_for(separate_boxes(scores, scores > 0.2)).groups)
    inside = np.repeat(folds == 0, 10)
    kept = []
    for cut_inside in 0.0, 0.9:
        advice = advice_for(separate_boxes(scores, scores > np.where(inside, cut_inside, 0.2)))
        marked = advice.held_out
        kept.append(marked.scores[folds[marked.images] == 0].tolist())
    assert kept[0] == kept[1] != []


def test_luck_is_seldom_called_a_gain():
    """Each score is its box's chance of being real, so the best threshold is known."""
    golden = (3 - 5**0.5) / 2  # half the F1 that it gives
    today, claims, flattered = configure(score_threshold=golden), 0, 0
    for seed in range(40):
        scores, luck = np.random.default_rng(seed).random((2, 200))
        advice = advice_for(separate_boxes(scores, luck < scores), today=today)
        claims += advice.gain.real
        flattered += advice.sweep.values()[1].max() > advice.today_metrics.f1
    assert claims <= 2 < 30 <= flattered


def test_ap_between_ordinary_thresholds_is_noise(shared):
    workspace = Workspace.from_paths(
        shared / "coco/candidates.json", shared / "coco/ground_truth.json"
    )
    sides, goal = (workspace.aligned.candidates, workspace.aligned.truth), GOALS["ap"]
    advice = advice_for(sides, goal, today=None)
    assert advice.verdict is Verdict.NOISE
    good = np.array(advice.sweep.grid.values)[advice.sweep.plateau[:, 0]]
    assert good.min() <= 0.3 < advice.settings["iou_threshold"] < 0.8 <= good.max()


def test_floors():
    scores, luck = np.random.default_rng(1).random((2, 2000))
    sides = separate_boxes(scores, luck < scores)
    strict = advice_for(sides, goal_named("recall", 0.85))
    assert strict.verdict is Verdict.REACHES_FLOOR
    assert strict.metrics.precision >= 0.85
    assert 0.7 < strict.settings["score_threshold"] < 0.85  # the floor, and a margin
    hopeless = advice_for(random_set(8, images=30), goal_named("precision", 1.0))
    assert hopeless.verdict is Verdict.OUT_OF_REACH
    assert "Lower the floor" in wording.gain_sentence(hopeless)


def test_a_floor_holds_on_new_images():
    """A box is right as often as its score says, so precision above t is (1 + t) / 2."""
    reached = 0
    for seed in range(12):
        scores, luck = np.random.default_rng(seed).random((2, 1000))
        advice = advice_for(separate_boxes(scores, luck < scores), goal_named("recall", 0.8))
        reached += (1 + advice.settings["score_threshold"]) / 2 >= 0.8
    assert reached >= 11


def test_a_floor_that_can_only_just_be_reached_is_used_with_a_note():
    sides = separate_boxes(np.full(400, 0.5), np.arange(400) % 5 < 3)  # a precision of 0.6
    for floor, narrowly in (0.5, False), (0.59, True):
        advice = tune(*sides, goal="recall", floor=floor, method="greedy", group_by="none")
        assert advice.metrics.recall == 1
        assert advice.floor_assured is not narrowly
        assert ("cannot be promised" in wording.floor_sentence(advice)) == narrowly


def test_suppressed_input_limits_the_recommendation():
    aligned = Workspace.bundled().aligned
    saved = run_dataset(aligned.candidates, configure(iou_threshold=0.5, score_threshold=0.3))
    limits = support(saved)
    assert limits.suppressed_at == 0.5
    advice = advice_for((saved, aligned.truth), GOALS["ap"], methods=None)
    for grid in advice.grids:
        assert not grid.base.method.rescales
        assert max(grid.values) == 0.5
        assert min(grid.thresholds) >= 0.3
    assert "suppressed already" in " ".join(wording.notes(advice))
    with pytest.raises(nms.InputError, match="suppressed already"):
        advice_for((saved, aligned.truth), methods=["matrix"])


@pytest.mark.parametrize("skew", [0, 0.4])
def test_thresholds_by_class_are_offered_only_where_they_help(skew):
    random = np.random.default_rng(2)
    real, labels = random.random(1000) < 0.5, random.integers(2, size=1000)
    scores = (0.15 + 0.25 * real + skew * labels + random.normal(0, 0.06, 1000)).clip(0.01, 1)
    candidates, truth = separate_boxes(scores, real, labels)
    advice = advice_for((candidates, truth))
    assert bool(advice.per_class) == bool(skew)
    if offer := advice.per_class:
        kept = advice.kept(candidates, per_class=True)
        cuts = [
            {**offer.settings.values, **offer.overrides.get(k, {})}["score_threshold"]
            for k in (0, 1)
        ]
        assert cuts == pytest.approx([0.275, 0.675], abs=0.04)
        assert sorted(kept.items.scores) == sorted(scores[scores > np.take(cuts, labels)])
        assert nms.sweep(kept, truth, "none").f1[0] > advice.metrics.f1 + 0.15


def test_too_few_images_give_settings_but_claim_no_gain():
    boxes = [[0, 0, 10, 10, 0.9], [1, 0, 11, 10, 0.8], [50, 0, 60, 10, 0.3]]
    alone = advice_for(one_image(boxes, [[0, 0, 10, 10]]), methods=None)
    assert (alone.verdict, alone.metrics.f1, alone.method) == (
        Verdict.UNTESTED,
        1,
        "greedy",
    )
    assert advice_for(random_set(9, FEWEST_GROUPS - 1)).gain is None
    assert advice_for(random_set(9, FEWEST_GROUPS)).gain is not None


def test_nothing_to_tune():
    with pytest.raises(nms.InputError, match="no objects"):
        advice_for(one_image([[0, 0, 9, 9, 0.5]], []))
    with pytest.raises(nms.InputError, match="no candidates"):
        advice_for(one_image([], [[0, 0, 9, 9]]))


@pytest.mark.parametrize("options", [{"masks": True}, {"columns": True}])
def test_masks_and_score_tables(options):
    candidates, truth = random_set(10, images=12, **options)
    advice = advice_for((candidates, truth), methods=None)
    results = suppressed(candidates, advice.method, advice.settings)
    assert advice.metrics.f1 == pytest.approx(
        reference(results, truth, on_masks="masks" in options)["f1"]
    )


@pytest.mark.parametrize(("scale", "shift"), [(8, -4), (100, 0), (0.01, 0)])
def test_scores_on_other_scales(scale, shift):
    scores = np.random.default_rng(3).random(200)
    advice = advice_for(separate_boxes(scores * scale + shift, scores > 0.6), methods=None)
    assert advice.metrics.f1 > 0.98


def test_equal_scores_leave_a_threshold_that_keeps_them():
    for score in 0.0, 0.5, 1.0:
        assert score_thresholds(Detections([[0, 0, 1, 1]] * 2, [score] * 2), Support())[0] < score
