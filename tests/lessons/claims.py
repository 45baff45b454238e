"""Every number in the lessons, inside its phrase, worked out again from the scene files."""

import math
import re

import numpy as np
from shapely import Polygon

from tests.lessons import by_hand as hand
from tests.lessons.by_hand import greedy, hits, iou, names, perfect, scene, shared

GRID = [step / 100 for step in range(101)]

# Figures that we can only quote, each from the source that its lesson links to.
PUBLISHED = {
    "soft": ["from 33.9 to 35.1 AP", "https://github.com/bharatsingh430/soft-nms"],
    "chain": [
        "from 24.0 to 33.5 frames a second, and from 30.0 to 29.9 AP",  # table 2a
        "https://arxiv.org/abs/1904.02689",
    ],
    "matrix": [
        "36.6 AP in under 1 ms for Matrix NMS, against 36.5 AP in 22 ms",  # table 3c
        "https://arxiv.org/abs/2003.10152",
    ],
}
# Digits in definitions, and counts of things other than boxes.
DEFINITIONS = {
    "iou": ["never less than zero"],
    "greedy": [r"\begin{cases} 0 &"],
    "crowds": [r"\left(d^2 / c^2\right)", "two ways out"],
    "soft": [r"\big(1 - \mathrm{IoU}", r"b_j)^2 / \sigma"],
    "chain": ["Where the two part"],
    "matrix": [r"f = 1 - \mathrm{IoU}", "SOLOv2", "Weights above 1"],
    "duplicates": ["PETS 2009"],
    "code": ["line's `+ 1` come"],
    "darknet": [r"p_{jc} \leftarrow 0", "probability to zero"],
    "traps": ["w = x_2 - x_1 \\qquad h = y_2 - y_1", "two libraries"],
    "thresholds": [
        *("Two IoUs, two jobs", "Two settings", "the two thresholds", "PETS 2009"),
        *("| F1 |", "| Best F1 |", "F1 treats", r"F_1 = \frac{2 \, P R}{P + R}"),
    ],
}
WORDS = dict(enumerate(["none", "one", "two", "three", "four", "five", "six"]))


def size(box):
    return f"{box.width} × {box.height} = {box.area:,}"


def iou_lesson():
    (a, b), _ = scene("horse-twice")
    both = shared(a, b)
    assert size(a) == size(b)
    yield f"these {WORDS[len([a, b])]} boxes"
    yield f"each {size(a)} pixels. They share {size(both)}"
    yield f"that part twice, so the union is {a.area + b.area:,} − {both.area:,}"
    yield f"= {a.area + b.area - both.area:,}, and the IoU is **{iou(a, b):.2f}**"
    apart = a._replace(x1=a.x2, x2=a.x2 + 1)
    yield f"from {iou(a, apart):g}, for boxes that do not touch, to {iou(a, a):g}, for identical"
    yield "calls two boxes the same"
    yield f"usual threshold, 0.5, our {WORDS[len(greedy([a, b], 0.5))]} boxes overlap too little"
    yield "counted twice"
    (a, b, c, d), _ = scene("same-slip")
    yield f"A moved {b.x1 - a.x1} pixels to the right, and D is C moved by the same {d.x1 - c.x1}"
    yield f"are {a.width} wide, so their IoU is {shared(a, b).width} / {b.x2 - a.x1}"
    yield f"= **{iou(a, b):.2f}**. The person's are only {c.width} wide"
    yield f"is {shared(c, d).width} / {d.x2 - c.x1} = **{iou(c, d):.2f}**"
    yield f"diagonal is all {iou(c, c):g}"


def duplicates_lesson():
    boxes, truth = scene("pedestrians", "scenes")
    yield f"**{len(boxes)} candidates** for **{len(truth)} people**"
    boxes, truth = scene("three-objects")
    found = hits(boxes, truth)
    yield f"{len(truth)} objects and {len(boxes)} candidates"
    yield f"Recall is {found} / {len(truth)}, which is perfect"
    yield f"Precision is only {found} / {len(boxes)}"
    assert [sum(iou(box, thing) >= 0.5 for box in boxes) for thing in truth] == [2, 2, 2]
    yield "each of them twice"
    assert not any(perfect([box for box in boxes if box.score > t], truth) for t in GRID)
    yield f"C, scores {boxes[2].score:.2f}, and the dog's best box, E, only {boxes[4].score:.2f}"
    assert perfect(greedy(boxes), truth)
    yield f"NMS keeps {names(greedy(boxes))}:"


