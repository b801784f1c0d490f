"""An antiderivative without a closed form, declared as a function of its own and enclosed by quadrature."""

from functools import partial

import sympy
from flint import arb

from verify.claims.kernel.calculus.enclosures import enclose_taylor_coefficients, enclose_term
from verify.claims.kernel.calculus.operations import PLACEHOLDER_VARIABLE, Antiderivative
from verify.claims.kernel.calculus.terms import Term
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import NAN, ZERO

_TAYLOR_DEGREE = 12
_TOLERANCE = arb((1, -50))  # of each panel, absolute
_MAX_PANEL_COUNT = 120


def declare_antiderivative(
    integrand: Term, lower_end: sympy.Expr, start: sympy.Expr, tail: tuple[int, arb] | None = None
) -> Antiderivative:
    """Return the integral from `start` of `integrand`, which is analytic from `lower_end` to infinity.

    If `start` is infinite, `tail` may give a point and a ball that contains the integral from `start` to it.
    """
    anchor = (int(start), ZERO) if start.is_finite else tail
    ball = partial(_enclose_antiderivative, integrand, anchor)
    node = nodes.make_computed_node(
        f"integral from {start} of {integrand.key} above {lower_end}",
        lambda _: lambda x: ball(arb(x)),
        is_rigorous=True,
    )
    return Antiderivative(node, interval=(lower_end, sympy.oo), ball=ball, integrand=integrand, start=start)


def _enclose_antiderivative(integrand: Term, anchor: tuple[int, arb] | None, end: arb) -> arb:
    if anchor is None or not end.is_finite():
        return NAN
    start = arb(anchor[0])
    total = anchor[1] + enclose_term(integrand, {PLACEHOLDER_VARIABLE: end}) * (end - end.mid())
    pending = [(start, end.mid())]
    for _ in range(_MAX_PANEL_COUNT):
        left, right = pending.pop()
        value = _integrate_panel(integrand, left, right)
        if value.is_finite() and value.rad() < _TOLERANCE * abs(value.mid()).max(arb(1)):
            total += value
        else:
            middle = ((left + right) / 2).mid()
            pending += [(left, middle), (middle, right)]
        if not pending:
            return total
    return NAN


def _integrate_panel(integrand: Term, left: arb, right: arb) -> arb:
    """Integrate the Taylor polynomial at the midpoint, and Lagrange's remainder of even degree."""
    radius = (right - left) / 2
    at_center = enclose_taylor_coefficients(integrand, PLACEHOLDER_VARIABLE, left + radius, _TAYLOR_DEGREE)
    over_panel = enclose_taylor_coefficients(
        integrand, PLACEHOLDER_VARIABLE, left.union(right), _TAYLOR_DEGREE + 1
    )
    if not at_center or not over_panel:
        return NAN
    coefficients = [*at_center, over_panel[-1]]
    return sum(
        (coefficients[k] * 2 * radius ** (k + 1) / (k + 1) for k in range(0, _TAYLOR_DEGREE + 1, 2)), ZERO
    )
