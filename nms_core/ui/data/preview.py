"""One image with its boxes, and the ways on from it."""

import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.figures.palette import ON_PHOTO
from nms_core.figures.photo import Layer, photo_figure
from nms_core.model import Scene
from nms_core.ui import shell
from nms_core.ui.data.picker import pick_image, scene_to_explore
from nms_core.ui.explore import open_at
from nms_core.ui.text import plain

_MOST_DRAWN = 1000
_MOST_TAGGED = 12
_FILL_THE_WINDOW = """<style>
:has(> .st-key-data_figure) { height: clamp(320px, 100dvh - 425px, 55vw); flex: none }
</style>"""
_DRAWN_CHOICES = (10, 50, 200, _MOST_DRAWN)


def draw(scene: Scene, key: str, most: int, height: int | None = None) -> None:
    """The best `most` candidates, and the ground truth over them."""
    candidates, truth, layers = scene.detections, scene.truth, []
    if len(candidates) or truth is None:
        best = candidates.take(np.argsort(-candidates.best_scores, kind="stable")[:most])
        texts = [
            f"{best.class_name(label)} {score:.3g}"
            for label, score in zip(best.labels, best.best_scores, strict=True)
        ]
        name = "Best candidates" if len(candidates) > most else "Candidates"
        tags = texts if truth is None and len(best) <= _MOST_TAGGED else None
        layers.append(Layer(name, best, ON_PHOTO.series(0), 1.5, texts, tags))
    if truth is not None:
        truth, style = truth.take(slice(_MOST_DRAWN)), ON_PHOTO.outcomes["truth"]
        names = [truth.class_name(label) for label in truth.labels]
        tags = names if len(truth) <= _MOST_TAGGED and len(set(names)) > 1 else None
        layers.append(Layer("Ground truth", truth, style, 2.5, names, tags))
    st.plotly_chart(
        photo_figure(scene, layers, height),
        key=key,
        height=height or "stretch",
        config={"displayModeBar": False},
        alt=f"Boxes on the image {scene.title}",
    )


@shell.fragment
def show_preview(workspace: Workspace) -> None:
    if not len(workspace):
        st.info("There is no image to show yet. Add candidates or photos above.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        image = pick_image(workspace, "data_image")
        explore = st.button(
            "Open in Explore", type="primary", help="Step through NMS on this image."
        )
        if st.button("Go to Tune", help="Find the best thresholds over the whole set."):
            shell.go("tune")
    if explore:
        with shell.input_errors():
            open_at(scene_to_explore(workspace, image))
    scene = workspace.scene(image)
    figure = st.container(key="data_figure", height=380, border=False)
    st.html(_FILL_THE_WINDOW)
    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        help = "Only the best are drawn here. All of them take part in Explore and Tune."
        st.caption("Most candidates to draw", help=help, width="content")
        most = st.segmented_control(
            "Most candidates to draw",
            _DRAWN_CHOICES,
            default=50,
            required=True,
            format_func="{:,}".format,
            key="data_drawn",
            label_visibility="collapsed",
            size="small",
        )
    with figure:
        draw(scene, "data_preview", most or _MOST_DRAWN)
    if scene.credit:
        st.caption(plain(scene.credit))
