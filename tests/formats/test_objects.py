"""Stand-ins here; tests/real_tools/test_notebook_objects.py has the real libraries."""

import numpy as np
import pandas as pd
import pytest

import nms_core as nms
from nms_core import samples
from nms_core.data import align
from nms_core.formats.objects import pair_by_position

BOXES = [[0, 0, 10, 10], [20, 20, 40, 40]]


def test_dicts_become_one_set_with_empty_images_kept():
    found = nms.read(
        [
            {"boxes": BOXES, "scores": [0.9, 0.8], "labels": [1, 3]},
            {"boxes": [], "scores": [], "labels": []},
            {"boxes": BOXES[:1], "scores": [0.7], "labels": [3]},
        ]
    )
    assert found.offsets.tolist() == [0, 2, 2, 3]
    assert found.items.labels.tolist() == [1, 3, 3] and found[2].scores.tolist() == [0.7]


def test_text_classes_mean_the_same_in_every_image():
    truth = nms.read(
        nms.GroundTruth(BOXES, labels) for labels in (["dog", "zebra"], ["cat", "dog"])
    )
    names = [truth.items.class_name(label) for label in truth.items.labels]
    assert names == ["dog", "zebra", "cat", "dog"]


def test_mask_probabilities_and_flags_are_read():
    masks = np.zeros((2, 1, 50, 50))
    masks[0, 0, :10, :10], masks[1, 0, 20:40, 20:40], masks[1, 0, :5] = 0.9, 0.6, 0.4
    truth = nms.read([{"boxes": BOXES, "masks": masks, "iscrowd": [0, 1]}]).items
    assert [truth.masks.dense(row).sum() for row in (0, 1)] == [100, 400]
    assert truth.crowd.tolist() == [False, True]


def test_a_dataframe_reads_as_its_csv_does():
    table = pd.DataFrame(BOXES, columns=["x1", "y1", "x2", "y2"])
    table = table.assign(image=["a.jpg", "b.jpg"], score=[0.9, 0.8], label="cat")
    for form in (table, table.set_index("image"), table.set_axis([7, 3])):
        found = nms.read(form)
        assert len(found) == 2 and found.items.boxes.tolist() == BOXES


def test_lists_pair_by_position_and_never_by_a_chance_id():
    truth = nms.read(samples.LABELLED_SET.truth)
    perfect = [
        {"boxes": each.boxes, "scores": np.ones(len(each)), "labels": each.labels} for each in truth
    ]
    assert nms.sweep(perfect, truth, iou_threshold=[0.9]).ap50 == pytest.approx(1)
    assert nms.sweep(perfect, list(truth), iou_threshold=[0.9]).ap50 == pytest.approx(1)
    with pytest.raises(nms.InputError, match="have 23 images"):
        align(nms.read(perfect[1:]), truth)


def test_a_pairing_by_position_that_may_be_wrong_is_announced(caplog):
    truth = nms.read(samples.LABELLED_SET.truth)
    unnamed = [{"boxes": each.boxes, "scores": np.ones(len(each))} for each in truth]
    named = [each | {"image_id": i.id} for each, i in zip(unnamed, truth.images, strict=True)]
    labels = [{"boxes": each["boxes"], "image_id": each["image_id"]} for each in named]

    def warnings(candidates, truth):
        caplog.clear()
        pair_by_position(nms.read(candidates), nms.read(truth))
        return caplog.text

    assert f"order of {truth.source}: {truth.images[0].file_name}" in warnings(unnamed, truth)
    assert "same images in different orders" in warnings(named[::-1], labels)
    assert warnings(named[::-1], truth) == warnings(named, labels) == ""
    assert warnings(unnamed, labels) == ""


def test_a_tables_row_order_never_decides_the_pairing():
    found = [{"boxes": [box], "scores": [0.9]} for box in BOXES] + [{"boxes": [], "scores": []}]
    table = pd.DataFrame(BOXES, columns=["x1", "y1", "x2", "y2"]).assign(image=[0, 1])
    assert nms.evaluate(found, table[::-1], "greedy").f1 == 1
    with pytest.raises(nms.InputError, match="in no order"):
        nms.evaluate(found[:2], table.assign(image=["a", "b"])[::-1], "greedy")


@pytest.mark.parametrize(
    "items, words",
    [
        ([{"boxes": BOXES}, 7], "Item 1 of the list: its type is int"),
        ([{"bbox": BOXES}], "no \"boxes\", only 'bbox'"),
        (
            [{"boxes": BOXES, "scores": [1, 1]}, {"boxes": BOXES}],
            "Item 1 of the list has no scores",
        ),
        ([{"boxes": BOXES, "scores": [1]}], "Item 0 of the list: scores"),
    ],
)
def test_bad_items_are_named(items, words):
    with pytest.raises(nms.InputError, match=words):
        nms.read(items)
