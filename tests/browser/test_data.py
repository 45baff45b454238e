"""The Data page, as an engineer with a folder of predictions would use it."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nms_core import simulate
from nms_core.formats import COLUMN_ROLES, NamedFile
from nms_core.formats.scene import to_bytes
from tests.browser.data_page import answer, choose, go, once_kept, paste, press, text_file, upload
from tests.data.test_workspace import FRACTIONS, OBJECTS, photo, zipped

BOXES = [[30 * at, 10, 20, 40] for at in range(6)]
CLASSES = {0: (1, "person"), 15: (17, "cat")}  # YOLO's number: COCO's number and name


@pytest.fixture
def files(tmp_path):
    """YOLO-numbered candidates, COCO-numbered ground truth, and photos for two images."""
    rows = [(image, box, [*CLASSES][at % 2]) for image in (1, 2) for at, box in enumerate(BOXES)]
    results = [
        {"image_id": i, "bbox": b, "category_id": c, "score": b[0] / 200} for i, b, c in rows
    ]
    truth = {
        "images": [{"id": i, "file_name": f"{i}.png", "width": 200, "height": 80} for i in (1, 2)],
        "categories": [{"id": number, "name": name} for number, name in CLASSES.values()],
        "annotations": [
            {"image_id": i, "bbox": b, "category_id": CLASSES[c][0]} for i, b, c in rows
        ],
    }
    (tmp_path / "results.json").write_text(json.dumps(results), encoding="utf-8")
    (tmp_path / "truth.json").write_text(json.dumps(truth), encoding="utf-8")
    (tmp_path / "photos").mkdir()
    for image in 1, 2:
        Image.new("RGB", (200, 80), "grey").save(tmp_path / f"photos/{image}.png")
    return tmp_path


@pytest.fixture
def data(visit):
    page = visit("/data")
    expect(page.get_by_text("A sample set is open")).to_be_visible()
    return page


def wait_for_corner(page, corner, x):
    plot = "document.querySelector('.st-key-data_preview .js-plotly-plot')"
    page.wait_for_function(f"() => {plot}?._fullData?.[0].x[{corner}] === {x}")


def expect_scene(page, boxes):
    expect(page.get_by_test_id("nms-scene")).to_have_accessible_name(re.compile(f" {boxes} boxes"))


def test_files_are_loaded_mapped_and_opened_in_explore(data, files):
    expect(data.locator(".js-plotly-plot image")).to_have_count(1)
    upload(data, "Candidates", files / "results.json", "12 candidates on 2 images")
    upload(data, "Ground truth", files / "truth.json", "do not agree on their classes")
    press(data, "Match the classes that way")
    expect(data.get_by_text("2 classes matched by the class map")).to_be_visible()

    data.get_by_text("A folder").click()
    expect(data.locator("input[webkitdirectory]")).to_have_count(3)
    upload(data, "Photos", files / "photos", "Photos for 2 of 2 images")
    expect(data.locator(".legend")).to_contain_text("Ground truth (6)")
    press(data, "Next")
    expect(data.get_by_role("combobox").first).to_have_value("2. 2.png (6 candidates)")
    press(data, "Open in Explore")
    expect_scene(data, 6)


def test_a_bad_file_leaves_what_was_loaded(data, files):
    upload(data, "Candidates", files / "results.json", "12 candidates")
    (files / "bad.csv").write_text("x1,y1,x2,y2,score\n0,0,9,9,1\n0,0,9,oops,1\n", encoding="utf-8")
    upload(data, "Candidates", files / "bad.csv", "line 3")
    expect(data.get_by_text("12 candidates on 2 images")).to_be_visible()
    press(data, "Start again")
    expect(data.get_by_text("A sample set is open")).to_be_visible()


def test_rival_readings_are_drawn_and_a_choice_holds_for_one_file(data, files):
    unclear = "image,x,y,w,h,score\n1,50,40,20,30,0.9\n"
    upload(data, "Candidates", text_file("open.csv", unclear), "Choose the reading")
    expect(go(data, "Tune").get_by_text("can be read in more than one way")).to_be_visible()
    upload(go(data, "Data"), "Photos", files / "photos/1.png", "1 photo")
    once_kept(data, "1.png").reload()
    expect(data.locator("[class*=st-key-data_reading] .js-plotly-plot image")).to_have_count(2)
    press(data, re.compile("Use .*centre"))
    expect(data.locator(".st-key-data_health")).to_contain_text("centre")
    wait_for_corner(data, 0, 40)
    upload(data, "Candidates", text_file("next.csv", unclear), "Choose the reading")


def test_columns_are_named_with_a_live_preview(data):
    table = "shot,a,b,c,d,quality\nfirst,10,20,60,90,0.9\nsecond,5,5,50,50,0.8\n"
    upload(data, "Candidates", text_file("odd.csv", table), "Say what each column holds")
    use = data.get_by_role("button", name="Use these columns")
    expect(use).to_be_disabled()
    roles = ["image", "x1", "y1", "x2", "y2", "score"]
    for column, role in zip(table.partition("\n")[0].split(","), roles, strict=True):
        choose(data, re.compile(f"^{column}$"), COLUMN_ROLES[role])
    expect(data.get_by_text("2 boxes on 2 images.")).to_be_visible()
    press(data, "Use these columns")
    wait_for_corner(data, 1, 60)


def test_labels_and_choices_outlast_other_uploads(data):
    def archive(name, *members):
        return {"name": name, "mimeType": "application/zip", "buffer": zipped(name, *members).data}

    more = NamedFile("truth.csv", OBJECTS.data + b"a.png,0,0,0,9,9\nb.png,0,0,0,9,9\n")
    upload(data, "Candidates", archive("one.zip", FRACTIONS, OBJECTS, photo()), "1 object on 1")
    upload(data, "Candidates", text_file("a.txt", FRACTIONS.data.decode() * 2), "2 candidates")
    expect(data.get_by_text("1 object on 1")).to_be_visible()
    upload(data, "Candidates", archive("two.zip", FRACTIONS, more), "3 objects on 2")
    press(data, "Score only the images that have candidates")
    expect(data.get_by_text("Score every labelled image again")).to_be_attached()
    upload(data, "Photos", archive("photos.zip", photo("b.png")), "2 photos")
    expect(answer(go(data, "Tune"))).to_contain_text("On 1 image with 2 objects")


def test_pasted_names_stay_text(data):
    paste(data, "x1,y1,x2,y2,score,class\n0,0,9,9,0.9,<b>x</b>\n1,0,9,9,0.8,![](x)")
    expect(data.locator(".st-key-data_health")).to_contain_text("(![](x) and <b>x</b>)")
    expect(data.locator(".annotation").first).to_have_text("<b>x</b> 0.9")


def test_a_scene_file_opens_in_explore(data, tmp_path):
    (tmp_path / "scene.json").write_bytes(to_bytes(simulate.crowd(objects=1, duplicates=2)))
    data.get_by_text("A scene file").click()
    expect(data.locator("input[type=file]")).to_have_count(1)
    data.locator("input[type=file]").set_input_files(tmp_path / "scene.json")
    expect_scene(data, 3)


def test_an_array_can_be_read_again_in_another_convention(data, tmp_path):
    np.save(tmp_path / "boxes.npy", np.array([[10, 10, 30, 30, 0.9]]))
    upload(data, "Candidates", tmp_path / "boxes.npy", "were read as corners")
    press(data, "Reading options")
    data.get_by_role("combobox", name="The four numbers").click()
    data.get_by_role("option", name="left, top, width").click()
    press(data, "Read the candidates again")
    wait_for_corner(data, 1, 40)
    np.save(tmp_path / "next.npy", np.array([[10, 10, 50, 50, 0.9]]))
    upload(data, "Candidates", tmp_path / "next.npy", "next.npy")
    wait_for_corner(data, 1, 50)
