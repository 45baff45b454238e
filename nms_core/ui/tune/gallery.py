"""Leafing through images, those with the most of something first."""

import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.model.checks import Ints


def page_of(workspace: Workspace, counts: Ints, key: str, size: int = 3) -> list[int]:
    """Controls for a horizontal container, and the images to show. A count of 0 is left out."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    pictured = workspace.has_photo[order]
    if pictured.any() and not pictured.all():
        text = f"{np.count_nonzero(~pictured):,} of these {len(order):,} images have no photo."
        if st.toggle("Only images with a photo", True, key="tune-pictured", help=text):
            order = order[pictured]
    if len(order) <= size:
        return order.tolist()
    key = f"{key}-{workspace.key}"
    first = min(st.session_state.get(key, 0), (len(order) - 1) // size * size)
    st.space("stretch")
    st.caption(
        f"{first + 1:,} to {min(first + size, len(order)):,} of {len(order):,}", width="content"
    )
    for label, icon, to in ("Earlier", "left", first - size), ("Later", "right", first + size):
        st.button(
            label,
            key=f"{key}-{label}",
            icon=f":material/chevron_{icon}:",
            disabled=not 0 <= to < len(order),
            on_click=st.session_state.__setitem__,
            args=(key, to),
        )
    return order[first : first + size].tolist()
