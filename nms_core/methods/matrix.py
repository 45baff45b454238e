"""Matrix NMS: every score decays at once, less so where the cause is itself a duplicate.

The paper takes the upper triangle of IoU. A box's compensation is its column's maximum, a cell's
decay is f(IoU) / f(its row's compensation), and a score is multiplied by its column's least decay.
Here the matrix is never built: each row offers its non-zero cells to the columns of the later
boxes. A column is complete by the time its own row comes, since only the rows above it count.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nms_core.compiled import exp, inner, kernel
from nms_core.engine.log import Kind, log_decay, log_drop, log_keep, log_peak, recording
from nms_core.engine.maxima import column_maxima, offer, origin
from nms_core.engine.method import About, Method, Values
from nms_core.engine.narration import NAMED, Record, Stage, Step, unpack
from nms_core.engine.setting import SIGMA, Setting, decay_kernel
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


@inner
def _harm(overlap: float, compensation: float, gaussian: bool) -> float:
    """Rises as f(overlap) / f(compensation) falls, and spares an exp for each pair.

    Where f(compensation) is 0 the row offers no factor: NaN, which wins no comparison.
    """
    if gaussian:
        return overlap * overlap - compensation * compensation
    return (overlap - 1) / (1 - compensation) if compensation < 1 else np.nan


@inner
def _decay(harm: float, gaussian: bool, sigma: float) -> float:
    return exp(-harm / sigma) if gaussian else 0.0 - harm


@kernel
def matrix(candidates: SortedCandidates, parameters: Floats) -> KernelOutput:
    gaussian, compensates = parameters[0] != 0, parameters[1] != 0
    sigma, least_score = parameters[2], parameters[3]
    scores, later = candidates.scores.copy(), index_for(candidates)
    compensations = column_maxima(candidates, 0.0)
    harms = column_maxima(candidates, _harm(0.0, 0.0, gaussian))
    for group in groups(candidates):
        for row in load_group(later, group):  # by falling score
            take_out(later, row)
            compensation, decay = (
                compensations.values[row],
                _decay(harms.values[row], gaussian, sigma),
            )
            scores[row] *= decay
            for hit in find_overlaps(later, row, 0.0):
                column, overlap = hit_at(later, hit)
                offer(harms, row, column, _harm(overlap, compensation, gaussian), overlap)
                if compensates:
                    offer(compensations, row, column, overlap, overlap)
            if recording(candidates):
                blank = _decay(_harm(0.0, compensation, gaussian), gaussian, sigma)
                log_peak(candidates, row, origin(compensations, row)[0], compensation, blank)
                by, overlap = origin(harms, row)
                if by >= 0:
                    log_decay(candidates, row, by, overlap, decay, scores[row])
                if scores[row] >= least_score:
                    log_keep(candidates, row, scores[row])
                else:
                    log_drop(candidates, row, by, overlap)
    return unmoved(candidates, scores >= least_score, scores)


def parameters(values: Values) -> list[float]:
    gaussian, least_score = values["kernel"] == "gaussian", values["score_threshold"] or 0
    return [gaussian, values["compensate"], values["sigma"], least_score]


@kernel
def _factors(overlaps: Floats, compensation: Floats, gaussian: bool, sigma: float) -> Floats:
    cells = np.empty(len(overlaps))
    for at in range(len(cells)):
        cells[at] = _decay(_harm(overlaps[at], compensation[at], gaussian), gaussian, sigma)
    return cells


def factors(overlaps: Floats, compensation: Floats, values: Values) -> Floats:
    overlaps, compensation = np.array(overlaps, float), np.array(compensation, float)
    return _factors(overlaps, compensation, values["kernel"] == "gaussian", values["sigma"])


def weights(overlaps: Floats, values: Values) -> Floats:
    return factors(overlaps, np.zeros(len(overlaps)), values)


PSEUDOCODE = (
    "sort by score; X ← IoU of each pair",
    "keep X's upper triangle, within a class",
    "comp[i] ← maximum of column i",
    "decay[i, j] ← f(X[i, j]) / f(comp[i])",
    "score[j] ← score[j] × column j's minimum",
    "drop scores under the score threshold",
    "return the kept boxes",
)
SORT = Stage("Sort", (0,))
MATRIX = Stage("IoU matrix", (0,))
TRIANGLE = Stage("Upper triangle", (1,), region="upper")
CLASSES = Stage("Class mask", (1,), region="class")
COMPENSATION = Stage("Compensation", (2,), region="class")
BROADCAST = Stage("Compensation by row", (2, 3), region="class", peaks_by_row=True)
DECAY = replace(BROADCAST, title="Decay matrix", lines=(3,), fills_decay=True)
COLUMN = replace(BROADCAST, title="Column minimum", lines=(4,), axis="column")
SCORES = replace(BROADCAST, title="New scores", lines=(4,), order="current")
FLOOR = replace(SCORES, title="Score threshold", lines=(5,))


def _matrix_steps(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    yield record.matrix_step(MATRIX)
    yield record.triangle_step(TRIANGLE)
    if record.mixes_classes:
        yield Step(CLASSES, "Zero the pairs of different classes: they cannot decay each other.")
    else:
        reason = "all are of one class" if record.values["class_aware"] else "classes are ignored"
        yield Step(CLASSES, f"Pairs of different classes would be zeroed here, but {reason}.")
    peaks = record.of(Kind.PEAK)
    if not record.values["compensate"]:
        yield Step(COMPENSATION, "Compensation is off, so every box's is taken as 0.", None, peaks)
        yield Step(BROADCAST, "So 0 goes beside every row, and each is divided by f(0) = 1.")
        yield Step(DECAY, "Each cell is just f(IoU). Even a duplicate decays others in full.")
        return
    covering = "A box's compensation is its column's maximum: how far a better box covers it."
    turning = (
        "Turn that row of maxima into a column: the compensation found in column i applies along"
        " row i, where box i does the decaying."
    )
    for peak in unpack(peaks[np.argsort(-peaks["overlap"])[:1]]):
        if peak.by >= 0:
            name, amount = record.name(peak.box), wording.number(peak.overlap)
            covering += f" The largest is {name}'s, {amount}, from {record.name(peak.by)}."
            turning += f" So {amount} goes beside row {name}."
    yield Step(COMPENSATION, covering, decisions=peaks)
    yield Step(BROADCAST, turning)
    yield Step(
        DECAY,
        "Each cell is f(IoU) divided by f(its row's compensation). A box that is itself well"
        " covered is probably a duplicate, so its row decays others less, or not at all.",
    )


def narrate(record: Record) -> Iterator[Step]:
    yield from _matrix_steps(record)
    number, peaks, decays = wording.number, record.of(Kind.PEAK), record.of(Kind.DECAY)
    floor = record.values["score_threshold"]
    compensation = dict(zip(peaks["box"].tolist(), peaks["overlap"].tolist(), strict=True))
    for column, decisions in record.turns(decays, "box", record.ranked):
        name, score = record.name(column), number(record.scores[column])
        sentence = f"Column {name}: no cell is under 1, so {name} stays at {score}."
        for decay in unpack(decisions):
            factors = record.scores[column], decay.weight
            old, weight, new = wording.product(factors, decay.score, floor)
            sentence = (
                f"Column {name}: its minimum is in row {record.name(decay.by)},"
                f" f({number(decay.overlap)}) / f({number(compensation[decay.by])})"
                f" = {number(decay.weight)}. So {name} becomes {old} × {weight} = {new}."
            )
        yield Step(COLUMN, sentence, column, decisions)
    best = unpack(decays[np.argsort(-decays["score"], kind="stable")[:NAMED]])
    changed = [f"{record.name(decay.box)} {number(decay.score)}" for decay in best]
    summary = f"Decayed: {wording.listed(changed, len(decays))}." if best else "None has changed."
    yield Step(SCORES, f"Rank the boxes by their new scores. {summary}")
    dropped = record.of(Kind.DROP)
    sentence = (
        record.drops(dropped) if len(dropped) else "No score falls under the score threshold."
    )
    yield Step(FLOOR, sentence, decisions=record.of(Kind.KEEP, Kind.DROP))


def formula(values: Values) -> str:
    if values["kernel"] == "linear":
        return "f(x) = 1 − x"
    sigma = values["sigma"]
    return f"f(x) = exp(−x² / {wording.setting(sigma)}); SOLO's sigma is {1 / sigma:.3g}"


METHOD = Method(
    name="matrix",
    title="Matrix NMS",
    core=True,
    about=About(
        idea="Every score decays at once, less so where the cause is itself a duplicate.",
        latex=r"s_j \leftarrow s_j \min_{i<j}"
        r" \frac{f(\mathrm{IoU}_{ij})}{f(\max_{k<i} \mathrm{IoU}_{ki})}",
        cost="A few matrix operations, with no loop: quick on a GPU, even for masks.",
        use_when="Instance masks on a GPU, where Soft-NMS would be too slow.",
        source="Wang et al. 2020 (SOLOv2)",
        url="https://arxiv.org/abs/2003.10152",
        differences="Sigma divides, as in the paper; SOLO's code multiplies, so its 2.0 is our 0.5."
        " A row whose f(compensation) is 0 offers no factor, where the original gives NaN."
        " Nothing is capped by default; SOLOv2 lets 500 masks in and 100 out.",
    ),
    own_settings=(
        decay_kernel("gaussian", "linear"),
        replace(SIGMA, help=f"{SIGMA.help} SOLO's code takes 1 / sigma: its 2.0 is 0.5 here."),
    ),
    other_settings=(
        Setting(
            "compensate",
            "Compensation",
            "On, as in the paper: a box that is itself covered decays others less. Off: in full.",
            bool,
            True,
            choices=(True, False),
            rare=True,
        ),
    ),
    kernel=matrix,
    parameters=parameters,
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=weights,
    default_score_threshold=0.05,
    rescales=True,
    has_column_maxima=True,
    peak_name="compensation",
    factors=factors,
)
