"""An open scene as the browser keeps it, and back. See browser/shelf.js for the other half."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from nms_core.addresses import links
from nms_core.formats.scene import from_document, to_document
from nms_core.model import Detections, Scene
from nms_core.model.errors import InputError
from nms_core.player.history import History, Version
from nms_core.player.session import Edit
from nms_core.ui.open_scene import OpenScene, Origin

MOST_CHARACTERS = 30_000_000  # of boxes, and of a photo; server.maxWidgetStateSize lets both return
_UNDO_STEPS, _UNDO_CHARACTERS = 20, 200_000  # kept in each direction
_documents: WeakKeyDictionary[Detections, str] = WeakKeyDictionary()


class _Content(msgspec.Struct):
    """Each text is a scene document. Release 0.1 kept only the first three fields."""

    scene: str  # empty, if it was too large
    method: str
    settings: dict[str, Any]
    lanes: str = ""
    applied: int = 0
    as_opened: bool = False
    origin: Origin | None = None
    unmoved: str | None = None
    past: list[str] = []
    future: list[str] = []


class Returned(msgspec.Struct):
    """What the browser hands back."""

    name: str  # empty for a copy
    title: str
    content: str
    photo: str | None = None
    edits: list[Edit] = []  # made since it was saved
    chosen: bool = True
    step: int | None = None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _bare_document(detections: Detections) -> str:
    if detections not in _documents:
        document = to_document(Scene(detections, 1, 1))
        _documents[detections] = msgspec.json.encode(document).decode()
    return _documents[detections]


def _latest(versions: list[Version]) -> list[str]:
    texts: list[str] = []
    for detections, _ in reversed(versions[-_UNDO_STEPS:]):
        if sum(map(len, texts)) + detections.boxes.nbytes > _UNDO_CHARACTERS:
            break
        texts.insert(0, _bare_document(detections))
    return texts if sum(map(len, texts)) < 10 * _UNDO_CHARACTERS else []


def own_photo(scene: Scene) -> bytes | None:
    """The photo, unless it is a sample's or too large to keep."""
    fits = scene.photo is not None and len(scene.photo) * 4 / 3 <= MOST_CHARACTERS
    return scene.photo if fits and not links.has_sample_photo(scene) else None


def photo_entry(photo: bytes) -> dict[str, str]:
    return {"digest": _digest(photo), "text": base64.b64encode(photo).decode()}


def entry(opened: OpenScene, photo_digest: str | None) -> dict[str, Any]:
    """What the list of recent scenes shows, with the `content` that restores the scene."""
    scene, history = opened.scene, opened.session.history
    document = msgspec.json.encode(to_document(replace(scene, settings={}, method=""), photo=False))
    unmoved = None if history.now.unmoved is None else _bare_document(history.now.unmoved)
    fits = len(document) <= MOST_CHARACTERS
    content = _Content(
        document.decode() if fits else "",
        scene.method,
        {name: opened.settings[name] for name in scene.settings},
        opened.lanes_text,
        opened.session.applied,
        scene.detections is opened.as_opened,
        opened.origin,
        unmoved if len(document) <= MOST_CHARACTERS / 2 else None,
        _latest(history.past),
        _latest(history.future),
    )
    return {
        "name": opened.name,
        "title": scene.title,
        "boxes": len(scene.detections),
        "digest": _digest(document + (photo_digest or "").encode()),
        "photo": photo_digest,
        "applied": content.applied,
        "chosen": opened.chosen,
        "sample": links.unedited_sample(scene) is not None,
        "work": opened.holds_work,
        "fits": fits,
        "content": msgspec.json.encode(content).decode(),
    }


def _read(text: str, **changes: Any) -> Scene:
    document = msgspec.json.decode(text, type=dict[str, Any])
    return from_document(document | changes, "The saved scene")


def _versions(texts: Iterable[str]) -> list[Version]:
    return [Version(_read(text).detections) for text in texts]


def _restored(returned: Returned) -> OpenScene:
    content = msgspec.json.decode(returned.content, type=_Content)
    if not content.scene:
        raise InputError("It was too large for the browser to keep, so open its file again.")
    read = partial(_read, method=content.method, settings=content.settings, photo=returned.photo)
    scene = links.checked(links.with_sample_photo(read(content.scene)))
    unmoved = None if content.unmoved is None else _read(content.unmoved).detections
    now = Version(scene.detections, unmoved)
    history = History(now, _versions(content.past), _versions(content.future))
    opened = OpenScene(scene, returned.name, history, content.applied)
    opened.lanes_text, opened.origin, opened.chosen = content.lanes, content.origin, returned.chosen
    opened.as_opened = scene.detections if content.as_opened else None
    opened.step = None, returned.step
    with opened.editing() as session:
        session.apply(returned.edits)
    return opened


def restored(returned: Returned) -> OpenScene:
    try:
        return _restored(returned)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        title = f"“{returned.title[:60]}”" if returned.title else "that you had open"
        raise InputError(f"The scene {title} cannot be brought back. {error}") from None
