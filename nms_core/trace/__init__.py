"""Recorded decisions, as steps and reasons."""

from nms_core.engine.narration import Decision, Stage, Step, unpack
from nms_core.engine.sorted_candidates import Kind
from nms_core.trace.replay import Fate, State
from nms_core.trace.trace import Outcome, Trace, record

__all__ = [
    "Decision",
    "Fate",
    "Kind",
    "Outcome",
    "Stage",
    "State",
    "Step",
    "Trace",
    "record",
    "unpack",
]
