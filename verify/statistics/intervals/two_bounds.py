"""Enclosures of an interval's ends for 0 <= tau <= tau_max, with any spending function but hpd."""

from fractions import Fraction

import sympy
from flint import arb, ctx

from verify import formulas
from verify.mathematics.arithmetic.balls import BALLS, ZERO, to_arb
from verify.models.distribution import Distribution
from verify.models.transforms.truncation import EXACT_FROM_BITS, TruncatedDistribution

type TruncatedPivot = TruncatedDistribution[Distribution]

BOUNDED_MASSES = sympy.Tuple(
    formulas.below_lower, formulas.bounded_above_lower, formulas.below_upper, formulas.bounded_above_upper
)
BOUNDED_MASS_VARIABLES = (formulas.p, formulas.p_max, formulas.q, formulas.s, formulas.r)
EQUAL_TAILS = sympy.Tuple(formulas.bounded_spent, formulas.bounded_rest)
EQUAL_TAILS_VARIABLES = (formulas.alpha, formulas.p, formulas.p_max, formulas.q)
compute_bounded_masses = BALLS.compile(BOUNDED_MASSES, BOUNDED_MASS_VARIABLES)
_compute_equal_tails = BALLS.compile(EQUAL_TAILS, EQUAL_TAILS_VARIABLES)


def enclose_equal_tails(truncated: TruncatedPivot, alpha: Fraction) -> tuple[arb, arb]:
    """Return s and alpha - s for `equal-tails`. An end that is provably on a bound has exactly 0."""
    spent, rest = _compute_equal_tails(to_arb(alpha), *truncated.excluded_masses, truncated.total_mass)
    is_ambiguous = any(amount.contains(0) and not amount.is_zero() for amount in (spent, rest))
    if is_ambiguous and ctx.prec >= EXACT_FROM_BITS and truncated.distribution.certified:
        balance = formulas.bounded_balance.xreplace(get_exact_values(truncated, alpha))
        if sympy.cancel(balance - alpha) == 0:
            return to_arb(alpha), ZERO
        if sympy.cancel(balance) == 0:
            return ZERO, to_arb(alpha)
    return spent, rest


def get_exact_values(truncated: TruncatedPivot, alpha: Fraction) -> dict[sympy.Symbol, sympy.Expr]:
    """Return alpha, p and p_max symbolically."""
    below_lower, below_upper = (
        truncated.distribution.evaluate_exactly("cdf", sympy.S(bound))
        for bound in (truncated.exact_lower, truncated.exact_upper)
    )
    return {formulas.alpha: sympy.Rational(alpha), formulas.p: below_lower, formulas.p_max: 1 - below_upper}
