"""Non-maximum suppression that can explain itself."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nms_core.api import explain, suppress
    from nms_core.evaluation import sweep
    from nms_core.formats import read
    from nms_core.lessons.checker import check
    from nms_core.methods import METHODS
    from nms_core.model import Dataset, Detections, GroundTruth, Result, Scene
    from nms_core.model.errors import InputError
    from nms_core.trace import Fate, Trace

__all__ = [
    "METHODS",
    "Dataset",
    "Detections",
    "Fate",
    "GroundTruth",
    "InputError",
    "Result",
    "Scene",
    "Trace",
    "check",
    "explain",
    "read",
    "suppress",
    "sweep",
]

# Imported on first use, so that each command pays only for what it needs.
_HOMES = {
    "api": ("explain", "suppress"),
    "model.errors": ("InputError",),
    "formats": ("read",),
    "lessons.checker": ("check",),
    "methods": ("METHODS",),
    "model": ("Dataset", "Detections", "GroundTruth", "Result", "Scene"),
    "trace": ("Fate", "Trace"),
    "evaluation": ("sweep",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"nms_core.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'nms_core' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
