import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nms_core import METHODS, Detections, InputError, Scene
from nms_core.addresses.lanes import lanes_text, parse_lanes, titles
from nms_core.comparison import Agreement, Comparison
from nms_core.figures.weights import curve, marks, weights_figure
from nms_core.methods import run
from nms_core.trace import record
from tests.lessons import by_hand as hand

CHAIN = Detections([[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]], [0.9, 0.8, 0.7])
PAIR = CHAIN.take([0, 1])
VEHICLE = Detections([[10, 10, 110, 60], [12, 10, 112, 60]], [0.9, 0.8], ["car", "truck"])
PET = Detections([[0, 0, 9, 9]], [[0.6, 0.5]], class_names={0: "cat", 1: "dog"})
NO_OBJECT = Detections([[0, 0, 9, 9]], [0.9], objectness=[0])
# B and C overlap each other, but only B overlaps A much, so that in Soft-NMS C overtakes B.
OVERTAKING = Detections([[0, 0, 100, 100], [40, 0, 140, 100], [60, 0, 160, 100]], [0.9, 0.8, 0.7])


def lanes(text, **settings):
    return parse_lanes(text, Scene(CHAIN, 200, 100, settings=settings))


def compare(detections, text):
    return Comparison([record(detections, lane) for lane in lanes(text)])


def test_the_chain_puts_its_disagreement_first():
    first, *rest = compare(CHAIN, "greedy,fast").rows()
    assert first.reason == (
        "Fast NMS removes C because of B (IoU 0.60 > 0.50), which Greedy NMS had already removed."
    )
    assert [(cell.fate.name, cell.score) for cell in first.cells] == [
        ("KEPT", 0.7),
        ("SUPPRESSED", None),
    ]
    assert [row.reason for row in rest] == [
        "Both keep A at 0.90.",
        "Both remove B because of A (IoU 0.60 > 0.50).",
    ]


@pytest.mark.parametrize(
    ("detections", "text", "ending"),
    [
        (PAIR, "greedy,soft", "; Soft-NMS only decays it to 0.39."),
        (PAIR, "greedy,fast:iou_threshold=0.7", "for Fast NMS their IoU is too low (0.60 < 0.70)."),
        (PAIR, "greedy,none", "; No NMS compares no boxes."),
        (PAIR, "greedy,diou:beta=0.3", "less the distance penalty is too low (0.27 < 0.50)."),
        (
            PAIR,
            "soft:score_threshold=0.4,matrix",
            "0.40, because of A; Matrix NMS only decays it to 0.39.",
        ),
        (PAIR, "wbf,none", "merges B into A (IoU 0.60 > 0.55); No NMS compares no boxes."),
        (PAIR, "soft,soft:kernel=linear", "; Soft-NMS (gaussian) only decays it to 0.39."),
        (CHAIN, "fast,cluster", ", which Cluster-NMS had already removed."),
        (CHAIN, "fast,wbf", ", which Weighted boxes fusion had already merged away."),
        (
            CHAIN,
            "greedy:top_k=2,cluster",
            "the limit on boxes in is 2; Cluster-NMS keeps it at 0.70.",
        ),
        (
            CHAIN,
            "greedy:score_threshold=0.75,cluster",
            "(0.70 < 0.75); Cluster-NMS has no score threshold.",
        ),
        (
            VEHICLE,
            "fast:class_aware=false,greedy",
            "Greedy NMS keeps their classes, truck and car, apart.",
        ),
        (
            PET,
            "fast:class_aware=false,greedy",
            "best class, cat; Greedy NMS lets it enter under every class.",
        ),
        (NO_OBJECT, "darknet,greedy", "its objectness is 0; Greedy NMS does not read objectness."),
    ],
)
def test_each_kind_of_disagreement_has_its_own_reason(detections, text, ending):
    assert compare(detections, text).rows()[0].reason.endswith(ending)


@pytest.mark.parametrize(
    ("methods", "summary"),
    [
        ("greedy,fast", "They disagree on whether to keep 1 of 3 boxes"),
        ("soft,none", "They keep the same boxes, but 2 scores differ"),
        ("greedy,cluster", "They agree on every box"),
    ],
)
def test_one_sentence_sums_up_the_table(methods, summary):
    assert compare(CHAIN, methods).summary == summary


def test_compensation_and_overtaking_are_named():
    reason = compare(CHAIN, "fast,matrix").row(2).reason
    assert reason.endswith("; in Matrix NMS, the compensation of B, 0.60, cancels that.")
    reason = compare(OVERTAKING, "greedy,soft").row(2).reason
    assert reason.endswith("; in Soft-NMS, C has its turn before B.")


def test_runs_that_share_a_reason_share_a_sentence():
    reason = compare(PAIR, "greedy,fast,cluster,soft").rows()[0].reason
    assert reason.startswith("Greedy NMS, Fast NMS and Cluster-NMS remove B because of A")
    assert reason.count(". ") == 0
    assert compare(PAIR, "greedy,darknet,soft").rows()[0].reason.count("only decays") == 1


