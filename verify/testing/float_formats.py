"""The floating-point formats that an implementation can use, each with its default tolerance."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from verify.errors import InputError, format_value
from verify.mathematics.numbers import FloatArray


@dataclass(frozen=True)
class FloatFormat:
    name: str
    digits: int  # decimal digits of the significand
    relative_tolerance: float  # the default relative error of an output
    input_shift: float  # the default also allows the effect of this relative change in each input

    @cached_property
    def unit_roundoff(self) -> float:
        return float(np.finfo(self.name).epsneg)

    @cached_property
    def min_normal(self) -> float:
        return float(np.finfo(self.name).smallest_normal)

    def round_value(self, value: float) -> float:
        """Return the nearest number of this format, which may be infinite. An int is unchanged."""
        if self.name == "float64" or isinstance(value, int):
            return value
        with np.errstate(all="ignore"):
            return float(np.float32(value))

    def is_normal_or_special(self, value: float) -> bool:
        """Return whether `value` rounds to this format without underflow or overflow."""
        is_special = not value or not math.isfinite(value)
        return is_special or self.min_normal <= abs(self.round_value(value)) < math.inf

    def compute_ulps(self, sizes: FloatArray) -> FloatArray:
        return np.spacing(sizes.astype(self.name)).astype(float)


FLOAT64 = FloatFormat("float64", digits=16, relative_tolerance=1e-11, input_shift=1e-13)
FLOAT32 = FloatFormat("float32", digits=7, relative_tolerance=1e-4, input_shift=1e-6)


def parse_float_format(dtype: DTypeLike) -> FloatFormat:
    """Return the format of `dtype`: a name, or a NumPy or PyTorch dtype."""
    name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
    if name in ("float64", "float"):
        return FLOAT64
    if name == "float32":
        return FLOAT32
    raise InputError(f"dtype must be 'float64' or 'float32', but is {format_value(name)}.")
