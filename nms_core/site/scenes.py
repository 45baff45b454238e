"""The site's Explore and Compare: a player, under choices that each lead to another address."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from nms_core import samples
from nms_core.addresses import links
from nms_core.addresses.lanes import MOST_LANES, carried_over, lane_like, lane_on, lanes_text
from nms_core.addresses.setting_text import to_text
from nms_core.comparison import another_lane
from nms_core.learn.controls import switches
from nms_core.learn.tallies import tallies
from nms_core.lessons.index import PURPOSE, lesson_query
from nms_core.lessons.pictures import illustrated
from nms_core.methods import METHODS, Settings, configure
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session

Query = dict[str, str]
_NOT_KEPT = "This scene is now too large for an address, so a reload would lose the last changes."


class SceneRequest(msgspec.Struct):
    query: Query  # as the visit began
    visit: str
    presenting: bool = False
    player: Any = None


def _method_choices(scene: Scene, lane: Settings) -> dict[str, Any]:
    def query(method: str) -> Query:
        chosen = carried_over(scene.settings, method)
        return {"method": method} | {name: to_text(value) for name, value in chosen.items()}

    return {
        "methods": [
            {"name": name, "title": method.title, "core": method.core, "query": query(name)}
            for name, method in METHODS.items()
        ],
        "purpose": PURPOSE,
        "method": lane.method.name,
        "title": lane.method.title,
        "idea": lane.method.about.idea,
        "lesson": lesson_query(lane.method.name),
        "switches": switches(lane, lane.values),
    }


def _lane_choices(scene: Scene, lanes: Sequence[Settings]) -> dict[str, Any]:
    """Each lane is a piece of the address's `methods`."""

    def piece(lane: Settings) -> dict[str, str]:
        method = lane.method
        return {"name": method.name, "title": method.title, "text": lanes_text([lane], scene)}

    return {
        "methods": [piece(lane_like(scene, name)) for name in METHODS],
        "lanes": [piece(lane) for lane in lanes],
        "another": another_lane(scene, [*lanes]).method.name if len(lanes) < MOST_LANES else None,
    }


class ScenePage:
    """One visit to one address."""

    def __init__(self, comparing: bool, request: SceneRequest) -> None:
        self.comparing, self.visit, self._problem = comparing, request.visit, ""
        try:
            link = links.from_query(request.query)
        except InputError as error:
            link, self._problem = links.from_query({}), str(error)
        scene, self._step = illustrated(link.scene), link.step
        self._opening = configure(scene.method, **scene.settings)
        lanes = [*link.lanes] if comparing and link.lanes else [lane_on(scene, scene.method)]
        if comparing and len(lanes) < 2:
            lanes.append(another_lane(scene, lanes))
        self._session = Session(scene, request.visit)
        self._session.offer(scene, lanes)

    def _scene(self) -> Scene:
        """Only a setting that was chosen is written down, so that other methods keep their own."""
        scene, (lane, *_) = self._session.scene, self._session.settings
        changed = {k: v for k, v in lane.values.items() if v != self._opening.values.get(k)}
        return scene if self.comparing else replace(scene, settings={**scene.settings, **changed})

    def _around(self, options: PlayerOptions) -> dict[str, Any]:
        """What surrounds the player. It waits for the end of a drag."""
        scene, lanes = self._scene(), self._session.settings
        choices = (
            _lane_choices(scene, lanes) if self.comparing else _method_choices(scene, lanes[0])
        )
        around = choices | {
            "scene": scene.title or "Untitled",
            "samples": [(name, sample.title) for name, sample in samples.catalogue().items()],
            "problem": "" if self._session.applied else self._problem,
        }
        traces = [lane.trace for lane in self._session.lanes(options) if not lane.problem]
        if self.comparing and scene.truth is not None:
            around["tallies"] = tallies(scene, traces)
        try:
            around["address"] = links.to_query(scene, lanes=lanes if self.comparing else ())
        except links.TooLargeForLink:
            around["problem"] = _NOT_KEPT
        return around

    def reply(self, request: SceneRequest) -> bytes:
        self._session.receive(request.player)
        options = PlayerOptions(
            sliders=True,
            editable=not (self.comparing or request.presenting),
            presenting=request.presenting,
            step=self._step or (-1 if self.comparing else 1),
            height="var(--player-height)",
        )
        reply = {"visit": self.visit, "player": msgspec.Raw(self._session.payload(options))}
        around = self._around(options) if self._session.message.settled else None
        return msgspec.json.encode(reply | {"around": around})
