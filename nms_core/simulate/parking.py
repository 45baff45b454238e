"""A simulated car park from above, with rotated boxes: neighbours' upright boxes overlap."""

import io

import numpy as np
from PIL import Image, ImageDraw

from nms_core.model import Detections, GroundTruth, Scene
from nms_core.model.checks import Floats
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.model.errors import InputError

_LENGTH, _WIDTH, _BAY = 330, 50, 56  # of a lorry, and across its bay, in pixels
_PER_ROW, _MARGIN = 6, 50
_MOST_CARS, _MOST_DUPLICATES = 200, 10
_PAINTS = ("#e9ecef", "#9fb4c7", "#c9a66b", "#b65d54", "#7f9c83", "#d5d9dd", "#5f7896")
_SMOOTHING = 2
# The windscreen, and the gap behind the cab: both ends in lengths from the middle, then the width.
_DARK_PARTS = ((0.43, 0.47, 0.82), (0.32, 0.35, 1.0))


def _painted(cars: Floats, size: tuple[int, int], rng: np.random.Generator) -> bytes:
    picture = Image.new("RGB", (size[0] * _SMOOTHING, size[1] * _SMOOTHING), "#4a4e54")
    pen = ImageDraw.Draw(picture)

    def part(
        car: Floats, along: float, across: float, length: float, width: float, ink: str
    ) -> None:
        x, y, _, _, angle = car
        cos, sin = np.cos(angle), np.sin(angle)
        box = x + along * cos - across * sin, y + along * sin + across * cos, length, width, angle
        pen.polygon((corners_of_cxcywhr([box]) * _SMOOTHING).ravel().tolist(), ink)

    for car in cars:
        for side in (-0.5, 0.5):
            part(car, 0, side * _BAY, 1.1 * _LENGTH, 1.5, "#9a9ea3")
    for car in cars:
        length, width = car[2:4]
        paint = str(rng.choice(_PAINTS))
        part(car, 0, 0, length - 8, width, paint)
        part(car, 0, 0, length, width - 10, paint)
        for back, front, across in _DARK_PARTS:
            part(
                car,
                (back + front) / 2 * length,
                0,
                (front - back) * length,
                across * width,
                "#26303a",
            )
    file = io.BytesIO()
    picture.reduce(_SMOOTHING).save(file, "JPEG", quality=88)
    return file.getvalue()


def car_park(cars: int = 6, angle: float = 45, duplicates: int = 1, seed: int = 0) -> Scene:
    """Lorries in bays that slant by `angle` degrees, each with 1 + `duplicates` candidates."""
    if not (1 <= cars <= _MOST_CARS and 0 <= duplicates <= _MOST_DUPLICATES and 20 <= angle <= 90):
        raise InputError(
            f"A car park has 1 to {_MOST_CARS} cars, 0 to {_MOST_DUPLICATES} duplicates of each,"
            " and an angle of 20 to 90 degrees."
        )
    rng, turn = np.random.default_rng(seed), np.radians(angle)
    per_row = max(_PER_ROW, round((2 * cars) ** 0.5))
    row, bay = np.divmod(np.arange(cars), per_row)
    pitch = _BAY / np.sin(turn), _LENGTH * np.sin(turn) + _WIDTH * np.cos(turn) + _MARGIN
    sizes = (_LENGTH, _WIDTH) * rng.uniform(0.98, 1, (cars, 2))
    parked = np.column_stack([bay * pitch[0], row * pitch[1], sizes, np.full(cars, -turn)])
    parked[:, :2] += _MARGIN - corners_of_cxcywhr(parked).min(axis=(0, 1))
    truth = GroundTruth(corners_of_cxcywhr(parked).round(1), class_names={0: "lorry"})
    width, height = (truth.boxes[:, 2:].max(axis=0) + _MARGIN).astype(int).tolist()

    duplicate = np.tile(np.arange(1 + duplicates) > 0, cars)
    errors = rng.uniform(0.5, 1, (len(duplicate), 5)) * rng.choice([-1, 1], (len(duplicate), 5))
    errors *= np.where(duplicate, 1, 0.2)[:, None] * (5, 5, 20, 4, np.radians(3))
    found = corners_of_cxcywhr(np.repeat(parked, 1 + duplicates, axis=0) + errors).round(1)
    scores = (rng.uniform(0.8, 0.98, len(found)) - 0.3 * duplicate).round(2)
    order = np.argsort(-scores, kind="stable")
    return Scene(
        Detections(found[order], scores[order], class_names=truth.class_names),
        width,
        height,
        photo=_painted(parked, (width, height), rng),
        truth=truth,
        title="Simulated car park",
        credit="Simulated: no real photo or detector.",
    )
