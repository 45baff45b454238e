import os
import re
import time
from http.client import HTTPConnection

import psutil
import pytest
from playwright.sync_api import expect

from nms_core.figures.palette import palette
from nms_core.paths import APP_SCRIPT

PAGES = ["Explore", "Compare", "Tune", "Learn", "Data"]
# Given on the command line too, so that a broken config.toml fails a test without exposing it.
LOOPBACK = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
MARKUP = [
    "![](http://127.0.0.1:9/x.png) [a](b) <b>x</b> <img src=x>",
    "**bold** _it_ `code` ~~no~~ $x^2$ \\* &amp; | a | b |",
    "# title",
    "1. one",
    ":red[x] :material/home: :smile: :streamlit:",
    "https://example.org www.example.org a@example.org",
    "a -> b <- c -- d >= e <= f ~= g <-> h",
]


def status(server, host):
    connection = HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", "/", headers={"Host": host})
    return connection.getresponse().status


def test_streamlit_run_from_any_folder_opens_a_deep_link_with_the_navigation(
    start_app, new_page, tmp_path
):
    server = start_app(*LOOPBACK, script=APP_SCRIPT, cwd=tmp_path)
    page = new_page()
    page.goto(server.url + "/learn?from=slides")
    for title in PAGES:
        expect(page.get_by_test_id("stHeader").get_by_role("link", name=title)).to_be_visible()
    expect(page).to_have_title("Learn · NMS Explorer")
    expect(page.get_by_test_id("stSidebar")).to_have_count(0)
    assert "from=slides" in page.url
    assert (status(server, "localhost"), status(server, "example.org")) == (200, 403)


def test_the_launcher_listens_on_loopback_and_checks_the_host(app_server):
    sockets = psutil.Process(app_server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert (status(app_server, "localhost"), status(app_server, "example.org")) == (200, 403)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_theme_follows_the_system_and_matches_the_palette(visit, theme):
    red, green, blue = bytes.fromhex(palette(theme).background[1:])
    app = visit(color_scheme=theme).get_by_test_id("stApp")
    expect(app).to_have_css("background-color", f"rgb({red}, {green}, {blue})")


def test_a_chosen_dark_theme_holds_on_every_page_and_in_a_presentation_link(visit, app_url):
    dark = "rgb({}, {}, {})".format(*bytes.fromhex(palette("dark").background[1:]))
    page = visit()
    page.get_by_test_id("stMainMenu").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", dark)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Share").click()
    link = page.get_by_role("textbox", name="Presentation link", exact=True)
    expect(link).to_have_value(re.compile("present=1"))
    expect(visit(link.input_value()).get_by_test_id("stApp")).to_have_css("background-color", dark)
    page.goto(f"{app_url}/learn?present=1")
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", dark)


def test_the_first_view_does_not_wait_for_the_compiler(start_app, page, tmp_path):
    script = tmp_path / "no_compiler" / "numba.py"
    script.parent.mkdir()
    script.write_text("import threading\nthreading.Event().wait()\n", encoding="utf-8")
    paths = [str(script.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    page.goto(start_app(env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)}).url)
    expect(page.get_by_test_id("nms-step")).to_contain_text("Step 1 of")


def test_users_text_stays_text(start_app, page, tmp_path):
    script = tmp_path / "labels.py"
    script.write_text(
        "import streamlit as st\nfrom nms_core.ui.text import plain\n"
        f"for text in {MARKUP!r}:\n    st.error(plain(text))\n",
        encoding="utf-8",
    )
    page.goto(start_app(*LOOPBACK, script=script).url)
    shown = page.get_by_test_id("stAlert").get_by_test_id("stMarkdownContainer")
    expect(shown).to_have_count(len(MARKUP))
    assert [text.replace("\u2060", "") for text in shown.all_inner_texts()] == MARKUP
    expect(shown.locator(":not(p)")).to_have_count(0)


def test_the_command_lines_data_is_open_for_every_visitor(start_app, new_page, tmp_path):
    boxes = tmp_path / "shelf.csv"
    boxes.write_text("image,label,score,x1,y1,x2,y2\nshelf.jpg,tin,0.9,0,0,9,9\n", encoding="utf-8")
    server = start_app("--candidates", boxes)
    for path in ("/", "/data"):
        page = new_page()
        page.goto(server.url + path)
        expect(page.get_by_text("shelf").filter(visible=True).first).to_be_visible()


def test_a_visitors_memory_is_returned_after_they_leave(start_app, page, settle, tmp_path):
    server = start_app(env=os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"})
    rows = 3_000_000
    table = tmp_path / "many.csv"
    table.write_text(
        "image,label,score,x1,y1,x2,y2\n"
        + "".join(f"{image},0,0.5,0,0,9,9\n" * 1000 for image in range(rows // 1000)),
        encoding="utf-8",
    )
    page.goto(server.url + "/data")
    expect(page.get_by_role("button", name="Open in Explore")).to_be_visible()
    settle(page).locator("input[type=file]").first.set_input_files(table)
    expect(page.get_by_text(f"{rows:,}").first).to_be_visible(timeout=120_000)
    settle(page)

    memory = psutil.Process(server.process.pid).memory_info
    without_the_boxes = memory().rss - rows * 4 * 8
    page.close()
    deadline = time.monotonic() + 120
    while (held := memory().rss) > without_the_boxes and time.monotonic() < deadline:
        time.sleep(0.2)
    assert held <= without_the_boxes
