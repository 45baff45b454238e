"""Non-maximum suppression that can explain itself."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nms_core.api import explain, suppress
    from nms_core.cli.show import show
    from nms_core.evaluation.assessment import evaluate
    from nms_core.evaluation.sweeping import sweep
    from nms_core.formats import read
    from nms_core.lessons.checker import check
    from nms_core.methods import METHODS
    from nms_core.model import Dataset, Detections, GroundTruth, Result, Scene
    from nms_core.model.errors import InputError
    from nms_core.model.settings_file import read_settings
    from nms_core.trace import Fate, Trace
    from nms_core.tuning.advice import Advice
    from nms_core.tuning.api import tune
    from nms_core.tuning.models import compare_models

__all__ = [
    "METHODS",
    "Advice",
    "Dataset",
    "Detections",
    "Fate",
    "GroundTruth",
    "InputError",
    "Result",
    "Scene",
    "Trace",
    "check",
    "compare_models",
    "evaluate",
    "explain",
    "read",
    "read_settings",
    "show",
    "suppress",
    "sweep",
    "tune",
]

# Imported on first use, so that each command pays only for what it needs.
_HOMES = {
    "api": ("explain", "suppress"),
    "cli.show": ("show",),
    "evaluation.assessment": ("evaluate",),
    "evaluation.sweeping": ("sweep",),
    "formats": ("read",),
    "lessons.checker": ("check",),
    "methods": ("METHODS",),
    "model": ("Dataset", "Detections", "GroundTruth", "Result", "Scene"),
    "model.errors": ("InputError",),
    "model.settings_file": ("read_settings",),
    "trace": ("Fate", "Trace"),
    "tuning.advice": ("Advice",),
    "tuning.api": ("tune",),
    "tuning.models": ("compare_models",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"nms_core.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'nms_core' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
