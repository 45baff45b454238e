"""One trace, as the player reads it.

The player knows only the entries in `Lane.shown`, and speaks of them by their *place* there.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from nms_core.geometry import Pairs
from nms_core.methods import Settings, configure
from nms_core.model import Detections, wording
from nms_core.model.errors import InputError
from nms_core.player.matrices import FEW_BOXES, Overlaps, best_overlaps, rivals, unlogged_cells
from nms_core.player.parts import Chunk, chunk, short
from nms_core.trace import Kind, Stage, Step, Trace, record
from nms_core.trace.replay import FATE_BY_KIND

MOST_BOXES = 20_000  # that take part
MOST_DECISIONS = 300_000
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


class Lane:
    """With `until`, only so many steps are told, and nothing that follows from the others."""

    def __init__(
        self, trace: Trace, until: int | None = None, problem: str = "", like: Iterable["Lane"] = ()
    ) -> None:
        """What is the same in one of the lanes `like` it is not worked out again."""
        _refuse_too_much(trace)
        self.trace, self.until, self.problem = trace, until, problem
        # Boxes that take no part are there too, under their best class, as far as room allows.
        detections = trace.detections
        rows = np.argsort(-detections.best_scores, kind="stable")[:MOST_BOXES]
        best = rows * trace.per_row + (detections.labels[rows] if trace.per_row > 1 else 0)
        self.shown = np.union1d(trace.ranked, best)
        self._places = np.full(len(trace.scores) + 1, -1)  # the last answers for entry -1
        self._places[self.shown] = np.arange(len(self.shown))
        twin = next((lane for lane in like if lane._geometry == self._geometry), None)
        self.boxes: Chunk = twin.boxes if twin else self._boxes()
        self.overlaps: Overlaps = (
            twin.overlaps if twin else best_overlaps(trace, self.shown, self._places)
        )

    @cached_property
    def _geometry(self) -> tuple[Any, ...]:
        """All that the boxes and their overlaps depend on."""
        trace = self.trace
        settings = [trace.settings[name] for name in ("pixel_offset", "class_aware")]
        return trace.detections, trace.measure, settings, trace.ranked.tobytes()

    @classmethod
    def failed(cls, detections: Detections, error: InputError) -> "Lane":
        """The boxes as they came, to be looked at and mended, under the error's message."""
        boxes_only = replace(detections, masks=None)
        settings = configure(class_aware=False, top_k=FEW_BOXES)
        return cls(record(boxes_only, settings), until=0, problem=str(error))

    def _of(self, entries: Any) -> list[int]:
        return self._places[entries].tolist()

    def _boxes(self) -> Chunk:
        trace, detections = self.trace, self.trace.detections
        rows, labels = trace.rows[self.shown], trace.labels[self.shown]
        objectness = detections.objectness
        return chunk(
            {
                "rowCount": len(detections),
                "perRow": trace.per_row,
                "row": rows.tolist(),
                "label": labels.tolist(),
                "name": [trace.row_name(entry) for entry in self.shown.tolist()],
                "score": short(trace.scores[self.shown]),
                "corners": short(detections.boxes[rows]),
                "area": short(trace.areas[self.shown], 5),
                "objectness": None if objectness is None else short(objectness[rows]),
                "classes": [[n, detections.class_name(n)] for n in np.unique(labels).tolist()],
            }
        )

    def _steps(self) -> dict[str, Any]:
        steps = self.trace.steps[: self.until]
        if not steps:
            title = "Cannot run" if self.problem else "Before NMS"
            sentence = self.problem or f"{wording.boxes(len(self.trace.detections))}, as they came."
            steps = (Step(Stage(title, (), order="input"), sentence),)
        elif self.until is not None and steps[-1].stage.order == "current":
            # That order would give the next sentinel away.
            steps = (*steps[:-1], steps[-1]._replace(stage=replace(steps[-1].stage, order="score")))
        stages: dict[Stage, int] = {}
        return {
            "stage": [stages.setdefault(step.stage, len(stages)) for step in steps],
            "stages": [_stage_fields(stage) for stage in stages],
            "sentence": [step.sentence for step in steps],
            "subject": self._of([-1 if step.subject is None else step.subject for step in steps]),
            "label": [step.label for step in steps],
        }

    @cached_property
    def run(self) -> Chunk:
        trace, told = self.trace, self.trace.decisions
        if self.until is not None:
            told = told[told["step"] < self.until]
        swaps = told[told["kind"] == Kind.SWAP]  # of rows, under a class that may not be shown
        told = told[self._places[told["box"]] >= 0]
        kinds = told["kind"]
        peaks, moves = told[kinds == Kind.PEAK], told[kinds == Kind.MOVE]
        events = told[(kinds != Kind.PEAK) & (kinds != Kind.SWAP)]

        def columns(decisions: Any, *numbers: str) -> dict[str, list[Any]]:
            return {
                "step": decisions["step"].tolist(),
                "box": self._of(decisions["box"]),
                "by": self._of(decisions["by"]),
                **{field: short(decisions[field]) for field in numbers},
            }

        swapped = trace.rows[np.column_stack([swaps["box"], swaps["by"]])]
        kept = f"{len(trace.kept):,} of {len(trace.scores):,} kept"
        if trace.per_row > 1:  # a box may be kept under several classes
            kept = f"{len(trace.kept):,} kept from {wording.boxes(len(trace.detections))}"
        return chunk(
            {
                "problem": bool(self.problem),
                "measure": trace.measure,
                "onMasks": trace.on_masks,
                "overSmaller": trace.settings["overlap"] == "ios",
                "summary": kept if self.until is None else "",
                "steps": self._steps(),
                "events": columns(events, "weight", "score")
                | {"fate": FATE_BY_KIND[events["kind"]].tolist()},
                "peaks": columns(peaks, "overlap", "weight"),
                "moves": columns(moves, "x1", "y1", "x2", "y2"),
                "swaps": {"step": swaps["step"].tolist(), "rows": swapped.tolist()},
            }
        )

    @cached_property
    def weights(self) -> Chunk:
        return chunk(self._weights(self.overlaps.pairs))

    def _weights(self, pairs: Pairs) -> dict[str, list[Any]]:
        step, by, box, weight = unlogged_cells(self.trace, pairs)
        told = slice(None) if self.until is None else step < self.until
        places = {"by": self._of(by[told]), "box": self._of(box[told])}
        return {"step": step[told].tolist(), **places, "weight": short(weight[told], 5)}

    def _reason(self, entry: int) -> str:
        return self.trace.reason(entry) if self.until is None else ""

    @cached_property
    def reasons(self) -> Chunk:
        return chunk([self._reason(entry) for entry in self.shown.tolist()])

    def close_up(self, place: int) -> dict[str, Any] | None:
        """What a large scene leaves out about one box: its reason, and its rivals' cells."""
        if not 0 <= place < len(self.shown):
            return None
        entry = int(self.shown[place])
        entries = rivals(self.trace, entry)
        near = Overlaps(entries, self.trace.pairs(entries), False, False, self._places)
        return {
            "place": place,
            "reason": self._reason(entry),
            "overlaps": near.content(),
            "weights": self._weights(near.pairs),
        }

    def parts(self, with_reasons: bool) -> dict[str, Chunk]:
        parts = {"boxes": self.boxes, "run": self.run, "weights": self.weights}
        parts["overlaps"] = self.overlaps.part
        return parts | {"reasons": self.reasons} if with_reasons else parts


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
        "peakName": method.peak_name,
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
