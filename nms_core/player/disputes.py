"""Several lanes' comparison, as the player reads it.

It goes through the boxes by falling input score, and speaks of each by its *position* there.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nms_core.comparison import Agreement, Comparison
from nms_core.model import wording
from nms_core.model.checks import Ints
from nms_core.player.lane import Lane
from nms_core.player.parts import Chunk, chunk, short

_MOST_FEATURED = 12  # as many as the shared rows can hold


class Disputes:
    def __init__(self, lanes: Sequence[Lane], titles: Sequence[str], tell_all: bool) -> None:
        """At least two of the lanes have run. Unless `tell_all`, most reasons wait to be asked."""
        self.lanes, self._tell_all = lanes, tell_all
        self._running = {at: lane for at, lane in enumerate(lanes) if not lane.problem}
        self._titles = [titles[at] for at in self._running]
        self.comparison = Comparison([lane.trace for lane in self._running.values()], self._titles)

        def breadth(at: int) -> tuple[int, int]:
            return lanes[at].trace.per_row, len(lanes[at].shown)

        self.lead = max(self._running, key=breadth)
        lead = lanes[self.lead]
        takes_part = np.zeros(len(lead.trace.scores), bool)
        for lane in self._running.values():
            takes_part[self.comparison.common(lane.trace, lane.trace.ranked)] = True
        self._entries = lead.shown[takes_part[lead.shown]]
        self._positions = np.full(len(takes_part), -1)
        self._positions[self._entries] = np.arange(len(self._entries))

    def _positions_of(self, entries: Any) -> list[int]:
        return [at for at in self._positions[entries].tolist() if at >= 0]

    def finding(self, entry: int) -> dict[str, Any]:
        return {
            "position": int(self._positions[entry]),
            "reason": self.comparison.row(entry).reason,
            "causes": self._positions_of(self.comparison.culprits(entry)),
        }

    @cached_property
    def _disputed(self) -> tuple[Ints, Ints]:
        """Those that some run keeps in earnest; and those kept only as faded duplicates."""
        comparison, firm = self.comparison, np.zeros(len(self._positions), bool)
        for trace in comparison.traces:
            firm[comparison.common(trace, np.setdiff1d(trace.kept, trace.duplicates.entries))] = (
                True
            )
        disputed = comparison.entries(Agreement.FATES_DIFFER)
        disputed = disputed[self._positions[disputed] >= 0]
        firm = firm[disputed] | (not firm[disputed].any())  # if that is all, it is the dispute
        return disputed[firm], disputed[~firm]

    @cached_property
    def _featured(self) -> Ints:
        """The entries that are most disputed, and the best."""
        rescored = self.comparison.entries(Agreement.SCORES_DIFFER)
        disputed = np.concatenate([*self._disputed, rescored])[:_MOST_FEATURED]
        both = np.union1d(disputed, self._entries[:_MOST_FEATURED])
        return both[self._positions[both] >= 0]

    def _ending(self) -> str:
        lanes = zip(self._titles, self._running.values(), strict=True)
        counts = []
        for title, lane in lanes:
            kept, faded = len(lane.trace.kept), len(lane.trace.duplicates.entries)
            counts.append(f"{title} keeps {kept:,}" + (f" ({faded:,} faded)" if faded else ""))
        total = wording.boxes(len(self.lanes[self.lead].trace.detections))
        return f"Of {total}, {wording.listed(counts)}."

    @cached_property
    def chunk(self) -> Chunk:
        comparison, trace = self.comparison, self.lanes[self.lead].trace
        told = self._entries if self._tell_all else self._featured
        return chunk(
            {
                "lane": self.lead,
                "sameOverlaps": len({lane.measuring for lane in self._running.values()}) == 1,
                "row": trace.rows[self._entries].tolist(),
                "label": trace.labels[self._entries].tolist(),
                "bestScore": short(comparison.best_scores[self._entries], 3),
                "disputed": self._positions_of(np.concatenate(self._disputed)),
                "firm": len(self._disputed[0]),
                "rescored": self._positions_of(comparison.entries(Agreement.SCORES_DIFFER)),
                "findings": [self.finding(entry) for entry in told.tolist()],
                "summary": comparison.summary,
                "opening": f"The detector gave {wording.boxes(len(trace.detections))}. Step through"
                " them, the best score first, to see what each method does with each.",
                "ending": self._ending(),
            }
        )

    def asked(self, asks: Sequence[int]) -> list[int]:
        """The entries that the browser asks about, from its rank in each lane; the lead's first."""
        asked = []
        for at in sorted(self._running, key=lambda at: at != self.lead):
            lane = self.lanes[at]
            if at < len(asks) and (entry := lane.entry_at(asks[at])) is not None:
                asked.append(int(self.comparison.common(lane.trace, entry)))
        return [entry for entry in dict.fromkeys(asked) if self._positions[entry] >= 0]

    def listable(self, asked: Sequence[int]) -> Ints:
        """Every entry that the shared rows may come to hold."""
        wanted = [*self._featured.tolist(), *asked]
        culprits = [culprit for entry in wanted for culprit in self.comparison.culprits(entry)]
        return np.array([*wanted, *culprits], np.int64)
