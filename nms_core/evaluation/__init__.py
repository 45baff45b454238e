"""Judging results against ground truth: matching, metrics, sweeps and error analysis.

Importing this package, and `match_image`, need only NumPy: the course runs them in a browser.
"""

from nms_core.evaluation.matching import MATCHING_IOU, Matches, Outcome, match_image

__all__ = ["MATCHING_IOU", "Matches", "Outcome", "match_image"]
