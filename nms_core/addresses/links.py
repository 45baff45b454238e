"""A scene as the query of a link, so that sharing it stores nothing on the server.

    ?method=soft&sample=horses&sigma=0.3&step=3     a bundled sample, unedited
    ?method=soft&scene=1.eJyrVs...&step=3           any other scene
    ?sample=horses&methods=greedy,fast&step=3       on Compare: see lanes.py

After `scene=` come the link's version and the scene file, without its photo, compressed.
"""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
import numpy as np

from nms_core import samples
from nms_core.addresses.lanes import inherited, lanes_text, parse_lanes
from nms_core.addresses.setting_text import every_setting, from_text, to_text
from nms_core.formats.scene import from_bytes, to_document
from nms_core.methods import Settings, configure
from nms_core.model import Scene
from nms_core.model.errors import InputError

VERSION = 1
PACKED_CHARACTERS = 7_500  # web servers and proxies commonly refuse addresses over 8 kB
UNPACKED_BYTES = 500_000
SCENE_KEYS = frozenset({"sample", "scene", "method", *every_setting()})
KEYS = SCENE_KEYS | {"methods", "step"}

_DAMAGED = "It is damaged or cut short. Ask for the whole link again, or for the scene file."


class TooLargeForLink(InputError):
    """The scene file is the way to share this one."""


class Link(NamedTuple):
    scene: Scene
    step: int | None = None  # counted from 1
    lanes: tuple[Settings, ...] = ()  # those of Compare, if the link names any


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


_sample = cache(samples.load)


def unedited_sample(scene: Scene) -> Scene | None:
    """The bundled sample, if the scene differs from it in no more than method and settings."""
    if not samples.exists(str(scene.sample)):
        return None
    sample = _sample(str(scene.sample))
    alike = np.array_equal(scene.detections.boxes, sample.detections.boxes)
    # A sample's credit may have been reworded since the scene was saved.
    same = alike and _content(replace(scene, credit=sample.credit)) == _content(sample)
    return sample if same else None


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
    except (ValueError, zlib.error):
        raise InputError(_DAMAGED) from None
    if len(content) > UNPACKED_BYTES:
        raise InputError(f"Its scene unpacks to more than {UNPACKED_BYTES:,} bytes.")
    try:
        msgspec.json.decode(content if inflater.eof else b"", type=_LinkOnly)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise InputError(_DAMAGED) from None
    return content


def _settings_query(scene: Scene, base: Scene, lanes: Sequence[Settings]) -> dict[str, str]:
    """What turns the settings of `base`, as the link's reader finds it, into those of `scene`."""
    carried = inherited(base, scene.method)
    implied = configure(scene.method, **carried).values
    values = configure(scene.method, **scene.settings).values
    differing = {name: value for name, value in values.items() if value != implied[name]}
    query = {name: to_text(value) for name, value in differing.items()}
    if lanes:
        as_read = replace(scene, settings=carried | differing)
        query["methods"] = lanes_text(lanes, as_read)
    return query


def to_query(
    scene: Scene,
    step: int | None = None,
    lanes: Sequence[Settings] = (),
    default: Scene | None = None,
) -> dict[str, str]:
    """The query that restores a scene. Of photos, only a sample's comes along, or `default`'s."""
    query, base = {"method": scene.method}, replace(scene, settings={})
    if default and default.detections is scene.detections:
        base = default
    elif sample := unedited_sample(scene):
        query["sample"], base = str(scene.sample), sample
    else:
        query["scene"] = _pack(_content(scene))
    query |= _settings_query(scene, base, lanes)
    return query if step is None else query | {"step": str(step)}


def as_text(query: Mapping[str, str]) -> str:
    return urlencode(query, safe=",:=")


def checked(scene: Scene) -> Scene:
    """The scene, once its method and settings are known to exist."""
    for name in scene.settings.keys() & {"method", "per_class", "classes"}:
        raise InputError(f"A scene has no setting {name!r}.")
    configure(scene.method, **scene.settings)
    return scene


def step_of(query: Mapping[str, str]) -> int | None:
    step = from_text(query["step"]) if "step" in query else None
    if step is not None and (type(step) is not int or step < 1):
        raise InputError(f"step must be a whole number of 1 or more, not {query['step'][:20]!r}.")
    return step


def _link(query: Mapping[str, str], default: Scene | None) -> Link:
    if "scene" in query:
        base = with_sample_photo(from_bytes(_unpack(query["scene"]), name="Its scene"))
    elif "sample" in query or default is None:
        base = _sample(query.get("sample", samples.OPENING).lower())
    else:
        base = default
    method = query.get("method", base.method).lower()
    settings = inherited(base, method)
    settings |= {name: from_text(query[name]) for name in every_setting() if name in query}
    scene = checked(replace(base, method=method, settings=settings))
    lanes = parse_lanes(query["methods"], scene) if "methods" in query else ()
    return Link(scene, step_of(query), lanes)


def from_query(query: Mapping[str, str], default: Scene | None = None) -> Link:
    """What a link shows: by default, on the opening sample. Keys outside `KEYS` are ignored."""
    try:
        return _link(query, default)
    except InputError as error:
        raise InputError(f"This link cannot be opened. {str(error)[:400]}") from None
