"""Several files, folders and zips, with their photos and class names."""

import io

import numpy as np
import pytest
from PIL import Image

from nms_core import Detections, GroundTruth, InputError
from nms_core.formats import NamedFile, find_photos, load, read
from nms_core.formats.common.photos import upright
from nms_core.model import ImageInfo
from tests.formats import examples
from tests.formats.examples import BOXES, YOLO, class_names, named, opened, photo, zipped

PROJECT = {
    "data.yaml": "path: /somewhere\nnames:\n  0: cat\n  1: no\n",
    "README.txt": "Some words.",
    "images/a.JPG": photo(),
    "images/b.png": photo(format="PNG"),
    "labels/a.txt": YOLO,
    "labels/b.txt": "",
    "predictions/a.txt": YOLO.replace("\n", " 0.5\n"),
    "__MACOSX/labels/._a.txt": b"\0\5",
}


@pytest.fixture(params=["folder", "zip", "uploads"])
def project(request, tmp_path):
    if request.param == "uploads":
        return [named(name, content) for name, content in PROJECT.items()]
    if request.param == "zip":
        return NamedFile("set.zip", zipped(PROJECT))
    for name, content in PROJECT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_bytes(named(name, content).data)
    return tmp_path


def test_a_yolo_project_opens_whole(project):
    shares = []
    loaded = load(project, progress=lambda share, text: shares.append(share))
    for dataset in (loaded.candidates, loaded.truth):
        np.testing.assert_allclose(dataset.items.boxes, BOXES)
        assert class_names(dataset) == ["cat", "no"]
    assert [image.id for image in loaded.truth.images] == ["a", "b"]
    assert loaded.photos.find(loaded.truth.images[1]).name.endswith("b.png")
    assert "README.txt" in loaded.notices[0]
    assert shares == sorted(shares) and shares[-1] == 1


def test_kind_picks_or_converts(project):
    assert isinstance(read(project).items, Detections)
    assert len(read(project, kind="truth")) == 2
    assert isinstance(opened("a.csv", examples.CSV, kind="truth").items, GroundTruth)
    assert opened("a.txt", YOLO, kind="candidates").items.scores.tolist() == [1, 1]


def test_boxes_stay_normalised_until_every_size_is_known():
    files = [named("a.txt", YOLO), named("b.txt", YOLO), named("a.jpg", photo())]
    dataset = read(files)
    assert dataset.normalised and dataset.items.boxes.max() < 1
    assert [image.width for image in dataset.images] == [200, None]
    assert not read(files, sizes=[ImageInfo(5, "b.jpg", 20, 10)]).normalised


def test_pixels_and_fractions_are_never_mixed():
    with pytest.raises(InputError, match=r"b\.xml is in pixels but c\.txt is normalised"):
        read([named("c.txt", YOLO), named("b.xml", examples.VOC)])


def test_frames_of_two_sequences_stay_apart_and_find_their_own_photos():
    rows = "1,-1,10,20,50,60,0.9\n"
    files = {f"{name}/det/det.txt": rows for name in ("park", "street")}
    files |= {f"{name}/img1/000001.jpg": photo() for name in ("park", "street")}
    loaded = load(NamedFile("mot.zip", zipped(files)))
    assert [image.id for image in loaded.candidates.images] == ["park/1", "street/1"]
    assert "street" in loaded.photos.find(loaded.candidates.images[1]).name


def test_classes_are_joined_by_name_across_files():
    other = examples.VOC.replace("cat", "zebra")
    dataset = read([named("a.xml", examples.VOC), named("b.xml", other)])
    assert class_names(dataset) == ["cat", "dog", "zebra", "dog"]
    assert dataset.items.labels[1] == dataset.items.labels[3]


def test_each_folder_takes_its_own_names():
    files = {"x/classes.txt": "cat\ndog\n", "y/classes.txt": "dog\ncat\n"}
    files |= {"x/a.txt": YOLO, "y/b.txt": YOLO}
    assert class_names(opened("set.zip", zipped(files))) == ["cat", "dog", "dog", "cat"]


def test_names_that_lie_nearby_leave_coco_ids_alone():
    names = named("coco.names", "cat\ndog\n")
    assert class_names(read([named("a.json", examples.RESULTS), names])) == ["0", "1"]
    assert class_names(opened("a.json", examples.RESULTS, names=names)) == ["cat", "dog"]


def test_one_bad_file_in_a_folder_is_named():
    files = {"a.txt": YOLO, "b.txt": YOLO + "1 2\n"}
    with pytest.raises(InputError, match=r"set\.zip/b\.txt, line 3"):
        opened("set.zip", zipped(files))


@pytest.mark.parametrize(
    ("image", "found"),
    [
        (ImageInfo(139), "000139.jpg"),
        (ImageInfo(139, "C:\\photos\\Horse.PNG"), "horse.jpg"),
        (ImageInfo(139, "missing.jpg"), None),
        (ImageInfo("horse", "000139.jpg"), "horse.jpg"),
        (ImageInfo("renamed", "horse.jpg"), "horse.jpg"),
    ],
)
def test_photos_are_matched_by_name(image, found):
    file = find_photos([NamedFile("000139.jpg", b""), NamedFile("horse.jpg", b"")]).find(image)
    assert (file and file.name) == found


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_honoured(format):
    turned = NamedFile("a.jpg", photo(100, 200, orientation=6, format=format))
    np.testing.assert_allclose(opened("a.txt", YOLO, images=turned).items.boxes, BOXES)
    shown = upright(turned, longest=50)
    pixels = Image.open(io.BytesIO(shown.data))
    assert (shown.width, shown.height, pixels.size) == (200, 100, (50, 25))
    assert pixels.getpixel((45, 3))[0] > 200 > pixels.getpixel((3, 3))[0]


def test_a_damaged_photo_is_refused_by_name():
    with pytest.raises(InputError, match=r"a\.jpg is damaged"):
        upright(NamedFile("a.jpg", photo()[:-200]))


def test_uploads_open_nothing_on_the_server(tmp_path, monkeypatch):
    target = tmp_path / "private.jpg"
    target.write_bytes(photo())
    entity = f'<!DOCTYPE annotation [<!ENTITY x SYSTEM "{target.as_uri()}">]>'
    touched, real_open = [], open

    def spy(path, *arguments, **keywords):
        touched.append(str(path))
        return real_open(path, *arguments, **keywords)

    monkeypatch.setattr("builtins.open", spy)
    monkeypatch.setattr("io.open", spy)

    labelme = examples.LABELME | {"imagePath": str(target)}
    files = {"data.yaml": f"train: {target}\nnames: [cat]\n", "a.json": labelme, str(target): b""}
    assert len(opened("set.zip", zipped(files)).items) == 2
    assert len(opened(str(target.with_suffix(".csv")), examples.CSV).items) == 2
    assert not len(load(named("a.json", labelme)).photos)
    with pytest.raises(InputError, match="entities are refused"):
        opened("a.xml", entity + examples.VOC.replace("cat", "&x;"))
    with pytest.raises(InputError, match="must list the classes"):
        read([named("a.txt", YOLO), named("data.yaml", f"names: {target}")])

    assert not [path for path in touched if "private" in path]
    assert len(load(target).photos) == 1 and str(target) in touched
