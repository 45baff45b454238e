import json
import re

import pytest
from playwright.sync_api import expect

from nms_core import read
from nms_core.samples import LABELLED_SET, PETS_CREDIT
from tests.browser.data_page import (
    SAMPLE_FLAGS,
    answer,
    at_rest,
    choose,
    downloaded,
    go,
    once_kept,
    open_tab,
    paste,
    press,
    text_file,
    upload,
)
from tests.browser.explore import add_box
from tests.browser.player import Player

EXAMPLE = "x1,y1,x2,y2,score,class\n0,0,100,100,0.9,car\n25,0,125,100,0.8,car"
OVERFLOWS = """() => [...document.querySelectorAll(".nms-answer section *")].filter((part) =>
  part.getBoundingClientRect().right > part.closest("section").getBoundingClientRect().right
).map((part) => part.textContent)"""


@pytest.fixture
def tune(visit):
    page = visit("/tune")
    expect(answer(page)).to_contain_text("Is the gain real?")
    return at_rest(page)


def test_a_click_on_the_map_changes_the_photo(tune):
    photo = tune.locator(".st-key-tune-photo[data-stale=false]")
    cells = tune.locator(".st-key-tune-map .nsewdrag")
    expect(photo).to_contain_text("Duplicates (0)")
    box = cells.bounding_box()
    tune.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 0.03 * box["height"], steps=3)
    expect(tune.locator(".st-key-tune-map .hovertext")).to_contain_text("NMS IoU threshold 0.95")
    tune.mouse.down()
    tune.mouse.up()
    expect(photo).to_contain_text(re.compile(r"\d{2,} duplicates"))
    expect(tune.locator(".st-key-tune-cell-greedy-iou_threshold input")).to_have_value("0.95")


def test_a_missed_person_is_followed_to_the_step_and_back(tune):
    open_tab(tune, "Mistakes")
    shown = tune.get_by_text(re.compile("^1 to 3 of"))
    every_image = shown.inner_text()
    choose(tune, "Worst by", "Misses: under the score threshold")
    expect(shown).not_to_have_text(every_image)
    press(tune, "Later")
    expect(tune.get_by_text(re.compile("^4 to 6 of"))).to_be_visible()
    card = at_rest(tune).locator("[class*=st-key-tune-card]").last
    title = card.locator("strong", has_text=".jpg").inner_text()
    for back in tune.go_back, tune.get_by_role("link", name="Back to Tune").click:
        at_rest(tune)
        card.get_by_role("button", name="See the step").first.click()
        expect(tune.get_by_test_id("nms-step")).to_be_visible()
        back()
        expect(tune.get_by_role("combobox", name="Worst by")).to_have_value(re.compile("under"))
        expect(card.get_by_text(title)).to_be_in_viewport()


def test_exports_and_the_offline_report(tune, new_page, settle, tmp_path):
    open_tab(tune, "Export")
    tune.get_by_role("radio", name="OpenCV").click()
    expect(tune.get_by_test_id("stCode")).to_contain_text("cv2.dnn")
    kept = json.loads(downloaded(settle(tune), "as COCO JSON").path().read_bytes())
    threshold = re.search(r"score threshold ([\d.]+)", tune.get_by_role("tabpanel").inner_text())
    assert min(row["score"] for row in kept) > float(threshold[1])
    downloaded(tune, "The report").save_as(tmp_path / "report.html")
    report = new_page(offline=True)
    report.goto((tmp_path / "report.html").as_uri())
    assert answer(report).text_content() == answer(tune).text_content()
    for page in tune, report:
        expect(page.get_by_text(PETS_CREDIT)).to_be_visible()
    for width in 390, 800, 1024, 1280:
        report.set_viewport_size({"width": width, "height": 800})
        assert report.evaluate(OVERFLOWS) == []
    expect(report.locator(".js-plotly-plot .main-svg .cartesianlayer")).to_have_count(6)


def test_without_ground_truth_boxes_are_accepted_and_tuned_against(start_app, page, settle):
    page.goto(f"{start_app(*SAMPLE_FLAGS).url}/tune")
    expect(page.get_by_text("A and B differ on").first).to_be_visible()
    open_tab(page, "Reference boxes")
    expect(page.get_by_test_id("nms-scene")).to_be_visible()
    accept = settle(page).get_by_role("button", name="Accept")
    count = int(re.search(r"\d+", accept.inner_text())[0])
    page.get_by_role("button", name="Draw").click()
    box = page.get_by_test_id("nms-scene").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 0.8 * box["height"]
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y + 50, steps=3)
    page.mouse.up()
    expect(accept).to_contain_text(f"Accept {count + 1} boxes")
    settle(page)
    accept.dblclick(delay=150)
    expect(page.get_by_text("1 image accepted")).to_be_visible()
    page.get_by_role("button", name="Tune against these").click()
    expect(page.get_by_test_id("nms-answer")).to_contain_text(f"1 image with {count + 1} objects")
    page.get_by_role("button", name="Back to the reference boxes").click()
    expect(page.get_by_text("1 image accepted")).to_be_visible()
    press(page, "Tune against these")
    expect(answer(page)).to_be_visible()
    once_kept(page, 'against-references":"').reload()
    expect(page.get_by_test_id("nms-answer")).to_contain_text(f"1 image with {count + 1} objects")


