"""The page: what to load, any question about it, then its health and a preview."""

import streamlit as st

from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.detection import mention_detection, show_detection
from nms_core.ui.data.inputs import show_inputs, storage_sentence
from nms_core.ui.data.loading import show_refusal
from nms_core.ui.data.preview import show_preview
from nms_core.ui.data.readings import ask_about
from nms_core.ui.data.report import show_report


def show() -> None:
    shell.heading("Data", f"Open your own boxes or photos, for every page. {storage_sentence()}")
    sets = current.sets()
    current.show_losses()
    show_inputs(sets)
    show_refusal()
    if sets.waiting:
        ask_about(sets.waiting)
        return
    if not show_detection(sets):
        mention_detection(sets)
    report, preview = st.columns([5, 7], gap="medium")
    with report:
        show_report(sets.main)
    with preview:
        show_preview(sets.main)
