"""Check someone's NMS against the traps and seeded random scenes."""

from pathlib import Path

from nms_core.lessons.checker.checking import METHODS, check
from nms_core.lessons.checker.report import Failure, Report

STARTER = Path(__file__).with_name("starter.py.txt").read_text(encoding="utf-8")

__all__ = ["METHODS", "STARTER", "Failure", "Report", "check"]
