"""What a file may leave unsaid: the page's form of the command line's reading flags."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from nms_core.formats import BOX_FORMATS
from nms_core.formats.common.heads import HEADS

_LONGEST_SIDE = 100_000


def _choice(label: str, words: Mapping[str, str], help: str) -> str | None:
    return st.selectbox(
        label, words, None, words.__getitem__, help=help, placeholder="As the file shows"
    )


def _size(name: str, help: str) -> tuple[int, int] | None:
    with st.container(horizontal=True, wrap=False):
        width, height = (
            st.number_input(
                f"{name} {side}", 1, _LONGEST_SIDE, None, help=help, placeholder="pixels"
            )
            for side in ("width", "height")
        )
    return (width, height) if width and height else None


def reading_options() -> dict[str, Any]:
    """The options that are filled in, as keywords for the reader."""
    options = {
        "box_format": _choice(
            "The four numbers of a box", BOX_FORMATS, "Only for files that leave this open."
        ),
        "image_size": _size("Image", "For normalised boxes and raw heads that have no photo."),
        "head": _choice("Raw head", HEADS, "The family of a model's undecoded output."),
        "input_size": _size("Model input", "The size that a raw head's model was run at."),
    }
    return {name: value for name, value in options.items() if value is not None}
