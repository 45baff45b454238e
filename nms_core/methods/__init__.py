"""The NMS methods: one file each, a registry, and what it takes to run them."""

from nms_core.engine.method import Method, Settings
from nms_core.engine.running import Survivors, batches, run, run_dataset, run_many
from nms_core.engine.setting import Setting
from nms_core.methods.registry import METHODS, configure

__all__ = [
    "METHODS",
    "Method",
    "Setting",
    "Settings",
    "Survivors",
    "batches",
    "configure",
    "run",
    "run_dataset",
    "run_many",
]
