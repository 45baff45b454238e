"""The conversation between the browser and Python, without a browser."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nms_core import samples
from nms_core.methods import METHODS, configure
from nms_core.model import Detections, Scene
from nms_core.player import lane, matrices
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session

CHAIN = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]]


def chain(scores=(0.9, 0.8, 0.7)):
    return Scene(Detections(CHAIN, scores), 200, 120)


class Browser:
    def __init__(self, scene, *lanes, view=None, **options):
        self.session, self.view = Session(scene, **options), view or PlayerOptions(sliders=True)
        self.session.offer(scene, lanes or [configure()])
        self.parts, self.edits = {}, 0
        self.read()

    def read(self):
        self.raw = self.session.payload(self.view)
        self.payload = json.loads(self.raw)
        self.parts |= self.payload["parts"]
        return self.payload

    def part(self, name, lane=0):
        return self.parts[self.payload["lanes"][lane]["refs"][name]]

    def send(self, *edits, **fields):
        numbered = []
        for edit in edits:
            self.edits += 1
            numbered.append({"number": self.edits, "gesture": self.edits} | edit)
        message = {name: self.payload[name] for name in ("epoch", "life")}
        message |= {"number": self.payload["answered"] + 1, "edits": numbered}
        message |= {"have": list(self.parts)}
        self.session.receive(message | fields)
        return self.read()

    @property
    def boxes(self):
        return self.session.scene.detections.boxes.tolist()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 10)), max_size=12))
def test_late_and_repeated_messages_lose_and_double_nothing(deliveries):
    browser = Browser(chain())
    drawn = [[n, n, n + 10, n + 10] for n in range(10)]
    edits = [
        {"number": n + 1, "gesture": n + 1, "kind": "add", "box": box}
        for n, box in enumerate(drawn)
    ]
    for start, end in [*deliveries, (9, 10)]:
        confirmed = min(start, browser.payload["applied"])
        browser.send(edits=edits[confirmed:end])
    assert browser.boxes == CHAIN + drawn


def test_a_drag_is_undone_as_one_and_can_be_redone():
    browser = Browser(chain())
    for x in (60, 70, 80):
        browser.send({"kind": "move", "gesture": 1, "row": 2, "box": [x, 0, x + 100, 100]})
    browser.send({"kind": "delete", "row": 0})
    assert browser.boxes == [CHAIN[1], [80, 0, 180, 100]]
    assert not browser.send({"kind": "undo"}, {"kind": "undo"})["canUndo"]
    assert browser.boxes == CHAIN
    browser.send({"kind": "redo"})
    assert browser.boxes == [*CHAIN[:2], [80, 0, 180, 100]]


def test_a_box_that_is_still_being_drawn_is_one_box():
    browser = Browser(chain())
    for size in (5, 20, 40):
        browser.send({"kind": "add", "gesture": 1, "box": [0, 0, size, size]})
    assert browser.boxes == [*CHAIN, [0, 0, 40, 40]]


def test_edits_made_for_another_scene_are_void():
    browser = Browser(chain())
    browser.session.offer(chain((0.1, 0.2, 0.3)), [configure()])
    browser.send({"kind": "delete", "row": 0})
    assert browser.boxes == CHAIN


def test_a_second_server_takes_the_same_scenes_edits_only_when_they_are_sent_to_it():
    first, second = Browser(chain(), epoch="lesson"), Browser(chain(), epoch="lesson")
    assert first.payload["epoch"] == second.payload["epoch"]
    second.send({"kind": "delete", "row": 0}, life=first.payload["life"])
    assert second.boxes == CHAIN
    second.send({"kind": "delete", "row": 0})
    assert second.boxes == CHAIN[1:]


def test_a_mask_dragged_past_the_edge_and_back_is_whole():
    mask = np.zeros((1, 30, 40), bool)
    mask[0, :10, :10] = np.tri(10)
    browser = Browser(Scene(Detections([[0, 0, 10, 10]], [0.9], masks=mask), 40, 30))
    browser.send({"kind": "move", "box": [-7, 25, 3, 35]}, {"kind": "add", "box": [1, 1, 5, 5]})
    assert browser.session.scene.detections.masks.dense(0).sum() == 0
    browser.send({"kind": "duplicate", "box": [0, 0, 10, 10]})
    browser.send({"kind": "move", "box": [0, 0, 10, 10]})
    masks = browser.session.scene.detections.masks
    assert np.array_equal(masks.dense(0), mask[0]) and np.array_equal(masks.dense(2), mask[0])


def test_a_notice_goes_with_the_next_message():
    browser = Browser(chain())
    assert browser.send({"kind": "class", "name": ""})["notice"]
    assert not browser.send(asks=[0])["notice"]


def test_a_bad_cell_stops_no_later_edit_and_the_tables_letters_follow_a_deletion():
    browser = Browser(chain())
    payload = browser.send(
        {"kind": "cell", "row": 1, "name": "x2", "value": "3"},
        {"kind": "cell", "row": 2, "name": "x1", "value": " 12,5"},
        {"kind": "delete", "row": 0},
        table=0,
    )
    assert payload["notice"] == "x2 (3) is under x1 (25)."
    assert browser.boxes == [CHAIN[1], [12.5, 0, 150, 100]]
    assert payload["table"]["names"] == ["A", "B"]
    assert payload["table"]["cells"][1] == ["12.5", "0", "150", "100", "0.7", "0", "1"]


def test_the_viewers_changes_hold_until_the_pages_values_change():
    browser = Browser(chain())
    browser.send(
        {"kind": "delete", "row": 0}, {"kind": "set", "name": "iou_threshold", "value": 0.7}
    )
    browser.session.offer(chain(), [configure()])
    assert (browser.boxes, browser.session.settings[0]["iou_threshold"]) == (CHAIN[1:], 0.7)
    browser.session.offer(chain((0.1, 0.2, 0.3)), [configure(iou_threshold=0.2)])
    assert (browser.boxes, browser.session.settings[0]["iou_threshold"]) == (CHAIN, 0.2)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"kind": "move", "row": 9, "box": [0, 0, 1, 1]}, "no longer there"),
        ({"kind": "move", "box": [5, 0, 1, 1]}, "x2"),
        ({"kind": "score", "value": "high"}, "must be a number"),
        ({"kind": "class", "name": " "}, "needs a name"),
        ({"kind": "set", "name": "iou_threshold", "value": 7}, "from 0 to 1"),
    ],
)
def test_a_bad_edit_gets_a_message_and_changes_nothing(edit, words):
    browser = Browser(chain())
    payload = browser.send(edit)
    assert words in payload["notice"]
    assert (payload["applied"], payload["canUndo"], browser.boxes) == (1, False, CHAIN)


def test_a_threshold_sends_neither_the_photo_nor_the_overlaps_again():
    browser = Browser(samples.load("cars"))
    first = len(browser.raw)
    payload = browser.send({"kind": "set", "name": "iou_threshold", "value": 0.9})
    refs = payload["lanes"][0]["refs"]
    assert list(payload["parts"]) == [refs[name] for name in ("run", "decay", "listing")]
    assert len(browser.raw) < first / 4


def test_overlaps_follow_the_settings_that_they_depend_on():
    nested = Scene(Detections([[0, 0, 9, 9], [0, 0, 9, 4]], [0.9, 0.8]), 10, 10)
    lanes = configure(), configure(overlap="ios"), configure(pixel_offset=1)
    browser = Browser(nested, *lanes)
    overlaps = [browser.part("overlaps", lane)["overlap"]["texts"] for lane in range(3)]
    assert [text for ((text, _),) in overlaps] == ["0.44", "1.00", "0.50"]


def test_a_refusal_is_shown_over_boxes_that_can_still_be_mended():
    browser = Browser(chain((0.9, -2, 0.7)), configure("soft"))
    assert browser.part("run")["problem"]
    assert "negative in row 1" in browser.part("run")["steps"]["sentence"][0]
    assert sorted(browser.part("boxes")["box"]) == CHAIN
    assert browser.payload["lanes"][0]["controls"]
    browser.send({"kind": "score", "row": 1, "value": 0.8})
    assert browser.part("run")["summary"] == "2 kept, 1 faded"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("until", [0, 1])
def test_a_question_does_not_carry_its_answer(method, until):
    browser = Browser(chain(), configure(method), view=PlayerOptions("predict", until=until))
    run = browser.part("run")
    assert (run["summary"], len(run["steps"]["sentence"])) == ("", 1)
    assert run["events"]["step"] == run["peaks"]["step"] == browser.part("decay")["step"] == []
    assert not any(browser.part("reasons"))


def pile(count):
    rng = np.random.default_rng(0)
    boxes = np.array([100, 100, 300, 300]) + rng.normal(0, 20, (count, 4))
    return Scene(Detections(boxes, np.sort(rng.uniform(0.1, 1, count))[::-1]), 400, 400)


@pytest.mark.parametrize("method", METHODS)
def test_a_pile_of_5000_is_sent_in_part_and_the_rest_on_request(method):
    browser = Browser(pile(5_000), configure(method))
    overlaps = browser.part("overlaps")
    assert not browser.part("run")["problem"]
    assert overlaps["partial"] and 4_999 not in overlaps["covered"]
    assert len(overlaps["first"]) <= matrices.MOST_PAIRS and len(browser.raw) < 8_000_000
    close_up = browser.send(asks=[4_999])["lanes"][0]["closeUp"]
    assert close_up["reason"].startswith("GJH ") and 4_999 in close_up["overlaps"]["covered"]
    assert len(browser.raw) < 200_000


@pytest.mark.parametrize("excess", [0, 1])
def test_the_limit_on_boxes(excess):
    count = lane.MOST_BOXES + excess
    corners = np.arange(count)[:, None] * 10 + np.array([0, 0, 5, 5])
    scene = replace(chain(), detections=Detections(corners, np.full(count, 0.5)))
    run = Browser(scene, configure("none")).part("run")
    assert run["problem"] == bool(excess)
    assert ("at most 20,000" in run["steps"]["sentence"][0]) == bool(excess)


@pytest.mark.parametrize(("count", "refused"), [(770, False), (780, True)])
def test_the_limit_on_decisions(count, refused):
    # With no score threshold and a wide curve, every pair makes one decision.
    run = Browser(pile(count), configure("soft", sigma=100, score_threshold=None)).part("run")
    assert run["problem"] == refused
    assert ("Raise the score threshold" in run["steps"]["sentence"][0]) == refused
