"""Settings by class, settings files, masks that ride along, and sources."""

import numpy as np
import pytest

import nms_core as nms
from nms_core.methods import configure, run_dataset, run_many
from nms_core.model import ImageInfo
from nms_core.model.settings_file import settings_text
from tests.methods.scenes import blobs, scene

PAIR = [[0, 0, 100, 100], [25, 0, 125, 100]]


def own_settings(method):
    swept = configure(method).swept
    return {0: {"score_threshold": 0.4}, 2: {swept.name: 0.15} if swept else {}}


@pytest.mark.parametrize("method", nms.METHODS)
@pytest.mark.parametrize("table", [False, True])
def test_settings_by_class_equal_a_run_for_each_class(method, table):
    (boxes, scores, labels), own = scene(8, 60, classes=4), own_settings(method)
    if table:
        scores, labels = np.random.default_rng(0).uniform(0.01, 1, (60, 4)), None
    result = nms.suppress(boxes, scores, labels, method, per_class=own, classes=[0, 1, 2])
    assert (np.diff(result.scores) <= 0).all() and 3 not in result.labels
    for label in range(3):
        alone = nms.suppress(boxes, scores, labels, method, **own.get(label, {}))
        for ours, theirs in zip(result, alone, strict=True):
            np.testing.assert_array_equal(
                ours[result.labels == label], theirs[alone.labels == label]
            )


@pytest.mark.parametrize("method", ["greedy", "soft", "wbf"])
def test_sets_and_sweeps_obey_settings_by_class_name(method):
    (boxes, scores, labels), own = scene(9, 80), own_settings(method)
    items = nms.Detections(boxes, scores, labels, class_names={0: "cat", 2: "dog"})
    settings = configure(method, per_class={"cat": own[0], "dog": own[2]}, max_detections=9)
    kept = run_dataset(nms.Dataset((ImageInfo(0), ImageInfo(1)), [0, 30, 80], items), settings)
    alone = nms.suppress(
        boxes[30:], scores[30:], labels[30:], method, per_class=own, max_detections=9
    )
    np.testing.assert_array_equal(kept[1].boxes, alone.boxes)
    name = settings.swept.name
    many = run_many(items, [0, 30, 80], settings, (name, [0.9, settings[name]]))
    assert sorted(many.scores[1][many.kept[1]]) == sorted(kept.items.scores)


def test_a_float32_score_equals_its_class_s_threshold():
    scores, own = np.float32([0.3, 0.3]), {1: {"score_threshold": 0.3}}
    assert nms.suppress(PAIR, scores, [0, 1], per_class=own).indices.tolist() == [0]


def test_a_settings_file_is_read_and_keywords_go_before_it(tmp_path):
    file = tmp_path / "nms.json"
    own = {"cat": {"iou_threshold": 0.7}}
    file.write_text(settings_text("fast", {"iou_threshold": 0.4, "per_class": own}), "utf-8")
    arrays = PAIR * 2, [0.9, 0.8, 0.7, 0.6], ["cat", "cat", "dog", "dog"]
    assert nms.suppress(*arrays, settings=file).indices.tolist() == [0, 1, 2]
    assert len(nms.suppress(*arrays, settings=str(file), iou_threshold=0.9).indices) == 4
    with pytest.raises(nms.InputError, match="for the method fast, not soft"):
        nms.suppress(*arrays, "soft", settings=file)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"per_class": {"cat": {"iou_threshold": 0.7}}}, "by name, but the boxes' are numbers"),
        ({"classes": [0], "labels": ["cat", "dog"]}, "by number, but the boxes' have names"),
        ({"per_class": {0: {"top_k": 3}}}, "but not 'top_k'"),
        ({"per_class": {0: 0.5}}, "per_class maps classes to settings"),
        ({"per_class": {0: {"iou_threshold": 5}}}, "from 0 to 1"),
        ({"per_class": {0: {"iou_threshold": 0.7}}, "class_aware": False}, "kept apart"),
        ({"iou_threshold": {0: 0.7}}, "give per_class="),
        ({"method": "wbf", "weights": [1, 2]}, "do not say which"),
        ({"method": "wbf", "weights": [1], "sources": [0, 1]}, r"each source \(2\), not 1"),
        ({"method": "wbf", "weights": [1, 0], "sources": [0, 1]}, "positive numbers"),
        ({"overlap": "probiou", "masks": blobs(0, 2)}, "ProbIoU compares boxes"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(keywords, words):
    with pytest.raises(nms.InputError, match=words):
        nms.suppress(PAIR, [0.9, 0.8], **keywords)


def test_masks_can_ride_along():
    (boxes, scores, _), masks = scene(1, 30), blobs(1, 30)
    on_boxes = nms.suppress(boxes, scores).indices
    assert nms.suppress(boxes, scores, masks=masks).indices.tolist() != on_boxes.tolist()
    dataset = nms.Dataset((ImageInfo(0),), [0, 30], nms.Detections(boxes, scores, masks=masks))
    kept = run_dataset(dataset, configure(suppress_on="boxes"))[0].masks
    np.testing.assert_array_equal([kept.dense(row) for row in range(len(kept))], masks[on_boxes])


def test_fusion_discounts_a_box_that_some_sources_missed():
    boxes = [[0, 0, 10, 10], [50, 0, 60, 10], [51, 0, 61, 10]]
    trace = nms.explain(boxes, [0.9, 0.8, 0.6], method="wbf", sources=[0, 0, 1])
    np.testing.assert_allclose(trace.result.scores, [0.7, 0.45])
    assert "only one source saw it, so its score goes from 0.90 to 0.45" in trace.why(0)
    weighed = nms.explain(boxes, [0.9, 0.8, 0.6], method="wbf", sources=[0, 0, 1], weights="1,3")
    assert weighed.result.indices.tolist() == [2, 0]
    np.testing.assert_allclose(weighed.result.scores, [(0.8 + 3 * 0.6) / 4, 0.9 / 4])
    np.testing.assert_allclose(weighed.final.scores[weighed.kept], weighed.result.scores)


def test_merging_joins_the_parts_of_an_object_in_the_form_given():
    parts = [[0, 0, 60, 40], [25, 0, 65, 40]]
    trace = nms.explain(parts, [0.9, 0.8], method="nmm", box_format="xywh")
    assert trace.result.boxes.tolist() == [[0, 0, 90, 40]]
    assert [step.stage.title for step in trace.steps] == ["Sort", "Sentinel", "Merge", "Result"]
