"""What is on the screen is what is saved, and what the address says."""

import json
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from nms_core import samples
from tests.browser.explore import (
    IN_MIDDLE,
    PAIR,
    add_box,
    address_of,
    go_to,
    in_address,
    open_recent,
    showing,
    until,
)
from tests.browser.player import Player, start_from

RELEASED = json.loads((Path(__file__).parent / "fixtures" / "kept_by_0.1.json").read_text("utf-8"))
PUT_BACK = """async ({ sessionStorage: session, stores }) => {
  Object.assign(sessionStorage, session);
  const request = indexedDB.open("nms-explorer", 1);
  request.onupgradeneeded = () => {
    for (const [name, records] of Object.entries(stores)) {
      const store = request.result.createObjectStore(name);
      records.forEach((record) => store.put(record, record.tab));
    }
  };
  await new Promise((resolve) => (request.onsuccess = resolve));
}"""


def thresholds(page):
    return [lane["iou_threshold"] for lane in in_address(page).lanes]


def test_a_drawing_that_a_link_replaced_is_under_recent_and_behind_back(visit, app_url):
    page = visit(address_of(title="Mine"))
    add_box(showing(page, 2))
    showing(page, 3)
    page.goto(f"{app_url}/?sample=horses")
    expect(page.get_by_text("Your own scene is safe")).to_be_visible()
    page.get_by_role("slider", name="NMS IoU threshold").fill("0.3")
    until(page, lambda: "iou_threshold=0.3" in page.url)
    page.go_back()
    assert showing(page, 3).boxes() == [*PAIR, IN_MIDDLE]
    page.go_forward()
    expect(page.get_by_role("slider", name="NMS IoU threshold")).to_have_value("0.3")
    open_recent(page, "Mine")
    player = showing(page, 3)
    player.press("Undo")
    assert player.boxes() == PAIR


def test_no_number_of_other_scenes_pushes_a_drawing_out(visit):
    page = visit(address_of(title="Mine"))
    showing(page, 2)
    left = page.evaluate(
        """async () => {
          const { shelf } = nmsVisit;
          for (let n = 0; n < 300; n++) await shelf.put({ name: n, digest: n, content: "" });
          await shelf.tidy();
          return (await shelf.entries()).map(({ title }) => title);
        }"""
    )
    assert "Mine" in left and len(left) < 50


def test_back_undoes_no_edit_and_a_shared_address_stays_what_it_was(visit):
    page = visit(address_of())
    showing(page, 2)
    shared = page.url
    go_to(page, "Data")
    go_to(page, "Explore")
    add_box(showing(page, 2))
    showing(page, 3)
    page.go_back()
    expect(page).to_have_title("Data · NMS Explorer")
    page.go_back()
    showing(page, 3)
    until(page, lambda: len(in_address(page).scene.detections) == 3)
    page.goto(shared)
    assert showing(page, 2).boxes() == PAIR


def test_compares_address_means_the_same_to_everyone_and_carries_the_step(visit):
    page = visit(address_of())
    page.get_by_role("slider", name="NMS IoU threshold").fill("0.3")
    until(page, lambda: "iou_threshold=0.3" in page.url)
    page.goto(page.url.partition("?")[0] + "compare?methods=greedy,greedy")
    sliders = page.get_by_role("slider", name="NMS IoU threshold")
    expect(sliders.first).to_have_value("0.5")  # as for anyone else
    sliders.first.fill("0.3")
    player = Player(page)
    player.caught_up()
    player.press("Previous step")
    step = player.step.inner_text()
    until(page, lambda: thresholds(page) == [0.3, 0.5])
    until(page, lambda: f"Step {in_address(page).step} of" in step)
    other = visit(page.url)
    page.reload()
    for each in page, other:
        expect(Player(each).step).to_have_text(step)
        sliders = each.get_by_role("slider", name="NMS IoU threshold")
        assert [slider.input_value() for slider in sliders.all()] == ["0.3", "0.5"]
        assert in_address(each).scene.detections.boxes.tolist() == PAIR


def test_the_address_of_a_large_scene_tells_anyone_else_what_to_ask_for(visit):
    page = visit()
    start_from(page, "Simulated crowd")
    page.get_by_role("spinbutton", name="Objects").fill("60")
    page.get_by_role("button", name="Simulate", exact=True).click()
    until(page, lambda: "kept=" in page.url)
    expect(visit(page.url).get_by_text("Ask for its scene file")).to_be_visible()
    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.get_by_role("button", name="Scene: Simulated")).to_be_visible()


def test_what_release_0_1_kept_still_opens(app_url, page):
    page.goto(f"{app_url}/_stcore/health")
    page.evaluate(PUT_BACK, RELEASED)
    page.goto(app_url)
    player = showing(page, 2)
    assert player.boxes() == [[20, 20, 120, 120], [40, 20, 140, 120]]
    expect(player.scene.locator("img")).to_have_js_property("naturalWidth", 320)
    expect(player.step).to_contain_text(f"Step {RELEASED['sessionStorage']['nmsStep']} of")
    expect(page.get_by_role("slider", name="Sigma")).to_have_value("0.3")

    open_recent(page, "Kites")  # another tab's, on a sample that has since lost its photo
    until(page, lambda: in_address(page).scene.method == "fast")
    boxes = in_address(page).scene.detections.boxes
    assert np.array_equal(boxes[:-1], samples.load("kite").detections.boxes)


def test_a_browser_that_keeps_nothing_still_works_and_says_so(app_url, page):
    page.add_init_script("indexedDB.open = () => { throw new DOMException('No.'); };")
    page.goto(app_url + address_of())
    add_box(showing(page, 2))
    expect(page.get_by_text("not keeping your work")).to_be_visible()
    until(page, lambda: len(in_address(page).scene.detections) == 3)
    page.reload()
    showing(page, 3)
