"""A JSON list of records, as pandas writes a table and Hugging Face's pipelines their boxes."""

import re
from dataclasses import replace
from typing import Any

from nms_core.formats.common import columns, doubts, jsonfile, table
from nms_core.formats.common.parsed import Parsed
from nms_core.formats.common.questions import PREVIEW_ROWS, TablePreview, UnclearReading
from nms_core.formats.common.source import Format, Source

Record = dict[str, Any]


def _recognises(source: Source) -> bool:
    keys = sorted(jsonfile.keys(source)) if jsonfile.is_list(source) else []
    return bool(keys) and (bool(source.columns) or columns.looks_like_header(keys))


def _text(record: Record, key: str) -> str:
    return "" if record.get(key) is None else str(record[key])


def _parse(source: Source, records: list[Record], *within: int) -> Parsed:
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [[_text(record, key) for key in header] for record in records[:PREVIEW_ROWS]]
    preview = TablePreview(source.name, header, rows, [columns.UNUSED] * len(header))
    names = header
    if source.columns:
        names = columns.renamed(header, len(header), source.columns, source.name)
    elif missing := columns.missing_sides(header):
        doubt = f"is JSON in an unknown format: its records have no {missing}."
        raise UnclearReading([source.name], doubt, table=preview)
    layout = columns.from_names(names, rows, source.name)
    layout.header = names

    def column(at: int) -> list[str]:
        return [_text(record, header[at]) for record in records]

    def where(row: int, at: int) -> str:
        return jsonfile.place(source, *within, row, header[at]) if row >= 0 else source.name

    doubts.settle_unused(layout, column, preview, source.columns)
    used = [column(at) if at in layout.used else [""] * len(records) for at in range(len(header))]
    collected = table.collect(zip(*used, strict=True), layout, where)
    parsed = table.to_parsed(source, collected, layout, where)
    parsed.table = preview._replace(columns=[*layout.columns, *preview.columns][: len(header)])
    return parsed


def _read(source: Source) -> list[Parsed]:
    if not re.match(r"\s*\[\s*\[", source.opening_text):
        return [_parse(source, jsonfile.decode(source, list[Record]))]
    each = []
    for at, records in enumerate(jsonfile.decode(source, list[list[Record]])):  # one an image
        parsed = _parse(source, records, at) if records else Parsed.empty(source.stem)
        parsed.images = [
            replace(image, id=source.image_id(at)) if image.id == source.stem else image
            for image in parsed.images
        ]
        each.append(parsed)
    return each


FORMAT = Format("JSON records", _recognises, _read)
