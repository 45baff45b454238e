"""Choose one image of the loaded set. The choice is shared by every page."""

from dataclasses import replace

import numpy as np
import streamlit as st

from nms_core.addresses import links
from nms_core.data import Workspace
from nms_core.model import Scene
from nms_core.model.wording import counted
from nms_core.ui import shell, state
from nms_core.ui.data import current
from nms_core.ui.text import plain


def pick_image(workspace: Workspace, key: str, narrow: bool = False) -> int:
    """A searchable list with buttons for the previous and the next image."""
    count = len(workspace)
    image = st.session_state[key] = min(current.picked_image(), count - 1)
    boxes = np.diff(workspace.candidates.offsets).tolist()
    lacks_photo = (~workspace.has_photo & workspace.has_photo.any()).tolist()

    def label(at: int) -> str:
        remarks = [] if narrow else [counted(boxes[at], "candidate")]
        if lacks_photo[at]:
            remarks.append("no photo")
        name = f"{at + 1}. {workspace.image_name(at)}"
        return f"{name} ({', '.join(remarks)})" if remarks else name

    with st.container(horizontal=True, vertical_alignment="bottom", width="content"):
        st.selectbox(
            f"Image ({count:,} in the set)",
            range(count),
            format_func=label,
            key=key,
            on_change=lambda: current.pick_image(st.session_state[key]),
            help="Type part of a name to find an image.",
            width=320,
        )
        for name, step in ("Previous", -1), ("Next", 1):
            st.button(
                name,
                key=f"{key}_{name}",
                on_click=current.pick_image,
                args=((image + step) % count,),
                disabled=count < 2,
            )
    return image


def scene_to_explore(workspace: Workspace, image: int) -> Scene:
    """The image under the method that is in use, unless a scene file brought its own."""
    scene, shown = workspace.scene(image), state.scene()
    if scene is workspace.saved_scene:
        return links.checked(links.with_sample_photo(scene))
    return replace(scene, method=shown.method, settings=shown.settings)


def open_from_workspace(key: str) -> Scene | None:
    """The picker and a button. Gives the scene on the run in which the button is pressed."""
    workspace = current.workspace()
    current.show_losses()
    st.caption(f"From {plain(workspace.title)}")
    image = pick_image(workspace, f"{key}_image") if len(workspace) else None
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Open this image", key=key, type="primary", disabled=image is None)
        st.page_link(shell.page("data"), label="Load other files")
    return scene_to_explore(workspace, image) if pressed and image is not None else None
