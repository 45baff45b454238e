"""Explore, as a teacher uses it."""

import base64
import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

import nms_core as nms
from nms_core import samples
from nms_core.methods import METHODS
from tests.browser.explore import PAIR, address_of, in_address, until
from tests.browser.layout import faults_at_every_size
from tests.browser.player import Player, choose_method, start_from, step_through

PARTS = ("scene", "iou-matrix", "decay-matrix", "scores", "step", "sentence", "pseudocode")


@pytest.fixture
def explore(visit):
    def open_boxes(boxes=PAIR, scores=(0.9, 0.8), method="greedy", **options):
        return Player(visit(address_of(boxes, scores, method=method), **options))

    return open_boxes


def near(boxes):
    return [pytest.approx(box, abs=2) for box in boxes]


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (1920, 1080)])
def test_everything_fits_on_one_screen_and_fills_it(visit, width, height):
    player = Player(visit("/?sample=horses", viewport={"width": width, "height": height}))
    for method in METHODS:
        choose_method(player, method)
        for name in PARTS:
            expect(player.part(name)).to_be_in_viewport(ratio=0.999)
    bounds = player.element.bounding_box()
    assert height - 20 < bounds["y"] + bounds["height"] <= height


@pytest.mark.parametrize("query", ["", "?present=1", "?method=cluster&sample=pedestrians"])
def test_nothing_is_cut_off_or_overprinted_on_any_screen(visit, query):
    assert faults_at_every_size(Player(visit(f"/{query}")).page) == []


def test_draw_drag_and_step_with_each_method(explore):
    player = explore()
    for method in METHODS:
        choose_method(player, method)
        player.drag((500, 350), (300, 150))
        player.drag((430, 250), (250, 200))
        boxes = player.boxes()
        assert boxes == near([*PAIR, [120, 100, 320, 300]])
        step_through(player, nms.explain(boxes, [0.9, 0.8, 0.7], method=method))
        player.press("Undo")
        player.press("Undo")
        assert player.boxes() == PAIR


def test_ten_quickly_drawn_boxes_all_survive(visit):
    page = visit("/")
    start_from(page, "Blank canvas")
    page.get_by_role("button", name="Start a blank canvas").click()
    expect(page.get_by_text("Drag here to draw a box.")).to_be_visible()
    player = Player(page)
    player.press("Draw")
    drawn = [[20 + 30 * n, 20 + 20 * n, 200 + 30 * n, 150 + 20 * n] for n in range(10)]
    for start, end in [(player.spot(*box[:2]), player.spot(*box[2:])) for box in drawn]:
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end)
        page.mouse.up()
    assert player.boxes() == near(drawn)
    page.get_by_role("link", name="Data").first.click()
    expect(player.element).to_have_count(0)
    page.get_by_role("link", name="Explore").first.click()
    assert Player(page).boxes() == near(drawn)


def test_edits_in_one_breath_reach_the_right_boxes(explore):
    player = explore([*PAIR, [400, 50, 500, 150]], [0.9, 0.8, 0.7])
    # All in one task, so that no reply can come between them.
    player.element.evaluate(
        """(player) => {
          const press = (key, shiftKey) =>
            player.root.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey }));
          player.store.select({ row: 0 });
          press("Delete");
          player.store.select({ row: 2 });
          press("ArrowRight", true);
          press("ArrowRight", true);
        }"""
    )
    assert player.boxes() == [PAIR[1], [412, 50, 512, 150]]
    expect(player.reason).to_contain_text("B is kept with its score of 0.70")


def test_results_follow_while_a_box_or_a_slider_is_still_held(explore):
    player = explore()
    scores, mouse = player.part("scores"), player.page.mouse
    slider = player.page.get_by_role("slider", name="NMS IoU threshold").bounding_box()
    middle = slider["y"] + slider["height"] / 2
    mouse.move(slider["x"] + slider["width"] / 2, middle)
    mouse.down()
    for share, result in (0.8, "2 of 2 kept"), (0.4, "1 of 2 kept"):
        mouse.move(slider["x"] + slider["width"] * share, middle)
        expect(scores).to_contain_text(result)
    mouse.up()
    player.drag((330, 200), (530, 200), release=False)
    expect(scores).to_contain_text("2 of 2 kept")


@pytest.mark.parametrize("blocked", [False, True])
def test_a_drag_takes_the_shortcut_or_else_reruns_and_is_saved_either_way(explore, blocked):
    player = explore()
    page = player.page
    if blocked:
        page.route("**/_nms/player/*", lambda route: route.fulfill(status=502))
    with page.expect_response("**/_nms/player/*") as first:
        player.drag((330, 200), (530, 200), release=False)
    assert first.value.ok != blocked
    expect(player.part("scores")).to_contain_text("2 of 2 kept")
    page.mouse.up()
    moved = player.boxes()
    until(page, lambda: in_address(page).scene.detections.boxes.tolist() == moved)
    stranger = page.request.post(first.value.url[:-1] + "!", data="{}")
    assert stranger.status == 404


