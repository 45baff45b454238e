"""The Detect button: choose a model, and run it with a progress bar that can be cancelled."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st

from nms_core.detect import (
    BUILT_IN,
    GENERAL,
    Detected,
    DetectionRun,
    DetectOptions,
    Memory,
    Model,
    ModelSource,
    find_media,
    is_video,
    open_model,
)
from nms_core.formats import NamedFile, to_coco
from nms_core.formats.common.files import File, split_name
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import counted
from nms_core.ui import server, shell, state
from nms_core.ui.data import current
from nms_core.ui.data.loading import added
from nms_core.ui.data.manifest import CANDIDATES, PHOTOS, FileRequest, Sets
from nms_core.ui.data.picker import scene_to_explore
from nms_core.ui.data.uploads import Upload
from nms_core.ui.explore import open_at
from nms_core.ui.text import plain

_OWN = ""  # among the models, one to upload
_TITLES = {
    BUILT_IN: "People (built in, no download)",
    GENERAL.name: f"80 everyday classes ({GENERAL.title})",
    _OWN: "My own ONNX model",
}


@st.cache_resource(show_spinner="Opening the model")
def _servers_model(source: str) -> Model:
    return open_model(source if source in _TITLES else Path(source))


def _models() -> list[str]:
    """Visitors to a shared server run only what its owner named."""
    named = list(state.launch.models)
    return [*dict.fromkeys([*named, *_TITLES])] if server.is_private() else named


def _download(key: str) -> None:
    purpose = f"From {GENERAL.maker}'s page, {plain(GENERAL.page)}. Nothing is sent there."
    if st.button(GENERAL.offer, key=f"{key}-download", icon=":material/download:", help=purpose):
        bar = st.progress(0.0, "Downloading")
        st.button("Cancel", key=f"{key}-cancel")  # any click ends this run, and the download
        for share in GENERAL.fetch():
            bar.progress(share, "Downloading")
        st.rerun()


def _model_source(key: str, models: list[str]) -> ModelSource | None:
    """The model chosen, once it is at hand."""
    titles = [_TITLES.get(model) or Path(model).name for model in models]
    at = st.selectbox("Model", range(len(models)), 0, titles.__getitem__, f"{key}-model", width=280)
    if models[at] == _OWN:
        upload = st.file_uploader("ONNX file", "onnx", key=f"{key}-file", width=330)
        return NamedFile(upload.name, upload.getvalue()) if upload else None
    if models[at] == GENERAL.name and not GENERAL.fetched and server.is_private():
        _download(key)
        return None
    return models[at]


def _options(key: str, has_video: bool) -> DetectOptions:
    stride = 1
    if has_video:
        purpose = "Neighbouring frames are nearly the same, so few of them are needed."
        stride = st.number_input(
            "Every nth frame", 1, 10_000, 10, key=f"{key}-stride", help=purpose, width=140
        )
    with st.popover("Tiles and flips", type="tertiary", icon=":material/grid_view:"):
        side = st.number_input(
            "Tile size",
            32,
            8192,
            None,
            32,
            key=f"{key}-tile",
            placeholder="No tiles",
            help="In pixels. Overlapping tiles find small objects in large photos.",
        )
        flip = st.toggle("Also detect in the mirror image", key=f"{key}-flip")
    return DetectOptions(tile=(side, side) if side else None, flip=flip, stride=stride)


def _follow(key: str, run: DetectionRun) -> Detected:
    """A click ends this script's run, and the next one goes on where it left off."""
    with st.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(len(run) / max(run.total, len(run)), "Detecting")
        enough = run.total > 1 and st.button("Use what is finished", key=f"{key}-enough")
        st.button("Cancel", key=f"{key}-stop", on_click=st.session_state.pop, args=(key, None))
    for done, total, _ in () if enough else run:
        bar.progress(done / total, f"Detected in {done:,} of {counted(total, 'image')}")
    return run.result()


