"""Small files of kinds that people really have, each with its right answer."""

from pathlib import Path

import numpy as np
import pytest

import nms_core as nms
from nms_core.cli import main
from nms_core.formats import UnclearReading, load, read
from tests.formats.examples import class_names

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    ("name", "options", "count", "label", "score", "box"),
    [
        ("dota.txt", {}, 2, "ship", None, [100, 50, 200, 80]),
        (
            "score_second.txt",
            {"columns": "class,score,cx,cy,w,h"},
            3,
            "3",
            0.9,
            [0.4, 0.3, 0.6, 0.7],
        ),
        ("pose_large_person.txt", {"image_size": (640, 480)}, 1, "0", 0.9, [200, 40, 520, 470]),
        ("pose_declared", {}, 1, "tool", None, [0.4, 0.4, 0.6, 0.6]),
        ("tracked.txt", {}, 2, "0", 0.91, [0.4, 0.4, 0.6, 0.6]),
        ("labelme_group.json", {}, 1, "person", None, [10, 10, 90, 90]),
        ("labelme_oriented.json", {}, 1, "ship", None, [10, 10, 55, 40]),
        ("label_studio.json", {}, 1, "car", None, [64, 96, 256, 288]),
        ("labels_cache", {}, 1, "0", None, [0.4, 0.4, 0.6, 0.6]),
        ("box_as_object.json", {}, 1, "cat", 0.9, [10, 20, 110, 220]),
        ("box_as_object.csv", {}, 1, "bus", 0.87, [20.5, 200, 800, 750.5]),
        ("cvat.xml", {}, 1, "car", None, [10, 20, 110, 220]),
        ("kitti.txt", {}, 1, "Car", None, [100, 120, 200, 180]),
        ("crowdhuman.odgt", {}, 2, "person", None, [10, 20, 110, 220]),
        ("trailing_difficult.txt", {"box_format": "xyxy"}, 2, "book", None, [10, 20, 110, 220]),
    ],
)
def test_first_box(name, options, count, label, score, box):
    loaded = load(CASES / name, **options)
    items = loaded.dataset.items
    assert (len(items), class_names(loaded.dataset)[0]) == (count, label)
    assert getattr(items, "scores", [None])[0] == score
    np.testing.assert_allclose(items.boxes[0], box, atol=1e-3)
    assert len(loaded.readings) == 1


@pytest.mark.parametrize(
    ("folder", "candidates", "truth"),
    [
        ("numeric_names", "predictions.json", "truth.json"),
        ("mot_distractor", "det.txt", "gt.txt"),
        ("voc_difficult", "cand.csv", "a.xml"),
        ("repeated_class_name", "candidates.csv", "_annotations.coco.json"),
    ],
)
def test_perfect_candidates_score_perfectly(folder, candidates, truth):
    metrics = nms.evaluate(CASES / folder / candidates, CASES / folder / truth, "greedy")
    assert (metrics.precision, metrics.recall) == (1, 1)


@pytest.mark.parametrize("name", ["coco_splits", "crowdhuman.odgt", "frame_index.csv"])
def test_two_images_stay_two(name):
    assert read(CASES / name).offsets.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "options"), [("dota.txt", {}), ("trailing_difficult.txt", {"box_format": "xyxy"})]
)
def test_the_difficult_object_is_ignored(name, options):
    assert read(CASES / name, **options).items.ignored.tolist() == [False, True]


def test_a_score_in_second_place_is_asked_about():
    with pytest.raises(UnclearReading, match="--columns class,score,cx,cy,w,h"):
        read(CASES / "score_second.txt")


@pytest.mark.parametrize(
    ("command", "name", "images"),
    [("run", "frame_index.csv", ["0", "1"]), ("convert", "coco_file_names.json", ["street.jpg"])],
)
def test_the_printed_images(command, name, images, capsys):
    assert main([command, str(CASES / name)]) == 0
    assert [row.split(",")[0] for row in capsys.readouterr().out.splitlines()] == ["image", *images]
