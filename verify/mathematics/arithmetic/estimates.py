"""NumPy doubles that carry a first-order bound on their own error.

A comparison is 1, 0, or 0.5 if the error bounds overlap, so `min` is `and` and `max` is `or`.
"""

from collections.abc import Callable

import numpy as np
import sympy

from verify.mathematics import nodes
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.arithmetic.doubles import DOUBLES, round_to_double
from verify.mathematics.functions import FUNCTIONS_BY_NAME, FunctionDeclaration
from verify.mathematics.numbers import Doubles

EPSILON = 2.0**-52
_FUNCTION_ERROR = 64 * EPSILON  # of a special function in SciPy, beside that propagated from its argument


class Estimate:
    """A `value` with an absolute `error`: that propagated from the operands, plus one rounding."""

    def __init__(self, value: Doubles, error: Doubles | float = 0.0) -> None:
        self.value = value
        self.error: Doubles = error + EPSILON * np.abs(value)

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(self.value + other.value, self.error + other.error)

    def __neg__(self) -> Estimate:
        return Estimate(-self.value, self.error)

    def __mul__(self, other: Estimate) -> Estimate:
        error = np.abs(self.value) * other.error + (np.abs(other.value) + other.error) * self.error
        return Estimate(self.value * other.value, error)

    def __truediv__(self, other: Estimate) -> Estimate:
        return self * _raise_to_integer(other, -1)


def _lift_monotone(function: Callable[[Doubles], Doubles]) -> Callable[[Estimate], Estimate]:
    """Extend a monotone f to estimates: the error is at most |f(value + error) - f(value - error)|."""

    def evaluate(x: Estimate) -> Estimate:
        return Estimate(function(x.value), np.abs(function(x.value + x.error) - function(x.value - x.error)))

    return evaluate


def _lift_function(function: FunctionDeclaration) -> Callable[[Estimate], Estimate]:
    """Extend a declared function to estimates. It is NaN outside the interval where it is analytic."""
    evaluate_double = DOUBLES.operations[function.node]
    start, end = map(float, function.interval)
    # A root away from 0 has only absolute accuracy.
    error_floor = 1.0 if function.recurrence or not function.direction else 0.0

    def evaluate(x: Estimate) -> Estimate:
        value = np.where(
            (start < x.value - x.error) & (x.value + x.error < end), evaluate_double(x.value), np.nan
        )
        change = sum(np.abs(evaluate_double(x.value + side * x.error) - value) for side in (-1, 1))
        return Estimate(
            value, change + error_floor * x.error + _FUNCTION_ERROR * (np.abs(value) + error_floor)
        )

    return evaluate


def _raise_to_integer(x: Estimate, exponent: int) -> Estimate:
    relative_error = np.abs(x.error / x.value)
    value = x.value ** float(exponent)
    # |(1 + r)^n - 1| <= 2 |n| r for |n| r <= 1, where r is the relative error and n the exponent.
    return Estimate(
        value, np.where(relative_error < 1e-6, 2 * abs(exponent) * relative_error * np.abs(value), np.inf)
    )


def _compare_less(a: Estimate, b: Estimate) -> Doubles:
    difference = b.value - a.value
    error_bound = a.error + b.error
    return np.where(difference > error_bound, 1.0, np.where(difference < -error_bound, 0.0, 0.5))


def _select_branch(
    condition: Doubles, then: Callable[[], Estimate], otherwise: Callable[[], Estimate]
) -> Estimate:
    a, b = then(), otherwise()
    error = np.where(condition == 1, a.error, np.where(condition == 0, b.error, np.inf))
    return Estimate(np.where(condition == 1, a.value, b.value), error)


_exp = _lift_monotone(np.exp)
_log = _lift_monotone(np.log)
ESTIMATES: NumericBackend[Estimate] = NumericBackend(
    name="double precision",
    rational=lambda numerator, denominator: Estimate(round_to_double(numerator, denominator)),
    integer_power=_raise_to_integer,
    select_branch=_select_branch,
    operations={
        sympy.pi: lambda: Estimate(np.float64(np.pi)),
        sympy.nan: lambda: Estimate(np.float64(np.nan)),
        sympy.zoo: lambda: Estimate(np.float64(np.nan)),
        sympy.Pow: lambda base, exponent: _exp(exponent * _log(base)),
        sympy.sqrt: _lift_monotone(np.sqrt),
        sympy.exp: _exp,
        sympy.log: _log,
        **{
            each.node: _lift_function(each)
            for each in FUNCTIONS_BY_NAME.values()
            if each.direction or not each.definition
        },
        sympy.Abs: lambda x: Estimate(np.abs(x.value), x.error),
        sympy.Lt: _compare_less,
        sympy.Le: _compare_less,
        sympy.Gt: lambda a, b: _compare_less(b, a),
        sympy.Ge: lambda a, b: _compare_less(b, a),
        sympy.Eq: lambda a, b: np.minimum(_compare_less(a, b), _compare_less(b, a)),
        sympy.Ne: lambda a, b: np.maximum(_compare_less(a, b), _compare_less(b, a)),
        nodes.AllOf: np.minimum,
        nodes.AnyOf: np.maximum,
        nodes.Negation: lambda a: 1 - a,
        nodes.Least: lambda a, b: Estimate(np.minimum(a.value, b.value), a.error + b.error),
        nodes.Greatest: lambda a, b: Estimate(np.maximum(a.value, b.value), a.error + b.error),
    },
)
