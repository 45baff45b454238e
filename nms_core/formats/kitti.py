"""KITTI: a class, three numbers, the box, seven numbers of 3D pose, and any score.

Its tracking sets put a frame and a track id first.
"""

import re

from nms_core.formats.common.columns import Layout
from nms_core.formats.common.parsed import Parsed, rows_of_class
from nms_core.formats.common.rows import Rows, unnamed_opening
from nms_core.formats.common.source import Format, Source

_ROW = re.compile(r"\s*(\d+ -?\d+ )?[A-Za-z][\w-]*(?:[ \t]+-?[\d.]+(?:e[-+]?\d+)?){14}( \S+)?\s*")


def _first_row(source: Source) -> re.Match[str] | None:
    return _ROW.fullmatch(next(filter(str.strip, source.first_lines), ""))


def _read(source: Source) -> list[Parsed]:
    opening, first = unnamed_opening(source), _first_row(source)
    assert opening and first
    start = 2 if first[1] else 0
    roles = {"class": start} | ({"frame": 0} if first[1] else {})
    roles |= {"score": start + 15} if first[2] else {}
    box = [start + 4 + side for side in range(4)]
    layout = Layout(box, roles, start + 15 + bool(first[2]), "xyxy")
    parsed = Rows(source, opening, layout).read()
    parsed.normalised, parsed.reading = False, ""
    # In these regions no box of any class counts.
    parsed.crowd = parsed.ignored = rows_of_class(parsed.classes, "DontCare")
    return [parsed]


FORMAT = Format("KITTI", lambda source: not source.columns and bool(_first_row(source)), _read)
