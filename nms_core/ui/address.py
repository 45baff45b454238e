"""The address of Explore and Compare. It always spells out the open scene, for anyone to open."""

from collections.abc import Mapping
from dataclasses import replace

from nms_core.addresses import links
from nms_core.addresses.lanes import parse_lanes
from nms_core.model.errors import InputError
from nms_core.ui import state
from nms_core.ui.open_scene import OpenScene

PAGES = ("explore", "compare")
KEPT = "kept"  # in place of a scene that is too large for a link: its name in the browser
SCENE_KEYS = links.SCENE_KEYS | {KEPT}
KEYS = links.KEYS | {KEPT}


def query_of(opened: OpenScene, page: str) -> dict[str, str]:
    """Without the step, which only the browser knows."""
    lanes = opened.lanes if page == "compare" and opened.lanes_text else ()
    try:
        return links.to_query(opened.scene, lanes=lanes, default=state.launch.scene)
    except links.TooLargeForLink:
        return {KEPT: opened.name}


def _linked(query: Mapping[str, str]) -> OpenScene:
    if KEPT in query:
        raise InputError(
            "This address stands for a scene that is too large for a link, and that only the"
            " browser that made it has. Ask for its scene file."
        )
    scene, _, lanes = links.from_query(query, state.launch.scene)
    opened = OpenScene(scene)
    opened.set_lanes(lanes)
    if "scene" not in query:  # which may be the only copy
        opened.as_opened = scene.detections
    return opened


def follow(query: Mapping[str, str], page: str, written_here: bool) -> None:
    """Open what the address names. One that this tab wrote names the scene just restored."""
    if not written_here and query.keys() & SCENE_KEYS:
        state.visitor().open = _linked(query)
    elif not written_here and "methods" in query:
        # The methods alone go on the open scene, but take none of this visitor's settings.
        try:
            lanes = parse_lanes(query["methods"], replace(state.scene(), settings={}))
        except InputError as error:
            raise InputError(f"This link's methods cannot be used. {str(error)[:400]}") from None
        state.set_lanes(lanes)
    if (step := links.step_of(query)) is not None:
        state.current().step = page, step
