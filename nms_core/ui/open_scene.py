"""The scene that a visitor has open on Explore and Compare, with all that belongs to it."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from nms_core.addresses import links
from nms_core.addresses.lanes import carried_over, lane_like, lanes_text, parse_lanes
from nms_core.methods import Settings, configure
from nms_core.model import Scene
from nms_core.player.history import History, Version
from nms_core.player.session import Session


class Origin(NamedTuple):
    """The page that sent the visitor to this scene, and where on it they were."""

    page: str
    query: dict[str, str]
    row: int | None = None  # the box that it asked to have selected


class OpenScene:
    """Its boxes change only through `editing`. Other boxes are another OpenScene."""

    def __init__(
        self, scene: Scene, name: str = "", history: History | None = None, applied: int = 0
    ) -> None:
        self.name = name or secrets.token_hex(6)  # under which the browser keeps it
        self.scene = scene
        self.session = Session(
            scene, self.name, history or History(Version(scene.detections)), applied
        )
        self.lanes_text = ""  # as text, so that lanes follow the scene's settings
        self.step: tuple[str | None, int | None] = None, None  # on which page, and from 1
        self.origin: Origin | None = None
        self.chosen = False  # opened or changed by the visitor, not just arrived at
        self.as_opened: object = None  # boxes that can be had again from where they came
        self._set_aside: dict[str, Any] = {}
        self._lock = threading.RLock()  # one run may still be ending as the next begins

    @property
    def settings(self) -> Settings:
        return configure(self.scene.method, **self.scene.settings)

    @property
    def lanes(self) -> list[Settings]:
        return list(parse_lanes(self.lanes_text or self.scene.method, self.scene, lane_like))

    def set_lanes(self, lanes: Sequence[Settings]) -> None:
        self.lanes_text = lanes_text(lanes, self.scene, lane_like)

    @property
    def holds_work(self) -> bool:
        scene = self.scene
        as_opened = scene.detections is self.as_opened
        return not (as_opened or len(scene.detections) == 0 or links.unedited_sample(scene))

    def _change(self, **changes: Any) -> None:
        with self._lock:
            self.scene, self.chosen = replace(self.scene, **changes), True

    def set_settings(self, settings: Settings) -> None:
        """Only what was chosen is written down, so that another method keeps its own defaults."""
        before = self.settings
        changed = {name: value for name, value in settings.values.items() if value != before[name]}
        if changed:
            self._change(settings={**self.scene.settings, **changed})

    def reset_settings(self) -> None:
        self._set_aside = {}
        self._change(settings={})

    def set_method(self, method: str) -> None:
        """A chosen setting also outlives a spell under a method that lacks it."""
        self._set_aside |= self.scene.settings
        self._change(method=method, settings=carried_over(self._set_aside, method))

    @contextmanager
    def editing(self) -> Iterator[Session]:
        """The edits that the session takes in this block become the scene's."""
        with self._lock:
            self.session.offer(self.scene, [self.settings])
            try:
                yield self.session
            finally:
                if (edited := self.session.history.now.detections) is not self.scene.detections:
                    self._change(detections=edited)
                self.set_settings(self.session.settings[0])
                self.session.offer(self.scene, [self.settings])