def test_named_reference_classes_match_and_start_again_forgets_every_choice(visit):
    page = visit("/data")
    paste(page, EXAMPLE)
    expect(page.get_by_text("2 candidates on 1 image")).to_be_visible()
    open_tab(go(page, "Tune"), "Reference boxes")
    press(page, "Accept 1 box")
    press(page, "Tune against these")
    expect(answer(page).get_by_role("row", name="F1")).to_have_text("F11.0001.000")
    press(page, "Judging")
    choose(page, "Methods to search", "Fast NMS")
    expect(answer(page)).to_contain_text("of 1 method")
    page.keyboard.press("Escape")
    press(go(page, "Data"), "Start again")
    expect(page.get_by_text("A sample set is open")).to_be_visible()
    expect(answer(go(page, "Tune"))).to_contain_text(re.compile(r"of \d+ methods"))
    paste(go(page, "Data"), EXAMPLE)
    expect(page.get_by_text("2 candidates on 1 image")).to_be_visible()
    expect(go(page, "Tune").get_by_role("tab", name="Compare A and B")).to_be_visible()


def test_a_typed_class_is_new_and_references_do_not_outlive_their_convention(visit):
    page = visit("/data")
    paste(page, "image,x,y,w,h,score,class\na,50,40,20,30,0.9,0\nb,50,40,20,30,0.9,1")
    press(page, "Use left, top")
    expect(page.get_by_text("2 candidates on 2 images")).to_be_visible()
    open_tab(go(page, "Tune"), "Reference boxes")
    add_box(player := Player(page))
    expect(page.get_by_role("button", name="Accept 2 boxes")).to_be_visible()
    page.get_by_label("Class of the selected box").fill("bucket")
    page.keyboard.press("Enter")
    player.caught_up()
    press(page, "Accept 2 boxes")
    saved = read(downloaded(page, "Save them").path()).items
    assert (saved.labels.tolist(), saved.class_name(2)) == ([0, 2], "bucket")
    press(go(page, "Data"), "Reading options")
    choose(page, "The four numbers", "centre")
    press(page, "Read the candidates again")
    expect(page.locator(".st-key-data_health")).to_contain_text("centre")
    expect(go(page, "Tune").get_by_text("The boxes of 1 image are set aside")).to_be_visible()
    expect(page.get_by_text("0 images accepted")).to_be_visible()


def test_missing_labels_are_suspected_marked_and_saved(visit):
    labels = json.loads(LABELLED_SET.truth.read_bytes())
    labels["annotations"] = [one for at, one in enumerate(labels["annotations"]) if at % 3]
    page, count = visit("/data"), len(labels["annotations"])
    upload(page, "Candidates", LABELLED_SET.candidates, "candidates.json (")
    upload(page, "Ground truth", text_file("fewer.json", json.dumps(labels)), "fewer.json (")
    upload(page, "Photos", sorted(LABELLED_SET.images.iterdir()), "Photos for")
    expect(go(page, "Tune").get_by_text("Objects may be missing from the labels")).to_be_visible()
    press(page, "See those false alarms")
    expect(page.get_by_role("img", name="A false alarm")).to_have_count(12)
    for at, mark in enumerate(["Real object", "Real object", "Ignore"]):
        at_rest(page).get_by_role("radio", name=mark).nth(at).click()
        expect(page.get_by_role("button", name=f"Tune again with {at + 1} mark")).to_be_visible()
    press(page, "Tune again")
    expect(answer(page)).to_contain_text(f"with {count + 2} objects")
    once_kept(page, "applied-marks").reload()
    expect(answer(page)).to_contain_text(f"with {count + 2} objects")
    saved = read(downloaded(page, "Save the mended labels").path()).items
    assert (len(saved), saved.ignored.sum()) == (count + 3, 1)
    press(page, "Undo my marks")
    expect(answer(page)).to_contain_text(f"with {count} objects")


def test_two_models_are_compared_and_the_advice_is_judged_on_a_test_set(visit):
    rows = json.loads(LABELLED_SET.candidates.read_bytes())
    models = {"this week.json": [row for row in rows if row["bbox"][0] > 350], "last.json": rows}
    page = visit("/data")
    files = [text_file(name, json.dumps(rows)) for name, rows in models.items()]
    upload(page, "Candidates", files, "These 2 files are pooled")
    press(page, "Compare them as models")
    expect(page.get_by_text("These 2 files are pooled")).to_be_hidden()
    upload(page, "Ground truth", LABELLED_SET.truth, "Both sides share")
    upload(page, "Test candidates", LABELLED_SET.candidates, "candidates.json (")
    upload(
        page,
        "Test ground truth",
        text_file("site.json", LABELLED_SET.truth.read_text()),
        "site.json (",
    )
    expect(answer(go(page, "Tune"))).to_contain_text("On the test set's 24 images")
    expect(page.get_by_text(re.compile("^last.json (is better than|leads) this"))).to_be_visible()
    expect(page.get_by_text(re.compile(r"last.json on .*: \d+ miss"))).to_have_count(3)
