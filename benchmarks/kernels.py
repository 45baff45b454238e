"""`suppress`, with its input checks, against its peers. Words after the command pick rows."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import nms_core as nms
from benchmarks.support import inputs, peers
from benchmarks.support.inputs import Input
from benchmarks.timing import US, Row, race, report
from nms_core import compiled


class Case(NamedTuple):
    work: str
    scenes: Callable[[], list[Input]]
    settings: dict[str, Any]
    peers: Mapping[str, Callable[[Input], peers.Ready]]
    goal: float = 2


def simulated(make: Callable[..., Input], count: int, most: int = 200) -> Callable[[], list[Input]]:
    rng = np.random.default_rng(count)
    return lambda: [make(rng, count) for _ in range(min(max(200_000 // count, 2), most))]


def greedy(
    work: str, scenes: Any, threshold: float = 0.5, goal: float = 2, among: Any = None
) -> Case:
    ready = {
        name: partial(peer, threshold=threshold) for name, peer in (among or peers.GREEDY).items()
    }
    return Case(f"greedy, {work}", scenes, {"iou_threshold": threshold}, ready, goal)


def cases() -> Iterator[Case]:
    for count, goal in ((1_000, 3), (10_000, 5), (100_000, 8)):
        yield greedy(f"{count:,} boxes", simulated(inputs.clusters, count), goal=goal)
    yield greedy("1,000,000 boxes", simulated(inputs.clusters, 10**6), among=peers.TREES)
    yield greedy("1,000 boxes, float64", simulated(inputs.as_float64, 1_000))
    yield greedy("10,000 boxes, threshold 0.1", simulated(inputs.clusters, 10_000), 0.1)
    yield greedy("10,000 boxes, threshold 0.8", simulated(inputs.clusters, 10_000), 0.8)
    yield greedy("10,000 boxes in one pile", simulated(inputs.pile, 10_000))
    yield greedy("10,000 tiny and huge boxes", simulated(inputs.mixed_sizes, 10_000))
    yield greedy("25,200 anchors on one image", simulated(inputs.anchors, 25_200))
    yield greedy("real candidates, 80 classes", inputs.real_candidates)
    for count, goal in ((100, 2), (1_000, 8), (10_000, 40)):
        scenes, opencv = simulated(inputs.whole_pixels, count), {"OpenCV": peers.opencv_soft}
        yield Case(f"soft, {count:,} boxes", scenes, {"method": "soft"}, opencv, goal)
    for method in ("fast", "matrix"):
        for count, goal in ((100, 2), (1_000, 10)):
            scenes = simulated(inputs.clusters, count)
            work = f"{method}, {count:,} boxes"
            yield Case(work, scenes, {"method": method}, peers.dense(method), goal)
    masks = simulated(inputs.ellipses, 500, most=4)
    yield Case("matrix, 500 masks", masks, {"method": "matrix"}, peers.dense("matrix"), 10)
    turned = {"box_format": "cxcywhr"}
    for count, goal in ((1_000, 3), (10_000, 4)):
        scenes = simulated(inputs.rotated, count, most=20)
        yield Case(f"rotated greedy, {count:,} boxes", scenes, turned, peers.ROTATED, goal)
    scenes, settings = (
        simulated(inputs.rotated, 1_000, most=20),
        {"method": "fast", "overlap": "probiou"},
    )
    yield Case("rotated fast on ProbIoU, 1,000 boxes", scenes, turned | settings, peers.PROBIOU)
    scenes = simulated(inputs.three_models, 1_000, most=20)
    settings = {"method": "wbf", "weights": peers.SOURCE_WEIGHTS}
    yield Case("fusion of three sources, 1,000 boxes", scenes, settings, peers.FUSION, 10)
    scenes = simulated(inputs.clusters, 1_000, most=20)
    yield Case("merging, 1,000 boxes", scenes, {"method": "nmm"}, peers.MERGING, 10)
    for method in nms.METHODS:
        if method != "greedy":
            scenes = simulated(inputs.clusters, 100_000)
            yield Case(f"{method}, 100,000 boxes", scenes, {"method": method}, {})


def agree(ours: nms.Result, theirs: np.ndarray) -> bool:
    """A peer gives the kept rows or, if it makes new boxes, those."""
    if theirs.ndim == 2:
        return theirs.shape == ours.boxes.shape and np.allclose(theirs, ours.boxes, atol=1e-5)
    # Peers that compute in float32 may differ on a pair that is right on the threshold.
    return len(np.setxor1d(ours.indices, theirs.astype(np.int64))) <= len(ours.indices) // 1000


def measure(case: Case, scenes: list[Input]) -> Row:
    ready: dict[str, list[peers.Ready]] = {
        US: [
            partial(
                nms.suppress, *scene[:3], masks=scene.masks, sources=scene.sources, **case.settings
            )
            for scene in scenes
        ]
    }
    ready |= {name: [prepare(scene) for scene in scenes] for name, prepare in case.peers.items()}
    ours = [call() for call in ready[US][:2]]
    for name in case.peers:
        for result, call in zip(ours, ready[name], strict=False):
            if not agree(result, np.asarray(call())):
                raise SystemExit(f"{name} keeps other boxes for {case.work}")
    contenders = {name: lambda at, calls=calls: calls[at]() for name, calls in ready.items()}
    return Row(case.work, race(contenders, range(len(scenes)), seconds=1.5), case.goal)


if __name__ == "__main__":
    if not peers.HAS_TORCH:
        print("torchvision is not installed, so it and PyTorch do not take part.", file=sys.stderr)
    if not (peers.PROBIOU and peers.FUSION and peers.MERGING):
        print("Ultralytics, ensemble-boxes and SAHI take part only if installed.", file=sys.stderr)
    chosen = (case for case in cases() if any(word in case.work for word in sys.argv[1:] or [""]))
    with compiled.mode("compiled"):  # or the first calls on 100 boxes would run plain
        report(measure(case, scenes) for case in chosen if (scenes := case.scenes()))
