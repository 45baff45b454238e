"""The player by keyboard, screen reader and without motion, and what axe finds in our parts."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import nms_core as nms
from tests.browser.player import CHAIN, Player, step_at_leisure


def test_the_keyboard_alone_is_enough_and_steps_are_announced(show):
    player = show(nms.explain(*CHAIN))
    keyboard, voice = player.page.keyboard, player.page.get_by_role("status")
    keyboard.press("ArrowRight")
    expect(voice).to_contain_text("Step 2 of 4. Sentinel A, 0.90. B overlaps it by 0.60 > 0.50")
    expect(player.part("pseudocode").locator("[aria-current]").first).to_contain_text("sentinel")
    for key in ("End", "ArrowUp", "ArrowUp", "Enter"):
        keyboard.press(key)
    expect(voice).to_contain_text("B is suppressed by A")
    expect(player.step).to_have_text("Step 2 of 4")
    player.part("iou-matrix").focus()
    keyboard.press("ArrowDown")
    keyboard.press("ArrowRight")
    expect(voice).to_contain_text("IoU(A, B) = 7,500 ÷ 12,500 = 0.60")


@pytest.mark.parametrize(
    "path", ["/", "/?present=1", "/compare?step=1", "/compare?present=1&step=1"]
)
def test_arrow_keys_and_a_clicker_need_no_click_first(visit, path):
    player = Player(visit(path))
    for key, step in ("ArrowRight", 2), ("PageDown", 3), ("PageUp", 2), ("ArrowLeft", 1):
        player.page.keyboard.press(key)
        expect(player.step).to_contain_text(f"Step {step} of")


@pytest.mark.parametrize(("motion", "moves"), [("reduce", False), ("no-preference", True)])
def test_reduced_motion(show, motion, moves):
    player = show(nms.explain(*CHAIN, method="soft"), reduced_motion=motion)
    step_at_leisure(player)
    assert player.read("player.motion.timer !== undefined") == moves
    duration = player.bars.first.evaluate("(bar) => getComputedStyle(bar).transitionDuration")
    assert (duration != "0s") == moves


@pytest.mark.parametrize(
    ("path", "scheme"),
    [
        ("/?method=darknet&sample=dog", "light"),
        ("/?method=soft&sample=cars", "dark"),
        ("/compare", "light"),
    ],
)
def test_no_serious_accessibility_finding(visit, path, scheme):
    page = visit(path, color_scheme=scheme)
    bar = page.get_by_test_id("nms-scores").get_by_role("option").first
    bar.click()
    expect(bar).to_have_attribute("aria-selected", "true")
    assert not serious_findings(page, "nms-player")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize(
    ("path", "parts"),
    [("/compare?sample=pedestrians", ["comparison", "tallies"]), ("/tune", ["answer"])],
)
def test_axe_finds_nothing_serious_in_our_other_parts(visit, scheme, path, parts):
    page = visit(path, color_scheme=scheme)
    for part in parts:
        expect(page.get_by_test_id(f"nms-{part}")).to_be_visible()
    assert not serious_findings(page, "[data-testid=stMain] :is(.stHtml, .stBidiComponent)")


def serious_findings(page, selector):
    findings = Axe().run(page, context=selector).response["violations"]
    serious = [found for found in findings if found["impact"] in ("serious", "critical")]
    return [(found["id"], node["html"]) for found in serious for node in found["nodes"]]
