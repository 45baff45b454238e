"""The lesson view as a Streamlit component."""

import threading

import msgspec
import streamlit as st

from nms_core.learn import assets
from nms_core.learn.place import KEYS
from nms_core.learn.view import LessonView, Request
from nms_core.lessons.course import load_course
from nms_core.lessons.reference import reference_html
from nms_core.ui import shell
from nms_core.ui.components import inline_component
from nms_core.ui.replacing import open_on_page

_KEY = "steady-lesson"
# Streamlit sends a component's script again with each change of its data. So this one is tiny,
# and the view's own script comes in a sibling that never changes.
_MOUNT = """
export default async function ({ data, parentElement, setStateValue, setTriggerValue }) {
  await customElements.whenDefined("nms-lesson");
  const lesson = parentElement.querySelector("nms-lesson")
    ?? parentElement.appendChild(document.createElement("nms-lesson"));
  lesson.host = {
    send: (request) => setStateValue("request", request),
    leave: () => setTriggerValue("leave", true),
  };
  lesson.show(JSON.parse(new TextDecoder().decode(data)));
}
"""


def _request() -> Request:
    """The browser's or, until it has made one, what the address asks for."""
    try:
        return msgspec.convert(st.session_state.get(_KEY, {}).get("request"), Request)
    except msgspec.ValidationError:
        query = {key: st.query_params[key] for key in KEYS if st.query_params.get(key)}
        return Request(query, presenting=shell.presenting())


@shell.fragment
def _lesson() -> None:
    view, lock = st.session_state.setdefault("lesson_view", (LessonView(), threading.Lock()))
    with lock:  # for a run that is still ending as the next begins
        reply, on_show = view.reply(load_course(), reference_html(), _request()), view.on_show
    sent = inline_component("lesson", _MOUNT, isolated=False)(
        key=_KEY, data=reply, on_request_change=lambda: None, on_leave_change=lambda: None
    )
    if sent.get("leave") and on_show:
        open_on_page(on_show.scene, on_show.lanes, edited=on_show.edited)


def learn() -> None:
    with st.container(gap=None):
        script = f"{assets.script()}\nexport default () => {{}};\n"
        inline_component("lesson_script", script)(key="unseen-lesson")
        _lesson()
