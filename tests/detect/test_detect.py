"""`detect`, on small graphs whose output shows what they were fed."""

import os
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save
from PIL import Image

from nms_core.cli import main
from nms_core.formats import read

SIDE, CELLS = 64, 84  # 8 × 8, 4 × 4 and 2 × 2 cells
COLOUR = (204, 102, 51)
# The photo is 128 × 64, so it is halved. Each family puts this box at (24, 12)-(56, 44) in it.
BOX = [24, 12, 56, 44]


def build(path, family, size=SIDE):
    """One box. Its three class scores are the input's three channels, at a pixel that only
    lies within the photo if the photo is placed as the family places it."""
    yolox = family == "yolox"
    rows = np.zeros((CELLS * (3 if family == "yolov5" else 1), 7 + (family != "yolov8")), "f")
    rows[:, :4] = 0 if yolox else 30
    rows[0, :4] = [2.5, 1.75, np.log(2), np.log(2)] if yolox else [20, 30, 16, 16]
    if family != "yolov8":
        rows[0, 4] = 1
    weights = np.zeros((3, *rows.shape), "f")
    weights[[0, 1, 2], 0, [-3, -2, -1]] = 1 / 255 if yolox else 1
    if family == "yolov8":
        rows, weights = rows.T, weights.transpose(0, 2, 1)
    constants = {
        "line": np.array(4 if yolox else 44),
        "column": np.array(10),
        "weights": weights.reshape(3, -1),
        "shape": np.array([1, *rows.shape]),
        "rows": rows,
    }
    nodes = [
        helper.make_node("Gather", ["images", "line"], ["strip"], axis=2),
        helper.make_node("Gather", ["strip", "column"], ["pixel"], axis=2),
        helper.make_node("MatMul", ["pixel", "weights"], ["flat"]),
        helper.make_node("Reshape", ["flat", "shape"], ["scores"]),
        helper.make_node("Add", ["scores", "rows"], ["output"]),
    ]
    graph = helper.make_graph(
        nodes,
        family,
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, size, size])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    notes = {"names": "{0: 'cat', 1: 'dog', 2: 'owl'}", "imgsz": f"[{SIDE}, {SIDE}]"}
    helper.set_model_props(model, notes)
    save(model, path)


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
        ("model.onnx photos --output out.json --score-threshold 25", "0 to 1"),
    ],
)
def test_bad_input_gets_one_message(folder, capsys, words, cause):
    assert main(["detect", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not (folder / "out.json").exists()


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
