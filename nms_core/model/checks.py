"""Turn what callers pass into checked, contiguous arrays, or say what is wrong with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_core.compiled import kernel
from nms_core.model.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Above this, float64 no longer holds whole pixels.
MAX_COORDINATE = 1e15
_FLOAT, _INT = np.dtype(np.float64), np.dtype(np.int64)
_NUMPY_FLOATS = ".float16", ".float32", ".float64"
_LARGEST = float(np.finfo(np.float64).max)


def name_rows(bad: Flags | np.bool_) -> str:
    """Name the flagged rows: "row 1", "rows 1, 4" or "rows 0, 1, 2, 3, 4 and 20 more"."""
    rows = np.flatnonzero(bad)
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:5]))}{more}"


def as_array(values: Any, name: str) -> NDArray[Any]:
    if hasattr(values, "detach"):  # a tensor: NumPy takes neither gradients nor bfloat16
        values = values.detach()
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
    array = values if type(values) is np.ndarray else as_array(values, name)
    if array.dtype.kind in "fiubO":
        try:
            return _for_kernels(array, _FLOAT)
        except (ValueError, TypeError, OverflowError):
            pass
    raise InputError(f"{name} must hold real numbers only.")


@kernel
def all_finite(values: Floats) -> bool:
    finite = True
    for at in range(len(values)):
        finite &= abs(values[at]) <= _LARGEST
    return finite


@kernel
def all_proper(boxes: Floats) -> bool:
    flat = boxes.ravel()
    proper = True
    for row in range(len(boxes)):
        x1, y1, x2, y2 = flat[4 * row], flat[4 * row + 1], flat[4 * row + 2], flat[4 * row + 3]
        proper &= (x1 >= -MAX_COORDINATE) & (x1 <= x2) & (x2 <= MAX_COORDINATE)
        proper &= (y1 >= -MAX_COORDINATE) & (y1 <= y2) & (y2 <= MAX_COORDINATE)
    return proper


def _refuse_not_finite(values: Floats, name: str) -> None:
    if not all_finite(values.ravel()):
        bad = ~np.isfinite(values.reshape(len(values), -1)).all(axis=1)
        raise InputError(
            f"{name} has NaN or infinity in {name_rows(bad)}. The usual causes are a missing"
            " value, or an overflow when the model's output was decoded."
        )


def checked_boxes(values: Any) -> Floats:
    boxes = as_floats(values, "boxes")
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        if boxes.ndim and not len(boxes):
            return np.empty((0, 4))
        raise InputError(f"boxes must be n × 4 (x1, y1, x2, y2), not of shape {boxes.shape}.")
    if all_proper(boxes):
        return boxes
    _refuse_not_finite(boxes, "boxes")
    flipped = (boxes[:, 2:] < boxes[:, :2]).any(axis=1)
    if flipped.any():
        raise InputError(
            f"boxes has x2 < x1 or y2 < y1 in {name_rows(flipped)}. Boxes are corners"
            " (x1, y1, x2, y2); these may be x, y, width, height."
        )
    far = (np.abs(boxes) > MAX_COORDINATE).any(axis=1)
    raise InputError(f"boxes has a coordinate beyond ±{MAX_COORDINATE:g} in {name_rows(far)}.")


def check_rows(array: NDArray[Any], count: int, name: str, most_axes: int = 1) -> None:
    if not 1 <= array.ndim <= most_axes or len(array) != count:
        raise InputError(f"{name} needs one row per box ({count:,}), but has shape {array.shape}.")


def checked_numbers(values: Any, count: int, name: str, most_axes: int = 1) -> Floats:
    numbers = as_floats(values, name)
    check_rows(numbers, count, name, most_axes)
    _refuse_not_finite(numbers, name)
    return numbers


def checked_labels(values: Any, count: int) -> tuple[Ints, dict[int, str] | None]:
    """Integer labels; and, where they were given as text, the name of each integer."""
    labels = values if type(values) is np.ndarray else as_array(values, "labels")
    check_rows(labels, count, "labels")
    if labels.dtype.kind == "O":
        missing = np.array([label is None or label != label for label in labels], dtype=bool)
        if missing.any():
            raise InputError(f"labels has no value in {name_rows(missing)}.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "UST":
        names, codes = np.unique(labels, return_inverse=True)
        texts = [name.decode() if isinstance(name, bytes) else name for name in names.tolist()]
        return _for_kernels(codes, _INT), dict(enumerate(texts))
    if labels.dtype.kind == "f":
        broken = ~(np.abs(labels.astype(np.float64)) < 2.0**63) | (labels != np.floor(labels))
        if broken.any():
            raise InputError(
                f"labels must be integers or strings, unlike {name_rows(broken)}."
                " Scores and labels may have been swapped."
            )
    elif labels.dtype.kind not in "iub":
        raise InputError("labels must be integers or strings.")
    return _for_kernels(labels, _INT), None