def greedy_lesson():
    boxes, _ = scene("three-horses")
    a, b, c, d, e, f = boxes
    yield "With $t$ = 0.5"
    yield f"A removes B (IoU {iou(a, b):.2f}), and spares D ({iou(a, d):.2f})"
    yield f"C removes E ({iou(c, e):.2f})"
    yield f"D removes F ({iou(d, f):.2f})"
    same = [t for t in GRID if greedy(boxes, t) == greedy(boxes, 0.5)]
    assert d not in greedy(boxes, same[0] - 0.01) and e in greedy(boxes, same[-1] + 0.01)
    yield f"Below {same[0]:.2f}, A removes D"
    yield f"From {same[-1] + 0.01:.2f}, the duplicate E survives"
    yield f"the same answer, {names(greedy(boxes))}."


def crowds_lesson():
    (a, b), truth = scene("two-people")
    both = shared(a, b)
    yield f"{WORDS[len(truth)].title()} people"
    yield f"Each box is {size(a)} pixels, and they share {size(both)}"
    fraction = rf"\frac{{{both.area:,}}}{{{a.area + b.area - both.area:,}}}".replace(",", "{,}")
    yield f"{fraction} = {iou(a, b):.2f}"
    assert greedy([a, b], 0.5) == [a]
    yield "above 0.5, so A removes B"
    boxes, truth = scene("no-threshold")
    a, b, c, d = boxes
    yield f"A and B overlap by {iou(a, b):.2f}"
    yield f"they overlap by only {iou(c, d):.2f}"
    assert not any(perfect(greedy(boxes, t), truth) for t in GRID)
    yield rf"$\beta$ = 0.6, the neighbours fall from {iou(a, b):.2f} to {hand.diou(a, b, 0.6):.2f}"
    yield f"they stay at {hand.diou(c, d, 0.6):.2f}"
    assert perfect(greedy(boxes, 0.55, lambda one, other: hand.diou(one, other, 0.6)), truth)
    yield "a threshold of 0.55 gets everything right"


def soft_lesson():
    boxes, _ = scene("soft")
    a, b, c, d = boxes
    _, second, third, last = hand.soft(boxes, lambda overlap: hand.linear(overlap, 0.3))
    assert names([second, third, last]) == "D, B and C"
    yield "above a threshold of 0.3"
    yield f"at IoU {iou(a, b):.2f}, falls to {b.score:.2f} × {1 - iou(a, b):.2f}"
    yield f"= **{third.score:.2f}**"
    yield f"C, at {iou(a, c):.2f}, falls to {c.score * (1 - iou(a, c)):.2f}"
    yield f"D came in last, with {d.score:.2f}"
    yield f"decays C again, to {last.score:.2f}"
    final = {box.name: box.score for box in hand.soft(boxes, hand.gaussian)}
    yield rf"$\sigma$ = 0.5, B's weight is {hand.gaussian(iou(a, b), 0.5):.2f}"
    yield f"ends at **{final['B']:.2f}**. C ends at {final['C']:.2f}"
    assert min(final.values()) > 0.001
    yield "its default, 0.001"


def chain_lesson():
    boxes, truth = scene("chain")
    a, b, c = boxes
    yield f"B's maximum is {iou(a, b):.2f}, from A"
    yield f"C's is {max(iou(a, c), iou(b, c)):.2f}, from B"
    yield f"threshold of 0.5, only {names(hand.fast(boxes, 0.5))} is left"
    yield f"on {WORDS[hits([a, c], truth)]} people, and overlap by only {iou(a, c):.2f}"
    yield f"maximum falls to {iou(a, c):.2f}"
    yield f"it stops, with {names(greedy(boxes))}."


