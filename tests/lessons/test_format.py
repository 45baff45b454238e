import json
import os

import pytest

from nms_core import InputError
from nms_core.lessons import FOLDER_VARIABLE, Lesson, load_course, read_lesson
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
    ]
    for lesson in course.values():
        assert isinstance(lesson, Lesson), lesson
        assert any("$$" in part.text for part in lesson.parts), f"{lesson.name} has no formula"
        for part in lesson.parts:
            assert part.scene.credit
            for lane in part.lanes:
                assert part.step <= len(record(part.scene.detections, lane).steps)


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
    assert list(course)[-4:] == ["thresholds", "first", "broken", "last"]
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
