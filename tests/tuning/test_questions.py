"""Costs, limits, a separate test set, several models, and the forms that advice takes."""

import json

import numpy as np
import pytest

import nms_core as nms
from nms_core import compare_models, evaluate, read_settings, tune
from nms_core.tuning import wording
from tests.tuning.helpers import random_set, rescored, separate_boxes


def calibrated(seed, count=3000, power=1):
    """A box is right as often as its score, to this power, says."""
    scores, luck = np.random.default_rng(seed).random((2, count))
    return separate_boxes(scores, luck < scores**power)


@pytest.mark.parametrize("miss_cost", [0.2, 1, 10])
def test_the_cheapest_threshold_is_the_known_one(miss_cost):
    advice = tune(*calibrated(0), goal="cost", miss_cost=miss_cost, method="greedy")
    assert advice.settings["score_threshold"] == pytest.approx(1 / (1 + miss_cost), abs=0.06)
    figures = advice.document()["metrics"]
    cost = miss_cost * figures["misses"] + figures["false_alarms"]
    assert figures["cost_per_image"] == pytest.approx(cost / 300)


def test_a_limit_on_false_alarms():
    """Ten boxes an image leave 5 (1 − t)² false alarms above the threshold t."""
    advice = tune(*calibrated(1), goal="recall", max_false_alarms=0.8, method="greedy")
    assert advice.floor_assured
    assert 0.5 < 5 * (1 - advice.settings["score_threshold"]) ** 2 < 0.8
    assert "keeps the limit on false alarms" in wording.headline(advice)


def test_a_separate_set_can_break_the_promise():
    asked = {"goal": "recall", "floor": 0.8, "method": "greedy"}
    alike, harder = (tune(*calibrated(2), test=calibrated(3, power=p), **asked) for p in (1, 3))
    assert alike.settings == harder.settings
    assert (alike.test.floor_held, alike.floor_assured) == (True, True)
    assert (harder.test.floor_held, harder.floor_assured) == (False, False)
    there = evaluate(*calibrated(3, power=3), harder.method, **harder.settings)
    assert harder.document()["test"]["metrics"]["precision"] == there.precision
    assert "is missed there" in wording.test_sentence(harder)


def test_a_separate_set_can_overturn_the_gain():
    advice = tune(*calibrated(2, power=6), test=calibrated(3, power=0.2), method="greedy")
    assert advice.gain.real
    assert (advice.verdict, advice.keep_today) == ("worse", True)


def test_models_are_compared_at_their_own_best_settings():
    candidates, truth = calibrated(4)
    noise = np.random.default_rng(0).random(len(candidates.items))
    models = {
        "blurred": rescored(candidates, lambda scores: 0.3 * scores + 0.7 * noise),
        "sharp": candidates,
        "shy": rescored(candidates, lambda scores: scores / 10),
    }
    compared = compare_models(models, truth, method="greedy")
    assert compared.best in ("sharp", "shy")
    twin = ({"sharp", "shy"} - {compared.best}).pop()
    assert compared.leads["blurred"].real
    assert not compared.leads[twin].real
    assert "cannot be told apart" in wording.models_sentence(compared, twin)
    differing = compared.differing("blurred")
    gaps = [one.other_errors - one.best_errors for one in differing]
    errors = {n: a.metrics.misses + a.metrics.false_alarms for n, a in compared.advice.items()}
    assert sum(gaps) == errors["blurred"] - errors[compared.best]
    assert abs(gaps[0]) == max(map(abs, gaps))
    assert json.loads(json.dumps(compared.document()))["best"] == compared.best


def test_the_settings_file_gives_the_advised_figures(tmp_path):
    sides, path = random_set(8, images=30), tmp_path / "nms.json"
    advice = tune(*sides, classes=[0, 2])
    for text in advice.settings_file(), json.dumps(advice.document()):
        path.write_text(text)
        assert read_settings(path)["classes"] == [0, 2]
        assert evaluate(*sides, settings=path).as_dict() == advice.metrics.as_dict()
    path.write_text('{"method": "greedy"}')
    with pytest.raises(nms.InputError, match="not a settings file"):
        read_settings(path)


def test_advice_in_a_notebook():
    advice = tune(*random_set(8, images=30), method="greedy")
    assert 'data-testid="nms-answer"' in advice._repr_html_()
    assert wording.headline(advice) in repr(advice)
    code = advice.code("opencv")
    compile(code, "snippet", "exec")
    assert str(advice.settings["score_threshold"]) in code


def test_a_library_without_the_method_gets_the_best_that_it_has():
    advice = tune(*random_set(8, images=30), method="matrix")
    snippet, remark = advice.snippet("onnxruntime")
    best = advice.again(export="onnxruntime")
    assert "has no Matrix NMS" in remark
    assert wording.describe(best.recommended) in remark
    assert str(best.settings["score_threshold"]) in snippet.code
