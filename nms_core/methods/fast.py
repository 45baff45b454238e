"""Fast NMS: a box goes if any better box overlaps it, even one that is itself removed."""

from collections.abc import Iterator

import numpy as np

from nms_core.compiled import kernel
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Record, Stage, Step, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    Kind,
    SortedCandidates,
    note,
    note_keep,
    note_suppress,
    recording,
    search_for,
)
from nms_core.geometry.search import find_overlaps, hide, hold_group
from nms_core.model import wording
from nms_core.model.checks import Floats


@kernel
def fast(lineup: SortedCandidates, thresholds: Floats) -> KernelOutput:
    search = search_for(lineup)
    peaks, peak_rows = np.zeros(len(lineup.rows)), np.full(len(lineup.rows), -1)
    # Unless it is to be shown, a column's maximum matters only between the thresholds.
    least, enough = (0.0, 1.0) if recording(lineup) else (thresholds[0], thresholds[-1])
    for group in range(len(lineup.starts) - 1):
        start, end = lineup.starts[group], lineup.starts[group + 1]
        hold_group(search, start, end)
        for row in range(start, end):
            hide(search, row)
            note(lineup, Kind.PEAK.value, row, peak_rows[row], peaks[row], 1.0, np.nan)
            if peaks[row] > thresholds[0]:
                note_suppress(lineup, row, peak_rows[row], peaks[row])
            else:
                note_keep(lineup, row, lineup.scores[row])
            for answer in range(find_overlaps(search, row, least)):
                column, overlap = search.found[answer], search.overlaps[answer]
                if overlap > peaks[column]:
                    peaks[column], peak_rows[column] = overlap, row
                    if overlap > enough:
                        hide(search, column)
    kept = np.empty((len(thresholds), len(peaks)), np.bool_)
    for level in range(len(thresholds)):
        for column in range(len(peaks)):
            kept[level, column] = peaks[column] <= thresholds[level]
    return KernelOutput(kept, lineup.scores, lineup.boxes[:0])


PSEUDOCODE = (
    "sort the boxes by falling score",
    "X ← IoU of each pair within a class",
    "clear X's diagonal and lower triangle",
    "for all columns at once:",
    "  keep it if its maximum ≤ threshold",
    "return the kept boxes",
)
SORT = Stage("Sort", (0,))
MATRIX = Stage("IoU matrix", (1,))
TRIANGLE = Stage("Upper triangle", (2,), region="class")
COLUMN = Stage("Column maximum", (3, 4), region="class", axis="column")


def story(record: Record) -> Iterator[Step]:
    yield record.sort_step(SORT)
    yield record.matrix_step(MATRIX)
    yield record.triangle_step(TRIANGLE)
    removed = set(record.of(Kind.SUPPRESS)["box"].tolist())
    for column, decisions in record.turns(record.decisions, "box", record.ranked):
        name, peak = record.name(column), unpack(decisions)[-1]
        if peak.by < 0:
            sentence = f"Column {name} is all zeros: no better box touches it, so {name} is kept."
        else:
            comparison = wording.against(peak.overlap, record.values["iou_threshold"])
            sentence = (
                f"Column {name}: its maximum is {comparison}, in row {record.name(peak.by)},"
                f" so {name} is {'removed' if column in removed else 'kept'}."
            )
            if column in removed and peak.by in removed:
                sentence += f" {record.name(peak.by)} is itself removed, but its row still counts."
        yield Step(COLUMN, sentence, column, decisions)


def formula(values: Values) -> str:
    return f"keep j if max over i < j of IoU[i, j] ≤ {wording.setting(values['iou_threshold'])}"


METHOD = Method(
    name="fast",
    title="Fast NMS",
    about=About(
        idea="A box goes if any better box overlaps it too much, even one that is itself removed.",
        latex=r"\text{keep } j \iff \max_{i<j} \mathrm{IoU}_{ij} \le t",
        cost="One matrix and its column maxima, with no loop: quick on a GPU.",
        use_when="NMS on a GPU is the bottleneck, and losing a few boxes in crowds is acceptable.",
        source="Bolya et al. 2019 (YOLACT)",
        url="https://arxiv.org/abs/1904.02689",
        differences="Nothing is capped by default. YOLACT lets 200 boxes per class in and 100 out.",
    ),
    own_settings=(iou_threshold(0.5),),
    kernel=fast,
    parameters=just_the_threshold,
    many_thresholds=True,
    story=story,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    top_k_per_class=True,
    peak_name="column maximum",
)
