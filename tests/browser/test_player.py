"""The player's own behaviour, in the offline page. It runs the same script as the app."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import nms_core as nms
from nms_core import Detections, Scene, samples, simulate
from nms_core.lessons import listings
from nms_core.methods import METHODS, configure
from nms_core.model import wording
from nms_core.model.corners import corners_of_cxcywhr
from nms_core.trace import record
from tests.browser.player import CHAIN, live_player, step_at_leisure

_ = None


CHAIN_SCENE = Scene(Detections(*CHAIN), 200, 150)
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def traced(scene, method="greedy", **settings):
    return record(scene.detections, configure(method, **scene.settings | settings)), scene


@pytest.mark.parametrize("method", METHODS)
def test_every_step_stands_as_python_says(show, method):
    trace, scene = traced(samples.load("dog"), method, max_detections=4)
    player = show(trace, scene)
    rows, labels = np.array(player.read("[panels.lane.boxes.row, panels.lane.boxes.label]"))
    entries = rows * trace.per_row + labels
    frames = player.read(
        """panels.lane.run.steps.stage.map((_, step) => {
          player.store.goTo(step);
          const { fates, scores, order } = panels.lane.frame;
          return [[...fates], [...scores], order, panels.narration.sentence.textContent];
        })"""
    )
    assert len(frames) == len(trace.steps)
    for step, (fates, scores, order, sentence) in enumerate(frames):
        state = trace.state(step)
        assert fates == state.fates[entries].tolist()
        assert scores == pytest.approx(state.scores[entries], rel=1e-6)
        assert entries[order].tolist() == [e for e in trace.order(step) if e in entries]
        assert sentence == trace.steps[step].sentence


@pytest.mark.parametrize("sample", ["six", "dog"])
def test_the_decay_matrix_prints_what_python_does_in_every_step(show, sample):
    for method in METHODS:
        trace, scene = traced(samples.load(sample), method)
        player = show(trace, scene)
        steps = player.read(
            """panels.lane.run.steps.stage.map((_, step) => {
              player.store.goTo(step);
              const { lane, decay: { grid: { model }, cells: { ranks } } } = panels;
              const line = (_, row) => ranks.map((_, at) => model.cell(row, at).brief ?? "");
              return [ranks.map((rank) => lane.boxAt(rank)), ranks.map(line)];
            })"""
        )
        for step, (boxes, printed) in enumerate(steps):
            entries = [b["row"] * trace.per_row + b["label"] * (trace.per_row > 1) for b in boxes]
            _, weights, written = trace.matrices(step, entries)
            texts = [["–" if np.isnan(w) else wording.cell(w) for w in row] for row in weights]
            assert printed == np.where(written, texts, "").tolist(), (method, step)
        player.page.close()


@pytest.mark.parametrize(
    ("method", "settings", "decay"),
    [
        ("greedy", {}, [[_, 0, 1], [_, _, _], [_, _, _]]),
        ("fast", {}, [[_, 0, 1], [_, _, 0], [_, _, _]]),
        # C overtakes B, so the rows and columns are A, C, B.
        ("soft", {"kernel": "linear"}, [[_, 2 / 3, 0.4], [_, _, 0.4], [_, _, _]]),
        ("matrix", {"kernel": "linear"}, [[_, 0.4, 2 / 3], [_, _, 1], [_, _, _]]),
    ],
)
def test_the_decay_matrix_of_a_chain(show, method, settings, decay):
    player = show(nms.explain(*CHAIN, method=method, **settings), step=-1)
    assert player.matrix("decay") == [pytest.approx(row, abs=0.005) for row in decay]


def test_matrix_nms_shows_its_triangle_and_compensation(show):
    player = show(nms.explain(*CHAIN, method="matrix"), step=6)
    expected = [[_, 0.6, 1 / 3, 0], [_, _, 0.6, 0.6], [_, _, _, 0.6], [0, 0.6, 0.6, _]]
    assert player.matrix("iou", margins=1) == [pytest.approx(row, abs=0.005) for row in expected]


def test_darknet_shows_the_class_table(show):
    expect(show(*traced(samples.load("dog"), "darknet")).part("class-table")).to_be_visible()


def test_the_panels_are_linked(show):
    player = show(nms.explain(*CHAIN))
    player.page.mouse.move(*player.cell_spot("iou", 0, 1))
    expect(player.part("tip")).to_contain_text("IoU(A, B) = 7,500 ÷ 12,500 = 0.60")
    expect(player.part("tip")).to_contain_text("10,000 + 10,000 − 7,500")
    player.page.mouse.move(*player.spot(140, 50))
    expect(player.bars.nth(2)).to_have_class(re.compile("lit"))
    for matrix in ("iou", "decay"):
        lit = f"['rows', 'columns'].map((axis) => panels.{matrix}.grid.model[axis][2].lit)"
        assert player.read(lit) == [True, True]
    player.page.mouse.click(*player.spot(25, 50))
    expect(player.reason).to_contain_text("B is suppressed by A")
    expect(player.step).to_have_text("Step 2 of 4")


def test_playing_runs_to_the_end_and_stops(show):
    player = show(nms.explain(*CHAIN))
    player.page.get_by_label("Speed").select_option("16")
    player.press("Play")
    expect(player.step).to_have_text("Step 4 of 4")
    expect(player.page.get_by_role("button", name="Play")).to_be_visible()
    player.press("Previous step")
    expect(player.step).to_have_text("Step 3 of 4")


@pytest.mark.parametrize(
    ("method", "step", "flights"),
    [("soft", 1, ["× .49", "× .80"]), ("matrix", 5, [".60", ".60"])],
)
def test_numbers_fly_from_cause_to_effect_until_the_next_step(show, method, step, flights):
    player = show(nms.explain(*CHAIN, method=method), step=step)
    step_at_leisure(player)
    assert sorted(player.page.evaluate("flights")) == flights
    assert player.read("[player.store.advance(-1), player.motion.node.children.length][1]") == 0


@pytest.mark.parametrize("sample", ["six", "horses"])
@pytest.mark.parametrize("method", ["greedy", "soft", "fast"])
def test_labels_never_cover_each_other_and_stay_still(show, sample, method):
    trace, scene = traced(samples.load(sample), method)
    player = show(trace, scene)
    first = player.marks("spot", "chip")
    assert len(first) == len(scene.detections)
    chips = np.array([mark["chip"] for mark in first.values()])
    before = (chips[:, None, :2] < chips[None, :, 2:]).all(axis=2)
    assert np.array_equal(before & before.T, np.eye(len(chips)))
    for _ in trace.steps[1:]:
        player.page.keyboard.press("ArrowRight")
        for name, mark in player.marks("spot", "chip").items():
            assert mark["spot"] == first[name]["spot"]
            assert not mark["chip"] or mark["chip"][1] == first[name]["chip"][1]


def test_the_photo_is_framed_on_the_boxes_and_larger_than_both_matrices(show):
    scene = samples.load("horses")
    player = show(*traced(replace(scene, detections=scene.detections.take([1]))))
    view = player.scene.bounding_box()
    x1, y1, x2, y2 = player.marks("bounds")["A"]["bounds"]
    assert 0 < x1 < x2 < view["width"] and 0 < y1 < y2 < view["height"]
    assert y2 - y1 > 0.4 * view["height"]  # of the whole photo, it is 0.28
    matrices = [player.part(f"{name}-matrix").bounding_box() for name in ("iou", "decay")]
    assert view["width"] * view["height"] > sum(box["width"] * box["height"] for box in matrices)


def test_bystanders_are_dimmed(show):
    player = show(*traced(samples.load("six")))
    before = player.marks("alpha")
    player.press("Next step")  # A removes D and F
    dimmed = [n for n, m in player.marks("alpha").items() if m["alpha"] < before[n]["alpha"] / 2]
    assert sorted(dimmed) == ["B", "C", "E"]


@pytest.mark.parametrize("method", ["soft", "matrix"])
def test_duplicates_fade_with_their_scores_and_one_click_cuts_them(page, method):
    player = live_player(page, samples.load("six"), method, step=-1, sliders=True)
    marks = player.marks("width", "alpha", "text", "score")
    by_score = sorted(marks.values(), key=lambda mark: mark["score"])
    assert [mark["text"][0] for mark in by_score] == [*"↓↓↓✓✓✓"]
    assert by_score[0]["width"] < 0.6 * by_score[-1]["width"] and by_score[0]["alpha"] < 0.7
    expect(player.sentence).to_contain_text("3 duplicates stay")
    expect(player.part("before-after")).to_have_text(re.compile(r"Before6 boxesAfter3 \+ 3 faded"))
    player.element.get_by_role("button", name="Cut at").click()
    expect(player.part("before-after")).to_contain_text("After3 boxes")
    expect(player.part("scores")).to_contain_text("3 of 6 kept")
    expect(player.element.get_by_role("button", name="Cut at")).to_be_hidden()
    player.element.get_by_role("button", name="Before").click()
    expect(player.step).to_contain_text("Step 1 of")


def test_without_hints_the_cut_is_not_given_away(page):
    player = live_player(page, samples.load("six"), "soft", step=-1, layout="lanes", hints=False)
    expect(player.sentence).to_have_text("Done: 3 kept, 3 faded.")
    expect(player.element.get_by_role("button", name="Cut at")).to_be_hidden()
    assert player.sentence.bounding_box()["y"] < player.scene.bounding_box()["y"]


def test_a_lesson_keeps_the_result_until_the_last_step(page):
    player = live_player(page, CHAIN_SCENE, layout="lanes")
    expect(player.part("scores")).not_to_contain_text("Result")
    page.keyboard.press("End")
    expect(player.part("scores")).to_contain_text("Result: 2 of 3 kept")


def test_every_box_to_pick_from_has_a_label(page):
    scene = samples.load("dog")
    player = live_player(page, scene, "darknet", layout="predict", step=-1, until=4)
    chips = [mark["chip"] for mark in player.marks("chip").values()]
    assert len(chips) == len(scene.detections) and all(chips)


@pytest.mark.parametrize("options", [{}, {"presenting": True}, {"layout": "lanes"}])
@pytest.mark.parametrize("lanes", ["greedy", "greedy,soft"])
def test_the_credit_stands_whole_under_the_photo(new_page, lanes, options):
    page = new_page(**PHONE) if options else new_page()
    credit = live_player(page, samples.load("pedestrians"), lanes, **options).part("credit")
    expect(credit).to_contain_text("PETS 2009")
    expect(credit).to_be_in_viewport(ratio=0.99)
    assert credit.evaluate("(p) => p.scrollWidth <= p.clientWidth")


def test_on_touch_a_typed_score_goes_to_its_own_box(new_page):
    player = live_player(new_page(**PHONE), CHAIN_SCENE, editable=True)
    page = player.page
    for other in (lambda: page.touchscreen.tap(*player.spot(145, 50)), player.bars.nth(1).tap):
        page.touchscreen.tap(*player.spot(5, 50))
        field = page.get_by_label("Score of the selected box")
        field.tap()
        typed = round(float(field.input_value()) + 0.02, 2)
        field.fill(str(typed))
        other()
        player.caught_up()
        assert player.session.scene.detections.scores.tolist() == [typed, 0.8, 0.7]


def test_on_a_phone_the_canvas_stays_still_through_a_drag(new_page):
    player = live_player(new_page(**PHONE), CHAIN_SCENE, "soft", editable=True, sliders=True)
    view, spot = player.scene.bounding_box(), player.spot(0, 0)
    finger = player.page.context.new_cdp_session(player.page)

    def touch(kind, *points):
        points = [dict(zip("xy", player.spot(*point), strict=True)) for point in points]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        player.caught_up()

    for start, end in ((145, 50), (185, 90)), ((20, 140), (90, 20)):  # a move, then a new box
        touch("touchStart", start)
        for point in np.linspace(start, end, 4)[1:].tolist():
            touch("touchMove", point)
            assert (player.scene.bounding_box(), player.spot(0, 0)) == (view, spot)
        touch("touchEnd")
        view, spot = player.scene.bounding_box(), player.spot(0, 0)
    assert player.boxes()[2:] == [[90, 40, 190, 140], [20, 20, 90, 140]]


def test_in_mid_drag_among_many_boxes_only_the_neighbourhood_is_measured(page):
    scene = simulate.crowd(objects=40, duplicates=3, classes=1)
    player = live_player(page, scene, editable=True)
    x1, y1, x2, _ = scene.detections.boxes[0]
    player.drag(((x1 + x2) / 2, y1), ((x1 + x2) / 2 + 40, y1 + 40), release=False)
    player.caught_up()
    page.mouse.move(*player.spot((x1 + x2) / 2 + 8, y1 + 8))
    player.caught_up()
    assert player.read("panels.lane.data.overlaps") is None
    dragged = player.matrix("iou")
    page.mouse.up()
    page.wait_for_function("document.querySelector('nms-player').store.lead.data.overlaps")
    assert len(dragged) > 1 and player.matrix("iou") == dragged


def paint_at(player, x, y):
    """Red, green, blue and alpha of the scene's canvas at a point of the scene."""
    spot = f"panels.scene.camera.toScreen([{x}, {y}])"
    return player.read(f"[...panels.scene.surface.pen.getImageData(...{spot}, 1, 1).data]")


