"""The static site against the app: the first picture, and a drag on a lesson's scene."""

import statistics
import tempfile
import threading
import time
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.support.waiting import until_present
from benchmarks.timing import report_columns
from nms_core.cli import main as command
from tests.browser.player import Player
from tests.browser.server import Server, find_chromium
from tests.browser.test_site import Quiet

VISITS = 3
# From an edit to Python's answer, as for each movement of a dragged box.
MOVES = """async (player) => {
  const times = [];
  for (let x = 0; x < 40; x++) {
    const start = performance.now();
    const answered = new Promise((done) => addEventListener("nms-reply", done, { once: true }));
    player.store.edit({ kind: "move", row: 1, box: [330 + x, 190, 530 + x, 390] });
    await answered;
    times.push((performance.now() - start) / 1000);
    await new Promise(requestAnimationFrame);
  }
  return times;
}"""


def visit(browser: Browser, url: str) -> dict[str, float]:
    """With an empty browser cache."""
    with browser.new_context() as context:
        page, start = context.new_page(), time.perf_counter()
        page.goto(url, wait_until="commit")
        until_present(page, "[data-testid=nms-scene] canvas[width]")
        first_picture = time.perf_counter() - start
        page.goto(f"{url}/learn?lesson=iou")
        moves = Player(page).element.evaluate(MOVES)
    return {"First picture": first_picture, "Moving a box in a lesson": statistics.median(moves)}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        command(["site", f"{scratch}/site"])
        host = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=f"{scratch}/site"))
        threading.Thread(target=host.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=find_chromium())
        app = Server(Path(scratch, "app.log")).start()
        urls = {"Static site": f"http://127.0.0.1:{host.server_port}", "App": app.url}
        try:
            rounds = [
                {name: visit(browser, url) for name, url in urls.items()} for _ in range(VISITS)
            ]
        finally:
            app.stop()
    report_columns(
        {
            name: {work: statistics.median(each[name][work] for each in rounds) for work in times}
            for name, times in rounds[0].items()
        }
    )


if __name__ == "__main__":
    main()
