"""The places to drop files or paste rows. Only bytes come from the browser, never a path."""

from typing import Any

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from nms_core.addresses import links
from nms_core.data import Source, Workspace
from nms_core.formats import NamedFile, pasted
from nms_core.formats.scene import from_bytes
from nms_core.model import Boxes, Dataset
from nms_core.model.wording import counted
from nms_core.ui import shell, state
from nms_core.ui.data.loading import CANDIDATES, PHOTOS, TRUTH, add_files, forget_outcome
from nms_core.ui.data.options import reading_options
from nms_core.ui.data.picker import use
from nms_core.ui.explore import open_at
from nms_core.ui.text import plain

_FILES, _FOLDER, _PASTE, _SCENE = "Files or a zip", "A folder", "Pasted rows", "A scene file"
_HELP = {
    CANDIDATES: "A detector's boxes and scores, best saved before NMS: CSV, COCO, YOLO, MOT or"
    " Darknet files, NumPy arrays and more. A zip may also hold the ground truth and photos.",
    TRUTH: "The objects that are really there: COCO, YOLO (with its names file), Pascal VOC,"
    " LabelMe, MOT or CSV. Tune needs it to recommend settings.",
    PHOTOS: "Matched to the images by file name. Without them, boxes get a blank canvas.",
}
_EXAMPLES = {
    CANDIDATES: "x1,y1,x2,y2,score,class\n0,0,100,100,0.9,car\n25,0,125,100,0.8,car",
    TRUTH: "x1,y1,x2,y2,class\n0,0,100,100,car",
}


def _release(uploads: list[UploadedFile]) -> None:
    """Streamlit would hold every upload until the visitor leaves, also those since replaced."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for upload in uploads:
            context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)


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
        add_files(
            role, [NamedFile(upload.name, upload.getvalue()) for upload in uploads], **options
        )
        st.session_state[f"data_turn_{role}"] += 1
        _release(uploads)
        st.rerun()


def _paste(role: str, options: dict[str, Any]) -> None:
    with st.form(f"data_paste_{role}", border=False):
        text = st.text_area(role, placeholder=_EXAMPLES[role], help=_HELP[role], height=110)
        if st.form_submit_button(f"Read as {role.lower()}"):
            add_files(role, [pasted(text)], **options)
            st.rerun()


def _described(dataset: Dataset[Boxes] | None, source: Source | None) -> str:
    if dataset is None:
        return ""
    return dataset.source + (f" ({', '.join(source.formats)})" if source else "")


def _status(workspace: Workspace, role: str) -> None:
    """What is in use in this role, and a way to take it out."""
    candidates = _described(workspace.given_candidates, workspace.candidates_source)
    photos = counted(len(workspace.photos), "photo") if len(workspace.photos) else ""
    held, without = {
        CANDIDATES: (candidates, workspace.without_candidates),
        TRUTH: (_described(workspace.given_truth, workspace.truth_source), workspace.without_truth),
        PHOTOS: (photos, workspace.without_photos),
    }[role]
    with st.container(horizontal=True, vertical_alignment="center"):
        if not held:
            st.caption("None yet." if role == CANDIDATES else "None yet (optional).")
        elif workspace.sample_title:
            st.caption(f"Sample: {plain(held)}")
        else:
            st.caption(f":material/check: {plain(held)}", width="content")
            st.button(
                "Remove",
                key=f"data_remove_{role}",
                on_click=lambda: use(without()),
                type="tertiary",
                icon=":material/close:",
                size="small",
            )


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
        st.caption("Rarely needed. They apply to the files that you load next.")
        options = reading_options()
        source = None if workspace.sample_title else workspace.candidates_source
        if source and st.button("Read the candidates again with these"):
            add_files(CANDIDATES, source.files, **options)
            st.rerun()
    return options


def _start_again() -> None:
    forget_outcome()
    state.set_workspace(None)


def show_inputs(workspace: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Load from", width="content")
        way = st.segmented_control(
            "Load from",
            (_FILES, _FOLDER, _PASTE, _SCENE),
            default=_FILES,
            required=True,
            key="data_way",
            label_visibility="collapsed",
        )
        options = _options(workspace)
        st.space("stretch")
        if workspace.sample_title:
            st.caption("A sample set is open. Your first file replaces it.", width="content")
        else:
            st.button(
                "Start again",
                icon=":material/restart_alt:",
                on_click=_start_again,
                help="Close your files, and go back to the sample set.",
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
            _status(workspace, role)
