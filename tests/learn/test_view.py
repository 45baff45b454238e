import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from nms_core import METHODS
from nms_core.learn.figures import FIGURES
from nms_core.learn.place import Place, every_place
from nms_core.learn.view import LessonView, Request
from nms_core.lessons.course import load_course
from nms_core.lessons.fresh import exercise
from nms_core.lessons.reference import reference_html
from nms_core.methods import configure
from nms_core.trace import record
from tests.lessons import by_hand as hand
from tests.lessons.test_format import SCENE

COURSE = load_course()


class Student:
    """Asks as <nms-lesson> does."""

    def __init__(self, course=COURSE, **query):
        self.view, self.course, self.edits = LessonView(), course, 0
        self.request = {"query": query, "visit": "test"}
        self.ask()

    def ask(self, **changes):
        self.request |= changes
        request = msgspec.convert(self.request, Request)
        self.reply = json.loads(self.view.reply(self.course, reference_html(), request))
        return self.reply

    def tell_player(self, **message):
        echo = {key: self.reply["player"][key] for key in ("epoch", "life")}
        return self.ask(player=echo | message | {"number": self.reply["player"]["answered"] + 1})

    def edit(self, settled=True, **edit):
        self.edits += 1
        edit |= {"number": self.edits, "gesture": self.edits}
        return self.tell_player(edits=[edit], settled=settled)

    def slide(self, name, value, settled=True):
        return self.edit(settled, kind="set", name=name, value=value)


