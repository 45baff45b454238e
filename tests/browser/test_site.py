"""The built site, from a subfolder of a plain web server. The first build fetches its Python."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

import nms_core as nms
from nms_core import samples
from nms_core.cli import main
from nms_core.learn.place import Place, every_place
from nms_core.lessons.fresh import exercise
from tests.browser.layout import faults_at_every_size
from tests.browser.lesson import COURSE, Lesson
from tests.browser.player import Player, step_through

RIGHT = """
import numpy as np

def nms(boxes, scores, iou_threshold):
    keep = []
    for i in np.argsort(-scores, kind="stable"):
        low = np.maximum(boxes[i, :2], boxes[keep, :2])
        high = np.minimum(boxes[i, 2:], boxes[keep, 2:])
        shared = (high - low).clip(0).prod(axis=1)
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        if (shared / np.maximum(areas[i] + areas[keep] - shared, 1e-12) <= iou_threshold).all():
            keep.append(i)
    return keep
"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    root, own = tmp_path_factory.mktemp("host"), tmp_path_factory.mktemp("lessons")
    Image.new("RGB", (60, 40), "teal").save(own / "queue.png")
    text = "---\ntitle: Mine\nsample: horses\n---\n![A queue](queue.png)"
    (own / "mine.md").write_text(text, encoding="utf-8")
    assert main(["site", str(root / "vision" / "nms"), "--lessons", str(own)]) == 0
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/vision/nms/"
        server.shutdown()


def hold_python(page):
    """Python does not load until the function that this returns is called."""
    page.context.route("**/python-*.zip", lambda route: None)

    def release():
        expect(page.get_by_text("Loading Python")).to_be_visible()
        page.context.unroute_all()
        page.locator("html[data-python=ready]").wait_for()

    return release


def horses(method, **settings):
    found = samples.load("horses").detections
    return nms.explain(found.boxes, found.scores, found.labels, method=method, **settings)


def test_stepping_comes_before_python_and_what_was_done_meanwhile_is_kept(site, page):
    release = hold_python(page)
    page.goto(f"{site}?method=fast&sample=horses&step=3")
    player = Player(page)
    expect(player.step).to_contain_text("Step 3 of")
    page.get_by_role("button", name="Greedy NMS", exact=True).click()
    step_through(player, horses("greedy"))
    page.get_by_role("slider", name="NMS IoU threshold").fill("0.9")
    release()
    expect(player.step).to_contain_text(f"of {len(horses('greedy', iou_threshold=0.9).steps)}")
    expect(page).to_have_url(re.compile(r"iou_threshold=0\.9"))


def test_a_drawing_outlives_a_reload_a_change_of_method_and_a_visit_to_compare(site, page):
    release = hold_python(page)
    page.goto(site)
    player = Player(page)
    count = len(player.boxes())
    player.press("Draw")
    player.drag((300, 200), (380, 300))
    page.get_by_role("button", name="Soft-NMS", exact=True).click()
    release()
    expect(page.get_by_role("slider", name="Sigma")).to_be_visible()
    drawn = player.boxes()
    assert len(drawn) == count + 1
    page.reload()
    assert Player(page).boxes() == drawn
    faults = faults_at_every_size(page)
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_label("Method 1")).to_have_value("soft")
    page.get_by_role("button", name="Add a method").click()
    expect(page.get_by_label("Method 3")).to_be_visible()
    assert player.boxes() == drawn
    assert faults + faults_at_every_size(page) == []


def test_the_apps_addresses_open_and_a_bad_one_says_why(site, page):
    page.goto(f"{site}compare?methods=greedy,fast&sample=horses")
    expect(page.get_by_text("Fast NMS removes").first).to_be_visible()
    page.goto(f"{site}?method=quick")
    expect(page.get_by_role("alert").first).to_contain_text("There is no method 'quick'")
    expect(Player(page).step).to_contain_text("Step 1")


def test_a_lane_that_is_chosen_or_added_has_the_scenes_threshold(site, page):
    page.goto(f"{site}compare?sample=horses&method=greedy&iou_threshold=0.4")
    page.get_by_label("Method 2").select_option("cluster")
    expect(page.locator("nms-player")).to_contain_text("Cluster")
    page.get_by_role("button", name="Add a method").click()
    sliders = page.get_by_role("slider", name="NMS IoU threshold")
    expect(sliders).to_have_count(3)
    for slider in sliders.all():
        expect(slider).to_have_value("0.4")


def test_lessons_read_before_python_and_every_part_then_runs_in_the_browser(site, page):
    release = hold_python(page)
    page.goto(f"{site}learn?lesson=mine")
    expect(page.get_by_role("img", name="A queue")).to_have_js_property("naturalWidth", 60)
    lesson = Lesson(page)
    page.get_by_label("Lesson", exact=True).select_option("iou")
    expect(lesson.heading).to_have_text("Shared over covered")
    release()
    for place in every_place(COURSE)[:-1]:
        part = COURSE[place.lesson].parts[place.part - 1]
        expect(lesson.heading).to_have_text(part.heading)
        if part.exercise:
            lesson.press("Another one")
            expect(lesson.words).to_contain_text("Exercise 2")
            lesson.press("Show the answer")
            asked = exercise(part, place._replace(exercise=2).seed(part.seed))
            told = asked.solution() if part.exercise == "threshold" else asked.mark([]).headline
            expect(lesson.words).to_contain_text(told)
        expect(lesson.element.get_by_role("alert")).to_have_count(0)
        lesson.next.click()


def test_a_students_exercise_is_the_same_as_in_the_app_and_its_scene_goes_on(site, page):
    page.goto(f"{site}learn/?lesson=chain&part=4&student=Kim")
    lesson, part = Lesson(page), COURSE["chain"].parts[3]
    lesson.answer(exercise(part, Place("chain", 4, 1, "Kim").seed(part.seed)).answer)
    expect(lesson.marking).to_contain_text("Right:")
    lesson.press("Open in Compare")
    expect(page.get_by_label("Method 1")).to_have_value("fast")
    expect(page.get_by_text("Fast NMS removes").first).to_be_visible()
    page.go_back()
    expect(lesson.words).to_contain_text("Exercise 1 for Kim")


def test_a_student_writes_nms_stops_an_endless_loop_and_keeps_their_code(site, page):
    page.goto(f"{site}write/")
    editor, report = page.get_by_label("Your code"), page.get_by_test_id("nms-report")

    def check(code):
        editor.fill(code)
        page.get_by_role("button", name="Check my NMS").click()

    expect(editor).to_have_value(re.compile("def nms"))
    check("def nms(:")
    expect(report).to_contain_text("SyntaxError")
    check("while True: pass")
    expect(page.get_by_text("Checking…")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    check(RIGHT.replace(".clip(0)", ""))
    expect(report).to_contain_text("Likely mistake")
    expect(Player(page).step).to_be_visible()
    assert faults_at_every_size(page) == []
    check(RIGHT)
    expect(report).to_contain_text("Passed")
    page.reload()
    expect(editor).to_have_value(RIGHT)
