"""The app around the player, as tests drive it."""

import re
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from nms_core.addresses import links
from nms_core.model import Detections, Scene
from tests.browser.player import Player, start_from

PAIR = [[100, 100, 300, 300], [150, 100, 350, 300]]
IN_MIDDLE = [210, 120, 360, 260]  # the box that the key N adds to a scene of 600 × 400


def address_of(boxes=PAIR, scores=(0.9, 0.8), page="", **fields):
    scene = Scene(Detections(boxes, scores), 600, 400, **fields)
    return f"/{page}?{links.as_text(links.to_query(scene))}"


def in_address(page):
    """What the address bar would open for anyone else."""
    return links.from_query(dict(parse_qsl(urlsplit(page.evaluate("location.href")).query)))


def until(page, holds):
    """Wait for a condition that no locator can state."""
    for _ in range(900):
        if holds():
            return
        page.wait_for_timeout(50)
    assert holds()


def expect_page(page, name):
    """Streamlit changes the title before the address, and Back needs the address."""
    expect(page).to_have_title(f"{name} · NMS Explorer")
    path = "" if name == "Explore" else name.lower()
    expect(page).to_have_url(re.compile(rf"^[^?]*/{path}(\?|$)"))


def go_to(page, name):
    page.get_by_role("banner").get_by_role("link", name=name).click()
    expect_page(page, name)


def add_box(player):
    player.element.get_by_role("button", name="Move", exact=True).focus()
    player.page.keyboard.press("n")


def showing(page, count):
    """Explore's player, once it has this many boxes."""
    page.get_by_role("button", name="Share").wait_for()
    player = Player(page)
    expect(player.bars).to_have_count(count)
    return player


def open_recent(page, words):
    start_from(page, "Recent")
    page.locator(".st-key-steady-recent").get_by_role("button", name=words).click()
    expect(page.get_by_role("radio", name="Recent")).to_be_hidden()


def offline_notice(page):
    return page.get_by_role("alert").filter(has_text="Offline")
