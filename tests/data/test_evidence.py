from dataclasses import replace

import numpy as np
import pytest

from nms_core import simulate
from nms_core.data import Support, Workspace, support
from nms_core.formats import read
from nms_core.methods import configure, run_dataset
from nms_core.model import Dataset, Detections, ImageInfo
from nms_core.model.masks import Masks
from tests.data.helpers import dataset, raw_candidates


def after(candidates, method="greedy", **settings):
    return support(run_dataset(candidates, configure(method, **settings)))


@pytest.mark.parametrize("jitter", [0.02, 0.05, 0.1, 0.2])
@pytest.mark.parametrize("images", [1, 4, 60])
@pytest.mark.parametrize("duplicates", [3, 20])
def test_raw_candidates_show_nothing(jitter, images, duplicates):
    for seed in range(5):
        found = support(raw_candidates(seed, images, duplicates=duplicates, jitter=jitter))
        assert (found.suppressed_at, found.cap) == (None, None)


def test_a_sliding_window_is_not_taken_for_a_threshold():
    assert Workspace.bundled().support.suppressed_at is None


@pytest.mark.parametrize("threshold", [0.3, 0.45, 0.5, 0.7, 0.8])
@pytest.mark.parametrize("class_aware", [True, False])
def test_earlier_suppression_is_found(threshold, class_aware):
    found = after(raw_candidates(images=80), iou_threshold=threshold, class_aware=class_aware)
    assert (found.suppressed_at, found.class_aware) == (threshold, class_aware)
    assert f"about {threshold}" in found.notes[0]


def test_clipping_and_rounding_after_nms_do_not_hide_it():
    kept = run_dataset(raw_candidates(images=80), configure(iou_threshold=0.5))
    items = replace(kept.items, boxes=kept.items.boxes.clip(-50, 290).round())
    assert support(replace(kept, items=items)).suppressed_at == 0.5


def test_masks_are_measured_as_masks():
    crowds = [
        simulate.crowd(12, duplicates=12, noise=0.6, seed=seed).detections for seed in range(12)
    ]
    items = Detections(
        np.concatenate([crowd.boxes for crowd in crowds]),
        np.concatenate([crowd.scores for crowd in crowds]),
        masks=Masks.from_runs(
            [crowd.masks.runs_of(row) for crowd in crowds for row in range(len(crowd))],
            np.concatenate([crowd.masks.sizes for crowd in crowds]),
        ),
    )
    raw = Dataset(tuple(map(ImageInfo, range(12))), np.cumsum([0, *map(len, crowds)]), items)
    assert support(raw).suppressed_at is None
    assert after(raw, iou_threshold=0.5).suppressed_at == 0.5


def test_few_boxes_show_nothing():
    assert after(raw_candidates(images=1, objects=4), score_threshold=0.5) == Support()
    assert support(dataset([], [])) == Support()


def test_many_boxes_that_never_touch_are_remarked_on_without_a_threshold():
    found = support(dataset([1], [[0] * 60]))
    assert found.suppressed_at is None
    assert "nothing to do" in found.notes[0]


@pytest.mark.parametrize("cut", [None, 0.05, 0.25, 0.5])
def test_a_score_cut_is_found(cut):
    assert after(raw_candidates(), "none", score_threshold=cut).score_cut == cut


@pytest.mark.parametrize("cap", [100, 110])
def test_a_cap_is_found(cap):
    candidates = raw_candidates()
    found = after(candidates, "none", max_detections=cap)
    assert (found.cap, found.capped_images) == (cap, (np.diff(candidates.offsets) >= cap).sum())


def test_real_files(shared):
    raw = read(shared / "coco/candidates.json")
    assert support(raw) == Support(score_cut=0.001)
    assert support(raw).notes == []
    usual = after(raw, iou_threshold=0.7, score_threshold=0.25)
    assert (usual.suppressed_at, usual.class_aware, usual.score_cut) == (0.7, True, 0.25)
    assert support(read(shared / "formats/coco_results_bbox.json")).suppressed_at == 0.5
