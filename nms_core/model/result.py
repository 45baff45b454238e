"""What a method keeps."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from nms_core.model.checks import Floats, Ints


class Result(NamedTuple):
    """What a method keeps, by falling final score."""

    indices: Ints  # input rows
    scores: Floats
    labels: NDArray[Any]
    boxes: Floats
