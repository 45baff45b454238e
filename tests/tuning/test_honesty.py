"""Situations in which advice is easily wrong. benchmarks/advice.py measures how often it holds."""

from dataclasses import replace

import numpy as np
import pytest

import nms_core as nms
from benchmarks import advice as simulation
from nms_core.data import Workspace
from nms_core.data.alignment import arranged
from nms_core.evaluation.scope import only
from nms_core.model import ImageInfo
from nms_core.tuning import plain_text, study, wording
from nms_core.tuning.api import tune
from nms_core.tuning.goals import GOALS
from nms_core.tuning.missing_labels import mended
from nms_core.tuning.thresholds import roundest
from tests.tuning.helpers import random_set, rescored, separate_boxes


@pytest.fixture(scope="module")
def coco(shared):
    return [nms.read(shared / "coco" / name) for name in ("candidates.json", "ground_truth.json")]


@pytest.mark.parametrize("lists_every_class", [False, True])
def test_classes_without_labels_are_left_out(coco, lists_every_class):
    candidates, truth = coco
    people = only(truth, truth.items.labels == 1)
    alone = replace(people, items=replace(people.items, class_names={1: "person"}))
    expected = tune(only(candidates, candidates.items.labels == 1), alone, method="greedy")
    for advice in (
        tune(candidates, people if lists_every_class else alone, method="greedy"),
        tune(candidates, truth, method="greedy", classes=["Person"]),
    ):
        assert advice.classes == [1]
        assert advice.metrics.as_dict() == expected.metrics.as_dict()
        assert set(advice.kept(candidates).items.labels) == {1}
        assert wording.scope_sentence(advice.evaluator.scope) in advice.notes


def test_a_listed_class_that_a_small_sample_lacks_is_still_judged(coco):
    population = simulation.Population(*coco, "greedy")
    assert tune(*population.sides(np.arange(20)), method="greedy").classes is None


def test_an_unknown_class_is_named():
    with pytest.raises(nms.InputError, match="no class 'dog', only class 0"):
        tune(*random_set(1), classes=["dog"])


@pytest.mark.parametrize("goal", ["f1", "recall", "count_error"])
@pytest.mark.parametrize(
    "rising", [lambda s: s**0.002, lambda s: s**9, lambda s: np.log(s / (1.001 - s))]
)
def test_a_rising_rescaling_leaves_the_result_as_it_was(goal, rising):
    candidates, truth = random_set(3, images=40)
    asked = {"goal": goal, "method": "greedy", "iou_threshold": 0.9, "score_threshold": None}
    plain, rescaled = (
        tune(one, truth, **asked) for one in (candidates, rescored(candidates, rising))
    )
    assert rescaled.metrics.as_dict() == plain.metrics.as_dict()
    assert rescaled.verdict == plain.verdict


def test_todays_setting_is_a_candidate():
    """Only an IoU threshold between 0.52 and 0.54 serves here, and no grid has one."""
    pair = np.array([[0, 0, 100, 10], [0, 0, 54, 10], [200, 0, 300, 10], [200, 0, 252, 10]])
    images = [nms.Detections(pair, [0.9, 0.8, 0.9, 0.8])], [nms.GroundTruth(pair[[0, 2, 3]])]
    sides = [nms.Dataset((ImageInfo(0),), [0, len(side[0])], side[0]) for side in images]
    advice = tune(*sides, goal="precision", floor=1, max_false_alarms=0, iou_threshold=0.53)
    assert (advice.settings["iou_threshold"], advice.metrics.f1) == (0.53, 1)


def test_round_thresholds():
    assert [roundest(0.3, 0.8), roundest(0.29, 0.3), roundest(-3, 2)] == [0.6, 0.295, 0]
    assert 0.999991 < roundest(0.999991, 0.999992) < 0.999992


def test_a_floor_is_promised_only_with_enough_images():
    scores, luck = np.random.default_rng(1).random((2, 3000))
    few, many = (
        tune(*separate_boxes(scores[:n], (luck < scores)[:n]), goal="recall", method="greedy")
        for n in (100, 3000)
    )
    assert (few.floor_assured, many.floor_assured) == (False, True)
    assert 10 < few.images_needed <= 300
    assert f"about {few.images_needed} labelled images" in wording.floor_sentence(few)
    assert tune(*random_set(1), method="greedy").floor_assured is None


@pytest.mark.parametrize("seed", range(6))
def test_a_card_never_contradicts_itself(seed):
    first = tune(*random_set(seed, images=8 + 6 * seed), method="greedy")
    for goal, floor in ("recall", 0.6), ("recall", 1.0), ("precision", 0.5), ("precision", 1.0):
        for today in 0.25, 0.8:
            advice = first.again(goal=goal, floor=floor, score_threshold=today)
            met, text = advice.goal.met(advice.metrics), plain_text.summary(advice)
            assert ("No setting reaches" in text) == (not met)
            assert met or not advice.goal.met(advice.today_metrics)
            assert ("holds on 9 in 10" in text) == advice.floor_assured
            assert ("cannot be promised" in text) == (met and not advice.floor_assured)
            assert advice.verdict != "real" or advice.gain.low > 0
            assert floor < 1 or not advice.floor_assured


