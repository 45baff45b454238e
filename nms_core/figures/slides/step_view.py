"""Which entries a slide shows at one step, and what the trace says about them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from nms_core.figures.fates import style_name
from nms_core.figures.palette import Palette, Style
from nms_core.geometry.pairs import Pairs
from nms_core.model.checks import Flags, Floats, Ints
from nms_core.trace import Fate, Kind, Trace

MOST_SHOWN = 20  # a matrix of this size can still print its values
FOCUS = 16  # entries shown of a larger scene
_MORE_SYMBOLS = "□△◇▽◐◑◒◓♠♣♥"  # with the palette's, one for each entry shown
_CLOSEST = 400  # entries whose overlap with the subject is measured, to choose among them


def fate_style(colours: Palette, fate: int) -> Style:
    return colours.fates[style_name(fate)]


def turn_style(colours: Palette) -> Style:
    """For a box whose turn it is, but which is no sentinel and whose fate is still open."""
    return replace(colours.fates["sentinel"], symbol="▸")


class StepView:
    """A trace once one step, counted from 0, is done."""

    def __init__(self, trace: Trace, index: int, most: int = MOST_SHOWN) -> None:
        self.trace, self.index = trace, index
        self.step, self.state = trace.steps[index], trace.state(index)
        self.method = trace.settings.method
        self.ranks = np.full(len(trace.scores), -1)
        self.ranks[trace.ranked] = np.arange(len(trace.ranked))
        self.order = trace.order(index)
        # Of a row's many classes, those that take part; failing any, its best.
        wanted = self.ranks >= 0
        idle = np.bincount(trace.rows[wanted], minlength=len(trace.detections)) == 0
        wanted |= idle[trace.rows] & (trace.labels == trace.detections.labels[trace.rows])
        self.classes = np.unique(trace.labels[wanted]).tolist()
        if self.step.label is not None:
            wanted &= trace.labels == self.step.label
        self.cast = self.order[wanted[self.order]]
        self.subject = subject = self.step.subject
        if subject is not None and not wanted[subject]:  # the step is about a whole row
            self.subject = int(self.cast[trace.rows[self.cast] == trace.rows[subject]][0])
        decisions = self.step.decisions
        self.causes = decisions[(decisions["by"] >= 0) & (decisions["by"] != decisions["box"])]
        self.causes = self.causes[self.causes["kind"] != Kind.SWAP]
        self.shown = self.cast if len(self.cast) <= most else self._focus(min(most, FOCUS))
        self.shown_classes = np.unique(trace.labels[self.shown]).tolist()

    @cached_property
    def anchor(self) -> int:
        """The entry that the step is about or, failing one, that its sentence is likely to name."""
        if self.subject is not None:
            return self.subject
        if len(self.causes):
            peaks = np.where(self.causes["kind"] == Kind.PEAK, self.causes["overlap"], 0)
            return int(self.causes["box"][peaks.argmax()])
        return int(self.cast[0])

    def _focus(self, count: int) -> Ints:
        """The anchor, those it has to do with in this step, its neighbours, and then the best."""
        anchor, cast = self.anchor, self.cast
        if self.subject is None and self.step.stage.order == "current":
            alive = self.state.fates[cast] <= Fate.KEPT
            return np.concatenate([cast[alive], cast[~alive]])[:count]
        causes = self.causes[(self.causes["by"] == anchor) | (self.causes["box"] == anchor)]
        centres = (self.state.boxes[:, :2] + self.state.boxes[:, 2:]) / 2
        near = cast[np.argsort(np.hypot(*(centres[cast] - centres[anchor]).T))[:_CLOSEST]]
        pairs = self.trace.pairs(np.concatenate([[anchor], near[near != anchor]]))
        touching = pairs.first == anchor
        neighbours = pairs.second[touching][np.argsort(-pairs.overlap[touching], kind="stable")]
        spared = causes[causes["kind"] == Kind.SPARE]["box"]
        wishes = np.concatenate(
            [[anchor], spared, causes["by"], causes["box"], neighbours, cast[:count]]
        )
        chosen = list(dict.fromkeys(wishes[np.isin(wishes, cast)].tolist()))[:count]
        return cast[np.isin(cast, chosen)]

    @cached_property
    def involved(self) -> Ints:
        """The subject, and the entries that this step sets against another."""
        subject = [] if self.subject is None else [self.subject]
        both = np.column_stack([self.causes["by"], self.causes["box"]]).ravel().tolist()
        return np.array(list(dict.fromkeys(subject + both)), np.int64)

    @cached_property
    def lines(self) -> Ints:
        """The matrices' rows and columns. A triangle needs them by input score."""
        lines = self.shown[self.ranks[self.shown] >= 0]
        return lines if self.step.stage.region == "all" else lines[np.argsort(self.ranks[lines])]

    def places(self, first: Ints, second: Ints) -> tuple[Flags, tuple[Ints, Ints]]:
        """Which of these pairs of entries have a cell in the matrices, and those cells."""
        place = np.full(len(self.ranks), -1)
        place[self.lines] = np.arange(len(self.lines))
        present = (place[first] >= 0) & (place[second] >= 0)
        return present, (place[first[present]], place[second[present]])

    @cached_property
    def _pairs(self) -> Pairs:
        return self.trace.pairs(self.lines)

    @cached_property
    def rivals(self) -> Flags:
        """The cells whose boxes may affect each other."""
        labels = self.trace.labels[self.lines] * self.trace.settings["class_aware"]
        return np.equal.outer(labels, labels)

    def overlaps(self) -> Floats:
        """The overlap matrix, with NaN in cells that have been cleared."""
        values = np.diag((self.trace.areas[self.lines] > 0).astype(float))
        _, cells = self.places(self._pairs.first, self._pairs.second)
        values[cells] = values[cells[::-1]] = self._pairs.overlap
        if self.step.stage.region != "all":
            values[np.tril_indices(len(values))] = np.nan
        if self.step.stage.region == "class":
            values[~self.rivals] = np.nan
        return values

    def turns(self, axis: str) -> Ints:
        """The step in which each line had its turn as a row or column, or -1 if it has not yet."""
        past = enumerate(self.trace.steps[: self.index + 1])
        turns = {step.subject: at for at, step in past if step.stage.axis == axis}
        return np.array([turns.get(entry, -1) for entry in self.lines.tolist()], np.int64)

    def weights(self) -> Floats:
        """The decay matrix, with NaN in cells that have not been worked out."""
        lines, count = self.lines, len(self.lines)
        if any(step.stage.fills_decay for step in self.trace.steps[: self.index + 1]):
            filled = np.triu(np.ones((count, count), bool), 1)
        else:
            turns, open_fate = self.turns("row"), self.state.fates[lines] == Fate.WAITING
            waited_until = np.where(open_fate, self.index, self.state.settled[lines])
            waited_until = np.where(turns >= 0, turns - 1, waited_until)
            filled = (turns[:, None] >= 0) & (waited_until >= turns[:, None])
        values = np.where(filled & self.rivals, self.state.blanks[lines, None], np.nan)
        written = self.trace.cells(self._pairs)
        past = written.step <= self.index
        present, cells = self.places(written.by[past], written.box[past])
        values[cells] = written.weight[past][present]
        return values

    def style(self, colours: Palette, entry: int) -> Style:
        if entry == self.step.sentinel:
            return colours.fates["sentinel"]
        if entry == self.subject and self.state.fates[entry] == Fate.WAITING:
            return turn_style(colours)
        return fate_style(colours, self.state.fates[entry])

    def class_symbol(self, colours: Palette, label: int) -> str:
        """The same through a run, unless it has more classes than there are symbols."""
        symbols = [*(style.symbol for style in colours.categories), *_MORE_SYMBOLS]
        classes = self.classes if len(self.classes) <= len(symbols) else self.shown_classes
        return symbols[classes.index(label)]

    def short_name(self, colours: Palette, entry: int) -> str:
        """The row's letter and, where several classes are shown, its class's symbol."""
        name, label = self.trace.row_name(entry), self.trace.labels[entry]
        return name + self.class_symbol(colours, label) if len(self.shown_classes) > 1 else name
