import json
import os
import re

import pytest

from nms_core import METHODS, InputError
from nms_core.lessons.course import load_course
from nms_core.lessons.index import FOLDER_VARIABLE, lesson_query
from nms_core.lessons.lesson import Lesson
from nms_core.lessons.reading import read_lesson
from nms_core.trace import record

SCENE = {"nms_scene": 1, "candidates": [[0, 0, 100, 100, 0.9], [25, 0, 125, 100, 0.8]]}
START = "---\ntitle: Mine\n---\n"


@pytest.fixture
def write(tmp_path):
    def lesson(text, name="mine", encoding="utf-8"):
        (tmp_path / f"{name}.json").write_text(json.dumps(SCENE), encoding="utf-8")
        (tmp_path / f"{name}.md").write_bytes(text.encode(encoding))
        return tmp_path / f"{name}.md"

    return lesson


def test_the_bundled_course_is_whole():
    course = load_course()
    assert list(course) == [
        *("iou", "duplicates", "greedy", "crowds", "soft", "chain"),
        *("matrix", "masks", "darknet", "traps", "thresholds"),
        *("rotated", "seams", "code"),
    ]
    for lesson in course.values():
        assert isinstance(lesson, Lesson), lesson
        for part in lesson.parts:
            assert part.scene.credit
            for lane in part.lanes:
                assert part.step <= len(record(part.scene.detections, lane).steps)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_has_a_lesson_that_shows_it(method):
    query = lesson_query(method)
    part = load_course()[query["lesson"]].parts[int(query["part"]) - 1]
    assert method in [lane.method.name for lane in part.lanes]


def test_no_lesson_uses_a_withdrawn_photo_and_pets_is_credited_in_the_text():
    for lesson in load_course().values():
        for part in lesson.parts:
            assert part.scene.sample != "kite"
            assert ("PETS 2009" in part.text) == (part.scene.sample == "pedestrians")


def test_a_picture_beside_a_lesson_travels_in_it_and_one_elsewhere_is_only_a_link(write, tmp_path):
    (tmp_path / "my pictures").mkdir()
    (tmp_path / "my pictures" / "café.png").write_bytes(b"picture")
    text = "![A queue](<my pictures/café.png>) ![Far](https://example.org/a.png)"
    html = read_lesson(write(START + text)).parts[0].html
    assert re.findall("<img[^>]*>", html) == [
        '<img src="data:image/png;base64,cGljdHVyZQ==" alt="A queue">'
    ]
    assert 'href="https://example.org/a.png"' in html


def test_a_lessons_text_stays_text(write):
    text = r"<b>a</b> [b](javascript:c) $\text{<b>d</b>} \href{javascript:e}{f} i<j$ for $5 or $6"
    html = read_lesson(write(START + text)).parts[0].html
    assert "<b>" not in html and "href" not in html
    assert "<mo>&lt;</mo>" in html and "for $5 or $6" in html


def test_a_title_some_text_and_a_scene_are_enough(write):
    lesson = read_lesson(write(START + "Hello.", name="03-Mine"))
    (part,) = lesson.parts
    assert (lesson.name, lesson.title, part.text) == ("mine", "Mine", "Hello.")
    assert len(part.scene.detections) == 2
    assert part.lanes[0].method.name == "greedy"


def test_a_part_overrides_the_front_matter_for_itself_alone(write):
    text = (
        "---\ntitle: Mine\nsample: horses\nmethods: fast\n---\n## One\nA\n```player\n"
        "scene: mine.json\nmethods: greedy, soft kernel=linear\nstep: last\n```\nB\n"
        "## Two\n```python\n## no heading\n```\n"
    )
    one, two = read_lesson(write(text)).parts
    assert (one.heading, one.text.split(), one.step) == ("One", ["A", "B"], -1)
    assert (len(one.scene.detections), one.lanes[1]["kernel"]) == (2, "linear")
    assert (two.scene.sample, two.lanes[0].method.name, two.step) == ("horses", "fast", 1)
    assert "## no heading" in two.text


def test_a_file_as_notepad_saves_it_reads_the_same(write):
    text = "\n---\nTitle: Größe\nMethods: Soft Kernel = Linear\n---\n## Eins\nσ"
    lesson = read_lesson(write(text.replace("\n", "\r\n"), encoding="utf-8-sig"))
    assert (lesson.title, lesson.parts[0].text) == ("Größe", "σ")
    assert lesson.parts[0].lanes[0]["kernel"] == "linear"


def block(keys):
    return f"{START}## Here\nText\n```player\n{keys}\n```\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Only text", "must start with three lines"),
        ("---\nstep: 1\n---\nText", "must start with three lines"),
        (START, "no text"),
        ("---\nstep: 1\ntitle: IoU: why\n---\nText", "line 3 cannot be read"),
        (block("just words"), "line 7 should start"),
        (block("colour: red"), "under \"Here\": there is no key 'colour'"),
        (block("step: soon"), "step cannot be 'soon'. It is a number from 1, or last"),
        (block("panels: [scene, cake]"), "panels cannot be"),
        (block("scene: gone.json"), "gone.json cannot be read"),
        (block("scene: mine.md"), "mine.md is not a scene file"),
        (block("sample: cats"), "no sample 'cats'"),
        (block("methods: quick"), "no method 'quick'"),
        (block("methods: greedy sigma=1"), "no setting 'sigma'"),
        (block("sliders: [sigma]"), "no slider 'sigma'"),
        (block("exercise: threshold"), "needs one of the sliders"),
        (block("exercise: threshold\nsliders: iou_threshold"), "needs ground truth"),
        (block("switches: [sigma]"), "no switch 'sigma'"),
        (block("figure: pie"), "figure cannot be 'pie'. It is corners, weights or"),
        (block("figure: precision-recall"), "needs ground truth"),
        (START + "![A queue](gone.png)", "the picture gone.png cannot be read"),
        (START + "![My notes](mine.md)", "the picture mine.md must be one of .png"),
        (START + r"$x^$", "the formula 'x^' cannot be read"),
        (block("seed: 3"), "seed is only for an exercise"),
    ],
)
def test_a_broken_lesson_names_its_file_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=r"^Lesson mine\.md: ") as caught:
        read_lesson(write(text))
    assert message in str(caught.value)


def test_another_encoding_is_named(write):
    with pytest.raises(InputError, match="not saved as UTF-8"):
        read_lesson(write(START + "Größe", encoding="cp1252"))


def test_a_teachers_folder_adds_and_replaces_and_a_broken_lesson_harms_no_other(
    write, tmp_path, monkeypatch
):
    for name in ("10-last", "2-first", "greedy", "README"):
        write(START + "Text", name)
    write("No front matter", "5-broken")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    course = load_course()
    assert list(course)[-4:] == ["code", "first", "broken", "last"]
    assert course["greedy"].title == "Mine"
    assert [name for name, found in course.items() if isinstance(found, InputError)] == ["broken"]


def test_an_edit_shows_without_a_restart(write, tmp_path):
    path = write(START + "Before")
    assert load_course(tmp_path)["mine"].parts[0].text == "Before"
    os.utime(write(START + "After"), (0, path.stat().st_mtime + 5))
    assert load_course(tmp_path)["mine"].parts[0].text == "After"


def test_a_missing_folder_leaves_the_bundled_lessons(tmp_path):
    course = load_course(tmp_path / "gone")
    assert isinstance(course["iou"], Lesson)
    assert "cannot be read" in str(course["folder"])
