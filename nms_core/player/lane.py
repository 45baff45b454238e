"""One trace, as the player reads it.

The player knows only the entries in `Lane.shown`, which go by falling input score, and speaks of
each by its *rank* there.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from nms_core.lessons import listings
from nms_core.methods import Settings, configure
from nms_core.model import Detections, wording
from nms_core.model.checks import Ints
from nms_core.model.errors import InputError
from nms_core.player import editing
from nms_core.player.matrices import FEW_BOXES, Overlaps, best_overlaps, rivals
from nms_core.player.parts import Chunk, amounts, chunk, outlines, printed, short
from nms_core.trace import Kind, Stage, Step, Trace, record
from nms_core.trace.decay import NEVER
from nms_core.trace.replay import FATE_BY_KIND

MOST_BOXES = 20_000  # that take part
MOST_DECISIONS = 300_000
_DIVISORS = {"iou": "union", "ios": "smaller"}  # the measures that are a ratio of areas
_stage_fields = cache(asdict)


def _refuse_too_much(trace: Trace) -> None:
    remedy = "Raise the score threshold, or let fewer boxes in."
    if len(trace.ranked) > MOST_BOXES:
        raise InputError(
            f"{len(trace.ranked):,} boxes take part, and the player steps through at most"
            f" {MOST_BOXES:,}. {remedy}"
        )
    if len(trace.decisions) > MOST_DECISIONS + len(trace.scores):
        raise InputError(
            f"This run makes {len(trace.decisions):,} decisions, and the player steps through"
            f" about {MOST_DECISIONS:,} at most. {remedy}"
        )


def _shown(trace: Trace) -> Ints:
    """Boxes that take no part are there too, under their best class, as far as the limit allows."""
    detections = trace.detections
    rows = np.argsort(-detections.best_scores, kind="stable")[:MOST_BOXES]
    best = rows * trace.per_row + (detections.labels[rows] if trace.per_row > 1 else 0)
    entries = np.union1d(trace.ranked, best)
    return entries[np.argsort(-trace.scores[entries], kind="stable")]


class Lane:
    """With `until`, only so many steps are told, and nothing that follows from the others.

    Without `hints`, it does not say which score threshold would cut the duplicates.
    """

    def __init__(
        self,
        trace: Trace,
        until: int | None = None,
        hints: bool = True,
        problem: str = "",
        like: Iterable["Lane"] = (),
    ) -> None:
        """What is the same in one of the lanes `like` it is not worked out again."""
        _refuse_too_much(trace)
        self.trace, self.until, self.hints, self.problem = trace, until, hints, problem
        self.shown = _shown(trace)
        self.ranks = np.full(len(trace.scores) + 1, -1)  # by entry; the last answers for entry -1
        self.ranks[self.shown] = np.arange(len(self.shown))
        twin = next((lane for lane in like if lane._geometry == self._geometry), None)
        self._shared: dict[str, Any] = twin._shared if twin else {}

    @classmethod
    def failed(cls, detections: Detections, error: InputError) -> "Lane":
        """The boxes as they came, to be looked at and mended, under the error's message."""
        boxes_only = replace(detections, masks=None)
        settings = configure(class_aware=False, top_k=FEW_BOXES)
        return cls(record(boxes_only, settings), until=0, problem=str(error))

    @property
    def measuring(self) -> tuple[Any, ...]:
        """All that the overlap of two given boxes depends on."""
        return self.trace.detections, self.trace.measure, self.trace.settings["pixel_offset"]

    @cached_property
    def _geometry(self) -> tuple[Any, ...]:
        return *self.measuring, self.trace.settings["class_aware"], self.trace.ranked.tobytes()

    def _ranks_of(self, entries: Any) -> list[int]:
        return self.ranks[entries].tolist()

    @property
    def is_measured(self) -> bool:
        return "overlaps" in self._shared

    @property
    def overlaps(self) -> Overlaps:
        if not self.is_measured:
            self._shared["overlaps"] = best_overlaps(self.trace, self.shown, self.ranks)
        return self._shared["overlaps"]

    @property
    def boxes(self) -> Chunk:
        if "boxes" not in self._shared:
            self._shared["boxes"] = chunk(self._boxes())
        return self._shared["boxes"]

    def _boxes(self) -> dict[str, Any]:
        trace, detections = self.trace, self.trace.detections
        rows, labels = trace.rows[self.shown], trace.labels[self.shown]
        frames, angles = editing.frames(detections)
        boxes = {
            "rowCount": len(detections),
            "perRow": trace.per_row,
            "row": rows.tolist(),
            "label": labels.tolist(),
            "name": [trace.row_name(entry) for entry in self.shown.tolist()],
            "score": short(trace.scores[self.shown]),
            "printed": printed(trace.scores[self.shown]),
            "box": short(frames[rows]),
            "area": amounts(trace.areas[self.shown]),
            "classes": [[n, detections.class_name(n)] for n in np.unique(labels).tolist()],
            "canTurn": detections.masks is None,
        }
        if detections.corners is not None:
            boxes |= {"angle": short(angles[rows]), "corners": short(outlines(detections)[rows])}
        if detections.objectness is not None:
            objectness = detections.objectness[rows]
            boxes |= {"objectness": short(objectness), "printedObjectness": printed(objectness)}
        if detections.sources is not None:
            numbers = np.unique(detections.sources).tolist()
            names = {number: editing.source_name(detections, number) for number in numbers}
            boxes |= {"source": detections.sources[rows].tolist(), "sources": names}
        return boxes

    def _steps(self) -> dict[str, Any]:
        steps = self.trace.steps[: self.until]
        if not steps:
            title = "Cannot run" if self.problem else "Before NMS"
            sentence = self.problem or f"{wording.boxes(len(self.trace.detections))}, as they came."
            steps = (Step(Stage(title, (), order="input"), sentence),)
        elif self.until is not None and steps[-1].stage.order == "current":
            # That order would give the next sentinel away.
            steps = (*steps[:-1], steps[-1]._replace(stage=replace(steps[-1].stage, order="score")))
        elif self.until is None and not self.hints and self.trace.duplicates.cut is not None:
            steps = (
                *steps[:-1],
                steps[-1]._replace(sentence=f"Done: {self._outcome()['summary']}."),
            )
        stages: dict[Stage, int] = {}
        subjects = [-1 if step.subject is None else step.subject for step in steps]
        return {
            "stage": [stages.setdefault(step.stage, len(stages)) for step in steps],
            "stages": [_stage_fields(stage) for stage in stages],
            "sentence": [step.sentence for step in steps],
            "subject": self._ranks_of(subjects),
            "label": [step.label for step in steps],
        }

    def _decisions(self) -> dict[str, Any]:
        trace, told = self.trace, self.trace.decisions
        if self.until is not None:
            told = told[told["step"] < self.until]
        kinds, is_shown = told["kind"], self.ranks[told["box"]] >= 0
        swaps = told[kinds == Kind.SWAP]  # of rows, under a class that may not be shown
        peaks, moves = told[is_shown & (kinds == Kind.PEAK)], told[is_shown & (kinds == Kind.MOVE)]
        events = told[is_shown & (kinds != Kind.PEAK) & (kinds != Kind.SWAP)]

        def table(decisions: Any, **more: Any) -> dict[str, Any]:
            boxes = {field: self._ranks_of(decisions[field]) for field in ("box", "by")}
            return {"step": decisions["step"].tolist(), **boxes, **more}

        swapped = trace.rows[np.column_stack([swaps["box"], swaps["by"]])]
        moved = np.column_stack([moves[side] for side in ("x1", "y1", "x2", "y2")])
        return {
            "events": table(
                events,
                fate=FATE_BY_KIND[events["kind"]].tolist(),
                score=short(events["score"]),
                printed=printed(events["score"]),
                weight=printed(events["weight"]),
            ),
            "peaks": table(peaks, overlap=printed(peaks["overlap"])),
            "moves": table(moves, to=short(moved)),
            "swaps": {"step": swaps["step"].tolist(), "rows": swapped.tolist()},
        }

    def _outcome(self) -> dict[str, Any]:
        """How the run ends, in a few words; and the cut, if it leaves decayed duplicates."""
        trace, before = self.trace, wording.boxes(len(self.trace.detections))
        if self.until is not None:
            return {"summary": "", "before": before, "after": "", "kept": []}
        kept, duplicates = len(trace.kept), trace.duplicates
        outcome: dict[str, Any] = {
            "summary": f"{kept:,} of {len(trace.scores):,} kept",
            "before": before,
            "after": wording.boxes(kept),
            "kept": self._ranks_of(trace.kept),
        }
        if trace.per_row > 1:  # a box may be kept under several classes
            outcome["summary"] = f"{kept:,} kept from {before}"
        if duplicates.cut is not None:
            faded = len(duplicates.entries)
            outcome["summary"] = f"{kept - faded:,} kept, {faded:,} faded"
            outcome["after"] = f"{kept - faded:,} + {faded:,} faded"
            outcome["duplicates"] = {"ranks": self._ranks_of(duplicates.entries)}
            if self.hints:
                action = f"Cut at {wording.setting(duplicates.cut)}"
                outcome["duplicates"] |= {"cut": duplicates.cut, "action": action}
        return outcome

    def _blanks(self) -> dict[str, Any]:
        """The rule for the decay matrix's cells between boxes that do not touch: see `Decay`."""
        decay = self.trace.decay(self.trace.pairs(self.shown[:0]))
        by_entry = {
            "opens": decay.opens,
            "closes": decay.closes,
            "groups": decay.groups,
            "rowSteps": decay.row_steps,
            "columnSteps": decay.column_steps,
        }
        rule = {name: values[self.shown].tolist() for name, values in by_entry.items()}
        return rule | {"weight": printed(decay.blanks[self.shown])}

    @cached_property
    def run(self) -> Chunk:
        trace = self.trace
        measure = {
            "measure": trace.measure,
            "onMasks": trace.on_masks,
            "divisor": _DIVISORS.get(trace.settings["overlap"]),
        }
        course = {"problem": bool(self.problem), "steps": self._steps(), "blanks": self._blanks()}
        return chunk(measure | course | self._decisions() | self._outcome())

    def _cells(self, overlaps: Overlaps) -> dict[str, Any]:
        """The decay matrix's cells among the entries that are covered."""
        step, by, box, weight = self.trace.decay(overlaps.pairs).cells
        covered = np.zeros(len(self.ranks), bool)
        covered[overlaps.covered] = True
        told = covered[by] & covered[box] & (step < (NEVER if self.until is None else self.until))
        ranks = {"by": self._ranks_of(by[told]), "box": self._ranks_of(box[told])}
        return {"step": step[told].tolist(), **ranks, "weight": printed(weight[told])}

    @cached_property
    def decay(self) -> Chunk:
        return chunk(self._cells(self.overlaps))

    def _reason(self, entry: int) -> str:
        return self.trace.reason(entry) if self.until is None else ""

    @cached_property
    def reasons(self) -> Chunk:
        return chunk([self._reason(entry) for entry in self.shown.tolist()])

    @cached_property
    def listing(self) -> Chunk | None:
        """The method in NumPy, with the lines and the variables of each step."""
        listing = listings.of(self.trace.settings.method.name)
        if listing is None or self.until is not None:
            return None
        frames, lit = listings.follow(self.trace), dict[tuple[int, ...], int]()
        return chunk(
            {
                "lines": listing.lines,
                "code": listing.code,
                "litAt": [lit.setdefault(frame.lines, len(lit)) for frame in frames],
                "lit": list(lit),
                "variables": {at: f.variables for at, f in enumerate(frames) if f.variables},
            }
        )

    def entry_at(self, rank: int) -> int | None:
        return int(self.shown[rank]) if 0 <= rank < len(self.shown) else None

    def close_up(self, rank: int, entries: Ints | None = None) -> dict[str, Any] | None:
        """What a large scene leaves out: a box's reason, and the cells of these or its rivals."""
        entry = self.entry_at(rank)
        if entries is None and entry is not None:
            entries = rivals(self.trace, entry)
        if entries is None:
            return None
        entries = np.unique(entries[self.ranks[entries] >= 0])
        near = Overlaps(entries, self.trace.pairs(entries), self.ranks)
        return {
            "rank": rank,
            "reason": "" if entry is None else self._reason(entry),
            "overlaps": near.content(),
            "decay": self._cells(near),
        }

    def chunks(
        self, with_reasons: bool, with_listing: bool = False, with_matrices: bool = True
    ) -> dict[str, Chunk]:
        chunks = {"boxes": self.boxes, "run": self.run}
        if with_matrices:
            chunks |= {"overlaps": self.overlaps.chunk, "decay": self.decay}
        if with_reasons:
            chunks["reasons"] = self.reasons
        if with_listing and self.listing:
            chunks["listing"] = self.listing
        return chunks


def describe(settings: Settings, title: str | None, sliders: Any = False) -> dict[str, Any]:
    """The method and its settings. `sliders` is True for the usual ones, or their names."""
    method = settings.method
    usual = [setting.name for setting in method.own_settings] + ["score_threshold"]
    names = usual if sliders is True else sliders or ()
    return {
        "method": method.name,
        "title": title or method.title,
        "pseudocode": method.pseudocode,
        "formula": method.formula(settings.values),
        "hasColumnMaxima": method.has_column_maxima,
        "maximumName": method.peak_name,
        "classTable": method.shows_class_table,
        "classAware": settings["class_aware"],
        "scoreThreshold": settings["score_threshold"],
        "controls": [
            {
                field: getattr(setting, field)
                for field in ("name", "label", "help", "optional", "choices", "slider", "ends")
            }
            | {"value": settings[setting.name]}
            for setting in settings.active
            if setting.name in names and (setting.slider or setting.choices)
        ],
    }
