from dataclasses import replace
from itertools import combinations

import pytest

from nms_core import InputError
from nms_core.lessons.course import load_course
from nms_core.lessons.exercises import Challenge
from nms_core.lessons.fresh import exercise
from nms_core.methods import configure
from nms_core.trace import record
from tests.lessons import by_hand as hand

COURSE = load_course()
EXERCISES = {
    f"{name}-{part.exercise}": part
    for name, lesson in COURSE.items()
    for part in lesson.parts
    if part.exercise
}
SEEDS = range(1, 13)


def boxes_of(scene):
    found = scene.detections
    rows = zip(found.boxes.tolist(), found.scores.tolist(), strict=True)
    return [hand.Box(*box, score, name=row) for row, (box, score) in enumerate(rows)]


def marked(challenge, value):
    lane = challenge.lanes[0]
    settings = configure(lane.method.name, **{**lane.values, challenge.setting.name: value})
    return challenge.mark(record(challenge.scene.detections, settings))


@pytest.mark.parametrize("name", EXERCISES)
def test_every_exercise_can_be_solved_and_failed(name):
    part, scenes = EXERCISES[name], set()
    for seed in (part.seed, *range(101, 105)):
        asked = exercise(part, seed)
        scenes.add(asked.scene.detections.boxes.tobytes())
        assert asked.scene.photo and asked.is_clear()
        if isinstance(asked, Challenge):
            right = marked(asked, sum(asked.solutions[0]) / 2)
            wrong = marked(asked, part.lanes[0][asked.setting.name])
        else:
            other = min(set(range(len(asked.scene.detections))) - asked.answer)
            right, wrong = asked.mark(asked.answer), asked.mark([other])
        assert right.correct and not wrong.correct
        assert right.reasons and wrong.reasons
    assert len(scenes) == 5


def test_a_seed_always_gives_the_same_exercise():
    first, again = (exercise(EXERCISES["soft-sentinel"], 7).scene for _ in range(2))
    assert boxes_of(first) == boxes_of(again) and first.photo == again.photo


@pytest.mark.parametrize("seed", SEEDS)
def test_survivors_agree_with_working_by_hand_and_are_no_close_call(seed):
    for name, method in (("greedy-survivors", hand.greedy), ("chain-survivors", hand.fast)):
        asked = exercise(EXERCISES[name], seed)
        boxes = boxes_of(asked.scene)
        assert asked.answer == {box.name for box in method(boxes)}
        for a, b in combinations(boxes, 2):
            assert abs(hand.iou(a, b) - 0.5) >= 0.03 and abs(a.score - b.score) >= 0.03
    assert hand.fast(boxes) != hand.greedy(boxes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "turns"),
    [("greedy-sentinel", hand.greedy), ("soft-sentinel", lambda b: hand.soft(b, hand.linear))],
)
def test_the_next_sentinel_agrees_with_working_by_hand(name, turns, seed):
    asked = exercise(EXERCISES[name], seed)
    order = [box.name for box in turns(boxes_of(asked.scene))]
    acting = ord(asked.prompt.removeprefix("It is ")[0]) - ord("A")
    assert asked.answer == {order[order.index(acting) + 1]}
    steps = asked.trace.steps
    assert {steps[asked.revealed_at - 1].sentinel} == asked.answer
    assert acting not in [step.sentinel for step in steps[: asked.held_at]]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_challenges_solutions_agree_with_working_by_hand(seed):
    asked = exercise(EXERCISES["crowds-threshold"], seed)
    boxes, truth = boxes_of(asked.scene), [hand.Box(*b) for b in asked.scene.truth.boxes.tolist()]
    works = [t / 100 for t in range(101) if hand.perfect(hand.greedy(boxes, t / 100), truth)]
    assert [
        t / 100 for t in range(101) if any(a <= t / 100 <= b for a, b in asked.solutions)
    ] == works
    assert len(works) >= 6 and 0.5 not in works


def test_a_challenge_says_what_went_wrong():
    asked = exercise(EXERCISES["crowds-threshold"])
    assert marked(asked, 0.5)[1:] == (
        "Not yet: 1 miss.",
        ["An object is missed: B is suppressed by A: their IoU is 0.60 > 0.50."],
    )
    assert marked(asked, 0.9)[1:] == (
        "Not yet: 1 duplicate.",
        ["C is kept at 0.70, but it is a duplicate of A (IoU 0.81)."],
    )
    assert marked(asked, 0.7).reasons == ["Any value from 0.60 to 0.80 works."]


def test_a_wrong_prediction_gets_the_reason_for_that_box():
    chain = replace(COURSE["chain"].parts[1], exercise="survivors")
    assert exercise(chain).mark([0]).reasons[0] == (
        "C is kept. Its closest better box is B, which Greedy NMS had already removed."
    )
    soft = exercise(replace(COURSE["soft"].parts[0], exercise="sentinel"))
    assert soft.mark([1]).reasons[0] == "B has fallen from 0.80 to 0.32."
    assert soft.mark([0]).reasons[0] == "A has had its turn by then."


def test_an_exercise_that_cannot_be_set_says_why():
    with pytest.raises(InputError, match="Fast NMS has no sentinel"):
        exercise(replace(COURSE["chain"].parts[0], exercise="sentinel"))
    with pytest.raises(InputError, match="No value of iou_threshold"):
        exercise(replace(COURSE["crowds"].parts[2], exercise="threshold"))
