"""Exported code is for what the library will see and can run, and the remark says its worth."""

from dataclasses import replace

import numpy as np
import pytest

import nms_core as nms
from nms_core.methods import configure
from nms_core.model import Dataset, Detections
from nms_core.tuning.export import export_code
from nms_core.tuning.frameworks import TARGETS
from tests.tuning.helpers import random_set


@pytest.fixture(scope="module")
def sides():
    return random_set(8, images=30)


def with_a_likelier_wrong_class(candidates):
    """In every third image, each box has a second row with a better score under another class."""
    parts = []
    for at, image in enumerate(candidates):
        rows = np.tile(np.arange(len(image)), 2 if at % 3 == 0 else 1)
        is_second = np.arange(len(rows)) >= len(image)
        labels = np.where(is_second, 99, image.labels[rows])
        parts.append((image.boxes[rows], image.scores[rows] + is_second / 1000, labels))
    items = Detections(*map(np.concatenate, zip(*parts, strict=True)))
    return replace(candidates, items=items, offsets=np.cumsum([0, *(len(p[0]) for p in parts)]))


def code_for(name, advice, settings=None):
    items = advice.evaluator.candidates.items
    return export_code(TARGETS[name], items, settings or advice.recommended, advice=advice)


def test_a_library_that_does_the_same_needs_no_remark(sides):
    advice = nms.tune(*sides, method="greedy")
    for name in "opencv", "ultralytics":
        snippet, remark = code_for(name, advice)
        assert str(advice.settings["score_threshold"]) in snippet.code
        assert not remark


def test_ultralytics_is_tuned_and_reported_on_one_class_a_box(sides):
    candidates, truth = sides
    advice = nms.tune(with_a_likelier_wrong_class(candidates), truth, method="greedy")
    snippet, remark = code_for("ultralytics", advice)
    own = advice.for_target(TARGETS["ultralytics"])
    assert f"conf={own.settings['score_threshold']}," in snippet.code
    assert "classes=[" in snippet.code
    # What is left for it: nothing of every third image.
    rows = np.repeat(np.arange(len(candidates)) % 3 > 0, np.diff(candidates.offsets))
    offsets = np.append(0, rows.cumsum())[candidates.offsets]
    left = Dataset(candidates.images, offsets, candidates.items.take(rows))
    real = nms.evaluate(left, truth, "greedy", **own.settings)
    assert real.recall < 0.8 * advice.metrics.recall
    assert f"will be {real.f1:.3f}" in remark
    assert f"recall {real.recall:.3f}), against {advice.metrics.f1:.3f} here" in remark
    assert code_for("ultralytics", own) == (snippet, "")


def test_a_library_without_the_method_gets_the_best_that_it_has(sides):
    advice = nms.tune(*sides, method="greedy")
    snippet, remark = code_for("onnxruntime", advice, configure("matrix"))
    assert "has no Matrix NMS" in remark
    assert f"will be {advice.metrics.f1:.3f}" in remark
    assert str(advice.settings["score_threshold"]) in snippet.code


def test_without_advice_a_refusal_gives_our_own_call(sides):
    settings = configure("matrix", score_threshold=None)
    snippet, remark = export_code(TARGETS["onnxruntime"], sides[0].items, settings)
    assert snippet is None
    assert "labels=labels, method='matrix', score_threshold=None)" in remark


def test_the_code_keeps_only_the_classes_that_were_tuned(sides):
    label, module = int(sides[1].items.labels[0]), {}
    exec(nms.tune(*sides, method="greedy", classes=[label]).code("opencv"), module)
    items = sides[0].items
    assert set(items.labels[module["nms"](items.boxes, items.scores, items.labels)[0]]) == {label}
