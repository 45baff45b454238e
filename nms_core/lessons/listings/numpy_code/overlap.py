import numpy as np


def box_iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The IoU of each box in a with each box in b."""
    top_left = np.maximum(a[:, None, :2], b[:, :2])
    bottom_right = np.minimum(a[:, None, 2:4], b[:, 2:4])
    inter = (bottom_right - top_left).clip(min=0).prod(axis=2)
    area_a = (a[:, 2:4] - a[:, :2]).prod(axis=1)[:, None]
    area_b = (b[:, 2:4] - b[:, :2]).prod(axis=1)
    union = area_a + area_b - inter
    return inter / np.where(union == 0, 1, union)
