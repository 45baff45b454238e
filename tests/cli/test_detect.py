"""The `detect` command."""

import json
import os
import sys

import numpy as np
import pytest
from PIL import Image

from nms_core.cli import main
from nms_core.detect.yolo import YoloModel
from nms_core.formats import read
from tests.detect.graphs import BOX, COLOUR, SIDE, build, constant


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (128, 64), COLOUR).save("photos/a.png")
    build("model.onnx", "yolov8")
    return tmp_path


def detect(*flags, output="out.json"):
    return main(["detect", "model.onnx", "photos", "--output", output, *flags])


@pytest.mark.parametrize(
    ("family", "size", "scores"),
    [
        ("yolov5", SIDE, [0.8, 0.4, 0.2]),
        ("yolov8", SIDE, [0.8, 0.4, 0.2]),
        ("yolov8", "any", [0.8, 0.4, 0.2]),
        ("yolox", SIDE, [0.2, 0.4, 0.8]),
    ],
)
def test_each_family_gets_its_own_preprocessing(folder, family, size, scores):
    build("model.onnx", family, size)
    assert detect() == 0
    found = read("out.json")
    assert [image.id for image in found.images] == ["a.png"]
    assert found.items.scores == pytest.approx(scores, abs=1e-5)
    assert found.items.boxes == pytest.approx(np.tile(BOX, (3, 1)), abs=1e-3)


def test_a_rotated_photo_is_turned_upright(folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (64, 128), COLOUR).save("photos/a.png", exif=exif)
    assert detect() == 0
    assert read("out.json").items.boxes[0].tolist() == BOX


@pytest.mark.parametrize(
    ("flags", "classes"), [(["--best-class"], ["cat"]), (["--score-threshold=.3"], ["cat", "dog"])]
)
def test_fewer_classes_can_be_saved_and_they_keep_their_names(folder, flags, classes):
    assert detect(*flags, output="out.csv") == 0
    items = read("out.csv").items
    assert [items.class_name(label) for label in items.labels] == classes


def test_a_damaged_photo_is_skipped_and_named(folder, capsys):
    (folder / "photos/b.jpg").write_bytes(b"not a photo")
    assert detect() == 0
    assert "b.jpg is damaged" in capsys.readouterr().err
    assert len(read("out.json")) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.onnx photos --output out.json", "missing.onnx"),
        ("photos/a.png photos --output out.json", "cannot be loaded as an ONNX model"),
        ("model.onnx model.onnx --output out.json", "no photos"),
        ("model.onnx photos --output out.txt", ".csv"),
        ("model.onnx photos --output nowhere/out.json", "cannot be written"),
        ("model.onnx photos --output out.json --input-size 32", "only takes"),
        ("model.onnx photos --output out.json --tile 8", "32 pixels or more"),
        ("model.onnx photos --output out.json --stride 0", "1 or more"),
        ("missing.pt photos --output out.json", "missing.pt cannot be opened"),
        ("yolox photos --output out.json", "has not been downloaded"),
        ("model.onnx photos --output out.json --score-threshold 25", "0 to 1"),
    ],
)
def test_bad_input_gets_one_message(folder, capsys, words, cause):
    assert main(["detect", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not (folder / "out.json").exists()


def test_an_interrupted_run_keeps_its_photos_and_the_next_goes_on(folder, capsys, monkeypatch):
    for shade in range(4):
        Image.new("RGB", (128, 64), (shade + 9, 9, 9)).save(f"photos/b{shade}.png")
    assert detect(output="whole.json") == 0
    (folder / "out.json").write_text("earlier", "utf-8")
    find, calls = YoloModel.find, []

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return find(*arguments)

    monkeypatch.setattr(YoloModel, "find", interrupted_once)
    assert detect() == 130
    assert "2 of 5 photos, which are in out.partial.json" in capsys.readouterr().err
    assert (folder / "out.json").read_text("utf-8") == "earlier"
    assert len(read("out.partial.json")) == 2
    assert detect() == 0
    assert len(calls) == 3 + 3
    assert (folder / "out.json").read_bytes() == (folder / "whole.json").read_bytes()
    assert sorted(os.listdir()) == ["model.onnx", "out.json", "photos", "whole.json"]


def test_rotated_boxes_and_sources_are_saved(folder):
    rows = np.zeros((6, 84))
    rows[:, 0] = [20, 30, 16, 8, 0.9, np.pi / 2]
    constant("model.onnx", rows, task="obb", names={0: "ship"})
    for output in "out.json", "out.csv":
        assert detect("--flip", output=output) == 0
        items = read(output).items
        assert items.corners.mean(axis=1) == pytest.approx(np.array([[40, 28], [88, 28]]))
        assert items.boxes[0] == pytest.approx([32, 12, 48, 44], abs=1e-3)
        assert [items.source_names[at] for at in items.sources] == ["whole", "whole flipped"]


@pytest.mark.parametrize("task", ["detect", "obb"])
def test_tune_takes_a_model_and_a_data_yaml_and_remembers_the_candidates(folder, capsys, task):
    """One photo has the object, and one has no label file and so none."""
    rows = np.zeros((7 if task == "obb" else 6, 84))
    rows[:6, :2] = np.transpose([[20, 30, 16, 16, 0, 0.9], [21, 30, 16, 16, 0, 0.8]])
    constant("model.onnx", rows, task=task, names={0: "cat", 1: "dog"})
    for part in "images", "labels":
        (folder / part / "val").mkdir(parents=True)
    (folder / "images/val/empty").mkdir()
    for name, shade in ("a", 10), ("empty/a", 200):
        Image.new("RGB", (128, 64), (shade, 0, 0)).save(f"images/val/{name}.png")
    corners = np.divide([24, 12, 56, 14, 52, 44, 24, 40], [128, 64] * 4)
    shape = corners if task == "obb" else np.divide([40, 28, 32, 32], [128, 64] * 2)
    (folder / "labels/val/a.txt").write_text(" ".join(map(str, [1, *shape])), "utf-8")
    (folder / "data.yaml").write_text("val: images/val\nnames: [cat, dog]", "utf-8")
    for remembered in False, True:
        assert main(["tune", "model.onnx", "--data", "data.yaml", "--json"]) == 0
        printed = capsys.readouterr()
        metrics = json.loads(printed.out)["metrics"]
        assert (metrics["recall"], metrics["precision"]) == (1, 0.5)
        assert ("Remembered 2 photos" in printed.err) == remembered


def test_the_missing_extra_is_named(folder, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert detect() == 2
    assert "[onnx]" in capsys.readouterr().err


@pytest.mark.skipif("YOLOX_NANO" not in os.environ, reason="set YOLOX_NANO to yolox_nano.onnx")
def test_a_real_model_gives_the_recorded_candidates(shared, tmp_path):
    output = tmp_path / "out.json"
    words = [os.environ["YOLOX_NANO"], shared / "coco/images", "--output", output]
    assert main(["detect", *map(str, words)]) == 0
    found, recorded = read(output), read(shared / "coco/candidates.json")
    ids = [image.id for image in recorded.images]
    for at, image in enumerate(found.images):
        theirs = recorded[ids.index(int(image.id.removesuffix(".jpg")))]
        assert found[at].boxes == pytest.approx(theirs.boxes, abs=0.02)
        assert found[at].scores == pytest.approx(theirs.scores, abs=2e-5)
