"""MOTChallenge: frame, id, left, top, width, height, confidence or flag, and up to three more."""

from dataclasses import replace

import numpy as np

from nms_core.formats.common import cells
from nms_core.formats.common.columns import Layout
from nms_core.formats.common.parsed import Labels, Parsed, number_or_text
from nms_core.formats.common.rows import Rows, unnamed_opening
from nms_core.formats.common.source import Format, Source

_PEDESTRIAN = 1
_OWN_NAMES = ("det", "gt")


def _recognises(source: Source) -> bool:
    opening = None if source.columns else unnamed_opening(source)
    if not opening or opening.header or not 7 <= opening.width <= 10:
        return False
    width = opening.width
    rows = [row[:width] for row in opening.rows if len(row) >= width]
    rows = [row for row in rows if all(map(cells.is_number, row))]
    if not rows or 2 * len(rows) < len(opening.rows):
        return False
    table = np.array([[cells.number(c, "," if "," in c else ".") for c in row] for row in rows])
    counts, rest = table[:, :2], table[:, 7:]
    if (counts % 1).any() or counts[:, 0].min() < 0 or table[:, 4:6].min() < 0:
        return False
    if source.stem.lower() in _OWN_NAMES or (counts[:, 1] == -1).all():
        return True
    # A tracker's output, or ground truth by another name. With fewer columns, or others at the
    # end, it could as well be an image, a class, a score and a box, or a rotated box's corners.
    if width == 9:
        return not (rest[:, 0] % 1).any() and bool(np.abs(table[:, [6, 8]]).max() <= 1)
    return width == 10 and bool((rest[:, 1:] == -1).all())


def _read(source: Source) -> list[Parsed]:
    opening = unnamed_opening(source)
    assert opening
    first = next(row for row in opening.rows if len(row) >= opening.width)
    roles = {"frame": 0, "score": 6}
    has_world_position = opening.width == 10 and number_or_text(first[-1]) != -1
    if opening.width > 7 and number_or_text(first[7]) != -1 and not has_world_position:
        roles["class"] = 7
    parsed = Rows(source, opening, Layout([2, 3, 4, 5], roles, opening.width, "xywh")).read()
    parsed.classes = parsed.classes or Labels(np.full(len(parsed.boxes), _PEDESTRIAN), {})
    parsed.normalised, parsed.reading = False, ""

    has_tracks, scores = number_or_text(first[1]) != -1, parsed.scores
    may_be_truth = has_tracks or source.stem.lower() == "gt"
    if may_be_truth and scores is not None and ((scores == 0) | (scores == 1)).all():
        parsed.ignored, parsed.scores = scores == 0, None
        parsed.reading = "rows that are flagged 0 as ignored objects"
        # A box on a distractor is forgiven although the distractor has a class of its own.
        counted = set(parsed.classes.labels[scores == 1].tolist()) or {_PEDESTRIAN}
        if len(counted) == 1:
            parsed.classes.labels[:] = counted.pop()
    sequence = source.folder.removesuffix("/det").removesuffix("/gt").rpartition("/")[2]
    parsed.scope = sequence if source.stem.lower() in _OWN_NAMES else source.stem
    parsed.images = [replace(image, group=parsed.scope or None) for image in parsed.images]
    return [parsed]


FORMAT = Format("MOTChallenge", _recognises, _read)
