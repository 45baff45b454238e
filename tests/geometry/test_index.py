"""Layouts that could make the spatial index slow enough to refuse them."""

import numpy as np
import pytest

import nms_core as nms


@pytest.mark.parametrize("method", ["greedy", "soft", "fast", "matrix"])
@pytest.mark.parametrize("side", [2e4, 1e7, 1e14])
def test_a_giant_best_box_does_not_make_a_pile_of_sparse_ones(method, side):
    corners = np.random.default_rng(0).uniform(0, 20_000, (100_000, 2))
    boxes, scores = np.hstack([corners, corners + 10]), np.linspace(0.9, 0.1, len(corners))
    alone = nms.suppress(boxes[1:], scores[1:], method=method)
    boxes[0] = -side, -side, side, side
    assert len(nms.suppress(boxes, scores, method=method).indices) == len(alone.indices) + 1


def test_a_real_pile_is_refused_with_a_remedy():
    boxes = np.array([0, 0, 100, 100]) + np.random.default_rng(0).uniform(0, 1, (60_000, 4))
    with pytest.raises(nms.InputError, match="set top_k"):
        nms.suppress(boxes, np.linspace(0.9, 0.1, len(boxes)), method="matrix")
