"""Saving and then opening a scene loses nothing."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nms_core import Detections, GroundTruth, InputError, Scene
from nms_core.formats import NamedFile, load
from nms_core.formats.scene import from_bytes, from_document, to_bytes, to_document
from nms_core.model.corners import corners_of_cxcywhr
from tests.formats.examples import photo


def contents(value):
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "__dataclass_fields__"):
        return {name: contents(field) for name, field in vars(value).items()}
    return value


@st.composite
def scenes(draw):
    random, count = np.random.default_rng(draw(st.integers(0, 99))), draw(st.integers(0, 4))

    def maybe(value):
        return value if draw(st.booleans()) else None

    def shared():
        corners = random.normal(size=(count, 2)) * draw(st.sampled_from([1e-9, 1, 1e12]))
        label = draw(st.sampled_from([st.integers(-5, 90), st.text("a =é1", max_size=2)]))
        boxes = np.hstack([corners, corners + random.random((count, 2))])
        if count and draw(st.booleans()):
            boxes = corners_of_cxcywhr(random.random((count, 5)) * 100)
        return {
            "boxes": boxes,
            "labels": draw(st.lists(label, min_size=count, max_size=count)),
            "masks": maybe(random.random((count, 5, 7)) < 0.5),
            "class_names": draw(st.dictionaries(st.integers(-1, 3), st.text(max_size=2))),
        }

    scores = random.normal(size=draw(st.sampled_from([(count,), (count, 1), (count, 3)])))
    sources = {"sources": random.integers(0, 3, count), "source_names": maybe({0: "a", 2: "é"})}
    extra = {"objectness": maybe(random.random(count))} | (maybe(sources) or {})
    crowd, ignored = random.random((2, count)) < 0.3
    return Scene(
        Detections(scores=scores, **extra, **shared()),
        draw(st.floats(0.5, 1e5)),
        480,
        maybe(photo()),
        maybe(GroundTruth(crowd=crowd, ignored=ignored, **shared())),
        draw(st.text(max_size=5)),
        draw(st.text(max_size=5)),
        maybe("horses"),
        "soft",
        maybe({"sigma": 0.1, "top_k": None, "class_aware": False}) or {},
    )


@given(scenes())
def test_round_trips(scene):
    assert contents(from_bytes(to_bytes(scene))) == contents(scene)
    assert contents(from_document(json.loads(json.dumps(to_document(scene))))) == contents(scene)
    assert contents(load(NamedFile("a.json", to_bytes(scene))).scene) == contents(scene)


def test_version_1_keeps_opening():
    scene = from_bytes(Path(__file__).with_name("scene_version_1.json").read_bytes())
    found, truth = scene.detections, scene.truth
    assert (scene.width, scene.method, scene.settings["kernel"]) == (200, "soft", "linear")
    assert found.boxes.tolist() == [[0, 0, 100, 100], [25, 0, 125, 100]]
    assert (found.scores.tolist(), found.objectness.tolist()) == ([0.9, 0.8], [1, 0.5])
    assert [found.class_name(label) for label in found.labels] == ["car", "bus"]
    assert [found.masks.dense(row).sum() for row in (0, 1)] == [10_000, 100]
    assert np.array_equal(truth.labels, found.labels) and truth.crowd.tolist() == [False, True]


def test_the_least_that_must_be_written():
    scene = from_document({"nms_scene": 1, "candidates": [[0, 0, 100, 50, 0.9]]})
    assert (scene.width, scene.height, scene.method, scene.truth) == (110, 55, "greedy", None)


def test_numpy_values_in_settings_are_saved_as_plain_ones():
    scene = Scene(
        Detections([], []), 9, 9, settings={"sigma": np.float32(0.5), "top_k": np.int64(3)}
    )
    assert from_bytes(to_bytes(scene)).settings == {"sigma": 0.5, "top_k": 3}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nms_scene": 3, "novelty": 1}, "version 3 scene.*Upgrade"),
        ({"titel": "x"}, "unknown field `titel`"),
        ({"candidates": [[0, 0, 9, 9]]}, "line 1, column 30.*length 5"),
        ({"candidates": [[9, 0, 0, 9, 1]]}, "x2 < x1"),
        ({"candidates": [[0, 0, 9, 9, 1], [0, 0, 9, 9, [1, 0]]]}, "scores"),
        ({"objectness": [1, 1]}, "one row per box"),
        ({"crowd": [0]}, "rows of"),
        ({"width": 0}, "width"),
        ({"photo": "AAAA"}, "photo"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(InputError, match=message):
        from_document({"nms_scene": 1, "candidates": [[0, 0, 9, 9, 1]]} | change)


def test_only_a_scene_that_needs_version_2_is_written_in_it():
    upright, diamond = [0, 0, 4, 2, 0.9], [[5, 0], [10, 5], [5, 10], [0, 5], 0.8]
    documents = [
        {"candidates": [upright]},
        {"candidates": [upright], "sources": ["flip"]},
        {"candidates": [upright, diamond]},
    ]
    scenes = [from_document({"nms_scene": 2} | document) for document in documents]
    assert [to_document(scene)["nms_scene"] for scene in scenes] == [1, 2, 2]
    assert scenes[2].detections.corners.tolist() == [[[0, 0], [4, 0], [4, 2], [0, 2]], diamond[:4]]
    with pytest.raises(InputError, match="four numbers, or as four"):
        from_document({"nms_scene": 2, "candidates": [[0, 0, 1, [1, 1], 0.5]]})
