import csv
import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from nms_core.learn.place import Place, every_place
from nms_core.lessons.fresh import exercise
from tests.browser.layout import SIZES, faults_at_every_size
from tests.browser.lesson import COURSE, Lesson
from tests.browser.player import Player

PROJECTED = [(800, 600), (1366, 768), (1920, 1080)]


def faults_in(page, where):
    sizes = PROJECTED if "present=1" in page.url else SIZES
    return [f"{where}, {fault}" for fault in faults_at_every_size(page, "nms-lesson", sizes)]


@pytest.mark.parametrize("present", ["0", "1"])
def test_nothing_is_cut_off_or_overprinted_in_any_part_on_any_screen(visit, present):
    page, faults = visit(f"/learn?present={present}", reduced_motion="reduce"), []
    lesson = Lesson(page)
    for place in every_place(COURSE)[:-1]:
        part = COURSE[place.lesson].parts[place.part - 1]
        expect(lesson.heading).to_have_text(part.heading)
        expect(lesson.words.locator(".math.block")).to_have_count(part.text.count("$$") // 2)
        expect(lesson.element.get_by_role("alert")).to_have_count(0)
        faults += faults_in(page, f"{place.lesson} {place.part}")
        if part.exercise:
            lesson.press("Show the answer")
            expect(lesson.button("Show the answer")).to_have_count(0)
            faults += faults_in(page, f"{place.lesson} {place.part}, answered")
        lesson.next.click()
    expect(lesson.heading).to_contain_text("Reference")
    faults += faults_in(page, "reference")
    assert not faults, "\n".join(faults)


def test_next_and_back_are_on_a_phones_screen(visit):
    lesson = Lesson(visit("/learn?lesson=traps&part=2", viewport={"width": 390, "height": 700}))
    for name in ("Back", "Next part"):
        expect(lesson.button(name)).to_be_in_viewport(ratio=1)


def test_the_address_follows_the_lesson_and_the_browser_can_go_back(visit):
    page = visit("/learn?lesson=greedy&part=4")
    lesson = Lesson(page)
    lesson.press("Another one")
    expect(page).to_have_url(re.compile(r"lesson=greedy&part=4&exercise=2$"))
    lesson.press("Next lesson")
    expect(page).to_have_url(re.compile(r"lesson=crowds$"))
    expect(lesson.counts).to_have_text(["1", "0", "0", "1"])
    page.go_back()
    expect(lesson.words).to_contain_text("Exercise 2")
    page.reload()
    expect(lesson.words).to_contain_text("Exercise 2")


@pytest.mark.parametrize("number", [3, 4])
def test_predict_then_reveal_then_another(visit, number):
    page, part = visit(f"/learn?lesson=greedy&part={number}"), COURSE["greedy"].parts[number - 1]
    lesson, first, second = Lesson(page), exercise(part, part.seed), exercise(part, part.seed + 1)
    expect(lesson.words).to_contain_text(first.prompt)
    expect(lesson.button("Next step")).to_have_count(0)
    lesson.answer(first.answer)
    expect(lesson.marking).to_contain_text("Right:")
    expect(lesson.button("Previous step")).to_be_enabled()

    lesson.press("Another one")
    expect(lesson.words).to_contain_text("Nothing is picked yet")
    wrong = min(set(range(len(second.scene.detections))) - second.answer)
    lesson.answer([wrong])
    expect(lesson.marking).to_contain_text(second.mark([wrong]).headline)
    expect(lesson.marking).to_contain_text(second.mark([wrong]).reasons[0])


def test_a_challenge_is_marked_as_the_slider_moves(visit):
    page = visit("/learn?lesson=crowds&part=2")
    lesson, slider = Lesson(page), page.get_by_role("slider", name="NMS IoU threshold")
    expect(lesson.marking).to_contain_text("B is suppressed by A")
    slider.fill("0.9")
    expect(lesson.marking).to_contain_text("duplicate of A")
    slider.fill("0.7")
    expect(lesson.marking).to_contain_text("Solved")
    expect(lesson.counts).to_have_text(["2", "0", "0", "0"])


def test_the_compensation_switch_changes_the_score(visit):
    page = visit("/learn?lesson=matrix")
    lesson, scores = Lesson(page), page.get_by_test_id("nms-scores")
    expect(scores).to_contain_text("0.28")
    lesson.press("On")
    expect(scores).to_contain_text("0.39")


def test_one_next_button_leads_at_a_time(visit):
    page = visit("/learn?lesson=greedy")
    lesson, primary = Lesson(page), re.compile("primary")
    expect(lesson.button("Next step")).to_be_enabled()
    expect(lesson.next).not_to_have_class(primary)
    page.keyboard.press("End")
    expect(lesson.button("Next step")).to_be_disabled()
    expect(lesson.next).to_have_class(primary)


def test_before_a_class_a_clicker_reveals_the_answer_and_then_turns_the_part(visit):
    page = visit("/learn?lesson=crowds&part=3&present=1")
    lesson, answer = Lesson(page), page.get_by_text("There is none.")
    Player(page)
    expect(answer).to_be_hidden()
    page.keyboard.press("PageDown")
    expect(answer).to_be_visible()
    page.keyboard.press("PageDown")
    expect(lesson.heading).to_have_text("Look at the centres")
    expect(page).to_have_url(re.compile("present=1"))
    expect(visit("/learn?lesson=crowds&part=3").get_by_text("There is none.")).to_be_visible()


@pytest.mark.parametrize(("name", "number"), [("greedy", 3), ("greedy", 4), ("crowds", 2)])
def test_a_clicker_reveals_an_exercises_answer_and_goes_on(visit, name, number):
    page = visit(f"/learn?lesson={name}&part={number}&present=1")
    lesson, here = Lesson(page), page.url
    Player(page)
    page.keyboard.press("PageDown")
    expect(lesson.button("Show the answer")).to_have_count(0)
    Player(page)
    page.keyboard.press("End")
    assert page.url == here
    page.keyboard.press("ArrowRight")
    expect(page).not_to_have_url(here)


@pytest.mark.parametrize(("present", "key"), [("1", "ArrowDown"), ("0", "ArrowRight")])
def test_the_keyboard_picks_a_box(visit, present, key):
    page = visit(f"/learn?lesson=greedy&part=3&present={present}")
    lesson = Lesson(page)
    Player(page)
    page.keyboard.press(key)
    page.keyboard.press("Enter")
    expect(lesson.words).to_contain_text("Picked:")


def test_a_named_student_has_exercises_of_their_own_and_keeps_their_marks(visit):
    page, part = visit("/learn?lesson=greedy&part=3"), COURSE["greedy"].parts[2]
    lesson = Lesson(page)
    lesson.press("Your marks")
    page.get_by_label("Your name").fill("Zoë")
    lesson.press("Use this name")
    expect(lesson.words).to_contain_text("Exercise 1 for Zoë")
    lesson.answer(exercise(part, Place("greedy", 3, 1, "Zoë").seed(part.seed)).answer)
    expect(lesson.marking).to_contain_text("Right:")

    page.goto(page.url.partition("?")[0])
    expect(lesson.words).to_contain_text("Exercise 1 for Zoë")
    expect(lesson.button("Part 3: Predict the sentinel")).to_contain_text("✓")
    lesson.press("Show the answer")  # too late to spoil the mark
    expect(lesson.marking).to_be_visible()
    lesson.press("Your marks")
    with page.expect_download() as saved:
        lesson.press("Save my marks")
    (row,) = csv.DictReader(io.StringIO(saved.value.path().read_text(encoding="utf-8-sig")))
    assert (row["student"], row["lesson"], row["result"]) == ("Zoë", "greedy", "right")


def test_two_caps_open_in_compare_and_survive_a_reload(visit):
    page = visit("/learn?lesson=traps&part=6")
    Lesson(page).press("Open in Compare")
    expect(page).to_have_url(re.compile(r"/compare\?.*max_detections"))
    for shown in (page, page.reload() and page, visit(page.url)):
        player = Player(shown)
        expect(player.element).to_contain_text("most boxes in 2")
        expect(player.element).to_contain_text("most boxes out 2")
        expect(player.element).to_contain_text(re.compile("C is capped|caps C|C.*capped"))


def test_a_lessons_scene_opens_in_explore_with_its_method(visit):
    page = visit("/learn?lesson=chain")
    Lesson(page).press("Open in Explore")
    expect(page.get_by_role("button", name="A chain of three boxes")).to_be_visible()
    expect(page).to_have_url(re.compile("method=fast"))


def test_a_teachers_picture_shows_and_a_lesson_goes_on_after_a_restart(start_app, page, tmp_path):
    Image.new("RGB", (60, 40), "teal").save(tmp_path / "queue.png")
    text = "---\ntitle: Mine\nsample: horses\n---\n## One\n![A queue](queue.png)\n## Two\nText"
    (tmp_path / "mine.md").write_text(text, encoding="utf-8")
    server = start_app("--lessons", str(tmp_path))
    page.goto(f"{server.url}/learn?lesson=mine")
    expect(page.get_by_role("img", name="A queue")).to_have_js_property("naturalWidth", 60)
    lesson = Lesson(page)
    server.stop()
    lesson.press("Next part")
    server.start()
    expect(lesson.heading).to_have_text("Two")
