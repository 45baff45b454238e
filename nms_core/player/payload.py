"""Everything that one showing of the player is told, as JSON."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from nms_core.player.parts import Chunk

Layout = Literal["full", "lanes", "predict", "annotate"]
PANELS = ("scene", "iou", "decay", "scores", "code")


class PlayerOptions(NamedTuple):
    """How the player is shown."""

    layout: Layout = "full"
    panels: Sequence[str] = PANELS
    titles: Sequence[str] | None = None
    sliders: bool | Sequence[str] = False
    editable: bool = False
    truth: bool = False  # drawn at first
    presenting: bool = False
    step: int | None = 1  # from 1; -1 is the last; None is the one that settled `select`
    select: int | None = None  # an input row
    until: int | None = None  # tell only so many steps
    many: bool = False  # several boxes can be picked
    prompt: str = ""
    hints: bool = True  # the result names the score threshold that cuts the duplicates
    height: str | None = None  # a CSS length: the player fills it, and grows if it must
    theme: str | None = None  # by default, that of the page around it


def encode(content: dict[str, Any], have: Collection[str] = ()) -> bytes:
    """Put each Chunk's name in its place, and its body under "parts" unless it is in `have`."""
    parts: dict[str, msgspec.Raw] = {}

    def named(holder: dict[str, Any]) -> dict[str, Any]:
        held = {key: value for key, value in holder.items() if isinstance(value, Chunk)}
        parts.update({name: msgspec.Raw(json) for name, json in held.values() if name not in have})
        rest = {key: value for key, value in holder.items() if key not in held}
        return rest | {"refs": {key: value.name for key, value in held.items()}}

    lanes = [named(lane) for lane in content["lanes"]]
    view = {"view": content["view"]._asdict(), "lanes": lanes}
    return msgspec.json.encode(named(content) | view | {"parts": parts})
