"""Recorded decisions, as steps and reasons."""

from nms_core.engine.log import Kind
from nms_core.engine.narration import Decision, Stage, Step, unpack
from nms_core.trace.decay import NEVER, Cells, Decay, Matrices
from nms_core.trace.duplicates import Duplicates
from nms_core.trace.reasons import Cause
from nms_core.trace.replay import Fate, State
from nms_core.trace.trace import Ending, Trace, record

__all__ = [
    "NEVER",
    "Cause",
    "Cells",
    "Decay",
    "Decision",
    "Duplicates",
    "Ending",
    "Fate",
    "Kind",
    "Matrices",
    "Stage",
    "State",
    "Step",
    "Trace",
    "record",
    "unpack",
]
