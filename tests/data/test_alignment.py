from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nms_core import InputError
from nms_core.data import ClassMismatch, align
from nms_core.data.coco import COCO_IDS, COCO_NAMES
from nms_core.formats import read
from nms_core.model import Detections, ImageInfo
from tests.data.helpers import dataset, truth

COCO = dict(zip(COCO_IDS, COCO_NAMES, strict=True))


def labels(side):
    return [side[image].labels.tolist() for image in range(len(side))]


def test_sides_that_agree_are_not_copied():
    candidates = dataset([1, 2], [[1, 2], [2]])
    aligned = align(candidates, truth([1, 2], [[1, 2], [2]]))
    assert aligned.candidates.items.boxes is candidates.items.boxes
    assert aligned.notes == []


@settings(deadline=None, derandomize=True, max_examples=50)
@given(*[st.lists(st.integers(1, 12), unique=True).map(lambda ids: [*ids, 0])] * 2)
def test_each_image_keeps_its_own_boxes(ours, theirs):
    candidates = dataset(ours, [[n] * (n % 3) for n in ours])
    aligned = align(candidates, truth(theirs, [[n] * (n % 4) for n in theirs]), "same")
    order, extra = sorted(theirs), [n for n in ours if n not in theirs]
    assert aligned.candidates.images == aligned.truth.images == tuple(map(ImageInfo, order))
    assert labels(aligned.candidates) == [[n] * (n % 3) * (n in ours) for n in order]
    given_back = [[aligned.truth_labels[label] for label in each] for each in labels(aligned.truth)]
    assert given_back == [[n] * (n % 4) for n in order]
    assert labels(aligned.all_candidates)[len(order) :] == [[n] * (n % 3) for n in extra]
    assert aligned.unlabelled_images == [*map(str, extra)]
    assert aligned.empty_images == [str(n) for n in order if n not in ours]


@pytest.mark.parametrize(
    "ours",
    [
        [2, 1],
        ["2", "1"],
        ["007", "005"],
        [7, 5],
        ["C:\\shots\\007.PNG", "C:\\shots\\005.PNG"],
        [ImageInfo(1, "007.jpg"), ImageInfo(2, "005.jpg")],
    ],
)
def test_images_match_by_id_file_name_or_stem(ours):
    theirs = [ImageInfo(1, "val/005.jpg"), ImageInfo(2, "val/007.jpg")]
    aligned = align(dataset(ours, [[0, 0], [0]]), truth(theirs, [[0], [0, 0]]))
    assert labels(aligned.candidates) == [[0], [0, 0]]


def test_a_stem_that_two_images_share_matches_neither():
    aligned = align(dataset(["1", "b"], [[0], [0]]), truth(["x/1", "y/1", "b"], [[0]] * 3))
    assert aligned.unlabelled_images == ["1"]
    assert "not scored" in aligned.notes[0]
    assert "misses" in aligned.notes[1]


def test_images_that_match_nothing_are_refused_until_mapped():
    sides = dataset(["f10", "f9"], [[0, 0], [0]]), truth(["a", "b"], [[0], [0, 0]])
    with pytest.raises(InputError, match=r"f10 and f9.*a and b"):
        align(*sides)
    for image_map in "order", {"f9": "a", "f10": "b"}:
        assert labels(align(*sides, image_map=image_map).candidates) == [[0], [0, 0]]
    with pytest.raises(InputError, match="f8"):
        align(*sides, image_map={"f8": "a"})


def test_names_beat_numbers_and_the_candidates_keep_their_numbering():
    candidates = dataset([1], [[0, 1]], names={0: "Traffic_Light", 1: "car"})
    aligned = align(
        candidates, truth([1], [[2, 0, 1]], names={0: "car", 1: "bus", 2: "traffic light"})
    )
    assert labels(aligned.candidates) == [[0, 1]]
    assert labels(aligned.truth) == [[0, 1, 3]]
    assert aligned.truth.items.class_name(3) == "bus"
    assert aligned.truth_labels == {0: 2, 1: 0, 3: 1}
    assert "bus" in aligned.notes[0]


def test_a_score_for_each_class_keeps_its_columns():
    candidates = dataset([1], [[0]])
    items = Detections(candidates.items.boxes, [[0.1, 0.9]], class_names={0: "dog", 1: "cat"})
    aligned = align(replace(candidates, items=items), truth([1], [["cat", "dog"]]))
    assert labels(aligned.truth) == [[1, 0]]


def test_boxes_without_a_class_match_a_single_class():
    assert labels(align(dataset([1], [[0]]), truth([1], [["person"]])).truth) == [[0]]


