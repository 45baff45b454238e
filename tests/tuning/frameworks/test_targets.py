"""What each target says it can do, and the conventions in the exports that are not run."""

import ast
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest

from nms_core import InputError
from nms_core.methods import METHODS, configure
from nms_core.model import Dataset, Detections, ImageInfo
from nms_core.tuning.frameworks import TARGETS, deployable

AS_GREEDY = {"greedy", "cluster", "darknet", "none"}


def called(code, library, monkeypatch):
    """Run the code against a stand-in for the library."""
    stand_in, module = MagicMock(), {}
    monkeypatch.setitem(sys.modules, library, stand_in)
    return stand_in, module, lambda: exec(code, module)


def mmdetection(method, settings, **keywords):
    module = {}
    exec(TARGETS["mmdetection"].export(method, settings, **keywords).code, module)
    return module["model"]["test_cfg"]


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("torchvision", set()),
        ("ultralytics", set()),
        ("opencv", {"soft"}),
        ("onnxruntime", set()),
        ("tensorflow", {"soft"}),
        ("mmdetection", {"soft"}),
        ("darknet", {"diou"}),
        ("supervision", set()),
        ("sahi", {"nmm"}),
    ],
)
def test_a_target_exports_just_the_methods_that_it_has(name, others):
    target = TARGETS[name]
    for method in METHODS:
        if method in AS_GREEDY | others:
            snippet = target.export(method, {})
            assert snippet.language == "c" or ast.parse(snippet.code).body
        else:
            assert METHODS[method].title in target.obstacle(method, {})
            with pytest.raises(InputError, match=f"{target.title} has no"):
                target.export(method, {})


@pytest.mark.parametrize(
    ("name", "method", "settings", "keywords", "cause"),
    [
        ("opencv", "greedy", {"overlap": "ios"}, {}, "smaller area"),
        ("opencv", "greedy", {}, {"masks": True}, "on masks"),
        ("torchvision", "greedy", {}, {"rotated": True}, "on rotated boxes"),
        ("ultralytics", "greedy", {}, {"rotated": True}, "on rotated boxes"),
        ("ultralytics", "fast", {}, {"rotated": True}, "exact IoU"),
        ("mmrotate", "greedy", {}, {}, "on boxes"),
        ("tensorflow", "soft", {"kernel": "linear"}, {}, "linear"),
        ("ultralytics", "greedy", {"top_k": 5}, {}, "cap"),
        ("ultralytics", "greedy", {"score_threshold": 1.5}, {}, "outside 0 to 1"),
        ("ultralytics", "greedy", {}, {"per_class": {0: {"iou_threshold": 0.3}}}, "each class"),
        ("mmdetection", "greedy", {}, {"per_class": {0: {"score_threshold": 0.3}}}, "each class"),
        ("darknet", "greedy", {"class_aware": False}, {}, "across classes"),
    ],
)
def test_a_setting_that_would_be_lost_is_an_obstacle(name, method, settings, keywords, cause):
    assert cause in TARGETS[name].obstacle(method, settings, **keywords)


def test_tensorflow_gets_half_the_sigma_and_y_first(monkeypatch):
    code = TARGETS["tensorflow"].export("soft", {"sigma": 0.5}).code
    tensorflow, module, run = called(code, "tensorflow", monkeypatch)
    call = tensorflow.image.non_max_suppression_with_scores
    call.return_value = [MagicMock(numpy=np.array([value]).copy) for value in (0, 0.9)]
    run()
    module["nms"]([[1, 2, 3, 4]], [0.9], [0])
    assert call.call_args.args[0].tolist() == [[2, 1, 4, 3]]
    assert call.call_args.kwargs["soft_nms_sigma"] == 0.25
    assert np.float32(call.call_args.kwargs["score_threshold"]) < np.float32(0.001)


