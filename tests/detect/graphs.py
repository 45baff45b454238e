"""Small ONNX graphs whose output shows what they were fed."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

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
    notes = {"names": "{0: 'cat', 1: 'dog', 2: 'owl'}", "imgsz": f"[{SIDE}, {SIDE}]"}
    _save(path, nodes, constants, ["output"], size, notes)


def _save(path, nodes, constants, outputs, size, notes):
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, size, size])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, {key: str(value) for key, value in notes.items()})
    save(model, path)


def constant(path, *outputs, **notes):
    """A graph that gives these arrays, whatever it is fed. `notes` are its metadata."""
    constants = {f"in{at}": np.array([one], "f") for at, one in enumerate(outputs)}
    nodes = [helper.make_node("Identity", [name], [f"{name} out"]) for name in constants]
    _save(path, nodes, constants, [f"{name} out" for name in constants], SIDE, notes)
    return path
