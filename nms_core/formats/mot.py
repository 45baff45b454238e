"""MOTChallenge: frame, id, left, top, width, height, confidence or flag, and up to three more."""

from nms_core.formats.common import cells
from nms_core.formats.common.columns import BOX_ROLES, Layout
from nms_core.formats.common.files import split_name
from nms_core.formats.common.part import Classes, Part, number_or_text
from nms_core.formats.common.source import Format, Source
from nms_core.formats.delimited import Delimited, bare_rows

_PEDESTRIAN = 1


def _recognises(source: Source) -> bool:
    found = bare_rows(source)
    first = found.rows[0] if found else []
    if not (7 <= len(first) <= 10 and all(map(cells.is_number, first[:2]))):
        return False
    frame, track = map(number_or_text, first[:2])
    is_counted = isinstance(frame, int) and isinstance(track, int) and frame >= 0
    # Seven numbers may as well be an image, a class, a score and a box.
    return is_counted and (len(first) > 8 or track == -1 or source.stem.lower() in ("det", "gt"))


def _read(source: Source) -> list[Part]:
    found = bare_rows(source)
    assert found
    rows, separator, skipped = found
    roles = {"image": 0, **dict(zip(BOX_ROLES, range(2, 6), strict=True)), "score": 6}
    if len(rows[0]) in (8, 9) and number_or_text(rows[0][7]) != -1:
        roles["class"] = 7
    part = Delimited(source, Layout(roles, len(rows[0]), "xywh"), separator, skipped).read()
    assert part.image_of is not None
    part.classes = part.classes or Classes(0 * part.image_of + _PEDESTRIAN, {})
    part.normalised = False

    has_tracks = number_or_text(rows[0][1]) != -1
    if has_tracks and part.scores is not None and ((part.scores == 0) | (part.scores == 1)).all():
        part.crowd, part.scores = part.scores == 0, None
        if part.crowd.any():
            part.notices.append("Rows that MOTChallenge flags with 0 are held as crowd regions.")
    folder = split_name(source.name)[0]
    sequence = folder.removesuffix("/det").removesuffix("/gt")
    part.scope = sequence.rpartition("/")[2] if source.stem in ("det", "gt") else source.stem
    return [part]


FORMAT = Format("MOTChallenge", _recognises, _read)