def matrix_lesson():
    boxes, _ = scene("compensation")
    a, b, c = boxes
    from_a, from_b, cover = 1 - iou(a, c), 1 - iou(b, c), 1 - iou(a, b)
    yield f"holds {iou(a, c):.2f} from A, and {iou(b, c):.2f} from B"
    yield f"weights are {from_a:.2f} and {from_b:.2f}"
    yield f"{c.score:.2f} × {from_b:.2f} = **{c.score * min(from_a, from_b):.2f}**"
    yield f"Its maximum, {iou(a, b):.2f},"
    yield f"becomes {from_b:.2f} / {cover:.2f} = {from_b / cover:g}:"
    at_once = {box.name: box.score for box in hand.matrix(boxes, lambda overlap: 1 - overlap)}
    in_turn = {box.name: box.score for box in hand.soft(boxes, hand.linear)}
    yield f"its {from_a:.2f} stands, and C ends at **{at_once['C']:.2f}**"
    yield f"B ends at {at_once['B']:.2f}"
    assert math.isclose(at_once["C"], in_turn["C"])
    yield f"Both give C {in_turn['C']:.2f}"
    yield f"decays it again, to {in_turn['B']:.2f}"
    yield f"B stays at {at_once['B']:.2f}"
    assert math.isclose(math.exp(-2.0 * 0.6**2), hand.gaussian(0.6, 0.5))
    yield "its 2.0 is our 0.5"
    boxes, _ = scene("close-duplicate")
    a, b, c = boxes
    yield f"a compensation of {iou(a, b):.4f}"
    yield f"a weight of {1 - iou(b, c):g}, and dividing makes it 1 / {1 - iou(a, b):.4f}"
    weight = (1 - iou(b, c)) / (1 - iou(a, b))
    yield from (f"= **{weight:.2f}**", f"about {weight:.1f} not")
    yield f"its compensation is 0 and its row is divided by {hand.linear(0)}"
    yield f"No cell of that row is above {max(1 - iou(a, other) for other in (b, c)):g}"
    yield f"C stays at {hand.matrix(boxes, lambda overlap: 1 - overlap)[2].score:.2f}"


def masks_lesson():
    (a, b, c), truth = scene("skis")
    # Each ski is a parallelogram, and they differ only by a shift along its level sides.
    outlines = [shape[0] for shape in hand.document("lessons/scenes/skis.json")["masks"]]
    width, height = outlines[0][2] - outlines[0][0], outlines[0][5] - outlines[0][1]
    with_b, with_c = (max(0, width - abs(o[0] - outlines[0][0])) * height for o in outlines[1:])
    either = 2 * width * height - with_c
    yield f"{WORDS[len(truth)].title()} skis"
    yield f"Each box is {size(a)} pixels, but a ski fills only {width * height:,}"
    yield f"A and B overlap by **{iou(a, b):.2f}**"
    assert b not in greedy([a, b, c], 0.5)
    yield "threshold of 0.5, A removes B"
    yield f"now overlap by **{with_b}**"
    yield f"{with_c:,} pixels with A, of {either:,} in either: {with_c / either:.2f}"
    yield f"A and C overlapped by {iou(a, c):.2f}"
    assert perfect(greedy([a, b, c], 0.7), truth) and with_c / either < 0.7
    yield "and chose 0.7"


def darknet_lesson():
    (a, b, c, _), _ = scene("car-or-truck")
    objectness = hand.document("lessons/scenes/car-or-truck.json")["objectness"]
    yield f"objectness {objectness[1]} are swapped to the end and take no part: here, {b.name}"
    assert iou(a, c) > 0.45
    yield f"A and C overlap by {iou(a, c):.2f}, above Darknet's 0.45"
    yield f"As a car, C wins, by {c.score[0]:.2f} to {a.score[0]:.2f}"
    yield f"As a truck, A wins, by {a.score[1]:.2f} to {c.score[1]:.2f}"
    assert c.score[0] > a.score[0] and a.score[1] > c.score[1]
    yield from ("two labels", "comes out twice")


