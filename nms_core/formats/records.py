"""A JSON list of flat records, as pandas writes a table (and so YOLOv5's results)."""

from typing import Any

from nms_core.formats.common import columns, jsonfile, table
from nms_core.formats.common.part import Part
from nms_core.formats.common.source import Format, Source


def _recognises(source: Source) -> bool:
    return jsonfile.is_list(source) and columns.looks_like_header(sorted(jsonfile.keys(source)))


def _read(source: Source) -> list[Part]:
    records = jsonfile.decode(source, list[dict[str, Any]])
    header = list(dict.fromkeys(key for record in records for key in record))
    layout = columns.from_header(header, source.name)

    key_of = {role: header[at] for role, at in layout.roles.items()}
    layout.roles = {role: at for at, role in enumerate(key_of)}

    def where(row: int, role: str) -> str:
        return jsonfile.place(source, row, key_of.get(role, "")) if row >= 0 else source.name

    rows = (["" if r.get(key) is None else str(r[key]) for key in key_of.values()] for r in records)
    return [table.to_part(source, table.collect(rows, layout, where), layout, where)]


FORMAT = Format("JSON records", _recognises, _read)
