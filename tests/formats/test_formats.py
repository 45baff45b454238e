"""Each format gives the right boxes."""

import json

import numpy as np
import pytest
from pycocotools import mask as coco

from nms_core import Detections, InputError
from nms_core.formats import UnclearReading, load, pasted, read
from nms_core.formats.registry import FORMATS
from tests.formats import examples
from tests.formats.examples import BOXES, EXAMPLES, SCORES, class_names, named, npy, npz, opened


@pytest.mark.parametrize("case", EXAMPLES)
def test_is_recognised_from_its_content(case):
    content, title, scored, classes = EXAMPLES[case]
    loaded = load(named("a.dat", content), image_size=(200, 100))
    items = loaded.dataset.items
    assert loaded.formats == (title,)
    np.testing.assert_allclose(items.boxes, BOXES)
    assert class_names(loaded.dataset) == classes
    assert isinstance(items, Detections) == scored
    assert not scored or items.scores.tolist() == SCORES


def test_every_format_has_an_example():
    titles = {example[1] for example in EXAMPLES.values()} | {"Rows of numbers", "PNG masks"}
    assert titles == {format.title for format in FORMATS}


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("coco_results_bbox.json", 1428, [183, 196, 358, 332]),
        ("coco_results_rle.json", 1428, [181, 205, 366, 336]),
        ("voc_2007_000793.xml", 10, [289, 100, 316, 183]),
        ("yolo_labels_2007_000793.txt", 10, [0.546, 0.274667, 0.59, 0.485333]),
        ("openimages_bbox.csv", 273, [0.358025, 0.202, 0.718107, 0.702]),
        ("tf_labels.csv", 44, [4, 4, 271, 180]),
        ("darknet_result.json", 5, [0.356984, 0.594342, 0.381065, 0.640559]),
        ("roboflow_predictions.json", 1, [81, 10, 639, 421]),
    ],
)
def test_real_files(shared, name, count, first):
    dataset = read(shared / "formats" / name)
    assert len(dataset.items) == count
    assert dataset.normalised == (max(first) < 1)
    np.testing.assert_allclose(dataset.items.boxes[0], first, atol=1e-6)


@pytest.mark.parametrize("case", ["annotations", "open images"])
def test_crowd_flags(case):
    assert opened("a", EXAMPLES[case][0]).items.crowd.tolist() == [False, True]


def test_rle_masks_and_their_boxes_agree_with_pycocotools():
    dense = np.random.default_rng(0).random((30, 9, 70)) < np.linspace(0, 1, 30)[:, None, None] ** 9
    encoded = [coco.encode(np.asfortranarray(mask, np.uint8)) for mask in dense]
    rows = [
        {"image_id": "a", "score": 0.5, "segmentation": rle | {"counts": rle["counts"].decode()}}
        for rle in encoded
    ]
    items = opened("a.json", rows).items
    assert np.array_equal([items.masks.dense(row) for row in range(30)], dense)
    sizes = items.boxes[:, 2:] - items.boxes[:, :2]
    assert np.array_equal(np.hstack([items.boxes[:, :2], sizes]), coco.toBbox(encoded))


def test_real_polygons_and_crowd_masks_agree_with_pycocotools(shared):
    from pycocotools.coco import COCO

    path = shared / "coco" / "ground_truth.json"
    reference, truth = COCO(path), read(path)
    assert truth.items.crowd.sum() == 21
    expected = [a for image in truth.images for a in reference.imgToAnns[image.id]]
    areas = [truth.items.masks.runs_of(row)[1::2].sum() for row in range(len(expected))]
    assert areas == [coco.area(reference.annToRLE(annotation)) for annotation in expected]


def test_coco_groups_rows_by_image_across_batches():
    ids = ["b", 7, "a", "7"] * 2_000
    rows = [
        {"image_id": id, "bbox": [n, 0, 1, 1], "score": 1, "note": '"},{'}
        for n, id in enumerate(ids)
    ]
    dataset = opened("a.json", rows)
    assert [image.id for image in dataset.images] == ["b", 7, "a"]
    assert dataset[1].boxes[:, 0].tolist() == list(range(1, 8_000, 2))