def traps_lesson():
    misread, truth = scene("misread")
    assert [(box.x1, box.y1, box.width, box.height) for box in misread] == [t[:4] for t in truth]
    yield f"{WORDS[len(truth)].title()} distant people"
    yield f"{list(truth[0][:4])} and {list(truth[1][:4])}"
    yield f"Their IoU is **{iou(*misread):.2f}**"
    (a, b), _ = scene("nested")
    yield f"{b.area:,} / {a.area:,} = **{iou(a, b):.2f}**"
    yield f"Here that is {hand.ios(a, b):g},"
    boxes, _ = scene("not-monotone")
    yield from (f"| {t} | {names(greedy(boxes, t))} |" for t in (0.2, 0.4, 0.5, 0.7))
    yield f"passes {iou(*boxes[:2]):.2f}, A spares B"
    (a, b), _ = scene("on-the-threshold")
    yield f"A is {a.width} × {a.height}, and B is its upper {b.width} × {b.height}"
    yield f"exactly {iou(a, b)}"
    assert greedy([a, b], 0.5) == [a, b]
    yield "threshold of 0.5 both stay"
    a, b = (box._replace(x2=box.x2 + 1, y2=box.y2 + 1) for box in (a, b))
    yield f"adds 1 to each width and height. Then the IoU is {b.area} / {a.area} = {iou(a, b):.2f}"
    (a, b, c), _ = scene("ties")
    assert a.score == b.score == c.score
    yield f"every score is {a.score}"
    yield f"If A goes first, {names(greedy([a, b, c]))} are kept"
    yield f"If B goes first, only {names(greedy([b, a, c]))} is"
    boxes, _ = scene("caps")
    yield from ("the best 2 **in**", f"only {names(greedy(boxes[:2]))} comes out")
    yield from ("the best 2 **out**", f"{names(greedy(boxes)[:2])} come out")


def thresholds_lesson():
    boxes, truth = scene("loose-fit")
    yield f"its person by {iou(boxes[0], truth[0]):.2f}"
    assert (hits(boxes, truth, 0.5), hits(boxes, truth, 0.75)) == (1, 0)
    yield "a hit at a matching IoU of 0.5, and a miss at 0.75"
    boxes, truth = scene("trade-off")
    for floor in (0.1, 0.3, 0.6):
        kept = [box for box in greedy(boxes) if box.score > floor]
        p, r = hits(kept, truth) / len(kept), hits(kept, truth) / len(truth)
        yield f"| {floor} | {p:.2f} | {r:.2f} | {2 * p * r / (p + r):.2f} |"
    boxes, truth = scene("faint")
    assert hits(boxes, truth, 1) == len(boxes)  # so precision is 1 at each recall that is reached
    low, high = (
        sum(level <= sum(box.score > floor for box in boxes) / len(truth) for level in GRID)
        for floor in (0.001, 0.25)
    )
    yield f"B scores only {boxes[1].score}"
    yield f"at {len(GRID)} levels of recall"
    yield f"threshold of 0.001, the AP is {low / len(GRID)}"
    yield f"At 0.25, B is gone and it is {high} / {len(GRID)} = **{high / len(GRID):.3f}**"
    frames = hand.labelled_set()
    yield f"all {len(frames)} bundled frames"
    boxes, truth = scene("soft")
    low, middle, high = (greedy(boxes, t) for t in (0.5, 0.7, 0.9))
    assert [names(low), names(middle), names(high)] == ["A and D", "A, B and D", "A, B, C and D"]
    yield f"At 0.5, B is lost and the AP is {hand.average_precision(low, truth):.3f}"
    yield f"At 0.7 it is {hand.average_precision(middle, truth):.3f}"
    yield "At 0.9 the duplicate C gets in"
    yield f"falls only to {hand.average_precision(high, truth):.3f}"
    for threshold in (0.1, 0.3, 0.5, 0.7):
        yield "| {} | {:.2f} | {:.2f} |".format(threshold, *hand.best_f1(frames, threshold))


def rotated_lesson():
    found = hand.document("lessons/scenes/lorries.json")
    a, b, _, d = shapes = [Polygon(row[:4]) for row in found["candidates"]]
    boxes = [
        hand.Box(*map(round, s.bounds), row[4])
        for s, row in zip(shapes, found["candidates"], strict=True)
    ]
    truth = [hand.Box(*Polygon(row[:4]).bounds) for row in found["truth"]]
    length, width = (math.dist(*a.exterior.coords[at : at + 2]) for at in (0, 1))
    yield f"{WORDS[len(truth)].title()} lorries"
    yield f"covers {length:g} × {width:g} = {a.area:,.0f} pixels"
    yield f"upright box covers {size(boxes[0])}"
    assert boxes[1] not in greedy(boxes)
    yield f"A and B overlap by **{iou(*boxes[:2]):.2f}**"
    works = [t for t in GRID if perfect(greedy(boxes, t), truth)]
    yield f"from {works[0]} to {works[-1]} works"
    yield f"now overlap by **{a.intersection(b).area:g}**"
    both, either = a.intersection(d).area, a.union(d).area
    yield f"shares {both:,.0f} pixels with A, of {either:,.0f} in either: {both / either:.2f}"

    def blobs(other):
        """1 − Hellinger's distance, for equal gaussians that lie side by side."""
        bhattacharyya = a.centroid.distance(other.centroid) ** 2 / (8 * width**2 / 12)
        return 1 - math.sqrt(1 - math.exp(-bhattacharyya))

    yield f"get {blobs(b):.2f}, and A and D get {blobs(d):.2f}"
    yield f"where their IoU is {both / either:.2f}"


