"""Nothing is cut off or overprinted, at any size of screen."""

import pytest
from playwright.sync_api import expect

from nms_core import samples
from tests.browser.layout import faults_at_every_size, layout_faults
from tests.browser.player import Player, live_player

READY = {
    "/": "nms-scene",
    "/?sample=dog&method=darknet&present=1": "nms-scene",
    "/?sample=horses&method=soft&embed=true": "nms-scene",
    "/compare?sample=pedestrians": "nms-tallies",
    "/compare?sample=horses&methods=greedy,fast,soft,matrix&present=1": "nms-disputes",
    "/tune": "nms-answer",
    "/learn": "nms-scene",
    "/data": "stFileUploader",
}


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<p style="width: 2em; overflow: hidden">0.99800</p>', '"0.99800" is cut off'),
        ('<button style="margin-left: 99vw">Next</button>', '"Next" is off the screen'),
        ('<p>one</p><p style="margin-top: -2em">two</p>', '"one" and "two" overprint'),
        ("<p>one</p><button>two</button>", None),
    ],
)
def test_the_check_finds_each_kind_of_fault(page, html, fault):
    page.set_content(f'<div><template shadowrootmode="open">{html}</template></div>')
    faults = layout_faults(page)
    assert fault in faults if fault else not faults


@pytest.mark.parametrize("path", READY)
def test_every_page(visit, path):
    page = visit(path)
    expect(page.get_by_test_id(READY[path]).first).to_be_attached()
    assert not faults_at_every_size(page)


@pytest.mark.parametrize(
    ("sample", "lanes", "presses"),
    [
        ("horses", "soft", ["Last step"]),
        ("six", "matrix", ["NumPy", "Last step"]),
        ("six", "matrix", ["Next step"] * 5),
        ("cars", "greedy", ["Next step"]),
        ("dog", "darknet,greedy:class_aware=false", ["Last step"]),
        ("horses", "greedy,greedy:overlap=ios,matrix", ["Apart", "Last step"]),
    ],
)
def test_the_players_other_states(page, sample, lanes, presses):
    player = live_player(page, samples.load(sample), lanes, sliders=True, editable="," not in lanes)
    for name in presses:
        player.press(name)
    player.bars.last.dispatch_event("click")
    assert not faults_at_every_size(page)


@pytest.mark.parametrize("path", ["/?method=soft&step=3&", "/learn?lesson=greedy&"])
def test_a_small_projector_has_large_type(visit, path):
    player = Player(visit(f"{path}present=1", viewport={"width": 1024, "height": 768}))
    size = "(node) => parseFloat(getComputedStyle(node).fontSize)"
    assert player.sentence.evaluate(size) >= 18
    assert player.bars.first.evaluate(size) >= 18
    assert not layout_faults(player.page)
