"""A student's marks as a file. Their browser keeps the first result of each exercise."""

import csv
import io
from collections.abc import Sequence
from urllib.parse import urlencode

import msgspec

from nms_core.formats.common.cells import safe_cell
from nms_core.learn.place import Place
from nms_core.learn.practice import Result


class Mark(msgspec.Struct):
    student: str
    lesson: str
    part: int
    exercise: int
    result: Result
    time: str
    address: str = ""  # if it is not in a lesson


def marks_csv(marks: Sequence[Mark]) -> str:
    """Each row ends with the address of that very exercise."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(Mark.__struct_fields__)
    for mark in marks:
        place = Place(mark.lesson, mark.part, mark.exercise, mark.student)
        *cells, address = msgspec.structs.astuple(mark)
        cells.append(address or f"learn?{urlencode(place.query())}")
        writer.writerow([safe_cell(str(cell)) for cell in cells])
    return "\ufeff" + file.getvalue()  # so that a spreadsheet reads a name's accents as UTF-8
