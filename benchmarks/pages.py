"""Each page action in headless Chromium, from the click until the page or the file is complete."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.support.inputs import LABELLED_SETS
from benchmarks.support.waiting import until_complete
from benchmarks.timing import duration, report_columns
from nms_core import rehearsal
from tests.browser.server import Server, find_chromium

SERVERS = 3  # each is visited once: later visitors would share its cached sweeps
SCENE_FILES = ("Scene file", "SVG", "PNG", "PDF", "GIF", "Offline player")
TUNE_FILES = ("Kept boxes, as COCO JSON", "Kept boxes, as CSV", "The sweep, as CSV", "The report")


def go_to(page: Page, name: str, sign: str) -> None:
    page.get_by_role("banner").get_by_role("link", name=name).click()
    until_complete(page, sign)


def downloads(page: Page, labels: tuple[str, ...]) -> Iterator[str]:
    for label in labels:
        with page.expect_download() as download:
            page.get_by_test_id("stDownloadButton").get_by_role("button", name=label).first.click()
        download.value.path()
        yield f"Save: {label}"


def walk(page: Page, upload: Path, rows: int) -> Iterator[str]:
    """Do one action after another, and name each when it is done."""
    page.get_by_role("button", name="Share").click()
    until_complete(page, "text=Save the whole run")
    yield "Open Share"
    yield from downloads(page, SCENE_FILES)
    go_to(page, "Compare", "text=What an overlap costs")
    yield "Open Compare"
    go_to(page, "Tune", "[data-testid=nms-answer]")
    yield "Open Tune, which sweeps and recommends"
    page.get_by_role("tab", name="Mistakes").click()
    until_complete(page, "text=See the step")
    yield "Tune: causes of mistakes"
    page.get_by_role("tab", name="Export").click()
    until_complete(page, "[data-testid=stCode]")
    yield "Tune: code to export"
    yield from downloads(page, TUNE_FILES)
    go_to(page, "Learn", "text=Shared over covered")
    yield "Open Learn"
    go_to(page, "Data", "text=Health check")
    yield "Open Data"
    page.locator("input[type=file]").first.set_input_files(upload)
    until_complete(page, f".st-key-data_health:has-text('{rows:,}')")
    yield "Upload the candidates"


def visit(browser: Browser, server: Server) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(60_000)
    page.goto(server.url)
    until_complete(page, "[data-testid=nms-step]")
    return page


def measure(browser: Browser, folder: Path, log: Path) -> dict[str, float]:
    candidates, times = folder / "candidates.json", defaultdict(list)
    flags = "--candidates", candidates, "--truth", folder / "ground_truth.json"
    # One row fewer, so that the page shows when the upload has taken over.
    rows, upload = json.loads(candidates.read_bytes())[1:], log.with_name("upload.json")
    upload.write_text(json.dumps(rows), encoding="utf-8")
    for _ in range(SERVERS):
        server = Server(log, *flags, "--images", folder / "images").start()
        try:
            page = visit(browser, server)
            page.wait_for_timeout(8000)  # the server's warm-up
            start = time.perf_counter()
            for work in walk(page, upload, len(rows)):
                times[work].append(time.perf_counter() - start)
                page.wait_for_timeout(1000)  # so that no action pays for drawing the last
                start = time.perf_counter()
            page.close()
        finally:
            server.stop()
    return {work: statistics.median(taken) for work, taken in times.items()}


def launch_to_first_view(browser: Browser, log: Path, **variables: str) -> float:
    start = time.perf_counter()
    server = Server(log, env=os.environ | variables).start()
    try:
        visit(browser, server).close()
        return time.perf_counter() - start
    finally:
        server.stop()


def main() -> None:
    subprocess.run([sys.executable, "-m", rehearsal.__name__], check=True)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        log = Path(scratch, "server.log")
        report_columns({name: measure(browser, at, log) for name, at in LABELLED_SETS.items()})
        for work, variables in (("", {}), (", nothing compiled", {"NUMBA_CACHE_DIR": scratch})):
            taken = launch_to_first_view(browser, log, **variables)
            print(f"| From launch to the first view{work} | {duration(taken)} |")


if __name__ == "__main__":
    main()
