"""Leafing through images, those with the most of something first."""

from pathlib import Path
from zlib import crc32

import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.model.checks import Ints
from nms_core.ui.components import component
from nms_core.ui.tune import choices

_SCROLL = Path(__file__).with_name("scroll.js")
_IMAGES_PER_PAGE = 3


def mark_image(image: int) -> None:
    """Name the image that the visitor leaves from, to be in view when they come back."""
    choices.choose("left-from", image)


def card_key(image: int) -> str:
    return f"tune-card-{image}"


def scroll_to_marked_image() -> None:
    if (image := choices.chosen("left-from", int)) is not None:
        component(_SCROLL)(key="unseen-scroll", data=f".st-key-{card_key(image)}")
        choices.choose("left-from", None)


def page_of(order: Ints, size: int) -> list[int]:
    """Controls for a horizontal container, and the part of `order` to show."""
    if len(order) <= size:
        return order.tolist()
    listing = crc32(order.tobytes())  # another list starts at its top
    leafed, first = choices.chosen("leafed-to", tuple[int, int], (None, 0))
    first = first if leafed == listing and 0 <= first < len(order) else 0
    st.space("stretch")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        last = min(first + size, len(order))
        st.caption(f"{first + 1:,} to {last:,} of {len(order):,}", width="content")
        for label, icon, to in ("Earlier", "left", first - size), ("Later", "right", first + size):
            st.button(
                label,
                icon=f":material/chevron_{icon}:",
                disabled=not 0 <= to < len(order),
                on_click=choices.choose,
                args=("leafed-to", (listing, to)),
            )
    return order[first : first + size].tolist()


def page_of_images(workspace: Workspace, counts: Ints) -> list[int]:
    """A count of 0 is left out."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    pictured = workspace.has_photo[order]
    if pictured.any() and not pictured.all():
        text = f"{np.count_nonzero(~pictured):,} of these {len(order):,} images have no photo."
        if choices.switch("Only images with a photo", "pictured", True, help=text):
            order = order[pictured]
    return page_of(order, _IMAGES_PER_PAGE)
