"""Binary masks, held as COCO run lengths so that a whole data set fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.model.checks import Flags, Ints, as_array, name_rows
from nms_core.model.errors import InputError

Runs = NDArray[np.uint32]
_PIXELS_AT_ONCE = 1 << 21  # as bits, they fit the processor's cache


def _edges(dense: Flags) -> NDArray[Any]:
    """Where a pixel differs from the one before it, going down the columns of mask after mask."""
    _, height, width = dense.shape
    bits = np.packbits(dense, axis=2)  # along the rows, as the memory lies
    changes = np.empty_like(bits)
    np.bitwise_xor(bits[:, 1:], bits[:, :-1], out=changes[:, 1:])
    tops = dense[:, 0].copy()
    tops[:, 1:] ^= dense[:, -1, :-1]
    changes[:, 0] = np.packbits(tops, axis=1)
    changed = np.flatnonzero(changes != 0)
    bit = np.flatnonzero(np.unpackbits(changes.ravel()[changed]).view(bool))
    line, byte = np.divmod(changed, changes.shape[2])
    mask, y = np.divmod(line, height)
    return np.sort(((mask * width + 8 * byte) * height + y)[bit >> 3] + (bit & 7) * height)


def _column_runs(dense: Flags) -> tuple[Runs, Ints]:
    count, pixels = len(dense), dense[0].size
    step = _PIXELS_AT_ONCE // pixels + 1
    edges = np.concatenate(
        [_edges(dense[at : at + step]) + at * pixels for at in range(0, count, step)]
    )
    borders = np.arange(count + 1) * pixels
    edges_before = np.searchsorted(edges, borders)
    runs = np.diff(np.insert(edges, edges_before, borders))
    return runs.astype(np.uint32), edges_before + np.arange(count + 1)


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
        runs, starts = _column_runs(dense)
        return cls(runs, starts, np.tile(np.array(dense.shape[1:], np.int64), (len(dense), 1)))

    @classmethod
    def joined(cls, parts: Sequence["Masks"]) -> "Masks":
        """The masks of all these, one after another."""
        starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
        runs = np.concatenate([part.runs for part in parts])
        return cls(runs, starts, np.concatenate([part.sizes for part in parts]))

    def __len__(self) -> int:
        return len(self.sizes)

    def runs_of(self, row: int) -> Runs:
        return self.runs[self.starts[row] : self.starts[row + 1]]

    def dense(self, row: int) -> Flags:
        """One mask as H × W."""
        runs = self.runs_of(row)
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs.astype(np.intp)).reshape(
            self.sizes[row], order="F"
        )

    def take(self, rows: Any) -> "Masks":
        first = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - first
        starts = np.concatenate([[0], lengths.cumsum()])
        shifts = first - starts[:-1]
        if len(shifts) and (shifts == shifts[0]).all():  # neighbours, as an image's masks are
            return Masks(self.runs[shifts[0] :][: starts[-1]].copy(), starts, self.sizes[rows])
        picked = np.repeat(shifts, lengths.astype(np.intp)) + np.arange(starts[-1])
        return Masks(self.runs[picked], starts, self.sizes[rows])