def words(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_next_leads_through_every_part_to_the_reference_and_back_returns():
    queries, headings = [{}], []
    while queries[-1] is not None:
        reply = Student(**queries[-1]).reply
        assert not reply["problem"]
        assert reply["page"]["back"] == (
            every_place(COURSE)[len(headings) - 1].query() if headings else None
        )
        headings.append(reply["page"]["heading"])
        queries.append(reply["page"]["next"])
    assert headings[:-1] == [part.heading for lesson in COURSE.values() for part in lesson.parts]
    assert reply["page"]["html"].count("<article>") == len(METHODS)


@pytest.mark.parametrize(
    ("query", "place", "message"),
    [
        ({"lesson": "Soft", "part": "2"}, ("soft", 2, 1), ""),
        ({"lesson": "soft", "part": "9"}, ("soft", 1, 1), "has no part '9'"),
        ({"lesson": "soft", "part": "4", "exercise": "0"}, ("soft", 4, 1), "no exercise '0'"),
        ({"lesson": "../x"}, ("iou", 1, 1), "There is no lesson"),
    ],
)
def test_an_address_opens_its_part_or_says_what_is_wrong(query, place, message):
    reply = Student(**query).reply
    assert Place(**reply["place"]) == Place(*place)
    assert message in reply["problem"] and bool(message) == bool(reply["problem"])


def test_a_page_that_the_browser_holds_is_not_sent_again():
    student = Student(lesson="soft")
    assert student.ask(have=student.reply["pageName"])["page"] is None


def boxes_asked(**query):
    student = Student(lesson="greedy", part="4", **query)
    student.ask(revealed=True)
    return student.view.on_show.scene.detections.boxes.tobytes()


def test_an_exercise_is_set_by_its_number_and_the_students_name():
    part = COURSE["greedy"].parts[3]
    assert (
        boxes_asked(exercise="3") == exercise(part, part.seed + 2).scene.detections.boxes.tobytes()
    )
    assert boxes_asked(student=" zoe\u0308  LI") == boxes_asked(student="Zoë Li")
    others = [{}, {"student": "A"}, {"student": "B"}, {"student": "B", "exercise": "2"}]
    assert len({boxes_asked(**query) for query in others}) == len(others)


def test_a_prediction_gives_nothing_away_until_it_is_checked():
    part, student = COURSE["greedy"].parts[3], Student(lesson="greedy", part="4")
    answer = sorted(exercise(part, part.seed).answer)
    reply = student.tell_player(picks=answer)
    assert reply["question"]["action"] == "Check my answer"
    assert "leadsTo" not in reply and "suppressed by" not in json.dumps(reply["player"])
    for picks, result in ((answer, "right"), (answer[:1], "wrong"), ([], "answer shown")):
        assert student.ask(revealed=True, picks=picks)["question"]["result"] == result


def test_a_challenge_counts_only_where_the_slider_comes_to_rest():
    student = Student(lesson="crowds", part="2")
    assert student.slide("iou_threshold", 0.7, settled=False)["question"]["result"] is None
    assert student.slide("iou_threshold", 0.7)["question"]["result"] == "right"
    assert student.reply["tallies"]["rows"] == [["Greedy NMS", [2, 0, 0, 0]]]
    assert student.ask(revealed=True)["question"]["result"] == "answer shown"


def test_the_compensation_switch_ends_where_the_text_says():
    student = Student(lesson="matrix")
    for chosen, score in (({}, 0.28), ({"compensate": True}, 0.39)):
        student.ask(switches=chosen)
        scene, (lane,), _ = student.view.on_show
        assert record(scene.detections, lane).final.scores[2] == pytest.approx(score, abs=0.005)


def test_a_switch_leaves_the_slider_where_it_was_and_the_curve_follows_both():
    student = Student(lesson="soft", part="2")
    assert "B 0.49" in words(student.reply["figure"])
    narrow = f"B {hand.gaussian(0.6, 0.2):.2f}"
    assert narrow in words(student.slide("sigma", 0.2)["figure"])
    assert "B 0.40" in words(student.ask(switches={"kernel": "linear"})["figure"])
    assert narrow in words(student.ask(switches={"kernel": "gaussian"})["figure"])


def test_the_intersection_is_worked_out_as_a_box_moves():
    student, ((a, b), _) = Student(lesson="iou", part="4"), hand.scene("horse-twice")
    assert f"left = max({a.x1}, {b.x1}) = {max(a.x1, b.x1)}" in words(student.reply["figure"])
    assert words(student.reply["figure"]).endswith(f"= {hand.shared(a, b).area:,}")
    apart = words(student.edit(kind="move", row=1, box=[0, 0, 50, 50])["figure"])
    assert f"width = max(0, −{a.x1 - 50}) = 0" in apart and apart.endswith("0 × 0 = 0")
    assert "Draw two boxes" in student.edit(kind="delete", row=1)["figure"]


@pytest.mark.parametrize("threshold", [0, 0.5, 0.7, 0.9])
def test_the_curves_area_is_the_ap_worked_by_hand(threshold):
    student, (boxes, truth) = Student(lesson="thresholds", part="6"), hand.scene("soft")
    expected = hand.average_precision(hand.greedy(boxes, threshold), truth)
    assert f"AP = {expected:.3f}" in student.slide("iou_threshold", threshold)["figure"]


@pytest.mark.parametrize("figure", FIGURES.values())
def test_a_figure_bears_a_scene_whose_boxes_have_all_been_deleted(figure):
    scene = COURSE["soft"].parts[0].scene
    scene = replace(scene, detections=scene.detections.take([]))
    assert "<figcaption>" in figure(scene, record(scene.detections, configure("soft")))


def test_marks_are_saved_as_text_with_each_exercises_address():
    mark = {
        "student": "=A1",
        "lesson": "soft",
        "part": 4,
        "exercise": 2,
        "result": "right",
        "time": "t",
    }
    (row,) = csv.DictReader(io.StringIO(Student().ask(marks=[mark])["marksFile"].lstrip("\ufeff")))
    assert (row["student"], row["result"]) == ("'=A1", "right")
    assert row["address"] == "learn?lesson=soft&part=4&exercise=2&student=%3DA1"


def test_the_example_in_the_docs_opens_beside_a_broken_lesson(tmp_path):
    docs = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    example = re.search(r"````markdown\n(.*?)````", docs, re.S)[1]
    (tmp_path / "queue.md").write_text(example, encoding="utf-8")
    (tmp_path / "queue.json").write_text(json.dumps(SCENE), encoding="utf-8")
    (tmp_path / "rough.md").write_text("Only text", encoding="utf-8")
    course = load_course(tmp_path)
    reply = Student(course, lesson="queue", part="2").ask(revealed=True)
    assert "it keeps A" in reply["question"]["marking"][1]
    broken = Student(course, **reply["page"]["next"]).reply
    assert "must start with three lines" in broken["problem"]
    assert broken["page"]["next"] == {"lesson": "reference"}
    assert re.findall(r"^\| `([\w-]+)` \|", docs, re.M)[: len(COURSE)] == list(COURSE)


def test_the_car_park_loses_a_lorry_only_with_upright_boxes():
    counts = [Student(lesson="rotated", part=part).reply["tallies"]["rows"][0][1] for part in "12"]
    assert counts == [[2, 0, 0, 1], [3, 0, 0, 0]]


def test_the_player_does_not_name_the_cut_that_an_exercise_asks_for():
    student = Student(lesson="soft", part="3")
    assert "drops them" not in json.dumps(student.reply["player"])
    assert "drops them" in json.dumps(student.ask(revealed=True)["player"])
