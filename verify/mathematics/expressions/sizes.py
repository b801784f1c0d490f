"""Upper bounds on the size of an expression after expansion, computed without expanding it.

SymPy and z3 cannot be interrupted while they expand, so callers compare these with their own limits first.
"""

from collections.abc import Callable
from functools import lru_cache
from math import ceil, comb, prod

import sympy

# Whether the power (base, exponent) is expanded. It may be true only for a rational exponent.
type PowerPredicate = Callable[[sympy.Expr, sympy.Expr], bool]

_DIGITS_PER_BIT = 0.302  # log10(2), rounded up


def count_bits(number: sympy.Rational) -> int:
    """Return the bit length of the numerator or the denominator, whichever is longer."""
    return max(abs(number.p), number.q).bit_length()


def estimate_expanded_size(node: sympy.Basic) -> int:
    """Return a bound on the degree plus the decimal digits of any term in the expansion of `node`."""
    if node.is_Rational:
        return ceil(count_bits(node) * _DIGITS_PER_BIT)
    if node.is_Pow and node.exp.is_Rational:
        return estimate_expanded_size(node.base) * max(abs(node.exp.p), node.exp.q)
    sizes = [estimate_expanded_size(argument) for argument in node.args]
    return sum(sizes) if node.is_Mul else max(sizes, default=1)


def compute_max_exponent(node: sympy.Basic) -> sympy.Rational | int:
    """Return the largest absolute rational exponent in `node`. Those of nested powers are multiplied."""
    exponent = abs(node.exp) if node.is_Pow and node.exp.is_Rational else 1
    return exponent * max(map(compute_max_exponent, node.args), default=1)


def count_expansion_terms(node: sympy.Basic, max_terms: int) -> int:
    """Return a bound on the terms that `sympy.expand` generates before it collects them.

    A result above `max_terms` means only that the bound exceeds `max_terms`.
    """
    counts = [count_expansion_terms(argument, max_terms) for argument in node.args]
    if node.is_Pow and node.exp.is_Rational:
        exponent = max(1, abs(node.exp.p) // node.exp.q)
        return comb(min(counts[0], max_terms + 1) + exponent - 1, exponent)
    return sum(counts) if node.is_Add else prod(counts)


@lru_cache(maxsize=4096)
def compute_degree(node: sympy.Basic, is_expanded: PowerPredicate) -> int:
    """Return the total degree of `node`, counting the exponents of the powers that `is_expanded` accepts."""
    if node.is_Pow and is_expanded(*node.args):
        return max(compute_degree(node.base, is_expanded), 1) * abs(node.exp.p)
    degrees = [compute_degree(argument, is_expanded) for argument in node.args]
    return sum(degrees) if node.is_Mul else max(degrees, default=int(not node.is_Rational))


@lru_cache(maxsize=4096)
def count_monomials(node: sympy.Basic, is_expanded: PowerPredicate) -> int:
    """Return a bound on the distinct monomials of `node`, expanding the powers that `is_expanded` accepts."""
    if node.is_Pow and is_expanded(*node.args):
        return count_power_monomials(node.base, abs(node.exp.p), is_expanded)
    counts = [count_monomials(argument, is_expanded) for argument in node.args]
    if node.is_Mul:
        return min(prod(counts), _count_dense_monomials(node, compute_degree(node, is_expanded)))
    return sum(counts) if node.is_Add else max(counts, default=1)


def count_power_monomials(base: sympy.Expr, exponent: int, is_expanded: PowerPredicate) -> int:
    """Return a bound on the distinct monomials of `base**exponent`."""
    multinomial_count = comb(count_monomials(base, is_expanded) + exponent - 1, exponent)
    return min(multinomial_count, _count_dense_monomials(base, compute_degree(base, is_expanded) * exponent))


def _count_dense_monomials(node: sympy.Basic, degree: int) -> int:
    """Return the number of monomials of at most `degree` in the indeterminates of `node`."""
    radicals = [power for power in node.atoms(sympy.Pow) if not power.exp.is_Integer]
    indeterminate_count = len(node.atoms(sympy.Symbol, sympy.NumberSymbol, sympy.Function)) + len(radicals)
    return comb(indeterminate_count + degree, degree)
