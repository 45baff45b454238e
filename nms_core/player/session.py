"""The server's half of one live player: it takes the browser's edits and says what to show.

A message holds every edit that the browser has not yet seen applied, each with a rising number,
and a reply says how far it has got. So a late or repeated message loses and doubles nothing.

The *epoch* names the scene that the edits were made on, and outlives a restart of the server.
The *life* names one opening of it here: when that changes, the browser sends its edits again.
"""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

from nms_core.methods import Settings
from nms_core.model import Detections, Scene
from nms_core.model.errors import InputError
from nms_core.player import box_table, editing
from nms_core.player.history import History, Version
from nms_core.player.lane import Lane
from nms_core.player.payload import PlayerOptions, encode
from nms_core.player.showing import Showing

_BoxEdit = Literal["add", "move", "duplicate", "delete", "score", "class", "objectness", "cell"]


class Edit(msgspec.Struct):
    number: int
    gesture: int  # edits of one gesture, such as a drag, are undone together
    kind: Literal[_BoxEdit, "undo", "redo", "set"]
    row: int = 0
    label: int | None = None
    box: tuple[float, float, float, float] = (0, 0, 0, 0)  # with `angle`, a frame: see editing.py
    angle: float | None = None
    lane: int = 0
    name: str = ""  # of a setting, a class or a table's column
    value: Any = None


class Message(msgspec.Struct):
    number: int = 0
    epoch: str = ""
    life: str = ""
    edits: list[Edit] = []
    settled: bool = True  # no drag is going on
    have: list[str] = []  # the parts that the browser holds
    asks: list[int] = []  # by lane: the place to tell more about, or -1
    picks: list[int] = []  # rows
    table: int = -1  # the page of the table of boxes that is open, if one is


def _fingerprint(boxes: Detections) -> str:
    arrays = [value for value in vars(boxes).values() if isinstance(value, np.ndarray)]
    arrays += [] if boxes.masks is None else [boxes.masks.runs]
    content = b"".join(array.tobytes() for array in arrays) + repr(boxes.class_names).encode()
    return hashlib.sha256(content).hexdigest()[:12]


def _identity(settings: Settings) -> tuple[Any, ...]:
    return settings.method.name, *settings.values.values()


def _edited(version: Version, edit: Edit, size: editing.Size) -> Version:
    boxes, unmoved = version
    if unmoved is None and boxes.masks is not None:
        unmoved = boxes
    row, label = edit.row, edit.label or 0
    if edit.kind in ("add", "duplicate", "delete"):
        row, change = (
            len(boxes),
            {
                "add": lambda rows: editing.added(rows, edit.box, size, edit.label),
                "duplicate": lambda rows: editing.copied(rows, edit.row),
                "delete": lambda rows: editing.deleted(rows, edit.row),
            }[edit.kind],
        )
        boxes, unmoved = change(boxes), None if unmoved is None else change(unmoved)
    if edit.kind in ("move", "duplicate") or edit.angle:
        boxes = editing.moved(boxes, row, edit.box, size, edit.angle, unmoved)
    elif edit.kind == "cell":
        boxes = box_table.with_cell(boxes, row, edit.name, str(edit.value), size, unmoved)
    elif edit.kind == "class":
        boxes = editing.reclassed(boxes, row, label, edit.name)
    elif edit.kind in ("score", "objectness") and not isinstance(edit.value, int | float):
        raise InputError(f"The {edit.kind} must be a number.")
    elif edit.kind == "score":
        boxes = editing.rescored(boxes, row, label, edit.value)
    elif edit.kind == "objectness":
        boxes = editing.with_objectness(boxes, row, edit.value)
    return Version(boxes, unmoved)


class Session:
    """Two Sessions with the same `epoch` and boxes are one scene to the browser.

    Given a `history`, it goes on from there under just that epoch, with `applied` edits behind it.
    """

    def __init__(
        self,
        scene: Scene,
        epoch: str | None = None,
        history: History | None = None,
        applied: int = 0,
    ) -> None:
        self._name = epoch or secrets.token_hex(6)
        self._given, self._given_settings = scene, list[Any]()
        self.settings: list[Settings] = []
        self.applied = applied
        self._showing = Showing()
        self._open(scene.detections)
        if history is not None:
            self.epoch, self.history = self._name, history

    def _open(self, boxes: Detections) -> None:
        self.epoch = f"{self._name}-{_fingerprint(boxes)}"  # edits made for another are void
        self._life = secrets.token_hex(6)
        self.history = History(Version(boxes))
        self._gesture, self._gesture_start = -1, self.history.now
        self._notice, self._given_settings = "", []
        self.message = Message()

    @property
    def scene(self) -> Scene:
        return replace(self._given, detections=self.history.now.detections)

    def offer(self, scene: Scene, lanes: Sequence[Settings]) -> None:
        """Take what the page holds. The viewer's changes last until the page's values change."""
        known = self._given.detections, self.history.now.detections
        self._given, boxes = scene, scene.detections
        if boxes not in known and _fingerprint(boxes) not in map(_fingerprint, known):
            self._open(boxes)
        identities = [_identity(settings) for settings in lanes]
        if identities != self._given_settings:
            self._given_settings, self.settings = identities, list(lanes)

    def receive(self, sent: Any) -> None:
        try:
            message = msgspec.convert(sent, Message)
        except msgspec.ValidationError:
            return
        if (message.epoch, message.life) != (self.epoch, self._life):
            self.message = Message(have=message.have)
            return
        if message.number > self.message.number:  # a rerun may bring an old one again
            self.message, self._notice = message, ""
        self.apply(message.edits)

    def apply(self, edits: Iterable[Edit]) -> None:
        """Those not yet applied. One that is refused leaves a notice, and stops no other."""
        for edit in edits:
            if edit.number > self.applied:
                self.applied = edit.number
                try:
                    self._apply(edit)
                except InputError as error:
                    self._notice = str(error)
                except IndexError:
                    self._notice = "That box is no longer there."

    def _apply(self, edit: Edit) -> None:
        size, history = (self._given.width, self._given.height), self.history
        if edit.kind == "set":
            before = self.settings[edit.lane]
            if edit.name in before.values:  # the method may have changed meanwhile
                self.settings[edit.lane] = before.changed(**{edit.name: edit.value})
        elif edit.kind in ("undo", "redo"):
            getattr(history, edit.kind)()
            self._gesture = -1
        elif edit.gesture == self._gesture:
            history.now = _edited(self._gesture_start, edit, size)
        else:
            start = history.now
            history.push(_edited(start, edit, size))
            self._gesture, self._gesture_start = edit.gesture, start

    def lanes(self, view: PlayerOptions) -> list[Lane]:
        return self._showing.lanes(self.history.now.detections, self.settings, view)

    def payload(self, view: PlayerOptions) -> bytes:
        scene, message = self.scene, self.message
        shown = self._showing.content(scene, self.settings, view, message.asks, message.settled)
        content = shown | {
            "epoch": self.epoch,
            "life": self._life,
            "answered": message.number,
            "applied": self.applied,
            "picks": message.picks,
            "notice": self._notice,
            "canUndo": bool(self.history.past),
            "canRedo": bool(self.history.future),
            "table": box_table.page(scene.detections, message.table)
            if message.table >= 0
            else None,
        }
        return encode(content, message.have)
