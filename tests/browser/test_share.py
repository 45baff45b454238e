"""Links, downloads, and the scene that the browser keeps."""

import io
import json
import re

from PIL import Image
from playwright.sync_api import expect

from nms_core import samples
from tests.browser.player import start_from


def step_of(page):
    return page.get_by_test_id("nms-step")


def open_share(page):
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("Save the whole run")).to_be_visible()


def close_share(page):
    page.get_by_test_id("stHeaderLogo").click()
    expect(page.get_by_text("Save the whole run")).to_be_hidden()


def field(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def download(page, name):
    with page.expect_download() as event:
        page.get_by_test_id("stDownloadButton").get_by_role("button", name=name).first.click()
    return event.value.path().read_bytes()


def scene_file(page):
    open_share(page)
    document = json.loads(download(page, "Scene file"))
    close_share(page)
    return document


def draw_box(page):
    steps_before = step_of(page).inner_text()
    area = page.get_by_test_id("nms-scene").bounding_box()
    page.keyboard.down("Shift")
    page.mouse.move(area["x"] + area["width"] * 0.3, area["y"] + area["height"] * 0.3)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.4, area["y"] + area["height"] * 0.4, steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(step_of(page)).not_to_have_text(steps_before)
    expect(page.locator("nms-player")).to_have_attribute("data-pending", "0")


def test_a_link_opens_the_drawn_scene_at_its_step_for_someone_else(visit):
    page = visit("/?method=soft&sample=horses&kernel=linear", permissions=["clipboard-read"])
    draw_box(page)
    page.get_by_role("button", name="Next step").click()
    expect(step_of(page)).to_contain_text("Step 2 of")
    drawn = scene_file(page)
    assert len(drawn["candidates"]) == len(samples.load("horses").detections) + 1
    open_share(page)
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Copied")).to_be_visible()

    other = visit(page.evaluate("navigator.clipboard.readText()"))
    expect(step_of(other)).to_have_text(step_of(page).inner_text())
    assert scene_file(other) == drawn
    assert (drawn["method"], drawn["settings"]) == ("soft", {"kernel": "linear"})


def test_the_embed_code_shows_the_player_alone_in_a_course_page(visit, new_page, tmp_path):
    page = visit("/?method=fast&sample=horses&step=3")
    expect(step_of(page)).to_contain_text("Step 3 of")
    open_share(page)
    expect(field(page, "Link")).to_have_value(re.compile(r"/\?method=fast&sample=horses&step=3$"))
    course = tmp_path / "course.html"
    course.write_text(field(page, "Embed code").input_value(), encoding="utf-8")

    student = new_page()
    student.goto(course.as_uri())
    frame = student.frame_locator("iframe")
    frame.get_by_role("button", name="Next step").click()
    expect(step_of(frame)).to_contain_text("Step 4 of")
    expect(frame.get_by_role("link", name="Tune")).to_be_hidden()


def test_a_damaged_link_gives_a_message_and_a_working_page(visit):
    page = visit("/?method=soft&scene=1.eNotilEKAiEURfdy")
    expect(page.get_by_role("alert").filter(has_text="damaged or cut short")).to_be_visible()
    expect(step_of(page)).to_contain_text("Step 1 of")


def test_each_download_is_a_file_of_its_kind(visit):
    page = visit("/?sample=horses&step=2")
    expect(step_of(page)).to_contain_text("Step 2 of")
    steps = int(step_of(page).inner_text().split()[-1])
    open_share(page)
    assert b"step 2 of" in download(page, "SVG").lower()
    assert download(page, "PDF").startswith(b"%PDF")
    assert Image.open(io.BytesIO(download(page, "PNG"))).format == "PNG"
    assert b"nms-player" in download(page, "Offline player")
    assert Image.open(io.BytesIO(download(page, "GIF"))).n_frames == steps


def test_an_edit_of_a_linked_scene_outlives_a_reload_and_reaches_a_new_tab(visit, app_url):
    page = visit("/?method=soft&sample=horses")
    draw_box(page)
    drawn, step = scene_file(page), step_of(page).inner_text()
    page.reload()
    expect(step_of(page)).to_have_text(step)
    assert scene_file(page) == drawn

    tab = page.context.new_page()
    page.close()
    tab.goto(app_url)
    expect(tab.get_by_text("you last worked on")).to_be_visible()
    assert scene_file(tab) == drawn
    assert scene_file(visit())["candidates"] != drawn["candidates"]


def test_a_scene_too_large_for_a_link_is_offered_as_a_file_and_outlives_a_reload(visit):
    page = visit()
    start_from(page, "Simulated crowd")
    page.get_by_role("spinbutton", name="Objects").fill("60")
    page.get_by_role("button", name="Simulate", exact=True).click()
    expect(page.get_by_role("button", name="Scene: Simulated")).to_be_visible()
    open_share(page)
    expect(page.get_by_text("too large for a link")).to_be_visible()
    expect(field(page, "Link")).to_be_hidden()
    crowd = json.loads(download(page, "Scene file"))
    page.reload()
    expect(page.get_by_role("button", name="Scene: Simulated")).to_be_visible()
    assert scene_file(page) == crowd


def test_a_scene_on_an_uploaded_photo_outlives_a_server_restart(start_app, page, tmp_path):
    server, photo = start_app(), tmp_path / "mine.png"
    Image.effect_noise((900, 600), 60).convert("RGB").save(photo)
    page.goto(server.url)
    start_from(page, "Your photo")
    page.locator("input[type=file]").set_input_files(photo)
    expect(page.get_by_role("button", name="Scene: mine")).to_be_visible()
    expect(step_of(page)).to_have_text(re.compile("of [12]$"))
    draw_box(page)
    drawn = scene_file(page)
    assert len(drawn["candidates"]) == 1 and len(drawn["photo"]) > 100_000

    session = page.evaluate("nmsVisit.session")
    server.stop()
    server.start()
    page.wait_for_function("old => nmsVisit.session !== old", arg=session)
    assert scene_file(page) == drawn
