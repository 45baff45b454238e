"""The most confident false alarms as crops, to be marked as objects that the labels lack."""

from dataclasses import replace
from functools import partial
from typing import Literal

import msgspec
import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.figures.tuning.crops import crop_around
from nms_core.formats import to_coco
from nms_core.model import Detections, Masks
from nms_core.model.wording import counted, number
from nms_core.tuning.missing_labels import mended
from nms_core.ui.data.manifest import fingerprint
from nms_core.ui.data.memory import remembered
from nms_core.ui.text import plain
from nms_core.ui.tune import choices
from nms_core.ui.tune.evidence import Evidence
from nms_core.ui.tune.export_tab import download
from nms_core.ui.tune.gallery import page_of

TITLE = "Check the labels"
_ANSWERS = {"real": "Real object", "ignore": "Ignore"}
_PER_PAGE = 12
_CARD_WIDTH = 208


class LabelMark(msgspec.Struct, frozen=True, array_like=True):
    image: int | str  # its id
    corners: tuple[tuple[float, float], ...]
    label: int  # as the ground truth's file numbers it
    answer: Literal["real", "ignore"] | None = None


def _name(workspace: Workspace, kind: str) -> str:
    """Marks belong to one ground truth, whichever candidates led to them."""
    truth = remembered(
        workspace, "fingerprint", None, lambda: fingerprint(Workspace(None, workspace.given_truth))
    )
    return f"{kind}-marks-{truth}"


def _marks(workspace: Workspace, kind: Literal["applied", "new"]) -> tuple[LabelMark, ...]:
    return choices.chosen(_name(workspace, kind), tuple[LabelMark, ...], ())


def _masks_of(workspace: Workspace, images: list[int], items: Detections) -> Masks | None:
    """Those of the candidates that were marked, as long as these are the same candidates."""
    if workspace.candidates.items.masks is None:
        return None
    found = []
    for image, box in zip(images, items.boxes, strict=True):
        own = workspace.candidates[image]
        rows = np.flatnonzero(np.isclose(own.boxes, box).all(axis=1))
        if own.masks is None or not len(rows):
            return None
        found.append(own.masks.take(rows[:1]))
    return Masks.joined(found)


def with_marks(workspace: Workspace) -> Workspace:
    """The workspace with its ground truth mended as the visitor has asked."""
    aligned, marks = workspace.aligned, _marks(workspace, "applied")
    if aligned is None or not marks:
        return workspace

    def mend() -> Workspace:
        places = {image.id: at for at, image in enumerate(aligned.truth.images)}
        labels = {theirs: ours for ours, theirs in aligned.truth_labels.items()}
        usable = [mark for mark in marks if mark.image in places and mark.label in labels]
        if not usable:
            return workspace
        images = [places[mark.image] for mark in usable]
        items = Detections(
            [mark.corners for mark in usable],
            np.ones(len(usable)),
            [labels[m.label] for m in usable],
        )
        if masks := _masks_of(workspace, images, items):
            items = Detections(items.boxes, items.scores, items.labels, masks)
        ignored = np.array([mark.answer == "ignore" for mark in usable])
        truth = mended(workspace, np.array(images), items, ignored)
        return replace(workspace, given_truth=truth, truth_source=None, saved_scene=None)

    return remembered(workspace, "mended", marks, mend, most=2)


def marks_sentence(workspace: Workspace) -> str:
    answers = [mark.answer for mark in _marks(workspace, "applied")]
    if not answers:
        return ""
    return (
        f"The labels are mended by your marks: {counted(answers.count('real'), 'real object')}"
        f" added, and {answers.count('ignore'):,} to ignore."
    )


def _record(given: Workspace, mark: LabelMark, key: str) -> None:
    others = [
        one for one in _marks(given, "new") if msgspec.structs.replace(one, answer=None) != mark
    ]
    answer = st.session_state[key]
    own = [msgspec.structs.replace(mark, answer=answer)] if answer else []
    choices.choose(_name(given, "new"), [*others, *own])


def _card(given: Workspace, evidence: Evidence, at: int) -> None:
    workspace, suspects = evidence.workspace, evidence.advice.suspects
    assert workspace.aligned is not None
    image, item = int(suspects.images[at]), suspects.items.take([at])
    info = workspace.candidates.images[image]
    corners = item.outlines[0]
    label = workspace.aligned.truth_labels[int(item.labels[0])]
    mark = LabelMark(info.id, tuple(map(tuple, corners.tolist())), label)
    crop = partial(crop_around, workspace.photos, info, corners)
    name = f"{item.class_name(item.labels[0])} {number(item.scores[0])}"
    if picture := remembered(given, "crops", (info.id, mark.corners), crop, most=4 * _PER_PAGE):
        st.image(picture, width="stretch", alt=f"A false alarm: {name}")
    st.markdown(f"**{plain(name)}** in {plain(workspace.image_name(image))}")
    key = f"tune-mark-{abs(hash(mark))}"
    answers = {
        msgspec.structs.replace(one, answer=None): one.answer for one in _marks(given, "new")
    }
    st.session_state[key] = answers.get(mark)
    st.segmented_control(
        f"What {plain(name)} is",
        list(_ANSWERS),
        format_func=_ANSWERS.__getitem__,
        key=key,
        on_change=_record,
        args=(given, mark, key),
        label_visibility="collapsed",
        width="stretch",
    )


def _actions(given: Workspace, evidence: Evidence) -> None:
    applied, new = _marks(given, "applied"), _marks(given, "new")
    label = f"Tune again with {counted(len(new), 'mark')}" if new else "Tune again"
    if st.button(label, type="primary", icon=":material/tune:", disabled=not new):
        choices.choose(_name(given, "applied"), [*applied, *new])
        choices.choose(_name(given, "new"), [])
        st.rerun()
    if not applied:
        return
    truth = evidence.workspace.given_truth
    assert truth is not None
    purpose = "The ground truth with your marks, as COCO JSON."
    download("Save the mended labels", partial(to_coco, truth), "labels.json", purpose, "content")
    if st.button("Undo my marks", help="Go back to the labels as they were loaded."):
        choices.choose(_name(given, "applied"), [])
        st.rerun()


def show_labels(given: Workspace, evidence: Evidence) -> None:
    """`given` is the workspace before any mending."""
    workspace = evidence.workspace
    pictured = np.flatnonzero(workspace.has_photo[evidence.advice.suspects.images])
    st.markdown(
        "The most confident false alarms (false positives). Mark a **real object** that the labels"
        " lack, or **ignore** one that should count neither way. Leave true mistakes alone."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        _actions(given, evidence)
        shown = page_of(pictured, _PER_PAGE)
    if not len(evidence.advice.suspects):
        st.success("No confident false alarm is left to check.", icon=":material/check:")
    elif not shown:
        st.info("Add these images' photos on the Data page to see them.", icon=":material/image:")
    with st.container(horizontal=True, gap="xsmall", key="tune-crops"):
        for at in shown:
            with st.container(width=_CARD_WIDTH, gap="xxsmall"):
                _card(given, evidence, at)
