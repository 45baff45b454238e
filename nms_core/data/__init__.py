"""A user's candidates, ground truth and photos: matched up, checked and ready to show."""

from nms_core.data.alignment import Aligned, align
from nms_core.data.classes import CLASS_MAP_HELP, CLASS_MAPS, ClassMap, ClassMismatch
from nms_core.data.evidence import Support, support
from nms_core.data.health import Finding, check_health
from nms_core.data.workspace import Provenance, Workspace

__all__ = [
    "CLASS_MAPS",
    "CLASS_MAP_HELP",
    "Aligned",
    "ClassMap",
    "ClassMismatch",
    "Finding",
    "Provenance",
    "Support",
    "Workspace",
    "align",
    "check_health",
    "support",
]
