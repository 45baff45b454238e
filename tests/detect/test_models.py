"""How models are opened and read. tests/real_tools compares them with Ultralytics itself."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import ClassVar

import numpy as np
import onnx
import pytest
from onnx import helper

from nms_core import InputError, suppress
from nms_core.data import Workspace
from nms_core.detect import BUILT_IN, GENERAL, detect, open_model, opening
from nms_core.formats import NamedFile
from tests.detect.graphs import BOX, CELLS, COLOUR, build, constant

# The photo is halved, and padded by 16 above.
PHOTO, CORNERS, CENTRED = (
    np.full((64, 128, 3), COLOUR, np.uint8),
    [12, 22, 28, 38],
    [20, 30, 16, 16],
)
NAMES = {0: "cat", 1: "dog"}
PROTOTYPES = np.ones((32, 16, 16))


def rows(first, count=300):
    table = np.zeros((count, len(first)))
    if count == CELLS:  # in a raw head, the background has boxes too
        table[:, :4] = 30
    table[0] = first
    return table


def found_by(path, **keywords):
    return open_model(path, **keywords).find(PHOTO, 0.001, False).detections


SEGMENT, POSE = [*CORNERS, 0.8, 1, *[0.5] * 32], [*CORNERS, 0.8, 1, *[0.5] * 51]
GRAPHS = {
    "end-to-end segment": ([rows(SEGMENT), PROTOTYPES], {"task": "segment", "end2end": True}),
    "segment with NMS": ([rows(SEGMENT, 10), PROTOTYPES], {"task": "segment", "args": {"nms": 1}}),
    "end-to-end pose": ([rows(POSE)], {"task": "pose", "end2end": True}),
    "end-to-end OBB": ([rows([*CENTRED, 0.8, 1, 0])], {"task": "obb", "end2end": True}),
    "raw segment": (
        [rows([*CENTRED, 0, 0.8, *[0.5] * 32], CELLS).T, PROTOTYPES],
        {"task": "segment"},
    ),
    "raw OBB": ([rows([*CENTRED, 0, 0.8, np.pi / 2], CELLS).T], {"task": "obb"}),
    "RT-DETR": (
        [rows([40 / 128, 28 / 64, 1 / 4, 1 / 2, 0.8, 1], 1)],
        {"task": "detect", "head": "RTDETRDecoder"},
    ),
    "older RT-DETR": ([rows([40 / 128, 28 / 64, 1 / 4, 1 / 2, 0, 0.8])], {"task": "detect"}),
}


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("case", GRAPHS)
def test_each_kind_of_graph_gives_its_one_box(case, declared, tmp_path):
    outputs, notes = GRAPHS[case]
    notes = notes | {"names": NAMES} if declared else {}
    found = found_by(constant(tmp_path / "a.onnx", *outputs, **notes))
    assert found.boxes == pytest.approx(np.array([BOX]), abs=1e-3)
    assert (found.labels.tolist(), found.scores.tolist()) == ([1], [pytest.approx(0.8)])
    assert (found.corners is not None) == ("OBB" in case)


def test_a_column_that_may_be_an_angle_or_a_class_is_asked_about(tmp_path):
    head = rows([*CENTRED, 0, 0.8, 0], CELLS)
    head[:, -1] = 0.7
    path = constant(tmp_path / "a.onnx", head.T)
    with pytest.raises(InputError, match="--head: yolov8-obb"):
        open_model(path)
    assert found_by(path, head="yolov8-obb").labels.tolist() == [1]


@pytest.mark.parametrize(
    ("outputs", "notes", "head", "cause"),
    [
        ([np.zeros(10)], {"task": "classify"}, None, "gives no boxes"),
        ([rows(POSE)], {"task": "pose", "end2end": True}, "yolov8", "declares that it is end"),
        ([np.zeros((100, 80)), np.zeros((100, 4))], {}, None, "one output"),
        ([rows(SEGMENT)], {"task": "segment", "end2end": True}, None, "prototypes"),
    ],
)
def test_a_graph_that_cannot_be_read_is_refused(outputs, notes, head, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        open_model(constant(tmp_path / "a.onnx", *outputs, **notes), head)


def test_an_upload_runs_but_can_reach_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build("a.onnx", "yolov8")
    assert len(found_by(NamedFile("a.onnx", (tmp_path / "a.onnx").read_bytes()))) == 3
    onnx.save(onnx.load("a.onnx"), "b.onnx", save_as_external_data=True, location="b.data")
    assert len(found_by(tmp_path / "b.onnx")) == 3
    split = onnx.load("b.onnx", load_external_data=False)
    nested = onnx.load("a.onnx")
    branches = {"then_branch": split.graph, "else_branch": split.graph}
    nested.graph.node.append(helper.make_node("If", ["line"], ["unused"], **branches))
    foreign = onnx.load("a.onnx")
    foreign.graph.node[0].domain = "com.microsoft"
    for model, cause in (split, "other files"), (nested, "other files"), (foreign, "standard"):
        with pytest.raises(InputError, match=cause):
            open_model(NamedFile("a.onnx", model.SerializeToString()))


def test_new_weights_beside_a_model_change_its_fingerprint(tmp_path):
    build(tmp_path / "a.onnx", "yolov8")
    path, weights = tmp_path / "b.onnx", tmp_path / "b.data"
    onnx.save(onnx.load(tmp_path / "a.onnx"), path, save_as_external_data=True, location="b.data")
    before = open_model(path).fingerprint
    weights.write_bytes(weights.read_bytes()[:-4] + np.float32(0.001).tobytes())
    assert open_model(path).fingerprint != before


def test_only_the_command_line_opens_a_pt_file(tmp_path):
    (tmp_path / "a.pt").write_bytes(b"PK\3\4")
    for source in tmp_path / "a.pt", NamedFile("a.pt", b"PK\3\4"):
        with pytest.raises(InputError, match="Export it to ONNX first"):
            open_model(source)


def test_the_built_in_detector_finds_the_people_of_a_sample():
    bundled = Workspace.bundled()
    photo = bundled.photos.find(bundled.candidates.images[0])
    found, recorded = detect(open_model(BUILT_IN), [photo]).candidates[0], bundled.candidates[0]
    best, expected = (
        suppress(one.boxes, one.scores, iou_threshold=0.3).boxes[0] for one in (found, recorded)
    )
    assert best == pytest.approx(expected, abs=8)
    assert len(found) == pytest.approx(len(recorded), rel=0.2)


def test_the_built_in_detector_finds_nothing_in_a_photo_smaller_than_its_window():
    assert not len(open_model(BUILT_IN).find(PHOTO[:20, :20], 0, False).detections)


class StandIn(BaseHTTPRequestHandler):
    asked: ClassVar[list[str]] = []
    body = b""

    def do_GET(self):
        self.asked.append(self.path)
        self.send_response(200 if self.body else 404)
        self.end_headers()
        self.wfile.write(self.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The general model, as a small graph on a server of our own."""
    build(tmp_path / "a.onnx", "yolox")
    data = (tmp_path / "a.onnx").read_bytes()
    model = replace(GENERAL, size=len(data), sha256=hashlib.sha256(data).hexdigest())
    monkeypatch.setattr(opening, "GENERAL", model)
    monkeypatch.setattr(opening, "COCO_NAMES", ("red", "green", "blue"))
    monkeypatch.setattr(StandIn, "body", data)
    monkeypatch.setattr(StandIn, "asked", [])
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NMS_EXPLORER_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield model
        server.shutdown()


def test_the_general_model_is_fetched_once_and_only_when_asked_for(hub):
    with pytest.raises(InputError, match="MB, Apache-2"):
        open_model(hub.name)
    assert not StandIn.asked
    assert list(hub.fetch())[-1] == 1
    assert not list(hub.fetch())
    assert StandIn.asked == [f"/opencv/object_detection_yolox/resolve/main/{hub.file_name}"]
    assert found_by(hub.name).scores == pytest.approx([0.8, 0.4, 0.2])  # it is fed RGB


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda body: body[:-1], "not kept"),
        (lambda body: body[::-1], "not kept"),
        (lambda body: b"", "could not be downloaded"),
    ],
)
def test_a_download_that_goes_wrong_keeps_nothing(hub, change, cause):
    StandIn.body = change(StandIn.body)
    with pytest.raises(InputError, match=cause):
        list(hub.fetch())
    assert not hub.path.exists()
