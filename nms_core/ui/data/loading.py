"""Take files from the browser into the visitor's sets. What fails to load changes nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from nms_core.data import Workspace
from nms_core.data.workspace import Progress
from nms_core.detect import is_video
from nms_core.formats import NamedFile, UnclearReading
from nms_core.model.errors import InputError
from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.manifest import (
    CANDIDATES,
    PHOTOS,
    RIVAL,
    TEST_CANDIDATES,
    TEST_TRUTH,
    TRUTH,
    VIDEOS,
    FileRequest,
    Sets,
)
from nms_core.ui.data.memory import remembered
from nms_core.ui.data.uploads import Upload
from nms_core.ui.text import plain

_REFUSAL = "data_refusal"


def rival_of(sets: Sets, rival: FileRequest, progress: Progress = None) -> Workspace:
    """The main set, with another model's candidates in place of its own."""
    main = sets.main

    def read() -> Workspace:
        other = main.with_candidates(rival.files, progress, labels_too=False, **rival.options)
        other = replace(other, sample_title="", shared_images_only=main.shared_images_only)
        if other.problem is None:
            return other
        return replace(other, class_map=main.class_map, image_map=main.image_map)

    return remembered(sets, "rivals", rival.key, read)


def read_into(sets: Sets, request: FileRequest, progress: Progress = None) -> Workspace:
    """The workspace that these files would make."""
    role, files, options = request
    if role == RIVAL:
        return rival_of(sets, request, progress)
    base = sets.test if role in (TEST_CANDIDATES, TEST_TRUTH) else sets.main
    if base.sample_title:  # which no file ever joins
        base = Workspace()
    if role == VIDEOS:
        return base
    if role == PHOTOS:
        return base.with_photos(files, progress)
    add = base.with_truth if role in (TRUTH, TEST_TRUTH) else base.with_candidates
    return add(files, progress, **options)


def added(sets: Sets, request: FileRequest, progress: Progress = None) -> Sets:
    role, workspace = request.role, read_into(sets, request, progress)
    lost = {name: title for name, title in sets.lost.items() if name != role}
    if role == CANDIDATES and workspace.labels_came_with_candidates:
        lost.pop(TRUTH, None)
    if len(workspace.photos) > len(sets.main.photos):
        lost.pop(PHOTOS, None)
    waiting = None if sets.waiting and sets.waiting.role == role else sets.waiting
    sets = replace(sets, lost=lost, waiting=waiting)
    if role == RIVAL:
        return replace(sets, rivals=(*sets.rivals, request))
    if role in (TEST_CANDIDATES, TEST_TRUTH):
        return replace(sets, test=workspace)
    if sets.main.sample_title:
        sets = Sets(workspace, waiting=waiting, lost=lost)
    videos = (*sets.videos, request) if role == VIDEOS else sets.videos
    return replace(sets, main=workspace, videos=videos)


def add(request: FileRequest) -> None:
    """Load with a progress bar. A refusal or a question is shown on the next run."""
    bar, sets = st.progress(0.0, "Reading"), current.sets()

    def progress(share: float, text: str) -> None:
        bar.progress(min(share, 1.0), plain(text))

    forget_refusal()
    try:
        if isinstance(request.files, Upload):
            current.check_upload_limit([request.files])  # before the work of reading it
        try:
            sets = added(sets, request, progress)
        except UnclearReading:
            sets = replace(sets, waiting=request)
        current.use_sets(sets)
    except InputError as error:
        st.session_state[_REFUSAL] = f"{error} What was loaded before is unchanged."


def reading_again(workspace: Workspace, role: str, options: Mapping[str, Any]) -> FileRequest:
    """One side's own files, with other options. The other side stays as it is."""
    source = workspace.candidates_source if role == CANDIDATES else workspace.truth_source
    assert source is not None
    alone = {"labels_too": False} if role == CANDIDATES else {}
    return FileRequest(role, source.files, {**options, **alone})


def add_media(files: list[NamedFile]) -> None:
    """Photos join the set at once; videos wait for a detector to take frames from them."""
    for role, wanted in (VIDEOS, True), (PHOTOS, False):
        if some := [file for file in files if is_video(file.name) == wanted]:
            add(FileRequest(role, Upload.of(some)))
            if _REFUSAL in st.session_state:
                return


def forget_refusal() -> None:
    st.session_state.pop(_REFUSAL, None)


def show_refusal() -> None:
    if refusal := st.session_state.get(_REFUSAL):
        shell.show_error(refusal)
