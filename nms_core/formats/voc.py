"""Pascal VOC XML, one file an image. Coordinates are taken as written, with no shift."""

from functools import partial

import numpy as np

from nms_core.formats.common import drawn, xmlfile
from nms_core.formats.common.drawn import Drawn
from nms_core.formats.common.parsed import Parsed, image_info, is_yes
from nms_core.formats.common.photos import is_photo
from nms_core.formats.common.source import Format, Source
from nms_core.formats.common.xmlfile import Element
from nms_core.model.errors import InputError


def _shape(element: Element, scored: bool) -> Drawn:
    box = element.child("bndbox", "robndbox")
    shape = partial(
        Drawn,
        label=element.child("name").text,
        where=lambda: box.place,
        score=element.child("score", "confidence").number() if scored else None,
        ignored=is_yes(element.text_of("difficult")),
    )
    if box.tag == "robndbox":  # roLabelImg's
        x, y, width, height, angle = (
            box.child(t).number() for t in ("cx", "cy", "w", "h", "angle")
        )
        upright = drawn.rectangle([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
        return shape("rotated", drawn.rotate(upright, np.degrees(angle), (x, y)))
    sides = [box.child(tag).number() for tag in ("xmin", "ymin", "xmax", "ymax")]
    if sides[2] < sides[0] or sides[3] < sides[1]:
        raise InputError(f"{box.place}: the box has a negative width or height.")
    return shape("box", np.array([sides[:2], sides[2:]]))


def _read(source: Source) -> list[Parsed]:
    root = xmlfile.parse(source)
    objects = [found for parent in (root, *root.all("objects")) for found in parent.all("object")]
    scored = any(element.find("score", "confidence") for element in objects)
    size, photo = root.find("size"), root.text_of("filename")
    sides = [size.child(tag).number() for tag in ("width", "height") if size and size.text_of(tag)]
    image = image_info(source.stem, photo if is_photo(photo) else None, *sides)
    parsed = drawn.to_parsed([image], [_shape(element, scored) for element in objects])
    parsed.scope = source.folder
    if objects and parsed.boxes.max() < 9:  # fractions, perhaps
        parsed.normalised = None
    if not objects and "bndbox" in source.opening_text:
        parsed.left_out = "boxes that lie in no <object>"
    return [parsed]


FORMAT = Format("Pascal VOC XML", lambda source: xmlfile.root_tag(source) == "annotation", _read)
