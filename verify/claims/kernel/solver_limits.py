"""Limits on the size of a solver query. z3 expands polynomials first, and ignores its timeout meanwhile."""

import sympy

from verify.errors import UndecidedError
from verify.mathematics.expressions.sizes import compute_degree, count_monomials, count_power_monomials

MAX_DEGREE = 200
MAX_MONOMIALS = 100_000
_MAX_EXPONENT_NUMERATOR = 64
_MAX_EXPONENT_DENOMINATOR = 12
_MAX_POWER_MONOMIALS = 2000


def is_algebraic_power(base: sympy.Expr, exponent: sympy.Expr) -> bool:
    """Return whether a power is encoded as a polynomial. Any other becomes exp(exponent * log(base))."""
    if not exponent.is_Rational:
        return False
    numerator = abs(exponent.p)
    if numerator > _MAX_EXPONENT_NUMERATOR or exponent.q > _MAX_EXPONENT_DENOMINATOR:
        return False
    return (
        numerator <= 1 or count_power_monomials(base, numerator, is_algebraic_power) <= _MAX_POWER_MONOMIALS
    )


def has_degree_at_most(node: sympy.Basic, max_degree: int) -> bool:
    """Return whether every power in `node` is algebraic and its degree is at most `max_degree`."""
    return compute_degree(node, is_algebraic_power) <= max_degree and all(
        is_algebraic_power(*power.args) for power in node.atoms(sympy.Pow)
    )


def check_size(statement: sympy.Basic) -> None:
    """Raise UndecidedError if the expansion of `statement` exceeds MAX_DEGREE or MAX_MONOMIALS."""
    if (
        compute_degree(statement, is_algebraic_power) > MAX_DEGREE
        or count_monomials(statement, is_algebraic_power) > MAX_MONOMIALS
    ):
        raise UndecidedError(
            f"its expansion exceeds the solver's limit of degree {MAX_DEGREE} or {MAX_MONOMIALS:,} terms"
        )