def test_resize_duplicate_describe_and_delete(explore):
    player = explore()
    page = player.page
    page.mouse.click(*player.spot(330, 200))
    player.drag((350, 300), (450, 380))
    player.press("Duplicate the box")
    assert player.boxes() == near([PAIR[0], [150, 100, 450, 380], [180, 128, 480, 408]])
    for field, value in ("Score", "0.95"), ("Class", "<b>cat</b>"), ("Objectness", "0"):
        page.get_by_label(f"{field} of the selected box").fill(value)
        page.keyboard.press("Enter")
    expect(page.get_by_role("option", name="C, <b>cat</b>, 0.95")).to_be_visible()
    choose_method(player, "darknet")
    page.get_by_role("option", name="C, <b>cat</b>").click()
    expect(player.reason).to_have_text("C takes no part: its objectness is 0.")
    player.press("Delete the box")
    assert len(player.boxes()) == 2


def test_editing_by_keyboard(explore):
    player = explore([], [])
    for key in ("n", "Shift+ArrowRight", "Control+ArrowDown", "Control+d", "Control+z"):
        player.page.keyboard.press(key)
    assert player.boxes() == [[216, 120, 366, 266]]


def test_touch(explore):
    player = explore(has_touch=True, viewport={"width": 820, "height": 1180})
    browser = player.page.context.new_cdp_session(player.page)

    def touch(*frames):
        for at, spots in enumerate([[player.spot(*point) for point in f] for f in frames]):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(spots)]
            kind = "touchMove" if at else "touchStart"
            browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    player.page.touchscreen.tap(*player.spot(325, 200))
    expect(player.reason).to_contain_text("B is suppressed by A")
    touch([(420, 50)], [(450, 100)], [(550, 200)])
    expect(player.bars).to_have_count(3)
    touch([(280, 350), (320, 350)], [(260, 350), (340, 350)], [(240, 350), (360, 350)])
    assert player.boxes() == near([*PAIR, [420, 50, 550, 200]])
    assert player.read("panels.scene.camera.view.zoom") > 1.5


def test_a_refusal_is_a_message_and_no_trap(explore):
    player = explore(scores=[0.9, -1.5], method="soft")
    expect(player.sentence).to_contain_text("apply a sigmoid first")
    assert player.boxes() == PAIR
    choose_method(player, "greedy")
    expect(player.part("scores")).to_contain_text("1 of 2 kept")


def test_exact_settings_agree_with_the_sliders_and_outlive_a_change_of_method(explore):
    player = explore()
    page = player.page
    page.get_by_role("slider", name="NMS IoU threshold").fill("0.7")
    player.caught_up()
    page.get_by_role("button", name="Settings").click()
    exact = page.get_by_role("spinbutton", name="NMS IoU threshold")
    expect(exact).to_have_value("0.7")
    exact.fill("0.625")
    exact.press("Enter")
    expect(player.part("formula")).to_contain_text("0.625")
    page.get_by_role("button", name="Settings").first.click()
    expect(exact).to_be_hidden()
    choose_method(player, "matrix")
    choose_method(player, "fast")
    expect(player.part("formula")).to_contain_text("0.625")


def open_table(page):
    page.get_by_role("button", name="Boxes", exact=True).click()
    return page.get_by_role("table", name="Boxes")


def test_the_table_keeps_a_typed_value_on_a_click_outside(explore):
    player = explore()
    table = open_table(player.page)
    table.get_by_label("x1 of box A").fill("12.5")
    player.page.get_by_text("non-maximum suppression").click()
    expect(table).to_be_hidden()
    assert player.boxes()[0] == [12.5, 100, 300, 300]


def test_the_table_follows_the_picture_through_bad_cells_additions_and_deletions(explore):
    player = explore()
    page, table = player.page, open_table(player.page)
    for label, value in ("x2 of box A", "3"), ("y2 of box B", "333"):
        table.get_by_label(label).fill(value)
        page.keyboard.press("Enter")
        if value == "3":
            expect(page.get_by_text("x2 (3) is under x1 (100). That cell")).to_be_visible()
            expect(table.get_by_label(label)).to_have_value("300")
    page.get_by_role("button", name="Add a box", exact=True).last.click()
    table.get_by_role("button", name="Delete box C").click()
    expect(table.get_by_role("rowheader")).to_have_text(["A", "B"])
    table.get_by_role("button", name="Delete box A").click()
    expect(table.get_by_role("rowheader")).to_have_text(["A"])
    expect(table.get_by_label("y2 of box A")).to_have_value("333")
    assert player.boxes() == [[150, 100, 350, 333]]


def test_the_table_turns_a_rotated_box_and_the_address_holds_it(explore):
    player = explore([[[100, 100], [300, 100], [300, 200], [100, 200]]], [0.9])
    open_table(player.page).get_by_label("angle° of box A").fill("90")
    player.page.keyboard.press("Enter")
    turned = near([[150, 50, 250, 250]])
    until(player.page, lambda: in_address(player.page).scene.detections.boxes.tolist() == turned)