def frames(scenes, each, name="{scene}/{frame}.jpg", seed=0):
    """Shuffled, slightly shaken copies of a few scenes, and the scene of each."""
    random, sides = np.random.default_rng(seed), random_set(2, images=40, most_objects=12)
    busy = np.flatnonzero(np.diff(sides[1].offsets) > 3)[:scenes]
    scene_of = random.permutation(np.repeat(busy, each))
    infos = [ImageInfo(at, name.format(scene=s, frame=at)) for at, s in enumerate(scene_of)]
    return [simulation.shaken(arranged(side, scene_of, infos), random) for side in sides], scene_of


def same_grouping(advice, scene_of):
    ours = advice.groups.of_image
    return ((ours[:, None] == ours) == (scene_of[:, None] == scene_of)).all()


def test_near_duplicate_frames_count_as_one():
    sides, scene_of = frames(4, 15)
    advice = tune(*sides, method="greedy")
    assert same_grouping(advice, scene_of)
    assert (advice.verdict, wording.headline(advice)) == (
        "untested",
        "Too few different scenes to tell",
    )
    assert tune(*sides, method="greedy", group_by="none").groups.count == 60


def test_independent_images_with_one_layout_stay_apart():
    scores = np.random.default_rng(0).normal(0.9, 0.02, 1000)
    assert tune(*separate_boxes(scores, scores > 0), method="greedy").groups.count > 60


@pytest.mark.parametrize(
    ("name", "group_by"),
    [
        ("{scene}/{frame}.jpg", "folder"),
        ("cam{scene}_{frame:04}.jpg", "prefix"),
        ("{frame}-site{scene}.jpg", r"site(\d+)"),
    ],
)
def test_groups_by_name(name, group_by):
    sides, scene_of = frames(9, 3, name)
    assert same_grouping(tune(*sides, method="greedy", group_by=group_by), scene_of)


def test_groups_from_a_table_and_from_the_files(tmp_path):
    candidates, truth = random_set(1, images=12)
    sites, table = np.arange(12) % 3, tmp_path / "sites.csv"
    table.write_text("image;site\n" + "".join(f"{at + 1};s{s}\n" for at, s in enumerate(sites)))
    assert same_grouping(tune(candidates, truth, method="greedy", group_by=str(table)), sites)
    images = tuple(replace(i, group=f"s{s}") for i, s in zip(truth.images, sites, strict=True))
    assert same_grouping(tune(candidates, replace(truth, images=images), method="greedy"), sites)
    with pytest.raises(nms.InputError, match="not found in the image name"):
        tune(candidates, truth, group_by="site")


def test_missing_labels_are_suspected_and_can_be_mended():
    workspace = Workspace.bundled()
    truth = workspace.given_truth
    whole = tune(workspace, method="greedy")
    thinned = replace(workspace, given_truth=only(truth, np.arange(len(truth.items)) % 4 > 0))
    advice = tune(thinned, method="greedy")
    assert (whole.suspects.suspected, advice.suspects.suspected) == (False, True)
    assert "missing from the labels" in plain_text.summary(advice)
    found = advice.suspects
    assert (np.diff(found.items.scores) <= 0).all()
    for ignored in False, True:
        flags = np.full(len(found), ignored)
        labels = mended(thinned, found.images, found.items, flags)
        again = tune(replace(thinned, given_truth=labels), method="greedy")
        assert not again.suspects.suspected
        assert again.metrics.objects == advice.metrics.objects + (0 if ignored else len(found))
        assert again.metrics.f1 > advice.metrics.f1 + 0.05


def test_a_new_question_makes_no_new_sweep(monkeypatch):
    early = []
    advice = tune(*random_set(8, images=30), first_answer=early.append)
    assert [len(one.sweeps) for one in early] == [1]
    monkeypatch.setattr(study, "measure", None)
    for goal in GOALS:
        again = advice.again(goal=goal, iou_threshold=0.8, first_answer=early.append)
        assert (again.goal.name, again.today["iou_threshold"], len(early)) == (goal, 0.8, 1)


def test_the_simulation_on_a_few_trials(coco):
    population, random = simulation.Population(*coco, "greedy"), np.random.default_rng(11)
    claims = list(simulation.intervals_and_floors(population, 2, random))
    for start, least in ("The interval covers", 0.92), ("A promised limit", 0.9):
        same = [claim for claim in claims if claim.title.startswith(start)]
        assert sum(c.true for c in same) >= least * sum(c.trials for c in same) > 0
