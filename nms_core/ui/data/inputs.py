"""The places to drop files or paste rows. Only bytes come from the browser, never a path."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from nms_core.addresses import links
from nms_core.data import Provenance, Workspace
from nms_core.formats import NamedFile, pasted
from nms_core.formats.scene import from_bytes
from nms_core.model import Boxes, Dataset
from nms_core.model.wording import counted
from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.loading import add, add_media, forget_refusal, reading_again
from nms_core.ui.data.manifest import (
    CANDIDATES,
    PHOTOS,
    RIVAL,
    TEST_CANDIDATES,
    TEST_TRUTH,
    TRUTH,
    FileRequest,
    Sets,
)
from nms_core.ui.data.options import clear_options, reading_options
from nms_core.ui.data.uploads import KEPT_DAYS, MB, Upload
from nms_core.ui.explore import open_at
from nms_core.ui.internals import release_uploads
from nms_core.ui.text import plain

_FILES, _FOLDER, _PASTE, _SCENE = "Files or a zip", "A folder", "Pasted rows", "A scene file"
_MOST_MODELS = 6
_HELP = {
    CANDIDATES: "A detector's boxes and scores, best saved before NMS: CSV, COCO, YOLO, MOT or"
    " Darknet files, NumPy arrays and more. A zip may also hold the ground truth and photos.",
    TRUTH: "The objects that are really there: COCO, YOLO (with its names file), Pascal VOC,"
    " DOTA, CVAT, LabelMe, MOT, CSV and more. Tune needs it to recommend settings.",
    PHOTOS: "Photos or videos. With no candidates, Detect finds some in them; otherwise they are"
    " matched to the images by file name.",
    RIVAL: "Another model's candidates for the same images. Tune compares the models, each at its"
    " own best settings.",
    TEST_CANDIDATES: "The same model's candidates for other images, such as another site's.",
    TEST_TRUTH: "The objects in those images. Tune judges its advice on them, but never tunes on"
    " them.",
}
_EXAMPLES = {
    CANDIDATES: "x1,y1,x2,y2,score,class\n0,0,100,100,0.9,car\n25,0,125,100,0.8,car",
    TRUTH: "x1,y1,x2,y2,class\n0,0,100,100,car",
}


def _take(role: str, files: list[NamedFile], options: dict[str, Any]) -> None:
    if role == PHOTOS:
        add_media(files)
    else:
        add(FileRequest(role, Upload.of(files), options))
        clear_options()


def _upload(role: str, folder: bool, options: dict[str, Any]) -> None:
    # A new key empties the widget, so that it never lists files that are not in use.
    turn = st.session_state.setdefault(f"data_turn_{role}", 0)
    uploads = st.file_uploader(
        role,
        accept_multiple_files="directory" if folder else True,
        key=f"data_upload_{role}_{turn}",
        help=_HELP[role],
    )
    if uploads:
        _take(role, [NamedFile(upload.name, upload.getvalue()) for upload in uploads], options)
        st.session_state[f"data_turn_{role}"] += 1
        release_uploads(uploads)
        st.rerun()


def _paste(role: str, options: dict[str, Any]) -> None:
    with st.form(f"data_paste_{role}", border=False):
        text = st.text_area(role, placeholder=_EXAMPLES[role], help=_HELP[role], height=110)
        if st.form_submit_button(f"Read as {role.lower()}"):
            _take(role, [pasted(text)], options)
            st.rerun()


def _described(dataset: Dataset[Boxes] | None, source: Provenance | None) -> str:
    if dataset is None:
        return ""
    name = dataset.source or "Your data"
    return f"{name} ({', '.join(source.formats)})" if source else name


def _held(text: str, key: str, without: Callable[[], Sets]) -> None:
    """What is in use, and a way to take it out."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f":material/check: {plain(text)}", width="content")
        st.button(
            "Remove",
            key=f"data_remove_{key}",
            on_click=lambda: current.use_sets(without()),
            type="tertiary",
            icon=":material/close:",
            size="small",
        )


def _status(sets: Sets, role: str) -> None:
    main, test = sets.main, sets.test
    media = [counted(len(main.photos), "photo")] if len(main.photos) else []
    media += [video.files.receipt.title for video in sets.videos]
    text, without = {
        CANDIDATES: (
            _described(main.given_candidates, main.candidates_source),
            lambda: replace(sets, main=main.without_candidates()),
        ),
        TRUTH: (
            _described(main.given_truth, main.truth_source),
            lambda: replace(sets, main=main.without_truth()),
        ),
        PHOTOS: (", ".join(media), lambda: replace(sets, main=main.without_photos(), videos=())),
        TEST_CANDIDATES: (
            _described(test.given_candidates, test.candidates_source),
            lambda: replace(sets, test=test.without_candidates()),
        ),
        TEST_TRUTH: (
            _described(test.given_truth, test.truth_source),
            lambda: replace(sets, test=test.without_truth()),
        ),
    }[role]
    if not text:
        st.caption("None yet." if role == CANDIDATES else "None yet (optional).")
    elif main.sample_title and role in (CANDIDATES, TRUTH, PHOTOS):
        st.caption(f"Sample: {plain(text)}")
    else:
        _held(text, role, without)


