from dataclasses import replace

import pytest

from nms_core import METHODS, Detections, Scene, samples
from nms_core.addresses import links
from nms_core.addresses.lanes import lane_like
from nms_core.lessons.marking import matches, tally
from nms_core.methods import configure, run
from nms_core.ui.compare.tallies import Judged, at_best_threshold
from tests.test_comparison import CHAIN


def opened(app_test, detections, methods):
    scene = Scene(detections, 200, 100)
    app = app_test("compare", **links.to_query(scene), methods=methods)
    assert not app.exception
    return app


@pytest.mark.parametrize("method", METHODS)
def test_every_method_can_be_compared_on_a_scene_with_classes(app_test, method):
    app = app_test("compare", sample="dog", methods=f"{method},none:class_aware=false")
    assert not app.exception and not app.error
    assert app.subheader[0].value == "Every box, and why"


@pytest.mark.parametrize("method", ["greedy", "soft", "matrix"])
def test_each_method_is_judged_at_the_best_of_all_score_thresholds(method):
    scene = samples.load("pedestrians")

    def judged(threshold):
        settings = configure(method, score_threshold=threshold)
        return Judged(threshold, tally(matches(scene, settings, run(scene.detections, settings))))

    best = at_best_threshold(scene, configure(method, score_threshold=0.99), 0.5)
    assert best == judged(best.threshold)
    assert best.f1 >= max(judged(percent / 100).f1 for percent in range(5, 100))
    assert best.counts.duplicates <= 1


def test_a_method_that_refuses_the_scene_leaves_the_others_their_table(app_test):
    logits = replace(CHAIN, scores=[2, 1, -1])
    assert opened(app_test, logits, "greedy,soft,fast").subheader
    assert not opened(app_test, logits, "greedy,soft").subheader


def test_an_empty_scene_leads_to_explore(app_test):
    assert opened(app_test, Detections([], []), "greedy,fast").get("page_link")


def test_without_methods_it_finds_a_pair_that_disagrees(app_test):
    pair = replace(samples.load("horses"), detections=CHAIN.take([0, 1]), method="greedy")
    app = app_test("compare", **links.to_query(pair))
    assert [menu.label for menu in app.menu_button] == ["Greedy NMS", "Soft-NMS"]


@pytest.mark.parametrize(
    ("methods", "thresholds"), [({}, [0.4, 0.4]), ({"methods": "greedy,fast"}, [0.4, 0.5])]
)
def test_a_lane_has_the_scenes_threshold_unless_an_address_names_it(app_test, methods, thresholds):
    app = app_test("compare", sample="horses", method="greedy", iou_threshold="0.4", **methods)
    lanes = app.session_state["visitor"].open.lanes
    assert [lane["iou_threshold"] for lane in lanes] == thresholds


@pytest.mark.parametrize(
    ("method", "settings", "other", "expected"),
    [
        ("darknet", {}, "greedy", {"iou_threshold": 0.45}),
        ("soft", {"sigma": 0.2}, "matrix", {"sigma": 0.2}),
        ("soft", {"kernel": "hard"}, "matrix", {"kernel": "gaussian"}),
        ("greedy", {"overlap": "probiou"}, "diou", {"overlap": "iou"}),
        ("soft", {}, "greedy", {"iou_threshold": 0.5}),
        ("greedy", {"iou_threshold": 0.2}, "nmm", {"iou_threshold": 0.5}),
    ],
)
def test_only_settings_that_mean_the_same_are_shared(method, settings, other, expected):
    lane = lane_like(Scene(CHAIN, 200, 100, method=method, settings=settings), other)
    assert {name: lane[name] for name in expected} == expected
