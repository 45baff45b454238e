from dataclasses import replace

import numpy as np

from nms_core.data import Workspace
from nms_core.formats import NamedFile
from nms_core.model import GroundTruth
from nms_core.ui.tune.reference_set import References, labelled_with
from tests.data.helpers import dataset
from tests.data.test_workspace import FRACTIONS, photo

BOX = [[0, 0, 10, 10]]


def names_in(truth):
    return {int(label): truth.items.class_name(label) for label in truth.items.labels}


def test_named_classes_match():
    candidates, references = dataset([1], [["car", "bus"]]), References()
    references.set(candidates, 0, GroundTruth(BOX, ["car"]))
    aligned = labelled_with(Workspace(candidates), references.truth(candidates)).aligned
    assert aligned.truth.items.labels.tolist() == [candidates.items.labels[0]]


def test_typed_classes_get_numbers_of_their_own():
    candidates, references = dataset([1, 2, 3], [[0], [0], [1]]), References()
    for image, name in enumerate(["bucket", "spade"]):  # each numbered 1 by its editor
        references.set(candidates, image, GroundTruth(BOX, [1], class_names={1: name}))
    truth = references.truth(candidates)
    assert names_in(truth) == {2: "bucket", 3: "spade"}
    assert labelled_with(Workspace(candidates), truth).candidates.items.class_name(1) == "1"


def test_references_outlast_new_photos_but_not_a_new_box_convention():
    workspace, references = Workspace().with_candidates(FRACTIONS), References()
    references.set(workspace.candidates, 0, workspace.candidates[0])
    pictured = workspace.with_photos(photo()).candidates
    assert references.truth(pictured).items.boxes.tolist() == [[50, 25, 150, 75]]

    file = NamedFile("open.csv", b"image,x,y,w,h,score\n1,50,40,20,30,0.9\n")
    wrong, right = (
        Workspace().with_candidates(file, box_format=way).candidates for way in ("xywh", "cxcywh")
    )
    references.set(wrong, 0, wrong[0])
    assert (len(references.truth(wrong)), len(references.truth(right))) == (1, 0)


def test_rotated_references_stay_rotated():
    corners = np.array([[[50, 10], [90, 50], [70, 70], [30, 30]]], float)
    upright, references = dataset([1], [[0]]), References()
    candidates = replace(upright, items=replace(upright.items, boxes=None, corners=corners))
    references.set(candidates, 0, candidates[0])
    assert np.array_equal(references.truth(candidates).items.corners, corners)


def test_the_browsers_copy_restores_boxes_but_not_over_newer_changes():
    candidates, before, after = dataset([1, "1", 3], [[7]] * 3), References(), References()
    for image in range(3):
        before.set(candidates, image, GroundTruth(BOX, [9], class_names={9: "=1+1"}))
    before.set(candidates, 1, None)
    after.set(candidates, 2, GroundTruth([], []))
    after.restore(before.changes)
    truth = after.truth(candidates)
    assert [image.id for image in truth.images] == [1, 3]
    assert (truth.items.boxes.tolist(), names_in(truth)) == (BOX, {8: "=1+1"})


def test_what_the_first_release_kept_still_opens():
    kept = '{"image":1,"boxes":[[0,0,10,10]],"labels":[7],"class_names":{},"normalised":false}'
    references = References()
    references.restore({"image 1": kept})
    truth = references.truth(dataset([1], [[7]]))
    assert (truth.items.boxes.tolist(), names_in(truth)) == (BOX, {7: "7"})
