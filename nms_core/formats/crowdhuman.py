"""CrowdHuman's .odgt: a line of JSON for each image. A person's full box is the one that counts."""

from functools import partial

import msgspec
import numpy as np

from nms_core.formats.common import jsonfile
from nms_core.formats.common.parsed import Parsed, box_array, classes_of, image_info
from nms_core.formats.common.source import Format, Source
from nms_core.model.errors import InputError

_Box = tuple[float, float, float, float]


class _Extra(msgspec.Struct):
    ignore: bool | int = 0


class _Person(msgspec.Struct):
    fbox: _Box | None = None
    box: _Box | None = None  # in results
    tag: str | int = "person"
    score: float | None = None
    extra: _Extra = msgspec.field(default_factory=_Extra)


class _Line(msgspec.Struct):
    id: str | int = msgspec.field(name="ID")
    width: float | None = None
    height: float | None = None
    gtboxes: list[_Person] | None = None
    dtboxes: list[_Person] | None = None


def _side(source: Source, images: list[tuple[jsonfile.Path, _Line]], key: str) -> Parsed:
    rows = [
        (at, n, person)
        for at, (_, image) in enumerate(images)
        for n, person in enumerate(getattr(image, key) or ())
    ]

    def where(row: int) -> str:
        return jsonfile.place(source, *images[rows[row][0]][0], key, rows[row][1])

    people, scored = [person for _, _, person in rows], key == "dtboxes"
    for row, person in enumerate(people):
        if not (person.fbox or person.box) or (scored and person.score is None):
            needed = 'a "box" and a "score"' if scored else 'an "fbox"'
            raise InputError(f"{where(row)}: this needs {needed}.")
    # Its evaluation forgives a box that lies mostly inside one of these, as COCO's does a crowd.
    regions = np.array([p.tag == "mask" or bool(p.extra.ignore) for p in people], bool)
    return Parsed(
        [image_info(image.id, None, image.width, image.height) for _, image in images],
        box_array([person.fbox or person.box for person in people]),
        where,
        "xywh",
        np.array([at for at, _, _ in rows], np.int64),
        classes_of("person" if person.tag in ("mask", 1) else person.tag for person in people),
        np.array([person.score for person in people], np.float64) if scored else None,
        crowd=regions,
        ignored=regions,
        normalised=False,
        reading="" if scored else "each person's full box, and masked regions as ignored",
    )


def _read(source: Source) -> list[Parsed]:
    images = jsonfile.decode_each(source, _Line)
    keys = [k for k in ("dtboxes", "gtboxes") if any(getattr(i, k) is not None for _, i in images)]
    return list(map(partial(_side, source, images), keys or ["gtboxes"]))


FORMAT = Format("CrowdHuman", lambda s: bool(jsonfile.keys(s) & {"gtboxes", "dtboxes"}), _read)
