"""`nms.show`, as a script and a notebook call it."""

import subprocess
import sys

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from nms_core.cli.show import show
from nms_core.model.errors import InputError
from tests.browser.explore import PAIR, go_to, showing

FOUND = [{"boxes": PAIR, "scores": [0.9, 0.8], "labels": [1, 1]}]


def test_the_app_opens_on_lists_and_pixels_and_can_be_stopped(page):
    app = show(FOUND, [{"boxes": PAIR[:1], "labels": [1]}], [np.ones((3, 400, 600))], browser=False)
    try:
        page.goto(app.url)
        player = showing(page, 2)
        assert player.boxes() == PAIR
        expect(player.scene.locator("img")).to_have_js_property("naturalWidth", 600)
        go_to(page, "Tune")
        expect(page.get_by_test_id("nms-answer").first).to_be_visible()
    finally:
        app.stop()
    assert app.url in app._repr_html_()


def test_a_script_stays_alive_for_the_app_which_ends_with_it(page):
    code = f"from nms_core.cli.show import show; show({FOUND}, browser=False)"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as script:
        try:
            page.goto(script.stdout.readline().split()[4])
            showing(page, 2)
            [server] = psutil.Process(script.pid).children()
            assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}
        finally:
            script.kill()
        script.stdout.read()  # which ends when the server, its other writer, has


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((FOUND, None, [np.ones((4, 4, 3))] * 2), "2 images for 1"),
        ((FOUND, None, [np.ones(5)]), "H × W × 3"),
        (([{"scores": [1]}],), "boxes"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(arguments, words):
    with pytest.raises(InputError, match=words):
        show(*arguments, browser=False)
