"""Run every kernel once, so that it is compiled before a large input needs it.

`python -m nms_core.rehearsal` fills the cache on disk, as when building a container image.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import nms_core as nms
from nms_core import compiled, samples, simulate
from nms_core.evaluation.error_analysis import analyse_errors
from nms_core.evaluation.evaluator import Evaluator
from nms_core.methods import METHODS, configure, run
from nms_core.model.corners import corners_of_upright
from nms_core.trace import record


def _explain(method: str) -> None:
    detections = samples.load(samples.OPENING).detections
    run(detections, configure(method))
    trace = record(detections, configure(method))
    trace.decay(trace.pairs())
    trace.overlaps_with(0, trace.ranked)


def _tune() -> None:
    paths = samples.LABELLED_SET.candidates, samples.LABELLED_SET.truth
    candidates, truth = map(nms.read, paths)
    nms.sweep(candidates, truth, iou_threshold=[0.3, 0.5])
    nms.tune(candidates, truth, method="greedy")
    analyse_errors(Evaluator(candidates, truth), configure(max_detections=3))


def _shapes() -> None:
    crowd = simulate.crowd().detections
    record(crowd, configure())
    nms.suppress(crowd.boxes, crowd.scores)
    nms.suppress(corners_of_upright(crowd.boxes), crowd.scores)


def _compiled(job: Callable[[], None]) -> None:
    with compiled.mode("compiled"):
        job()


def jobs() -> dict[str, Callable[[], None]]:
    """What to run, the most urgent first. A method's job goes by the method's name."""
    every: dict[str, Callable[[], None]] = {name: partial(_explain, name) for name in METHODS}
    every = {"greedy": every["greedy"], "sweep": _tune} | every | {"shapes": _shapes}
    return {name: partial(_compiled, job) for name, job in every.items()}


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        if hasattr(os, "nice"):
            os.nice(10)
        for job in jobs().values():
            job()
