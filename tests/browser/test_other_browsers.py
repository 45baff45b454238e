"""Stepping, drawing, a reload and the offline player, in Firefox and in WebKit.

Playwright drives only its own builds of these, so Selenium drives the system's.
"""

import os
import shutil
import subprocess
from glob import glob

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

import nms_core as nms
from nms_core.player.page import offline_page
from tests.browser.explore import PAIR, address_of

IN_PLAYER = "return document.querySelector('nms-player')?.shadowRoot.querySelector(arguments[0])"
IS_PAINTED = """const [canvas] = arguments;
return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""


def installed(program):
    if (path := shutil.which(program)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program} on PATH")
    return path


def firefox(request):
    options = webdriver.FirefoxOptions()
    options.binary_location = installed("firefox-esr")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(installed("geckodriver")))


def webkit(request):
    driver = installed("WebKitWebDriver")
    command = [
        installed("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
    ]
    screen = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    request.addfinalizer(lambda: (screen.terminate(), screen.communicate()))
    options = webdriver.WebKitGTKOptions()
    [options.binary_location, *_] = glob("/usr/lib/*/webkit2gtk-*/MiniBrowser")
    options.add_argument("--automation")
    display = {"DISPLAY": f":{screen.stdout.readline().strip()}"}
    service = webdriver.WebKitGTKService(driver, env=os.environ | display)
    return webdriver.WebKitGTK(options=options, service=service)


class Viewer:
    def __init__(self, driver):
        self.driver = driver
        self.until = WebDriverWait(driver, 60, 0.1, [WebDriverException]).until

    def find(self, selector):
        return self.until(lambda driver: driver.execute_script(IN_PLAYER, selector))

    def sees_step(self, text):
        step = "[data-testid=nms-step]"
        self.until(lambda _: self.find(step).get_property("textContent").startswith(text))

    def steps_on(self):
        self.sees_step("Step 1 of")
        ActionChains(self.driver).click(self.find("[aria-label='Next step']")).perform()
        self.sees_step("Step 2 of")
        for part in "scene", "iou-matrix", "decay-matrix":
            canvas = self.find(f"[data-testid=nms-{part}] canvas")
            self.until(lambda driver, canvas=canvas: driver.execute_script(IS_PAINTED, canvas))


@pytest.fixture(scope="module", params=[firefox, webkit])
def viewer(request):
    driver = request.param(request)
    driver.set_window_size(1366, 850)
    yield Viewer(driver)
    driver.quit()


def test_stepping_drawing_and_a_reload(viewer, app_url):
    viewer.driver.get(app_url + address_of([[0, 0, 200, 400], [590, 0, 600, 10]]))
    viewer.steps_on()
    before = viewer.find("[data-testid=nms-step]").get_property("textContent").split()[-1]
    drag = ActionChains(viewer.driver)
    drag.move_to_element(viewer.find("[data-testid=nms-scene] canvas"))
    drag.click_and_hold().move_by_offset(20, 20).move_by_offset(20, 20).release().perform()
    steps = f"of {int(before) + 1}"

    def has_one_more_step(_):
        return viewer.find("[data-testid=nms-step]").get_property("textContent").endswith(steps)

    viewer.until(has_one_more_step)
    viewer.driver.refresh()
    viewer.until(has_one_more_step)
    # Only the browser's store, and not the address, knows what there is to undo.
    viewer.find("[aria-label=Undo]:enabled")


def test_the_offline_player_runs_from_a_file(viewer, tmp_path):
    file = tmp_path / "player.html"
    file.write_text(offline_page(nms.explain(PAIR, [0.9, 0.8])), encoding="utf-8")
    viewer.driver.get(file.as_uri())
    viewer.steps_on()