def detect_control(key: str, files: Sequence[File], then: Callable[[Detected], None]) -> None:
    """Choose a model and run it over photos and videos; `then` takes the result."""
    if not (models := _models()):
        st.caption("This server's owner has named no model for visitors to run (`--model`).")
        return
    with shell.input_errors():
        started_on, run = st.session_state.get(key, (None, None))
        if run is None or started_on != [file.name for file in files]:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                source = _model_source(key, models)
                options = _options(key, any(is_video(file.name) for file in files))
                pressed = st.button(
                    "Detect",
                    key=f"{key}-start",
                    type="primary",
                    icon=":material/frame_inspect:",
                    disabled=source is None,
                    help="Run the model, and keep its boxes from before NMS.",
                )
            if pressed and source is not None:
                model = _servers_model(source) if isinstance(source, str) else open_model(source)
                memory = Memory.shared() if server.is_private() else None
                run = DetectionRun(model, files, options, memory)
                st.session_state[key] = [file.name for file in files], run
                st.rerun()
        else:
            try:
                then(_follow(key, run))
            except InputError:
                del st.session_state[key]
                raise


def detect_in_scene(scene: Scene) -> Scene | None:
    """The control for one photo. Gives the scene with candidates, on the run that finds them."""
    if scene.photo is None:
        return None
    results: list[Detected] = []
    key = "detect-scene"
    detect_control(key, [NamedFile(f"{hash(scene.photo):x}.jpg", scene.photo)], results.append)
    if not results:
        return None
    del st.session_state[key]
    candidates = results[0].candidates
    if not len(candidates.items):
        st.toast("The model found nothing in this photo.")
    seen = candidates.images[0]
    width, height = seen.width or scene.width, seen.height or scene.height
    return replace(scene, detections=candidates[0], width=width, height=height)


def media_of(sets: Sets) -> list[File]:
    """The videos, and the photos that are not frames already taken from them."""
    videos = [file for request in sets.videos for file in find_media(request.files)]
    stems = {split_name(video.name)[1] for video in videos}

    def is_frame(photo: File) -> bool:
        return re.sub(r"(\.\w+)?_\d+$", "", split_name(photo.name)[1]) in stems

    photos = [photo for photo in sets.main.photos.files if not is_frame(photo)]
    return sorted([*photos, *videos], key=lambda file: file.name)


def _adopt(found: Detected) -> None:
    """Make the result the visitor's candidates, kept as any upload is, and go on to them."""
    sets, own = current.sets(), set(map(id, current.workspace().photos.files))
    if not len(found.candidates.items):
        raise InputError(f"{found.candidates.source} found nothing in these. Try another model.")
    with st.spinner("Keeping the results"):
        frames = [NamedFile(f.name, f.read()) for f in found.photos.files if id(f) not in own]
        if frames:
            sets = added(sets, FileRequest(PHOTOS, Upload.of(frames)))
        boxes = NamedFile(found.candidates.source, to_coco(found.candidates, whole=True))
        sets = added(sets, FileRequest(CANDIDATES, Upload.of([boxes])))
        if sets.main.aligned and sets.main.aligned.empty_images:  # which the model never saw
            sets = replace(sets, main=sets.main.without_empty_images())
        current.use_sets(sets)
        del st.session_state["detect-set"]
    for message in found.skipped[:3]:
        st.toast(f"Skipped. {plain(message)}", duration="long")
    workspace = current.workspace()
    if len(workspace) == 1:
        open_at(scene_to_explore(workspace, 0))
    else:
        shell.go("tune")


def mention_detection(sets: Sets) -> None:
    """For a visitor who has neither candidates nor photos of their own yet."""
    if _models() and (sets.main.sample_title or sets.main.given_candidates is None):
        own = ": a built-in one, or your own ONNX file" if server.is_private() else ""
        st.markdown(
            ":material/frame_inspect: No candidates of your own? Add photos or a video, and"
            f" **Detect** finds boxes in them with a model{own}."
        )


def show_detection(sets: Sets) -> bool:
    """Detect in the visitor's photos. False if there are none."""
    if sets.main.sample_title or not (files := media_of(sets)):
        return False
    has_candidates = sets.main.given_candidates is not None
    title = "Find boxes in your photos"
    if has_candidates:
        title = "Detect with a model, to replace these candidates"
    with st.expander(title, expanded=not has_candidates):
        detect_control("detect-set", files, _adopt)
    return True
