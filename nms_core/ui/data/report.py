"""The health check, and how to get better candidates."""

from functools import partial

import streamlit as st

from nms_core.data import Workspace, check_health
from nms_core.ui.data.loading import reading_again
from nms_core.ui.data.manifest import CANDIDATES, TRUTH
from nms_core.ui.data.matching import show_editors, show_problem
from nms_core.ui.data.memory import remembered
from nms_core.ui.data.readings import pick_columns
from nms_core.ui.text import plain

_ICONS = {"ok": ":blue[:material/check_circle:]", "note": ":gray[:material/info:]"}
_BEFORE_NMS = """
Most detectors apply NMS before they save. Add your photos and press Detect, or save every
candidate on the machine that has the model:

```sh
nms-explorer detect model.onnx photos/ --output candidates.json
```

With any other library, turn its NMS off: an NMS IoU threshold of 1, a score threshold of 0.001
and no cap. `docs/candidates.md` has recipes for Ultralytics, torchvision and MMDetection.
"""


def _column_pickers(workspace: Workspace) -> None:
    """A table that was read without a question may still have been meant otherwise."""
    for role, source in (CANDIDATES, workspace.candidates_source), (TRUTH, workspace.truth_source):
        if source and source.table and not workspace.sample_title:
            label = f"Columns of the {role.lower()}"
            panel = st.expander(label, key=f"data_columns_{role}", on_change="rerun")
            if panel.open:
                with panel:
                    pick_columns(reading_again(workspace, role, source.options), source.table)


def show_report(workspace: Workspace) -> None:
    st.subheader("Health check", anchor=False)
    show_problem(workspace, on_data_page=True)
    with st.spinner("Checking the boxes"):
        findings = remembered(workspace, "health", None, partial(check_health, workspace))
    with st.container(gap="xsmall", key="data_health"):
        for level, text in findings:
            if level == "warning":
                st.warning(plain(text), icon=":material/warning:")
            else:
                st.markdown(f"{_ICONS[level]} {plain(text)}")
    show_editors(workspace)
    _column_pickers(workspace)
    with st.expander("How to get boxes before NMS"):
        st.markdown(_BEFORE_NMS)
