"""Uploaded sets come back, for their visitor alone, and the sample never stands in for them."""

import os
import shutil

from playwright.sync_api import expect

from tests.browser.data_page import (
    answer,
    at_rest,
    choose,
    go,
    once_kept,
    open_tab,
    press,
    text_file,
    upload,
)

FOUND = text_file("found.csv", "image,x1,y1,x2,y2,score\na,0,0,9,9,0.9\na,1,0,9,9,0.8\n")
OBJECTS = text_file("objects.csv", "image,x1,y1,x2,y2\na,0,0,9,9\n")
OURS = "On 1 image with 1 object"
NOTE_THE_SAMPLE = """new MutationObserver(() => {
  if (document.body?.textContent.includes("Pedestrians")) window.sawTheSample = true;
}).observe(document, { subtree: true, childList: true, characterData: true })"""


def test_a_set_outlasts_reloads_and_restarts_and_says_when_it_is_gone(
    start_app, new_page, tmp_path
):
    server = start_app(env=os.environ | {"NMS_EXPLORER_CACHE": str(tmp_path / "cache")})
    page, stranger = new_page(), new_page()
    page.goto(f"{server.url}/data")
    upload(page, "Candidates", FOUND, "2 candidates")
    upload(page, "Ground truth", OBJECTS, "1 object")
    choose(go(page, "Tune"), "Goal", "Count error")
    expect(answer(page)).to_contain_text("Count error")
    open_tab(page, "Export")
    page.add_init_script(NOTE_THE_SAMPLE)
    once_kept(page, "Export").reload()
    expect(answer(page)).to_contain_text(OURS)
    expect(answer(page)).to_contain_text("Count error")
    expect(page.get_by_test_id("stCode")).to_be_visible()
    stranger.goto(f"{server.url}/data")
    expect(stranger.get_by_text("A sample set is open")).to_be_visible()
    stranger.close()

    server.stop()
    expect(page.locator("[data-test-connection-state=CONNECTED]")).to_have_count(0)
    tabs = page.get_by_test_id("stTabs")
    before = tabs.get_attribute("class")
    page.get_by_role("tab", name="Methods").click(force=True)
    server.start()
    expect(tabs).not_to_have_class(before)
    expect(page.get_by_test_id("stCode")).to_be_visible()
    open_tab(page, "Mistakes")
    expect(page.get_by_text("No image has such a mistake")).to_be_visible()
    expect(answer(page)).to_contain_text(OURS)
    assert not page.evaluate("window.sawTheSample")

    shutil.rmtree(tmp_path / "cache/uploads")
    at_rest(page).reload()
    expect(page.get_by_text("Open them again")).to_contain_text("found.csv")
    expect(answer(page)).to_have_count(0)
    upload(go(page, "Data"), "Candidates", FOUND, "2 candidates")
    expect(page.get_by_text("Open them again")).not_to_contain_text("found.csv")
    press(page, "Start again")
    expect(page.get_by_text("A sample set is open")).to_be_visible()
    assert not list((tmp_path / "cache/uploads").glob("*/*"))


def test_each_tab_keeps_its_own_set(visit):
    first = visit("/data")
    upload(first, "Candidates", FOUND, "found.csv (")
    second = once_kept(first, "found.csv").context.new_page()
    second.goto(first.url)
    expect(second.get_by_text("found.csv (")).to_be_visible()
    upload(second, "Candidates", FOUND | {"name": "other.csv"}, "other.csv (")
    once_kept(second, "other.csv")
    for page, name in (first, "found.csv ("), (second, "other.csv ("):
        page.reload()
        expect(page.get_by_text(name)).to_be_visible()


def test_a_shared_server_limits_the_sum_of_a_visitors_uploads(start_app, page):
    page.goto(start_app("--allow-host", "nms.example", "--max-upload", 1).url + "/data")
    expect(page.get_by_text("Up to 1 MB of your files")).to_be_visible()
    found, objects = (
        file | {"buffer": file["buffer"] + b"\n" * 600_000} for file in (FOUND, OBJECTS)
    )
    upload(page, "Candidates", found, "2 candidates")
    upload(page, "Ground truth", objects, "takes 1 MB of uploads from each visitor")
    upload(page, "Candidates", FOUND | {"name": "small.csv"}, "small.csv (")
    upload(page, "Ground truth", objects, "1 object")