def test_rotated_boxes_are_drawn_and_their_true_intersection_is_shaded(page):
    cross = corners_of_cxcywhr(np.array([[100, 100, 160, 30, a] for a in (np.pi / 4, -np.pi / 4)]))
    player = live_player(page, Scene(Detections(cross, [0.9, 0.8]), 200, 200))
    assert paint_at(player, *cross[0, :2].mean(axis=0))[3] > 0
    assert paint_at(player, 100, cross[..., 1].min())[3] == 0  # where upright bounds would be
    page.mouse.move(*player.cell_spot("iou", 0, 1))
    expect(player.part("tip")).to_contain_text("IoU(A, B) = 900 ÷ 8,700 = 0.10")
    (red, _, blue, _), arm = paint_at(player, 100, 100), paint_at(player, 135, 135)
    assert red > blue and arm[2] > arm[0]  # amber where both are, and blue where one is
    assert paint_at(player, 100, 140)[3] == 0


def test_a_handle_turns_a_box_which_can_then_be_resized(page):
    scene = Scene(Detections([[60, 80, 140, 120]], [0.9]), 200, 200)
    player = live_player(page, scene, editable=True)
    page.mouse.click(*player.spot(100, 100))
    arm = player.read("1.7 * panels.scene.surface.em / panels.scene.camera.scale")
    player.drag((140 + arm, 100), (100, 160))
    player.caught_up()
    turned = player.session.scene.detections
    assert turned.corners is not None and turned.boxes[0] == pytest.approx([80, 60, 120, 140])
    player.drag((100, 140), (100, 170))
    player.caught_up()
    assert player.session.scene.detections.boxes[0] == pytest.approx([80, 60, 120, 170], abs=1)
    for _ in range(18):
        page.keyboard.press("[")
    player.caught_up()
    assert player.session.scene.detections.boxes[0] == pytest.approx([45, 95, 155, 135], abs=1)


