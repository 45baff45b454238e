"""A scene as the query of a link, so that sharing it stores nothing on the server.

    ?method=soft&sample=horses&sigma=0.3&step=3     a bundled sample, unedited
    ?method=soft&scene=1.eJyrVs...&step=3           any other scene

After `scene=` come the link's version and the scene file, without its photo, compressed.
"""

import base64
import binascii
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nms_core import samples
from nms_core.addresses.setting_text import every_setting, from_text, to_text
from nms_core.formats.scene import from_bytes, to_document
from nms_core.methods import METHODS, configure
from nms_core.model import Scene
from nms_core.model.errors import InputError

VERSION = 1
PACKED_CHARACTERS = 7_500  # web servers and proxies commonly refuse addresses over 8 kB
UNPACKED_BYTES = 500_000
KEYS = frozenset({"sample", "scene", "method", "step", *every_setting()})

_DAMAGED = "It is damaged or cut short. Ask for the whole link again, or for the scene file."


class TooLargeForLink(InputError):
    """The scene file is the way to share this one."""


class View(NamedTuple):
    scene: Scene
    step: int | None  # counted from 1


class _LinkOnly(msgspec.Struct):
    """No link holds a photo or polygons, of which a few bytes could stand for minutes of work."""

    photo: None = None
    masks: list[dict[str, msgspec.Raw]] = []
    truth_masks: list[dict[str, msgspec.Raw]] = []


def _content(scene: Scene) -> bytes:
    """All that a link says of a scene, apart from its method and settings."""
    document = to_document(replace(scene, settings={}), photo=False)
    del document["method"]
    return msgspec.json.encode(document)


def unedited_sample(scene: Scene) -> Scene | None:
    """The bundled sample, if the scene differs from it in no more than method and settings."""
    if scene.sample not in samples.catalogue():
        return None
    sample = samples.load(str(scene.sample))
    alike = np.array_equal(scene.detections.boxes, sample.detections.boxes)
    return sample if alike and _content(scene) == _content(sample) else None


def has_sample_photo(scene: Scene) -> bool:
    return scene.sample in samples.catalogue() and scene.photo == samples.photo(str(scene.sample))


def with_sample_photo(scene: Scene) -> Scene:
    """A scene that was saved without its photo gets it back, if that is a sample's."""
    if scene.photo is None and scene.sample in samples.catalogue():
        return replace(scene, photo=samples.photo(str(scene.sample)))
    return scene


def _pack(content: bytes) -> str:
    if len(content) <= UNPACKED_BYTES:
        text = base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
        if len(text) <= PACKED_CHARACTERS:
            return f"{VERSION}.{text}"
    raise TooLargeForLink("This scene is too large for a link. Share the scene file instead.")


def _unpack(packed: str) -> bytes:
    version, _, text = packed.partition(".")
    if version != str(VERSION):
        newer = text and version.isascii() and version.isdecimal() and version.strip("0")
        raise InputError("It was made by a later release of NMS Explorer." if newer else _DAMAGED)
    if len(text) > PACKED_CHARACTERS:
        raise InputError(f"Its scene is longer than {PACKED_CHARACTERS:,} characters.")
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.urlsafe_b64decode(text + "=="), UNPACKED_BYTES + 1)
    except (binascii.Error, ValueError, zlib.error):
        raise InputError(_DAMAGED) from None
    if len(content) > UNPACKED_BYTES:
        raise InputError(f"Its scene unpacks to more than {UNPACKED_BYTES:,} bytes.")
    try:
        msgspec.json.decode(content if inflater.eof else b"", type=_LinkOnly)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise InputError(_DAMAGED) from None
    return content


def inherited(base: Scene, method: str) -> dict[str, Any]:
    """The settings that hold unless the link says otherwise. A method's own do not carry over."""
    if method == base.method or base.method not in METHODS:
        return dict(base.settings)
    own = {setting.name for setting in METHODS[base.method].own_settings}
    return {name: value for name, value in base.settings.items() if name not in own}


def to_query(scene: Scene, step: int | None = None) -> dict[str, str]:
    """The query that restores a scene. Of photos, only a sample's comes along."""
    query = {"method": scene.method}
    carried: dict[str, Any] = {}
    if sample := unedited_sample(scene):
        query["sample"], carried = str(scene.sample), inherited(sample, scene.method)
    else:
        query["scene"] = _pack(_content(scene))
    implied = configure(scene.method, **carried).values
    for name, value in configure(scene.method, **scene.settings).values.items():
        if value != implied[name]:
            query[name] = to_text(value)
    return query if step is None else query | {"step": str(step)}


def checked(scene: Scene) -> Scene:
    """The scene, once its method and settings are known to exist."""
    if "method" in scene.settings:
        raise InputError("There is no setting 'method'.")
    configure(scene.method, **scene.settings)
    return scene


def _view(query: Mapping[str, str], default: Scene | None) -> View:
    if "scene" in query:
        base = with_sample_photo(from_bytes(_unpack(query["scene"]), name="Its scene"))
    elif "sample" in query or default is None:
        base = samples.load(query.get("sample", samples.OPENING).lower())
    else:
        base = default
    method = query.get("method", base.method).lower()
    settings = inherited(base, method)
    settings |= {name: from_text(query[name]) for name in every_setting() if name in query}
    step = from_text(query["step"]) if "step" in query else None
    if step is not None and (type(step) is not int or step < 1):
        raise InputError(f"step must be a whole number of 1 or more, not {query['step'][:20]!r}.")
    return View(checked(replace(base, method=method, settings=settings)), step)


def from_query(query: Mapping[str, str], default: Scene | None = None) -> View:
    """What a link shows: by default, on the opening sample. Keys outside `KEYS` are ignored."""
    try:
        return _view(query, default)
    except InputError as error:
        raise InputError(f"This link cannot be opened. {str(error)[:400]}") from None