def test_a_class_with_no_name_is_refused_without_hiding_the_explanations(explore):
    player = explore()
    player.page.mouse.click(*player.spot(330, 200))
    player.page.get_by_label("Class of the selected box").fill(" ")
    player.page.keyboard.press("Enter")
    refusal = player.page.get_by_text("A class needs a name.")
    expect(refusal).to_be_visible()
    expect(player.reason).to_contain_text("B is suppressed by A")
    expect(refusal).to_be_hidden()


def test_a_large_transparent_photo_is_shown_on_white(visit):
    player, photo = Player(visit("/")), io.BytesIO()
    Image.new("RGBA", (3000, 2000), (0, 0, 0, 0)).save(photo, "PNG")
    start_from(player.page, "Your photo")
    file = {"name": "clear.png", "mimeType": "image/png", "buffer": photo.getvalue()}
    player.page.locator("input[type=file]").set_input_files(file)
    shown = player.scene.locator("img")
    expect(shown).to_have_js_property("naturalWidth", 2048)
    data = base64.b64decode(shown.get_attribute("src").partition(",")[2])
    assert Image.open(io.BytesIO(data)).convert("L").getextrema()[0] > 250


def test_frames_of_the_sample_set_carry_their_credit_and_link_back(visit):
    page = visit("/tune")
    page.get_by_role("tab", name="Mistakes").click()
    page.get_by_role("button", name="See the step").first.click()
    for _ in range(2):
        expect(page.get_by_role("link", name="Back to Tune")).to_be_visible()
        expect(Player(page).element.get_by_text("PETS 2009")).to_be_visible()
        page.reload()
    page.get_by_role("link", name="Back to Tune").click()
    expect(page.get_by_role("tab", name="Mistakes")).to_have_attribute("aria-selected", "true")


def test_a_newcomer_is_told_the_purpose_and_each_methods_idea_and_lesson(visit):
    player = Player(visit("/"))
    page = player.page
    expect(page.get_by_text("non-maximum suppression")).to_be_in_viewport()
    expect(player.bars).to_have_count(6)
    expect(page.get_by_role("radio")).to_have_text(["Greedy", "Soft", "Fast", "Matrix", "Darknet"])
    for method in "cluster", "matrix":
        choose_method(player, method)
        expect(page.get_by_text(METHODS[method].about.idea)).to_be_visible()
    page.get_by_role("link", name="Open its lesson").click()
    expect(page).to_have_url(re.compile("/learn.*lesson=matrix"))


def test_starting_from_a_crowd_a_photo_and_a_sample(visit):
    player = Player(visit("/"))
    page, photo = player.page, io.BytesIO()
    start_from(page, "Simulated crowd")
    page.get_by_role("button", name="Simulate", exact=True).click()
    expect(player.element).to_contain_text("Mask IoU matrix")
    Image.new("RGB", (320, 200), "teal").save(photo, "PNG")
    start_from(page, "Your photo")
    file = {"name": "mine.png", "mimeType": "image/png", "buffer": photo.getvalue()}
    page.locator("input[type=file]").set_input_files(file | {"buffer": b"not a photo"})
    expect(page.get_by_test_id("stAlert")).to_contain_text(re.compile("mine.*png"))
    page.locator("input[type=file]").set_input_files(file)
    expect(player.scene.locator("img")).to_have_js_property("naturalWidth", 320)
    start_from(page, "Samples")
    page.get_by_role("button", name="Giraffe").click()
    expect(player.bars.filter(has_text="zebra").first).to_be_visible()


def test_detect_finds_the_people_in_an_uploaded_photo_and_they_outlive_a_reload(visit):
    page = visit("/")
    start_from(page, "Your photo")
    page.locator("input[type=file]").set_input_files(samples.photo_path("pedestrians"))
    page.get_by_role("button", name="Detect").click()
    page.locator(".st-key-steady-detect").get_by_role("button", name="Detect").last.click()
    until(page, lambda: len(in_address(page).scene.detections) > 10)
    page.reload()
    expect(Player(page).bars.filter(has_text="0.").first).to_be_visible()
    expect(Player(page).scene.locator("img")).to_be_visible()


def test_presenting_shows_only_the_player(visit):
    player = Player(visit("/?method=soft&sample=horses&step=3&present=1"))
    expect(player.step).to_contain_text("Step 3 of")
    expect(player.page.get_by_role("radio")).to_have_count(0)
    assert player.element.bounding_box()["height"] > 740


def test_drawn_boxes_are_replaced_only_when_the_viewer_agrees(explore):
    player = explore()
    for answer, count in ("Keep it", 2), ("Replace it", 16):
        start_from(player.page, "Samples")
        player.page.get_by_role("button", name="Horses").click()
        player.page.get_by_role("button", name=answer).click()
        expect(player.page.get_by_role("dialog")).to_have_count(0)
        expect(player.bars).to_have_count(count)


def test_the_data_page_also_asks_before_it_replaces_drawn_boxes(explore):
    page = explore().page
    page.get_by_role("banner").get_by_role("link", name="Data").click()
    page.get_by_role("button", name="Open in Explore").click()
    page.get_by_role("button", name="Replace it").click()
    expect(page.get_by_role("button", name="Scene: 0000")).to_be_visible()
