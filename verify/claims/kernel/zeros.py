"""Zero tests for constants, which no enclosure can decide: a separation bound and bounded expansion."""

from functools import lru_cache
from math import prod

import sympy

from verify.mathematics.expressions.sizes import count_bits, count_expansion_terms

# SymPy's expansion has no timeout, so its input is limited.
_MAX_TERMS = 1000
_MAX_NUMBER_BITS = 2000
_MAX_EXPONENT_BITS = 7


def compute_separation_bound(constant: sympy.Expr) -> int | None:
    """Return n such that `constant` is 0 or at least 2**-n in magnitude; None unless it is algebraic.

    Write it as U / L in algebraic integers. If U is not 0, the product of its conjugates is at least 1
    in magnitude, and each of the others is bounded.
    """
    powers = constant.atoms(sympy.Pow)
    if constant.atoms(sympy.Function, sympy.NumberSymbol) or not all(each.exp.is_Rational for each in powers):
        return None
    degree = prod(order for _, order in {(each.base, each.exp.q) for each in powers})
    degree *= prod(root.poly.degree() for root in constant.atoms(sympy.CRootOf))
    numerator_bits, denominator_bits = _bound_conjugates(constant)
    return (degree - 1) * numerator_bits + denominator_bits


@lru_cache(maxsize=4096)
def _bound_conjugates(constant: sympy.Expr) -> tuple[int, int]:
    """Return upper bounds on log2 of every conjugate of U, and of L, where `constant` is U / L."""
    if constant.is_Rational:
        return constant.p.bit_length(), (constant.q - 1).bit_length()
    if isinstance(constant, sympy.CRootOf):  # L is the leading coefficient; Cauchy's bound gives U's
        magnitudes = [abs(int(each)) for each in constant.poly.all_coeffs()]
        return sum(magnitudes).bit_length(), magnitudes[0].bit_length()
    if constant.is_Pow:
        numerator_bits, denominator_bits = _bound_conjugates(constant.base)
        power = constant.exp.p
        order = constant.exp.q
        numerator_bits = (numerator_bits + (order - 1) * denominator_bits + order - 1) // order
        return (
            (power * numerator_bits, power * denominator_bits)
            if power >= 0
            else (-power * denominator_bits, -power * numerator_bits)
        )
    parts = list(map(_bound_conjugates, constant.args))
    denominator_bits = sum(each for _, each in parts)
    if constant.is_Mul:
        return sum(each for each, _ in parts), denominator_bits
    return max(top + denominator_bits - bottom for top, bottom in parts) + len(
        parts
    ).bit_length(), denominator_bits


def expand_if_small(constant: sympy.Expr) -> sympy.Expr:
    """Return `constant` expanded by SymPy, or unchanged if it exceeds the size limits."""
    exponents = [node.exp for node in constant.atoms(sympy.Pow, sympy.exp)]
    if any(
        each.has(sympy.Pow, sympy.exp) or _count_max_bits(each) > _MAX_EXPONENT_BITS for each in exponents
    ):
        return constant
    if (
        _count_max_bits(constant) > _MAX_NUMBER_BITS
        or count_expansion_terms(constant, _MAX_TERMS) > _MAX_TERMS
    ):
        return constant
    return sympy.expand(constant.doit(), power_exp=False)


def _count_max_bits(constant: sympy.Expr) -> int:
    return max(map(count_bits, constant.atoms(sympy.Rational)), default=0)
