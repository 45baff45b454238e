import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageColor

import nms_core as nms
from nms_core import samples, simulate
from nms_core.cli import main
from nms_core.figures import export
from nms_core.figures.palette import LIGHT, palette
from nms_core.figures.slides.slide import Slides
from nms_core.formats.scene import to_bytes
from nms_core.methods import METHODS, configure
from nms_core.trace import record

PAIR = [[0, 0, 100, 100], [25, 0, 125, 100]], [0.9, 0.8]
SCENE_PANEL = np.s_[201:735, 36:795]  # of a 1920 × 1080 slide


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def where(picture, colour):
    return np.argwhere((picture == ImageColor.getrgb(colour)).all(axis=2))


def traced(scene, method="greedy"):
    return record(scene.detections, configure(method, **scene.settings))


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_step_has_a_slide_of_its_own(method):
    scene = samples.load("dog")
    trace = traced(scene, method)
    slides = Slides(trace, scene, LIGHT, 0.5)
    stages = {step.stage: index for index, step in enumerate(trace.steps)}
    assert len({slides.draw(index).pixels().tobytes() for index in stages.values()}) == len(stages)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("boxes", "scores", "keywords"),
    [
        ([], [], {}),
        ([[5, 5, 5, 5]], [0], {}),
        ([[-9, -9, 0, 0]] * 3, [7, 7, 7], {"top_k": 2, "max_detections": 1}),
        ([[0.1, 0.1, 0.2, 0.2], [0, 0, 1e9, 1e-3]], [0.2, 0.1], {"score_threshold": 0.5}),
        (PAIR[0], [[0.9, 0], [0, 0]], {"class_aware": False, "objectness": [0, 1]}),
        (*PAIR, {"masks": [np.zeros((4, 4)), np.ones((4, 4))]}),
    ],
    ids=["empty", "point", "identical", "all too low", "table", "empty and full masks"],
)
def test_odd_scenes_draw(method, boxes, scores, keywords):
    given = {name: keywords.get(name) for name in ("masks", "objectness")}
    settings = configure(method, **{name: keywords[name] for name in keywords.keys() - given})
    trace = record(nms.Detections(boxes, scores, **given), settings)
    slides = Slides(trace, None, LIGHT, 0.25)
    first, *_, final = (slides.draw(at).pixels() for at in (0, 1, len(trace.steps) - 1))
    assert first != final


def test_boxes_and_masks_land_on_the_upright_photo():
    photo, file = Image.new("RGB", (200, 150), "#202020"), io.BytesIO()
    photo.paste("#00ff00", (20, 10, 100, 60))
    photo.save(file, "PNG")
    masks = np.zeros((1, 150, 200), bool)
    masks[0, 35:60, 20:100] = True
    scene = nms.Scene(
        nms.Detections([[20, 10, 100, 60]], [0.9], masks=masks), 200, 150, file.getvalue()
    )
    panel = pixels(export.render(traced(scene), "png", scene))[SCENE_PANEL]
    green, box = where(panel, "#00ff00"), where(panel, palette("dark").fates["kept"].colour)
    assert np.abs(green.min(axis=0)[1] - box.min(axis=0)[1]) < 10
    assert np.abs(green.max(axis=0)[1] - box.max(axis=0)[1]) < 10
    # The mask tints the lower half of the object, so the green ends half-way down the box.
    assert green[:, 0].max() == pytest.approx((green[:, 0].min() + box[:, 0].max()) / 2, abs=8)
    assert box[:, 0].max() < len(panel) / 2


@pytest.mark.parametrize("theme", export.THEMES)
def test_a_step_shows_fates_in_the_theme(theme):
    colours, trace = palette(theme), nms.explain(*PAIR)
    before, after = (pixels(export.render(trace, "png", step=n, theme=theme)) for n in (1, 2))
    assert after.shape == (1080, 1920, 3)
    assert tuple(after[0, 0]) == ImageColor.getrgb(colours.background)
    for fate in ("sentinel", "suppressed"):
        assert not len(where(before[SCENE_PANEL], colours.fates[fate].colour))
        assert len(where(after[SCENE_PANEL], colours.fates[fate].colour)) > 500


def test_users_text_stays_text():
    names = dict(enumerate(["$\\frac$", "<b>--></b>\x00", "x" * 5000]))
    detections = nms.Detections(PAIR[0], [[0.9, 0.5, 0.4], [0.8, 0.6, 0.3]], class_names=names)
    scene = nms.Scene(detections, 150, 100, title="$\\bad{$ </svg>", credit="<script>")
    trace = traced(scene, "darknet")
    for step in (2, 4, 6):
        svg = ElementTree.fromstring(export.render(trace, "svg", scene, step))
        assert not [tag for tag in svg.iter() if tag.tag.endswith(("}b", "}script"))]
        assert export.render(trace, "pdf", scene, step).startswith(b"%PDF")
    assert "Class $\\frac$" in "".join(
        ElementTree.fromstring(export.render(trace, "svg", scene, 2)).itertext()
    )