@st.composite
def scenes(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, columns = draw(st.integers(0, 12)), draw(st.sampled_from([(), (2,)]))
    corners = rng.integers(0, 8, (count, 2)) * 5
    boxes = np.hstack([corners, corners + rng.integers(8, 12, (count, 2)) * 5])
    labels = None if columns else rng.integers(0, 2, count)
    scores = rng.integers(0, 20, (count, *columns)) / 20
    return Detections(boxes, scores, labels, objectness=rng.random(count) > 0.1)


EXTRAS = ["", ":class_aware=false", ":score_threshold=0.3", ":top_k=5", ":max_detections=3"]
EXTRAS += [":overlap=ios", ":pixel_offset=1"]


@pytest.mark.parametrize(("one", "other"), list(combinations(METHODS, 2)))
@given(scenes(), st.sampled_from(EXTRAS), st.sampled_from(EXTRAS))
def test_any_two_methods_give_a_true_table(one, other, detections, extra, other_extra):
    text = f"{one}{extra},{other}{other_extra}"
    table = compare(detections, text)
    rows, per_row = table.rows(), max(trace.per_row for trace in table.traces)
    for at, lane in enumerate(lanes(text)):
        result = run(detections, lane)
        entries = result.indices * per_row + (result.labels if per_row > 1 else 0)
        kept = {row.entry: row.cells[at].score for row in rows if row.cells[at].score is not None}
        assert kept == dict(zip(entries.tolist(), result.scores.tolist(), strict=True))
    assert [row.agreement for row in rows] == sorted(row.agreement for row in rows)
    for row in rows:
        kept_by = sum(cell.score is not None for cell in row.cells)
        assert (kept_by == 1) == (row.agreement == Agreement.FATES_DIFFER)
        if row.agreement != Agreement.SAME:
            assert all(title in row.reason for title in table.titles)
        if "because of" in row.reason:  # never the bare fact in place of a cause
            assert "keeps it at" not in row.reason
        for left, sign, right in re.findall(r"([\d.]+) ([<>]) ([\d.]+)\)", row.reason):
            assert (float(left) < float(right)) == (sign == "<")
        assert "nan" not in row.reason


@given(scenes())
def test_fast_nms_always_blames_a_box_that_greedy_removed(detections):
    single = Detections(detections.boxes, detections.best_scores)
    rows = zip(single.boxes.tolist(), single.scores.tolist(), strict=True)
    boxes = [hand.Box(*box, score, name=chr(65 + at)) for at, (box, score) in enumerate(rows)]
    kept, named = hand.greedy(boxes), {box.name: box for box in boxes}
    table = compare(single, "greedy,fast")
    lost = table.rows(0, table.count(Agreement.FATES_DIFFER))
    assert {named[row.name] for row in lost} == set(kept) - set(hand.fast(boxes))
    for row in lost:
        culprit = named[re.search(r"because of (\w) .* had already removed", row.reason)[1]]
        assert culprit not in kept and hand.iou(culprit, named[row.name]) > 0.5


def test_lanes_survive_a_link_and_take_the_scenes_settings():
    scene = Scene(CHAIN, 200, 100, settings={"iou_threshold": 0.4, "class_aware": False})
    text = "greedy,greedy:iou_threshold=0.7,soft:kernel=linear:score_threshold=none"
    parsed = parse_lanes(text, scene)
    assert [lane["iou_threshold"] for lane in parsed] == [0.4, 0.7, 0.3]
    assert not any(lane["class_aware"] for lane in parsed)
    assert lanes_text(parsed, scene) == text
    assert titles(parsed) == ["Greedy NMS at 0.40", "Greedy NMS at 0.70", "Soft-NMS"]
    assert titles(lanes("fast,fast")) == ["Fast NMS #1", "Fast NMS #2"]
    assert titles(lanes("soft,fast:top_k=2")) == ["Soft-NMS", "Fast NMS (most boxes in 2)"]


@pytest.mark.parametrize(
    "text", ["", "quick", "fast:0.5", "fast:sigma=1", "fast:method=soft", "fast," * 5]
)
def test_bad_lanes_are_refused(text):
    with pytest.raises(InputError):
        lanes(text)


def test_the_chart_marks_the_weights_that_were_really_applied():
    greedy, matrix = (record(CHAIN, lane) for lane in lanes("greedy,matrix:kernel=linear"))
    found = marks(matrix)
    pairs = {(by, box): (o, w) for by, box, o, w in zip(*found, strict=True)}
    assert pairs[0, 1] == pytest.approx((0.6, 0.4))
    assert pairs[0, 2] == pytest.approx((1 / 3, 2 / 3))
    assert pairs[1, 2] == pytest.approx((0.6, 1))
    assert np.isnan(marks(greedy).weight[marks(greedy).by == 1]).all()  # B never has a turn
    assert all(weight == (overlap <= 0.5) for overlap, weight in curve(greedy))
    assert all(weight == pytest.approx(1 - overlap) for overlap, weight in curve(matrix))
    figure = ElementTree.fromstring(weights_figure([greedy, matrix], ["<b>x</b>", "y"]))
    assert [key[-1].tail for key in figure.iter("li")] == ["<b>x</b>", "y"]
    assert "y, B–C: IoU 0.60, weight 1.00" in [title.text for title in figure.iter("title")]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 3])
def test_every_method_has_a_curve(method, count):
    trace = record(CHAIN.take(slice(count)), lanes(method)[0])
    weights = [weight for _, weight in curve(trace)]
    assert weights[0] == 1 and (np.diff(weights) <= 0).all()
    assert method in weights_figure([trace], [method])
