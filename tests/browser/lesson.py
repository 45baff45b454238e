"""The lesson view, in the app or on the static site, as tests drive it."""

from playwright.sync_api import expect

from nms_core.lessons.course import load_course
from nms_core.model.wording import box_name

COURSE = load_course()


class Lesson:
    def __init__(self, page):
        self.page, self.element = page, page.locator("nms-lesson")
        self.words, self.figure = (
            page.get_by_test_id("nms-words"),
            page.get_by_test_id("nms-figure"),
        )
        self.heading = self.words.get_by_role("heading", level=1)
        self.marking = page.get_by_test_id("nms-marking")
        self.counts = page.get_by_test_id("nms-tallies").locator("td")  # hits … misses, by lane
        self.next = self.element.locator("nav #next")
        self.heading.wait_for()

    def button(self, name):
        return self.element.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def pick(self, rows):
        bars = self.page.get_by_test_id("nms-scores").get_by_role("option")
        for row in rows:
            bars.filter(has=self.page.get_by_text(box_name(row), exact=True)).first.click()

    def answer(self, rows):
        self.pick(rows)
        self.press("Check my answer")
        expect(self.marking).to_be_visible()
