"""One picture to explore."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nms_core.model.boxes import Detections, GroundTruth


@dataclass(frozen=True, eq=False)
class Scene:
    """One picture to explore: its candidates, its backdrop and the settings to show it with."""

    detections: Detections
    width: float
    height: float
    photo: bytes | None = None  # an upright JPEG or PNG, stretched over width × height
    truth: GroundTruth | None = None
    title: str = ""
    credit: str = ""  # where the photo and boxes come from; says so when they are simulated
    sample: str | None = None  # the bundled sample whose photo this is
    method: str = "greedy"
    settings: Mapping[str, Any] = field(default_factory=dict)  # keywords for `suppress`
