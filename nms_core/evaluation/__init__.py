"""Judging settings against ground truth: matching, metrics, sweeps and error analysis."""

from nms_core.evaluation.matching import MATCHING_IOU, Matches, Outcome, match_image
from nms_core.evaluation.sweeping import Sweep, sweep

__all__ = ["MATCHING_IOU", "Matches", "Outcome", "Sweep", "match_image", "sweep"]