@pytest.mark.parametrize("places", [[0], [0, 2], [1, 2, 3, 15, 16, 56]])
def test_yolo_against_coco_is_never_matched_silently(places):
    sides = dataset([1], [places]), truth([1], [[COCO_IDS[at] for at in places]], names=COCO)
    with pytest.raises(ClassMismatch, match="--class-map yolo-to-coco"):
        align(*sides)
    aligned = align(*sides, "yolo-to-coco")
    assert labels(aligned.truth) == [places]
    assert aligned.candidates.items.class_name(places[-1]) == COCO_NAMES[places[-1]]


@pytest.mark.parametrize(
    ("ours", "theirs", "suggestion"),
    [
        ([0, 1, 2] * 2, [1, 2, 3] * 2, "plus-one"),
        ([1, 2, 3] * 2, [0, 1, 2] * 2, "minus-one"),
        ([1, 17, 90] * 2, [0, 15, 79] * 2, "coco-to-yolo"),
        ([0, 15], ["person", "cat"], "yolo-to-coco"),
        ([0, 1, 2] * 7, [2, 0, 1] * 7, "0=2,1=0,2=1"),
        ([0, 1], ["nut", "bolt"], "0=nut,1=bolt"),
    ],
)
def test_the_suggested_class_map_works(ours, theirs, suggestion):
    sides = dataset([1], [ours]), truth([1], [theirs])
    with pytest.raises(ClassMismatch) as caught:
        align(*sides)
    assert caught.value.suggestion == suggestion
    assert labels(align(*sides, suggestion).truth) == [ours]


def test_a_few_wrong_classes_are_only_mistakes():
    assert labels(align(dataset([1], [[0, 0, 1]]), truth([1], [[1, 1, 1]])).truth) == [[1, 1, 1]]


def test_a_written_map_stops_matching_by_number():
    aligned = align(dataset([1], [[0, 2]]), truth([1], [[1, 2]]), {0: 1})
    assert aligned.class_pairs == {0: 1}
    assert labels(aligned.truth)[0][1] not in (0, 2)


@pytest.mark.parametrize(
    ("class_map", "cause"),
    [("coco", "not understood"), ("0=cow", "cow"), ("0=a,1=a", "merge"), ("0=a,0=b", "twice")],
)
def test_a_bad_class_map_is_refused(class_map, cause):
    with pytest.raises(InputError, match=cause):
        align(dataset([1], [[0, 1]]), truth([1], [["a", "b"]]), class_map)


def test_normalised_boxes_take_the_size_that_the_other_side_knows():
    fractions = dataset(["a"], [[0]], normalised=True)
    aligned = align(fractions, truth([ImageInfo(1, "a.jpg", 200, 300)], [[0]]))
    assert aligned.candidates.items.boxes.tolist() == [[0, 0, 20, 30]]
    assert align(fractions, truth(["a"], [[0]], normalised=True)).truth.normalised
    with pytest.raises(InputError, match="no size is known for a"):
        align(fractions, truth(["a"], [[0]]))


def test_swapped_sides_are_refused():
    with pytest.raises(InputError, match="no scores"):
        align(truth([1], [[0]]), dataset([1], [[0]]))


def test_real_yolo_numbers_are_noticed_and_mapped(shared):
    candidates = read(shared / "coco/candidates.json")
    objects = read(shared / "coco/ground_truth.json")
    assert objects.items.class_names == COCO
    assert align(candidates, objects).notes == []
    places = np.searchsorted(COCO_IDS, candidates.items.labels)
    yolo = replace(candidates, items=replace(candidates.items, labels=places))
    with pytest.raises(ClassMismatch, match="yolo-to-coco"):
        align(yolo, objects)
    assert align(yolo, objects, "yolo-to-coco").truth_labels == dict(enumerate(COCO_IDS))


def test_two_file_names_outweigh_one_serial_number():
    sides = dataset([ImageInfo(0, "a.jpg")], [[0]]), truth([ImageInfo(0, "b.jpg")], [[0]])
    with pytest.raises(InputError, match="None of the candidates' images"):
        align(*sides)


@pytest.mark.parametrize("ours", [[1, 2], [2, 1]])
def test_the_boxes_show_whether_bare_numbers_are_ids_or_stems(ours):
    def apart(side):
        boxes = side.items.boxes + np.array([[0], [500]])
        return replace(side, items=replace(side.items, boxes=boxes))

    theirs = truth([ImageInfo(1, "2.jpg"), ImageInfo(2, "1.jpg")], [[0], [0]])
    aligned = align(apart(dataset(ours, [[0], [0]])), apart(theirs))
    assert np.array_equal(aligned.candidates.items.boxes, aligned.truth.items.boxes)
