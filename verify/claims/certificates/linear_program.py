"""Find products of polynomials of known sign that sum to 0 (Handelman), by linear programming."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import comb, prod
from typing import NamedTuple

import sympy
from flint import fmpq, fmpq_mat, fmpq_mpoly
lazy import numpy as np
lazy from scipy import optimize, sparse

from verify.claims.certificates.checker import is_positive_product, is_zero_product
from verify.claims.certificates.records import Product

_MAX_FACTORS = 6
_MAX_COLUMN_TERMS = 2000
_MAX_TOTAL_TERMS = 200_000


class Generator(NamedTuple):
    """A product of known sign, and the polynomial that it equals."""

    product: Product
    polynomial: fmpq_mpoly


def find_zero_sum(generators: Sequence[Generator], max_columns: int) -> list[Product] | None:
    """Return products of as few generators as possible that refute them, among `max_columns` at most."""
    one = generators[0].polynomial.context().constant(1)
    for factor_count in range(1, _MAX_FACTORS + 1):
        if comb(len(generators) + factor_count, factor_count) > max_columns:
            break
        counts = range(factor_count + 1)
        choices = [*combinations_with_replacement(range(len(generators)), count) for count in counts]
        columns = []
        term_count = 0
        for choice in choices:
            columns.append(_multiply([generators[index] for index in choice], one))
            term_count += len(columns[-1].polynomial)
            if len(columns[-1].polynomial) > _MAX_COLUMN_TERMS or term_count > _MAX_TOTAL_TERMS:
                return None
        # The first generator is usually the denied goal. Using it once gives a forward argument.
        others = [column for column, choice in zip(columns, choices, strict=True) if 0 not in choice]
        products = _solve([generators[0], *others], [True] + [False] * len(others))
        if not any(map(is_positive_product, products)):
            products = _solve(columns, [is_positive_product(column.product) for column in columns])
        if products:
            return products
    return None


def find_linear_zero_sum(generators: Sequence[Generator]) -> list[Product]:
    """Return constant multiples of generators that refute them, or none. They may share a scale factor."""
    is_positive = [is_positive_product(each.product) for each in generators]
    return _solve(list(generators), is_positive) if any(is_positive) else []


def _multiply(generators: Sequence[Generator], one: fmpq_mpoly) -> Generator:
    exponents: Counter[sympy.Basic] = Counter()
    for generator in generators:
        exponents.update(dict(generator.product.powers))
    product = Product(
        sympy.Mul(*(generator.product.coefficient for generator in generators)),
        tuple((literal, exponent) for literal, exponent in exponents.items() if exponent),
        sympy.Mul(*(generator.product.square for generator in generators)),
    )
    return Generator(product, prod((generator.polynomial for generator in generators), start=one))


def _solve(columns: list[Generator], is_normalized: list[bool]) -> list[Product]:
    """Return weighted columns that sum to 0, with a total weight of 1 where `is_normalized`; or none."""
    row_indices: dict[tuple[int, ...] | None, int] = {None: 0}
    entries: dict[tuple[int, int], fmpq] = {}
    for column, (_, polynomial) in enumerate(columns):
        entries[0, column] = fmpq(is_normalized[column])
        for monomial, coefficient in polynomial.terms():
            entries[row_indices.setdefault(tuple(monomial), len(row_indices)), column] = coefficient
    matrix = sparse.coo_array(
        ([float(value) for value in entries.values()], tuple(zip(*entries, strict=True)))
    )
    costs = [1 + len(product.powers) ** 2 + 4 * is_zero_product(product) for product, _ in columns]
    solution = optimize.linprog(costs, A_eq=matrix, b_eq=np.eye(1, len(row_indices))[0], method="highs-ds")
    if not solution.success:
        return []

    # A basic solution has independent columns, so its support determines the exact weights.
    support = np.flatnonzero(solution.x > 1e-11).tolist()
    rows = [
        [*(entries.get((row, column), 0) for column in support), int(row == 0)]
        for row in row_indices.values()
    ]
    echelon, rank = fmpq_mat(rows).rref()
    if rank != len(support) or any(echelon[i, i] != 1 or echelon[i, rank] < 0 for i in range(rank)):
        return []
    weights = [sympy.Rational(int(echelon[row, rank].p), int(echelon[row, rank].q)) for row in range(rank)]
    products = [columns[column].product for column in support]
    return [
        product._replace(coefficient=weight * product.coefficient)
        for product, weight in zip(products, weights, strict=True)
        if weight
    ]
