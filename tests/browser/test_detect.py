"""From photos to boxes, and on to code, in the browser alone."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nms_core.detect import BUILT_IN, detect, find_media, open_model
from nms_core.samples import LABELLED_SET
from tests.browser.data_page import (
    answer,
    at_rest,
    choose,
    downloaded,
    go,
    once_kept,
    open_tab,
    press,
    upload,
)
from tests.detect import graphs

FRAMES = sorted(LABELLED_SET.images.iterdir())


@pytest.fixture
def model(tmp_path):
    graphs.build(tmp_path / "birds.onnx", "yolov8")
    return tmp_path / "birds.onnx"


def test_from_a_folder_of_photos_to_pasted_code(visit, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for frame in FRAMES[:20:2]:
        Image.open(frame).reduce(2).save(folder / frame.name)
    page = visit("/data")
    at_rest(page).get_by_text("A folder").click()
    expect(page.locator("input[webkitdirectory]")).to_have_count(3)
    upload(page, "Photos", folder, "10 photos")
    press(go(page, "Tune"), re.compile("Detect$"))
    open_tab(page, "Reference boxes")
    for done in range(1, 4):
        press(page, "Accept")
        expect(page.get_by_text(re.compile(f"{done} images? accepted"))).to_be_visible()
    press(page, "Tune against these")
    expect(answer(page)).to_contain_text("On 3 images")
    once_kept(page, "against-references").reload()
    expect(answer(page)).to_contain_text("On 3 images")
    open_tab(page, "Export").get_by_role("radio", name="OpenCV").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("cv2.dnn")
    pasted = {}
    exec(at_rest(page).get_by_test_id("stCode").locator("code").text_content(), pasted)
    promised = json.loads(downloaded(page, "as COCO JSON").path().read_bytes())

    found, scores = detect(open_model(BUILT_IN), find_media(folder)).candidates, []
    for image in range(len(found)):
        items = found[image]
        scores += [*items.scores[pasted["nms"](items.boxes, items.scores, items.labels)[0]]]
    assert 0 < len(scores) < len(found.items)
    assert sorted(row["score"] for row in promised) == pytest.approx(sorted(scores))


def test_detection_can_be_cancelled(visit, tmp_path):
    for at in range(80):
        shutil.copy(FRAMES[at % len(FRAMES)], tmp_path / f"{at}.jpg")
        with (tmp_path / f"{at}.jpg").open("ab") as photo:
            photo.write(bytes(at))  # so that none is remembered
    page = visit("/data")
    upload(page, "Photos", sorted(tmp_path.iterdir()), "80 photos")
    press(page, re.compile("Detect$"))
    expect(page.get_by_text(re.compile(r"Detected in \d+ of 80"))).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(at_rest(page).get_by_role("button", name=re.compile("Detect$"))).to_be_enabled()
    expect(page.get_by_text("There are no candidates yet")).to_be_visible()


def test_an_uploaded_model_on_one_photo_goes_on_to_the_player(visit, model, tmp_path):
    Image.new("RGB", (128, 64), graphs.COLOUR).save(tmp_path / "one.png")
    page = visit("/data")
    upload(page, "Photos", tmp_path / "one.png", "1 photo")
    choose(page, "Model", "80 everyday classes")
    expect(
        page.get_by_role("button", name=re.compile(r"Download .*\d+ MB.*licence"))
    ).to_be_visible()
    choose(page, "Model", "My own ONNX model")
    page.locator("input[accept*=onnx]").set_input_files(model)
    expect(page.get_by_role("button", name=re.compile("Detect$"))).to_be_enabled()
    press(page, re.compile("Detect$"))
    expect(page.get_by_test_id("nms-scene")).to_have_accessible_name(re.compile(" 3 boxes"))


def test_a_visitor_runs_only_the_owners_model_here_on_a_video(start_app, page, model, tmp_path):
    video = cv2.VideoWriter(
        str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 9, (128, 64)
    )
    for _ in range(25):
        video.write(np.full((64, 128, 3), graphs.COLOUR, np.uint8))
    video.release()
    page.goto(start_app("--allow-host", "nms.example", "--model", model).url + "/data")
    upload(page, "Photos", tmp_path / "clip.avi", "Find boxes in your photos")
    page.get_by_role("combobox", name="Model").click()
    expect(page.get_by_role("option")).to_have_text(["birds.onnx"])
    page.keyboard.press("Escape")
    press(page, re.compile("Detect$"))
    expect(page.get_by_text("3 images, has no ground truth")).to_be_visible()
    once_kept(go(page, "Data"), "birds.onnx").reload()
    expect(page.get_by_text("Photos for 3 of 3 images")).to_be_visible()
