import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from nms_core import samples
from nms_core.methods import configure, run
from nms_core.model.errors import InputError
from nms_core.paths import SAMPLE_DATA


@pytest.mark.parametrize("name", samples.catalogue())
def test_each_sample_has_its_photo_and_duplicates_to_remove(name):
    scene = samples.load(name)
    assert (scene.sample, scene.title) == (name, samples.catalogue()[name].title)
    assert Image.open(io.BytesIO(scene.photo)).size == (scene.width, scene.height)
    assert "Candidates from" in scene.credit or "simulated" in scene.credit.lower()
    scores = scene.detections.best_scores
    assert (np.diff(scores) <= 0).all() and 0 < scores[-1] < scores[0] <= 1
    kept = {
        method: len(run(scene.detections, configure(method, **scene.settings)).indices)
        for method in ("greedy", "none")
    }
    assert 0 < kept["greedy"] < 0.7 * kept["none"]


def test_the_opening_sample_leaves_one_box_for_each_object():
    six = samples.load(samples.OPENING).detections
    assert len(six) == 6
    assert sorted(run(six, configure("greedy")).labels) == [0, 1, 2]


def test_the_kites_open_without_their_photo():
    scene = samples.load("kite")
    assert scene.photo is None and len(scene.detections) == 138
    assert "kite" not in samples.catalogue()
    assert not list(SAMPLE_DATA.rglob("kite.jp*"))


def test_horses_tell_fast_from_greedy():
    horses = samples.load("horses").detections
    assert horses.scores.shape == (16,)
    greedy, fast = (set(run(horses, configure(method)).indices) for method in ("greedy", "fast"))
    assert fast < greedy


def test_darknet_keeps_a_box_in_one_class_and_not_in_another():
    scene = samples.load("dog")
    dog = scene.detections
    result = run(dog, configure("darknet", **scene.settings))
    passes = dog.scores > scene.settings["score_threshold"]
    passes[result.indices, result.labels] = False
    assert passes[result.indices].any()
    assert (dog.objectness == 0).any()


def test_only_listed_names_are_opened():
    for name in ("zebra", "../pedestrians/candidates", ""):
        with pytest.raises(InputError, match="The samples are six, horses, dog"):
            samples.load(name)


def test_the_labelled_set_is_coco_with_something_to_gain():
    labelled = samples.LABELLED_SET
    truth = COCO(labelled.truth)
    assert len(truth.imgs) >= 24 and "model-labelled" in truth.dataset["info"]["description"]
    assert {image["file_name"] for image in truth.imgs.values()} == {
        path.name for path in labelled.images.iterdir()
    }
    candidates = json.loads(labelled.candidates.read_bytes())
    assert all(0 < row["score"] < 1 for row in candidates)
    evaluation = COCOeval(truth, truth.loadRes(candidates), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    assert evaluation.eval["recall"][0, 0, 0, -1] > 0.8
    assert len(candidates) > 10 * len(truth.anns)


def test_the_samples_stay_under_ten_megabytes():
    assert sum(path.stat().st_size for path in SAMPLE_DATA.rglob("*") if path.is_file()) < 10e6
