"""The bundled samples: real photos with boxes from before NMS."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nms_core.formats.scene import from_bytes
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.paths import SAMPLE_DATA


class Sample(NamedTuple):
    name: str
    title: str
    description: str
    photo: str | None = None  # the sample whose photo this one shares


class LabelledSet(NamedTuple):
    title: str
    credit: str
    candidates: Path  # COCO results
    truth: Path  # COCO annotations
    images: Path


OPENING = "six"
_SAMPLES = (
    Sample(
        "six",
        "Three objects",
        "Six candidates for three objects: which should stay?",
        photo="person",
    ),
    Sample("horses", "Horses", "One class and few candidates: small enough to follow by hand."),
    Sample(
        "dog",
        "Dog, bicycle and truck",
        "A score for each class, and objectness. Is that a car or a truck?",
    ),
    Sample("giraffe", "Giraffe and zebra", "Two animals of different classes whose boxes overlap."),
    Sample("person", "Person, dog and horse", "Three separate objects, each found several times."),
    Sample("cars", "City street", "A row of cars that hide each other, among people and lights."),
    Sample(
        "pedestrians",
        "Pedestrians",
        "A sliding-window detector's piles of boxes, with model-labelled ground truth.",
    ),
    Sample("car-park", "Simulated car park", "Rotated boxes, where upright ones would overlap."),
)
_WITHOUT_PHOTO = ("kite",)  # on no menu, but saved links name them
PETS_CREDIT = "Frames from PETS 2009, © University of Reading, by way of OpenCV's sample video."
LABELLED_SET = LabelledSet(
    "Pedestrians",
    f"{PETS_CREDIT} Candidates from OpenCV's HOG people detector, scored 1 − exp(−SVM margin)."
    " Ground truth model-labelled by DETR ResNet-50.",
    SAMPLE_DATA / "pedestrians" / "candidates.json",
    SAMPLE_DATA / "pedestrians" / "ground_truth.json",
    SAMPLE_DATA / "pedestrians" / "images",
)


def catalogue() -> dict[str, Sample]:
    """Every sample by name, in the order of the menu."""
    return {sample.name: sample for sample in _SAMPLES}


def exists(name: str) -> bool:
    return name in catalogue() or name in _WITHOUT_PHOTO


def _known(name: str) -> str:
    # Names arrive in links and scene files, so only listed ones may become paths.
    if not exists(name):
        raise InputError(f"There is no sample {name!r}. The samples are {', '.join(catalogue())}.")
    return name


def photo_path(name: str) -> Path:
    return SAMPLE_DATA / "photos" / f"{catalogue()[name].photo or name}.jpg"


def scene_path(name: str) -> Path:
    return SAMPLE_DATA / "scenes" / f"{_known(name)}.json"


@cache
def photo(name: str) -> bytes:
    return photo_path(name).read_bytes()


def load(name: str) -> Scene:
    """A sample with its photo. Its rows go by falling score."""
    path = scene_path(name)
    scene = from_bytes(path.read_bytes(), name=path.name)
    return scene if name in _WITHOUT_PHOTO else replace(scene, photo=photo(name))
