"""`detect` outside the model, against Ultralytics' own steps round the same ONNX file.

The graph only hands out a simulated head, so that the time is all outside it. Both sides take
scores from 0.001. Ultralytics goes on to run NMS and `detect` does not, so `suppress` is added to
our time. Neither side saves its results. Needs the real-tools group; without it, ours is timed
alone.
"""

import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

import nms_core as nms
from benchmarks.timing import US, Row, race, report
from nms_core.detect import DetectOptions, detect, find_media, open_model
from nms_core.paths import SAMPLE_DATA

SIDE, CELLS, CLASSES, PROTOTYPES = 640, 8400, 80, 32
OBJECTS, BOXES_EACH = 60, 18  # about 1,100 candidates, as on a COCO photo
LOWEST, IOU = 0.001, 0.7
PHOTOS = {"detect": 20, "segment": 3}


def simulated_outputs(task: str) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    boxes = random.uniform([0, 0, 8, 8], [SIDE, SIDE, 64, 64], (CELLS, 4))
    scores = random.uniform(0, LOWEST / 10, (CELLS, CLASSES))
    cells = random.permutation(CELLS)[: OBJECTS * BOXES_EACH].reshape(OBJECTS, -1)
    for own in cells:
        box = random.uniform([100, 180, 20, 20], [540, 460, 200, 200])
        boxes[own] = box + random.normal(0, 0.05, (BOXES_EACH, 4)) * box[[2, 3, 2, 3]]
        scores[own, random.integers(CLASSES)] = 10 ** random.uniform(-2.9, 0, BOXES_EACH)
    if task == "detect":
        return [np.hstack([boxes, scores]).T[None]]
    coefficients = np.abs(random.normal(size=(CELLS, PROTOTYPES)))
    blobs = random.normal(0.1, 1, (PROTOTYPES, 20, 20)).repeat(8, axis=1).repeat(8, axis=2)
    return [np.hstack([boxes, scores, coefficients]).T[None], blobs[None]]


def save_graph(path: Path, task: str) -> None:
    arrays = {f"output{at}": one.astype("f") for at, one in enumerate(simulated_outputs(task))}
    graph = helper.make_graph(
        [helper.make_node("Identity", [f"held {name}"], [name]) for name in arrays],
        task,
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, a.shape) for n, a in arrays.items()],
        [numpy_helper.from_array(array, f"held {name}") for name, array in arrays.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    names = {label: f"class {label}" for label in range(CLASSES)}
    notes = {"task": task, "names": names, "imgsz": [SIDE, SIDE], "stride": 32, "batch": 1}
    helper.set_model_props(model, {key: str(value) for key, value in notes.items()})
    onnx.save(model, path)


def kept(found: nms.Detections) -> nms.Result:
    return nms.suppress(found.boxes, found.scores, found.labels, iou_threshold=IOU)


def rows_for(folder: Path, task: str, size: tuple[int, int]) -> list[Row]:
    path, photos = folder / f"{task}.onnx", folder / f"{task} {size}"
    save_graph(path, task)
    photos.mkdir()
    count = PHOTOS[task]
    for source in sorted(SAMPLE_DATA.glob("pedestrians/images/*.jpg"))[:count]:
        Image.open(source).resize(size).save(photos / source.name, quality=90)
    rgb = np.asarray(Image.open(next(photos.iterdir())))
    model, options = open_model(path), DetectOptions(LOWEST, best_class=True)

    def from_files(_: object) -> list[nms.Result]:
        return [kept(one) for one in detect(model, find_media(photos), options).candidates]

    files = {US: from_files}
    pixels = {US: lambda _: kept(model.find(rgb, LOWEST, True).detections)}
    if find_spec("ultralytics"):
        from ultralytics import YOLO

        theirs, bgr = YOLO(path, task=task), rgb[..., ::-1].copy()
        settings = {"conf": LOWEST, "iou": IOU, "max_det": 30_000, "verbose": False}
        files["Ultralytics"] = lambda _: theirs.predict(photos, **settings)
        pixels["Ultralytics"] = lambda _: theirs.predict(bgr, **settings)
        scores = theirs.predict(bgr, **settings)[0].boxes.conf.tolist()
        ours = set(from_files(None)[0].scores.astype("f").round(6).tolist())
        # It drops the boxes whose masks are empty.
        assert len(scores) >= 0.95 * len(ours)
        assert np.abs(np.subtract.outer(scores, [*ours])).min(axis=1).max() < 2e-6
    work = f"{task}, {size[0]} × {size[1]}"
    rows = [Row(f"{work}, {count} JPEG files", race(files, seconds=2))]
    if task == "detect":
        rows.insert(0, Row(f"{work}, one decoded photo", race(pixels, seconds=2)))
    return rows


def main() -> None:
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    cases = ("detect", (640, 480)), ("detect", (1920, 1080)), ("segment", (640, 480))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["YOLO_CONFIG_DIR"] = folder
        report(row for case in cases for row in rows_for(Path(folder), *case))


if __name__ == "__main__":
    main()
