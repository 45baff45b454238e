"""Explore, as a teacher uses it."""

import io
import re
from urllib.parse import urlencode

import pytest
from PIL import Image
from playwright.sync_api import expect

import nms_core as nms
from nms_core.addresses import links
from nms_core.methods import METHODS
from nms_core.model import Detections, Scene
from tests.browser.player import Player, choose_method, start_from, step_through

PAIR = [[100, 100, 300, 300], [150, 100, 350, 300]]
PARTS = ("scene", "iou-matrix", "decay-matrix", "scores", "step", "sentence", "pseudocode")


@pytest.fixture
def explore(visit):
    def open_boxes(boxes=PAIR, scores=(0.9, 0.8), method="greedy", **options):
        scene = Scene(Detections(boxes, scores), 600, 400, method=method)
        return Player(visit(f"/?{urlencode(links.to_query(scene))}", **options))

    return open_boxes


def near(boxes):
    return [pytest.approx(box, abs=2) for box in boxes]


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (1920, 1080)])
def test_everything_fits_on_one_screen_and_fills_it(visit, width, height):
    player = Player(visit("/", viewport={"width": width, "height": height}))
    for method in METHODS:
        choose_method(player, method)
        for name in PARTS:
            expect(player.part(name)).to_be_in_viewport(ratio=0.999)
        assert player.read("panels.lane.listing.places.length") == 16  # all, with printed values
    bounds = player.element.bounding_box()
    assert height - 20 < bounds["y"] + bounds["height"] <= height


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


def test_the_table_sets_exact_values(explore):
    player = explore()
    page = player.page
    page.get_by_role("button", name="Boxes").click()
    table = page.get_by_test_id("data-grid-canvas")
    expect(table.get_by_test_id("glide-cell-2-0")).to_have_text("100")
    bounds = table.bounding_box()
    page.mouse.click(bounds["x"] + 50, bounds["y"] + 50)
    expect(table.get_by_test_id("glide-cell-1-0")).to_have_attribute("aria-selected", "true")
    page.keyboard.press("ArrowRight")
    expect(table.get_by_test_id("glide-cell-2-0")).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    page.locator(".gdg-input").fill("12.5")
    page.keyboard.press("Enter")
    expect(player.part("scores")).to_contain_text("2 of 2 kept")
    assert player.boxes()[0] == [12.5, 100, 300, 300]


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
