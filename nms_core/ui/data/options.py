"""What a file may leave unsaid: the page's form of the command line's reading flags."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from nms_core.formats import BOX_FORMATS
from nms_core.formats.common.head_layouts import HEADS

_LONGEST_SIDE = 100_000
_TURN = "data_options_turn"


def _key(label: str) -> str:
    return f"data_option_{label}_{st.session_state.get(_TURN, 0)}"


def clear_options() -> None:
    """Options are said of one upload, and never carry over to the next."""
    st.session_state[_TURN] = st.session_state.get(_TURN, 0) + 1


def _choice(label: str, words: Mapping[str, str], help: str) -> str | None:
    unset = "As the file shows"
    return st.selectbox(label, words, None, words.__getitem__, _key(label), help, placeholder=unset)


def _size(name: str, help: str) -> tuple[int, int] | None:
    with st.container(horizontal=True, wrap=False):
        width, height = (
            st.number_input(
                label, 1, _LONGEST_SIDE, None, key=_key(label), help=help, placeholder="pixels"
            )
            for label in (f"{name} width", f"{name} height")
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
