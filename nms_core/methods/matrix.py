"""Matrix NMS: every score decays at once, less so where the cause is itself a duplicate."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nms_core.compiled import inner, kernel
from nms_core.engine.method import About, Method, Values
from nms_core.engine.narration import NAMED, Record, Stage, Step, unpack
from nms_core.engine.setting import SIGMA, decay_kernel
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    recording,
    search_for,
)
from nms_core.geometry.search import find_overlaps, hide, hold_group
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
def _factor(harm: float, gaussian: bool, sigma: float) -> float:
    return math.exp(-harm / sigma) if gaussian else 0.0 - harm


def parameters(values: Values) -> list[float]:
    return [values["kernel"] == "gaussian", values["sigma"], values["score_threshold"] or 0]


@kernel
def matrix(lineup: SortedCandidates, parameters: Floats) -> KernelOutput:
    """Goes down the rows, because a row's compensation depends only on the rows above it."""
    gaussian, sigma, least = parameters[0] != 0, parameters[1], parameters[2]
    search = search_for(lineup)
    count, harmless = len(lineup.rows), _harm(0.0, 0.0, gaussian)
    scores, kept = np.empty(count), np.empty(count, np.bool_)
    compensation, harm = np.zeros(count), np.full(count, harmless)
    noted = count if recording(lineup) else 0
    covered_by, harmed_by, harmed_at = np.full(noted, -1), np.full(noted, -1), np.zeros(noted)
    for group in range(len(lineup.starts) - 1):
        start, end = lineup.starts[group], lineup.starts[group + 1]
        hold_group(search, start, end)
        for row in range(start, end):
            hide(search, row)
            decay, covered = _factor(harm[row], gaussian, sigma), compensation[row]
            scores[row] = lineup.scores[row] * decay
            kept[row] = scores[row] >= least
            if noted:
                blank = _factor(_harm(0.0, covered, gaussian), gaussian, sigma)
                note(lineup, Kind.PEAK.value, row, covered_by[row], covered, blank, np.nan)
                by, overlap = harmed_by[row], harmed_at[row]
                if by >= 0:
                    note(lineup, Kind.DECAY.value, row, by, overlap, decay, scores[row])
                if kept[row]:
                    note_keep(lineup, row, scores[row])
                else:
                    note(lineup, Kind.DROP.value, row, by, overlap, np.nan, np.nan)
            for answer in range(find_overlaps(search, row, 0.0)):
                column, overlap = np.uint64(search.found[answer]), search.overlaps[answer]
                offered = _harm(overlap, covered, gaussian)
                if noted and overlap > compensation[column]:
                    covered_by[column] = row
                if noted and offered > harm[column]:
                    harmed_by[column], harmed_at[column] = row, overlap
                compensation[column] = max(compensation[column], overlap)
                harm[column] = offered if offered > harm[column] else harm[column]
    return KernelOutput(kept, scores, lineup.boxes[:0])


@kernel
def _factors(overlaps: Floats, compensation: Floats, gaussian: bool, sigma: float) -> Floats:
    cells = np.empty(len(overlaps))
    for at in range(len(cells)):
        cells[at] = _factor(_harm(overlaps[at], compensation[at], gaussian), gaussian, sigma)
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


def story(record: Record) -> Iterator[Step]:
    yield from _matrix_steps(record)
    number, peaks, decays = wording.number, record.of(Kind.PEAK), record.of(Kind.DECAY)
    compensation = dict(zip(peaks["box"].tolist(), peaks["overlap"].tolist(), strict=True))
    for column, decisions in record.turns(decays, "box", record.ranked):
        name, score = record.name(column), number(record.scores[column])
        sentence = f"Column {name}: no cell is under 1, so {name} stays at {score}."
        for decay in unpack(decisions):
            sentence = (
                f"Column {name}: its minimum is in row {record.name(decay.by)},"
                f" f({number(decay.overlap)}) / f({number(compensation[decay.by])})"
                f" = {number(decay.weight)}. So {name} becomes {score} × {number(decay.weight)}"
                f" = {number(decay.score)}."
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
    about=About(
        idea="Every score decays at once, less so where the box to blame is itself a duplicate.",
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
    kernel=matrix,
    parameters=parameters,
    story=story,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=weights,
    default_score_threshold=0.05,
    rescales=True,
    peak_name="compensation",
    factors=factors,
)
