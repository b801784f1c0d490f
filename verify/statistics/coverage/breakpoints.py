"""Where a spending function changes its formula or varies quickly, by interval arithmetic over t.

Quadrature is split at these points, so that no jump or narrow peak lies between its nodes.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np
import sympy
from flint import arb

from verify import formulas
from verify.errors import UndecidedError, format_value
from verify.mathematics.arithmetic.balls import ONE, ZERO, to_arb
from verify.mathematics.arithmetic.compiler import Function
from verify.mathematics.arithmetic.intervals import INTERVALS, RealInterval
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.precision import arb_precision
from verify.models.distribution import Distribution
from verify.statistics.intervals.spending import VARIABLES, SpendingCase, SpendingFunction

MAX_T = 1e120  # above every tau that quadrature accepts
_MAX_SMOOTH_T = 1e20  # beyond this, cells are split only where the formula changes
_MAX_CELLS = 20_000
_MAX_LOG_VARIATION = 4  # of an exponential or a power over one cell
_LOG_SATURATION = 80  # a term beyond exp(80) or below exp(-80) no longer changes a sum of doubles
_MIN_TAIL = arb((1, -(10**6)))  # replaces a tail probability that underflows, since it is positive


@dataclass(frozen=True)
class Breakpoints:
    """`points` are sorted values of t. On each of `zero_ranges`, the spending function is 0."""

    points: tuple[float, ...]
    zero_ranges: tuple[tuple[float, float], ...] = ()


def enclose_variables(
    pivot: Distribution, alpha: Fraction, low: float, high: float
) -> tuple[RealInterval, ...]:
    """Return the ranges of alpha, p, q and t for `low` <= t <= `high`."""
    (p_high, q_low) = _compute_tails(pivot, low)
    (p_low, q_high) = _compute_tails(pivot, high)
    p, q = RealInterval(p_low).hull(RealInterval(p_high)), RealInterval(q_low).hull(RealInterval(q_high))
    return RealInterval(to_arb(alpha)), p, q, RealInterval(arb(low), arb(high))


@lru_cache(maxsize=1024)
def _compute_tails(pivot: Distribution, t: float) -> tuple[arb, arb]:
    if math.isinf(t):
        return (ZERO, ONE) if t > 0 else (ONE, ZERO)
    functions = pivot.double_functions
    with np.errstate(all="ignore"):
        p, q = (float(tail(np.float64(-t))) for tail in (functions.cdf, functions.sf))
    return arb(p) if p else _MIN_TAIL, arb(q) if q else _MIN_TAIL


@lru_cache(maxsize=64)
def find_breakpoints(pivot: Distribution, spending: SpendingFunction, alpha: Fraction) -> Breakpoints:
    """Bisect the range of t until one case holds on each cell, and is slowly varying there."""
    functions = pivot.double_functions
    if spending.is_named:  # these are positive, and smooth on each side of y0
        with np.errstate(all="ignore"):
            return Breakpoints((-float(functions.ppf(np.float64(alpha / (1 + alpha)))),))
    points: list[float] = []
    zero_ranges: list[tuple[float, float]] = []
    previous_case = None
    stack = [(max(-MAX_T, -float(functions.support_bounds[1])), MAX_T)]
    with arb_precision(64):
        for _ in range(_MAX_CELLS):
            if not stack:
                return Breakpoints(tuple(points[1:]), tuple(zero_ranges))
            low, high = stack.pop()
            ranges = enclose_variables(pivot, alpha, low, high)
            case = next((case for case in spending.cases if case.get_functions(INTERVALS)[0](*ranges)), None)
            is_distant = low > _MAX_SMOOTH_T or high < -_MAX_SMOOTH_T
            resolved = case is not None and (is_distant or _is_slowly_varying(case, ranges))
            if not resolved and low < (midpoint := choose_midpoint(low, high)) < high:
                stack += [(midpoint, high), (low, midpoint)]
            elif case is not None:
                if case is not previous_case or (_compile_exponents(case) and not is_distant):
                    points.append(low)
                spent = case.get_functions(INTERVALS)[1](*ranges)[0]
                if spent.low.is_zero() and spent.high.is_zero():
                    zero_ranges.append((low, high))
                previous_case = case
            else:  # the boundary of a case, at the resolution of doubles
                previous_case = None
    raise UndecidedError(
        f"The breakpoints of {format_value(spending.text)} were not isolated in {_MAX_CELLS:,} cells of t; "
        "simplify the spending function."
    )


def choose_midpoint(low: float, high: float) -> float:
    """Return a point that halves the range of asinh(t), or `low` if the range is too narrow to split."""
    start, stop = math.asinh(low), math.asinh(high)
    if stop - start > 1:
        return math.sinh(start + 0.4937 * (stop - start))
    return (low + high) / 2 if high - low > 1e-17 else low


@cache
def _compile_exponents(case: SpendingCase) -> list[tuple[Function, Function]]:
    """Return the logarithm and the base of each exponential and power that can form a narrow peak."""
    terms = []
    for node in case.spent.atoms(sympy.exp, sympy.Pow, sympy.log):
        base, exponent = (node.args[0], sympy.S.One) if isinstance(node, sympy.log) else node.as_base_exp()
        if isinstance(node, sympy.exp):
            terms.append((exponent, sympy.S.One))
        elif not (node.is_Pow and exponent.is_Integer and 0 <= exponent <= 4) and not (
            base in (formulas.p, formulas.q) and exponent.is_number
        ):
            logarithm = sympy.log(sympy.Abs(base, evaluate=False), evaluate=False)
            terms.append((sympy.Mul(exponent, logarithm, evaluate=False), base))
    for node in case.spent.atoms(*FUNCTIONS):  # a special function can form a peak too
        terms.append((sympy.log(sympy.Abs(node, evaluate=False), evaluate=False), node))
    return [
        (INTERVALS.compile(logarithm, VARIABLES), INTERVALS.compile(base, VARIABLES))
        for logarithm, base in terms
        if logarithm.free_symbols - {formulas.alpha}
    ]


def _is_slowly_varying(case: SpendingCase, ranges: tuple[RealInterval, ...]) -> bool:
    for logarithm, base in _compile_exponents(case):
        value = logarithm(*ranges)
        saturated = value.low > _LOG_SATURATION or value.high < -_LOG_SATURATION
        if not (saturated or value.high - value.low < _MAX_LOG_VARIATION or abs(base(*ranges)).high < 1e-12):
            return False
    return True
