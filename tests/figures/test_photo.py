import io

import numpy as np
import pytest
import shapely
from PIL import Image

from nms_core.figures.palette import ON_PHOTO
from nms_core.figures.photo import Layer, photo_figure
from nms_core.figures.tuning.crops import crop_around
from nms_core.formats import NamedFile, Photos
from nms_core.model import Detections, GroundTruth, ImageInfo, Scene
from nms_core.model.corners import corners_of_upright

SCENE = Scene(Detections([], []), 200, 100)


def drawn(shapes, **options):
    figure = photo_figure(SCENE, [Layer("<b>x</b>", shapes, ON_PHOTO.series(0), **options)])
    points = np.column_stack([figure.data[-1].x, figure.data[-1].y])
    rings = np.split(points, np.flatnonzero(np.isnan(points[:, 0])) + 1)[:-1]
    return figure, [shapely.Polygon(ring[:-1]) for ring in rings]


def test_boxes_are_traced_and_names_stay_text():
    names = ["<b>x</b>"] * 2
    figure, rings = drawn(GroundTruth([[0, 0, 10, 10], [20, 0, 30, 10]]), texts=names, tags=names)
    assert rings[1].equals(shapely.box(20, 0, 30, 10))
    line = figure.data[-1]
    shown = {line.name.removesuffix(" (2)"), *line.hovertext, figure.layout.annotations[0].text}
    assert shown == {"&lt;b&gt;x&lt;/b&gt;"}


def test_a_rotated_box_is_drawn_turned():
    corners = [[50, 10], [90, 50], [70, 70], [30, 30]]
    assert drawn(GroundTruth([corners]))[1][0].equals(shapely.Polygon(corners))


def test_each_piece_of_a_mask_is_outlined_at_the_scenes_scale():
    dense = np.zeros((2, 50, 100), bool)
    dense[0, :20, 10:30] = dense[0, 30:50, 60:100] = True
    figure, rings = drawn(GroundTruth([[20, 0, 200, 100], [0] * 4], masks=dense), texts="ab")
    assert sorted(ring.bounds for ring in rings) == [(20, 0, 60, 40), (120, 60, 200, 100)]
    assert set(figure.data[-1].hovertext) == {"a"}


@pytest.mark.parametrize("box", [(40, 20, 60, 40), (0, 0, 20, 20), (80, 30, 100, 50)])
def test_a_crop_shows_its_box_though_the_photo_is_larger_than_the_set_says(box):
    photo, data = Image.new("RGB", (200, 100)), io.BytesIO()
    photo.paste("white", tuple(2 * side for side in box))
    photo.save(data, "PNG")
    photos, image = Photos([NamedFile("a.png", data.getvalue())]), ImageInfo(1, "a.png", 100, 50)
    crop = crop_around(photos, image, corners_of_upright(np.array([box], float))[0])
    white = np.asarray(Image.open(io.BytesIO(crop))).min(axis=2) > 200
    assert white.mean() == pytest.approx(1 / 1.5**2, abs=0.04)
