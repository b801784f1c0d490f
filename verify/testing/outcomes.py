"""Compare one output with its reference."""

import math
from typing import NamedTuple

import numpy as np

from verify.mathematics.numbers import FloatArray
from verify.testing.calls import Output
from verify.testing.float_formats import FLOAT64, FloatFormat
from verify.testing.problems.base import REFERENCE_DIGITS, Inputs, Problem, Values
from verify.testing.tolerance import (
    Tolerance,
    compute_distance,
    compute_sensitivity,
    compute_width_limits,
    compute_writing_error,
    find_degenerate_interval,
    round_to_double,
)
from verify.verdict import Verdict


class CaseResult(NamedTuple):
    """The comparison of one output with its reference.

    Attributes
    ----------
    problem : Problem
        The kind of function, the family and the settings.
    label : str
        The name of the case, or the row of the file.
    inputs : tuple of float
        The arguments, followed by the free parameters.
    actual : tuple of float
        The output of the implementation.
    expected : tuple of Fraction or float
        The reference values.
    error_ratio : float
        The largest error divided by the allowed error. The case passes if it is at most 1.
    verdict : Verdict
        The rigour of the reference, ``certified`` or ``checked``. Use `passed` for the comparison.
    digits : int or None
        The number of reference digits to display; None for the midpoint of a 64-bit enclosure.
    error_message : str
        Why the output is invalid, such as an exception; otherwise empty.
    float_format : FloatFormat
        The format of the implementation's numbers.

    Examples
    --------
    >>> from verify.testing import measure
    >>> (result,) = measure(lambda x: 0.5, "normal", kind="cdf", inputs=[[0]]).outcomes
    >>> result.passed, result.named_inputs, result.verdict
    (True, {'x': 0.0}, 'certified')
    """

    problem: Problem
    label: str
    inputs: Inputs
    actual: tuple[float, ...]
    expected: Values
    error_ratio: float
    verdict: Verdict
    digits: int | None
    error_message: str = ""
    float_format: FloatFormat = FLOAT64

    @property
    def certified(self) -> bool:
        """Whether the reference is certified."""
        return self.verdict is Verdict.CERTIFIED

    @property
    def passed(self) -> bool:
        """Whether every output is within the tolerance."""
        return self.error_ratio <= 1

    @property
    def named_inputs(self) -> dict[str, float]:
        """The inputs by parameter name."""
        return dict(zip(self.problem.inputs, self.inputs, strict=True))

    @property
    def relative_errors(self) -> list[float]:
        """The relative error of each output. For a reference of 0, it is relative to the largest one."""
        if self.error_message:
            return [math.inf] * len(self.expected)
        sizes = [max(abs(round_to_double(value)), self.problem.min_error_scale) for value in self.expected]
        largest = max(filter(math.isfinite, sizes), default=0)
        errors = _compute_errors(self.actual, self.expected, self.float_format)
        return [_divide_error(error, size or largest) for error, size in zip(errors, sizes, strict=True)]

    @property
    def digits_lost(self) -> float:
        """The number of wrong digits, out of the 16 of a double or the 7 of a float32."""
        max_error = max(self.relative_errors)
        digits = float(self.float_format.digits)
        return round(min(max(math.log10(max_error) + digits, 0.0), digits), 1) if max_error else 0.0


def check_output(
    problem: Problem,
    label: str,
    inputs: Inputs,
    actual: tuple[float, ...],
    tolerance: Tolerance,
    written: bool,
) -> CaseResult:
    """Compare `actual` with the reference. `written` allows for its rounding to 15 digits in a file."""
    expected, digits, verdict = problem.compute_reference(inputs)
    float_format = tolerance.float_format
    shown_digits = min(digits, FLOAT64.digits + 1)
    outcome = CaseResult(
        problem, label, inputs, actual, expected, math.inf, verdict, shown_digits, "", float_format
    )
    if len(actual) != len(expected):
        return outcome._replace(
            error_message=f"gave {len(actual)} values where the answer has {len(expected)}"
        )
    errors = _compute_errors(actual, expected, float_format)
    if errors == [0]:
        return outcome._replace(error_ratio=0.0)
    nearest = np.array([round_to_double(value) for value in expected])
    # The error of an inexact reference is added to the tolerance.
    reference_error = 10.0 ** (1 - digits) * np.abs(nearest) if digits < REFERENCE_DIGITS else 0.0
    writing_errors = np.array([compute_writing_error(value) if written else 0.0 for value in actual])

    def compute_error_ratio(allowed: FloatArray) -> float:
        if tolerance.explicit:
            allowed = allowed + writing_errors
        else:
            allowed = np.minimum(allowed, compute_width_limits(nearest, float_format) + writing_errors)
        return max(map(_divide_error, errors, (allowed + reference_error).tolist(), strict=True))

    base_allowed = tolerance.compute_allowed_errors(nearest, problem.min_error_scale)
    error_ratio = compute_error_ratio(base_allowed)
    # The sensitivity costs several references, so it is computed only if it could change the result.
    if not tolerance.explicit and 1 < error_ratio < math.inf:
        sensitivity = compute_sensitivity(problem, inputs, expected, float_format.input_shift, written)
        error_ratio = compute_error_ratio(base_allowed + sensitivity)
    if error_ratio <= 1 and (error_message := find_degenerate_interval(actual, expected, tolerance, written)):
        return outcome._replace(error_message=error_message)
    return outcome._replace(error_ratio=error_ratio)


def check_call(
    problem: Problem, label: str, inputs: Inputs, output: Output, tolerance: Tolerance
) -> CaseResult:
    """Check the result of a call. A ValueError passes where the reference is NaN."""
    if output.is_domain_error and math.isnan(inputs[0]):
        output = Output((math.nan,))
    outcome = check_output(problem, label, inputs, output.values, tolerance, written=False)
    return outcome._replace(error_message=output.error_message) if output.error_message else outcome


def _compute_errors(actual: tuple[float, ...], expected: Values, float_format: FloatFormat) -> list[float]:
    """Return the absolute errors. The nearest number of `float_format` has none, even 0 or infinity."""
    errors = []
    for value, reference in zip(actual, expected, strict=True):
        nearest = float_format.round_value(round_to_double(reference))
        is_nearest = value == nearest or (math.isnan(value) and math.isnan(nearest))
        errors.append(0.0 if is_nearest else compute_distance(value, reference))
    return errors


def _divide_error(error: float, scale: float) -> float:
    if not error:
        return 0.0
    return error / scale if 0 < scale < math.inf else math.inf
