"""Run every kernel once on a small scene, so that it is compiled before anyone needs it.

`python -m nms_core.rehearsal` fills the cache on disk, as when building a container image.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nms_core import samples, simulate
from nms_core.data import Workspace
from nms_core.evaluation import sweep
from nms_core.evaluation.error_analysis import analyse_errors
from nms_core.evaluation.evaluator import Evaluator
from nms_core.lessons.course import load_course
from nms_core.methods import METHODS, configure
from nms_core.trace import record


def _explain(method: str) -> None:
    trace = record(samples.load(samples.OPENING).detections, configure(method))
    trace.cells(trace.pairs())
    trace.outcome(0)


def _sweep() -> None:
    labelled = Workspace.bundled().aligned
    assert labelled is not None
    sweep(labelled.candidates, labelled.truth, iou_threshold=[0.3, 0.5])
    analyse_errors(Evaluator(labelled.candidates, labelled.truth), configure(max_detections=3))


def _masks() -> None:
    crowd = simulate.crowd().detections
    assert crowd.masks is not None
    record(crowd, configure())


def jobs() -> dict[str, Callable[[], object]]:
    """What to run, the most urgent first. A method's job goes by the method's name."""
    return {name: partial(_explain, name) for name in METHODS} | {
        "sweep": _sweep,
        "lessons": load_course,
        "masks": _masks,
    }


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        if hasattr(os, "nice"):
            os.nice(5)
        for job in jobs().values():
            job()
