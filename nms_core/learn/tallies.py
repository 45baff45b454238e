"""Hits, duplicates, false alarms and misses, in a row for each run."""

from collections.abc import Sequence
from typing import Any

from nms_core.addresses.lanes import titles
from nms_core.evaluation import MATCHING_IOU
from nms_core.figures.palette import palette
from nms_core.lessons.marking import PLURALS, matches, tally
from nms_core.model import Scene
from nms_core.trace import Trace


def tallies(scene: Scene, traces: Sequence[Trace]) -> dict[str, Any]:
    styles = palette().outcomes
    counts = [tally(matches(scene, trace.settings, trace.result)) for trace in traces]
    return {
        "corner": f"Final result, at matching IoU {MATCHING_IOU.default:g}",
        "columns": [(styles[key].symbol, plural.capitalize()) for key, plural in PLURALS.items()],
        "rows": list(zip(titles([trace.settings for trace in traces]), counts, strict=True)),
    }
