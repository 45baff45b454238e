"""Lanes: the runs that stand side by side, each a method with its settings.

As text, in a link or a lesson: `greedy,soft:kernel=linear:iou_threshold=0.4`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from nms_core.addresses.setting_text import from_text, to_text
from nms_core.engine.setting import SHARED
from nms_core.methods import METHODS, Settings, configure
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import setting

MOST_LANES = 4


def inherited(base: Scene, method: str) -> dict[str, Any]:
    """The settings that hold unless an address says otherwise. A method's own do not carry over."""
    if method == base.method or not {base.method, method} <= METHODS.keys():
        return dict(base.settings)
    own = {setting.name for setting in METHODS[base.method].own_settings}
    return carried_over({k: v for k, v in base.settings.items() if k not in own}, method)


def carried_over(keywords: Mapping[str, Any], method: str) -> dict[str, Any]:
    """Those of the keywords that this method accepts."""
    accepted = {}
    for name, each in METHODS[method].settings.items():
        with suppress(KeyError, InputError):
            accepted[name] = each.checked(keywords[name])
    return accepted


def lane_on(scene: Scene, method: str) -> Settings:
    """A method with those of the scene's settings that carry over to it."""
    return configure(method, **inherited(scene, method))


def lane_like(scene: Scene, method: str) -> Settings:
    """As `lane_on`, but also with those of the scene's method's own settings that mean the same.

    Compare starts a lane so, since a disagreement should come from the method alone.
    """
    first, lane = lane_on(scene, scene.method), lane_on(scene, method)
    if lane["overlap"] != first["overlap"]:  # a threshold on IoU is none on IoS
        return lane
    own = {
        each.name: first[each.name] for each in first.method.own_settings if each in first.active
    }
    return lane.changed(**carried_over(own, method))


Start = Callable[[Scene, str], Settings]  # the lane that a bare method's name stands for


def _parse_lane(text: str, scene: Scene, start: Start) -> Settings:
    method, *parts = re.split(r"[:\s]+", re.sub(r"\s*=\s*", "=", text.strip().lower()))
    keywords = dict(start(scene, method).values)
    for part in parts:
        name, equals, value = part.partition("=")
        if not equals or name == "method":
            raise InputError(f"Write a setting as in {method}:score_threshold=0.3, not {part!r}.")
        keywords[name] = from_text(value)
    return configure(method, **keywords)


def parse_lanes(text: str, scene: Scene, start: Start = lane_on) -> tuple[Settings, ...]:
    """Settings that the text leaves out are the scene's, or else the defaults."""
    parts = [part for part in text.split(",") if part.strip()]
    if not 1 <= len(parts) <= MOST_LANES:
        raise InputError(f"Name 1 to {MOST_LANES} methods, not {len(parts):,}.")
    return tuple(_parse_lane(part, scene, start) for part in parts)


def lanes_text(lanes: Sequence[Settings], scene: Scene, start: Start = lane_on) -> str:
    def spelt(lane: Settings) -> str:
        implied = start(scene, lane.method.name)
        own = (each.name for each in lane.active if lane[each.name] != implied[each.name])
        return lane.method.name + "".join(f":{name}={to_text(lane[name])}" for name in own)

    return ",".join(map(spelt, lanes))


def in_sentence(label: str) -> str:
    """A setting's label without its capital, unless it starts with an abbreviation."""
    return label if label[1].isupper() else label.lower()


def _shown(name: str, lane: Settings) -> str:
    value, label = lane[name], lane.method.settings[name].label
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return f"{in_sentence(label)} {'on' if value else 'off'}"
    text = ", ".join(f"{each:g}" for each in (value if isinstance(value, tuple) else [value]))
    return f"{in_sentence(label)} {text}"


def _title(lane: Settings, lanes: Sequence[Settings]) -> str:
    own = {each.name: lane[each.name] for each in lane.active}
    twins = [
        {each.name: other[each.name] for each in other.active}
        for other in lanes
        if other.method is lane.method
    ]
    differing = [name for name in own if any(t.get(name, own[name]) != own[name] for t in twins)]
    # What all methods share has no slider in the player, so only the title can show it.
    differing += [
        shared.name
        for shared in SHARED
        if own.get(shared.name, shared.default) != shared.default
        and shared.name not in differing
        and any(other.values.get(shared.name) != own[shared.name] for other in lanes)
    ]
    if differing == ["iou_threshold"]:
        return f"{lane.method.title} at {setting(lane['iou_threshold'])}"
    details = ", ".join(_shown(name, lane) for name in differing if own[name] is not None)
    return f"{lane.method.title} ({details})" if details else lane.method.title


def titles(lanes: Sequence[Settings]) -> list[str]:
    """Each lane's method, and those settings that tell it from the others."""
    found = [_title(lane, lanes) for lane in lanes]
    return [
        f"{title} #{at}" if found.count(title) > 1 else title for at, title in enumerate(found, 1)
    ]
