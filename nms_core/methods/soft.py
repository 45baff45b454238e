"""Soft-NMS: a sentinel lowers the scores of the boxes that overlap it.

The paper searches all remaining boxes for the best current score, then multiplies every other
score by a weight. Here a priority queue does the searching, and only the boxes whose weight is not
1 are visited.
"""

import math
from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.log import Kind, log_decay, log_drop, log_keep, log_suppress
from nms_core.engine.method import About, Method, Values
from nms_core.engine.narration import NAMED, Decisions, Record, Stage, Step, only, unpack
from nms_core.engine.priority_queue import (
    any_waiting,
    fill,
    lower_score,
    pop_best,
    queue_for,
    withdraw,
)
from nms_core.engine.setting import SIGMA, decay_kernel, iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    groups,
    index_for,
    unmoved,
)
from nms_core.geometry.index import find_overlaps, hit_at, load_group, take_out
from nms_core.model import wording
from nms_core.model.checks import Floats

KERNELS = ("gaussian", "linear", "hard")
GAUSSIAN, LINEAR, HARD = range(3)


@inner
def _weight(overlap: float, curve: float, threshold: float, sigma: float) -> float:
    if curve == GAUSSIAN:
        return math.exp(-overlap * overlap / sigma)
    if overlap <= threshold:
        return 1.0
    return 1.0 - overlap if curve == LINEAR else 0.0


@kernel
def soft(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    curve, threshold, sigma, least_score = parameters
    scores, kept = candidates.scores.copy(), np.zeros(len(candidates.scores), np.bool_)
    remaining, queue = index_for(candidates), queue_for(candidates)
    for group in groups(candidates):
        fill(queue, candidates, load_group(remaining, group))
        while any_waiting(queue):
            sentinel = pop_best(queue)  # by current score
            kept[sentinel] = True
            take_out(remaining, sentinel)
            log_keep(candidates, sentinel, scores[sentinel])
            for hit in find_overlaps(remaining, sentinel, 0.0 if curve == GAUSSIAN else threshold):
                box, overlap = hit_at(remaining, hit)
                weight = _weight(overlap, curve, threshold, sigma)
                scores[box] = score = scores[box] * weight
                if weight == 0:
                    log_suppress(candidates, box, sentinel, overlap)
                else:
                    log_decay(candidates, box, sentinel, overlap, weight, score)
                    if score >= least_score:
                        lower_score(queue, box, score)
                        continue
                    log_drop(candidates, box, sentinel, overlap)
                withdraw(queue, box)
                take_out(remaining, box)
    return unmoved(candidates, kept, scores)


def parameters(values: Values) -> list[float]:
    curve = KERNELS.index(values["kernel"])
    return [curve, values["iou_threshold"], values["sigma"], values["score_threshold"] or 0]


@kernel
def _weights(overlaps: Floats, parameters: Floats) -> Floats:
    curve, threshold, sigma, _ = parameters
    result = np.empty(len(overlaps))
    for at in range(len(overlaps)):
        result[at] = _weight(overlaps[at], curve, threshold, sigma)
    return result


def weights(overlaps: Floats, values: Values) -> Floats:
    return _weights(np.array(overlaps, float), np.array(parameters(values)))


PSEUDOCODE = (
    "while boxes remain:",
    "  sentinel ← best current score; keep it",
    "  each other score ← score × weight(IoU)",
    "  drop scores under the score threshold",
    "return the kept boxes",
)
START = Stage("Start", (0,), order="input")
SENTINEL = Stage("Sentinel", (1, 2), order="current", axis="row")
SENTINEL_AND_DROPS = Stage("Sentinel", (1, 2, 3), order="current", axis="row")


def _tell(record: Record, sentinel: int, decisions: Decisions, overtaken: int) -> str:
    number = wording.number
    now, before = number(decisions["score"][0]), number(record.scores[sentinel])
    score = now if now == before else f"{now} (was {before})"
    parts = [f"Sentinel {record.name(sentinel)}, {score}."]
    if overtaken != sentinel:
        parts.append(f"It has overtaken {record.name(overtaken)}.")
    decays = only(decisions, Kind.DECAY)
    for decay in unpack(decays[: NAMED - 1]):
        factors = decay.score / decay.weight, decay.weight
        old, weight, new = wording.product(factors, decay.score, record.values["score_threshold"])
        parts.append(
            f"{record.name(decay.box)} overlaps it by {number(decay.overlap)}:"
            f" {old} × {weight} = {new}."
        )
    if (more := len(decays) - NAMED + 1) > 0:
        parts.append(f"{more:,} more {wording.agree(more, 'score decays', 'scores decay')}.")
    if len(zeroed := only(decisions, Kind.SUPPRESS)):
        verb = wording.agree(len(zeroed), "gets weight 0 and is", "get weight 0 and are")
        above = record.values["kernel"] == "hard"
        parts.append(
            record.removals(zeroed) if above else f"{record.names(zeroed['box'])} {verb} removed."
        )
    if len(dropped := only(decisions, Kind.DROP)):
        parts.append(record.drops(dropped))
    if len(decisions) == 1:
        parts.append("It changes no score.")
    return " ".join(parts)


def narrate(record: Record) -> Iterator[Step]:
    yield Step(
        START,
        f"Soft-NMS does not sort its {record.count(len(record.ranked))} first: scores will change,"
        " so each round picks the best current score.",
    )
    done: set[int] = set()
    by_input_score = (entry for entry in record.ranked.tolist() if entry not in done)
    favourite = -1
    for sentinel, decisions in record.sentinel_turns():
        if favourite < 0 or favourite in done:
            favourite = next(by_input_score)
        sentence = _tell(record, sentinel, decisions, favourite)
        ended = decisions["box"][decisions["kind"] != Kind.DECAY.value].tolist()
        done.update(ended)
        yield Step(
            SENTINEL_AND_DROPS if len(ended) > 1 else SENTINEL, sentence, sentinel, decisions
        )


def formula(values: Values) -> str:
    if values["kernel"] == "gaussian":
        return f"weight = exp(−IoU² / {wording.setting(values['sigma'])})"
    above = "1 − IoU" if values["kernel"] == "linear" else "0"
    return f"weight = {above} if IoU > {wording.setting(values['iou_threshold'])}, else 1"


METHOD = Method(
    name="soft",
    title="Soft-NMS",
    core=True,
    about=About(
        idea="A sentinel lowers the scores of overlapping boxes instead of removing them.",
        latex=r"s_j \leftarrow s_j \, e^{-\mathrm{IoU}(M, b_j)^2 / \sigma}",
        cost="One round per surviving box, and most survive. The slowest of them all.",
        use_when="Objects really overlap, and ranking (AP) matters more than a clean picture.",
        source="Bodla et al. 2017",
        url="https://arxiv.org/abs/1704.04503",
        differences="The score threshold applies to every box, where the original tests only those"
        " that touch a sentinel. A weight of 0 always removes.",
    ),
    own_settings=(
        decay_kernel(*KERNELS),
        SIGMA,
        iou_threshold(0.3, only_with=("kernel", ("linear", "hard"))),
    ),
    kernel=soft,
    parameters=parameters,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=weights,
    default_score_threshold=0.001,
    rescales=True,
)
