import re

import pytest

from nms_core.lessons.course import BUNDLED
from nms_core.lessons.reading import lesson_name, read_lesson
from nms_core.methods import configure, run
from nms_core.trace import record
from tests.lessons import by_hand as hand
from tests.lessons.claims import confirmed

LESSONS = {lesson_name(path): path for path in sorted(BUNDLED.glob("*.md"))}
NUMBER = re.compile(
    r"\d[\d.,]*|\b(?:zero|two|twice|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty"
    r"|half|dozen|hundred|thousand)\b",
    re.IGNORECASE,
)


def prose(name):
    lesson = read_lesson(LESSONS[name])
    parts = (f"{part.heading} {part.text}" for part in lesson.parts)
    return " ".join(" ".join([lesson.title, *parts]).split())


def unconfirmed(text, phrases):
    """The numbers that no phrase covers whole. A phrase vouches for one place only."""
    covered = set()
    for phrase in phrases:
        assert phrase in text, f"the lesson does not say {phrase!r}"
        covered.update(range(text.index(phrase), text.index(phrase) + len(phrase)))
    return [
        text[max(0, found.start() - 30) : found.end()]
        for found in NUMBER.finditer(text)
        if not covered >= set(range(found.start(), found.start() + len(found[0].rstrip(".,"))))
    ]


@pytest.mark.parametrize("name", LESSONS)
def test_every_number_is_confirmed(name):
    assert unconfirmed(prose(name), confirmed(name)) == []


@pytest.mark.parametrize(
    "addition", [" It takes 7 steps.", " There are five horses.", " C removes E (0.59)"]
)
def test_a_new_number_is_caught(addition):
    assert len(unconfirmed(prose("greedy") + addition, confirmed("greedy"))) == 1


def test_a_changed_number_is_caught():
    with pytest.raises(AssertionError, match="does not say"):
        unconfirmed(prose("greedy").replace("0.66", "0.67"), confirmed("greedy"))
    assert unconfirmed(prose("greedy").replace("= 0.5", "= 0.55"), confirmed("greedy"))


def test_defaults_that_lessons_quote():
    assert configure("greedy")["iou_threshold"] == configure("fast")["iou_threshold"] == 0.5
    assert configure("darknet")["iou_threshold"] == 0.45
    soft = configure("soft")
    assert (soft["iou_threshold"], soft["sigma"], soft["score_threshold"]) == (0.3, 0.5, 0.001)


@pytest.mark.parametrize(
    ("name", "part", "kept"),
    [
        ("iou", 2, ["A and B"]),
        ("duplicates", 3, ["A, B, C, D, E and F", "A, B and E"]),
        ("greedy", 0, ["A, C and D"]),
        ("crowds", 0, ["A"]),
        ("crowds", 3, ["A and C", "A, C and B"]),
        ("soft", 0, ["A, D, B and C"]),
        ("chain", 1, ["A and C", "A"]),
        ("chain", 2, ["A and C"]),
        ("matrix", 1, ["A, C and B"]),
        ("masks", 0, ["A"]),
        ("masks", 1, ["A and B"]),
        ("darknet", 1, ["D, A and C", "D and A"]),
        ("traps", 0, ["A"]),
        ("traps", 1, ["A and B", "A"]),
        ("traps", 2, ["A, C and D"]),
        ("traps", 3, ["A and B", "A"]),
        ("traps", 4, ["A and C"]),
        ("traps", 5, ["A", "A and C"]),
        ("thresholds", 2, ["A"]),
        ("thresholds", 5, ["A and D"]),
        ("rotated", 0, ["A and C"]),
        ("rotated", 1, ["A, B and C"]),
        ("rotated", 2, ["A, B and C"]),
        ("seams", 0, ["A and B"]),
        ("seams", 1, ["A"]),
    ],
)
def test_the_player_shows_what_the_text_says(name, part, kept):
    shown = read_lesson(LESSONS[name]).parts[part]
    rows = [run(shown.scene.detections, lane).indices for lane in shown.lanes]
    assert [hand.names([hand.Box(0, 0, 0, 0, name=chr(65 + r)) for r in x]) for x in rows] == kept


def shown(name, part):
    part = read_lesson(LESSONS[name]).parts[part]
    return record(part.scene.detections, part.lanes[0])


def test_the_players_numbers_are_those_of_the_text():
    merged, fused = shown("seams", 1).result, shown("seams", 2).result
    assert (merged.boxes.tolist(), merged.scores.tolist()) == ([[150, 115, 390, 235]], [0.9])
    assert [fused.boxes[0, 0], *fused.scores] == pytest.approx([68, 0.75, 0.4])
    blobs = shown("rotated", 2).pairs()
    measured = dict(zip(zip(blobs.first, blobs.second, strict=True), blobs.overlap, strict=True))
    assert [measured[0, 1], measured[0, 3]] == pytest.approx([0.09, 0.76], abs=0.005)
    close = shown("matrix", 4)
    weights = close.matrices(len(close.steps) - 1, close.ranked).weights
    assert weights[1, 2] == pytest.approx(6.08, abs=0.005)
