"""Turn what callers pass into checked, contiguous arrays, or say what is wrong with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.model.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Above this, float64 no longer holds whole pixels.
MAX_COORDINATE = 1e15
_FLOAT, _INT = np.dtype(np.float64), np.dtype(np.int64)
_NUMPY_FLOATS = ".float16", ".float32", ".float64"


def name_rows(bad: Flags | np.bool_) -> str:
    """Name the flagged rows: "row 1", "rows 1, 4" or "rows 0, 1, 2, 3, 4 and 20 more"."""
    rows = np.flatnonzero(bad)
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(map(str, rows[:5]))}{more}"


def as_array(values: Any, name: str) -> NDArray[Any]:
    if type(values) is np.ndarray:
        return values
    if hasattr(values, "detach"):  # a tensor: NumPy takes no gradients, GPU memory or bfloat16
        values = values.detach().cpu()
        if values.is_floating_point() and not str(values.dtype).endswith(_NUMPY_FLOATS):
            values = values.double()
    try:
        return np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from None


def _for_kernels(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Each other layout, and a read-only flag, would compile every kernel once more."""
    return array if array.dtype is dtype and array.flags.carray else array.astype(dtype, "C")


def as_floats(values: Any, name: str) -> Floats:
    array = as_array(values, name)
    if array.dtype.kind in "fiubO":
        try:
            return _for_kernels(array, _FLOAT)
        except (ValueError, TypeError, OverflowError):
            pass
    raise InputError(f"{name} must hold real numbers only.")


def refuse_not_finite(values: Floats, name: str) -> None:
    if not np.isfinite(values).all():
        bad = ~np.isfinite(values.reshape(len(values), -1)).all(axis=1)
        raise InputError(
            f"{name} has NaN or infinity in {name_rows(bad)}. The usual causes are a missing"
            " value, or an overflow when the model's output was decoded."
        )


def refuse_out_of_range(coordinates: Floats, name: str) -> None:
    least, most = coordinates.min(initial=0), coordinates.max(initial=0)
    if not -MAX_COORDINATE <= least <= most <= MAX_COORDINATE:
        refuse_not_finite(coordinates, name)
        far = (np.abs(coordinates) > MAX_COORDINATE).reshape(len(coordinates), -1).any(axis=1)
        raise InputError(f"{name} has a coordinate beyond ±{MAX_COORDINATE:g} in {name_rows(far)}.")


def checked_boxes(values: Any) -> Floats:
    boxes = as_floats(values, "boxes")
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        if boxes.ndim and not len(boxes):
            return np.empty((0, 4))
        raise InputError(
            f"boxes must be n × 4 (x1, y1, x2, y2), not of shape {boxes.shape}. Rotated boxes are"
            ' n × 4 × 2 corners, or n × 5 with box_format="cxcywhr".'
        )
    refuse_out_of_range(boxes, "boxes")
    flipped = (boxes[:, 2] < boxes[:, 0]) | (boxes[:, 3] < boxes[:, 1])
    if flipped.any():
        raise InputError(
            f"boxes has x2 < x1 or y2 < y1 in {name_rows(flipped)}. Boxes are corners"
            " (x1, y1, x2, y2); these may be x, y, width, height."
        )
    return boxes


def check_rows(array: NDArray[Any], count: int, name: str, most_axes: int = 1) -> None:
    if not 1 <= array.ndim <= most_axes or len(array) != count:
        raise InputError(f"{name} needs one row per box ({count:,}), but has shape {array.shape}.")


def checked_numbers(values: Any, count: int, name: str, most_axes: int = 1) -> Floats:
    numbers = as_floats(values, name)
    check_rows(numbers, count, name, most_axes)
    refuse_not_finite(numbers, name)
    return numbers


def checked_flags(values: Any, count: int, name: str) -> Flags:
    """None stands for all false."""
    flags = np.zeros(count, bool) if values is None else as_array(values, name).astype(bool)
    check_rows(flags, count, name)
    return flags


def checked_labels(
    values: Any, count: int, name: str = "labels"
) -> tuple[Ints, dict[int, str] | None]:
    """Integer labels; and, where they were given as text, the name of each integer.

    None stands for all of one class.
    """
    if values is None:
        return np.zeros(count, _INT), None
    labels = as_array(values, name)
    check_rows(labels, count, name)
    if labels.dtype.kind == "O":
        missing = np.array([label is None or label != label for label in labels], dtype=bool)
        if missing.any():
            raise InputError(f"{name} has no value in {name_rows(missing)}.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "UST":
        names, codes = np.unique(labels, return_inverse=True)
        texts = [text.decode() if isinstance(text, bytes) else text for text in names.tolist()]
        return _for_kernels(codes, _INT), dict(enumerate(texts))
    if labels.dtype.kind == "f":
        broken = ~(np.abs(labels.astype(np.float64)) < 2.0**63) | (labels != np.floor(labels))
        if broken.any():
            raise InputError(
                f"{name} must be integers or strings, unlike {name_rows(broken)}."
                f" Scores and {name} may have been swapped."
            )
    elif labels.dtype.kind not in "iub":
        raise InputError(f"{name} must be integers or strings.")
    return _for_kernels(labels, _INT), None
