"""Which column of a table holds what: from its header, or else from its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nms_core.formats.common import cells, limits
from nms_core.formats.common.part import shown
from nms_core.formats.common.photos import is_photo
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

BOX_ROLES = ("first", "second", "third", "fourth")

# Names are compared in lower case without punctuation. The earlier in a list is preferred.
_SIDES = {
    "left": "xmin left minx xtl tlx xleft topleftx startx",
    "top": "ymin top miny ytl tly ytop toplefty starty",
    "right": "xmax right maxx xbr brx xright bottomrightx endx",
    "bottom": "ymax bottom maxy ybr bry ybottom bottomrighty endy",
    "cx": "cx xc xcenter centerx xcentre centrex xmid",
    "cy": "cy yc ycenter centery ycentre centrey ymid",
    "width": "w width",
    "height": "h height",
}
_BOXES = [
    ("x0 y0 x1 y1", "xyxy"),
    ("x1 y1 x2 y2", "xyxy"),
    ("left top right bottom", "xyxy"),
    ("x1 y1 right bottom", "xyxy"),
    ("left top x2 y2", "xyxy"),
    ("x y x2 y2", "xyxy"),
    ("cx cy width height", "cxcywh"),
    ("left top width height", "xywh"),
    ("x0 y0 width height", "xywh"),
    ("x1 y1 width height", "xywh"),
    ("x y width height", None),
]
_OTHERS = {
    "image": "image imageid filename imagename imagefile imagepath file filepath path img imgid"
    " imgname imgpath frame frameid framenumber frameno photo",
    "class": "classid categoryid labelid classidx classindex cls class label category labels"
    " classes predclass predictedclass type",
    "name": "classname labelname categoryname name label class category",
    "score": "score confidence conf scores confidencescore detectionscore predscore probability"
    " prob",
    "objectness": "objectness objconf",
    "crowd": "iscrowd crowd isgroupof",
    "width": "imagewidth imgwidth imgw width",
    "height": "imageheight imgheight imgh height",
}
_BOX_PREFIX = re.compile(r"^(?:boundingbox|bndbox|bbox|box|bb)(?=.)")
_ONE_CELL = ("bbox", "box", "xyxy", "boundingbox", "boxes")


@dataclass
class Layout:
    """`roles` maps BOX_ROLES (or "box", for four numbers in one cell) and the rest to columns."""

    roles: dict[str, int]
    width: int
    box_format: str | None = None
    box_choices: tuple[str, ...] = ("xyxy", "xywh", "cxcywh")
    header: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def _key(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[ _](?:px|norm)$|[\W_]", "", name[:80].strip().casefold())


def _box_columns(keys: list[str]) -> dict[str, int]:
    """Columns by the side that they name. `bbox_width` goes before `width`."""
    side_of = {name: side for side, names in _SIDES.items() for name in names.split()}
    side_of |= {name: name for name in ("x", "y", "x0", "y0", "x1", "y1", "x2", "y2")}
    ranked = sorted(
        range(len(keys)), key=lambda at: (not _BOX_PREFIX.match(keys[at]), len(keys[at]))
    )
    found: dict[str, int] = {}
    for at in ranked:
        if side := side_of.get(_BOX_PREFIX.sub("", keys[at])):
            found.setdefault(side, at)
    return found


def looks_like_header(names: Sequence[str]) -> bool:
    keys = [_key(name) for name in names[: limits.COLUMNS]]
    sides = _box_columns(keys).keys() - {"width", "height"}
    return len(sides) >= 2 or (len(keys) > 1 and any(key in _ONE_CELL for key in keys))


def from_header(header: Sequence[str], where: str) -> Layout:
    limits.check(len(header), limits.COLUMNS, "columns", where)
    keys = [_key(name) for name in header]
    layout = Layout({}, max(at + 1 for at, key in enumerate(keys) if key), header=list(header))
    if {"x3", "y3"} <= set(keys):
        raise InputError(f"{where}: these are rotated boxes. Give upright ones, with two corners.")
    sides, roles = _box_columns(keys), layout.roles
    for names, box_format in _BOXES:
        if sides.keys() >= set(names.split()):
            roles.update(zip(BOX_ROLES, (sides[name] for name in names.split()), strict=True))
            layout.box_format, layout.box_choices = box_format, ("xywh", "cxcywh")
            break
    else:
        whole = next((key for key in _ONE_CELL if key in keys), None)
        if whole is None:
            wanted = max(
                (names.split() for names, _ in _BOXES), key=lambda w: len(sides.keys() & w)
            )
            missing = [name for name in wanted if name not in sides]
            raise InputError(
                f"{where}: the box has no column for {some_of(missing)}. Name its columns"
                " x1, y1, x2, y2, or xmin, ymin, xmax, ymax, or left, top, width, height."
            )
        roles["box"] = keys.index(whole)
        is_coco = {"imageid", "categoryid"} <= set(keys)
        layout.box_format = "xyxy" if whole == "xyxy" else "xywh" if is_coco else None
    for role, names in _OTHERS.items():
        free = (keys.index(name) for name in names.split() if name in keys)
        at = next((at for at in free if at not in roles.values()), None)
        if at is not None:
            roles[role] = at
    for at in roles.values():
        if keys.count(keys[at]) > 1:
            raise InputError(f"{where}: two columns are called {shown(header[at])}. Remove one.")

    unused = [shown(header[at]) for at, key in enumerate(keys) if key and at not in roles.values()]
    lacking = [role for role in ("image", "score") if role not in roles]
    lacking += ["class"] * (not roles.keys() & {"class", "name"})
    if unused and lacking:
        layout.notices.append(
            f"No column is called {' or '.join(lacking)}. Columns not used: {some_of(unused, 6)}."
        )
    return layout


def from_values(rows: Sequence[Sequence[str]], where: str) -> Layout:
    """For rows with no header. A score lies between 0 and 1; a class is text or a whole number."""
    columns = {at: values for at, values in enumerate(zip(*rows, strict=True)) if any(values)}
    # One bad value must not turn a column of numbers into one of names.
    numeric = {
        at: np.array([cells.number(v, "," if "," in v else ".") for v in good])
        for at, values in columns.items()
        if 2 * len(good := list(filter(cells.is_number, values))) >= len(values)
    }
    texts = [at for at in columns if at not in numeric]
    has_image = len(texts) == 2 or (len(texts) == 1 and is_photo(columns[texts[0]][0]))
    named = dict(zip(["image", "name"][not has_image :], texts, strict=False))

    def is_score(at: int) -> bool:
        values = numeric[at]
        return bool(values.min() >= 0 and values.max() <= 1 and (values % 1).any())

    def fits(roles: dict[str, int]) -> bool:
        return ("score" not in roles or is_score(roles["score"])) and not (
            "class" in roles and (numeric[roles["class"]] % 1).any()
        )

    def hides_a_score(roles: dict[str, int]) -> bool:
        box = [roles[role] for role in BOX_ROLES]
        return any(map(is_score, box)) and max(numeric[at].max() for at in box) > 2

    box = " ".join(BOX_ROLES)
    orders = ["{}", "{} score", "score {}", "{} class", "class {}", "{} score class"]
    orders += ["class score {}", "{} class score", "class {} score"]
    readings = [
        dict(zip(order, numeric, strict=True))
        for order in (order.format(box).split() for order in orders)
        if len(order) == len(numeric)
    ]
    readings = list(filter(fits, readings))
    if len(readings) > 1:
        readings = [roles for roles in readings if not hides_a_score(roles)]
    if len(readings) != 1 or len(texts) > 2:
        raise InputError(
            f"{where}: the rows do not show which column is which."
            " Add a header row, such as x1,y1,x2,y2,score,label."
        )
    return Layout(readings[0] | named, len(rows[0]))
