"""Rigorous Taylor expansions in Arb, with the remainder bounded by Cauchy's estimate.

As in Arb's `acb_calc_integrate`, the error bound is the modulus of the formula on a complex ball. A
polynomial is kept in place of a quadrature rule, because it also gives the integral over every subrange.
"""

from collections.abc import Callable
from functools import cached_property
from math import ceil, log2
from typing import NamedTuple

import sympy
from flint import acb, arb, arb_poly, arb_series, ctx, fmpq

from verify.errors import InputError
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import INFINITY, NAN, ZERO, Truth, build_logic_operations, is_less
from verify.mathematics.arithmetic.compiler import Function, NumericBackend
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.density_backends import ANALYTIC, DENSITY_INTERVALS
from verify.mathematics.quadrature.panels import get_binary_exponent

_DISC_RATIOS = (2, 4, 16)  # of the radius of the complex disc to that of the real range
_SAMPLE_OFFSET = 0.382  # not 0, where a symmetric formula may vanish


def _is_interval_less(a: RealInterval, b: RealInterval) -> Truth:
    return (a - b).is_negative()


def _is_real_part_less(a: acb, b: acb) -> Truth:
    return is_less((a - b).real, ZERO)


# An enclosure cannot ignore equality in a comparison: max(0, x**3) equals 0 on a whole interval.
_INTERVALS = DENSITY_INTERVALS.with_functions(build_logic_operations(_is_interval_less))
_COMPLEX_BALLS = ANALYTIC.with_functions(build_logic_operations(_is_real_part_less))


class _UndecidedBranchError(ValueError):
    """The constant term of a series does not determine a branch."""


def _get_constant_term(series: arb_series) -> arb:
    return series[0] if series.length() else ZERO


def _is_constant_term_less(a: arb_series, b: arb_series) -> Truth:
    return is_less(_get_constant_term(a - b), ZERO)


def _select_branch(
    condition: Truth, then: Callable[[], arb_series], otherwise: Callable[[], arb_series]
) -> arb_series:
    if condition is None:
        raise _UndecidedBranchError
    return then() if condition else otherwise()


def _select_by_sign(selector: arb_series, if_positive: arb_series, if_negative: arb_series) -> arb_series:
    value = _get_constant_term(selector)
    if value.contains(0):
        raise _UndecidedBranchError
    return if_positive if value > 0 else if_negative


SERIES: NumericBackend[arb_series] = NumericBackend(
    name="a power series",
    rational=lambda numerator, denominator: arb_series([fmpq(numerator, denominator)]),
    integer_power=lambda base, exponent: base**exponent if exponent >= 0 else (base**-exponent).inv(),
    select_branch=_select_branch,
    divide=lambda numerator, denominator: numerator * denominator.inv(),
    operations={
        **build_logic_operations(_is_constant_term_less),
        sympy.pi: lambda: arb_series([arb.pi()]),
        sympy.nan: lambda: arb_series([NAN]),
        sympy.Pow: lambda base, exponent: base**exponent,
        sympy.sqrt: arb_series.sqrt,
        sympy.exp: arb_series.exp,
        sympy.log: arb_series.log,
        sympy.Abs: lambda series: _select_by_sign(series, series, -series),
        nodes.Least: lambda a, b: _select_by_sign(b - a, a, b),
        nodes.Greatest: lambda a, b: _select_by_sign(a - b, a, b),
        nodes.Sin: arb_series.sin,
        nodes.Cos: arb_series.cos,
        nodes.Atan: arb_series.atan,
        nodes.LogGamma: arb_series.lgamma,
        nodes.NormalCdf: lambda series: (-series / arb(2).sqrt()).erfc() / 2,
    },
)


def has_power_series(formula: sympy.Expr, variable: sympy.Symbol) -> bool:
    """Return whether every function in `formula` is implemented for power series."""
    try:
        SERIES.compile(formula, (variable,))
    except InputError:
        return False
    return True


class TaylorModel(NamedTuple):
    """f(centre + radius * u) is within `remainder` of `polynomial`(u), for |u| <= 1."""

    polynomial: arb_poly
    remainder: arb


class AnalyticFormula:
    """A formula in `variable`, compiled on demand for real intervals, complex balls and power series."""

    def __init__(self, formula: sympy.Expr, variable: sympy.Symbol) -> None:
        self.formula = formula
        self.variable = variable

    @cached_property
    def _evaluate_interval(self) -> Function:
        return _INTERVALS.compile(self.formula, (self.variable,))

    @cached_property
    def _evaluate_complex(self) -> Function:
        return _COMPLEX_BALLS.compile(self.formula, (self.variable,))

    @cached_property
    def _evaluate_series(self) -> Function:
        return SERIES.compile(self.formula, (self.variable,))

    def enclose_range(self, left: arb, right: arb) -> RealInterval:
        return self._evaluate_interval(RealInterval(left, right)).widen_undefined()

    def compute_coefficients(self, centre: arb, radius: arb, count: int) -> list[arb] | None:
        """Return `count` Taylor coefficients of f(`centre` + `radius` * u), or None if it has none."""
        with arb_precision(ctx.prec):  # its lock also protects `ctx.cap`
            previous_count = ctx.cap
            ctx.cap = count
            try:
                coefficients = self._evaluate_series(arb_series([centre, radius])).coeffs()
            except ValueError, ZeroDivisionError:
                return None
            finally:
                ctx.cap = previous_count
        return coefficients if all(map(arb.is_finite, coefficients)) else None

    def build_model(self, centre: arb, radius: arb, bits: int) -> TaylorModel | None:
        """Return a model with a relative remainder of about 2**-`bits`, or None if `radius` is too large."""
        candidates = []
        sample = None
        for ratio in _DISC_RATIOS:
            disc = arb(0, (ratio * radius).upper())
            modulus = self._evaluate_complex(acb(centre + disc, disc))
            if not modulus.is_finite():
                break
            if sample is None:
                sample = abs(self._evaluate_complex(acb(centre + _SAMPLE_OFFSET * radius)))
            if sample > 0:
                excess_bits = min(get_binary_exponent(modulus.abs_upper() / sample), 100 * bits)
                candidates.append((ceil((bits + excess_bits) / log2(ratio)), ratio, modulus.abs_upper()))
        count, ratio, bound = min(candidates, default=(0, 0, INFINITY))
        if not 1 < count <= 0.6 * bits + 60:
            return None
        if (coefficients := self.compute_coefficients(centre, radius, count)) is None:
            return None
        # Coefficient k is at most bound / ratio**k, and the sum of these from k = count on is geometric.
        return TaylorModel(arb_poly(coefficients), arb(0, (2 * bound / arb(ratio) ** count).upper()))
