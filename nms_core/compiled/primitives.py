"""The few operations that plain Python spells differently. `backend` has their compiled forms."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def signed(number: Any) -> int:
    """As int64. Of a literal, this keeps numba from compiling a helper for that one value."""
    return int(number)


def unsigned(number: Any) -> int:
    """As uint64. As an index, this spares compiled code the test for a negative one."""
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


def float_bits(value: float) -> int:
    """Non-negative floats order as these integers do."""
    return int(np.float64(value + 0.0).view(np.int64))  # adding 0 turns -0 into 0


def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set."""
    return (int(word) & -int(word)).bit_length() - 1


def common_bits(words: NDArray[np.uint64], first: int, second: int, length: int) -> int:
    """How many bits are set in both of the stretches that start at `first` and `second`."""
    both = words[first : first + length] & words[second : second + length]
    return int(np.bitwise_count(both).sum())


def prefetch(values: NDArray[Any], at: int) -> None:
    """Hint that the element so far into an array's memory will soon be read. It need not exist."""


def exp(power: float) -> float:
    """Infinite where `math.exp` would raise."""
    return math.inf if power > 709.782712893384 else math.exp(power)
