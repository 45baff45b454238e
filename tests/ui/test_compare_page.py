from dataclasses import replace

import pytest

from nms_core import METHODS, Detections, Scene, samples
from nms_core.addresses import links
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
    assert app.subheader[0].value.startswith("They disagree on whether to keep")


@pytest.mark.parametrize(
    ("methods", "summary"),
    [
        ("greedy,fast", "They disagree on whether to keep 1 of 3 boxes"),
        ("soft,none", "They keep the same boxes, but 2 scores differ"),
        ("greedy,cluster", "They agree on every box"),
    ],
)
def test_the_heading_sums_up_the_table(app_test, methods, summary):
    assert opened(app_test, CHAIN, methods).subheader[0].value.startswith(summary)


def test_a_method_that_refuses_the_scene_leaves_the_others_their_table(app_test):
    logits = replace(CHAIN, scores=[2, 1, -1])
    assert "1 of 3" in opened(app_test, logits, "greedy,soft,fast").subheader[0].value
    assert not opened(app_test, logits, "greedy,soft").subheader


def test_an_empty_scene_leads_to_explore(app_test):
    assert opened(app_test, Detections([], []), "greedy,fast").get("page_link")


def test_without_methods_it_finds_a_pair_that_disagrees(app_test):
    pair = replace(samples.load("horses"), detections=CHAIN.take([0, 1]), method="greedy")
    app = app_test("compare", **links.to_query(pair))
    assert [box.value for box in app.selectbox] == ["greedy", "soft"]
