"""Which of Ultralytics' row layouts explains a folder of YOLO text.

A row is a class, then a shape, then perhaps a score, then perhaps a track id. Nothing in the row
says which, so each layout is held against every row, and those that remain are rivals.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from nms_core.formats.common.source import Declared
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.model.corners import not_convex

_SHAPE_COLUMNS = {
    "box": "cx,cy,w,h",
    "corners": "x1,y1,x2,y2,x3,y3,x4,y4",
    "outline": "outline",
    "keypoints": "cx,cy,w,h,keypoints",
}
_SHAPE_WORDS = {
    "box": "a box by its centre and size",
    "corners": "a rotated box by its corners",
    "outline": "an outline",
    "keypoints": "a box and keypoints",
}
_TASK_SHAPES = {"detect": "box", "obb": "corners", "segment": "outline", "pose": "keypoints"}
# Unclipped boxes pass the image's edge, but not by this many images. Points stay nearer.
_LARGEST = {"box": 10, "corners": 10, "outline": 1.5, "keypoints": 1.5}
_SAMPLED_ROWS, _SAMPLED_POINTS = 100, 300
_COCO_KEYPOINTS = 17, 3


class RowLayout(NamedTuple):
    shape: str
    score: bool
    track: bool
    numbers: int = 0  # in each keypoint

    @property
    def tail(self) -> int:
        return self.score + self.track

    @property
    def columns(self) -> str:
        """As `--columns` takes it."""
        tail = [name for name in ("score", "track") if getattr(self, name)]
        return ",".join(["class", _SHAPE_COLUMNS[self.shape], *tail])

    @property
    def title(self) -> str:
        tail = [word for word, has in (("a score", self.score), ("a track id", self.track)) if has]
        return ", ".join(["a class", _SHAPE_WORDS[self.shape], *tail])


LAYOUTS = [
    RowLayout(shape, score, track, numbers)
    for shape in _SHAPE_COLUMNS
    for track, score in product((False, True), repeat=2)
    for numbers in ((3, 2) if shape == "keypoints" else (0,))
]


class Fault(NamedTuple):
    row: int
    column: int | None
    cause: str


@dataclass
class RaggedRows:
    """Row i is `values[ends[i] - widths[i]:ends[i]]`."""

    values: Floats
    widths: Ints
    file_of: Ints
    _columns: dict[int, Floats] = field(default_factory=dict)

    @cached_property
    def ends(self) -> Ints:
        return self.widths.cumsum()

    @cached_property
    def width(self) -> int | None:
        """That of every row, if they agree."""
        return int(self.widths[0]) if self.widths.min() == self.widths.max() else None

    def column(self, at: int) -> Floats:
        """Counted from each row's end where `at` is negative."""
        if at not in self._columns and self.width:
            self._columns[at] = self.values.reshape(-1, self.width)[:, at].copy()
        elif at not in self._columns:
            self._columns[at] = self.values[self.ends + at - (self.widths if at >= 0 else 0)]
        return self._columns[at]

    def shape_of(self, row: int, layout: RowLayout) -> Floats:
        return self.values[self.ends[row] - self.widths[row] + 1 : self.ends[row] - layout.tail]

    def sample(self, layout: RowLayout) -> Floats:
        """The shapes of some rows, which all have one width."""
        table = self.values.reshape(len(self.widths), -1)
        return table[:: len(table) // _SAMPLED_ROWS + 1, 1 : table.shape[1] - layout.tail]


def _wrong_widths(rows: RaggedRows, layout: RowLayout) -> Flags:
    sizes: Ints = (rows.widths[:1] if rows.width else rows.widths) - 1 - layout.tail
    if layout.shape == "outline":  # Roboflow writes boxes among outlines
        return (sizes < 4) | (sizes % 2 == 1) | (sizes.max() <= 4)
    if layout.shape == "keypoints":
        return (sizes != sizes[0]) | (sizes <= 4) | ((sizes - 4) % layout.numbers != 0)
    return sizes != (8 if layout.shape == "corners" else 4)


def _not_fractions(rows: RaggedRows, layout: RowLayout) -> Flags:
    """One flag for each value."""
    largest = _LARGEST[layout.shape]
    bad = (rows.values > largest) | (rows.values < -largest)
    if layout.numbers == 3 and rows.width:
        third = rows.values.reshape(-1, rows.width)[:, 7::3]
        bad.reshape(-1, rows.width)[:, 7::3] = (third < 0) | (third > 2)
    if rows.width:
        table = bad.reshape(-1, rows.width)
        table[:, 0] = table[:, rows.width - layout.tail :] = False
    else:
        bad[rows.ends - rows.widths] = False
        for back in range(1, layout.tail + 1):
            bad[rows.ends - back] = False
    return bad


def _not_tracks(rows: RaggedRows) -> Flags:
    """Ids are whole numbers, and none comes twice in a frame."""
    ids = rows.column(-1)
    bad: Flags = (ids < 0) | (ids != np.floor(ids))
    if not bad.any():
        order = np.lexsort((ids, rows.file_of))
        bad[order[1:]] = (np.diff(ids[order]) == 0) & (np.diff(rows.file_of[order]) == 0)
    return bad


def first_fault(rows: RaggedRows, layout: RowLayout) -> Fault | None:
    """A place where the rows cannot have this layout."""
    if (bad := _wrong_widths(rows, layout)).any():
        row = int(bad.argmax())
        return Fault(
            row, None, f"the row has {rows.widths[row]} values, which are not {layout.title}"
        )

    def fault(row: int, column: int, wanted: str) -> Fault:
        column %= rows.widths[row]
        value = rows.values[rows.ends[row] - rows.widths[row] + column]
        return Fault(row, column, f"{value:g} is not {wanted}")

    if layout.track and (bad := _not_tracks(rows)).any():
        return fault(int(bad.argmax()), -1, "a track id")
    if layout.score and (bad := np.abs(rows.column(-layout.tail) - 0.5) > 0.5).any():
        return fault(int(bad.argmax()), -layout.tail, "a confidence from 0 to 1")
    labels = rows.column(0)
    if (bad := (labels != np.floor(labels)) | (labels < 0) | (labels > 2**53)).any():
        return fault(int(bad.argmax()), 0, "a class number")
    if (bad := _not_fractions(rows, layout)).any():
        row = int(rows.ends.searchsorted(bad.argmax(), "right"))
        return fault(row, int(bad.argmax() - rows.ends[row]), "a fraction")
    return None


def leaves_image(boxes: Floats) -> Flags:
    """For boxes as centre and size; by more than rounding explains."""
    extent = np.abs(boxes[:, :2] - 0.5) + boxes[:, 2:4] / 2
    return np.asarray(((extent > 0.52) | (boxes[:, 2:4] < 0)).any(axis=1))


def _crossings(points: Floats) -> int:
    """How often a closed outline crosses itself."""
    points = points[:_SAMPLED_POINTS]
    x, y = (np.roll(points, -1, axis=0) - points).T[:, :, None]
    offsets = points[None] - points[:, None]
    side = x * offsets[..., 1] - y * offsets[..., 0]  # of edge i, that point j lies on
    straddles = side * np.roll(side, -1, axis=1) < -1e-14
    return int((straddles & straddles.T).sum()) // 2


def _is_tangled(outlines: Floats) -> bool:
    """Keypoints joined up cross themselves far more often than a careless outline does."""
    crossings = sum(_crossings(outline.reshape(-1, 2)) for outline in outlines)
    return crossings >= 2 and crossings > 0.05 * outlines[:, : 2 * _SAMPLED_POINTS].size / 2


def _is_traced(outlines: Floats) -> bool:
    """Whether what would be a box's centre and size are two more steps along an outline."""
    points = outlines.reshape(len(outlines), -1, 2)
    steps = np.linalg.norm(points - np.roll(points, 1, axis=1), axis=2)
    even = steps[:, :3].max(axis=1) <= 1.5 * steps[:, 3:].max(axis=1, initial=0)
    direct = steps.sum(axis=1) <= 3 * np.ptp(points, axis=1).sum(axis=1)
    return points.shape[1] >= 12 and bool((even & direct).all())


def _are_parallelograms(corners: Floats) -> bool:
    a, b, c, d = corners.reshape(-1, 4, 2).transpose(1, 0, 2)
    gaps, diagonals = np.abs(a + c - b - d).sum(axis=1), np.abs(a - c).sum(axis=1)
    return bool((gaps <= 0.01 * diagonals + 1e-5).mean() >= 0.5)


class _Keypoints(NamedTuple):
    found: int
    strays: int  # outside their box, or with a lone 0 where a missing point has two
    far: int  # well outside it
    step: float  # how much each number differs from its like in the keypoint before
    flagged: bool  # every third number is a label's 0, 1 or 2

    @classmethod
    def of(cls, shapes: Floats, numbers: int) -> "_Keypoints":
        points = shapes[:, 4:].reshape(len(shapes), -1, numbers)
        found = (points[..., :2] > 0).any(axis=2)  # 0, 0 is a point that was not found
        offsets, sizes = np.abs(points[..., :2] - shapes[:, None, :2]), shapes[:, None, 2:4]
        strays, far = (((offsets > k * sizes).any(axis=2) & found).sum() for k in (0.55, 0.75))
        strays += (found & ~points.all(axis=2)).sum()
        steps = np.abs(np.diff(points, axis=1))
        flags = points[..., 2:]
        flagged = np.isin(flags, (0, 1, 2)).all() and flags.size > (1 if 2 in flags else 3)
        step = steps.mean() if steps.size >= 24 else np.nan
        return cls(int(found.sum()), int(strays), int(far), float(step), bool(flagged))

    def beats(self, other: "_Keypoints") -> bool:
        if self.flagged != other.flagged:
            return self.flagged
        share, others_share = (k.strays / max(k.found, 1) for k in (self, other))
        fewer_strays = (others_share - share) * other.found >= max(4, 0.1 * other.found)
        smoother = 1.3 * self.step < other.step and share <= others_share
        return smoother or (fewer_strays and not self.step > 1.3 * other.step)


def _likely_keypoints(rows: RaggedRows, layouts: list[RowLayout]) -> list[RowLayout]:
    """Keypoints lie about their box, and the box lies in the image."""
    fits = {layout: _Keypoints.of(rows.sample(layout), layout.numbers) for layout in layouts}
    likely = [
        layout
        for layout, fit in fits.items()
        if fit.flagged
        or (2 * fit.far <= fit.found and leaves_image(rows.sample(layout)).mean() < 0.5)
    ]
    best = [layout for layout in likely if not any(fits[o].beats(fits[layout]) for o in likely)]
    # Every pretrained model has COCO's keypoints, so they win where nothing speaks against them.
    usual = [
        layout
        for layout in best
        if _keypoint_shape(rows, layout) == _COCO_KEYPOINTS
        and not any(fits[layout].step > fits[other].step for other in best)
    ]
    return usual or best


def _keypoint_shape(rows: RaggedRows, layout: RowLayout) -> tuple[int, int]:
    return (int(rows.widths[0]) - 5 - layout.tail) // layout.numbers, layout.numbers


def _likely_tails(
    rows: RaggedRows, layouts: list[RowLayout], ends_in_digits: bool
) -> list[RowLayout]:
    """Scores are not all 0, and row after row of whole numbers are no coordinates or scores."""
    counts = ends_in_digits and any(o.track for o in layouts) and rows.column(-1).min() >= 1

    def is_likely(layout: RowLayout) -> bool:
        if layout.score and not rows.column(-layout.tail).any():
            return False
        if layout.track:
            return ends_in_digits
        if layout.score:
            return not (counts and layout._replace(score=False, track=True) in layouts)
        return not (counts and len(rows.widths) > 1 and layout.numbers != 3)

    return list(filter(is_likely, layouts)) or layouts


def _likely_shapes(rows: RaggedRows, layouts: list[RowLayout]) -> list[RowLayout]:
    boxes, corners, outlines, poses = (
        [layout for layout in layouts if layout.shape == shape] for shape in _SHAPE_COLUMNS
    )
    if flagged := [o for o in poses if _Keypoints.of(rows.sample(o), o.numbers).flagged]:
        return flagged
    if exact := [layout for layout in corners if _are_parallelograms(rows.sample(layout))]:
        return exact
    # Four points are the same polygon as a rotated box and as an outline.
    polygons = corners + [o for o in outlines if o._replace(shape="corners") not in corners]
    if not poses:
        return boxes + polygons
    untangled = [layout for layout in polygons if not _is_tangled(rows.sample(layout))]
    if any(_is_traced(rows.sample(layout)) for layout in untangled):
        return untangled
    if poses := _likely_keypoints(rows, poses):
        untangled = [_as_outline_if_bent(rows, layout) for layout in untangled]
        untangled = [layout for layout in untangled if layout in layouts]
    return boxes + untangled + poses or layouts


def _as_outline_if_bent(rows: RaggedRows, layout: RowLayout) -> RowLayout:
    if layout.shape == "corners" and not_convex(rows.sample(layout).reshape(-1, 4, 2)).any():
        return layout._replace(shape="outline")
    return layout


def as_declared(rows: RaggedRows, layouts: list[RowLayout], declared: Declared) -> list[RowLayout]:
    if declared.keypoints:
        poses = [layout for layout in layouts if layout.shape == "keypoints"]
        return [layout for layout in poses if _keypoint_shape(rows, layout) == declared.keypoints]
    return [layout for layout in layouts if layout.shape == _TASK_SHAPES.get(declared.task or "")]


def rivals(
    rows: RaggedRows, layouts: list[RowLayout], ends_in_digits: bool, shape_is_known: bool
) -> list[RowLayout]:
    """Of layouts that fit, the likely ones; but only one of any that give the same result."""
    layouts = _likely_tails(rows, layouts, ends_in_digits) if len(layouts) > 1 else layouts
    if len(layouts) > 1:
        poses = [layout for layout in layouts if layout.shape == "keypoints"]
        likely = _likely_keypoints(rows, poses) if shape_is_known else _likely_shapes(rows, layouts)
        layouts = likely or layouts

    def result(layout: RowLayout) -> tuple[object, ...]:
        is_box = layout.shape in ("box", "keypoints")
        return (layout.tail if layout.score else 0,) if is_box else layout

    distinct: dict[tuple[object, ...], RowLayout] = {}
    for layout in layouts:
        distinct.setdefault(result(layout), layout)
    return list(distinct.values())
