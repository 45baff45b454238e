import json
import re
from pathlib import Path

import pytest

from nms_core import METHODS
from nms_core.lessons import FOLDER_VARIABLE, load_course
from tests.lessons.test_format import SCENE

COURSE = load_course()


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_next_leads_through_every_part_to_the_reference(app_test):
    app = app_test("learn")
    for lesson in COURSE.values():
        for part in lesson.parts:
            assert not app.exception and not app.error
            assert app.title[0].value.replace("\\", "").replace("\u2060", "") == part.heading
            app.button(key="learn-next").click().run()
    assert app.button(key="learn-next").disabled
    assert len(app.table[0].value) == len(METHODS)


@pytest.mark.parametrize(
    ("query", "heading", "message"),
    [
        ({"lesson": "Soft", "part": "2"}, "A smooth curve", None),
        ({"lesson": "soft", "part": "9"}, "Doubt instead of removal", "has no part"),
        ({"lesson": "../x"}, "Shared over covered", "There is no lesson"),
    ],
)
def test_a_link_opens_its_part_or_says_what_is_wrong(app_test, query, heading, message):
    app = app_test("learn", **query)
    assert app.title[0].value == heading
    assert [message in error.value for error in app.error] == [True] * bool(message)


def test_the_example_in_the_docs_opens_beside_a_broken_lesson(app_test, tmp_path, monkeypatch):
    docs = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    example = re.search(r"````markdown\n(.*?)````", docs, re.S)[1]
    (tmp_path / "queue.md").write_text(example, encoding="utf-8")
    (tmp_path / "queue.json").write_text(json.dumps(SCENE), encoding="utf-8")
    (tmp_path / "rough.md").write_text("Only text", encoding="utf-8")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    app = press(app_test("learn", lesson="queue", part="2"), "Show the answer")
    assert "it keeps A" in app.info[0].value
    (error,) = press(app, "Next lesson").error
    assert "must start with three lines" in error.value
    assert press(app, "Next lesson").table
    assert re.findall(r"^\| `(\w+)` \|", docs, re.M)[: len(COURSE)] == list(COURSE)
