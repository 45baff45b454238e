"""Binary masks, held as COCO run lengths so that a whole data set fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import kernel
from nms_core.model.checks import Flags, Ints, as_array, name_rows
from nms_core.model.errors import InputError

Runs = NDArray[np.uint32]


@kernel
def _column_runs(dense: NDArray[np.uint8]) -> tuple[Runs, Ints]:
    """Encode down the columns while reading along the rows, as the memory lies."""
    count, height, width = dense.shape
    runs = np.empty(1024, np.uint32)
    starts = np.zeros(count + 1, np.int64)
    edges = np.empty((width, height), np.int32)
    found = np.zeros(width, np.int64)
    for index in range(count):
        mask = dense[index]
        for x in range(width):
            edges[x, 0] = 0
            found[x] = mask[0, x] != (mask[height - 1, x - 1] if x else 0)
        for y in range(1, height):
            above, row = mask[y - 1], mask[y]
            changed = np.uint8(0)
            for x in range(width):
                changed = np.uint8(changed | (above[x] ^ row[x]))
            if changed:
                for x in range(width):
                    if above[x] != row[x]:
                        edges[x, found[x]] = y
                        found[x] += 1
        end = starts[index]
        if end + found.sum() >= len(runs):
            runs = np.concatenate((runs, np.empty(len(runs) + found.sum(), np.uint32)))
        previous = 0
        for x in range(width):
            for edge in range(found[x]):
                position = x * height + edges[x, edge]
                runs[end] = position - previous
                previous = position
                end += 1
        runs[end] = height * width - previous
        starts[index + 1] = end + 1
    return runs[: starts[count]].copy(), starts


@dataclass(frozen=True, eq=False)
class Masks:
    """n masks. Mask i is `runs[starts[i]:starts[i + 1]]`: 0s first, going down the columns."""

    runs: Runs
    starts: Ints
    sizes: Ints  # n × 2: height, width

    @classmethod
    def from_runs(cls, runs: Sequence[Any], sizes: Any) -> "Masks":
        """From one list of run lengths per mask, and one (height, width) per mask or for all."""
        shapes = np.broadcast_to(np.asarray(sizes, np.int64).reshape(-1, 2), (len(runs), 2)).copy()
        starts = np.cumsum([0, *map(len, runs)], dtype=np.int64)
        flat = np.concatenate([np.empty(0), *runs]).astype(np.int64)
        totals = np.diff(np.concatenate([[0], flat.cumsum()])[starts])
        wrong = (totals != shapes.prod(axis=1)) | (shapes < 0).any(axis=1) | (totals >= 2**32)
        wrong[np.searchsorted(starts, np.flatnonzero(flat < 0), "right") - 1] = True
        if wrong.any():
            raise InputError(f"The mask's runs do not add up to its size in {name_rows(wrong)}.")
        return cls(flat.astype(np.uint32), starts, shapes)

    @classmethod
    def from_dense(cls, values: Any) -> "Masks":
        """From an n × H × W array of 0 and 1 (or 0 and 255)."""
        dense = as_array(values, "masks")
        if dense.ndim and not len(dense):
            return cls.from_runs([], (0, 0))
        if dense.ndim != 3 or not dense.size or dense.dtype.kind not in "fiub":
            raise InputError(f"masks must be n × H × W numbers, not of shape {dense.shape}.")
        if dense.dtype != bool:
            inside = dense != 0
            if not np.isin(dense[inside], (1, 255)).all():
                unclear = ~np.isin(dense, (0, 1, 255)).all(axis=(1, 2))
                raise InputError(
                    f"masks has values other than 0 and 1 in {name_rows(unclear)}."
                    " Threshold probabilities first, as in masks > 0.5."
                )
            dense = inside
        runs, starts = _column_runs(np.require(dense, requirements=["C", "W"]).view(np.uint8))
        return cls(runs, starts, np.tile(np.array(dense.shape[1:], np.int64), (len(dense), 1)))

    def __len__(self) -> int:
        return len(self.sizes)

    def runs_of(self, row: int) -> Runs:
        return self.runs[self.starts[row] : self.starts[row + 1]]

    def dense(self, row: int) -> Flags:
        """One mask as H × W."""
        runs = self.runs_of(row)
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(self.sizes[row], order="F")

    def take(self, rows: Any) -> "Masks":
        first = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - first
        starts = np.concatenate([[0], lengths.cumsum()])
        picked = np.repeat(first - starts[:-1], lengths) + np.arange(starts[-1])
        return Masks(self.runs[picked], starts, self.sizes[rows])
