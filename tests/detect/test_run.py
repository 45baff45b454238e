"""Tiles, flips, masks, video and the memory, with a model that finds bright pixels."""

import io
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from nms_core import InputError
from nms_core.detect import DetectionRun, DetectOptions, Memory, detect, find_media, memory
from nms_core.detect.labelled_folder import read_split
from nms_core.detect.masks import Patch
from nms_core.detect.model import Found
from nms_core.detect.photos import pixels_of
from nms_core.formats import NamedFile
from nms_core.formats.common.photos import open_photo
from nms_core.model import Detections, Masks


class Bright:
    title = description = fingerprint = "bright"
    rotated = removes_duplicates = False

    def __init__(self):
        self.class_names, self.calls = {0: "spot"}, 0

    def find(self, pixels, score_threshold, best_class):
        self.calls += 1
        mask = pixels[..., 0] > 128
        if not mask.any():
            return Found(Detections([], []), iter([]))
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        patch = Patch(left, top, mask[top : top + height, left : left + width].T)
        return Found(Detections([[left, top, left + width, top + height]], [0.5]), iter([patch]))


def photo(mask, name="a.png"):
    stream = io.BytesIO()
    Image.fromarray(mask).save(stream, "PNG")
    return NamedFile(name, stream.getvalue())


def spot(left):
    mask = np.zeros((80, 160), bool)
    mask[10:30, left : left + 20] = np.tri(20, dtype=bool)
    return mask


def test_tiles_and_flips_come_back_in_the_photo_s_pixels():
    options = DetectOptions(tile=(64, 64), tile_overlap=0.25, flip=True)
    found = detect(Bright(), [photo(spot(100))], options).candidates[0]
    boxes = dict(zip(map(found.source_names.get, found.sources), found.boxes.tolist(), strict=True))
    seen = {
        "whole": [100, 10, 120, 30],
        "tile 1-2": [100, 10, 112, 30],
        "tile 1-3": [100, 10, 120, 30],
        "tile 2-2": [100, 16, 112, 30],
        "tile 2-3": [100, 16, 120, 30],
    }
    assert boxes == seen | {f"{name} flipped": box for name, box in seen.items()}
    assert len(found.source_names) == 14
    for row, (left, top, right, bottom) in enumerate(found.boxes.astype(int)):
        expected = np.zeros((80, 160), bool)
        expected[top:bottom, left:right] = spot(100)[top:bottom, left:right]
        assert np.array_equal(found.masks.dense(row), expected)


@given(arrays(bool, st.tuples(st.integers(0, 4), st.integers(0, 4))), st.data())
def test_a_patch_has_the_runs_of_its_whole_mask(part, data):
    top, left = (data.draw(st.integers(0, 4 - side)) for side in part.shape)
    whole = np.zeros((4, 4), bool)
    whole[top : top + part.shape[0], left : left + part.shape[1]] = part
    expected = Masks.from_dense(whole[None]).runs
    assert Patch(left, top, part.T).runs((4, 4)).tolist() == expected.tolist()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_has_the_pixels_that_the_app_shows(mode, orientation):
    stream, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    colours = Image.fromarray(np.uint8(spot(10)[..., None] * [250, 90, 20]))
    colours.convert(mode).save(stream, "JPEG", exif=exif)
    file = NamedFile("a.jpg", stream.getvalue())
    assert np.abs(pixels_of(file) - np.array(open_photo(file), int)).max() <= 2
    with pytest.raises(InputError, match="damaged"):
        pixels_of(NamedFile("a.jpg", file.data[:-60]))


def test_a_stopped_run_goes_on_where_it_was():
    model, files = Bright(), [photo(spot(left), f"{left}.png") for left in range(5)]
    run = DetectionRun(model, [NamedFile("bad.png", b""), *files])
    assert [step.done for step in islice(run, 3)] == [1, 2, 3]
    assert (len(run.result().candidates), run.finished) == (2, False)
    assert [step[:2] for step in run] == [(4, 6), (5, 6), (6, 6)]
    assert run.result().candidates.items.boxes[:, 0].tolist() == [0, 1, 2, 3, 4]
    assert (model.calls, run.finished, len(run.result().skipped)) == (5, True, 1)


