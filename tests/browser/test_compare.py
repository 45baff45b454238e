import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from nms_core import Detections, GroundTruth, Scene, samples, simulate
from nms_core.addresses import links
from tests.browser.explore import go_to
from tests.browser.player import Player, live_player

BOXES = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]]
CHAIN = Scene(Detections(BOXES, [0.9, 0.8, 0.7]), 160, 110, truth=GroundTruth(BOXES[::2]))


def address(methods, scene=CHAIN):
    return f"/compare?{urlencode(links.to_query(scene))}&methods={methods}"


def button(page, name):
    return page.get_by_role("button", name=name)


def counts(page):
    return page.get_by_test_id("nms-tallies").locator("td:not(.f1)")


def shared_rows(player):
    """The names along the rows of each matrix."""
    return player.read("panels.matrices.map(({ grid }) => grid.model.rows.map((row) => row.text))")


def rows(page):
    return page.get_by_test_id("nms-comparison").locator("tbody tr")


def choose(page, lane, title):
    page.locator(f".st-key-compare-method-{lane}").get_by_role("button").click()
    page.get_by_role("menuitem", name=title).click()


def test_it_opens_on_a_disagreement_with_its_reason_in_view(visit):
    page = visit("/compare?sample=horses")
    expect(page.get_by_test_id("nms-scene")).to_have_count(1)
    dispute = page.get_by_test_id("nms-disputes").get_by_role("listitem")
    expect(dispute).to_contain_text(re.compile("Fast NMS removes O .* had already removed"))
    expect(page.locator("nms-player")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_test_id("nms-weights")).to_contain_text("Pairs in this scene")


def test_all_lanes_share_their_rows_and_the_disputed_box_is_always_among_them(page):
    player = live_player(page, samples.load("horses"), "greedy,fast,soft,matrix", presenting=True)
    expect(player.part("iou-matrix")).to_have_count(1)
    expect(player.part("decay-matrix")).to_have_count(4)
    assert player.scene.bounding_box()["width"] > 600
    for name in "ABCDEFGHIJKLMNOP":
        page.keyboard.press("ArrowRight")
        first, *others = shared_rows(player)
        assert others == [first] * 4 and {name, "O"} <= set(first)
        turns = "panels.lanes.map(({ lane }) => lane.nameOf(lane.frame.subject))"
        assert player.read(turns) == [name] * 4
        assert name in re.findall(r"\b[A-P]\b", player.sentence.first.inner_text())
        assert player.marks("chip")["O"]["chip"]
    bars = page.get_by_role("option", name=re.compile("^O,"))
    expect(bars).to_have_count(4)
    assert len({bar.bounding_box()["y"] for bar in bars.all()}) == 1
    page.keyboard.press("End")
    expect(player.part("disputes").get_by_role("listitem").first).to_contain_text("removes O")


def test_a_box_is_decided_in_all_lanes_in_the_same_step(page):
    player = live_player(page, CHAIN, "greedy,fast", step=3)
    names = ["A, 0.90, kept", "B, 0.80, suppressed", "C, 0.70, waiting"] * 2
    assert [bar.get_attribute("aria-label") for bar in player.bars.all()] == names
    player.press("Next step")
    expect(player.bars.nth(2)).to_have_accessible_name("C, 0.70, kept")
    expect(player.bars.nth(5)).to_have_accessible_name("C, 0.70, suppressed")


def test_apart_each_lane_has_its_own_steps(page):
    player = live_player(page, CHAIN, "greedy,fast")
    player.press("Apart")
    player.press("Forward in Fast NMS")
    expect(player.sentence.filter(visible=True)).to_contain_text(["Sort the 3", "Measure the IoU"])


def test_lanes_that_measure_differently_each_have_their_overlaps(page):
    player = live_player(page, CHAIN, "greedy,greedy:overlap=ios")
    expect(player.part("iou-matrix")).to_have_count(2)


def test_a_large_scene_fetches_the_cells_and_the_reason_of_any_box(page):
    scene = simulate.crowd(objects=200, duplicates=4, classes=2)
    player = live_player(page, scene, "greedy,fast")
    page.get_by_role("slider", name="Step").fill("701")
    expect(player.sentence.first).to_contain_text(re.compile("keep|remove"))
    known = "({ cells }) => cells.ranks.every((rank) => cells.knows(rank, rank))"
    assert player.read(f"panels.matrices.every({known})")


