import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from nms_core import Detections, GroundTruth, Scene
from nms_core.addresses import links
from tests.browser.test_learn import button, counts

BOXES = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]]
CHAIN = Scene(Detections(BOXES, [0.9, 0.8, 0.7]), 160, 110, truth=GroundTruth(BOXES[::2]))


def address(methods, scene=CHAIN):
    return f"/compare?{urlencode(links.to_query(scene))}&methods={methods}"


def rows(page):
    return page.get_by_test_id("nms-comparison").locator("tbody tr")


def choose(page, lane, title):
    page.get_by_role("combobox", name=f"Method {lane}").click()
    page.get_by_role("option", name=title).click()


def test_it_opens_on_a_disagreement_with_its_reason_in_view(visit):
    page = visit("/compare")
    expect(page.get_by_test_id("nms-scene")).to_have_count(2)
    expect(rows(page).first).to_contain_text(re.compile("Fast NMS removes .* had already removed"))
    expect(rows(page).first).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".js-plotly-plot")).to_contain_text("Pairs in this scene")


def test_a_slider_changes_the_table_the_counts_and_the_address(visit):
    page = visit(address("greedy,fast"))
    expect(rows(page).first).to_contain_text("removes C because of B")
    expect(counts(page)).to_have_text([*"2000", *"1001"])
    page.get_by_role("slider", name="NMS IoU threshold").last.fill("0.7")
    expect(rows(page).first).to_contain_text("Greedy NMS removes B because of A")
    expect(counts(page)).to_have_text([*"2000", *"2100"])
    expect(page).to_have_url(re.compile(r"fast(:|%3A)iou_threshold(=|%3D)0\.7"))
    expect(rows(visit(page.url)).first).to_contain_text("(0.60 < 0.70)")


def test_a_name_in_the_table_takes_the_player_to_that_box(visit):
    page = visit(address("greedy,fast"))
    page.get_by_role("button", name="Show B in the player").click()
    expect(page.get_by_test_id("nms-reason").last).to_contain_text("B is suppressed by A")


def test_lanes_are_added_changed_and_removed(visit):
    page = visit(address("greedy,fast"))
    headings = page.get_by_test_id("nms-comparison").locator("thead th")
    for count in (3, 4):
        button(page, "Add a method").click()
        expect(headings).to_have_count(count + 2)
    expect(button(page, "Add a method")).to_have_count(0)
    choose(page, 4, "Greedy NMS")
    expect(headings.nth(4)).to_have_text("Greedy NMS #4")
    button(page, "Settings of method 4").click()
    page.get_by_role("spinbutton", name="NMS IoU threshold").fill("0.7")
    page.keyboard.press("Enter")
    expect(headings.nth(4)).to_have_text("Greedy NMS at 0.70")
    page.keyboard.press("Escape")
    expect(button(page, "Remove this method")).to_have_count(0)
    button(page, "Settings of method 1").click()
    button(page, "Remove this method").click()
    expect(headings).to_have_text(["Box", "Fast NMS", "Soft-NMS", "Greedy NMS", "Why"])


def test_another_scene_keeps_the_lanes(visit):
    page = visit("/compare?methods=soft:kernel=linear,matrix")
    button(page, "Scene: Horses").click()
    button(page, "Pedestrians").click()
    expect(page.get_by_test_id("nms-tallies").locator("tbody th")).to_have_text(
        ["Soft-NMS", "Matrix NMS"]
    )
    expect(rows(page)).to_have_count(20)


def test_the_shared_link_presents_the_same_lanes(visit):
    page = visit(address("soft,matrix,wbf"))
    button(page, "Share").click()
    field = page.get_by_role("textbox", name="Presentation link")
    expect(field).to_have_value(re.compile("methods="))
    other = visit(field.input_value())
    expect(other.get_by_test_id("nms-scene")).to_have_count(3)
    expect(other.locator("nms-player")).to_be_in_viewport(ratio=0.999)
    expect(rows(other)).to_have_count(0)


def test_a_bad_link_gives_a_message_and_a_working_page(visit):
    page = visit("/compare?methods=greedy,quick")
    expect(page.get_by_test_id("stAlert")).to_contain_text("There is no method 'quick'")
    expect(page.get_by_test_id("nms-scene")).to_have_count(2)


def test_class_names_stay_text(visit):
    names = ["<b>x</b>", "![](x)", "![](x)"]
    scene = Scene(Detections(BOXES, [0.9, 0.8, 0.7], names), 160, 110)
    page = visit(address("greedy,fast:class_aware=false", scene))
    expect(rows(page).first).to_contain_text("their classes, ![](x) and <b>x</b>, apart")


def test_one_method_at_two_thresholds_is_titled_by_them(visit):
    page = visit(address("greedy:iou_threshold=0.3,greedy:iou_threshold=0.7"))
    page.get_by_role("slider", name="NMS IoU threshold").first.fill("0.45")
    expect(page.locator("nms-player").get_by_text("Greedy NMS at 0.45").first).to_be_visible()
    button(page, "Add a method").click()
    headings = page.get_by_test_id("nms-comparison").locator("thead th")
    expect(headings).to_contain_text(["at 0.45", "at 0.70", "Fast NMS"])
