"""Exported figures, against the same panels made with Matplotlib's axes and animation writer."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from benchmarks.support.inputs import COCO
from benchmarks.timing import US, Row, race, report
from nms_core import samples, simulate
from nms_core.figures.export import render
from nms_core.figures.slides.step_view import StepView
from nms_core.methods import configure
from nms_core.model import Scene
from nms_core.paths import APP_ROOT
from nms_core.trace import Trace, record

FIRST_RELEASE = "009c964"


def plain_step(figure: Figure, trace: Trace, scene: Scene, index: int) -> None:
    """Less than a slide holds: no masks, labels, pseudocode or legend."""
    figure.clear()
    view = StepView(trace, index)
    photo, overlaps, weights, scores = figure.subplots(2, 2).flat
    photo.imshow(Image.open(io.BytesIO(scene.photo or b"")))
    for (x1, y1, x2, y2), fate in zip(view.state.boxes, view.state.fates, strict=True):
        photo.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, color=f"C{fate}"))
    names = [trace.name(entry) for entry in view.lines]
    for axes, values in ((overlaps, view.matrices.overlaps), (weights, view.matrices.weights)):
        axes.imshow(values, vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names)
        axes.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(values > 0):
            axes.text(column, row, f"{values[row, column]:.2f}", ha="center", size=6)
    scores.bar(names, view.state.scores[view.lines])
    figure.suptitle(view.step.sentence)


def plain(trace: Trace, scene: Scene, format: str, step: int) -> None:
    figure = Figure((40 / 3, 7.5))
    if format != "gif":
        plain_step(figure, trace, scene, step - 1)
        figure.savefig(io.BytesIO(), format=format, dpi=144)
        return
    writer = PillowWriter()
    with tempfile.TemporaryDirectory() as folder, writer.saving(figure, Path(folder, "a.gif"), 96):
        for index in range(len(trace.steps)):
            plain_step(figure, trace, scene, index)
            writer.grab_frame()


def measure(name: str, scene: Scene, method: str, format: str) -> Row:
    trace = record(scene.detections, configure(method))
    contenders: dict[str, Any] = {
        US: partial(render, trace, format, scene),
        "Matplotlib axes": partial(plain, trace, scene, format),
    }
    work = f"{format.upper()}, {name}, {method}"
    return Row(work, race(contenders, range(2, len(trace.steps))))


_GIF_PROGRAM = """\
import sys, time
from nms_core.data import Workspace
from nms_core.figures.export import render
from nms_core.methods import configure
from nms_core.trace import record

workspace = Workspace.from_paths(*sys.argv[1:])
scene = workspace.scene(workspace.opening_image)
trace = record(scene.detections, configure("greedy"))
render(trace, "png", scene)
start = time.perf_counter()
render(trace, "gif", scene)
print(time.perf_counter() - start)
"""


def long_gif() -> Row:
    """Against the first release, each in a process of its own."""
    files = [COCO / name for name in ("candidates.json", "ground_truth.json", "images")]

    def seconds(checkout: Path) -> float:
        command = [sys.executable, "-c", _GIF_PROGRAM, *files]
        return float(subprocess.check_output(command, cwd=checkout))

    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", APP_ROOT, folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", "--quiet", FIRST_RELEASE], check=True)
        turns = [(seconds(APP_ROOT), seconds(Path(folder))) for _ in range(3)]
    times = dict(zip((US, f"commit {FIRST_RELEASE}"), np.median(turns, axis=0), strict=True))
    return Row("GIF, 3,499 boxes, greedy, 100 frames", times, goal=3)


def main() -> None:
    horses, crowd = samples.load("horses"), simulate.crowd(250, duplicates=19)
    jobs = [
        *(("16 boxes", horses, "soft", format) for format in ("png", "svg", "pdf")),
        ("5,000 masks", crowd, "greedy", "png"),
        ("16 boxes", horses, "greedy", "gif"),
    ]
    report([*(measure(*job) for job in jobs), *([long_gif()] if COCO.is_dir() else [])])


if __name__ == "__main__":
    main()
