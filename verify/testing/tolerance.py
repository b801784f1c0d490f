"""The allowed error of an output."""

import math
import sys
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

import numpy as np

from verify.errors import InputError, UndecidedError, format_value
from verify.mathematics.numbers import FloatArray
from verify.testing.float_formats import FLOAT64, FloatFormat
from verify.testing.problems.base import Inputs, Problem, Value, Values

WIDTH_FRACTION = 1e-3  # cap on the default for a narrow interval, as a fraction of its width
ROUNDING_ULPS = 4  # added to that cap, for rounding in a few double operations
WRITING_ERROR = 5e-15  # maximum relative error of rounding to 15 digits


@dataclass(frozen=True)
class Tolerance:
    """atol + rtol |reference| + ulps ulp(reference), or the default if none of the three is given."""

    rtol: float | None = None
    atol: float | None = None
    ulps: float | None = None
    float_format: FloatFormat = FLOAT64

    def __post_init__(self) -> None:
        for name, value in self.explicit.items():
            if not isinstance(value, Real) or not 0 <= float(value) <= sys.float_info.max:
                raise InputError(f"{name} must be a finite number, 0 or more, but is {format_value(value)}.")

    @property
    def explicit(self) -> dict[str, float]:
        values = {"rtol": self.rtol, "atol": self.atol, "ulps": self.ulps}
        return {name: value for name, value in values.items() if value is not None}

    def compute_allowed_errors(self, expected: FloatArray, min_scale: float = 0) -> FloatArray:
        """Return the allowed errors without conditioning. The last axis holds the outputs of one case."""
        size = np.where(np.isfinite(expected), np.abs(expected), 0)
        with np.errstate(all="ignore"):
            if self.explicit:
                rtol, atol, ulps = (float(value or 0) for value in (self.rtol, self.atol, self.ulps))
                return atol + rtol * size + ulps * np.nan_to_num(self.float_format.compute_ulps(size))
            # An endpoint of 0 uses the magnitude of the other. Subnormals may be flushed to 0.
            scale = np.where(size == 0, size.max(axis=-1, keepdims=True), size)
            return (
                self.float_format.relative_tolerance * np.maximum(scale, min_scale)
                + self.float_format.min_normal
            )


def compute_width_limits(expected: FloatArray, float_format: FloatFormat) -> FloatArray:
    """Return the cap on the default allowance for each value: infinite, except for a narrow interval.

    The last axis holds one scalar, or (lower, upper) pairs. An interval is narrow where the default
    relative error in its ends would exceed WIDTH_FRACTION of its width.
    """
    if expected.shape[-1] % 2:
        return np.full_like(expected, np.inf)
    with np.errstate(invalid="ignore", over="ignore"):
        limits = WIDTH_FRACTION * np.repeat(expected[..., 1::2] - expected[..., ::2], 2, axis=-1)
        sizes = np.abs(expected)
        rounding = ROUNDING_ULPS * float_format.compute_ulps(sizes) + float_format.min_normal
        return np.where(float_format.relative_tolerance * sizes > limits, limits + rounding, np.inf)


def find_degenerate_interval(actual: Inputs, expected: Values, tolerance: Tolerance, written: bool) -> str:
    """Describe the first (lower, upper) pair in `actual` that is reversed or has zero width, or return "".

    Zero width is accepted where rounding, `atol` or `ulps` covers the reference's width; `rtol` never does.
    """
    for index in range(0, len(actual) - 1, 2):
        lower, upper = actual[index : index + 2]
        if lower > upper:
            return f"gave lower = {lower!r}, which is greater than upper = {upper!r}"
        if lower == upper and math.isfinite(lower):
            ulp = float(tolerance.float_format.compute_ulps(np.abs([lower]))[0])
            allowed = (ROUNDING_ULPS + (tolerance.ulps or 0)) * ulp + tolerance.float_format.min_normal
            allowed += (tolerance.atol or 0) + (compute_writing_error(lower) if written else 0)
            if compute_distance(expected[index], expected[index + 1]) > 2 * allowed:
                return f"gave lower = upper = {lower!r}, an interval of zero width"
    return ""


def compute_writing_error(value: float) -> float:
    """Return the maximum error from writing `value` to a file: 0 if it has more than 15 digits."""
    return WRITING_ERROR * abs(value) if math.isfinite(value) and float(f"{value:.15g}") == value else 0.0


def compute_sensitivity(
    problem: Problem, inputs: Inputs, expected: Values, input_shift: float, written: bool
) -> list[float]:
    """Return the change in each output, summed over a relative change of `input_shift` in each input."""
    total = [0.0] * len(expected)
    for index, scale in enumerate(problem.get_shift_scales(inputs, written)):
        changes = [[0.0] * len(expected)]
        for shift in (-input_shift * scale, input_shift * scale) if scale else ():
            with suppress(InputError, UndecidedError):  # the shifted input may be outside the problem
                shifted = problem.compute_values(
                    (*inputs[:index], inputs[index] + shift, *inputs[index + 1 :])
                )
                if len(shifted) == len(expected):
                    distances = map(compute_distance, shifted, expected, strict=True)
                    changes.append([distance if math.isfinite(distance) else 0.0 for distance in distances])
        total = [subtotal + max(column) for subtotal, *column in zip(total, *changes, strict=True)]
    return total


def round_to_double(value: Value) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def compute_distance(first: Value, second: Value) -> float:
    """Return |`first` - `second`|, computed exactly and then rounded; infinite if either is NaN."""
    if any(isinstance(value, float) and not math.isfinite(value) for value in (first, second)):
        return 0.0 if first == second else math.inf
    return round_to_double(abs(Fraction(first) - Fraction(second)))
