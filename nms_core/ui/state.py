"""What one visitor has open. It outlives a change of page, which widgets' own state does not.

This is the one owner of the scene and of every kept value. `autosave` copies them to the browser,
and puts them back before a new session runs any page.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st

from nms_core import samples
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.ui.open_scene import OpenScene

if TYPE_CHECKING:
    from nms_core.data import Workspace


@dataclass
class Launch:
    """What the command line named. It is frozen, so all visitors share one copy."""

    workspace: "Workspace | None" = None
    scene: Scene | None = None
    models: tuple[str, ...] = ()  # that the server's owner allows: paths, or built-in names


@dataclass
class Visitor:
    open: OpenScene | None = None
    page: str = "explore"
    browser: str = field(default_factory=lambda: secrets.token_hex(16))
    kept: dict[str, Any] = field(default_factory=dict)
    newly_kept: dict[str, Any] = field(default_factory=dict)  # in this session
    in_mid_drag: bool = False


launch = Launch()


def visitor() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = Visitor()
    found: Visitor = st.session_state["visitor"]
    return found


def current() -> OpenScene:
    here = visitor()
    if here.open is None:
        here.open = OpenScene(launch.scene or samples.load(samples.OPENING))
        here.open.as_opened = here.open.scene.detections
    return here.open


def scene() -> Scene:
    return current().scene


def open_scene(
    other: Scene, step: int | None = None, edited: bool = False, lanes: Sequence[Settings] = ()
) -> OpenScene:
    """Replace the scene, to be shown at `step` (from 1). `edited` marks the visitor's own work."""
    opened = OpenScene(other)
    opened.step, opened.chosen = (None, step), True
    opened.as_opened = None if edited else other.detections
    opened.lanes_text = current().lanes_text
    if lanes:
        opened.set_lanes(lanes)
    visitor().open = opened
    return opened


def scene_revision() -> str:
    """Changes whenever the scene is replaced rather than edited."""
    return current().name


def opening_step() -> int | None:
    """The step that was asked for, on the page that first showed the scene."""
    opened, here = current(), visitor().page
    page, step = opened.step
    opened.step = page or here, step
    return step if page in (None, here) else None


def lanes() -> list[Settings]:
    """What Compare shows. At first, the scene's own method alone."""
    return current().lanes


def set_lanes(chosen: Sequence[Settings]) -> None:
    current().set_lanes(chosen)


def browser_id() -> str:
    """Random, secret, and the same for every visit from this browser."""
    return visitor().browser


def kept(name: str, default: Any = None) -> Any:
    """What this tab last kept under the name or, failing that, what any tab of the browser did."""
    value = visitor().kept.get(name)
    return default if value is None else value


def keep(name: str, value: Any) -> None:
    """Have a small JSON value outlive reloads and restarts. None forgets it."""
    here = visitor()
    here.kept[name] = here.newly_kept[name] = value
