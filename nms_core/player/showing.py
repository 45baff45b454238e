"""What one live player shows: each lane's run, recorded afresh only where something changed."""

from collections.abc import Sequence
from typing import Any

from nms_core.addresses.lanes import titles
from nms_core.methods import Settings
from nms_core.model import Detections, Scene
from nms_core.model.errors import InputError
from nms_core.player.disputes import Disputes
from nms_core.player.lane import Lane, describe
from nms_core.player.matrices import FEW_BOXES
from nms_core.player.parts import Chunk, backdrop_chunk, masks_chunk
from nms_core.player.payload import PlayerOptions
from nms_core.trace import record

_REASONS_UNASKED = 100  # more boxes than this have their reasons sent one at a time
_BACKDROP_FIELDS = ("photo", "width", "height", "truth", "credit")


class Showing:
    def __init__(self) -> None:
        self._lanes: dict[tuple[Any, ...], Lane] = {}
        self._backdrop: tuple[Scene, Chunk] | None = None
        self._masks: tuple[object, Chunk] | None = None
        self._disputes: tuple[Any, Disputes] | None = None

    def lanes(
        self, boxes: Detections, lanes: Sequence[Settings], options: PlayerOptions
    ) -> list[Lane]:
        before = self._lanes
        keys = [
            (boxes, options.until, options.hints, lane.method.name, repr(lane.values))
            for lane in lanes
        ]
        self._lanes = {key: before[key] for key in keys if key in before}
        for key, settings in zip(keys, lanes, strict=True):
            if key not in self._lanes:
                like = [*before.values(), *self._lanes.values()]
                try:
                    self._lanes[key] = Lane(
                        record(boxes, settings), options.until, options.hints, like=like
                    )
                except InputError as error:
                    self._lanes[key] = Lane.failed(boxes, error)
        return [self._lanes[key] for key in keys]

    def _scenery(self, scene: Scene) -> dict[str, Chunk]:
        boxes, shown = scene.detections, self._backdrop
        if not shown or any(
            getattr(scene, field) is not getattr(shown[0], field) for field in _BACKDROP_FIELDS
        ):
            shown = self._backdrop = scene, backdrop_chunk(scene)
        if self._masks is None or self._masks[0] is not boxes.masks:
            self._masks = boxes.masks, masks_chunk(boxes)
        return {"backdrop": shown[1], "masks": self._masks[1]}

    def _disputes_of(self, lanes: list[Lane], names: Sequence[str], few: bool) -> Disputes | None:
        if sum(lane.until is None for lane in lanes) < 2:
            return None
        if self._disputes is None or self._disputes[0] != (lanes, names):
            self._disputes = (lanes, names), Disputes(lanes, names, few)
        return self._disputes[1]

    def content(
        self,
        scene: Scene,
        settings: Sequence[Settings],
        options: PlayerOptions,
        asks: Sequence[int],
        settled: bool = True,
    ) -> dict[str, Any]:
        """For `payload.encode`. `asks` has, by lane, the rank to tell more about, or -1."""
        lanes = self.lanes(scene.detections, settings, options)
        names, most = options.titles or titles(settings), max(len(lane.shown) for lane in lanes)
        few, coded = most <= _REASONS_UNASKED, len(lanes) == 1 and "code" in options.panels
        disputes = self._disputes_of(lanes, names, few)
        content: dict[str, Any] = {"view": options, "lanes": [], **self._scenery(scene)}
        listable = None  # compared lanes of many boxes get the cells of their shared rows alone
        if disputes:
            asked = disputes.asked(asks)
            content["comparison"] = disputes.chunk
            content["finding"] = disputes.finding(asked[0]) if asked else None
            listable = disputes.listable(asked) if most > FEW_BOXES else None
        for at, lane in enumerate(lanes):
            told = describe(settings[at], names[at], options.sliders)
            ask, near = asks[at] if at < len(asks) else -1, None
            # While one of many boxes is dragged, only its own neighbourhood is in view.
            hurried = not (settled or few or disputes or lane.is_measured) and ask >= 0
            told |= lane.chunks(few, coded, with_matrices=listable is None and not hurried)
            if disputes and listable is not None:
                near = disputes.comparison.own(lane.trace, listable)
            told["closeUp"] = lane.close_up(ask, near)
            content["lanes"].append(told)
        return content
