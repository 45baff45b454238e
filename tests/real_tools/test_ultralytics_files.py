"""Everything that Ultralytics writes reads back as the boxes that it held."""

import json
import shutil

import numpy as np
import pytest

from nms_core.formats import load, read
from tests.real_tools.conftest import SIDE

MODELS = ["yolo11n", "yolo11n-seg", "yolo11n-pose", "yolo11n-obb"]


@pytest.fixture(scope="module", params=MODELS)
def model(request, untrained):
    from ultralytics import YOLO

    return YOLO(untrained(request.param))


@pytest.fixture(scope="module")
def results(model, photos):
    found = model.predict(photos, imgsz=SIDE, conf=0.05, max_det=8, retina_masks=True)
    assert all(len(result) for result in found)
    return found


def with_tracks(result):
    """As the tracker hands them on: an id goes before the score and the class."""
    import torch

    tracked, key = result[:], "boxes" if result.obb is None else "obb"
    data = getattr(result, key).data
    ids = torch.arange(1, len(data) + 1)[:, None]
    tracked.update(**{key: torch.cat([data[:, :-2], ids, data[:, -2:]], dim=1)})
    return tracked


def assert_same(items, result, outlines=False, scored=True):
    held = result.boxes if result.obb is None else result.obb
    rows = list(range(len(held)))
    if result.obb is not None:
        np.testing.assert_allclose(items.corners, held.xyxyxyxy, atol=0.01)
    elif outlines and result.masks is not None:
        rows = [row for row in rows if len(result.masks.xy[row]) > 2]
        around = [[*result.masks.xy[row].min(0), *result.masks.xy[row].max(0)] for row in rows]
        np.testing.assert_allclose(items.boxes, around, atol=0.01)
        assert items.masks.sizes.tolist() == [list(result.orig_shape)] * len(rows)
    else:
        np.testing.assert_allclose(items.boxes, held.xyxy, atol=0.01)
    assert items.labels.tolist() == held.cls[rows].tolist()
    assert hasattr(items, "scores") == scored
    if scored:
        np.testing.assert_allclose(items.scores, held.conf[rows], atol=1e-5)


@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize("scored", [False, True])
def test_save_txt(results, photos, tmp_path, scored, tracked):
    for name, result in zip("abc", results, strict=True):
        (with_tracks(result) if tracked else result).save_txt(tmp_path / f"{name}.txt", scored)
    for items, result in zip(read(tmp_path, images=photos), results, strict=True):
        assert_same(items, result, outlines=True, scored=scored)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_to_csv_and_to_json(results, photos, tmp_path, suffix, normalize):
    written = [results[0], with_tracks(results[1]), results[2][:0]]
    for name, result in zip("abc", written, strict=True):
        text = getattr(result, f"to_{suffix}")(normalize=normalize)
        (tmp_path / f"{name}.{suffix}").write_text(text)
    dataset = read(tmp_path, images=photos)
    assert [image.id for image in dataset.images] == ["a", "b", "c"]
    assert_same(dataset[0], results[0])
    assert_same(dataset[1], results[1])
    assert not len(dataset[2])
    assert dataset.items.class_names.items() <= results[0].names.items()


def test_a_validated_set_with_its_caches_and_its_predictions(model, results, photos, tmp_path):
    shutil.copytree(photos, tmp_path / "set/images")
    row = {
        "detect": "0.5 0.5 0.4 0.4",
        "segment": "0.3 0.3 0.7 0.3 0.7 0.7 0.5 0.6 0.3 0.7",
        "obb": "0.3 0.5 0.5 0.3 0.7 0.5 0.5 0.7",
        "pose": "0.5 0.5 0.4 0.4" + " 0.5 0.5 2" * 17,
    }[model.task]
    (tmp_path / "set/labels").mkdir()
    for name in "abc":
        (tmp_path / f"set/labels/{name}.txt").write_text(f"1 {row}\n")
    keys = {"path": str(tmp_path / "set"), "train": "images", "val": "images"}
    keys |= {"names": [*model.names.values()]} | ({"kpt_shape": [17, 3]} if "2" in row else {})
    data = tmp_path / "set/data.yaml"
    data.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()))
    options = {"imgsz": SIDE, "max_det": 5, "plots": False, "workers": 0, "cache": "disk"}
    model.val(data=data, save_json=True, project=tmp_path, name="val", **options)

    assert (tmp_path / "set/labels.cache").exists()
    truth = load(tmp_path / "set").truth
    np.testing.assert_allclose(truth[0].boxes, [[96, 63.9, 224, 149.1]])
    assert (len(truth.items), truth.items.class_name(1)) == (3, "car")

    rows = json.loads((tmp_path / "val/predictions.json").read_text())
    found = read(tmp_path / "val/predictions.json")
    assert sorted(image.file_name for image in found.images) == ["a.png", "b.png", "c.png"]
    assert found.items.scores.tolist() == [row["score"] for row in rows]
    assert (found.items.masks is not None) == (model.task == "segment")
    if model.task == "obb":
        assert found.items.corners.reshape(-1, 8).tolist() == [row["poly"] for row in rows]
    else:
        assert found.items.boxes[:, :2].tolist() == [row["bbox"][:2] for row in rows]