def test_sources_are_told_apart_and_a_fused_box_moves(page):
    boxes = Detections(*CHAIN, sources=["small model", "large model", "small model"])
    player = live_player(page, Scene(boxes, 200, 150), "wbf")
    marks = player.marks("style", "text", "box")
    assert marks["A"]["style"] == marks["C"]["style"] != marks["B"]["style"]
    assert marks["A"]["text"][0] != marks["B"]["text"][0]
    expect(player.bars.nth(1)).to_have_accessible_name(re.compile("from large model"))
    for _ in range(2):
        player.press("Next step")
    assert player.marks("box")["A"]["box"][0] > marks["A"]["box"][0]
    page.get_by_label("Source in view").select_option(index=1)
    assert len(player.marks("box")) < 3


def test_the_numpy_listing_follows_the_steps_and_what_is_copied_runs(show):
    player = show(nms.explain(*CHAIN), permissions=["clipboard-read", "clipboard-write"])
    code, listing = player.part("pseudocode"), listings.of("greedy")
    player.press("NumPy")
    expect(code.get_by_role("listitem")).to_have_text(list(listing.lines))
    expect(code.locator("[aria-current]")).to_contain_text(["np.argsort"])
    player.press("Next step")
    expect(code.locator("[aria-current]").last).to_contain_text("iou <= iou_threshold")
    expect(player.part("variables")).to_contain_text("iou[0.60, 0.33]keep[A]")
    player.press("Copy")
    expect(player.page.get_by_role("status")).to_have_text("Copied")
    copied = player.page.evaluate("navigator.clipboard.readText()")
    assert subprocess.check_output([sys.executable, "-c", copied], text=True) == "[0, 2]\n"
    player.press("Pseudocode")
    expect(code).to_contain_text("while boxes remain")


def test_a_large_scene_says_what_it_hides(show):
    player = show(*traced(simulate.crowd(objects=1_000, duplicates=4, classes=3)), step=2)
    expect(player.part("hidden")).to_contain_text("of 5,000: A and its neighbours")
    expect(player.element.get_by_text("not drawn")).to_be_visible()
    player.press("Whole scene")
    expect(player.element.get_by_text("not drawn")).to_be_hidden()
    player.page.get_by_label("Class in view").select_option(index=1)
    expect(player.element.get_by_text("not drawn")).to_be_visible()


def test_class_names_stay_text(show):
    name = "</script><img src=x onerror=fail()>"
    player = show(nms.explain(*CHAIN, [name, "b", name], method="darknet"), step=2)
    expect(player.sentence).to_contain_text(name)
    expect(player.page.locator("img[onerror]")).to_have_count(0)


def test_no_boxes(show):
    expect(show(nms.explain([], [])).step).to_have_text("Step 1 of 2")


def test_a_trace_is_the_player_in_a_notebook(page):
    page.set_content(nms.explain(*CHAIN)._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("button", name="Next step").click()
    expect(frame.get_by_test_id("nms-step")).to_have_text("Step 2 of 4")
