"""The NMS methods: one file each, a registry, and what it takes to run them."""

from nms_core.engine.many_images import Survivors, batches, run_dataset, run_many
from nms_core.engine.method import Method
from nms_core.engine.pipeline import run
from nms_core.engine.setting import Setting
from nms_core.engine.settings import Settings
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
