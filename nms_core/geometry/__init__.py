"""Shapes (upright, rotated, mask) behind one interface, and the one index of who touches whom."""

from nms_core.geometry.pairs import Pairs, iou_matrix, overlap_matrix, touching_pairs
from nms_core.geometry.shapes import Shapes, areas, shapes_of

__all__ = [
    "Pairs",
    "Shapes",
    "areas",
    "iou_matrix",
    "overlap_matrix",
    "shapes_of",
    "touching_pairs",
]
