"""Two backends that bound a density formula between the nodes of a quadrature rule.

DENSITY_INTERVALS is interval arithmetic almost everywhere. Single points have no mass, so it encloses the
values where the formula is defined: 1 / [0, 1] is [1, inf], which is undefined in INTERVALS. It must not
be used in a proof. Call `widen_undefined` on its results, because inf - inf is still undefined.

ANALYTIC evaluates on a complex box, and returns NaN unless the formula is analytic there. A narrow peak
on the real axis has a very large modulus at a small distance from it.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy
from flint import acb, arb, ctx, fmpq

from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS, HALF, INFINITY, NAN, ZERO, Truth
from verify.mathematics.arithmetic.compiler import RELATIONS, NumericBackend, Operations
from verify.mathematics.arithmetic.intervals import (
    INTERVAL_FUNCTIONS,
    INTERVALS,
    WHOLE_LINE,
    RealInterval,
    enclose_function_range,
)
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.panels import get_binary_exponent

_MAX_EXP_ARGUMENT = arb((1, 4000))  # exp(x) needs log2 |x| extra bits of precision


def _enclose_reciprocal(x: RealInterval) -> RealInterval:
    """Enclose 1 / x over the nonzero points of `x`."""

    def invert_endpoint(endpoint: arb) -> arb:
        if endpoint.is_zero():
            return INFINITY
        return 1 / endpoint if endpoint.is_finite() else ZERO

    if x.low >= 0:
        return RealInterval(invert_endpoint(x.high), invert_endpoint(x.low))
    return -_enclose_reciprocal(-x) if x.high <= 0 else WHOLE_LINE


def _enclose_log(x: RealInterval) -> RealInterval:
    """Enclose log x over the positive points of `x`."""
    return x.widen_undefined().map_increasing(lambda endpoint: -INFINITY if endpoint <= 0 else endpoint.log())


def _enclose_exp(x: RealInterval) -> RealInterval:
    """Enclose exp x to full relative accuracy for |x| <= _MAX_EXP_ARGUMENT, and by monotonicity beyond."""

    def exponentiate(endpoint: arb) -> arb:
        with arb_precision(ctx.prec + max(0, get_binary_exponent(endpoint))):
            return endpoint.exp()

    x = x.widen_undefined()
    low = ZERO if x.low < -_MAX_EXP_ARGUMENT else exponentiate(min(x.low, _MAX_EXP_ARGUMENT))
    high = INFINITY if x.high > _MAX_EXP_ARGUMENT else exponentiate(max(x.high, -_MAX_EXP_ARGUMENT))
    return RealInterval(low, high)


def _enclose_power(base: RealInterval, exponent: RealInterval) -> RealInterval:
    """Enclose the power where it is defined: for a negative `base`, only if `exponent` is an integer."""
    base, exponent = base.widen_undefined(), exponent.widen_undefined()
    if base.low >= 0 or not exponent.to_ball().contains_integer():
        return _enclose_exp(exponent * _enclose_log(base))
    magnitude = _enclose_power(abs(base), exponent)
    return magnitude.hull(-magnitude)


def _enclose_integer_power(x: RealInterval, exponent: int) -> RealInterval:
    power = x.widen_undefined() ** abs(exponent)
    return _enclose_reciprocal(power) if exponent < 0 else power


def _enclose_function(function: FunctionDeclaration, x: RealInterval) -> RealInterval:
    x = x.widen_undefined()
    if function.domain and not x.low >= 0:  # it is also defined outside its interval
        return INTERVALS.operations[function.node](x).widen_undefined()
    return enclose_function_range(function, BALLS.operations[function.node], x)


def _build_comparisons[Number](subtract: Callable[[Number, Number], RealInterval]) -> Operations:
    """Build comparisons that ignore equality at an endpoint of the difference, which has no mass."""

    def build_comparison(relation: Callable[[int, int], bool]) -> Callable[[Number, Number], Truth]:
        def compare(a: Number, b: Number) -> Truth:
            difference = subtract(a, b)
            sign = int(difference.high > 0) - int(difference.low < 0)
            return relation(sign, 0) if sign or difference.low.is_zero() else None

        return compare

    connectives = {node: BALLS.operations[node] for node in (nodes.AllOf, nodes.AnyOf, nodes.Negation)}
    return connectives | {node: build_comparison(relation) for node, relation in RELATIONS.items()}


DENSITY_INTERVALS = replace(
    INTERVALS,
    name="a density",
    integer_power=_enclose_integer_power,
    divide=lambda numerator, denominator: numerator * _enclose_reciprocal(denominator),
    operations={
        **_build_comparisons(operator.sub),
        sympy.pi: INTERVALS.operations[sympy.pi],
        sympy.nan: lambda: WHOLE_LINE,
        sympy.Pow: _enclose_power,
        sympy.sqrt: lambda x: _enclose_exp(_enclose_log(x) * RealInterval(HALF)),
        sympy.exp: _enclose_exp,
        sympy.log: _enclose_log,
        **{function.node: partial(_enclose_function, function) for function in INTERVAL_FUNCTIONS},
        sympy.Abs: lambda x: abs(x.widen_undefined()),
        nodes.Least: lambda a, b: a.widen_undefined().min(b.widen_undefined()),
        nodes.Greatest: lambda a, b: a.widen_undefined().max(b.widen_undefined()),
    },
)


def _subtract_real_parts(a: acb, b: acb) -> RealInterval:
    return RealInterval((a - b).real)


def _select_by_sign(selector: arb, if_positive: acb, if_negative: acb) -> acb:
    if selector > 0:
        return if_positive
    return if_negative if selector < 0 else acb(NAN)


def _select_analytic_branch(condition: Truth, then: Callable[[], acb], otherwise: Callable[[], acb]) -> acb:
    if condition is None:
        return acb(NAN)
    return then() if condition else otherwise()


ANALYTIC: NumericBackend[acb] = NumericBackend(
    name="a density",
    rational=lambda numerator, denominator: acb(fmpq(numerator, denominator)),
    integer_power=operator.pow,
    select_branch=_select_analytic_branch,
    operations={
        **_build_comparisons(_subtract_real_parts),
        sympy.pi: acb.pi,
        sympy.nan: lambda: acb(NAN),
        sympy.Pow: lambda base, exponent: base.pow(exponent, analytic=True),
        sympy.sqrt: lambda z: z.sqrt(analytic=True),
        sympy.exp: acb.exp,
        **{node: function.complex_ball for node, function in FUNCTIONS.items() if function.complex_ball},
        sympy.log: lambda z: z.log(analytic=True),
        sympy.Abs: lambda z: _select_by_sign(z.real, z, -z),
        nodes.Least: lambda a, b: _select_by_sign((b - a).real, a, b),
        nodes.Greatest: lambda a, b: _select_by_sign((a - b).real, a, b),
    },
)
