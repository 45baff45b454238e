"""Edits, pages, Back, reloads, a second tab and restarts in a seeded order, against a model."""

import random
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from tests.browser.explore import (
    IN_MIDDLE,
    PAIR,
    add_box,
    address_of,
    expect_page,
    go_to,
    in_address,
    offline_notice,
    showing,
    until,
)
from tests.browser.player import choose_method


@dataclass
class Model:
    boxes: list = field(default_factory=lambda: deepcopy(PAIR))
    method: str = "greedy"
    threshold: float = 0.5
    earlier_boxes: list = field(default_factory=list)

    def change(self, boxes):
        self.earlier_boxes.append(self.boxes)
        self.boxes = boxes


class Visit:
    """Each action ends without waiting for the server, so that the next may overtake it."""

    def __init__(self, page, server, seed):
        self.page, self.server, self.random = page, server, random.Random(seed)
        self.model, self.history = Model(), ["Explore"]
        page.goto(server.url + address_of())

    def on(self, name):
        if self.history[-1] != name:
            go_to(self.page, name)
            self.history.append(name)

    def player(self):
        self.on("Explore")
        return showing(self.page, len(self.model.boxes))

    def add(self):
        add_box(self.player())
        self.model.change([*self.model.boxes, IN_MIDDLE])

    def type_in_table(self):
        self.player()
        boxes, x1 = deepcopy(self.model.boxes), self.random.randrange(90)
        boxes[0][0] = x1
        self.page.get_by_role("button", name="Boxes", exact=True).click()
        cell = self.page.get_by_label("x1 of box A")
        cell.fill(f"{x1}.0")
        self.page.get_by_text("non-maximum suppression").first.click()
        expect(cell).to_be_hidden()
        self.model.change(boxes)

    def undo(self):
        if self.model.earlier_boxes:
            self.player().press("Undo")
            self.model.boxes = self.model.earlier_boxes.pop()

    def slide(self):
        self.player()
        self.model.threshold = self.random.randrange(1, 100) / 100
        self.page.get_by_role("slider", name="NMS IoU threshold").fill(str(self.model.threshold))

    def change_method(self):
        self.model.method = "fast" if self.model.method == "greedy" else "greedy"
        choose_method(self.player(), self.model.method)

    def change_page(self):
        self.on(self.random.choice(["Compare", "Data"]))

    def back(self):
        if len(self.history) > 1:
            self.history.pop()
            self.page.go_back()
            expect_page(self.page, self.history[-1])

    def reload(self):
        self.page.reload()
        expect_page(self.page, self.history[-1])

    def second_tab(self):
        """It opens the same scene, and what is done there stays there."""
        self.check()
        tab = self.page.context.new_page()
        tab.goto(self.page.url)
        player = showing(tab, len(self.model.boxes))
        assert player.boxes() == self.model.boxes
        add_box(player)
        player.caught_up()
        tab.close()

    def restart(self):
        player = self.player()
        self.server.stop()
        expect(offline_notice(self.page)).to_be_visible()
        add_box(player)
        self.model.change([*self.model.boxes, IN_MIDDLE])
        self.server.start()
        expect(offline_notice(self.page)).to_be_hidden()

    def check(self):
        def as_addressed():
            scene = in_address(self.page).scene
            threshold = scene.settings.get("iou_threshold", 0.5)
            return scene.detections.boxes.tolist(), scene.method, threshold

        model = self.model
        assert self.player().boxes() == model.boxes
        slider = self.page.get_by_role("slider", name="NMS IoU threshold")
        expect(slider).to_have_value(str(model.threshold))
        until(self.page, lambda: as_addressed() == (model.boxes, model.method, model.threshold))


@pytest.mark.parametrize("seed", [1, 2])
def test_the_scene_is_always_what_the_edits_made_it(start_app, page, seed):
    visit = Visit(page, start_app(), seed)
    edits = [visit.add, visit.type_in_table, visit.undo, visit.slide, visit.change_method]
    moves = [visit.change_page, visit.change_page, visit.back, visit.back, visit.reload]
    actions = [*edits, *moves] * 2 + [visit.second_tab, visit.restart]
    for action in visit.random.sample(actions, len(actions)):
        print(action.__name__)  # shown if the test fails
        action()
    visit.check()
    visit.reload()
    visit.check()
