"""Which lanes the visitor compares."""

from nms_core.comparison import another_lane
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.ui import state


def chosen_lanes(scene: Scene) -> list[Settings]:
    """At first, the scene's own method and a rival."""
    lanes = state.lanes()
    return lanes if len(lanes) > 1 else [*lanes, another_lane(scene, lanes)]
