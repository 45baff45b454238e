"""Opening Compare on the large set's opening image, from the click until the page is complete.

Give the folder of an earlier checkout to time that too; the two take turns:
python -m benchmarks.compare ../nms-explorer-009c964
"""

import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.support.inputs import LABELLED_SETS
from benchmarks.support.waiting import until_complete
from benchmarks.timing import US, Row, report
from tests.browser.server import Server, find_chromium

TURNS = 5
# The table of boxes, the counts against the ground truth, and the chart of weights.
SIGNS = ("[data-testid=nms-comparison]", "[data-testid=nms-tallies]", "text=Pairs in this scene")


def open_compare(browser: Browser, server: Server) -> float:
    """As a new visitor, who comes from Explore."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(server.url)
    until_complete(page, "[data-testid=nms-scene] canvas[width]")
    page.wait_for_timeout(1000)
    link = page.get_by_role("banner").get_by_role("link", name="Compare")
    link.hover()
    start = time.perf_counter()
    link.dispatch_event("click")
    until_complete(page, *SIGNS, "button:text('Together')")
    taken = time.perf_counter() - start
    page.close()
    return taken


def main() -> None:
    name, data = list(LABELLED_SETS.items())[-1]
    flags = "--candidates", data / "candidates.json", "--truth", data / "ground_truth.json"
    checkouts = {US: Path(__file__).parents[1]} | {a: Path(a).resolve() for a in sys.argv[1:]}
    times = defaultdict(list)
    with sync_playwright() as playwright, ExitStack() as stack:
        log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "server.log")
        browser = playwright.chromium.launch(executable_path=find_chromium())
        servers = {}
        for title, folder in checkouts.items():
            environment = os.environ | {"PYTHONPATH": str(folder)}
            server = Server(log, *flags, "--images", data / "images", cwd=folder, env=environment)
            stack.callback(server.start().stop)
            open_compare(browser, server)  # this one waits for imports and the compiler
            servers[title] = server
        for _ in range(TURNS):
            for title, server in servers.items():
                times[title].append(open_compare(browser, server))
    medians = {title: statistics.median(taken) for title, taken in times.items()}
    report([Row(f"Opening Compare, {name}", medians, 3)])


if __name__ == "__main__":
    main()
