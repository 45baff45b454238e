"""Shapes, groups and ignored objects, as labelling tools and data sets write them."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import nms_core as nms
from nms_core import InputError
from nms_core.data import align
from nms_core.formats import UnclearReading, load, read
from tests.formats.examples import REGIONS, VOC, class_names, named, opened, photo


def cvat(shapes):
    image = f'<image name="a.jpg" width="200" height="100">{shapes}</image>'
    return opened("a.xml", f"<annotations>{image}</annotations>").items


def tasks(**keys):
    return [{"data": {"image": "/data/upload/3/0a1b2c3d-my%20cat.jpg"}, **keys}]


def png(pixels, mode=None):
    stream, image = io.BytesIO(), Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(stream, "PNG")
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ["GBK", "Shift_JIS", "EUC-KR", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n' + VOC.replace("cat", "人")
    assert class_names(opened("a.xml", text.encode(encoding))) == ["人", "dog"]


def test_cvat_turns_a_box_about_its_centre():
    items = cvat('<box label="a" xtl="40" ytl="40" xbr="80" ybr="60" rotation="30"/>')
    np.testing.assert_allclose(items.corners[0, 0], [47.68, 31.34], atol=0.01)


def test_cvat_masks_run_along_rows_and_groups_are_one_object():
    items = cvat('<mask label="a" rle="1, 2, 3" left="10" top="20" width="3" height="2"/>')
    assert np.argwhere(items.masks.dense(0)).tolist() == [[20, 11], [20, 12]]
    piece = '<polygon label="a" group_id="1" points="{0},0;{1},0;{1},10;{0},10"/>'
    items = cvat(piece.format(0, 10) + piece.format(30, 40))
    assert (items.boxes.tolist(), items.masks.dense(0).sum()) == ([[0, 0, 40, 10]], 200)


def test_label_studio_turns_a_box_about_its_top_left_corner():
    region = REGIONS[0] | {"value": REGIONS[0]["value"] | {"x": 50, "rotation": 90}}
    dataset = opened("a.json", tasks(annotations=[{"result": [region]}]))
    np.testing.assert_allclose(dataset.items.corners[0], [[100, 20], [100, 70], [40, 70], [40, 20]])
    assert dataset.images[0].file_name == "my cat.jpg"


def test_label_studio_gives_both_sides_and_one_annotation_a_task():
    annotations = [{"result": REGIONS}, {"result": REGIONS[:1]}, {"was_cancelled": True}]
    predictions = [{"result": [REGIONS[0] | {"score": 0.9}, REGIONS[1]], "score": 0.5}]
    unlabelled = {"data": {"image": "b.jpg"}, "annotations": []}
    document = [*tasks(annotations=annotations, predictions=predictions), unlabelled]
    loaded = load(named("a.json", document))
    assert loaded.candidates.items.scores.tolist() == [0.9, 0.5]
    assert (len(loaded.truth), class_names(loaded.truth)) == (1, ["cat"])


def test_yolo_outlines_become_masks_with_or_without_a_size():
    rows = "0 0.1 0.2 0.5 0.2 0.5 0.6 0.3 0.8 0.1 0.6{}\n0 0.6 0.1 0.9 0.1 0.9 0.5{}"
    truth = opened("a.txt", rows.format("", ""), image_size=(200, 100))
    assert truth.items.masks.dense(0).sum() == pytest.approx(4000, rel=0.02)
    unsized = opened("a.txt", rows.format(" 0.9", " 0.8"))
    masks = align(unsized, truth).candidates.items.masks
    for row in range(2):
        assert (masks.dense(row) != truth.items.masks.dense(row)).sum() < 60


REGION_AND_CAR = {
    "kitti": (
        "a.txt",
        "Car 0 0 0 10 20 60 80 1 1 1 1 1 1 1\n"
        "DontCare -1 -1 -10 100 0 200 100 -1 -1 -1 -9 -9 -9 -9",
    ),
    "crowdhuman": (
        "a.odgt",
        json.dumps(
            {
                "ID": "a",
                "gtboxes": [
                    {"tag": "Car", "fbox": [10, 20, 50, 60]},
                    {"tag": "Car", "fbox": [100, 0, 100, 100], "extra": {"ignore": 1}},
                ],
            }
        ),
    ),
}


@pytest.mark.parametrize("case", REGION_AND_CAR)
def test_a_small_box_inside_an_ignored_region_is_no_false_alarm(case):
    rows = "image,label,score,x1,y1,x2,y2\na,Car,0.9,120,20,140,40\na,Car,0.8,10,20,60,80"
    metrics = nms.evaluate(opened("c.csv", rows), opened(*REGION_AND_CAR[case]), "greedy")
    assert (metrics.precision, metrics.recall) == (1, 1)


def test_visdrones_ignored_regions_hold_for_every_class():
    rows = "10,20,50,60,1,4,0,0\n100,0,100,100,0,0,0,0,\n"
    truth = opened("a.txt", rows, columns="x1,y1,w,h,counted,class,-,-")
    found = opened("a.csv", "label,score,x1,y1,x2,y2\n4,0.9,120,20,140,40\n4,0.8,10,20,60,80")
    assert nms.evaluate(found, truth, "greedy").f1 == 1


@pytest.fixture
def labels():
    pixels = np.zeros((100, 200), np.uint8)
    pixels[20:80, 10:60], pixels[10:50, 100:120], pixels[10:50, 130:150] = 1, 2, 2
    return pixels


@pytest.mark.parametrize("form", ["grey", "palette", "16 bits", "colours"])
def test_each_value_of_a_png_mask_is_an_object(labels, form):
    content = {
        "grey": lambda: png(labels),
        "palette": lambda: png(
            np.where(labels == 0, 255 * (np.arange(200) == 9), labels).astype("u1"), "P"
        ),
        "16 bits": lambda: png(labels.astype(np.uint16) * 300),
        "colours": lambda: png(np.array([[0, 0, 0], [0, 0, 9], [9, 0, 0]], np.uint8)[labels]),
    }[form]()
    items = read(named("a.png", content), kind="truth").items
    assert items.boxes.tolist() == [[10, 20, 60, 80], [100, 10, 150, 50]]
    assert np.array_equal(items.masks.dense(1), labels == 2)


def test_masks_are_told_from_the_photos_beside_them(labels):
    noise = np.random.default_rng(0).integers(0, 255, (100, 200), np.uint8)
    files = [named("PNGImages/a.png", png(noise)), named("PedMasks/a_mask.png", png(labels))]
    loaded = load(files)
    assert len(loaded.truth.items) == 2
    assert loaded.photos.find(loaded.truth.images[0]).name == "PNGImages/a.png"
    assert load(files[0]).truth is None
    assert len(read([named("a.xml", VOC), files[1], named("a.jpg", photo())]).items) == 2


def test_a_mask_of_one_value_in_several_pieces_is_asked_about(labels):
    file = named("a.png", png((labels > 0).astype(np.uint8) * 255))
    with pytest.raises(UnclearReading, match="--instances regions"):
        read(file, kind="truth")
    assert [len(read(file, instances=way).items) for way in ("values", "regions")] == [1, 3]


def test_regions_agree_with_opencv():
    import cv2

    pixels = np.kron(np.random.default_rng(0).random((30, 40)) < 0.4, np.ones((1, 5))).astype("u1")
    count, _, stats, _ = cv2.connectedComponentsWithStats(pixels, connectivity=8)
    boxes = read(named("a.png", png(pixels)), instances="regions").items.boxes
    expected = [[x, y, x + w, y + h] for x, y, w, h, _ in stats[1:].tolist()]
    assert count > 10 and sorted(boxes.tolist()) == sorted(expected)


def test_cityscapes_values_hold_the_class(labels):
    pixels = np.array([7, 26001, 24], np.uint16)[labels]
    dataset = read(named("gtFine/a_gtFine_instanceIds.png", png(pixels)), kind="truth")
    assert dataset.images[0].id == "a_leftImg8bit"
    assert (dataset.items.labels.tolist(), dataset.items.crowd.tolist()) == (
        [24, 26],
        [True, False],
    )


def test_kitti_values_hold_the_class(labels):
    pixels = np.array([7 * 256, 26 * 256 + 1, 26 * 256 + 2], np.uint16)[labels]
    assert read(named("instance/a.png", png(pixels))).items.labels.tolist() == [26, 26]


CROSSED = [10, 10, 50, 50, 50, 10, 10, 50]
_KEYS = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("0 0.1 0.1 0.5 0.1 0.5 0.5 0.1 0.5\n0 0.1 0.1 0.5 0.5 0.5 0.1 0.1 0.5", 2),
        ("gsd:1\n10 10 50 10 20 20 10 50 ship 0", 2),
        (json.dumps([{"confidence": 1, "box": dict(zip(_KEYS, CROSSED, strict=True))}]), 1),
        (json.dumps([{"image_id": 1, "score": 1, "poly": CROSSED}]), 1),
        (
            '{"shapes": [\n{"label": "a", "shape_type": "oriented_rectangle",'
            f' "points": {np.reshape(CROSSED, (4, 2)).tolist()}}}]}}',
            2,
        ),
    ],
)
def test_crossed_or_concave_corners_are_placed(content, line):
    with pytest.raises(InputError, match=rf"input, line {line}\b.*crossed or concave"):
        opened("input", content)
