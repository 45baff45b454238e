"""The server's half of one live player: it takes the browser's edits and says what to show.

A message holds every edit that the browser has not yet seen applied, each with a rising number,
and a reply says how far it has got. So a late or repeated message loses and doubles nothing.
"""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

from nms_core.addresses.lanes import titles
from nms_core.methods import Settings, configure
from nms_core.model import Detections, Scene
from nms_core.model.errors import InputError
from nms_core.player import editing
from nms_core.player.lane import Lane, describe
from nms_core.player.parts import Part, backdrop_part, masks_part
from nms_core.player.payload import View, encode
from nms_core.trace import record

_REASONS_UNASKED = 100  # more boxes than this have their reasons sent one at a time


class Edit(msgspec.Struct):
    number: int
    gesture: int  # edits of one gesture, such as a drag, are undone together
    kind: Literal[
        "add", "move", "duplicate", "delete", "score", "class", "objectness", "undo", "redo", "set"
    ]
    row: int = 0
    label: int | None = None
    box: tuple[float, float, float, float] = (0, 0, 0, 0)
    lane: int = 0
    name: str = ""  # of a setting or a class
    value: Any = None


class Message(msgspec.Struct):
    number: int = 0
    epoch: str = ""
    edits: list[Edit] = []
    settled: bool = True  # no drag is going on
    have: list[str] = []  # the parts that the browser holds
    asks: list[int] = []  # by lane: the place to tell more about, or -1
    picks: list[int] = []  # rows


def _same_boxes(one: Detections, other: Detections) -> bool:
    fields = ("boxes", "scores", "labels", "objectness")
    return one is other or (
        all(np.array_equal(getattr(one, field), getattr(other, field)) for field in fields)
        and one.class_names == other.class_names
        and np.array_equal(getattr(one.masks, "runs", -1), getattr(other.masks, "runs", -1))
    )


def _identity(settings: Settings) -> tuple[Any, ...]:
    return settings.method.name, *settings.values.values()


class Session:
    def __init__(self, scene: Scene, revision: int | None = None) -> None:
        self._given, self._given_settings = scene, list[Any]()
        self.settings: list[Settings] = []
        self._lanes: dict[tuple[Any, ...], Lane] = {}
        self._backdrop = backdrop_part(scene)
        self._masks: tuple[object, Part] | None = None
        self._open(scene, revision)

    def _open(self, scene: Scene, revision: int | None) -> None:
        self._history, self._revision = editing.History(scene.detections), revision
        self._epoch = secrets.token_hex(6)  # edits made for any other scene or server are void
        self._applied, self._gesture, self._anchor = 0, -1, scene.detections
        self._notice = ""
        self.message = Message()

    @property
    def scene(self) -> Scene:
        return replace(self._given, detections=self._history.now)

    def offer(self, scene: Scene, lanes: Sequence[Settings], revision: int | None = None) -> None:
        """Take what the page holds. The viewer's own changes last until the page's values change.

        Other boxes are a new scene or, under an unchanged `revision`, an edit that can be undone.
        """
        given, self._given = self._given, scene
        ours = given.detections, self._history.now
        other_boxes = not any(_same_boxes(scene.detections, boxes) for boxes in ours)
        identities = [_identity(settings) for settings in lanes]
        if revision != self._revision or (other_boxes and revision is None):
            self._open(scene, revision)
            self._given_settings = []
        elif other_boxes:
            self._history.push(scene.detections)
        if identities != self._given_settings:
            self._given_settings, self.settings = identities, list(lanes)
        fields = ("photo", "width", "height", "truth", "credit")
        if any(getattr(scene, field) is not getattr(given, field) for field in fields):
            self._backdrop = backdrop_part(scene)

    def receive(self, sent: Any) -> None:
        try:
            message = msgspec.convert(sent, Message)
        except msgspec.ValidationError:
            return
        if message.epoch != self._epoch:
            self.message = Message(have=message.have)
            return
        self.message = message
        for edit in message.edits:
            if edit.number > self._applied:
                self._applied, self._notice = edit.number, ""
                try:
                    self._apply(edit)
                except InputError as error:
                    self._notice = str(error)
                except IndexError:
                    self._notice = "That box is no longer there."

    def _apply(self, edit: Edit) -> None:
        if edit.kind == "set":
            before = self.settings[edit.lane]
            if edit.name in before.values:  # the method may have changed meanwhile
                values = {**before.values, edit.name: edit.value}
                self.settings[edit.lane] = configure(before.method.name, **values)
        elif edit.kind in ("undo", "redo"):
            getattr(self._history, edit.kind)()
            self._gesture = -1
        elif edit.gesture == self._gesture:
            # From where the drag began, so that a mask is resampled only once.
            self._history.now = self._edited(self._anchor, edit)
        else:
            self._anchor = self._history.now
            self._history.push(self._edited(self._anchor, edit))
            self._gesture = edit.gesture

    def _edited(self, boxes: Detections, edit: Edit) -> Detections:
        size = self._given.width, self._given.height
        if edit.kind == "add":
            return editing.added(boxes, edit.box, size, edit.label)
        if edit.kind == "move":
            return editing.moved(boxes, edit.row, edit.box, size)
        if edit.kind == "duplicate":
            return editing.duplicated(boxes, edit.row, edit.box, size)
        if edit.kind == "delete":
            return editing.deleted(boxes, edit.row)
        if edit.kind == "class":
            return editing.reclassed(boxes, edit.row, edit.label or 0, edit.name)
        if not isinstance(edit.value, int | float):
            raise InputError(f"The {edit.kind} must be a number.")
        if edit.kind == "score":
            return editing.rescored(boxes, edit.row, edit.label or 0, edit.value)
        return editing.with_objectness(boxes, edit.row, edit.value)

    def lanes(self, view: View) -> list[Lane]:
        """One for each of the settings, recorded afresh only where something has changed."""
        boxes, before = self._history.now, self._lanes
        keys = [(boxes, view.until, *_identity(settings)) for settings in self.settings]
        self._lanes = {key: before[key] for key in keys if key in before}
        for key, settings in zip(keys, self.settings, strict=True):
            if key not in self._lanes:
                like = [*before.values(), *self._lanes.values()]
                try:
                    self._lanes[key] = Lane(record(boxes, settings), view.until, like=like)
                except InputError as error:
                    self._lanes[key] = Lane.failed(boxes, error)
        return [self._lanes[key] for key in keys]

    def payload(self, view: View) -> bytes:
        boxes, message, lanes = self._history.now, self.message, []
        if self._masks is None or self._masks[0] is not boxes.masks:
            self._masks = boxes.masks, masks_part(boxes)
        names = view.titles or titles(self.settings)
        for at, lane in enumerate(self.lanes(view)):
            told = describe(self.settings[at], names[at], view.sliders)
            told |= lane.parts(with_reasons=len(lane.shown) <= _REASONS_UNASKED)
            if at < len(message.asks):
                told["closeUp"] = lane.close_up(message.asks[at])
            lanes.append(told)
        content = {
            "view": view,
            "backdrop": self._backdrop,
            "masks": self._masks[1],
            "lanes": lanes,
            "epoch": self._epoch,
            "answered": message.number,
            "applied": self._applied,
            "picks": message.picks,
            "notice": self._notice,
            "canUndo": bool(self._history.past),
            "canRedo": bool(self._history.future),
        }
        return encode(content, message.have)
