"""Forty visitors edit at once on one server, on loopback, while another keeps running sweeps.

Each visitor speaks the browser's side of Streamlit's WebSocket, so that forty browsers do not take
the server's processors. Stepping sends the server nothing, so the load is edits alone.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.timing import duration
from nms_core import rehearsal
from nms_core.evaluation import MATCHING_IOU
from tests.browser.server import Server

PAUSE = 2.0  # mean seconds between one visitor's edits
PATIENCE = 120  # seconds for any one reply
COCO = Path(__file__).resolve().parents[2] / "shared" / "coco"


class Fault(Exception):
    """The server showed an error, lost an edit or mixed up two visitors."""


class Visitor:
    def __init__(self, socket: ClientConnection, page: str, query: str) -> None:
        self._socket, self._page, self._query = socket, page, query
        self._cached: set[str] = set()
        self._player, self._fragment, self._edits = "", "", 0
        self.payload, self.matching_iou = b"{}", ""

    async def rerun(self, fragment: str = "", **widget: Any) -> float:
        """Run the page or a fragment, with one widget set. Gives the seconds that it took."""
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string = self._page, self._query
        state.cached_message_hashes.extend(self._cached)
        state.fragment_id = fragment
        if widget:
            state.widget_states.widgets.add(**widget)
        start = time.perf_counter()
        await self._socket.send(request.SerializeToString())
        async with asyncio.timeout(PATIENCE):
            while not self._finishes(ForwardMsg.FromString(await self._socket.recv(decode=False))):
                pass
        return time.perf_counter() - start

    def _finishes(self, reply: ForwardMsg) -> bool:
        element = reply.delta.new_element
        if reply.metadata.cacheable:
            self._cached.add(reply.hash)
        if element.HasField("exception") or element.alert.format == element.alert.ERROR:
            raise Fault(f"the page shows an error: {element}")
        if reply.HasField("page_info_changed"):
            self._query = reply.page_info_changed.query_string
        if element.bidi_component.component_name == "nms_ui_player":
            self._player, self._fragment = element.bidi_component.id, reply.delta.fragment_id
            self.payload = element.bidi_component.bytes
        if element.number_input.label == MATCHING_IOU.label:
            self.matching_iou = element.number_input.id
        ended = reply.HasField("script_finished")
        return ended and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN

    async def edit(self, **edit: Any) -> float:
        shown, self._edits = json.loads(self.payload)["payload"], self._edits + 1
        edit |= {"number": self._edits, "gesture": self._edits}
        have = list(shown["refs"].values())
        message = {"number": self._edits, "edits": [edit], "have": have}
        message |= {name: shown[name] for name in ("epoch", "life")}
        sent = json.dumps({"message": message})
        return await self.rerun(self._fragment, id=self._player, json_value=sent)


@asynccontextmanager
async def visit(server: Server, page: str = "", query: str = "") -> AsyncIterator[Visitor]:
    address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    async with connect(address, max_size=None, proxy=None, open_timeout=PATIENCE) as socket:
        yield Visitor(socket, page, query)


async def student(server: Server, number: int, edits: int, pause: float = PAUSE) -> list[float]:
    """Mark a box as their own, then keep moving it. The first time given is that of opening."""
    chance, mark = random.Random(number), f"student-{number}"
    await asyncio.sleep(chance.uniform(0, pause))
    async with visit(server, query="sample=horses") as visitor:
        times = [await visitor.rerun()]
        await visitor.edit(kind="class", row=0, name=mark)
        for _ in range(edits):
            await asyncio.sleep(chance.uniform(0, 2 * pause))
            left, top = chance.randrange(300), chance.randrange(200)
            box = [left, top, left + 150, top + 150]
            times.append(await visitor.edit(kind="move", row=0, box=box))
            parts = json.loads(visitor.payload)["payload"]["parts"].values()
            if not any(box in part.get("box", ()) for part in parts if isinstance(part, dict)):
                raise Fault(f"{mark} lost an edit")
            if (marks := set(re.findall(r"student-\d+", visitor.payload.decode()))) != {mark}:
                raise Fault(f"{mark} sees {marks}")
    return times


async def engineer(server: Server, sweeps: list[float]) -> None:
    """Keep changing the matching IoU on the Tune page, so that it sweeps every method afresh."""
    async with visit(server, "tune") as visitor:
        await visitor.rerun()
        while True:
            value = random.uniform(0.4, 0.6)
            sweeps.append(await visitor.rerun(id=visitor.matching_iou, double_value=value))


def megabytes(server: Server) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


async def memory_at_rest(server: Server) -> float:
    await asyncio.sleep(15)  # for sessions to expire, and the server to notice
    return megabytes(server)


async def lesson(server: Server, visitors: int, edits: int, sweeping: bool) -> dict[str, Any]:
    sweeps: list[float] = []
    peak = 0.0
    async with asyncio.TaskGroup() as group:
        sweeper = group.create_task(engineer(server, sweeps)) if sweeping else None
        students = [group.create_task(student(server, n, edits)) for n in range(visitors)]
        while not all(task.done() for task in students):
            peak = max(peak, megabytes(server))
            await asyncio.sleep(0.2)
        if sweeper:
            sweeper.cancel()
    return {
        "openings": [task.result()[0] for task in students],
        "edits": [taken for task in students for taken in task.result()[1:]],
        "sweeps": len(sweeps),
        "peak": peak,
    }


async def measure(server: Server, visitors: int, edits: int) -> None:
    await student(server, 0, 1, pause=0)
    async with visit(server, "tune") as first:  # so that no figure counts imports
        await first.rerun()
    print(f"Memory at rest: {await memory_at_rest(server):.0f} MB\n")
    print("| Visitors | Opening | Edit, median | Edit, 95% | Slowdown | Peak | After leaving |")
    print("|---|---|---|---|---|---|---|")
    alone = 0.0
    for count, sweeping in ((1, False), (visitors, False), (visitors, True), (visitors, True)):
        found = await lesson(server, count, edits, sweeping)
        median = statistics.median(found["edits"])
        alone = alone or median
        cells = (
            f"{count}, and one sweeping ({found['sweeps']} done)" if sweeping else str(count),
            duration(statistics.median(found["openings"])),
            duration(median),
            duration(statistics.quantiles(found["edits"], n=20, method="inclusive")[-1]),
            f"{median / alone:.1f}×",
            f"{found['peak']:.0f} MB",
            f"{await memory_at_rest(server):.0f} MB",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=40, choices=range(1, 101), metavar="N")
    parser.add_argument("--edits", type=int, default=12, choices=range(2, 101), metavar="N")
    arguments = parser.parse_args()
    for job in rehearsal.jobs().values():
        job()
    flags = ["--host", "127.0.0.1"]
    if COCO.is_dir():
        flags += [f"--candidates={COCO}/candidates.json", f"--truth={COCO}/ground_truth.json"]
    print(f"Sweeps are of the {'COCO' if COCO.is_dir() else 'bundled'} set.")
    short_wait = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "5"}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder, "server.log"), *flags, env=os.environ | short_wait).start()
        try:
            asyncio.run(measure(server, arguments.visitors, arguments.edits))
        finally:
            server.stop()
        if "Traceback" in server.output():
            sys.exit(server.output())
    print("\nNo error, no lost edit, and nobody saw another's boxes.")


if __name__ == "__main__":
    main()
