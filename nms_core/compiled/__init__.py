"""One source that runs compiled by numba or as plain Python, whichever answers sooner."""

from nms_core.compiled.kernels import (
    inner,
    kernel,
    mode,
    single_pass,
    specialised,
    subroutine,
    when_compiling,
)
from nms_core.compiled.primitives import (
    common_bits,
    exp,
    float_bits,
    lowest_bit,
    prefetch,
    signed,
    unsigned,
)

__all__ = [
    "common_bits",
    "exp",
    "float_bits",
    "inner",
    "kernel",
    "lowest_bit",
    "mode",
    "prefetch",
    "signed",
    "single_pass",
    "specialised",
    "subroutine",
    "unsigned",
    "when_compiling",
]