def test_a_second_photo_of_one_name_is_not_passed_over_in_silence():
    (skipped,) = detect(Bright(), [photo(spot(1)), photo(spot(2))]).skipped
    assert "a.png has the name of an earlier file" in skipped


def test_only_the_same_photo_model_and_options_are_remembered(tmp_path):
    model, kept = Bright(), Memory(tmp_path)

    def calls_for(left, **options):
        model.calls = 0
        found = detect(model, [photo(spot(left))], DetectOptions(**options), kept).candidates
        assert np.array_equal(found.items.masks.dense(0), spot(left))
        return model.calls

    assert [calls_for(1), calls_for(1), calls_for(2), calls_for(1, flip=True)] == [1, 0, 1, 2]
    for length in 0, 3, 300:
        for file in tmp_path.iterdir():
            file.write_bytes(file.read_bytes()[:length])
        assert [calls_for(1), calls_for(1)] == [1, 0]
    model.fingerprint = "retrained"
    assert calls_for(1) == 1


def test_the_shared_memory_stays_within_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("NMS_EXPLORER_CACHE", str(tmp_path))
    monkeypatch.setattr(memory, "MOST_BYTES", 25_000)
    for key in "abc":
        Memory.shared().keep(key, {"numbers": np.zeros(10_000, np.uint8)})
    assert len([*Memory.shared().folder.iterdir()]) == 2


@pytest.fixture
def video(tmp_path):
    """The spot is 8 pixels further right in each of ten frames."""
    path = tmp_path / "clip.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 10, (160, 80))
    for frame in range(10):
        writer.write(np.uint8(spot(8 * frame)[..., None] * [0, 0, 255]))
    writer.release()
    return path


@pytest.mark.parametrize("uploaded", [False, True])
def test_a_video_is_one_sequence_whose_frames_are_photos(video, uploaded):
    files = find_media(NamedFile(video.name, video.read_bytes()) if uploaded else video)
    run = DetectionRun(Bright(), files, DetectOptions(stride=4))
    assert [step[:2] for step in run] == [(1, 3), (2, 3), (3, 3)]
    candidates, photos, _ = run.result()
    assert [(one.id, one.file_name, one.group) for one in candidates.images] == [
        (number, f"clip_{number}.jpg", "clip.mp4") for number in (1, 5, 9)
    ]
    assert candidates.items.boxes[:, 0] == pytest.approx([0, 32, 64], abs=2)
    shown = detect(Bright(), [photos.find(image) for image in candidates.images]).candidates
    assert shown.items.boxes[:, 0] == pytest.approx([0, 32, 64], abs=2)


def test_a_playlist_under_a_video_s_name_is_not_followed(video):
    playlist = video.with_name("list.mp4")
    playlist.write_text("ffconcat version 1.0\nfile clip.mp4\n", "utf-8")
    with pytest.raises(InputError, match=r"list\.mp4 is damaged"):
        detect(Bright(), find_media(playlist))


@pytest.mark.parametrize(
    "entries",
    [
        "val: valid/images",
        "val: ../valid/images",
        "path: /moved/away\nval: [valid/images]",
        "path: valid\nval: images",
        "val: list.txt",
    ],
)
def test_a_data_yaml_names_photos_and_their_labels(entries, tmp_path):
    files = {
        "valid/images/a.png": "",
        "valid/images/more/a.png": "",
        "valid/labels/more/a.txt": "0 0.5 0.5 0.2 0.2",
        "list.txt": "./valid/images/a.png\n./valid/images/more/a.png\n",
        "data.yaml": entries,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    photos, labels = read_split(tmp_path / "data.yaml")
    assert len(photos) == 2
    assert labels == [NamedFile("a.txt", b""), NamedFile("more/a.txt", b"0 0.5 0.5 0.2 0.2")]
    with pytest.raises(InputError, match="no photos under test"):
        read_split(tmp_path / "data.yaml", "test")