def test_ultralytics_sees_each_box_under_its_best_class_only():
    box, other = [0, 0, 10, 10], [0, 0, 10, 11]
    items = Detections(
        [box, other, box, other, box, box], [0.3, 0.5, 0.6, 0.5, 0.1, 0.2], [0, 2, 1, 1, 0, 0]
    )
    dataset = Dataset((ImageInfo(1), ImageInfo(2), ImageInfo(3)), [0, 4, 4, 6], items)
    seen = TARGETS["ultralytics"].candidates(dataset)
    assert [image.labels.tolist() for image in seen] == [[1, 1], [], [0, 0]]
    assert TARGETS["ultralytics"].candidates(seen) is seen
    assert TARGETS["opencv"].candidates(dataset) is dataset


def test_a_table_of_scores_is_cut_to_each_row_s_best():
    items = Detections([[0, 0, 1, 1]] * 2, [[0.1, 0.7], [0.4, 0.2]])
    seen = TARGETS["ultralytics"].candidates(Dataset((ImageInfo(1),), [0, 2], items)).items
    assert (seen.scores.tolist(), seen.labels.tolist()) == ([0.7, 0.4], [1, 0])


def test_a_setting_is_deployable_if_any_library_has_it():
    items = Detections([[0, 0, 1, 1]], [0.5])
    assert deployable(configure("greedy", overlap="ios"), items)
    assert not deployable(configure("soft", overlap="ios"), items)
    assert not deployable(configure("matrix"), items)


def test_configs_leave_out_the_classes_that_were_not_chosen():
    assert "if (k != 0 && k != 2) least = 1.0f;" in (
        TARGETS["darknet"].export("greedy", {}, classes=[2, 0]).code
    )
    assert "kept_classes = [2]" in TARGETS["mmdetection"].export("greedy", {}, classes=[2]).code
    across = {"class_aware": False}
    assert "leave classes out" in TARGETS["mmdetection"].obstacle("greedy", across, classes=[2])


def test_ultralytics_takes_class_numbers_from_the_model_and_not_from_the_file(monkeypatch):
    coco_ids = {1: "person", 3: "car"}
    code = TARGETS["ultralytics"].export("greedy", {}, None, coco_ids, classes=[1, 3]).code
    ultralytics, _, run = called(code, "ultralytics", monkeypatch)
    ultralytics.YOLO().names = {0: "person", 1: "bicycle", 2: "car"}
    run()
    assert sorted(ultralytics.YOLO().predict.call_args.kwargs["classes"]) == [0, 2]
    ultralytics.YOLO().names = {0: "person", 1: "bicycle", 3: "van"}
    with pytest.raises(KeyError, match="car"):
        run()
    assert "kept_classes = ['person']" in (
        TARGETS["mmdetection"].export("greedy", {}, None, coco_ids, classes=[1]).code
    )


def test_mmdetection_conventions():
    gaussian = mmdetection("soft", {"sigma": 0.3, "score_threshold": 0.05})["nms"]
    assert (gaussian["method"], gaussian["sigma"], gaussian["min_score"]) == ("gaussian", 0.3, 0.05)
    linear = mmdetection("soft", {"kernel": "linear", "iou_threshold": 0.3})["nms"]
    assert np.float32(0.3) < np.float32(linear["iou_threshold"]) < 0.3001
    assert mmdetection("greedy", {"class_aware": False})["nms"]["class_agnostic"]
    assert mmdetection("matrix", {"sigma": 0.5}, masks=True)["sigma"] == 2


def test_darknet_gets_the_two_thresholds_in_their_places():
    settings = {"iou_threshold": 0.4, "score_threshold": 0.2}
    code = TARGETS["darknet"].export("greedy", settings).code
    assert "image_h, 0.2f," in code
    assert "do_nms_sort(dets, count, classes, 0.4f);" in code
    assert (
        "0.4f, DIOU_NMS, 0.6f" in TARGETS["darknet"].export("diou", settings | {"beta": 0.6}).code
    )


def test_only_thresholds_differ_between_classes():
    with pytest.raises(InputError, match="top_k"):
        TARGETS["opencv"].export("greedy", {}, {0: {"top_k": 3}})
