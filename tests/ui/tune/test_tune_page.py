"""The Tune page without a browser: every tab, on ordinary and on awkward sets."""

from dataclasses import replace

import numpy as np
import pytest

from nms_core.data import Workspace
from nms_core.model import Dataset, ImageInfo
from nms_core.simulate.parking import car_park
from nms_core.tuning import study
from nms_core.tuning.goals import GOALS
from nms_core.ui import state
from nms_core.ui.tune import evidence, page
from tests.tuning.helpers import one_image, random_set

TABS = [
    "Map of settings",
    "Methods",
    "Mistakes",
    "Check the labels",
    "Classes and crowds",
    "Export",
]


def changed(dataset, **fields):
    return replace(dataset, items=replace(dataset.items, **fields))


def awkward_sets():
    candidates, truth = random_set(1, images=10)
    unit = [
        replace(changed(s, boxes=s.items.boxes / 100), normalised=True) for s in (candidates, truth)
    ]
    park = car_park(duplicates=3)
    return {
        "rotated": [
            Dataset((ImageInfo(1),), [0, len(side)], side) for side in (park.detections, park.truth)
        ],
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
        monkeypatch.setattr(state.launch, "workspace", workspace)
        return app_test("tune")

    return open_with


def on_tab(
    app,
    tab,
):
    app.session_state["visitor"].kept.setdefault("tune", {})["tab"] = tab
    app.run()
    assert not app.exception
    assert not app.error
    return app


def answer(app):
    return "".join(html.proto.body for html in app.get("html") if "Is the gain" in html.proto.body)


@pytest.mark.parametrize("name", awkward_sets())
def test_every_tab_with_and_without_ground_truth(name, tune):
    candidates, truth = awkward_sets()[name]
    app = tune(candidates, truth)
    for tab in TABS:
        assert answer(on_tab(app, tab))
    app = tune(candidates)
    assert len(on_tab(app, "Compare A and B").get("plotly_chart")) >= 3
    assert on_tab(app, "Export").download_button


def test_every_goal_and_every_methods_map(tune):
    app = tune()
    for goal in GOALS.values():
        app.selectbox("tune-goal").set_value(goal.name).run()
        assert goal.metric_title.lower() in answer(app).lower()
    for title in app.selectbox("tune-grid").options:
        app.selectbox("tune-grid").set_value(title).run()
        assert not app.exception
        assert app.selectbox("tune-grid").value == title


def test_changing_the_view_the_goal_or_todays_thresholds_repeats_no_sweep(tune, monkeypatch):
    app = tune(*random_set(4, images=10))
    for module, name in (study, "measure"), (evidence, "full_sweep"):
        monkeypatch.setattr(module, name, None)
    app.selectbox("tune-colour-f1").set_value("recall").run()
    before = answer(app)
    app.number_input("tune-today-control-greedy-score_threshold").set_value(0.7).run()
    assert answer(app) != before
    for goal in "cost", "recall", "f1":
        assert not app.selectbox("tune-goal").set_value(goal).run().exception
    for tab in [*TABS, TABS[0]]:
        on_tab(app, tab)


def test_the_page_says_when_the_evaluators_cap_bites(tune):
    boxes = [[20 * at, 0, 20 * at + 10, 10] for at in range(150)]
    app = tune(*one_image([[*box, 0.9] for box in boxes], boxes))
    assert any("leaves out 50 kept boxes" in note.value for note in app.info)
    app.toggle("tune-lift").set_value(True).run()
    assert not any("leaves out" in note.value for note in app.info)
    assert {metric.label: metric.value for metric in app.metric}["AP"] == "1.000"


def test_accepted_boxes_become_the_ground_truth(tune):
    candidates = awkward_sets()["normalised"][0]
    app = on_tab(tune(candidates), "Reference boxes")
    app.button("tune-accept-0").click()
    on_tab(app, "Reference boxes")
    (references,) = app.session_state["tune-references"].values()
    accepted = references.truth(candidates).items.boxes
    assert len(accepted) > 0
    assert all(np.isclose(candidates[0].boxes, box).all(axis=1).any() for box in accepted)
    next(button for button in app.button if button.label == "Tune against these").click()
    assert f"On 1 image with {len(accepted)} objects" in answer(on_tab(app, "Reference boxes"))


def test_chosen_classes_are_judged_and_exported_alone(tune):
    candidates, truth = random_set(1, images=10)
    app = tune(candidates, truth)
    code = on_tab(app, "Export").code[0].value
    app.multiselect("tune-classes").set_value(["class 1"])
    objects = np.sum((truth.items.labels == 1) & ~truth.items.crowd)
    assert f"with {objects} objects" in answer(on_tab(app, "Export"))
    assert "[1]" in app.code[0].value and "[1]" not in code


def test_the_export_says_what_a_library_of_one_class_a_box_will_do(tune):
    app = on_tab(tune(*awkward_sets()["score table"]), "Export")
    app.pills("tune-target").set_value("ultralytics").run()
    remarks = [note.value for note in app.warning if "only its best class" in note.value]
    assert "F1 will be" in remarks[0]


def test_masks_or_boxes_are_judged_as_chosen(tune):
    app = tune(*awkward_sets()["masks"])
    assert "A mask is a hit" in answer(app)
    assert "A box is a hit" in answer(
        app.segmented_control("tune-judge-on").set_value("boxes").run()
    )


def test_a_long_search_shows_a_first_answer_before_its_last(tune, monkeypatch):
    shown = []
    monkeypatch.setattr(page, "PATIENCE", -1)
    monkeypatch.setattr(page, "answer_html", lambda advice, *_: shown.append(advice) or "cards")
    tune(*random_set(5, images=10))
    assert [len(advice.sweeps) > 1 for advice in shown] == [False, True]
