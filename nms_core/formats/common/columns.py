"""Which column of a table holds what: from its header, or from the names that the user gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nms_core.formats.common import limits
from nms_core.formats.common.parsed import shown
from nms_core.model.errors import InputError
from nms_core.model.wording import some_of

# What `--columns` and the column picker offer. Any usual header name is understood as well.
COLUMN_ROLES = {
    "-": "not used",
    "image": "image name",
    "image_id": "image id",
    "frame": "frame number",
    "group": "sequence, video or site",
    "class": "class (name or number)",
    "name": "class name, beside a number",
    "score": "score",
    "objectness": "objectness",
    "x1": "x1 (left)",
    "y1": "y1 (top)",
    "x2": "x2 (right)",
    "y2": "y2 (bottom)",
    "cx": "centre x",
    "cy": "centre y",
    "w": "box width",
    "h": "box height",
    "box": "the whole box in one cell",
    "x3": "x of a third corner",
    "y3": "y of a third corner",
    "x4": "x of a fourth corner",
    "y4": "y of a fourth corner",
    "radians": "clockwise angle in radians",
    "degrees": "clockwise angle in degrees",
    "ignored": "ignored where 1 (difficult)",
    "counted": "ignored where 0",
    "crowd": "crowd region where 1",
    "source": "model, flip or tile",
    "image_width": "image width",
    "image_height": "image height",
}
UNUSED = "-"
CORNER_NAMES = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
FORMAT_NAMES = {
    "xyxy": CORNER_NAMES[:4],
    "xywh": ("x1", "y1", "w", "h"),
    "cxcywh": ("cx", "cy", "w", "h"),
    "yxyx": ("y1", "x1", "y2", "x2"),
}
IMAGE_ROLES = ("group", "image_id", "image", "frame")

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
_WRITTEN_CORNERS = " ".join(f"corner{n}{axis}" for n in range(1, 5) for axis in "xy")
_SHAPES = [
    (_WRITTEN_CORNERS, "xyxy"),
    (" ".join(CORNER_NAMES), "xyxy"),
    ("x0 y0 x1 y1 x2 y2 x3 y3", "xyxy"),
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
_SIDE_OF = {name: name for names, _ in _SHAPES for name in names.split()} | {
    name: side for side, names in _SIDES.items() for name in names.split()
}
_OTHERS = {
    "image": "image filename imagename imagefile imagefilename imagepath file filepath path img"
    " imgname imgfile imgpath photo picture",
    "image_id": "imageid imgid imageindex imageidx imgidx",
    "frame": "frame frameid framenumber frameno framenum frameindex frameidx",
    "group": "group sequence sequenceid sequencename seq video videoid videoname clip site camera"
    " cameraid",
    "class": "classid categoryid labelid classidx classindex cls class label category labels"
    " classes predclass predictedclass type",
    "name": "classname labelname categoryname name label class category",
    "score": "score confidence conf scores confidencescore detectionscore predscore probability"
    " prob",
    "objectness": "objectness objconf",
    "radians": "radians anglerad",
    "degrees": "degrees angledeg",
    "crowd": "iscrowd crowd isgroupof",
    "ignored": "ignored ignore difficult isdifficult",
    "counted": "counted",
    "source": "source model modelname detector tile",
    "image_width": "imagewidth imgwidth imgw width",
    "image_height": "imageheight imgheight imgh height",
}
_BOX_PREFIX = re.compile(r"^(?:boundingbox|bndbox|bbox|box|bb)(?=.)")
_ONE_CELL = ("bbox", "box", "xyxy", "boundingbox", "boxes")
_SKIPPED = ("", UNUSED, "track", "skip")
NAMED_NUMBER = re.compile(r"""(\w{1,40})['"]?\s*[:=]\s*['"]?([^,;{}'"\s]+)""")


@dataclass
class Layout:
    """`shape` has the columns of a box's four or eight numbers, or the one that holds them all."""

    shape: list[int]
    roles: dict[str, int]
    width: int
    box_format: str | None = None
    box_choices: tuple[str, ...] = ("xyxy", "xywh", "cxcywh")
    header: list[str] = field(default_factory=list)
    in_cell: list[str] = field(default_factory=list)  # the keys of a box written as an object

    @property
    def used(self) -> list[int]:
        return [*self.shape, *self.roles.values()]

    @property
    def columns(self) -> list[str]:
        """Each column's role, as a key of COLUMN_ROLES; x and y where the convention is open."""
        names = {1: ("box",), 8: CORNER_NAMES}.get(len(self.shape)) or FORMAT_NAMES.get(
            self.box_format or "", ("x", "y", "w", "h")
        )
        names_by_place = {at: role for role, at in self.roles.items()}
        names_by_place.update(zip(self.shape, names, strict=True))
        return [names_by_place.get(at, UNUSED) for at in range(self.width)]