def test_coco_keeps_images_that_have_no_objects():
    document = examples.ANNOTATIONS | {"images": [{"id": 3}, *examples.ANNOTATIONS["images"]]}
    assert opened("a.json", document).offsets.tolist() == [0, 0, 2]


def test_a_table_keeps_images_that_have_no_objects():
    dataset = opened("a.csv", examples.CSV + "b.jpg,,,,,,\n,,,,,,\n")
    assert [image.id for image in dataset.images] == ["a.jpg", "b.jpg"]
    assert class_names(dataset) == ["cat", "dog"]


def test_labelme_shapes_become_masks():
    masks = opened("a.json", examples.LABELME).items.masks
    assert masks.dense(0).sum() == 50 * 60
    assert masks.dense(1).sum() == pytest.approx(910, rel=0.03)


def test_numpy_masks_give_their_boxes():
    masks = np.zeros((2, 8, 12), bool)
    masks[0, 2:5, 3:9] = masks[1, :, 11] = True
    assert opened("a.npy", npy(masks)).items.boxes.tolist() == [[3, 2, 9, 5], [11, 0, 12, 8]]
    found = opened("a.npz", npz(masks=masks, scores=SCORES)).items
    assert np.array_equal(found.masks.dense(0), masks[0])
    assert found.scores.tolist() == SCORES


def test_npz_keeps_a_score_for_each_class():
    scores = [[0.6, 0.5], [0.1, 0.2]]
    assert opened("a.npz", npz(boxes=BOXES, scores=scores)).items.scores.tolist() == scores


@pytest.mark.parametrize(
    ("content", "choices"),
    [
        ("x,y,w,h,score\n40,50,20,10,0.9\n", ("xywh", "cxcywh")),
        ("40,50,20,10,0.9\n", ("xywh", "cxcywh")),
        ("40,50,60,70,0.9\n", ("xyxy", "xywh", "cxcywh")),
        (npy([[40, 50, 20, 10, 0.9]]), ("xywh", "cxcywh")),
    ],
)
def test_an_open_convention_is_asked_about(content, choices):
    with pytest.raises(UnclearReading, match="--box-format") as caught:
        opened("a", content)
    assert tuple(reading.options["box_format"] for reading in caught.value.readings) == choices
    assert opened("a", content, box_format="xywh").items.boxes[0, :2].tolist() == [40, 50]
    assert opened("a", content, box_format="cxcywh").items.boxes[0, 0] < 40


def test_box_format_leaves_settled_files_alone():
    assert opened("a.csv", examples.CSV, box_format="cxcywh").items.boxes.tolist() == BOXES


@pytest.mark.parametrize(
    "text",
    [
        "10 20 60 80 0.9 3\n100 10 150.5 50 0.25 4",
        "3 0.9 10 20 60 80\n4 0.25 100 10 150.5 50",
        "Boxes\n\na.jpg;10;20;60;80;0,9;3\na.jpg;100;10;150,5;50;0,25;4",
        json.dumps([[*BOXES[0], 0.9, 3], [*BOXES[1], 0.25, 4]]),
        json.dumps([[*BOXES[0], 0.9, 3], [*BOXES[1], 0.25, 4]], indent=2),
        "tensor([[10., 20., 60., 80., .9, 3.],\n [100., 10., 150.5, 50., .25, 4.]], device='cpu')",
    ],
)
def test_pasted_rows_need_no_header(text):
    items = read(pasted(text), box_format="xyxy").items
    assert (items.boxes.tolist(), items.scores.tolist()) == (BOXES, SCORES)
    assert items.labels.tolist() == [3, 4]


def test_rows_whose_columns_are_unclear_are_asked_about():
    with pytest.raises(InputError, match="--columns"):
        read(pasted("1,20,60,80,92"), box_format="xyxy")
