import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from nms_core import METHODS, Detections, Scene
from nms_core.addresses import links
from nms_core.lessons import load_course
from nms_core.lessons.fresh import exercise
from nms_core.model.wording import box_name, listed
from nms_core.ui.learn.place import every_place

COURSE = load_course()
DRAWN = Scene(Detections([[10, 10, 90, 90]], [0.77]), 200, 100, title="My own")


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"(^| ){name}( |$)")).locator("visible=true")


def counts(page):
    """Hits, duplicates, false alarms and misses, lane after lane."""
    return page.get_by_test_id("nms-tallies").locator("td")


def pick(page, row):
    bars = page.get_by_test_id("nms-scores").get_by_role("option")
    bars.filter(has=page.get_by_text(box_name(row), exact=True)).first.click()


def test_every_part_fits_one_screen_beside_its_player(visit, settle):
    page = visit("/learn")
    words = page.locator(".st-key-steady-lesson-words")
    for place in every_place(COURSE)[:-1]:
        part = COURSE[place.lesson].parts[place.part - 1]
        expect(words.get_by_role("heading")).to_have_text(part.heading)
        settle(page)
        expect(page.get_by_test_id("nms-scene")).to_have_count(
            1 if part.exercise else len(part.lanes)
        )
        expect(words.locator(".katex-display")).to_have_count(part.text.count("$$") // 2)
        for element in (words, page.locator("nms-player")):
            expect(element).to_be_in_viewport(ratio=0.999)
        expect(page.locator(".katex-error, [data-testid=stAlertContentError]")).to_have_count(0)
        page.locator(".st-key-learn-next button").first.click()
    expect(page.get_by_test_id("stTable").locator(".katex")).to_have_count(len(METHODS))


def test_the_address_follows_the_lesson_and_the_browser_can_go_back(visit):
    page = visit("/learn?lesson=greedy&part=4")
    button(page, "Next lesson").click()
    expect(page).to_have_url(re.compile(r"lesson=crowds$"))
    expect(counts(page)).to_have_text(["1", "0", "0", "1"])
    page.go_back()
    expect(page.get_by_role("heading", name="Predict the survivors")).to_be_visible()


@pytest.mark.parametrize("part", [3, 4])
def test_predict_then_reveal_then_another(visit, part):
    page, shown = visit(f"/learn?lesson=greedy&part={part}"), COURSE["greedy"].parts[part - 1]
    first, second = exercise(shown, shown.seed), exercise(shown, shown.seed + 1)
    expect(page.get_by_text(first.prompt)).to_be_visible()
    expect(page.get_by_role("button", name="Next step")).to_have_count(0)
    for row in first.answer:
        pick(page, row)
    picked = listed([box_name(row) for row in sorted(first.answer)])
    expect(page.locator(".st-key-steady-lesson-words")).to_contain_text(f"Picked: {picked}.")
    button(page, "Check my answer").click()
    expect(page.get_by_text("Right:")).to_be_visible()
    expect(page.get_by_role("button", name="Previous step")).to_be_enabled()

    button(page, "Another one").click()
    expect(page.get_by_text("Nothing is picked yet")).to_be_visible()
    expect(page.get_by_role("button", name="Previous step")).to_have_count(0)
    wrong = min(set(range(len(second.scene.detections))) - second.answer)
    pick(page, wrong)
    button(page, "Check my answer").click()
    marking = second.mark([wrong])
    expect(page.get_by_test_id("stAlert")).to_contain_text(marking.headline)
    expect(page.get_by_test_id("stAlert")).to_contain_text(marking.reasons[0])


def test_a_challenge_is_marked_as_the_slider_moves(visit):
    page = visit("/learn?lesson=crowds&part=2")
    verdict, slider = page.get_by_test_id("stAlert"), page.get_by_label("NMS IoU threshold")
    expect(verdict).to_contain_text("B is suppressed by A")
    slider.fill("0.9")
    expect(verdict).to_contain_text("duplicate of A")
    slider.fill("0.7")
    expect(verdict).to_contain_text("Solved")
    expect(counts(page)).to_have_text(["2", "0", "0", "0"])


def test_a_lessons_scene_opens_in_explore_with_its_method(visit):
    page = visit("/learn?lesson=chain")
    button(page, "Open in Explore").click()
    expect(button(page, "Scene: A chain of three boxes")).to_be_visible()
    expect(page.get_by_test_id("nms-formula")).to_contain_text("max over")


def test_a_drawn_scene_is_not_replaced_without_asking(visit):
    page = visit(f"/?{urlencode(links.to_query(DRAWN))}")
    for choice, title in (("Keep it", "My own"), ("Replace it", "Two boxes on one horse")):
        page.get_by_role("link", name="Learn").click()
        button(page, "Open in Explore").click()
        with page.expect_download() as saved:
            button(page, "Save my scene").click()
        assert b"0.77" in saved.value.path().read_bytes()
        button(page, choice).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        if choice == "Keep it":
            page.get_by_role("link", name="Explore").click()
        expect(button(page, f"Scene: {title}")).to_be_visible()
