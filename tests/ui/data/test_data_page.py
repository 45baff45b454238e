"""The Data page's ways of matching, without a browser."""

import pytest

from nms_core.data import Workspace
from nms_core.ui import state
from nms_core.ui.data import detection
from tests.data.helpers import dataset, truth
from tests.data.test_workspace import photo
from tests.detect.test_models import StandIn, hub  # noqa: F401


@pytest.fixture
def opened(app_test, monkeypatch):
    def open_with(workspace):
        monkeypatch.setattr(state.launch, "workspace", workspace)
        app = app_test("data")
        assert not app.exception
        return app

    return open_with


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app.session_state["data-sets"].sets.main


def test_images_with_unlike_names_can_be_paired_in_order(opened):
    app = opened(Workspace(dataset(["a", "b"], [[0], [0]]), truth(["x", "y"], [[0], [0]])))
    assert "None of the candidates" in app.error[0].value
    assert len(press(app, "Pair the images in order").aligned.truth) == 2
    assert press(app, "Match images by name again").aligned is None


def test_images_without_candidates_can_be_left_out(opened):
    app = opened(Workspace(dataset([1], [[0]]), truth([1, 2], [[0], [0]])))
    assert len(press(app, "Score only the images that have candidates").aligned.truth) == 1
    assert not app.warning


def test_classes_can_be_matched_by_a_rule_or_by_their_boxes(opened):
    app = opened(Workspace(dataset([1], [[0, 1]]), truth([1], [["nut", "bolt"]])))
    assert press(app, "Match the classes by their boxes").class_map == "0=nut,1=bolt"
    app.session_state["data_classes"] = True
    app.run()
    assert app.dataframe[0].value["Ground truth"].tolist() == ["nut", "bolt"]
    app.session_state["data_classes"] = True
    assert press(app, "Use this table").aligned.class_pairs == {0: 1, 1: 0}


def test_removing_everything_is_no_dead_end(opened):
    app = opened(Workspace(dataset([1], [[0]])).without_candidates())
    assert "no image to show" in app.info[0].value
    assert press(app, "Start again").sample_title


def test_the_general_model_is_downloaded_only_on_a_click(opened, hub, monkeypatch):  # noqa: F811
    monkeypatch.setattr(detection, "GENERAL", hub)
    app = opened(Workspace().with_photos(photo()))
    app.selectbox("detect-set-model").set_value(1).run()
    assert app.button("detect-set-start").disabled
    assert not StandIn.asked
    press(app, hub.offer)
    assert len(StandIn.asked) == 1
    assert not app.button("detect-set-start").disabled


def test_the_first_view_tells_of_detect_only_where_a_model_may_run(app_test, monkeypatch):
    def tells():
        return any("**Detect**" in text.value for text in app_test("data").markdown)

    assert tells()
    monkeypatch.setattr(detection.server, "is_private", lambda: False)
    assert not tells()


def test_uploaded_candidates_are_not_said_to_have_been_detected(opened):
    app = opened(Workspace(dataset(["a"], [[0]])).with_photos(photo()))
    assert "Detect with a model, to replace these candidates" in [e.label for e in app.expander]
