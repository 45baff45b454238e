import io
import zipfile
from dataclasses import replace

import pytest
from PIL import Image

from nms_core import InputError
from nms_core.data import ClassMismatch, Workspace, check_health
from nms_core.formats import NamedFile
from nms_core.formats.scene import to_bytes
from nms_core.model import ImageInfo
from tests.data.helpers import dataset, truth

FRACTIONS = NamedFile("a.txt", b"0 0.5 0.5 0.5 0.5 0.9\n")
OBJECTS = NamedFile("truth.csv", b"image,label,x1,y1,x2,y2\na.png,0,50,25,150,75\n")


def photo(name="a.png", size=(200, 100)):
    data = io.BytesIO()
    Image.new("RGB", size).save(data, "PNG")
    return NamedFile(name, data.getvalue())


def warnings(workspace):
    return " ".join(text for level, text in check_health(workspace) if level == "warning")


def test_files_in_each_others_place_are_not_tuned_on():
    scored = NamedFile("found.csv", b"image,label,x1,y1,x2,y2,score\na.png,0,50,25,150,75,0.9\n")
    swapped = Workspace().with_candidates([OBJECTS]).with_truth([scored])
    assert swapped.aligned is None
    assert "swapped" in str(swapped.problem)
    assert swapped.with_candidates([scored]).aligned is not None


def test_the_bundled_set_is_labelled_pictured_and_healthy():
    workspace = Workspace.bundled()
    scene = workspace.scene(0)
    assert scene.photo and len(scene.truth) and len(scene.detections)
    assert workspace.has_photo.all()
    assert warnings(workspace) == ""


@pytest.mark.parametrize("order", ["ctp", "cpt", "tcp", "tpc", "pct", "ptc"])
def test_the_order_of_loading_does_not_matter(order):
    steps = {
        "c": lambda workspace: workspace.with_candidates(FRACTIONS),
        "t": lambda workspace: workspace.with_truth(OBJECTS),
        "p": lambda workspace: workspace.with_photos(photo()),
    }
    workspace = Workspace()
    for step in order:
        before, workspace = workspace, steps[step](workspace)
        assert workspace.key != before.key
        assert check_health(workspace)
        assert workspace.scene(0).width > 0
    scene = workspace.scene(0)
    assert scene.detections.boxes.tolist() == scene.truth.boxes.tolist() == [[50, 25, 150, 75]]
    assert (scene.width, scene.height, warnings(workspace)) == (200, 100, "")


def test_one_zip_may_hold_everything():
    workspace = Workspace().with_candidates(zipped("all.zip", FRACTIONS, OBJECTS, photo()))
    assert workspace.aligned is not None
    assert workspace.scene(0).photo


def test_normalised_boxes_get_a_square_canvas():
    scene = Workspace().with_candidates(FRACTIONS).scene(0)
    assert (scene.width, scene.height, scene.photo) == (1000, 1000, None)
    assert scene.detections.boxes.tolist() == [[250, 250, 750, 750]]


def test_a_blank_canvas_holds_every_box():
    scene = Workspace(dataset([1], [[0]]), truth([1], [[0, 0, 0]])).scene(0)
    assert scene.width >= 50 and scene.height >= 10


def test_a_damaged_photo_leaves_its_boxes_in_view():
    workspace = Workspace(dataset(["a"], [[0]])).with_photos(NamedFile("a.png", b"damaged"))
    assert len(workspace.scene(0).detections) == 1
    assert "a.png is damaged" in workspace.scene(0).credit


def test_a_scene_file_comes_back_whole():
    scene = replace(Workspace.bundled().scene(1), method="soft", settings={"sigma": 0.2})
    opened = Workspace().with_candidates(NamedFile("scene.json", to_bytes(scene))).scene(0)
    assert to_bytes(opened) == to_bytes(scene)


def test_unlabelled_images_stay_viewable_after_the_labelled():
    workspace = Workspace(dataset([1, 2], [[0], [0, 0]]), truth([2, 3], [[0], [0]]))
    assert [workspace.image_name(at) for at in range(len(workspace))] == ["2", "3", "1"]
    assert workspace.scene(2).truth is None
    assert "not scored" in warnings(workspace)
    assert len(workspace.without_empty_images().aligned.truth) == 1


def test_ground_truth_is_withheld_until_its_classes_are_settled():
    workspace = Workspace(dataset([1], [[0, 1] * 3]), truth([1], [[1, 2] * 3]))
    assert isinstance(workspace.problem, ClassMismatch)
    assert workspace.aligned is workspace.scene(0).truth is None
    assert replace(workspace, class_map=workspace.problem.suggestion).problem is None


def test_files_in_the_wrong_place_are_refused():
    with pytest.raises(InputError, match="only photos"):
        Workspace().with_truth(photo())
    with pytest.raises(InputError, match="No photo"):
        Workspace().with_photos(OBJECTS)


def test_health_warnings():
    small = [ImageInfo("a", None, 30, 30)]
    assert "2 lie far outside" in warnings(Workspace(dataset(small, [[0] * 4])))
    fitting = Workspace(dataset(small, [[0] * 2]))
    assert warnings(fitting) == ""
    assert "not the photo's" in warnings(fitting.with_photos(photo()))
    assert "No photo (b.png)" in warnings(fitting.with_photos(photo("b.png")))
    objects = truth([1], [[0] * 12])
    moved = replace(objects, items=replace(objects.items, boxes=objects.items.boxes + 10))
    assert "only 0 have any" in warnings(Workspace(dataset([1], [[0] * 12]), moved))


def zipped(name, *files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for file in files:
            archive.writestr(file.name, file.data)
    return NamedFile(name, data.getvalue())


def test_new_candidates_keep_the_labels_that_came_with_the_old():
    workspace = Workspace().with_candidates(zipped("all.zip", FRACTIONS, OBJECTS, photo()))
    assert len(workspace.with_candidates(FRACTIONS).aligned.truth.items) == 1


def test_labels_that_come_with_new_candidates_replace_the_old():
    two = NamedFile("truth.csv", OBJECTS.data + b"a.png,0,0,0,9,9\n")
    archive = zipped("new.zip", FRACTIONS, two, photo())
    workspace = Workspace().with_truth(OBJECTS).with_candidates(archive)
    assert len(workspace.aligned.truth.items) == 2
    assert len(Workspace.from_paths(archive, OBJECTS).aligned.truth.items) == 1


def test_adding_photos_leaves_images_without_candidates_unscored():
    labels = [NamedFile(f"{name}.txt", b"0 0.5 0.5 0.5 0.5\n") for name in "ab"]
    workspace = Workspace().with_candidates(FRACTIONS).with_truth(labels).without_empty_images()
    assert len(workspace.with_photos([photo(), photo("b.png")]).aligned.truth) == 1


def test_a_newer_photo_wins_over_its_namesake():
    workspace = Workspace().with_candidates(FRACTIONS).with_photos(photo("old/a.png"))
    assert workspace.with_photos(photo("new/a.png", (40, 20))).scene(0).width == 40
