"""Ground truth made on the spot: accept an image's kept boxes, or mend them first."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import ref
from zlib import crc32

import msgspec
import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.formats import to_coco
from nms_core.methods import Settings, run
from nms_core.model import Dataset, Detections, GroundTruth, ImageInfo, Scene
from nms_core.model.wording import counted
from nms_core.tuning.resampling import FEWEST_GROUPS
from nms_core.ui import state
from nms_core.ui.components import component
from nms_core.ui.data.memory import identity
from nms_core.ui.data.picker import pick_image
from nms_core.ui.player import edit_boxes
from nms_core.ui.tune.export_tab import download
from nms_core.ui.tune.view import scene_at

_SCRIPT = Path(__file__).with_name("references.js")


class _Kept(msgspec.Struct):
    """One image's boxes, as the browser keeps them."""

    image: int | str
    boxes: list[tuple[float, float, float, float]] | None  # None once withdrawn
    labels: list[int] = []
    class_names: dict[int, str] = {}
    normalised: bool = False


@dataclass
class References:
    """One visitor's boxes for one set of candidates. They outlast adding photos to it."""

    # By image id: the boxes, and whether they are fractions of the image.
    images: dict[int | str, tuple[GroundTruth, bool]] = field(default_factory=dict)
    built: tuple["ref[Workspace]", Workspace] | None = None
    changes: dict[str, str] = field(default_factory=dict)  # this visit's, for the browser
    restored: bool = False

    def set(self, image: ImageInfo, boxes: GroundTruth | None, normalised: bool = False) -> None:
        kept = _Kept(image.id, None)
        if boxes is not None:
            names = {int(label): name for label, name in boxes.class_names.items()}
            kept = _Kept(image.id, boxes.boxes.tolist(), boxes.labels.tolist(), names, normalised)
        self._hold(kept)
        self.changes[f"image {image.id!r}"] = msgspec.json.encode(kept).decode()

    def _hold(self, kept: _Kept) -> None:
        self.images.pop(kept.image, None)
        if kept.boxes is not None:
            boxes = GroundTruth(kept.boxes, kept.labels, class_names=kept.class_names)
            self.images[kept.image] = boxes, kept.normalised
        self.built = None

    def restore(self, copy: object) -> None:
        self.restored = True
        for image, text in msgspec.convert(copy, dict[str, str]).items():
            if image not in self.changes:
                self._hold(msgspec.json.decode(text, type=_Kept))

    def get(self, image: ImageInfo, normalised: bool) -> GroundTruth | None:
        boxes, were_normalised = self.images.get(image.id, (None, False))
        if boxes is None or normalised == were_normalised:
            return boxes
        size = np.array((image.width or 1, image.height or 1) * 2)
        return replace(boxes, boxes=boxes.boxes / size if normalised else boxes.boxes * size)

    def truth(self, candidates: Dataset[Detections]) -> Dataset[GroundTruth]:
        images = tuple(image for image in candidates.images if image.id in self.images)
        found = (self.get(image, candidates.normalised) for image in images)
        parts = [part for part in found if part is not None]
        items = GroundTruth(
            np.concatenate([np.empty((0, 4)), *(part.boxes for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *(part.labels for part in parts)]),
            class_names={k: name for part in parts for k, name in part.class_names.items()},
            numbered=candidates.items.numbered,
        )
        offsets = np.cumsum([0, *map(len, parts)])
        return Dataset(images, offsets, items, candidates.normalised, "your reference boxes")

    def applied_to(self, workspace: Workspace) -> Workspace | None:
        """The workspace with these as its ground truth, once there is an object in them."""
        if self.built is None or self.built[0]() is not workspace:
            truth = self.truth(workspace.candidates)
            if not len(truth.items):
                return None
            changes = {"given_truth": truth, "truth_source": None, "saved_scene": None}
            labelled = replace(workspace, class_map="same", image_map=None, **changes)  # type: ignore[arg-type]
            self.built = ref(workspace), labelled
        return self.built[1]


def _fingerprint(workspace: Workspace) -> str:
    """The same for the same candidates, whatever their file is called or their boxes' units."""
    scores = workspace.candidates.items.scores
    return f"{len(scores)}-{crc32(scores[:10_000].tobytes()):x}"


def references_for(workspace: Workspace) -> References:
    held: dict[str, References] = st.session_state.setdefault("tune-references", {})
    return held.setdefault(_fingerprint(workspace), References())


def keep_in_browser(workspace: Workspace) -> None:
    """The server forgets a visitor on a reload, so the browser keeps a copy and hands it back."""
    references, name = references_for(workspace), _fingerprint(workspace)
    key = f"unseen-references-{name}"

    def restore() -> None:
        try:
            references.restore(st.session_state[key]["kept"])
        except (msgspec.DecodeError, ValueError, OverflowError):
            st.toast("Some reference boxes that this browser kept cannot be opened.")

    data = {"set": name, "changes": references.changes, "asking": not references.restored}
    component(_SCRIPT)(key=key, data=data, on_kept_change=restore)


def _draft(
    workspace: Workspace, image: int, saved: GroundTruth | None, settings: Settings
) -> Scene:
    """The boxes to edit: those accepted before, or else those that the settings keep."""
    scene = scene_at(workspace, image)
    items = scene.detections
    if saved is None:
        _, scores, labels, boxes = run(items, settings)
    else:
        boxes = saved.boxes * (
            (scene.width, scene.height) * 2 if workspace.candidates.normalised else 1
        )
        scores, labels = np.ones(len(saved)), saved.labels
    names = (saved or items).class_names
    draft = Detections(boxes, scores, labels, class_names=names, numbered=items.numbered)
    return replace(scene, detections=draft, truth=None)


def use_references(wanted: bool) -> None:
    st.session_state["tune-against-references"] = wanted
    st.session_state["tune-opened"] = None
    state.pick_image(0)
    st.rerun()


def _what_next(workspace: Workspace, references: References) -> None:
    done = len(references.images)
    text = f"{counted(done, 'image')} accepted. From {FEWEST_GROUPS} on, a gain can be tested."
    st.progress(min(done / FEWEST_GROUPS, 1.0), text)
    if not done:
        return
    empty = references.applied_to(workspace) is None
    if st.button("Tune against these", icon=":material/tune:", width="stretch", disabled=empty):
        use_references(True)
    download(
        "Save them, as COCO JSON",
        lambda: to_coco(references.truth(workspace.candidates)),
        "reference_boxes.json",
        "Only this browser keeps them otherwise. The Data page opens the file as ground truth.",
    )


@st.fragment
def show_references(workspace: Workspace, settings: Settings) -> None:
    references, normalised = references_for(workspace), workspace.candidates.normalised
    left, right = st.columns([3, 2], gap="medium")
    with right:
        image = pick_image(workspace, "tune-reference-image")
    info = workspace.candidates.images[image]
    saved = references.get(info, normalised)
    with left:
        draft = _draft(workspace, image, saved, settings)
        key = f"tune-editor-{image}-{abs(hash(identity(settings)))}"
        scene = edit_boxes(draft, key=key, height="max(420px, 100dvh - 250px)")
    boxes = scene.detections
    with right:
        st.markdown(
            f"These are the boxes that {'settings A keep' if saved is None else 'you accepted'}."
            " Draw, move and delete boxes until each object has exactly one."
        )
        label = f"Accept {counted(len(boxes), 'box')} and go on"
        if st.button(label, type="primary", width="stretch", key="tune-accept"):
            size = (scene.width, scene.height) * 2 if normalised else 1
            accepted = GroundTruth(boxes.boxes / size, boxes.labels, class_names=boxes.class_names)
            references.set(info, accepted, normalised)
            others = np.roll(np.arange(len(workspace)), -image - 1)
            state.pick_image(int(others[workspace.has_photo[others].argmax()]))  # skips blank ones
            st.rerun()
        if saved is not None and st.button("Withdraw this image", width="stretch"):
            references.set(info, None)
            st.rerun()
        _what_next(workspace, references)
