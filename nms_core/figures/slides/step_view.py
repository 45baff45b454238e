"""Which entries a slide shows at one step, and what the trace says about them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from nms_core.figures.fates import style_name
from nms_core.figures.palette import Palette, Style
from nms_core.model.checks import Flags, Ints
from nms_core.trace import Fate, Kind, Trace
from nms_core.trace.decay import Matrices

MOST_SHOWN = 20  # a matrix of this size can still print its values
FOCUS = 16  # entries shown of a larger scene
_MORE_SYMBOLS = "◣△◥◐◑◒◓♠♣♥"  # with the palette's, one for each entry shown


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
        self.ranks = trace.ranks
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
        others = cast[cast != anchor]
        overlaps = self.trace.overlaps_with(anchor, others)
        touching = np.flatnonzero(overlaps)
        neighbours = others[touching[np.argsort(-overlaps[touching], kind="stable")[:count]]]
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
    def matrices(self) -> Matrices:
        return self.trace.matrices(self.index, self.lines)

    @cached_property
    def rivals(self) -> Flags:
        """The cells whose boxes may affect each other."""
        labels = self.trace.groups[self.lines]
        return np.equal.outer(labels, labels)

    def turns(self, axis: str) -> Ints:
        """The step in which each line had its turn as a row or column, or -1 if it has not yet."""
        past = enumerate(self.trace.steps[: self.index + 1])
        turns = {step.subject: at for at, step in past if step.stage.axis == axis}
        return np.array([turns.get(entry, -1) for entry in self.lines.tolist()], np.int64)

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
