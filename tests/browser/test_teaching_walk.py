"""A teacher's first visit, from an empty canvas to material for a class."""

import io

from PIL import Image
from playwright.sync_api import expect

import nms_core as nms
from nms_core.lessons.fresh import exercise
from tests.browser.lesson import COURSE, Lesson
from tests.browser.player import Player, choose_method, start_from, step_through
from tests.browser.test_share import download, open_share

CHAIN = [[x, 100, x + 200, 300] for x in (100, 150, 200)]


def button(page, name):
    return page.get_by_role("button", name=name).locator("visible=true")


def go_to(page, name):
    page.get_by_test_id("stHeader").get_by_role("link", name=name).first.click()


def test_the_teaching_walk(visit, new_page, tmp_path):
    page = visit("/", permissions=["clipboard-read"])
    start_from(page, "Blank canvas")
    button(page, "Start a blank canvas").click()
    expect(page.get_by_text("Drag here to draw a box.")).to_be_visible()
    player = Player(page)
    player.press("Draw")
    for box in CHAIN:
        player.drag(box[:2], box[2:])
    boxes = player.boxes()
    assert len(boxes) == 3

    for method in reversed(nms.METHODS):
        choose_method(player, method)
        trace = nms.explain(boxes, [0.9, 0.8, 0.7], method=method)
        step_through(player, trace)

    go_to(page, "Compare")
    expect(page.get_by_text("Fast NMS removes C because of B").first).to_be_visible()

    go_to(page, "Learn")
    lesson, part = Lesson(page), COURSE["greedy"].parts[2]
    page.get_by_label("Lesson", exact=True).select_option("greedy")
    lesson.press(f"Part 3: {part.heading}")
    question = exercise(part, part.seed)
    expect(lesson.words).to_contain_text(question.prompt)
    expect(player.step).to_have_count(0)
    lesson.answer(question.answer)
    expect(lesson.marking).to_contain_text("Right:")

    go_to(page, "Explore")
    expect(button(page, "Scene: Blank canvas")).to_be_visible()
    expect(player.bars).to_have_count(3)
    player.press("Previous step")
    expect(player.step).to_have_text("Step 3 of 4")
    open_share(page)
    button(page, "Copy link").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    student = Player(visit(page.evaluate("navigator.clipboard.readText()")))
    expect(student.step).to_have_text("Step 3 of 4")
    assert student.boxes() == boxes

    assert Image.open(io.BytesIO(download(page, "GIF"))).n_frames == len(trace.steps)
    handout = tmp_path / "handout.html"
    handout.write_bytes(download(page, "Offline player"))
    offline = new_page(offline=True)
    offline.goto(handout.as_uri())
    step_through(Player(offline), trace)
