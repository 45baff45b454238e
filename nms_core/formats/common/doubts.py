"""What a table's values say about columns that have no name, or an unknown one."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from nms_core.formats.common import cells
from nms_core.formats.common.boxes import BOX_FORMATS, possible_formats
from nms_core.formats.common.columns import (
    COLUMN_ROLES,
    FORMAT_NAMES,
    UNUSED,
    Layout,
    key_of,
    role_of,
)
from nms_core.formats.common.parsed import number_or_text, shown
from nms_core.formats.common.photos import is_photo
from nms_core.formats.common.questions import Reading, TablePreview, UnclearReading
from nms_core.model.checks import Floats

_ANGLES = ("angle", "rotation", "theta", "rot", "r")
# Headers that are known to name neither an image, a class nor a score.
_HARMLESS = re.compile(
    r"|\d+|unnamed\d*|id|index|idx|row|rank|no|area|notes?|comments?|pose|visib\w+|is\w+|split"
    r"|(track(er)?|object|obj|instance|ann(otation)?|det(ection)?|box|person)(id|index|idx)?"
    r"|occlu\w+|truncat\w+|segment\w*|keypoints|masks?|depth|[xy]\d?|counts|\w*(width|height|size)"
)
_SCORE_LIKE = re.compile("score|conf|prob")
_VIDEO = re.compile(r"\.(?:mp4|avi|mov|mkv|webm|m4v|mpg)$", re.IGNORECASE)
_ID_LIKE = re.compile(r"0\d+|\d{5,}|.*\d[-_]\d.*|.*[-_/]?\d{3,}")
_ORDERS = (
    *("{}", "{} score", "score {}", "{} class", "class {}", "{} score class"),
    *("class score {}", "score class {}", "{} class score", "class {} score"),
)
_BOX = "0 1 2 3"


def is_harmless(name: str) -> bool:
    return bool(_HARMLESS.fullmatch(key_of(name)))


def sets_rows_apart(name: str) -> bool:
    """Whether a column of this name says which frame, video or model a box is of, or turns it."""
    key = key_of(name)
    return key in _ANGLES or role_of(key) in ("frame", "group", "source", "radians", "degrees")


def _numbers(values: Sequence[str]) -> Floats | None:
    """One bad value must not turn a column of numbers into one of names."""
    distinct = dict.fromkeys(values)
    good = {v: cells.number(v, "," if "," in v else ".") for v in distinct if cells.is_number(v)}
    numbers = np.array([good[value] for value in values if value in good])
    return numbers if 2 * len(numbers) >= max(len(values), 1) else None


def _possible_roles(name: str, values: list[str], lacking: list[str]) -> list[str]:
    """Of the roles that the layout lacks, those that this column could have."""
    numbers, key = _numbers(values), key_of(name)
    if key in _ANGLES:
        return ["radians", "degrees"] if numbers is not None and numbers.any() else []
    if numbers is not None and (numbers % 1).any():
        roles = ["score", "image", "frame"] if "time" in key else ["score"]
    elif len(set(values)) <= 1 or (key == "id" and len(set(values)) == len(values)):
        roles = []
    elif key in ("id", "source", "name"):
        roles = ["image"]
    else:
        roles = ["image", "frame", "class", *(["score"] if _SCORE_LIKE.search(key) else [])]
    return [role for role in roles if role in lacking]


def _lacking(layout: Layout, first_row: list[str]) -> list[str]:
    roles, lacking = layout.roles, []
    if not roles.keys() & {"image", "image_id", "frame"}:
        lacking.append("image")
    elif "frame" not in roles and any(_VIDEO.search(cell) for cell in first_row):
        lacking.append("frame")
    if not roles.keys() & {"class", "name"}:
        lacking.append("class")
    return lacking if "score" in roles else [*lacking, "score"]


def _perhaps_the_image(layout: Layout, column: Callable[[int], list[str]]) -> list[int]:
    """Columns that were given a role by a header which often means the image."""
    roles = layout.roles
    doubted = [at for at in roles.values() if key_of(layout.header[at]) == "source"]
    if roles.keys() >= {"class", "name"} and key_of(layout.header[roles["name"]]) == "name":
        classes, names = column(roles["class"]), column(roles["name"])
        if len(set(zip(classes, names, strict=True))) > len(set(classes)):
            doubted.append(roles["name"])
    return doubted


def settle_unused(
    layout: Layout, column: Callable[[int], list[str]], table: TablePreview, given: str | None
) -> None:
    """A column of photos' names is the image. Any other that could change the result is asked.

    given: the `columns` that the user has named so far.
    """
    roles, header = layout.roles, layout.header
    first = next((row for row in table.rows if any(row)), [])
    doubted = [at for at in range(layout.width) if at not in layout.used]
    for at in (*doubted, *(roles[role] for role in ("name", "source") if role in roles)):
        if "image" not in layout.roles and at < len(first) and is_photo(first[at].strip()):
            layout.roles = {role: own for role, own in roles.items() if own != at} | {"image": at}
    lacking = _lacking(layout, first)
    doubted = [at for at in doubted if at not in layout.used and not is_harmless(header[at])]
    if "image" in lacking and not given:
        doubted += [at for at, name in enumerate(header) if key_of(name) == "id"]
        doubted += _perhaps_the_image(layout, column)
    for at in doubted:
        if not lacking and key_of(header[at]) not in _ANGLES:
            continue
        values = [value for value in column(at) if value.strip()]
        if possible := _possible_roles(header[at], values, lacking):
            roles_now = layout.columns
            raise UnclearReading(
                [table.name],
                f"has a column {shown(header[at])} whose meaning it does not say.",
                [_with_role(header[at], role, given) for role in (*possible, roles_now[at])],
                table._replace(columns=roles_now),
            )


def _with_role(name: str, role: str, given: str | None) -> Reading:
    columns = ",".join(
        filter(None, [given, f"{'skip' if role == UNUSED else role}={key_of(name)}"])
    )
    return Reading(f"{name}: {COLUMN_ROLES[role]}", {"columns": columns})


def _could_count_images(values: Sequence[str], alone: bool) -> bool:
    """Frames come in rising order, and ids have more digits than class numbers have."""
    numbers = [number_or_text(value) for value in values]
    whole = [number for number in numbers if isinstance(number, int)]
    rising = all(a <= b for a, b in pairwise(whole)) and len(set(whole)) > 1
    rising &= len(set(whole)) > 2 or len(set(whole)) < len(whole)
    return (alone and rising) or all(map(_ID_LIKE.fullmatch, values))


def _orders(numeric: dict[int, Floats]) -> list[dict[str, int]]:
    """A score lies between 0 and 1, and a class is a whole number."""

    def is_score(at: int) -> bool:
        values = numeric[at]
        return bool(values.min() >= 0 and values.max() <= 1 and (values % 1).any())

    def fits(roles: dict[str, int]) -> bool:
        box = [roles[role] for role in _BOX.split()]
        in_pixels = max(numeric[at].max() for at in box) > 2
        return not (
            ("score" in roles and not is_score(roles["score"]))
            or ("class" in roles and (numeric[roles["class"]] % 1).any())
            or (len(numeric) > 4 and in_pixels and any(map(is_score, box)))
        )

    orders = (order.format(_BOX).split() for order in _ORDERS)
    each = [dict(zip(o, numeric, strict=True)) for o in orders if len(o) == len(numeric)]
    return list(filter(fits, each))


def possible_layouts(rows: Sequence[Sequence[str]], alone: bool) -> list[Layout]:
    """Every usual order of columns that explains rows with no header. `alone`: one file."""
    columns = {at: values for at, values in enumerate(zip(*rows, strict=True)) if any(values)}
    numeric = {at: n for at, values in columns.items() if (n := _numbers(values)) is not None}
    texts = [at for at in columns if at not in numeric]
    first = columns.get(0, ("",))
    images: list[int | None] = [at for at in texts if is_photo(columns[at][0])]
    del images[1:]
    if not images and len(texts) == 2:
        images = [texts[0]]
    elif not images:
        images = [None, 0] if _could_count_images(first, alone) else [None]

    layouts = []
    for image in images:
        words = [at for at in texts if at != image]
        for roles in _orders({at: n for at, n in numeric.items() if at != image}):
            shape = [roles.pop(role) for role in _BOX.split()]
            roles |= {} if image is None else {"image": image}
            roles |= {"name" if "class" in roles else "class": at for at in words}
            if len(words) <= 1:
                layouts.append(Layout(shape, roles, len(rows[0])))
    return layouts


def readings_of(layout: Layout, rows: Sequence[Sequence[str]], asked: str | None) -> list[Reading]:
    """The layout under each box convention that its numbers allow."""
    sides = [_numbers([row[at] for row in rows]) for at in layout.shape]
    whole = [side for side in sides if side is not None and len(side) == len(rows)]
    boxes = np.column_stack(whole) if len(whole) == 4 else np.empty((0, 4))
    readings = []
    for box_format in possible_formats(boxes, [asked] if asked else layout.box_choices):
        layout.box_format = box_format
        names = layout.columns
        title = ", ".join(names).replace(
            ", ".join(FORMAT_NAMES[box_format]), BOX_FORMATS[box_format]
        )
        readings.append(Reading(title, {"columns": ",".join(names)}))
    layout.box_format = None
    return readings
