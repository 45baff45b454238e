"""Work goes on through a restart of the server, or a cut line."""

import os
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.explore import (
    IN_MIDDLE,
    PAIR,
    add_box,
    address_of,
    go_to,
    in_address,
    offline_notice,
    showing,
    until,
)
from tests.browser.player import choose_method
from tests.browser.server import Line


def test_edits_during_and_after_a_restart_are_applied_and_kept(start_app, page, settle):
    server = start_app()
    page.goto(server.url + address_of())
    player = showing(page, 2)
    add_box(player)
    add_box(player)
    showing(page, 4)
    choose_method(player, "fast")  # after which Streamlit does not rerun on reconnecting
    settle(page)
    tune = page.context.new_page()
    tune.goto(server.url + "/tune")
    tune.get_by_role("tab", name="Export").click()
    expect(tune.get_by_test_id("stCode").first).to_be_visible()

    server.stop()
    for each in page, tune:
        expect(offline_notice(each)).to_be_visible()
    notice, controls = offline_notice(page).bounding_box(), player.element.bounding_box()
    assert notice["y"] + notice["height"] <= controls["y"]
    player.press("Undo")
    add_box(player)
    page.get_by_role("slider", name="NMS IoU threshold").fill("0.7")
    server.start()
    for each in page, tune:
        expect(offline_notice(each)).to_be_hidden()
    assert player.boxes() == [*PAIR, IN_MIDDLE, IN_MIDDLE]
    add_box(player)
    showing(page, 5)
    page.reload()
    assert showing(page, 5).boxes() == [*PAIR, *[IN_MIDDLE] * 3]
    scene = in_address(page).scene
    assert (scene.method, scene.settings) == ("fast", {"iou_threshold": 0.7})

    settle(tune).get_by_role("tab", name="Mistakes").click()
    expect(tune.get_by_role("button", name="See the step").first).to_be_visible()


@pytest.mark.parametrize("forgotten", [False, True])
def test_edits_outlast_a_cut_line(start_app, page, forgotten):
    lifetime = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "0" if forgotten else "600"}
    with closing(Line(start_app(env=os.environ | lifetime))) as line:
        page.goto(line.url + address_of())
        player = showing(page, 2)
        session = page.evaluate("nmsVisit.told.session")
        line.cut()
        expect(offline_notice(page)).to_be_visible()
        # After so many failures Streamlit opens a dialog, which must not stop the work.
        for _ in range(7):
            page.wait_for_event("requestfailed", lambda request: "health" in request.url)
        player.press("Draw")
        player.drag((400, 50), (500, 150))
        line.whole = True
        showing(page, 3)
        expect(offline_notice(page)).to_be_hidden()
        assert (page.evaluate("nmsVisit.told.session") != session) == forgotten


def test_edits_of_a_tab_that_was_closed_while_offline_come_back(app_server, page):
    with closing(Line(app_server)) as line:
        page.goto(line.url + address_of())
        player = showing(page, 2)
        line.cut()
        expect(offline_notice(page)).to_be_visible()
        add_box(player)
        later = page.context.new_page()
        page.close()
        line.whole = True
        later.goto(line.url)
        assert showing(later, 3).boxes() == [*PAIR, IN_MIDDLE]


def test_edits_that_are_still_on_their_way_outlast_a_change_of_page(visit):
    page = visit(address_of())
    showing(page, 2).element.evaluate("(player) => (player.store.link.send = () => {})")
    add_box(showing(page, 2))
    go_to(page, "Compare")
    until(page, lambda: len(in_address(page).scene.detections) == 3)
    go_to(page, "Explore")
    assert showing(page, 3).boxes() == [*PAIR, IN_MIDDLE]


def test_a_reload_that_the_address_overtakes_keeps_the_last_edit(app_url, page):
    page.goto(app_url + address_of())
    add_box(showing(page, 2))
    until(page, lambda: len(in_address(page).scene.detections) == 3)
    earlier = page.url
    add_box(showing(page, 3))
    until(page, lambda: len(in_address(page).scene.detections) == 4)
    # What a browser makes of that race: the earlier address, with no history state.
    page.add_init_script(f"history.replaceState(null, '', {earlier!r})")
    page.reload()
    assert showing(page, 4).boxes() == [*PAIR, IN_MIDDLE, IN_MIDDLE]
