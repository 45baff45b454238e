"""The Tune page without a browser: every tab, on ordinary and on awkward sets."""

from dataclasses import replace

import numpy as np
import pytest

from nms_core.data import Workspace
from nms_core.model import GroundTruth, ImageInfo
from nms_core.tuning import study
from nms_core.tuning.goals import GOALS
from nms_core.ui import state
from nms_core.ui.tune import view
from nms_core.ui.tune.references import References
from tests.tuning.helpers import one_image, random_set

TABS = ["Map of settings", "Methods", "Mistakes", "Classes and crowds", "Export"]


def changed(dataset, **fields):
    return replace(dataset, items=replace(dataset.items, **fields))


def awkward_sets():
    candidates, truth = random_set(1, images=10)
    unit = [
        replace(changed(s, boxes=s.items.boxes / 100), normalised=True) for s in (candidates, truth)
    ]
    return {
        "one image": one_image([[0, 0, 9, 9, 0.9], [1, 0, 9, 9, 0.5]], [[0, 0, 9, 9]]),
        "masks": random_set(2, images=10, masks=True),
        "score table": random_set(3, images=10, columns=True),
        "logits": (changed(candidates, scores=candidates.items.scores * 8 - 4), truth),
        "normalised": unit,
        "some unlabelled": (random_set(1, images=14)[0], truth),
    }


@pytest.fixture
def tune(app_test, monkeypatch):
    def open_with(*sides):
        workspace = Workspace(*sides) if sides else Workspace.bundled()
        monkeypatch.setattr(state, "workspace", lambda: workspace)
        return app_test("tune")

    return open_with


def on_tab(app, tab, key="tune-tab"):
    app.session_state[key] = tab
    app.run()
    assert not app.exception
    assert not app.error
    return app


def answer(app):
    return "".join(html.proto.body for html in app.get("html") if "What to set" in html.proto.body)


@pytest.mark.parametrize("name", awkward_sets())
def test_every_tab_with_and_without_ground_truth(name, tune):
    candidates, truth = awkward_sets()[name]
    app = tune(candidates, truth)
    for tab in TABS:
        assert answer(on_tab(app, tab))
    app = tune(candidates)
    assert len(on_tab(app, "Compare A and B", "tune-unlabelled-tab").get("plotly_chart")) >= 3
    assert on_tab(app, "Export", "tune-unlabelled-tab").download_button


def test_every_goal_and_every_methods_map(tune):
    app = tune()
    for goal in GOALS.values():
        app.selectbox("tune-goal").set_value(goal.name).run()
        assert goal.metric_title.lower() in answer(app).lower()
    for title in app.selectbox("tune-family").options:
        app.selectbox("tune-family").set_value(title).run()
        assert not app.exception
        assert app.selectbox("tune-family").value == title


def test_changing_the_view_or_todays_thresholds_repeats_no_sweep(tune, monkeypatch):
    app = tune(*random_set(4, images=10))
    for module, name in (study, "measure"), (view, "full_sweep"):
        monkeypatch.setattr(module, name, None)
    app.selectbox("tune-colour-f1").set_value("ap").run()
    before = answer(app)
    app.number_input("tune-today-control-greedy-score_threshold").set_value(0.7).run()
    assert answer(app) != before
    for tab in [*TABS, TABS[0]]:
        on_tab(app, tab)


def test_the_page_says_when_the_evaluators_cap_bites(tune):
    boxes = [[20 * at, 0, 20 * at + 10, 10] for at in range(150)]
    app = tune(*one_image([[*box, 0.9] for box in boxes], boxes))
    assert any("leaves out 50 kept boxes" in note.value for note in app.warning)
    app.toggle("tune-lift").set_value(True).run()
    assert not any("leaves out" in note.value for note in app.warning)
    assert {metric.label: metric.value for metric in app.metric}["AP"] == "1.000"


def test_accepted_boxes_become_the_ground_truth(tune):
    candidates = awkward_sets()["normalised"][0]
    app = on_tab(tune(candidates), "Reference boxes", "tune-unlabelled-tab")
    app.button("tune-accept").click()
    on_tab(app, "Reference boxes", "tune-unlabelled-tab")
    (references,) = app.session_state["tune-references"].values()
    accepted = references.truth(candidates).items.boxes
    assert len(accepted) > 0
    assert all(np.isclose(candidates[0].boxes, box).all(axis=1).any() for box in accepted)
    app.session_state["tune-against-references"] = True
    assert f"On 1 image with {len(accepted)} objects" in answer(app.run())


def test_the_browsers_copy_restores_boxes_but_not_over_newer_changes():
    first, second, third = ImageInfo(1), ImageInfo("1"), ImageInfo(3)
    boxes = GroundTruth([[0.1, 0.2, 0.3, 0.4]], [7], class_names={7: "=1+1"})
    before, after = References(), References()
    for image in first, second, third:
        before.set(image, boxes, normalised=True)
    before.set(second, None)
    after.set(third, GroundTruth([], []))
    after.restore(before.changes)
    restored = after.get(first, normalised=True)
    assert restored.boxes.tolist() == boxes.boxes.tolist()
    assert restored.class_name(restored.labels[0]) == "=1+1"
    assert after.get(second, normalised=True) is None
    assert len(after.get(third, normalised=False)) == 0
