"""From a model and a data.yaml to code, whose results have the counts that `tune` promised."""

import json
import shutil

import pytest
from ultralytics import YOLO

import nms_core as nms
from nms_core.cli import main


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-pose", "yolo11n-obb", "yolo11n-seg"])
def test_the_exported_code_gets_what_was_promised(name, untrained, photos, tmp_path, capsys):
    path, images = untrained(name), shutil.copytree(photos, tmp_path / "images")
    for result in YOLO(path).predict(images, conf=0.01, iou=0.2, max_det=8, rect=False):
        result.save_txt(tmp_path / "labels" / result.path.replace("png", "txt").rpartition("/")[2])
    shape = "\nkpt_shape: [17, 3]" if "pose" in name else ""
    (tmp_path / "data.yaml").write_text(f"val: images\nnames: [person, car, dog]{shape}", "utf-8")
    command = ["tune", str(path), "--data", str(tmp_path / "data.yaml"), "--export", "ultralytics"]
    assert main([*command, "--json"]) == 0
    promised = json.loads(capsys.readouterr().out)["metrics"]
    assert main([*command, "--code", "ultralytics"]) == 0
    code, module = capsys.readouterr().out, {}
    exec(code.replace("your_model.pt", str(path)).replace("your_images", str(images)), module)
    assert sum(map(len, module["results"])) == promised["kept"] > 0
    truth = nms.read([tmp_path / "labels", tmp_path / "data.yaml"], images=images)
    real = nms.evaluate(module["results"], truth, "none")
    assert real.hits == promised["hits"] > 0
