"""Rebuild the bundled photos, scenes and labelled set. README.md here says what it needs."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import sources
from detectors import View, detr, detr_class
from PIL import ExifTags, Image

from nms_core import samples
from nms_core.detect.people import PeopleDetector
from nms_core.formats.scene import to_bytes
from nms_core.model import Detections, GroundTruth, Scene
from nms_core.model.checks import Floats
from nms_core.simulate.parking import car_park

PLAIN = (View(),)
MIRRORED = (*PLAIN, View(mirrored=True))
TWO_SIZES = (*MIRRORED, View(560), View(560, mirrored=True))
FRAME_INTERVAL = 25
# Where people hide each other or stand behind the sign, DETR's boxes for these are visibly wrong.
REJECTED_FRAMES = (50, 75, 100, 125, 150, 475, 525, 725)
SCENE_FRAME = 750
TRUTH_PROBABILITY = 0.8

DARKNET = "Photo from Darknet, © 2018 Joseph Redmon, MIT licence."
DLIB = "Photo from dlib's examples, Davis E. King, public domain."


class Recipe(NamedTuple):
    source: Path
    credit: str
    classes: tuple[str, ...]
    views: tuple[View, ...]
    least_score: float
    table_threshold: float | None = None  # keep every class's score, and show with this threshold


def recipes(found: sources.Sources) -> dict[str, Recipe]:
    darknet, street = found.darknet_photos, found.dlib_examples / "mmod_cars_test_image.jpg"
    dog_classes = ("dog", "bicycle", "car", "truck", "motorcycle")
    street_classes = ("car", "truck", "bus", "person", "traffic light")
    return {
        "horses": Recipe(darknet / "horses.jpg", DARKNET, ("horse",), PLAIN, 0.17),
        "dog": Recipe(darknet / "dog.jpg", DARKNET, dog_classes, MIRRORED, 0.1, 0.16),
        "giraffe": Recipe(darknet / "giraffe.jpg", DARKNET, ("giraffe", "zebra"), TWO_SIZES, 0.05),
        "person": Recipe(
            darknet / "person.jpg", DARKNET, ("person", "dog", "horse"), TWO_SIZES, 0.05
        ),
        "cars": Recipe(street, DLIB, street_classes, TWO_SIZES, 0.2),
    }


def save_photo(photo: Image.Image, path: Path) -> Image.Image:
    """Save compactly, keeping the photographer's name, and return the pixels as saved."""
    exif = Image.Exif()
    for tag in {ExifTags.Base.Artist, ExifTags.Base.Copyright} & set(photo.getexif()):
        exif[tag] = photo.getexif()[tag].encode("latin-1")
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.convert("RGB").save(path, quality=85, optimize=True, exif=exif)
    return Image.open(path)


def save_scene(name: str, photo: Image.Image, detections: Detections, **fields: Any) -> None:
    title = samples.catalogue()[name].title
    scene = Scene(detections, *photo.size, title=title, sample=name, **fields)
    samples.scene_path(name).parent.mkdir(exist_ok=True)
    samples.scene_path(name).write_bytes(to_bytes(scene, photo=False))
    print(f"{name}: {len(detections)} candidates")


def best_first(boxes: Floats, scores: Floats) -> Any:
    """Row order by falling score. Ties go by position, since HOG's threads finish in any order."""
    return np.lexsort((*boxes.T, -scores))