def seams_lesson():
    (a, b), (car,) = scene("seam")
    both = shared(a, b).width
    assert a.width == b.width and greedy([a, b]) == [a, b] and greedy([a, b], 0.5, hand.ios) == [a]
    yield f"Each is {a.width} wide, and they share {both}"
    yield f"{both} / {b.x2 - a.x1} = **{iou(a, b):.2f}**, so the car is counted twice"
    yield f"{both} / {a.width} = {hand.ios(a, b):.2f}"
    yield f"with the car is {iou(a, car):.2f}"
    assert iou(a._replace(x2=b.x2), car) == 1
    yield f"its score of {a.score:.2f}"
    (a, b, c), _ = scene("two-models")
    models, total = (
        len(set(hand.document("lessons/scenes/two-models.json")["sources"])),
        a.score + b.score,
    )
    yield f"edges, {a.x1} and {b.x1}, become ({a.score} × {a.x1} + {b.score} × {b.x1}) / {total}"
    yield f"= **{(a.score * a.x1 + b.score * b.x1) / total:g}**"
    yield f"their mean, {total / 2}"
    yield f"C, at {c.score:.2f}, was seen by only one of the {WORDS[models]} models"
    yield f"falls to **{c.score / models:.2f}**"


def ran(code, boxes, **given):
    """The variables that a lesson's code leaves, on these boxes."""
    ious = np.array([[iou(a, b) for b in boxes] for a in boxes])
    variables = {"np": np, "n": len(boxes), "rows": np.arange(len(boxes)), "ious": ious, **given}
    exec(code, variables)
    return variables


def code_lesson():
    text = (hand.DATA / "lessons" / "14-code.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.S)
    shift, swaps, transpose, step_back = blocks
    yield from (" ".join(block.split()) for block in blocks)

    def named(rows):
        return names([boxes[row] for row in rows])

    boxes, _ = scene("three-horses")
    given = {"order": np.arange(len(boxes)), "t": 0.5}
    assert named(ran(shift, boxes, **given)["keep"]) == names(greedy(boxes))
    first = ran(shift + "    break", boxes, **given)
    yield f"`inds` is {first['inds'].tolist()}, which means {named(first['order'])}"
    yield f"you would get {named(first['inds'])}"

    boxes, _ = scene("soft")
    scores = np.array([box.score for box in boxes])
    after = ran(swaps, boxes, scores=scores, f=lambda x: np.where(x > 0.3, 1 - x, 1))
    assert np.allclose(scores, [box.score for box in hand.soft(boxes, hand.linear)])
    yield f"giving {named(after['rows'])}"

    boxes, _ = scene("compensation")
    after = ran(transpose, boxes, f=lambda x: 1 - x)
    decayed = [box.score for box in hand.matrix(boxes, lambda x: 1 - x)]
    assert np.allclose(after["decay"] * [box.score for box in boxes], decayed)
    (held,) = set(after["comp"][1])
    yield f"all of row B holds {held:.2f}"
    (least,) = set(ran(transpose.replace(".T", ""), boxes, f=lambda x: 1 - x)["decay"])
    yield f"every minimum is {least:g}"

    boxes, _ = scene("two-empty")
    objectness = hand.document("lessons/scenes/two-empty.json")["objectness"]
    yield f"{named(np.flatnonzero(np.equal(objectness, 0)))} have none"
    after = ran(step_back, boxes, objectness=objectness)
    yield f"{named(after['rows'][: after['last'] + 1])} go on"
    after = ran(step_back.replace("i -= 1", "pass"), boxes, objectness=objectness)
    going_on = after["rows"][: after["last"] + 1]
    yield f"{named(row for row in going_on if not objectness[row])} slips through"


def confirmed(lesson):
    worked_out = globals().get(f"{lesson}_lesson", tuple)
    return [*worked_out(), *PUBLISHED.get(lesson, []), *DEFINITIONS.get(lesson, [])]
