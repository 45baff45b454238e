"""`detect` gives what Ultralytics' own `predict` gives for the same model."""

import numpy as np
import pytest
from PIL import Image
from sahi.slicing import get_slice_bboxes
from ultralytics import RTDETR, YOLO

from nms_core import InputError
from nms_core.detect import DetectOptions, detect, find_media, open_model
from nms_core.detect.tiles import windows

LOWEST = 0.05
END_TO_END, WITH_NMS = {"nms": False}, {"nms": True, "conf": LOWEST}
EXPORTS = [
    ("yolo11n", {}),
    ("yolo11n", {"dynamic": True}),
    ("yolo11n", {"imgsz": (96, 160), "batch": 2}),
    ("yolo11n", WITH_NMS),
    ("yolo11n-seg", {}),
    ("yolo11n-seg", WITH_NMS),
    ("yolo11n-pose", {}),
    ("yolo11n-pose", WITH_NMS),
    ("yolo11n-obb", {}),
    ("yolo11n-obb", WITH_NMS),
    ("yolo26n", END_TO_END),
    ("yolo26n-seg", END_TO_END),
    ("yolo26n-pose", END_TO_END),
    ("yolo26n-obb", END_TO_END),
    ("yolo26n-obb", {}),
    ("rtdetr-l", {}),
]


def ours(path, photos):
    model = open_model(path, allow_pt=True)
    return detect(model, find_media(photos), DetectOptions(LOWEST, best_class=True)).candidates


def theirs(path, photos, batch=1, **arguments):
    """With its NMS turned off. A graph for batches needs full ones."""
    model = (RTDETR if "rtdetr" in str(path) else YOLO)(path)
    settings = {"conf": LOWEST, "iou": 1.0, "max_det": 30_000, "rect": False, "retina_masks": True}
    return [
        model.predict([Image.open(photo)] * batch, **settings, **arguments)[0]
        for photo in sorted(photos.iterdir())
    ]


def assert_same(found, result):
    if result.masks is not None:  # it drops boxes whose masks are empty
        found = found.take([found.masks.dense(row).any() for row in range(len(found))])
    rows = result.boxes if result.obb is None else result.obb
    assert len(rows) > 5
    if result.obb is None:
        expected = rows.xyxy.numpy()
        # Boxes that an untrained head turns inside out have no area for us.
        tolerance = 0.02
        proper = (expected[:, 2:] > expected[:, :2]).all(axis=1)
        shapes = found.boxes.clip(0, result.orig_shape[::-1] * 2)
    else:
        expected, proper = np.sort(rows.xyxyxyxy.numpy(), axis=1), np.ones(len(rows), bool)
        shapes = np.sort(found.corners, axis=1)
        # The letterbox scales x and y a little differently. We move the corners, which keeps the
        # overlaps that its NMS saw; it scales width and height, whatever the angle.
        tolerance = 0.003 * rows.xywhr[:, 2:4].max().item()
    assert len(found) == pytest.approx(len(rows), abs=0 if result.masks is None else 3)
    assert proper.sum() > 5
    for row in np.flatnonzero(proper):
        distances = np.abs(shapes - expected[row]).reshape(len(found), -1).max(axis=1)
        same = (distances < tolerance) & (found.labels == int(rows.cls[row]))
        same &= np.abs(found.scores - float(rows.conf[row])) < 1e-4
        assert same.any()
        if result.masks is not None:
            mask = result.masks.data[row].numpy().astype(bool)
            differing = [found.masks.dense(own) != mask for own in np.flatnonzero(same)]
            # Single precision can put a side that lies on a whole pixel one line further.
            assert min(min(one.any(axis=0).sum(), one.any(axis=1).sum()) for one in differing) <= 2


@pytest.mark.parametrize(("name", "arguments"), EXPORTS, ids=str)
def test_an_export_gives_the_library_s_own_result(name, arguments, exported, photos):
    path = exported(name, **arguments)
    sizes = {key: arguments[key] for key in ("imgsz", "batch") if key in arguments}
    found = ours(path, photos)
    assert found.items.class_names == YOLO(path).names
    for image, result in zip(found, theirs(path, photos, **{"imgsz": 128} | sizes), strict=True):
        assert_same(image, result)


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-seg", "yolo11n-obb", "yolo26n", "rtdetr-l"])
def test_a_pt_file_gives_the_library_s_own_result(name, untrained, photos):
    path = untrained(name)
    for image, result in zip(ours(path, photos), theirs(path, photos), strict=True):
        assert_same(image, result)


@pytest.mark.parametrize(("name", "arguments"), EXPORTS, ids=str)
def test_without_metadata_an_export_is_read_alike_or_refused(
    name, arguments, exported, photos, tmp_path
):
    import onnx

    path = exported(name, **arguments)
    graph = onnx.load(path)
    del graph.metadata_props[:]
    onnx.save(graph, tmp_path / "bare.onnx")
    declared = open_model(path)
    try:
        bare = open_model(tmp_path / "bare.onnx", input_size=declared.input_size)
    except InputError as error:
        assert "--head" in str(error)
    else:
        assert bare.layout == declared.layout


@pytest.mark.parametrize("size", [(1920, 1080), (641, 300), (1152, 640), (700, 2000)])
@pytest.mark.parametrize("overlap", [0, 0.2, 0.33])
def test_tiles_are_cut_as_sahi_cuts_them(size, overlap):
    _, *tiles = windows(size, (640, 512), overlap, flip=False)
    boxes = [[one.left, one.top, one.left + one.width, one.top + one.height] for one in tiles]
    assert boxes == get_slice_bboxes(*size[::-1], 512, 640, False, overlap, overlap)


def test_a_classifier_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = YOLO("yolo11n-cls.yaml").export(format="onnx", imgsz=32, simplify=False)
    with pytest.raises(InputError, match="'classify', which gives no boxes"):
        open_model(path)