def _open_scene() -> None:
    upload = st.file_uploader(
        "Scene file",
        help="A file saved with Share in Explore: boxes, masks, photo and settings.",
    )
    if upload is not None and st.session_state.get("data_scene_file") != upload.file_id:
        with shell.input_errors():
            scene = from_bytes(upload.getvalue(), name=upload.name)
            scene = links.checked(links.with_sample_photo(scene))
            st.session_state["data_scene_file"] = upload.file_id  # ask about each file once
            open_at(scene)


def _options(workspace: Workspace) -> dict[str, Any]:
    with st.popover("Reading options", icon=":material/settings:", type="tertiary"):
        st.caption("Rarely needed. They apply to the next file of boxes, and to that one only.")
        options = reading_options()
        sources = {CANDIDATES: workspace.candidates_source, TRUTH: workspace.truth_source}
        for role, source in () if workspace.sample_title else sources.items():
            if source and st.button(f"Read the {role.lower()} again with these"):
                add(reading_again(workspace, role, options))
                clear_options()
                st.rerun()
    return options


def _start_again() -> None:
    forget_refusal()
    clear_options()
    current.start_again()


def _pooled_files(sets: Sets) -> list[NamedFile]:
    """The candidates' files, if there are a few and each may be one model's for all the images."""
    source = sets.main.candidates_source
    if source is None or not isinstance(source.files, Upload) or "sources" in source.options:
        return []
    files = [*source.files]
    flat = not any("/" in file.name for file in files) and not sets.main.labels_came_with_candidates
    return files if flat and 2 <= len(files) <= min(_MOST_MODELS, len(sets.main) - 1) else []


def _offer_to_unpool(sets: Sets) -> None:
    if not (files := _pooled_files(sets)):
        return
    assert sets.main.candidates_source is not None
    options = sets.main.candidates_source.options
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"These {len(files)} files are pooled as one model's.", width="content")
        if st.button("Compare them as models", help="Tune gives each its own best settings."):
            for at, file in enumerate(files):
                add(FileRequest(RIVAL if at else CANDIDATES, Upload.of([file]), options))
            st.rerun()
        if st.button("Fuse them as an ensemble", help="Each file is a model, a flip or a tile."):
            add(reading_again(sets.main, CANDIDATES, {**options, "sources": "files"}))
            st.rerun()


def _more_sets(sets: Sets, folder: bool, options: dict[str, Any]) -> None:
    rivals, *tests = st.columns(3)
    with rivals, st.container(gap="xsmall"):
        if len(sets.rivals) + 1 < _MOST_MODELS:
            _upload(RIVAL, folder, options)
        for at, rival in enumerate(sets.rivals):
            others = sets.rivals[:at] + sets.rivals[at + 1 :]
            _held(rival.files.receipt.title, f"rival_{at}", partial(replace, sets, rivals=others))
    for column, role in zip(tests, (TEST_CANDIDATES, TEST_TRUTH), strict=True):
        with column, st.container(gap="xsmall"):
            _upload(role, folder, options)
            _status(sets, role)
    if sets.test.problem:
        shell.show_error(f"The test set is not used. {sets.test.problem}")


def show_inputs(sets: Sets) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Load from", width="content")
        way = st.segmented_control(
            "Load from",
            (_FILES, _FOLDER, _PASTE, _SCENE),
            default=_FILES,
            required=True,
            key="data_way",
            wrap=True,
            label_visibility="collapsed",
        )
        options = _options(sets.main)
        more = st.toggle(
            "Other models, or a test set",
            bool(sets.rivals or sets.test.given_candidates or sets.test.given_truth),
            help="To ask which model is better, or whether the advice holds on other images.",
        )
        st.space("stretch")
        if sets.main.sample_title and not sets.uploads():
            st.caption("A sample set is open. Your first file replaces it.", width="content")
        else:
            st.button(
                "Start again",
                icon=":material/restart_alt:",
                on_click=_start_again,
                help="Delete your files from the server, and go back to the sample set.",
            )
    if way == _SCENE:
        _open_scene()
        return
    for column, role in zip(st.columns(3), (CANDIDATES, TRUTH, PHOTOS), strict=True):
        with column, st.container(gap="xsmall"):
            if way == _PASTE and role != PHOTOS:
                _paste(role, options)
            else:
                _upload(role, way == _FOLDER, options)
            _status(sets, role)
    _offer_to_unpool(sets)
    if more:
        _more_sets(sets, way == _FOLDER, options)


def storage_sentence() -> str:
    return (
        f"Up to {current.most_bytes() // MB:,} MB of your files are kept on the server for"
        f" {KEPT_DAYS} days, for this browser alone."
    )