def test_threads_and_rcparams_change_nothing():
    scene = samples.load("horses")
    trace = traced(scene, "soft")

    def draw(step):
        return export.render(trace, "png", scene, step, export.THEMES[step % 2])

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(draw, range(1, 7)))
    with matplotlib.rc_context({"image.origin": "lower", "font.size": 30, "text.usetex": True}):
        assert together == [draw(step) for step in range(1, 7)]


def test_a_gif_has_a_frame_for_each_step_and_reports_progress():
    scene, calls = samples.load("horses"), []
    trace = traced(scene)
    gif = Image.open(
        io.BytesIO(export.render(trace, "gif", scene, progress=lambda *call: calls.append(call)))
    )
    count = len(trace.steps)
    assert (gif.n_frames, gif.size) == (count, (1280, 720))
    assert calls == [(done + 1, count) for done in range(count)]
    gif.seek(3)
    frame = np.asarray(gif.convert("RGB"), int)
    assert np.abs(frame - Slides(trace, scene, LIGHT, 1).draw(3).pixels()).mean() < 3
    assert tuple(frame[0, 0]) == (255, 255, 255)


def test_the_frame_limit_from_both_sides(tmp_path, capsys, monkeypatch):
    assert not export.left_out_of_gif(100)
    assert export.left_out_of_gif(101) == range(96, 97)
    monkeypatch.setattr(export, "MAX_FRAMES", 6)
    assert main(["export", "horses", "-o", str(tmp_path / "run.gif")]) == 0
    assert Image.open(tmp_path / "run.gif").n_frames == 6
    assert "steps 3 to 4 are left out" in capsys.readouterr().err


def test_five_thousand_masks_zoom_in_on_the_sentinel():
    scene = simulate.crowd(250, duplicates=19)
    panel = pixels(export.render(traced(scene), "png", scene, 50))[SCENE_PANEL]
    assert np.ptp(where(panel, LIGHT.fates["sentinel"].colour)[:, 0]) > 150


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"step": 0}, "steps 1 to 3"),
        ({"step": 4}, "steps 1 to 3"),
        ({"step": 1.5}, "steps 1 to 3"),
        ({"theme": "blue"}, "light, dark"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, keywords, message):
    (path := tmp_path / "old.svg").write_bytes(b"old")
    with pytest.raises(nms.InputError, match=message):
        export.save(nms.explain(*PAIR), path, **keywords)
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("SVG", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("html", b"<!doctype html")],
)
def test_the_command_saves_by_suffix(tmp_path, suffix, start):
    path = tmp_path / f"step.{suffix}"
    assert main(["export", "horses", "--method", "soft", "--step", "2", "-o", str(path)]) == 0
    assert path.read_bytes().startswith(start)


def test_the_command_draws_what_python_draws(tmp_path):
    scene, output = samples.load("dog"), tmp_path / "dog.png"
    (saved := tmp_path / "dog.json").write_bytes(to_bytes(scene, photo=False))
    settings = configure("darknet", iou_threshold=0.9, **scene.settings)
    expected = export.render(record(scene.detections, settings), "png", scene, 5, "dark")
    flags = ["--method", "darknet", "--iou-threshold", "0.9", "--step", "5", "--theme", "dark"]
    for source in ("dog", str(saved)):
        assert main(["export", source, *flags, "-o", str(output)]) == 0
        assert output.read_bytes() == expected


def test_the_command_picks_an_image_of_a_set(tmp_path):
    labelled, drawn = samples.LABELLED_SET, []
    for image in ("25", "0025.jpg", "750"):
        flags = ["--images", str(labelled.images), "--image", image, "-o", str(tmp_path / "a.png")]
        assert main(["export", str(labelled.candidates), *flags]) == 0
        drawn.append((tmp_path / "a.png").read_bytes())
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["horses", "-o", "a.jpg"], "must end in one of .svg"),
        (["zebras", "-o", "a.png"], "neither a file nor a sample"),
        (["horses", "-o", "a.png", "--step", "99"], "no step 99"),
        (["horses", "-o", "a.gif", "--step", "2"], "whole run"),
        (["horses", "-o", "a.png", "--sigma", "0.3"], "sigma"),
        (["horses", "-o", "nowhere/a.png"], "no folder"),
        ([str(samples.LABELLED_SET.candidates), "-o", "a.png"], "has 24 images"),
        ([str(samples.LABELLED_SET.candidates), "-o", "a.png", "--image", "7"], "no one image"),
    ],
)
def test_the_command_refuses_with_one_message(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    assert main(["export", *words]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_pyplot_is_never_imported():
    code = (
        "import sys, nms_core; from nms_core.figures.export import render;"
        "render(nms_core.explain([[0, 0, 1, 1]], [1]), 'pdf');"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
