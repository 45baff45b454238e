"""What one live player shows: each lane's run, recorded afresh only where something changed."""

from collections.abc import Sequence
from typing import Any

from nms_core.addresses.lanes import titles
from nms_core.methods import Settings
from nms_core.model import Detections, Scene
from nms_core.model.errors import InputError
from nms_core.player.lane import Lane, describe
from nms_core.player.parts import Part, backdrop_part, masks_part
from nms_core.player.payload import View
from nms_core.trace import record

_REASONS_UNASKED = 100  # more boxes than this have their reasons sent one at a time
_BACKDROP_FIELDS = ("photo", "width", "height", "truth", "credit")


class Showing:
    def __init__(self) -> None:
        self._lanes: dict[tuple[Any, ...], Lane] = {}
        self._backdrop: tuple[Scene, Part] | None = None
        self._masks: tuple[object, Part] | None = None

    def lanes(self, boxes: Detections, lanes: Sequence[Settings], view: View) -> list[Lane]:
        before = self._lanes
        keys = [(boxes, view.until, lane.method.name, *lane.values.values()) for lane in lanes]
        self._lanes = {key: before[key] for key in keys if key in before}
        for key, settings in zip(keys, lanes, strict=True):
            if key not in self._lanes:
                like = [*before.values(), *self._lanes.values()]
                try:
                    self._lanes[key] = Lane(record(boxes, settings), view.until, like=like)
                except InputError as error:
                    self._lanes[key] = Lane.failed(boxes, error)
        return [self._lanes[key] for key in keys]

    def content(
        self, scene: Scene, settings: Sequence[Settings], view: View, asks: Sequence[int]
    ) -> dict[str, Any]:
        """For `payload.encode`."""
        boxes, shown = scene.detections, self._backdrop
        if not shown or any(
            getattr(scene, f) is not getattr(shown[0], f) for f in _BACKDROP_FIELDS
        ):
            shown = self._backdrop = scene, backdrop_part(scene)
        if self._masks is None or self._masks[0] is not boxes.masks:
            self._masks = boxes.masks, masks_part(boxes)
        names, lanes = view.titles or titles(settings), []
        for at, lane in enumerate(self.lanes(boxes, settings, view)):
            told = describe(settings[at], names[at], view.sliders)
            told |= lane.parts(with_reasons=len(lane.shown) <= _REASONS_UNASKED)
            if at < len(asks):
                told["closeUp"] = lane.close_up(asks[at])
            lanes.append(told)
        return {"view": view, "backdrop": shown[1], "masks": self._masks[1], "lanes": lanes}
