"""The player against a Streamlit rerun with four Plotly charts, from input to paint.

Both run in one headless Chromium at 1366 × 768 and take turns. Give sizes to time only those:
python -m benchmarks.player 300
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.support.inputs import clusters
from benchmarks.timing import US, Row, report
from nms_core import rehearsal
from nms_core.formats.scene import to_bytes
from nms_core.model import Detections, Scene
from tests.browser.server import Server, find_chromium

PEER = "Streamlit and Plotly"
TURNS, PER_TURN = 12, 5
MOST_FOR_PEER = 300  # its dense matrices would take hundreds of megabytes at 5,000 boxes

# Each action gives a test of whether its outcome is in the page. The clock stops once the frame
# in which that first holds has been painted. Inputs fall anywhere within a frame, as people's do.
HELPERS = """
window.player = () => document.querySelector("nms-player");
window.part = (selector) => player()?.shadowRoot.querySelector(selector);
window.painted = (done) => new Promise((resolve) => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => resolve(performance.now());
  const look = () => (done() ? port2.postMessage(0) : requestAnimationFrame(look));
  requestAnimationFrame(look);
});
window.timed = async (action) => {
  await new Promise((resolve) => setTimeout(resolve, 60 + Math.random() * 17));
  const start = performance.now();
  return (await painted(action()) - start) / 1000;
};
window.caughtUp = () => player().dataset.pending === "0";
window.answer = () => {
  if (!player().store.link.pending.length) throw new Error("The input made no edit.");
  return caughtUp;
};
"""
PEER_STEP = """() => timed(() => {
  const titles = () => [...document.querySelectorAll(".gtitle")].map((title) => title.textContent);
  const [before] = titles();
  document.querySelector("[data-testid=stButton] button").click();
  return () => titles().filter((title) => title !== before).length === 4;
})"""
STEP = """() => timed(() => {
  const counter = part("[data-testid=nms-step]"), before = counter.textContent;
  const next = part("[aria-label='Next step']");
  (next.ariaDisabled === "true" ? part("[aria-label='First step']") : next).click();
  return () => counter.textContent !== before;
})"""
THRESHOLD = """(value) => timed(() => {
  const slider = Object.assign(part("[aria-label='NMS IoU threshold']"), { value });
  slider.dispatchEvent(new Event("input"));
  return answer();
})"""
BOX = """([clientX, clientY]) => timed(() => {
  const move = new PointerEvent("pointermove", { pointerId: 1, clientX, clientY });
  part("[data-testid=nms-scene] canvas").dispatchEvent(move);
  return answer();
})"""
SWITCH = """(title) => timed(() => {
  const before = part("[data-testid=nms-pseudocode]").textContent;
  [...document.querySelectorAll("[role=radio]")].find((each) => each.textContent === title).click();
  return () => part("[data-testid=nms-pseudocode]").textContent !== before;
})"""
FIRST_PAINT = """async () =>
  await painted(() => part("[data-testid=nms-scene] canvas")?.hasAttribute("width")) / 1000"""
PEER_FIRST_PAINT = """async () =>
  await painted(() => document.querySelectorAll(".gtitle").length === 4) / 1000"""


def scene_file(folder: Path, count: int) -> Path:
    boxes, scores, *_ = clusters(np.random.default_rng(count), count)
    path = folder / f"{count}.json"
    path.write_bytes(to_bytes(Scene(Detections(boxes, scores), *map(float, boxes.max(axis=0)[2:]))))
    return path


def visit(browser: Browser, server: Server, ready: str) -> tuple[Page, float]:
    """A new visitor, with nothing in the browser's cache, and the seconds until the first paint."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.add_init_script(HELPERS)
    page.goto(server.url, wait_until="commit")
    return page, page.evaluate(ready)


def one_turn(page: Page, turn: int) -> Iterator[tuple[str, float]]:
    for _ in range(3 * PER_TURN):  # the wait for a frame varies more than a step takes
        yield "One step", page.evaluate(STEP)
    for at in range(PER_TURN):
        yield "Dragging a threshold", page.evaluate(THRESHOLD, 0.3 + (turn * PER_TURN + at) / 100)
    view = page.get_by_test_id("nms-scene").bounding_box()
    x, y = view["x"] + view["width"] / 2, view["y"] + view["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()  # on a box this moves it, and elsewhere it draws one
    for at in range(1, PER_TURN + 1):
        yield "Dragging a box", page.evaluate(BOX, [x + 10 * at, y + 10 * at])
    page.mouse.up()
    page.keyboard.press("Control+z")
    page.evaluate("painted(caughtUp)")
    for title in ("Soft", "Matrix", "Greedy"):
        yield "Switching method", page.evaluate(SWITCH, title)


def measure(browser: Browser, folder: Path, count: int) -> Iterator[Row]:
    path, ours, theirs = scene_file(folder, count), defaultdict(list), defaultdict(list)
    with ExitStack() as stack:
        servers = [(Server(folder / "ours.log", "--candidates", path), FIRST_PAINT, ours)]
        if count <= MOST_FOR_PEER:
            command = (sys.executable, "-m", "benchmarks.support.plotly_player")
            peer = Server(folder / "peer.log", path, command=command)
            servers.append((peer, PEER_FIRST_PAINT, theirs))
        pages = []
        for server, ready, _ in servers:
            stack.callback(server.start().stop)
            pages.append(visit(browser, server, ready)[0])  # this one waits for the imports
            stack.callback(pages[-1].close)
        for turn in range(TURNS):
            for work, seconds in one_turn(pages[0], turn):
                ours[work].append(seconds)
            for page in pages[1:]:
                theirs["step"] += [page.evaluate(PEER_STEP) for _ in range(PER_TURN)]
        for server, ready, times in servers * 3:
            page, seconds = visit(browser, server, ready)
            times["First paint"].append(seconds)
            page.close()
    goals = {"One step": 12, "Dragging a box": 7}
    if count == 300:
        goals |= {"Dragging a threshold": 6, "Dragging a box": 14}
    for work, times in ours.items():
        against = theirs[work if work == "First paint" else "step"]
        peer_time = {PEER: statistics.median(against)} if against else {}
        yield Row(
            f"{work}, {count:,} boxes",
            {US: statistics.median(times), **peer_time},
            goals.get(work, 2),
        )


def main() -> None:
    for job in rehearsal.jobs().values():  # so that no server is compiling while it is timed
        job()
    counts = [int(count) for count in sys.argv[1:]] or [30, 300, 5_000]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        report(row for count in counts for row in measure(browser, Path(folder), count))


if __name__ == "__main__":
    main()
