"""The tab that makes reference boxes: accept an image's kept boxes, or mend them first."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.formats import to_coco
from nms_core.methods import Settings, run
from nms_core.model import Boxes, Dataset, Detections, GroundTruth, Scene
from nms_core.model.checks import Floats
from nms_core.model.wording import counted
from nms_core.tuning.resampling import FEWEST_GROUPS
from nms_core.ui import shell
from nms_core.ui.components import component
from nms_core.ui.data import current
from nms_core.ui.data.memory import identity, remembered
from nms_core.ui.data.picker import pick_image
from nms_core.ui.player import edit_boxes
from nms_core.ui.tune import choices
from nms_core.ui.tune.evidence import scene_at
from nms_core.ui.tune.export_tab import download
from nms_core.ui.tune.reference_set import References, class_names_of, labelled_with

TITLE = "Reference boxes"
_SCRIPT = Path(__file__).with_name("references.js")


def _fingerprint(workspace: Workspace) -> str:
    """The same for the same candidates, whatever their file is called or their boxes' units."""
    scores = workspace.candidates.items.scores
    return f"{len(scores)}-{crc32(scores[:10_000].tobytes()):x}"


def _references(workspace: Workspace) -> References:
    held: dict[str, References] = st.session_state.setdefault("tune-references", {})
    return held.setdefault(_fingerprint(workspace), References())


def _truth(workspace: Workspace) -> Dataset[GroundTruth]:
    references = _references(workspace)
    key = workspace.key, references.revision
    return remembered(
        current.sets(), "references", key, partial(references.truth, workspace.candidates), most=1
    )


def keep_in_browser(workspace: Workspace) -> bool:
    """All of a browser's tabs share one copy. False while Tune needs it, and it has yet to come."""
    references, name = _references(workspace), _fingerprint(workspace)
    key = f"unseen-references-{name}"

    def restore() -> None:
        try:
            references.restore(st.session_state[key]["kept"] or {})
        except (msgspec.DecodeError, ValueError, OverflowError):
            st.toast("Some reference boxes that this browser kept cannot be opened.")

    full = st.session_state.get("tune-references-full", False)
    data = {"set": name, "changes": references.changes, "asking": not references.restored}
    component(_SCRIPT)(
        key=key,
        data=data | {"full": full},
        on_kept_change=restore,
        on_full_change=partial(st.session_state.__setitem__, "tune-references-full", True),
    )
    if full:
        st.warning("This browser cannot keep more reference boxes. Save them as a file.")
    return references.restored or bool(references.accepted) or not _wanted(workspace)


def _wanted(workspace: Workspace) -> bool:
    return choices.chosen("against-references", str) == _fingerprint(workspace)


def in_use(workspace: Workspace) -> Workspace | None:
    """The workspace with the reference boxes as ground truth, if the visitor asked for that."""
    if not _wanted(workspace) or not len((truth := _truth(workspace)).items):
        return None
    work = partial(labelled_with, workspace, truth)
    return remembered(current.sets(), "labelled", truth, work, most=1)


def tune_against(workspace: Workspace, wanted: bool) -> None:
    choices.choose("against-references", _fingerprint(workspace) if wanted else None)
    choices.choose("image-offered", False)
    current.pick_image(0)
    st.rerun()


def _shapes(boxes: Boxes, scale: Floats) -> Floats:
    return boxes.boxes * np.tile(scale, 2) if boxes.corners is None else boxes.corners * scale


def _draft(
    workspace: Workspace, scene: Scene, saved: GroundTruth | None, settings: Settings, scale: Floats
) -> Scene:
    """The boxes to edit: those accepted before, or else those that the settings keep.

    It knows every class of the set, so that a typed name cannot take another's number.
    """
    items = scene.detections
    if saved is None:
        rows, scores, labels, boxes = run(items, settings)
        shapes = boxes if items.corners is None else items.corners[rows]
    else:
        shapes, scores, labels = _shapes(saved, scale), np.ones(len(saved)), saved.labels
    known = remembered(
        workspace, "names", None, partial(class_names_of, workspace.candidates.items)
    )
    names = {**known, **_truth(workspace).items.class_names}
    if 0 not in names and not len(labels):  # the class that the editor gives a first box
        names = {0: names[int(workspace.candidates.items.labels[0])], **names}
    draft = Detections(shapes, scores, labels, class_names=names, numbered=items.numbered)
    return replace(scene, detections=draft, truth=None)


def _what_next(workspace: Workspace) -> None:
    truth = _truth(workspace)
    text = (
        f"{counted(len(truth), 'image')} accepted. From {FEWEST_GROUPS} on, a gain can be tested."
    )
    st.progress(min(len(truth) / FEWEST_GROUPS, 1.0), text)
    if aside := len(_references(workspace).accepted) - len(truth):
        st.caption(
            f"The boxes of {counted(aside, 'image')} are set aside: they were accepted when the"
            " candidates were read in another way."
        )
    if not len(truth):
        return
    empty = not len(truth.items)
    if st.button("Tune against these", icon=":material/tune:", width="stretch", disabled=empty):
        tune_against(workspace, True)
    download(
        "Save them, as COCO JSON",
        partial(to_coco, truth),
        "reference_boxes.json",
        "Only this browser keeps them otherwise. The Data page opens the file as ground truth.",
    )


@shell.fragment
def show_references(workspace: Workspace, settings: Settings) -> None:
    references, candidates, truth = _references(workspace), workspace.candidates, _truth(workspace)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        image = pick_image(workspace, "tune-reference-image")
    info, scene = candidates.images[image], scene_at(workspace, image)
    saved = truth[truth.images.index(info)] if info in truth.images else None
    scale = np.array((scene.width, scene.height) if candidates.normalised else (1, 1), float)
    with left:
        draft = _draft(workspace, scene, saved, settings, scale)
        key = f"tune-editor-{image}-{abs(hash((workspace.key, identity(settings))))}"
        boxes = edit_boxes(draft, key=key, height="clamp(340px, 100dvh - 250px, 50vw)").detections
    with right:
        st.markdown(
            f"These are the boxes that {'settings A keep' if saved is None else 'you accepted'}."
            " Draw, move and delete boxes until each object has exactly one."
        )
        label = f"Accept {counted(len(boxes), 'box')} and go on"
        # The key names the image, so that a late click cannot land on the next.
        if st.button(label, type="primary", width="stretch", key=f"tune-accept-{image}"):
            shapes = _shapes(boxes, 1 / scale)
            references.set(
                candidates, image, GroundTruth(shapes, boxes.labels, class_names=boxes.class_names)
            )
            others = np.roll(np.arange(len(workspace)), -image - 1)
            current.pick_image(int(others[workspace.has_photo[others].argmax()]))  # not blank ones
            st.rerun()
        if saved is not None and st.button("Withdraw this image", width="stretch"):
            references.set(candidates, image, None)
            st.rerun()
        _what_next(workspace)
