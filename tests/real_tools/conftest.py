"""Tests against Ultralytics, torchvision, supervision, SAHI and ensemble-boxes themselves.

None is a dependency of the product, so these tests are collected only where Ultralytics is
installed. `.ci/run real_tools` builds such an environment. Nothing is downloaded: models are
built from their YAML, untrained.
"""

import os
import shutil
import tempfile
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image, ImageOps

from nms_core.paths import SAMPLE_DATA

SIDE = 128
GREY = (114, 114, 114)
CLASS_NAMES = {0: "person", 1: "car", 2: "dog"}

if find_spec("ultralytics"):
    _settings = tempfile.TemporaryDirectory()
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=_settings.name,
    )
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder of three photos: wide, tall and square."""
    folder = tmp_path_factory.mktemp("real_tools") / "images"
    folder.mkdir()
    photo = Image.open(next(SAMPLE_DATA.rglob("horses.jpg"))).convert("RGB")
    for name, size in {"a": (320, 213), "b": (150, 250), "c": (200, 200)}.items():
        photo.resize(size).save(folder / f"{name}.png")
    return folder


def _enliven(network, photos):
    """Untrained, every cell says the same. Fit the batch norms, so that scores and boxes vary."""
    import torch

    pixels = [
        fitted
        for photo in map(Image.open, sorted(photos.iterdir()))
        for fitted in (photo.resize((SIDE, SIDE)), ImageOps.pad(photo, (SIDE, SIDE), color=GREY))
    ]
    batch = torch.tensor(np.stack(pixels)).permute(0, 3, 1, 2) / 255
    # Without variety, the tests' photos would be outliers, whose scores all tie at 1.
    batch = torch.cat([batch, batch.roll(7, 2), batch.mT, torch.rand_like(batch)])
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.fill_(0.25)  # keeps the activations nearly linear, and so tame
    with torch.no_grad():
        for name, values in network.model[-1].named_parameters():
            if name.endswith(".2.weight") and values.ndim == 4:  # each branch's last layer
                values.normal_(0, 0.1 if len(values) == 4 else 0.3)
            elif name.endswith(".2.bias") and "cv3" in name:  # of the class scores
                values.fill_(-2.5)
            elif name.endswith(".2.bias") and "cv2" in name:  # of the distances to a box's sides
                values.fill_(4)
        network.train()(batch)
    network.eval()


@pytest.fixture(scope="session")
def untrained(photos):
    """Gives the path of a .pt file for a name such as "yolo11n-seg", with three classes."""

    @cache
    def build(name):
        import torch
        from ultralytics import RTDETR, YOLO

        torch.manual_seed(0)
        model = (RTDETR if name.startswith("rtdetr") else YOLO)(f"{name}.yaml")
        network = type(model.model)(model.model.yaml, nc=len(CLASS_NAMES), verbose=False)
        network.names, network.task = CLASS_NAMES, model.task
        _enliven(network, photos)
        path = photos.parent / f"{name}.pt"
        torch.save({"model": network, "train_args": {"imgsz": SIDE, "task": model.task}}, path)
        return path

    return build


@pytest.fixture(scope="session")
def exported(untrained, tmp_path_factory):
    """Gives the path of an ONNX file for a model's name and the arguments of its export."""

    @cache
    def export(name, **arguments):
        from ultralytics import YOLO

        copy = shutil.copy(untrained(name), tmp_path_factory.mktemp("export"))
        return YOLO(copy).export(format="onnx", simplify=False, **{"imgsz": SIDE, **arguments})

    return export
