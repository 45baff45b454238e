"""Soft-NMS: a sentinel lowers the scores of the boxes that overlap it."""

import math
from collections.abc import Iterator

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.method import About, Method, Values
from nms_core.engine.narration import NAMED, Decisions, Record, Stage, Step, only, unpack
from nms_core.engine.priority_queue import enter, lower, new_tournament, take_best, withdraw
from nms_core.engine.setting import SIGMA, decay_kernel, iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    note_suppress,
    search_for,
)
from nms_core.geometry.search import find_overlaps, hide, hold_group
from nms_core.model import wording
from nms_core.model.checks import Floats

KERNELS = ("gaussian", "linear", "hard")
GAUSSIAN, LINEAR, HARD = range(3)
Curve = tuple[int, float, float]  # kernel, IoU threshold, sigma


def parameters(values: Values) -> list[float]:
    shape = KERNELS.index(values["kernel"])
    return [shape, values["iou_threshold"], values["sigma"], values["score_threshold"] or 0]


@inner
def _curve(parameters: Floats) -> Curve:
    return int(parameters[0]), parameters[1], parameters[2]


@inner
def _weight(overlap: float, curve: Curve) -> float:
    shape, threshold, sigma = curve
    if shape == GAUSSIAN:
        return math.exp(-overlap * overlap / sigma)
    if overlap <= threshold:
        return 1.0
    return 1.0 - overlap if shape == LINEAR else 0.0


@kernel
def soft(lineup: SortedCandidates, parameters: Floats) -> KernelOutput:
    curve, least = _curve(parameters), parameters[3]
    search = search_for(lineup)
    scores, kept = lineup.scores.copy(), np.zeros(len(lineup.scores), np.bool_)
    remaining = new_tournament(len(search.found), len(scores))
    above = 0.0 if curve[0] == GAUSSIAN else curve[1]
    for group in range(len(lineup.starts) - 1):
        start, end = lineup.starts[group], lineup.starts[group + 1]
        hold_group(search, start, end)
        first_leaf = enter(remaining, scores, lineup.entries, start, end)
        while True:
            sentinel = take_best(remaining, first_leaf)
            if sentinel < 0:
                break
            kept[sentinel] = True
            hide(search, sentinel)
            note_keep(lineup, sentinel, scores[sentinel])
            for answer in range(find_overlaps(search, sentinel, above)):
                box, overlap = search.found[answer], search.overlaps[answer]
                weight = _weight(overlap, curve)
                scores[box] = score = scores[box] * weight
                if weight == 0:
                    note_suppress(lineup, box, sentinel, overlap)
                else:
                    note(lineup, Kind.DECAY.value, box, sentinel, overlap, weight, score)
                    if score >= least:
                        lower(remaining, box, score)
                        continue
                    note(lineup, Kind.DROP.value, box, sentinel, overlap, np.nan, np.nan)
                withdraw(remaining, box)
                hide(search, box)
    return KernelOutput(kept, scores, lineup.boxes[:0])


@kernel
def _weights(overlaps: Floats, parameters: Floats) -> Floats:
    result = np.empty(len(overlaps))
    for at in range(len(overlaps)):
        result[at] = _weight(overlaps[at], _curve(parameters))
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
    parts = [f"Sentinel {record.name(sentinel)}, {now}{f' (was {before})' * (now != before)}."]
    if overtaken != sentinel:
        parts.append(f"It has overtaken {record.name(overtaken)}.")
    decays = only(decisions, Kind.DECAY)
    for decay in unpack(decays[: NAMED - 1]):
        product = f"{number(decay.score / decay.weight)} × {number(decay.weight)}"
        parts.append(
            f"{record.name(decay.box)} overlaps it by {number(decay.overlap)}:"
            f" {product} = {number(decay.score)}."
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


def story(record: Record) -> Iterator[Step]:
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
    about=About(
        idea="A sentinel lowers the scores of overlapping boxes instead of removing them.",
        latex=r"s_j \leftarrow s_j \, e^{-\mathrm{IoU}(M, b_j)^2 / \sigma}",
        cost="One round per surviving box, and most survive. The slowest of the family.",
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
    story=story,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=weights,
    default_score_threshold=0.001,
    rescales=True,
)
