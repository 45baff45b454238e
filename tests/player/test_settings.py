import pytest
from streamlit.testing.v1 import AppTest

from nms_core.addresses.lanes import carried_over
from nms_core.methods import METHODS, configure


def page():
    import streamlit as st

    from nms_core.ui.settings import settings_controls

    for key in ("one", "two"):
        st.session_state[key] = settings_controls(st.session_state[key], key=key)


def opened(settings):
    app = AppTest.from_function(page, default_timeout=60)
    app.session_state["one"] = app.session_state["two"] = settings
    return app.run()


@pytest.mark.parametrize("method", METHODS)
def test_untouched_controls_give_back_what_they_were_given(method):
    settings = configure(method, top_k=7, class_aware=False)
    app = opened(settings)
    assert not app.exception
    assert app.session_state["one"].values == settings.values


def test_a_control_follows_both_the_viewer_and_the_page():
    app = opened(configure())
    app.number_input("one-greedy-iou_threshold").set_value(0.8).run()
    assert [app.session_state[key]["iou_threshold"] for key in ("one", "two")] == [0.8, 0.5]
    app.session_state["one"] = configure()
    assert app.run().number_input("one-greedy-iou_threshold").value == 0.5


def test_only_settings_that_a_method_accepts_carry_over():
    chosen = {"kernel": "hard", "iou_threshold": 0.4, "sigma": 0.2, "top_k": 3}
    assert carried_over(chosen, "matrix") == {"sigma": 0.2, "top_k": 3}
