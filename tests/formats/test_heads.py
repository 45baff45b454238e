"""Raw heads decode to the boxes that were put into them."""

import json

import numpy as np
import pytest

from nms_core import InputError
from nms_core.formats import load, read
from nms_core.formats.common import head_layouts, heads
from tests.formats.examples import named, npy, opened

# On a 1280 × 720 image, halved to fit a 640 × 640 input. Centring pads it by 140 above.
IMAGE, BOX = (1280, 720), [200, 100, 400, 300]


def background(width=640, height=640):
    """Each cell's centre, with a box of the cell's size."""
    return np.array(
        [
            [(x + 0.5) * stride, (y + 0.5) * stride, stride, stride]
            for stride in (8, 16, 32)
            for y in range(height // stride)
            for x in range(width // stride)
        ]
    )


def yolov8(classes=3, extra=0, size=(640, 640), padding=140):
    boxes = background(*size)
    others = np.random.default_rng(0).normal(size=(len(boxes), extra))
    rows = np.hstack([boxes, np.full((len(boxes), classes), 1e-6), others])
    rows[77, :4], rows[77, 3 + classes] = [150, 100 + padding, 100, 100], 0.4
    return rows.T[None]


def with_objectness(boxes, planted, classes=3):
    rows = np.hstack([boxes, np.full((len(boxes), 1), 1e-5), np.full((len(boxes), classes), 0.3)])
    rows[81] = [*planted, 0.5, *[0] * (classes - 1), 0.8]
    return rows[None]


def yolov5(classes=3):
    return with_objectness(np.tile(background(), (3, 1)), [150, 240, 100, 100], classes)


# Row 81 is the cell in column 1 and line 1 of the grid of stride 8.
YOLOX = with_objectness(np.full((8400, 4), -0.1), [150 / 8 - 1, 11.5, np.log(12.5), np.log(12.5)])
END_TO_END = np.zeros((1, 300, 6))
END_TO_END[0, 0] = [100, 190, 200, 290, 0.4, 2]
FRACTIONS = yolov8() / np.array([640] * 4 + [1] * 3)[:, None]

CASES = {
    "v8": (yolov8(), "yolov8", 2),
    "v8 with one class": (yolov8(classes=1), "yolov8", 0),
    "v8 with two classes": (yolov8(classes=2), "yolov8", 1),
    "v8 with mask coefficients": (yolov8(extra=32), "yolov8", 2),
    "v8 turned": (yolov8().transpose(0, 2, 1), "yolov8", 2),
    "v8 on a wide input": (yolov8(size=(640, 384), padding=12), "yolov8", 2),
    "v8 as fractions": (FRACTIONS, "yolov8", 2),
    "v5": (yolov5(), "yolov5", 2),
    "v5 with one class": (yolov5(classes=1)[0], "yolov5", 0),
    "x": (YOLOX, "yolox", 2),
    "x decoded": (with_objectness(background(), [150, 100, 100, 100]), "yolox-decoded", 2),
}


@pytest.mark.parametrize("case", CASES)
def test_a_planted_box_comes_back_in_the_pixels_of_the_image(case):
    array, head, label = CASES[case]
    assert head_layouts.layout_of(array).head == head
    found = opened("a.npy", npy(array.astype(np.float32)), image_size=IMAGE).items
    np.testing.assert_allclose(found.boxes, [BOX], atol=1e-3)
    np.testing.assert_allclose(found.scores, [0.4], atol=1e-6)
    assert found.labels.tolist() == [label]


def test_without_an_image_size_boxes_are_in_the_input_and_a_notice_says_so():
    loaded = load(named("a.npy", npy(YOLOX)))
    np.testing.assert_allclose(loaded.dataset.items.boxes, [np.divide(BOX, 2)])
    assert "--images" in loaded.notices[-1]


def test_an_input_size_that_cannot_be_inferred_is_asked_for():
    with pytest.raises(InputError, match="--input-size"):
        heads.decode(END_TO_END, image_size=IMAGE)
    found = heads.decode(END_TO_END, image_size=IMAGE, input_size=(640, 640)).detections
    assert (found.boxes.tolist(), found.labels.tolist()) == ([BOX], [2])


@pytest.mark.parametrize("count", [3, 10, 50])
def test_a_head_cut_down_to_fewer_boxes_than_classes(count):
    found = heads.decode(yolov8(classes=80)[:, :, 76 : 76 + count]).detections
    assert (found.boxes.tolist(), found.labels.tolist()) == ([[100, 190, 200, 290]], [79])


def test_a_batch_gives_an_image_each():
    assert opened("a.npy", npy(np.concatenate([yolov8()] * 2))).offsets.tolist() == [0, 1, 2]


def test_logits_are_refused():
    with pytest.raises(InputError, match="sigmoid"):
        heads.decode(yolov8() - 5)


def test_real_heads_give_the_rows_that_their_detector_saved(shared):
    folder = shared / "coco"
    saved, truth = read(folder / "candidates.json"), read(folder / "ground_truth.json")
    decoded = read(folder / "raw", images=folder / "images")
    assert np.array_equal(read(folder / "raw", sizes=truth.images).items.boxes, decoded.items.boxes)
    categories = json.loads((folder / "ground_truth.json").read_bytes())["categories"]
    coco_ids = np.array(sorted(category["id"] for category in categories))
    ids = [image.id for image in saved.images]
    assert len(decoded) == 3
    for image, found in zip(decoded.images, decoded, strict=True):
        expected = saved[ids.index(int(image.id))]
        assert np.array_equal(coco_ids[found.labels], expected.labels)
        np.testing.assert_allclose(found.boxes, expected.boxes, atol=0.011)
        np.testing.assert_allclose(found.scores, expected.scores, atol=1e-5)
