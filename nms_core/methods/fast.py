"""Fast NMS: a box goes if any better box overlaps it, even one that is itself removed.

The paper builds the IoU matrix, keeps its upper triangle, and takes each column's maximum. Here
the matrix is never built: each row offers its non-zero cells to the columns of the later boxes.
A column is complete by the time its own row comes, since only the rows above it count.
"""

from collections.abc import Iterator

from nms_core.compiled import kernel
from nms_core.engine.log import Kind, log_keep, log_peak, log_suppress, recording
from nms_core.engine.maxima import column_maxima, offer, origin
from nms_core.engine.method import About, Method, Values, cut_at_threshold, just_the_threshold
from nms_core.engine.narration import Record, Stage, Step, unpack
from nms_core.engine.setting import iou_threshold
from nms_core.engine.sorted_candidates import (
    KernelOutput,
    SortedCandidates,
    groups,
    index_for,
    unmoved,
)
from nms_core.engine.survival import not_above
from nms_core.geometry.index import find_overlaps, hit_at, load_group, take_out
from nms_core.model import wording
from nms_core.model.checks import Floats


@kernel
def fast(candidates: SortedCandidates, thresholds: Floats) -> KernelOutput:
    scores, later = candidates.scores, index_for(candidates)
    maxima = column_maxima(candidates, 0.0)
    # Unless it is to be shown, a column's maximum matters only between the thresholds.
    least, enough = (0.0, 1.0) if recording(candidates) else (thresholds[0], thresholds[-1])
    for group in groups(candidates):
        for row in load_group(later, group):  # by falling score, and removed or not
            take_out(later, row)
            by, maximum = origin(maxima, row)
            log_peak(candidates, row, by, maximum, 1.0)
            if maximum > thresholds[0]:
                log_suppress(candidates, row, by, maximum)
            else:
                log_keep(candidates, row, scores[row])
            for hit in find_overlaps(later, row, least):
                column, overlap = hit_at(later, hit)
                offer(maxima, row, column, overlap, overlap)
                if overlap > enough:
                    take_out(later, column)
    return unmoved(candidates, not_above(maxima.values, thresholds), scores)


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


def narrate(record: Record) -> Iterator[Step]:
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
    core=True,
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
    narrate=narrate,
    pseudocode=PSEUDOCODE,
    formula=formula,
    weights=cut_at_threshold,
    top_k_per_class=True,
    has_column_maxima=True,
    peak_name="column maximum",
)