def key_of(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[ _](?:px|norm)$|[\W_]", "", name[:80].strip().casefold())


def role_of(key: str) -> str | None:
    return next((role for role, names in _OTHERS.items() if key in names.split()), None)


def _sides(keys: Sequence[str]) -> dict[str, int]:
    """Columns by the side that they name. `bbox_width` goes before `width`."""
    ranked = sorted(
        range(len(keys)), key=lambda at: (not _BOX_PREFIX.match(keys[at]), len(keys[at]))
    )
    found: dict[str, int] = {}
    for at in ranked:
        if side := _SIDE_OF.get(_BOX_PREFIX.sub("", keys[at])):
            found.setdefault(side, at)
    return found


def looks_like_header(names: Sequence[str]) -> bool:
    keys = [key_of(name) for name in names[: limits.COLUMNS]]
    sides = _sides(keys).keys() - {"width", "height"}
    return len(sides) >= 2 or (len(keys) > 1 and any(key in _ONE_CELL for key in keys))


def _shape(keys: Sequence[str]) -> tuple[list[int], str | None] | None:
    sides = _sides(keys)
    for names, box_format in _SHAPES:
        if sides.keys() >= set(names.split()) and ("x3" not in sides or len(names.split()) == 8):
            return [sides[name] for name in names.split()], box_format
    return None


def missing_sides(names: Sequence[str]) -> str | None:
    """The box columns that a header lacks, in words."""
    keys = [key_of(name) for name in names]
    if _shape(keys) or any(key in _ONE_CELL for key in keys):
        return None
    sides = _sides(keys).keys()
    shapes = [names.split() for names, _ in _SHAPES if len(names.split()) == 4]
    wanted = CORNER_NAMES if "x3" in sides else max(shapes[1:], key=lambda w: len(sides & w))
    return some_of([name for name in wanted if name not in sides])


def _one_cell(layout: Layout, keys: list[str], rows: Sequence[Sequence[str]], where: str) -> None:
    whole = next(key for key in _ONE_CELL if key in keys)
    layout.shape = [at := keys.index(whole)]
    cell = next((row[at] for row in rows if at < len(row) and row[at].strip()), "")
    if inner := [name for name, _ in NAMED_NUMBER.findall(cell)] if "{" in cell else []:
        found = _shape([key_of(name) for name in inner])
        if not found:
            raise InputError(f"{where}: a box has no value for {missing_sides(inner)}.")
        layout.in_cell, layout.box_format = [inner[at] for at in found[0]], found[1]
        layout.box_choices = ("xywh", "cxcywh")
    elif whole == "xyxy":
        layout.box_format = "xyxy"
    elif {"imageid", "categoryid"} <= set(keys):
        layout.box_format = "xywh"  # COCO's own keys


def from_names(names: Sequence[str], rows: Sequence[Sequence[str]], where: str) -> Layout:
    """`names` has a usual name for each column that matters. `rows` are the first few."""
    limits.check(len(names), limits.COLUMNS, "columns", where)
    if missing := missing_sides(names):
        raise InputError(f"{where}: the box has no column for {missing}.")
    keys = [key_of(name) for name in names]
    layout = Layout([], {}, max(at + 1 for at, name in enumerate(names) if name.strip()))
    if found := _shape(keys):
        layout.shape, layout.box_format = found
        layout.box_choices = ("xywh", "cxcywh")
    else:
        _one_cell(layout, keys, rows, where)
    for role, usual in _OTHERS.items():
        free = (keys.index(name) for name in usual.split() if name in keys)
        at = next((at for at in free if at not in layout.used), None)
        if at is not None:
            layout.roles[role] = at
    for at in layout.used:
        if keys.count(keys[at]) > 1:
            raise InputError(f"{where}: two columns are called {shown(names[at])}. Remove one.")
    return layout


def _checked_role(name: str) -> str:
    key = key_of(name)
    if name.lower() in _SKIPPED:
        return UNUSED
    if role_of(key) or key in _ONE_CELL or _sides([key]):
        return name
    raise InputError(
        f"{shown(name)} is not a column's role. The roles are {', '.join(COLUMN_ROLES)}."
    )


def _same_role(name: str, role: str) -> bool:
    key, wanted = key_of(name), key_of(role)
    if side := _sides([wanted]):
        return side == _sides([key]) and key not in ("width", "height")
    usual = _OTHERS.get(role, wanted).split()
    return key == wanted or (key in usual and not (role == "class" and key.endswith("name")))


def renamed(header: Sequence[str], width: int, columns: str, where: str) -> list[str]:
    """The header that `columns` stands for: a role for each column, or pairs such as score=p."""
    given = [entry.strip() for entry in columns.split(",")]
    if "=" not in columns:
        if len(given) != width and not (len(given) < width and given[-1] == "..."):
            raise InputError(
                f"{where} has {width} columns, but {len(given)} are named. Write - for each one"
                " that is not used, or end with ... to skip the rest."
            )
        names = [_checked_role(name) for name in given if name != "..."]
        return names + [UNUSED] * (width - len(names))
    names, keys = list(header) or [UNUSED] * width, [key_of(name) for name in header]
    chosen = {}
    for role, _, column in (entry.partition("=") for entry in given):
        if key_of(column) in keys:
            chosen[keys.index(key_of(column))] = _checked_role(role.strip())
        elif column.strip().isdecimal() and 1 <= int(column) <= width:
            chosen[int(column) - 1] = _checked_role(role.strip())
        else:
            raise InputError(f"{where} has no column {shown(column)}.")
    for role in chosen.values():
        names = [UNUSED if name and _same_role(name, role) else name for name in names]
    return [chosen.get(at, name) for at, name in enumerate(names)]