def test_the_address_brings_back_every_lanes_settings_and_the_step(visit):
    page = visit(address("greedy,greedy") + "&iou_threshold=0.3")
    page.get_by_role("slider", name="NMS IoU threshold").last.fill("0.5")
    expect(page.get_by_test_id("nms-lane")).to_contain_text(["at 0.30", "at 0.50"])
    Player(page).press("Previous step")
    expect(page).to_have_url(re.compile(r"(?=.*step=4)(?=.*0\.3)(?=.*0\.5)"))
    other = visit(page.url)
    page.reload()
    for each in page, other:
        expect(each.get_by_test_id("nms-lane")).to_contain_text(["at 0.30", "at 0.50"])
        expect(each.get_by_test_id("nms-step")).to_have_text("Step 4 of 5")


def test_a_slider_changes_the_table_the_counts_and_the_address(visit):
    page = visit(address("greedy,fast"))
    expect(rows(page).first).to_contain_text("removes C because of B")
    expect(counts(page)).to_have_text([*"2000", *"1001"])
    page.get_by_role("slider", name="NMS IoU threshold").last.fill("0.7")
    expect(rows(page).first).to_contain_text("Greedy NMS removes B because of A")
    expect(page.get_by_test_id("nms-tallies")).to_contain_text("no score threshold")
    page.get_by_text("Judge each at its best score threshold").click()
    expect(counts(page)).to_have_text([*"2000", *"2100"])
    expect(page).to_have_url(re.compile(r"fast(:|%3A)iou_threshold(=|%3D)0\.7"))
    expect(rows(visit(page.url)).first).to_contain_text("(0.60 < 0.70)")


def test_a_name_in_the_table_takes_the_player_to_that_box(visit):
    page = visit(address("greedy,fast"))
    player = Player(page)
    for _ in range(2):
        button(page, "Show B in the player").click()
        expect(player.sentence.first).to_contain_text("Both remove B because of A")
        player.press("Last step")
        expect(player.step).to_have_text("Step 5 of 5")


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
    button(page, "Scene:").click()
    button(page, "Pedestrians").click()
    expect(page.get_by_test_id("nms-tallies").locator("tbody th span")).to_have_text(
        ["Soft-NMS", "Matrix NMS"]
    )
    expect(rows(page)).to_have_count(20)


def test_the_shared_link_presents_the_same_lanes(visit):
    page = visit(address("soft,matrix,wbf"))
    button(page, "Share").click()
    field = page.get_by_role("textbox", name="Presentation link")
    expect(field).to_have_value(re.compile("methods="))
    other = visit(field.input_value())
    expect(other.get_by_test_id("nms-lane")).to_have_count(3)
    expect(other.get_by_test_id("nms-disputes")).to_contain_text("merges B into A")
    expect(other.locator("nms-player")).to_be_in_viewport(ratio=0.999)
    expect(rows(other)).to_have_count(0)


def test_a_bad_link_gives_a_message_and_a_working_page(visit):
    page = visit("/compare?methods=greedy,quick")
    expect(page.get_by_test_id("stAlert")).to_contain_text("There is no method 'quick'")
    expect(page.get_by_test_id("nms-lane")).to_have_count(2)


def test_class_names_stay_text(visit):
    names = ["<b>x</b>", "![](x)", "![](x)"]
    scene = Scene(Detections(BOXES, [0.9, 0.8, 0.7], names), 160, 110)
    page = visit(address("greedy,fast:class_aware=false", scene))
    expect(rows(page).first).to_contain_text("their classes, ![](x) and <b>x</b>, apart")


def test_one_method_at_two_thresholds_is_titled_by_them(visit):
    page = visit(address("greedy:iou_threshold=0.3,greedy:iou_threshold=0.7"))
    page.get_by_role("slider", name="NMS IoU threshold").first.fill("0.45")
    expect(page.get_by_test_id("nms-lane").first).to_contain_text("Greedy NMS at 0.45")
    button(page, "Add a method").click()
    headings = page.get_by_test_id("nms-comparison").locator("thead th")
    expect(headings).to_contain_text(["at 0.45", "at 0.70", "Fast NMS"])


def test_its_table_and_explores_do_not_take_each_others_place(visit):
    page = visit("/compare?sample=horses")
    for _ in range(2):
        expect(rows(page).first).to_be_visible()
        go_to(page, "Explore")
        page.get_by_role("button", name="Boxes", exact=True).click()
        expect(page.get_by_label("x1 of box A", exact=True)).to_be_visible()
        go_to(page, "Compare")