def build_detr_sample(name: str, recipe: Recipe) -> None:
    photo = save_photo(Image.open(recipe.source), samples.photo_path(name))
    outputs = [detr(Image.open(recipe.source), view, "first") for view in recipe.views]
    boxes, probabilities = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    table = probabilities[:, [detr_class(each) for each in recipe.classes]]
    best = table.max(axis=1)
    rows = best_first(boxes, best)[: (best >= recipe.least_score).sum()]
    boxes, table, names = (
        boxes[rows].round(1),
        table[rows].round(3),
        dict(enumerate(recipe.classes)),
    )
    settings = {}
    if recipe.table_threshold is None:
        detections = Detections(boxes, table.max(axis=1), table.argmax(axis=1), class_names=names)
    else:
        # Darknet's region layer zeroes whatever does not pass its threshold, before its NMS.
        objectness = (1 - probabilities[rows, -1]).round(3)
        objectness[objectness <= recipe.table_threshold] = 0
        table[table < 0.01] = 0
        detections = Detections(boxes, table, objectness=objectness, class_names=names)
        settings["score_threshold"] = recipe.table_threshold
    credit = f"{recipe.credit} Candidates from the first decoder layer of DETR ResNet-50."
    save_scene(name, photo, detections, credit=credit, settings=settings)


def label_frame(photo: Image.Image) -> tuple[Detections, GroundTruth]:
    windows = PeopleDetector().find(np.asarray(photo), 0, False).detections
    boxes, scores = windows.boxes, windows.scores
    rows = best_first(boxes, scores)
    person = {"class_names": {1: "person"}}
    detections = Detections(boxes[rows].round(1), scores[rows].round(4), [1] * len(rows), **person)
    boxes, probabilities = detr(photo, View(), "last")
    people = boxes[probabilities[:, detr_class("person")] >= TRUTH_PROBABILITY].round(1)
    return detections, GroundTruth(people, [1] * len(people), **person)


def coco_rows(frame: int, boxes: Floats, field: str, values: Floats) -> list[dict[str, Any]]:
    corners_and_sizes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).round(1).tolist()
    return [
        {"image_id": frame, "category_id": 1, "bbox": box, field: value}
        for box, value in zip(corners_and_sizes, values.tolist(), strict=True)
    ]


def build_pedestrians(video: Path) -> None:
    labelled = samples.LABELLED_SET
    capture = cv2.VideoCapture(str(video))
    images, candidates, objects = [], [], []
    for frame in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))):
        _, pixels = capture.read()
        if frame % FRAME_INTERVAL or frame in REJECTED_FRAMES:
            continue
        path = labelled.images / f"{frame:04}.jpg"
        original = Image.fromarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
        photo = save_photo(original, path)
        found, truth = label_frame(photo)
        width, height = photo.size
        images.append({"id": frame, "file_name": path.name, "width": width, "height": height})
        candidates += coco_rows(frame, found.boxes, "score", found.scores)
        areas = (truth.boxes[:, 2:] - truth.boxes[:, :2]).prod(axis=1).round(1)
        objects += coco_rows(frame, truth.boxes, "area", areas)
        if frame == SCENE_FRAME:
            save_photo(original, samples.photo_path("pedestrians"))
            scene = photo, found, truth
    annotations = {
        "info": {"description": f"{labelled.title}. {labelled.credit}"},
        "images": images,
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [{"id": at, **row, "iscrowd": 0} for at, row in enumerate(objects, 1)],
    }
    for path, content in ((labelled.candidates, candidates), (labelled.truth, annotations)):
        path.write_text(json.dumps(content, separators=(",", ":")) + "\n", "utf-8")
    print(
        f"labelled set: {len(images)} frames, {len(candidates)} candidates, {len(objects)} people"
    )
    save_scene("pedestrians", *scene[:2], truth=scene[2], credit=labelled.credit)


def build_car_park() -> None:
    scene = replace(car_park(), sample="car-park")
    samples.photo_path("car-park").write_bytes(scene.photo or b"")
    samples.scene_path("car-park").write_bytes(to_bytes(scene, photo=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, help="a folder for the Debian packages (1 GB)")
    found = sources.fetch(parser.parse_args().downloads.resolve())
    build_pedestrians(found.video)
    build_car_park()
    for name, recipe in recipes(found).items():
        build_detr_sample(name, recipe)


if __name__ == "__main__":
    main()
