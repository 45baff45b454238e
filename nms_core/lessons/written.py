"""A lesson as its author wrote it, in plain data: what a static site hands to the browser."""

from typing import Annotated, Literal

import msgspec

Exercise = Literal["sentinel", "survivors", "threshold"]
Figure = Literal["corners", "weights", "precision-recall"]
Panel = Literal["scene", "iou", "decay", "scores", "code"]
_FromOne = Annotated[int, msgspec.Meta(ge=1)]


class PlayerKeys(msgspec.Struct, forbid_unknown_fields=True):
    """The keys of the front matter and of a part's `player` block."""

    scene: str | None = None
    sample: str | None = None
    methods: str | list[str] | None = None
    sliders: str | list[str] = []
    switches: str | list[str] = []
    panels: tuple[Panel, ...] = ("scene", "iou", "scores")
    figure: Figure | None = None
    editable: bool = False
    step: _FromOne | Literal["last"] = 1
    truth: bool | Literal["drawn"] = False
    masks: bool = True
    rotated: bool = True
    exercise: Exercise | None = None
    seed: _FromOne | None = None


class WrittenPart(msgspec.Struct):
    heading: str
    text: str  # Markdown
    html: str  # the same, with its formulas and pictures in place
    keys: PlayerKeys


class SceneFile(msgspec.Struct):
    """The photo stands apart, because checking it takes Pillow, which a browser lacks."""

    document: bytes
    photo: bytes | None


class WrittenLesson(msgspec.Struct):
    name: str
    title: str
    parts: list[WrittenPart]
    scene_files: dict[str, SceneFile]  # by the names that the parts give them
